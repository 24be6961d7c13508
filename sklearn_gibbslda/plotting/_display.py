"""What all displays share: the figure, labels and the choice of topics."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._analysis.fitted import Fitted
from .._analysis.ranking import top_columns
from .._utils.optional import import_optional

PLAIN_TEXT = {"parse_math": False, "usetex": False}
FONT_POINTS = 9
ROW_INCHES = 0.22
LETTER_INCHES = 0.075
# Keeps a figure within what matplotlib can render.
LARGEST_INCHES = 200
LONGEST_WORD = 24
MOST_LINES = 10  # the colours of matplotlib's default cycle
MOST_COLUMNS = 500
MOST_COLUMN_LABELS = 40


def pyplot() -> Any:
    return import_optional("matplotlib.pyplot", "plot")


def shorten(value: Any) -> str:
    text = " ".join(str(value).splitlines())
    return text if len(text) <= LONGEST_WORD else text[: LONGEST_WORD - 1] + "…"


def chosen_topics(fitted: Fitted, topics: ArrayLike | None) -> NDArray[np.intp]:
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


def label_topics(fitted: Fitted, feature_names: ArrayLike | None, topics: NDArray) -> list[str]:
    words = fitted.words(feature_names)[top_columns(fitted, 3)]
    return [f"{topic}: {', '.join(map(shorten, words[topic]))}" for topic in topics]


def group_labels(groups: NDArray) -> list[str]:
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
    return [shorten(group) for group in groups]


class Display:
    ax_: Any
    figure_: Any

    def _open(self, ax: Any, width: float, height: float) -> Any:
        if ax is None:
            size = min(width, LARGEST_INCHES), min(height, LARGEST_INCHES)
            _, ax = pyplot().subplots(figsize=size, layout="constrained")
        self.ax_, self.figure_ = ax, ax.figure
        return ax

    def _label_rows(self, labels: Sequence[str]) -> float:
        """Label rows from the top down, in the largest font that fits, which is returned."""
        row_points = 72 * self.ax_.bbox.height / self.figure_.dpi / len(labels)
        size = min(FONT_POINTS, 0.8 * row_points)
        self.ax_.set_yticks(range(len(labels)), labels, fontsize=size, **PLAIN_TEXT)
        self.ax_.set_ylim(len(labels) - 0.5, -0.5)
        self.ax_.tick_params(axis="y", length=0)
        return size

    def _heatmap(
        self, ax: Any, shares: NDArray, topics: Sequence[str], columns: Sequence[str] | None,
        n_columns: int, title: str,
    ) -> Any:  # fmt: skip
        """Draw (columns, topics) shares with a row per topic, across `n_columns` units."""
        margin = LETTER_INCHES * max(map(len, columns or [""]))
        height = 1.6 + margin + ROW_INCHES * len(topics)
        ax = self._open(ax, 8 + LETTER_INCHES * max(map(len, topics)), height)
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
            step = -(-n_columns // MOST_COLUMN_LABELS)
            crowded = margin * n_columns > 0.6 * ax.bbox.width / self.figure_.dpi
            ax.set_xticks(
                range(0, n_columns, step), columns[::step], rotation=90 * crowded,
                fontsize=FONT_POINTS, **PLAIN_TEXT,
            )  # fmt: skip
        ax.figure.colorbar(image, ax=ax, label=title, shrink=min(1, 4 / height), pad=0.02)
        return image
