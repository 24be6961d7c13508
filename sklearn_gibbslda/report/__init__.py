"""A fitted model as one page that opens offline. Needs Jinja2."""

from ._report import TopicReport

__all__ = ["TopicReport"]
