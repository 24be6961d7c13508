"""A batch beside the counts of the stream so far, and the counts that the two leave."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ..._model import TopicModel
from ..._utils import (
    LARGEST_TOTAL,
    column_totals,
    offsets_of,
    only_columns,
    row_slices,
    used_columns,
)

# Earlier tokens were sampled under worse topics. In dividing a word among the topics, a token
# counts in proportion to this power of its place in the stream. Larger ones displaced topics.
_RECENCY = 3
# With fewer tokens per topic the power is less, or the next batch would undo the topics.
_SOLID_TOPIC = 1_500


class Batch:
    """Documents over their own words, which are some `columns` of the stream's, and their past."""

    def __init__(self, X: csr_array, past: TopicModel) -> None:
        self.columns, self.past = used_columns(X), past
        self.X = only_columns(X, self.columns)
        self.occurrences = column_totals(self.X)
        self.n_tokens = int(self.occurrences.sum())
        self.n_docs = int(np.count_nonzero(np.diff(X.indptr)))

        places = np.searchsorted(past.columns, self.columns)
        self._is_known = np.append(past.columns, np.int32(-1))[places] == self.columns
        self._past_rows = places
        # The stream's words with this batch's, and where the batch's stand among them.
        new_places, is_new = places[~self._is_known], ~self._is_known
        self.all_columns = np.insert(past.columns, new_places, self.columns[is_new])
        self.rows = places + np.cumsum(is_new) - is_new
        self.all_earlier = np.insert(np.einsum("wt->w", past.counts), new_places, 0)
        self.earlier = self.all_earlier[self.rows]
        self.n_earlier = float(self.all_earlier.sum())
        self.share = self.n_tokens / (self.n_tokens + self.n_earlier)
        solidity = min(1, self.n_earlier / past.n_topics / _SOLID_TOPIC)
        self._kept = (1 - self.share) ** (_RECENCY * solidity)
        # What an earlier token counts for while the batch is sampled.
        self.scale = self._kept * min(1, LARGEST_TOTAL / 2 / max(self.earlier.max(), 1))

    @property
    def passes_a_doubling(self) -> bool:
        """Whether the stream's number of tokens reaches a power of two with this batch."""
        n_earlier = round(self.n_earlier)
        return (n_earlier + self.n_tokens).bit_length() > n_earlier.bit_length()

    def _earlier_counts(self, part: slice, scale: float) -> NDArray[np.float64]:
        is_known = self._is_known[part]
        if not is_known.any():
            return np.zeros((len(is_known), self.past.n_topics))
        counts = self.past.counts.take(self._past_rows[part], axis=0, mode="clip")
        counts *= (scale * is_known)[:, np.newaxis]
        return counts

    def _parts(self) -> list[slice]:
        return row_slices(len(self.columns), 8 * self.past.n_topics)  # which stay in cache

    def main_topics(self, otherwise: NDArray[np.uint16]) -> NDArray[np.uint16]:
        """The topic that has most of each word's earlier tokens, if there are any."""
        main = [self._earlier_counts(part, 1).argmax(axis=1) for part in self._parts()]
        return np.where(self.earlier > 0, np.concatenate(main), otherwise).astype(np.uint16)

    def fixed_counts(self) -> tuple[csr_array, NDArray[np.int64]]:
        """The scaled earlier counts of the batch's words, and the topics' totals of the others."""
        n_topics, pieces = self.past.n_topics, []
        others = self.scale * self.past.topic_sizes
        for part in self._parts():
            counts = self._earlier_counts(part, self.scale)
            others -= np.einsum("wt->t", counts)
            cells = np.flatnonzero(counts >= 0.5).astype(np.int32)
            words = cells // n_topics
            values = (counts.take(cells) + 0.5).astype(np.int32)
            pieces.append((values, cells - words * n_topics, np.bincount(words, None, len(counts))))
        values, topics, sizes = map(np.concatenate, zip(*pieces, strict=True))
        starts = offsets_of(sizes).astype(np.int32 if len(values) < 2**31 else np.int64)
        fixed = csr_array((values, topics, starts), (len(self.columns), n_topics))
        return fixed, np.maximum(others, 0).astype(np.int64)

    def added_to_past(self, counts: NDArray[np.float64]) -> NDArray[np.float64]:
        """The counts of `all_columns`, from those of the batch, which are overwritten.

        Each word's counts add up to its occurrences so far.
        """
        totals = self.earlier + self.occurrences
        for part in self._parts():
            blend = counts[part]
            blend += self._earlier_counts(part, self._kept)
            blend *= (totals[part] / np.einsum("wt->w", blend))[:, np.newaxis]
        if len(self.columns) == len(self.all_columns):
            return counts
        is_old = np.ones(len(self.all_columns), bool)
        is_old[self.rows[~self._is_known]] = False
        joined = self.past.counts.take(np.cumsum(is_old) - 1, axis=0, mode="clip")
        joined[self.rows] = counts
        return joined
