import itertools
import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline

from sklearn_gibbslda import GibbsLDA, inspection
from sklearn_gibbslda.datasets import make_corpus
from sklearn_gibbslda.plotting import (
    ConvergenceDisplay,
    MixtureDisplay,
    PrevalenceDisplay,
    TopWordsDisplay,
)

X = make_corpus(60, 80, 5, doc_length=40, random_state=0).X
YEARS = np.arange(1960, 2020)
# Matplotlib would fail to parse these as mathematics, and hide them from a legend.
WORDS = [rf"_$\no{column}_$" for column in range(80)]
GROUPS = [r"_$\bad$", "$a_$"] * 30

DRAW = {
    "words": lambda lda, **options: TopWordsDisplay.from_estimator(lda, WORDS, 3, **options),
    "mixtures": lambda lda, **options: MixtureDisplay.from_estimator(
        lda, X, WORDS, document_labels=GROUPS, **options
    ),
    "groups": lambda lda, **options: PrevalenceDisplay.from_estimator(
        lda, X, GROUPS, WORDS, **options
    ),
    "years": lambda lda, **options: PrevalenceDisplay.from_estimator(
        lda, X, YEARS, WORDS, **options
    ),
}


def fit(k):
    return GibbsLDA(k, alpha=0.1, tol=None, max_iter=30, random_state=0).fit(X)


@pytest.fixture(scope="module")
def lda():
    return fit(5)


@pytest.fixture(autouse=True)
def headless():
    plt.switch_backend("agg")
    yield
    plt.close("all")


@pytest.mark.parametrize("name", DRAW)
def test_words_stay_text_on_the_given_axes(lda, name):
    figure, (other, ax) = plt.subplots(2)
    display = DRAW[name](lda, ax=ax)
    figure.draw_without_rendering()
    assert (display.ax_, display.figure_) == (ax, figure)
    assert not other.has_data()
    shown = " ".join(text.get_text() for text in figure.findobj(Text))
    assert all(word in shown for word in inspection.top_words(lda, WORDS, 3).flat)


@pytest.mark.parametrize("name", ["words", "years"])
def test_a_hundred_topics_are_legible(name):
    display = DRAW[name](fit(100))
    display.figure_.draw_without_rendering()
    labels = display.ax_.get_yticklabels()
    assert len(labels) == 100
    for line in [labels, *getattr(display, "texts_", [])]:
        assert min(text.get_fontsize() for text in line) >= 7
        boxes = [text.get_window_extent() for text in line]
        assert not any(a.overlaps(b) for a, b in itertools.pairwise(boxes))


def test_top_words_keep_their_topic_numbers(lda):
    display = TopWordsDisplay.from_estimator(lda, n_words=4, topics=[3, 1])
    drawn = [[text.get_text() for text in row] for row in display.texts_]
    assert drawn == inspection.top_words(lda, n_words=4)[[3, 1]].tolist()
    assert [label.get_text()[0] for label in display.ax_.get_yticklabels()] == ["3", "1"]
    widths = np.array([np.ptp(bar.vertices[:, 0]) for bar in display.bars_.get_paths()[:4]])
    best = np.sort(lda.components_[3])[:-5:-1]
    assert_allclose(widths / widths[0], best / best[0])


def test_trace_marks_the_end_of_burn_in(lda):
    display = ConvergenceDisplay.from_estimator(lda)
    assert_array_equal(display.line_.get_xydata(), lda.log_likelihoods_)
    assert list(display.burn_in_line_.get_xdata()) == [lda.n_burn_in_] * 2


def test_mixtures_are_drawn_and_many_are_averaged(lda):
    display = MixtureDisplay.from_estimator(lda, X[:7], topics=[4, 0])
    assert_allclose(display.image_.get_array(), lda.transform(X[:7]).T[[4, 0]])
    theta = np.random.default_rng(0).dirichlet([1, 1], 1500)
    image = MixtureDisplay(theta, ["a", "b"]).plot().image_
    assert_allclose(image.get_array().T, theta.reshape(500, 3, 2).mean(axis=1))


@pytest.mark.parametrize("by", [YEARS, pd.date_range("2020", periods=60), GROUPS])
@pytest.mark.parametrize("kind", ["lines", "heatmap"])
def test_prevalence_is_drawn(lda, by, kind):
    display = PrevalenceDisplay.from_estimator(lda, X, by, n_bins=6, topics=[2, 0], kind=kind)
    display.figure_.draw_without_rendering()
    if kind == "lines":
        drawn = [line.get_ydata() for line in display.lines_]
    else:
        drawn = display.image_.get_array()
    assert_allclose(drawn, inspection.topic_prevalence(lda, X, by, n_bins=6).prevalence.T[[2, 0]])


def test_a_pipeline_supplies_the_words():
    texts = ["cat dog cat", "tax tax loan"] * 5
    model = make_pipeline(CountVectorizer(), GibbsLDA(1, tol=None, max_iter=5)).fit(texts)
    assert MixtureDisplay.from_estimator(model, "cat").topic_labels == ["0: cat, tax, dog"]


@pytest.mark.parametrize("topics", [[5], [-1], [], [0.5], [True]])
def test_unknown_topics_are_refused(lda, topics):
    with pytest.raises(ValueError, match="from 0 to 4"):
        TopWordsDisplay.from_estimator(lda, topics=topics)


def test_bad_options_leave_no_figure(lda):
    with pytest.raises(ValueError, match="kind must"):
        PrevalenceDisplay.from_estimator(lda, X, YEARS, kind="pie")
    with pytest.raises(ValueError, match="60 documents"):
        MixtureDisplay.from_estimator(lda, X, document_labels=["a"])
    assert not plt.get_fignums()


def test_missing_matplotlib_names_the_extra(lda, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match=r"pip install .\.\[plot\]"):
        ConvergenceDisplay.from_estimator(lda)
