import numpy as np
from numpy.testing import assert_allclose

from sklearn_gibbslda.plotting import MixtureDisplay


def test_mixtures_are_drawn(fitted, planted):
    display = MixtureDisplay.from_estimator(fitted, planted.X[:7], topics=[4, 0])
    assert_allclose(display.image_.get_array(), fitted.transform(planted.X[:7]).T[[4, 0]])


def test_many_documents_are_averaged():
    theta = np.random.default_rng(0).dirichlet([1, 1], 1500)
    image = MixtureDisplay(theta, ["a", "b"]).plot().image_
    assert_allclose(image.get_array().T, theta.reshape(500, 3, 2).mean(axis=1))
