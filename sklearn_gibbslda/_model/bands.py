"""A beta for each band of word frequency, under which alpha is learned.

One beta for all words expects a frequent word to keep to few topics, as a rare one does. If the
topics share their frequent words, that prior pushes them apart, and every document then seems to
mix them: alpha comes out several times too large.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .priors import Histogram

# A beta is at most this share of its words' mean count in a topic. Above it, topics die.
_MOST_WEIGHT = 0.5
_HALVINGS = 9  # of the range of its logarithm, which leaves about 1%


class Bands(NamedTuple):
    """Groups of words whose numbers of tokens have equally many binary digits."""

    of_word: NDArray[np.int32]
    totals: Histogram  # of the words' tokens, by band
    mean_totals: NDArray[np.float64]

    @classmethod
    def of(cls, occurrences: NDArray[np.int64]) -> Self:
        of_word = np.frexp(occurrences)[1].astype(np.int32)
        totals = Histogram(of_word, occurrences, np.ones_like(occurrences)).compact()
        means = np.bincount(of_word, occurrences) / np.maximum(np.bincount(of_word), 1)
        return cls(of_word, totals, means)

    def likeliest_betas(self, cells: Histogram, n_topics: int, least: float) -> NDArray[np.float64]:
        """For each band the beta, of `least` or more, that best explains how its words divide.

        The likelihood is conditional on each word's total. Otherwise the words that chance made
        frequent would get a larger beta, and alpha would be too small on data from the model.
        """
        cells, betas = cells.compact(), np.full(len(self.mean_totals), least)
        span = np.maximum(_MOST_WEIGHT * self.mean_totals / n_topics / least, 1)
        for _ in range(_HALVINGS):
            span = np.sqrt(span)
            trial = betas * span
            rises = cells.slopes(trial) > n_topics * self.totals.slopes(n_topics * trial)
            betas = np.where(rises, trial, betas)
        return betas
