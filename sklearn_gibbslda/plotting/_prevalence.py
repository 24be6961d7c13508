"""Topics over groups or periods."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._analysis.fitted import unwrap
from .._analysis.groups import is_continuous
from .._utils.optional import import_optional
from ..inspection._prevalence import topic_prevalence
from ._display import (
    FONT_POINTS,
    MOST_LINES,
    PLAIN_TEXT,
    ROW_INCHES,
    Display,
    chosen_topics,
    group_labels,
    label_topics,
    pyplot,
)


class PrevalenceDisplay(Display):
    """Topics' shares of the tokens by group or over time.

    Parameters
    ----------
    groups : ndarray of shape (n_groups,)
        Labels, or numbers or dates in order.
    prevalence : ndarray of shape (n_groups, n_topics)
        The shares of the topics shown.
    topic_labels : list of str
        A label for each topic.

    Attributes
    ----------
    lines_ : list of matplotlib Line2D, or None
        A line per topic, if lines were drawn.
    image_ : matplotlib AxesImage or None
        The heat map, if one was drawn.
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.
    """

    def __init__(
        self, groups: NDArray, prevalence: NDArray[np.float64], topic_labels: Sequence[str]
    ) -> None:
        self.groups = groups
        self.prevalence = prevalence
        self.topic_labels = topic_labels

    @classmethod
    def from_estimator(
        cls,
        model: Any,
        X: Any,
        by: ArrayLike,
        feature_names: ArrayLike | None = None,
        *,
        n_bins: int | None = 30,
        topics: ArrayLike | None = None,
        kind: str = "auto",
        ax: Any = None,
    ) -> Self:
        """Draw :func:`~sklearn_gibbslda.inspection.topic_prevalence`.

        Parameters
        ----------
        model : GibbsLDA, Pipeline or search
            A fitted model.
        X : {array-like, sparse matrix} or iterable of str
            Documents, in the form that `model` takes.
        by : array-like of shape (n_samples,)
            Each document's label, number or date, matched to X by position.
        feature_names : array-like of shape (n_features,), default=None
            The words, in column order. None takes them from the model.
        n_bins : int or None, default=30
            If `by` has more distinct numbers or dates than this, they are cut into this
            many intervals of equal width. None keeps every value.
        topics : array-like of int, default=None
            The topics to show, in this order. None shows all.
        kind : {"auto", "lines", "heatmap"}, default="auto"
            ``"auto"`` draws lines for up to ten topics over numbers or dates.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a figure of a size that suits the contents.

        Returns
        -------
        display : PrevalenceDisplay
            The drawn display.
        """
        pyplot()
        fitted = unwrap(model)
        chosen = chosen_topics(fitted, topics)
        labels = label_topics(fitted, feature_names, chosen)
        result = topic_prevalence(model, X, by, n_bins=n_bins)
        return cls(result.groups, result.prevalence[:, chosen], labels).plot(ax, kind=kind)

    def plot(self, ax: Any = None, *, kind: str = "auto") -> Self:
        """Draw the display.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. None makes a figure of a size that suits the contents.
        kind : {"auto", "lines", "heatmap"}, default="auto"
            ``"auto"`` draws lines for up to ten topics over numbers or dates.

        Returns
        -------
        self : PrevalenceDisplay
            The drawn display.
        """
        if kind not in ("auto", "lines", "heatmap"):
            raise ValueError(f"kind must be 'auto', 'lines' or 'heatmap'; got {kind!r}.")
        suits_lines = is_continuous(self.groups) and len(self.topic_labels) <= MOST_LINES
        self.lines_ = self.image_ = None
        if kind == "lines" or (kind == "auto" and suits_lines):
            self.lines_ = self._lines(ax)
        else:
            self.image_ = self._heatmap(
                ax, self.prevalence, self.topic_labels, group_labels(self.groups),
                len(self.groups), "Share of tokens",
            )  # fmt: skip
        return self

    def _lines(self, ax: Any) -> Any:
        ax = self._open(ax, 10, max(4, 0.5 + ROW_INCHES * len(self.topic_labels)))
        positions = self.groups
        if not is_continuous(self.groups):
            positions = np.arange(len(self.groups))
            ax.set_xticks(positions, group_labels(self.groups), rotation=90, **PLAIN_TEXT)
        lines = ax.plot(positions, self.prevalence, marker=".")
        if self.groups.dtype.kind == "M":
            dates = import_optional("matplotlib.dates", "plot")
            ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(ax.xaxis.get_major_locator()))
        ax.set(ylabel="Share of tokens", ylim=(0, None))
        legend = ax.legend(
            lines, self.topic_labels, loc="upper left", bbox_to_anchor=(1, 1), frameon=False,
            fontsize=FONT_POINTS,
        )  # fmt: skip
        for text in legend.get_texts():
            text.set(**PLAIN_TEXT)
        return lines
