"""How good a fitted model's topics are.

Every `model` is a fitted GibbsLDA, a Pipeline that holds one, or a fitted search over
either. Per-topic results are in the order of ``components_``.
"""

from ._alignment import align_topics, topic_stability
from ._coherence import coherence, coherence_scorer
from ._likelihood import left_to_right
from ._topics import diversity, exclusivity, topic_health

__all__ = [
    "align_topics",
    "coherence",
    "coherence_scorer",
    "diversity",
    "exclusivity",
    "left_to_right",
    "topic_health",
    "topic_stability",
]
