import numpy as np
from numpy.testing import assert_allclose

from sklearn_gibbslda import GibbsLDA, inspection
from sklearn_gibbslda.plotting import TopWordsDisplay


def test_words_keep_their_topic_numbers(fitted):
    display = TopWordsDisplay.from_estimator(fitted, n_words=4, topics=[3, 1])
    drawn = [[text.get_text() for text in row] for row in display.texts_]
    assert drawn == inspection.top_words(fitted, n_words=4)[[3, 1]].tolist()
    assert [label.get_text()[0] for label in display.ax_.get_yticklabels()] == ["3", "1"]
    widths = np.array([np.ptp(bar.vertices[:, 0]) for bar in display.bars_.get_paths()[:4]])
    best = np.sort(fitted.components_[3])[:-5:-1]
    assert_allclose(widths / widths[0], best / best[0])


def test_an_empty_topic_has_an_empty_row():
    model = GibbsLDA(3, n_draws=1, random_state=0).fit([[1, 0]])
    display = TopWordsDisplay.from_estimator(model)
    assert [text.get_text() for row in display.texts_ for text in row if text.get_text()] == ["x0"]
