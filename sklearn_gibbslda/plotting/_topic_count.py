"""The criteria for the number of topics."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from ..model_selection import TopicCountCV
from ._display import FONT_POINTS, Display

_AXIS_LABELS = {
    "likelihood": "Held-out log-likelihood\nper token",
    "coherence": "Coherence\n(mean NPMI)",
    "diversity": "Diversity",
}
_MOST_TICKS = 12


class TopicCountDisplay(Display):
    """Likelihood, coherence and diversity against the number of topics, with the choice.

    The dotted line is what each number would need to tie with the best, and a bar that
    reaches it shows a number that is within noise. Diversity, which never decides, has bars
    of one standard deviation.

    Parameters
    ----------
    cv_results : mapping of str to array-like
        The ``cv_results_`` of a :class:`~sklearn_gibbslda.model_selection.TopicCountCV`.
    n_components : int
        The chosen number of topics.
    criterion : {"likelihood", "coherence"}, default="likelihood"
        What it was chosen by.

    Attributes
    ----------
    errorbars_ : dict of str to matplotlib ErrorbarContainer
        The curve of each of the three, with its bars.
    choice_lines_ : list of matplotlib Line2D
        The mark in each panel.
    axes_ : ndarray of matplotlib Axes
        The three panels, from the top.
    ax_ : matplotlib Axes
        The axes whose area they share.
    figure_ : matplotlib Figure
        Their figure.
    """

    def __init__(
        self, cv_results: Mapping[str, ArrayLike], n_components: int, criterion: str = "likelihood"
    ) -> None:
        self.cv_results = cv_results
        self.n_components = n_components
        self.criterion = criterion

    @classmethod
    def from_estimator(cls, search: Any, *, ax: Any = None) -> Self:
        """Draw the results of a search.

        Parameters
        ----------
        search : TopicCountCV or Pipeline
            A fitted search, or a Pipeline that has one as a step.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a figure of a size that suits the contents.

        Returns
        -------
        display : TopicCountDisplay
            The drawn display.
        """
        parts = search.get_params().values() if isinstance(search, Pipeline) else [search]
        found = [part for part in parts if isinstance(part, TopicCountCV)]
        if len(found) != 1:
            raise TypeError(
                "search must be a fitted TopicCountCV, or a Pipeline with exactly one; got a "
                f"{type(search).__name__} that holds {len(found)}."
            )
        check_is_fitted(found[0])
        return cls(found[0].cv_results_, found[0].n_components_, found[0].criterion).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw the display.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. None makes a figure of a size that suits the contents.

        Returns
        -------
        self : TopicCountDisplay
            The drawn display.
        """
        ax = self._open(ax, 6.4, 6.4)
        ax.set_axis_off()
        self.axes_ = np.array(
            [ax.inset_axes((0, bottom, 1, 0.31)) for bottom in (0.69, 0.345, 0)], object
        )
        self.errorbars_, self.choice_lines_ = {}, []
        numbers = np.asarray(self.cv_results["n_components"])
        for panel, (name, label) in zip(self.axes_, _AXIS_LABELS.items(), strict=True):
            means = np.asarray(self.cv_results[f"mean_{name}"])
            bars = self.cv_results["std_diversity" if name == "diversity" else f"noise_{name}"]
            self.errorbars_[name] = panel.errorbar(numbers, means, bars, marker="o", capsize=3)
            self.choice_lines_.append(panel.axvline(self.n_components, color="C1", linestyle="--"))
            if name != "diversity":
                panel.plot(numbers, self.cv_results[f"par_{name}"], ":", color="0.4")
            if name == self.criterion:
                choice = f"Chosen by {name}: {self.n_components}"
                panel.legend(self.choice_lines_[-1:], [choice], fontsize=FONT_POINTS)
            panel.set_ylabel(label)
            _mark_numbers(panel, numbers)
            panel.tick_params(labelbottom=name == "diversity")
        self.axes_[-1].set_xlabel("Number of topics")
        return self


def _mark_numbers(panel: Any, numbers: np.ndarray) -> None:
    """Label the numbers tried, on whichever scale spaces them more evenly."""
    if len(numbers) > 2:
        linear, log = (np.diff(x).min() / np.ptp(x) for x in (numbers, np.log(numbers)))
        panel.set_xscale("log" if log > linear else "linear")
    shown = numbers[:: -(-len(numbers) // _MOST_TICKS)]
    panel.set_xticks(shown, list(map(str, shown)))
    panel.set_xticks([], minor=True)
