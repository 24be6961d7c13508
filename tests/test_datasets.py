import numpy as np
import pytest

from sklearn_gibbslda.datasets import make_animal_farm, make_corpus
from tests.reference import count_tables, tokens_of


def test_the_truth_explains_the_counts():
    corpus = make_corpus(30, 12, 3, doc_length=5000, alpha=[1, 2, 3], beta=0.5, random_state=0)
    doc_topic, word_topic = count_tables(corpus.X.shape, *tokens_of(corpus.X), corpus.z, 3)
    np.testing.assert_allclose(
        doc_topic / doc_topic.sum(axis=1, keepdims=True), corpus.theta, atol=0.03
    )
    np.testing.assert_allclose((word_topic / word_topic.sum(axis=0)).T, corpus.phi, atol=0.01)


def test_animal_farm():
    farm = make_animal_farm(random_state=0)
    assert farm.X.shape == (100, 18)
    assert farm.X.sum() == pytest.approx(10_000, rel=0.03)
    bird = list(farm.feature_names).index("bird")
    np.testing.assert_allclose(farm.phi[:, bird], [0.05, 0.0625, 1])
    assert (farm.X != make_animal_farm(random_state=0).X).nnz == 0


@pytest.mark.parametrize("parameters", [{"alpha": "auto"}, {"beta": 0}, {"n_samples": 0}])
def test_bad_parameters_are_named(parameters):
    with pytest.raises(ValueError, match=next(iter(parameters))):
        make_corpus(**parameters)
