"""How good a fitted model's topics are.

Every `model` may be a fitted GibbsLDA or TextLDA, or a Pipeline or fitted search that holds
one. Coherence, diversity, exclusivity and alignment also take other libraries' topics.
Per-topic results are in the order of ``components_``.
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
