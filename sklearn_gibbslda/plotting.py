"""Pictures of a fitted model, as scikit-learn displays. Needs matplotlib.

Every `model` is a fitted GibbsLDA, a Pipeline that holds one, or a fitted search over
either. Words and labels are drawn as typed, never as mathematics or TeX.
"""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._fitted import Fitted, unwrap
from ._groups import is_continuous, membership
from ._optional import import_optional
from ._ranking import top_columns
from .inspection import topic_prevalence

__all__ = ["ConvergenceDisplay", "MixtureDisplay", "PrevalenceDisplay", "TopWordsDisplay"]

_PLAIN_TEXT = {"parse_math": False, "usetex": False}
_FONT_POINTS = 9
_ROW_INCHES = 0.22
_LETTER_INCHES = 0.075
# Keeps a figure within what matplotlib can render.
_LARGEST_INCHES = 200
_LONGEST_WORD = 24
_MOST_LINES = 10  # the colours of matplotlib's default cycle
_MOST_COLUMNS = 500
_MOST_COLUMN_LABELS = 40


def _pyplot() -> Any:
    return import_optional("matplotlib.pyplot", "plot")


def _shorten(value: Any) -> str:
    text = " ".join(str(value).splitlines())
    return text if len(text) <= _LONGEST_WORD else text[: _LONGEST_WORD - 1] + "…"


def _chosen_topics(fitted: Fitted, topics: ArrayLike | None) -> NDArray[np.intp]:
    chosen = np.arange(fitted.n_topics) if topics is None else np.atleast_1d(topics)
    if not (
        chosen.ndim == 1
        and chosen.size
        and chosen.dtype.kind in "iu"
        and np.all((chosen >= 0) & (chosen < fitted.n_topics))
    ):
        raise ValueError(
            f"topics must list topic numbers from 0 to {fitted.n_topics - 1}; got {topics!r}."
        )
    return chosen


def _topic_labels(fitted: Fitted, feature_names: ArrayLike | None, topics: NDArray) -> list[str]:
    words = fitted.words(feature_names)[top_columns(fitted, 3)]
    return [f"{topic}: {', '.join(map(_shorten, words[topic]))}" for topic in topics]


def _group_labels(groups: NDArray) -> list[str]:
    """Labels with just enough detail to tell the groups apart."""
    if groups.dtype.kind == "M":
        for unit in ("D", "m", "s"):
            labels = np.datetime_as_string(groups, unit=unit).tolist()
            if len(set(labels)) == len(np.unique(groups)):
                return labels
    if groups.dtype.kind == "f":
        for digits in range(4, 17):
            labels = [f"{group:.{digits}g}" for group in groups]
            if len(set(labels)) == len(np.unique(groups)):
                return labels
    return [_shorten(group) for group in groups]


