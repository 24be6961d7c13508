"""The production kernels draw from the collapsed posterior, on every instruction set."""

import itertools

import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax

from sklearn_gibbslda._estimator.validation import check_counts
from sklearn_gibbslda._model.priors import Priors
from sklearn_gibbslda._sampling import corpus as _corpus
from sklearn_gibbslda._sampling.chain import Chain, no_counts
from sklearn_gibbslda._utils.threads import Team
from sklearn_gibbslda.datasets import make_corpus
from tests.reference import count_tables, log_joint

pytestmark = pytest.mark.usefixtures("each_instruction_set")

WORDS_REPEAT, DOCS_REPEAT, ONE_CELL = 1, 2, 4
# Each way of visiting tokens: repeats allowed in a batch, shortest run, flags it must show.
PATHS = {
    "distinct": (1, 10**6, 0),
    "crowded": (16, 10**6, WORDS_REPEAT | DOCS_REPEAT),
    "runs": (16, 2, ONE_CELL),
    "sparse": (1, 10**6, 0),
}


@pytest.fixture(params=PATHS)
def make_chain(request, monkeypatch):
    repeats, run, flags = PATHS[request.param]
    monkeypatch.setattr(_corpus, "allowed_repeats", lambda n, _: np.full(len(n), repeats, "u1"))
    monkeypatch.setattr(_corpus, "shortest_run", lambda _: run)
    monkeypatch.setattr(_corpus, "prefers_sparse", lambda *_: request.param == "sparse")

    def make(X, n_topics, n_shards=1):
        corpus = _corpus.Corpus(check_counts(X), n_topics, n_shards, Team())
        assert np.bitwise_or.reduce(corpus.batches, initial=0) & flags == flags
        topics = np.random.default_rng(0).integers(n_topics, size=corpus.n_tokens, dtype=np.uint16)
        chain = Chain(corpus, topics, no_counts(X.shape[1], n_topics))
        n = corpus.n_tokens
        return chain, corpus.docs[:n], corpus.columns[corpus.words[:n]]

    return make


# A heavy prior on the unused last word makes the totals large, and rejections rare.
@pytest.mark.parametrize("unused_beta", [0.1, 50.0])
def test_states_follow_the_enumerated_posterior(make_chain, unused_beta):
    X = np.array([[2, 1, 0, 0], [1, 0, 1, 0], [0, 0, 1, 0]])
    alpha, beta = np.array([0.5, 1.3]), np.array([0.4, 0.9, 0.6, unused_beta])
    chain, docs, words = make_chain(X, 2)
    states = itertools.product(range(2), repeat=len(docs))
    posterior = softmax(
        [log_joint(*count_tables(X.shape, docs, words, z, 2), alpha, beta) for z in states]
    )
    n_draws, thinning = 6000, 6
    seen = np.zeros(len(posterior))
    for draw in range(n_draws):
        chain.advance(Priors(alpha, beta, 4), range(draw * thinning, (draw + 1) * thinning))
        seen[np.ravel_multi_index(chain.topics, (2,) * len(docs))] += 1
    assert stats.chisquare(seen, n_draws * posterior).pvalue > 1e-4


def conditionals(chain, docs, words, shape, priors, seed):
    """Sweep once, and compute directly the distribution that each token was drawn from."""
    before, corpus = chain.topics.copy(), chain.corpus
    chain.advance(priors, [seed])
    doc_topic, word_topic = count_tables(shape, docs, words, before, chain.n_topics)
    weights = np.empty((len(before), chain.n_topics))
    n_shards = corpus.n_shards
    for turn in range(n_shards):
        at_start = word_topic.sum(axis=0)
        for shard in range(n_shards):
            block, totals = shard * n_shards + (shard + turn) % n_shards, at_start + priors.beta_sum
            for i in range(*corpus.block_starts[block : block + 2]):
                rows = doc_topic[docs[i]], word_topic[words[i]], totals
                for row in rows:
                    row[before[i]] -= 1
                weights[i] = (rows[0] + priors.alpha) * (rows[1] + priors.beta[words[i]]) / totals
                for row in rows:
                    row[chain.topics[i]] += 1
    return weights / weights.sum(axis=1, keepdims=True), before, chain.topics.copy()


@pytest.mark.parametrize(
    ("n_topics", "n_shards"), [(17, 1), (30, 3), (50, 1), (100, 1), (200, 1), (300, 1)]
)
def test_draws_match_the_conditional_computed_directly(make_chain, n_topics, n_shards):
    rng = np.random.default_rng(0)
    X = make_corpus(12, 30, 4, doc_length=150, beta=0.3, random_state=0).X
    priors = Priors(rng.uniform(0.02, 0.6, n_topics), rng.uniform(0.01, 0.4, 30), 30)
    chain, docs, words = make_chain(X, n_topics, n_shards)
    sweeps = [conditionals(chain, docs, words, X.shape, priors, seed) for seed in range(12)]
    p, old, new = map(np.concatenate, zip(*sweeps, strict=True))
    tokens = np.arange(len(new))

    # The mass of topics likelier than the one drawn, plus a share of its own, is uniform.
    drawn = p[tokens, new]
    rank = (p * (p > drawn[:, None])).sum(axis=1)
    rank += rng.random(len(new)) * (p * (p == drawn[:, None])).sum(axis=1)
    assert stats.kstest(rank, "uniform").pvalue > 1e-4

    surprise = (np.bincount(new, minlength=n_topics) - p.sum(axis=0)) ** 2 / (p * (1 - p)).sum(
        axis=0
    )
    assert stats.chi2.sf(surprise.sum(), n_topics) > 1e-4

    stay = p[tokens, old]
    assert abs((old == new).sum() - stay.sum()) < 4 * np.sqrt((stay * (1 - stay)).sum())
