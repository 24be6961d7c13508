import numpy as np
import pytest

from sklearn_gibbslda._model import Bands, Histogram

N_TOPICS = 10


def likeliest(totals, betas, least):
    """The learned beta of each word, whose tokens are divided among the topics under its own."""
    generator = np.random.default_rng(0)
    shares = np.array([generator.dirichlet(np.full(N_TOPICS, beta)) for beta in betas])
    counts, bands = generator.multinomial(totals, shares), Bands.of(totals)
    held = counts[counts > 0]
    cells = Histogram(bands.of_word[counts.nonzero()[0]], held, np.ones_like(held))
    return bands.likeliest_betas(cells, N_TOPICS, least)[bands.of_word]


def test_each_band_gets_the_beta_that_its_words_were_divided_under():
    totals, betas = np.repeat([20, 100, 3000], 500), np.repeat([0.3, 0.05, 4.0], 500)
    np.testing.assert_allclose(likeliest(totals, betas, 0.01), betas, rtol=0.1)


def test_a_beta_is_no_less_than_the_common_one_and_never_outweighs_its_words():
    totals, betas = np.repeat([1, 100, 1000], 50), np.repeat([1, 0.01, 1e6], 50)
    assert likeliest(totals, betas, 0.2)[::50] == pytest.approx([0.2, 0.2, 50], rel=0.02)
