import numpy as np
from numpy.testing import assert_allclose

from sklearn_gibbslda.plotting import StructureDisplay


def heights(display):
    return np.array([bar.get_data().values - bar.get_data().baseline for bar in display.bars_]).T


def test_documents_are_sorted_within_their_groups():
    first = np.array([0.2, 0.6, 0.9, 0.1, 0.3])
    mixtures = np.column_stack([first, 1 - first])
    display = StructureDisplay(mixtures, ["x", "y"], ["b", "a", "b", "b", "a"]).plot()
    assert_allclose(heights(display), mixtures[[1, 4, 3, 0, 2]])
    assert [label.get_text() for label in display.ax_.get_xticklabels()] == ["a", "b"]
    assert_allclose(display.ax_.get_xticks(), [0.2, 0.7])


def test_the_topics_left_out_fill_the_bar(fitted, planted):
    display = StructureDisplay.from_estimator(fitted, planted.X, topics=[3, 1])
    assert display.ax_.get_legend().get_texts()[0].get_text() == "Other topics"
    assert_allclose(heights(display).sum(axis=1), 1)
    assert_allclose(heights(display).mean(axis=0)[:2], fitted.doc_topic_.mean(axis=0)[[3, 1]])


def test_many_documents_are_averaged_and_a_small_group_stays_visible():
    mixtures = np.random.default_rng(0).dirichlet([1, 1], 5000)
    display = StructureDisplay(mixtures, ["x", "y"], np.arange(5000) == 7).plot()
    assert len(heights(display)) <= 502
    assert_allclose(heights(display)[-1], mixtures[7])
    assert np.diff(display.bars_[0].get_data().edges)[-1] > 0.015