class _Display:
    ax_: Any
    figure_: Any

    def _open(self, ax: Any, width: float, height: float) -> Any:
        if ax is None:
            size = min(width, _LARGEST_INCHES), min(height, _LARGEST_INCHES)
            _, ax = _pyplot().subplots(figsize=size, layout="constrained")
        self.ax_, self.figure_ = ax, ax.figure
        return ax

    def _label_rows(self, labels: Sequence[str]) -> float:
        """Label rows from the top down, in the largest font that fits, which is returned."""
        row_points = 72 * self.ax_.bbox.height / self.figure_.dpi / len(labels)
        size = min(_FONT_POINTS, 0.8 * row_points)
        self.ax_.set_yticks(range(len(labels)), labels, fontsize=size, **_PLAIN_TEXT)
        self.ax_.set_ylim(len(labels) - 0.5, -0.5)
        self.ax_.tick_params(axis="y", length=0)
        return size

    def _heatmap(
        self, ax: Any, shares: NDArray, topics: Sequence[str], columns: Sequence[str] | None,
        n_columns: int, title: str,
    ) -> Any:  # fmt: skip
        """Draw (columns, topics) shares with a row per topic, across `n_columns` units."""
        margin = _LETTER_INCHES * max(map(len, columns or [""]))
        height = 1.6 + margin + _ROW_INCHES * len(topics)
        ax = self._open(ax, 8 + _LETTER_INCHES * max(map(len, topics)), height)
        # On a square-root scale, one dominant topic does not wash out the rest.
        norm = import_optional("matplotlib.colors", "plot").PowerNorm(0.5, vmin=0)
        image = ax.imshow(
            shares.T, cmap="Blues", norm=norm, aspect="auto", interpolation="nearest",
            extent=(-0.5, n_columns - 0.5, len(topics) - 0.5, -0.5),
        )  # fmt: skip
        ax.grid(False)
        self._label_rows(topics)
        if columns is None:
            ax.xaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)
        else:
            step = -(-n_columns // _MOST_COLUMN_LABELS)
            crowded = margin * n_columns > 0.6 * ax.bbox.width / self.figure_.dpi
            ax.set_xticks(
                range(0, n_columns, step), columns[::step], rotation=90 * crowded,
                fontsize=_FONT_POINTS, **_PLAIN_TEXT,
            )  # fmt: skip
        ax.figure.colorbar(image, ax=ax, label=title, shrink=min(1, 4 / height), pad=0.02)
        return image


class TopWordsDisplay(_Display):
    """A row of words for each topic, each over a bar that shows its probability.

    Bars are relative to the most probable word of their row.

    Parameters
    ----------
    words : ndarray of shape (n_topics, n_words)
        The words of the topics shown.
    probabilities : ndarray of shape (n_topics, n_words)
        Their probabilities.
    topic_labels : list of str
        A label for each row.

    Attributes
    ----------
    texts_ : list of lists of matplotlib Text
        The words, row by row.
    bars_ : matplotlib PolyCollection
        The bars.
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.
    """

    def __init__(
        self, words: NDArray, probabilities: NDArray[np.float64], topic_labels: Sequence[str]
    ) -> None:
        self.words = words
        self.probabilities = probabilities
        self.topic_labels = topic_labels

    @classmethod
    def from_estimator(
        cls,
        model: Any,
        feature_names: ArrayLike | None = None,
        n_words: int = 10,
        *,
        ranking: str = "probability",
        weight: float | None = None,
        topics: ArrayLike | None = None,
        ax: Any = None,
    ) -> Self:
        """Draw a model's top words, labelling each topic with its number and share.

        Parameters
        ----------
        model : GibbsLDA, Pipeline or search
            A fitted model.
        feature_names : array-like of shape (n_features,), default=None
            The words, in column order. None takes them from the model.
        n_words : int, default=10
            Words per topic.
        ranking : {"probability", "relevance", "frex"}, default="probability"
            How words are chosen; see :func:`~sklearn_gibbslda.inspection.top_words`.
        weight : float, default=None
            Weight of probability in relevance and FREX.
        topics : array-like of int, default=None
            The topics to show, in this order. None shows all.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a figure of a size that suits the contents.

        Returns
        -------
        display : TopWordsDisplay
            The drawn display.
        """
        fitted = unwrap(model)
        chosen, shares = _chosen_topics(fitted, topics), fitted.shares()
        columns = top_columns(fitted, n_words, ranking, weight)[chosen]
        return cls(
            fitted.words(feature_names)[columns],
            fitted.lda.components_[chosen[:, np.newaxis], columns],
            [f"{topic} ({shares[topic]:.1%})" for topic in chosen],
        ).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw the display.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. None makes a figure of a size that suits the contents.

        Returns
        -------
        self : TopWordsDisplay
            The drawn display.
        """
        words = [[_shorten(word) for word in row] for row in self.words]
        cell_inches = _LETTER_INCHES * (2 + max(len(word) for row in words for word in row))
        n_topics, n_words = self.probabilities.shape
        ax = self._open(ax, 1.2 + cell_inches * n_words, 0.6 + 1.15 * _ROW_INCHES * n_topics)
        size = self._label_rows(self.topic_labels)
        room = ax.bbox.width / self.figure_.dpi / n_words / cell_inches
        size = min(size, _FONT_POINTS * 1.1 * room)
        ax.set(xlim=(0, n_words), xticks=[], ylabel="Topic (share)", frame_on=False)
        ax.grid(False)

        lengths = 0.95 * self.probabilities / self.probabilities.max(axis=1, keepdims=True)
        outlines = [
            [(x, y - 0.42), (x + length, y - 0.42), (x + length, y + 0.42), (x, y + 0.42)]
            for (y, x), length in np.ndenumerate(lengths)
        ]
        collections = import_optional("matplotlib.collections", "plot")
        self.bars_ = collections.PolyCollection(outlines, facecolors="C0", alpha=0.3)
        ax.add_collection(self.bars_, autolim=False)
        # The words lie inside the axes, so the layout need not measure them.
        style = {"fontsize": size, "va": "center", "in_layout": False, **_PLAIN_TEXT}
        self.texts_ = [
            [ax.text(x + 0.03, y, word, **style) for x, word in enumerate(row)]
            for y, row in enumerate(words)
        ]
        return self


class ConvergenceDisplay(_Display):
    """The chain's log-likelihood by sweep, with the end of burn-in marked.

    Early sweeps run under other priors and with spare topics, so the trace may jump there.

    Parameters
    ----------
    log_likelihoods : ndarray of shape (n_looks, 2)
        Rows of (sweep, log-likelihood).
    n_burn_in : int
        The sweeps before averaging.
    converged : bool
        Whether the stopping rule ended burn-in.

    Attributes
    ----------
    line_ : matplotlib Line2D
        The trace.
    burn_in_line_ : matplotlib Line2D
        The mark.
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.
    """

    def __init__(
        self, log_likelihoods: NDArray[np.float64], n_burn_in: int, converged: bool
    ) -> None:
        self.log_likelihoods = log_likelihoods
        self.n_burn_in = n_burn_in
        self.converged = converged

    @classmethod
    def from_estimator(cls, model: Any, *, ax: Any = None) -> Self:
        """Draw a model's trace.

        Parameters
        ----------
        model : GibbsLDA, Pipeline or search
            A fitted model.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a figure of a size that suits the contents.

        Returns
        -------
        display : ConvergenceDisplay
            The drawn display.
        """
        lda = unwrap(model).lda
        return cls(lda.log_likelihoods_, lda.n_burn_in_, lda.converged_).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw the display.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. None makes a figure of a size that suits the contents.

        Returns
        -------
        self : ConvergenceDisplay
            The drawn display.
        """
        ax = self._open(ax, 6.4, 3.6)
        (self.line_,) = ax.plot(*self.log_likelihoods.T, marker=".")
        cause = "levelled off" if self.converged else "not known to have levelled off"
        self.burn_in_line_ = ax.axvline(
            self.n_burn_in, color="0.4", linestyle="--", label=f"End of burn-in ({cause})"
        )
        ax.set(xlabel="Sweep", ylabel="log p(words, assignments)")
        ax.legend(loc="lower right")
        return self


class MixtureDisplay(_Display):
    """Documents' mixtures as a heat map, with a row per topic and a column per document.

    Beyond 500 documents, neighbours are averaged into 500 columns.

    Parameters
    ----------
    mixtures : ndarray of shape (n_samples, n_topics)
        The shares of the topics shown.
    topic_labels : list of str
        A label for each topic.
    document_labels : array-like of shape (n_samples,), default=None
        A label for each document. None numbers the columns.

    Attributes
    ----------
    image_ : matplotlib AxesImage
        The heat map.
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.
    """

    def __init__(
        self,
        mixtures: NDArray[np.float64],
        topic_labels: Sequence[str],
        document_labels: ArrayLike | None = None,
    ) -> None:
        self.mixtures = mixtures
        self.topic_labels = topic_labels
        self.document_labels = document_labels

    @classmethod
    def from_estimator(
        cls,
        model: Any,
        X: Any,
        feature_names: ArrayLike | None = None,
        *,
        document_labels: ArrayLike | None = None,
        topics: ArrayLike | None = None,
        ax: Any = None,
    ) -> Self:
        """Draw the mixtures of the documents in X, in their order.

        Parameters
        ----------
        model : GibbsLDA, Pipeline or search
            A fitted model.
        X : {array-like, sparse matrix} or iterable of str
            Documents, in the form that `model` takes.
        feature_names : array-like of shape (n_features,), default=None
            The words, in column order. None takes them from the model.
        document_labels : array-like of shape (n_samples,), default=None
            A label for each document, of which up to 40 are shown. None numbers them.
        topics : array-like of int, default=None
            The topics to show, in this order. None shows all.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a figure of a size that suits the contents.

        Returns
        -------
        display : MixtureDisplay
            The drawn display.
        """
        _pyplot()
        fitted = unwrap(model)
        chosen = _chosen_topics(fitted, topics)
        labels = _topic_labels(fitted, feature_names, chosen)
        theta = fitted.mixtures(fitted.counts(fitted.as_rows(X)))
        return cls(theta.take(chosen, axis=1), labels, document_labels).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw the display.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. None makes a figure of a size that suits the contents.

        Returns
        -------
        self : MixtureDisplay
            The drawn display.
        """
        n_documents, labels = len(self.mixtures), None
        if self.document_labels is not None:
            given = np.asarray(self.document_labels)
            if given.shape != (n_documents,):
                raise ValueError(
                    f"document_labels needs one label for each of the {n_documents} documents, "
                    f"but has shape {given.shape}."
                )
            labels = _group_labels(given)
        columns = np.arange(n_documents) * min(n_documents, _MOST_COLUMNS) // n_documents
        shares = membership(columns, 1 / np.bincount(columns)[columns]) @ self.mixtures
        self.image_ = self._heatmap(
            ax, shares, self.topic_labels, labels, n_documents, "Share of document"
        )
        self.ax_.set_xlabel("Document")
        return self


class PrevalenceDisplay(_Display):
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
        _pyplot()
        fitted = unwrap(model)
        chosen = _chosen_topics(fitted, topics)
        labels = _topic_labels(fitted, feature_names, chosen)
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
        suits_lines = is_continuous(self.groups) and len(self.topic_labels) <= _MOST_LINES
        self.lines_ = self.image_ = None
        if kind == "lines" or (kind == "auto" and suits_lines):
            self.lines_ = self._lines(ax)
        else:
            self.image_ = self._heatmap(
                ax, self.prevalence, self.topic_labels, _group_labels(self.groups),
                len(self.groups), "Share of tokens",
            )  # fmt: skip
        return self

    def _lines(self, ax: Any) -> Any:
        ax = self._open(ax, 10, max(4, 0.5 + _ROW_INCHES * len(self.topic_labels)))
        positions = self.groups
        if not is_continuous(self.groups):
            positions = np.arange(len(self.groups))
            ax.set_xticks(positions, _group_labels(self.groups), rotation=90, **_PLAIN_TEXT)
        lines = ax.plot(positions, self.prevalence, marker=".")
        if self.groups.dtype.kind == "M":
            dates = import_optional("matplotlib.dates", "plot")
            ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(ax.xaxis.get_major_locator()))
        ax.set(ylabel="Share of tokens", ylim=(0, None))
        legend = ax.legend(
            lines, self.topic_labels, loc="upper left", bbox_to_anchor=(1, 1), frameon=False,
            fontsize=_FONT_POINTS,
        )  # fmt: skip
        for text in legend.get_texts():
            text.set(**_PLAIN_TEXT)
        return lines
