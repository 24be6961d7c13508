"""A start from clusters of documents, which saves a chain the sweeps in which topics form."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array
from sklearn.cluster import kmeans_plusplus
from sklearn.utils.extmath import randomized_svd, row_norms

from .._sampling.corpus import Corpus
from .._utils.linear_algebra import one_thread
from .._utils.slices import row_slices
from .guidance import start_near_seed_words
from .source import Source
from .start import Start

# The sample gives each cluster at least this many documents and tokens, if the corpus has them.
_DOCS_PER_CLUSTER, _TOKENS_PER_CLUSTER = 100, 10_000
# More of either cost time in proportion, and gave no better topics.
_MOST_DIMENSIONS, _MOST_CLUSTERS = 50, 1_000
_LLOYD_STEPS = 8
# So that a document can find its other topics, about one token for each starts at random, but
# no more than this share. More would give all the topics one background, which then takes over.
_MOST_AT_RANDOM = 0.2


def _damped(X: csr_array) -> csr_array:
    """Sublinear term frequencies: a repeated word says little more than a single one."""
    return csr_array((1 + np.log(X.data, dtype=np.float32), X.indices, X.indptr), X.shape)


def _unit_rows(values: NDArray) -> NDArray:
    return values / np.maximum(row_norms(values), 1e-12)[:, np.newaxis]


def _spherical_k_means(points: NDArray, n_clusters: int, seed: int) -> NDArray:
    """Centres of unit length."""
    generator = np.random.default_rng(seed)
    few = points[generator.permutation(len(points))[: 10 * n_clusters]]
    # It is several times quicker in float64.
    centres = few[kmeans_plusplus(few.astype(float), n_clusters, random_state=seed % 2**32)[1]]
    for _ in range(_LLOYD_STEPS):
        nearest = np.concatenate(
            [
                (points[part] @ centres.T).argmax(axis=1)
                for part in row_slices(len(points), n_clusters)
            ]
        )
        members = csr_array(
            (np.ones(len(points), np.float32), (nearest, np.arange(len(points)))),
            (n_clusters, len(points)),
        )
        centres = _unit_rows(members @ points + 1e-3 * centres)  # an empty cluster stays put
    return centres


@dataclass(frozen=True)
class Embedding:
    """A sample of documents in the leading directions of their tf-idf vectors."""

    projection: NDArray[np.float32]  # (words, dimensions), for damped counts
    points: NDArray[np.float32]

    @classmethod
    def of(
        cls, source: Source, columns: NDArray[np.int32], n_topics: int, seed: int
    ) -> "Embedding":
        n_clusters = min(n_topics, _MOST_CLUSTERS)
        share = n_clusters * max(
            _DOCS_PER_CLUSTER / source.n_docs, _TOKENS_PER_CLUSTER / source.column_counts.sum()
        )
        sample = _damped(source.sample(columns, share, seed))
        n_holders = np.bincount(sample.indices, minlength=sample.shape[1])
        idf = (1 + np.log((1 + sample.shape[0]) / (1 + n_holders))).astype(np.float32)
        sample.data *= idf[sample.indices]
        sample.data /= np.repeat(row_norms(sample), np.diff(sample.indptr))
        with one_thread():
            _, _, directions = randomized_svd(
                sample, min(n_topics, _MOST_DIMENSIONS, *sample.shape), n_oversamples=0, n_iter=2,
                flip_sign=False, random_state=seed % 2**32,
            )  # fmt: skip
        points = (sample @ directions.T)[np.diff(sample.indptr) > 0]
        return cls(np.multiply(directions.T, idf[:, np.newaxis], order="C"), _unit_rows(points))

    def clusters(self, n_topics: int, seed_words: list[list[int]], seed: int) -> "Clusters":
        n_clusters = min(n_topics, _MOST_CLUSTERS, len(self.points))
        with one_thread():
            centres = _spherical_k_means(self.points, n_clusters, seed)
            # Each guided topic takes the cluster that is richest in its seeds.
            pulls = np.zeros((min(len(seed_words), n_clusters), n_clusters))
            for pull, words in zip(pulls, seed_words, strict=False):
                pull += centres @ self.projection[words].sum(axis=0)
        _, taken = linear_sum_assignment(pulls, maximize=True)
        order = np.r_[taken, np.setdiff1d(np.arange(n_clusters), taken)]
        return Clusters(self.projection, centres[order], seed_words)


@dataclass(frozen=True)
class Clusters:
    """Most tokens start in their document's cluster. Surplus topics share the clusters in turn."""

    projection: NDArray[np.float32]
    centres: NDArray[np.float32]
    seed_words: list[list[int]]

    def _nearest(self, X: csr_array, corpus: Corpus) -> NDArray[np.uint16]:
        row_cost = len(self.centres) + math.ceil(4 * X.nnz / X.shape[0])
        with one_thread():
            parts = corpus.team.map(
                lambda rows: (_damped(X[rows]) @ self.projection @ self.centres.T).argmax(axis=1),
                row_slices(X.shape[0], row_cost),
            )
        return np.concatenate(parts).astype(np.uint16)

    def topics(self, X: csr_array, corpus: Corpus, start: Start) -> NDArray[np.uint16]:
        topics = np.empty(corpus.n_tokens, np.uint16)
        if not corpus.n_tokens:
            return topics
        nearest, n_clusters = self._nearest(X, corpus), len(self.centres)
        shares = start.n_topics / np.maximum(corpus.doc_lengths, 1)
        at_random = np.minimum(shares, _MOST_AT_RANDOM).astype(np.float32)

        def draw(part: slice) -> None:
            generator = np.random.default_rng([start.seed, part.start])
            docs = corpus.docs[: corpus.n_tokens][part]
            own = nearest[docs]
            drawn = generator.integers(start.n_topics, size=len(own), dtype=np.uint16)
            if n_clusters < start.n_topics:
                own += drawn // n_clusters * n_clusters
            stays = generator.random(len(own), np.float32) >= at_random[docs]
            topics[part] = np.where(stays & (own < start.n_topics), own, drawn)

        corpus.team.map(draw, row_slices(corpus.n_tokens, 4))
        if self.seed_words:
            start_near_seed_words(topics, X, corpus, self.seed_words, start.seed)
        return topics
