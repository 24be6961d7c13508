"""What a fit learns, how documents are folded into it, and how it is saved."""

lazy from .bands import Bands
lazy from .em import em_step
lazy from .fold_in import FoldIn, is_deep, row_streams, to_proportions
lazy from .formats import from_state, to_state, without_callbacks
lazy from .overlap import SAME_TOPIC, overlaps, profiles
lazy from .priors import LARGEST_PRIOR, SMALLEST_PRIOR, Histogram, Priors, Summary
lazy from .topic_model import TopicCounts, TopicModel

__all__ = [
    "LARGEST_PRIOR",
    "SAME_TOPIC",
    "SMALLEST_PRIOR",
    "Bands",
    "FoldIn",
    "Histogram",
    "Priors",
    "Summary",
    "TopicCounts",
    "TopicModel",
    "em_step",
    "from_state",
    "is_deep",
    "overlaps",
    "profiles",
    "row_streams",
    "to_proportions",
    "to_state",
    "without_callbacks",
]
