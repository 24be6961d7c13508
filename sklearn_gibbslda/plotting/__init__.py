"""Pictures of a fitted model, as scikit-learn displays. Needs matplotlib.

Every `model` is a fitted GibbsLDA, a Pipeline that holds one, or a fitted search over
either. Words and labels are drawn as typed, never as mathematics or TeX.
"""

from ._convergence import ConvergenceDisplay
from ._mixture import MixtureDisplay
from ._prevalence import PrevalenceDisplay
from ._top_words import TopWordsDisplay

__all__ = ["ConvergenceDisplay", "MixtureDisplay", "PrevalenceDisplay", "TopWordsDisplay"]
