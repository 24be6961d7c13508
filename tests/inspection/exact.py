"""A model under which every document's shares are known: topic t has word t alone."""

import numpy as np

from sklearn_gibbslda import GibbsLDA


def one_word_topics(k, alpha=1.0):
    model = GibbsLDA(
        k, alpha=alpha, beta=1e-9, transform_iter=2, seed_topics=[[t] for t in range(k)],
        random_state=0,
    ).fit(200 * np.tile(np.eye(k, dtype=int), (5, 1)))  # fmt: skip
    np.testing.assert_allclose(model.components_, np.eye(k), atol=1e-9)
    return model


def nested_counts(rng, means, party, sizes):
    """Counts of documents in clusters, whose mixtures have their party's means; their clusters."""
    centres = np.array([rng.dirichlet(40 * mean) for mean in means[party]])
    cluster = np.repeat(np.arange(len(sizes)), sizes)
    return rng.multinomial(rng.integers(5, 40, len(cluster)), centres[cluster]), cluster
