"""Choosing the number of topics."""

from ._topic_count import TopicCountCV

__all__ = ["TopicCountCV"]
