import importlib

import numpy as np
import pytest
from scipy.sparse import csr_array

from sklearn_gibbslda._kernels import instruction_sets
from sklearn_gibbslda._kernels.tables import CountTable
from sklearn_gibbslda._sampling import corpus as _corpus
from sklearn_gibbslda._utils.threads import Team

WORDS_REPEAT, DOCS_REPEAT, ONE_CELL = 1, 2, 4
# Each way of visiting tokens: repeats allowed in a batch, shortest run, flags it must show.
PATHS = {
    "distinct": (1, 10**6, 0),
    "crowded": (16, 10**6, WORDS_REPEAT | DOCS_REPEAT),
    "runs": (16, 2, ONE_CELL),
    "by document": (1, 10**6, 0),
    "by word": (1, 10**6, 0),
}


class BareChain:
    """A corpus, its topics and its tables, swept by one build of the kernels."""

    def __init__(self, sampler, X, alpha, beta, n_shards=1):
        self.sampler, self.alpha, self.beta, self.shape = sampler, alpha, beta, X.shape
        self.corpus = corpus = _corpus.Corpus(
            csr_array(X, dtype=np.int32), len(alpha), n_shards, Team()
        )
        self.docs = corpus.docs[: corpus.n_tokens]
        self.words = corpus.columns[corpus.words[: corpus.n_tokens]]

    def start_from(self, topics):
        corpus, n_topics = self.corpus, len(self.alpha)
        self.topics = np.array(topics, np.uint16)
        self.doc_topic = CountTable(corpus.doc_lengths, n_topics, corpus.sparse)
        self.word_topic = CountTable(corpus.word_counts, n_topics, corpus.sparse)
        self.doc_topic.add_tokens(corpus.docs, self.topics)
        self.totals = self.word_topic.add_tokens(corpus.words, self.topics)

    def sweep(self, streams, relaxed=False):
        self.sampler.sweep(
            self.corpus, self.topics, self.doc_topic, self.word_topic, self.totals,
            self.alpha.astype(np.float32), self.beta[self.corpus.columns].astype(np.float32),
            self.beta.sum(), np.array(streams, np.uint64),
            self.sampler.new_shared(self.corpus.n_shards, len(self.alpha)), relaxed=relaxed,
        )  # fmt: skip


@pytest.fixture(params=instruction_sets())
def sampler(request):
    return importlib.import_module(f"sklearn_gibbslda._kernels.{request.param}")


@pytest.fixture(params=PATHS)
def path(request, monkeypatch):
    repeats, run, _ = PATHS[request.param]
    monkeypatch.setattr(_corpus, "allowed_repeats", lambda n, _: np.full(len(n), repeats, "u1"))
    monkeypatch.setattr(_corpus, "shortest_run", lambda _: run)
    monkeypatch.setattr(_corpus, "prefers_sparse", lambda *_: request.param.startswith("by"))
    monkeypatch.setattr(_corpus, "prefers_word_order", lambda *_: request.param == "by word")
    return request.param


@pytest.fixture
def make_chain(sampler, path):
    def make(X, alpha, beta, n_shards=1):
        chain, flags = BareChain(sampler, X, alpha, beta, n_shards), PATHS[path][2]
        assert np.bitwise_or.reduce(chain.corpus.batches, initial=0) & flags == flags
        return chain

    return make
