import matplotlib.pyplot as plt
import numpy as np
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

from sklearn_gibbslda import GibbsLDA
from sklearn_gibbslda.model_selection import TopicCountCV
from sklearn_gibbslda.plotting._topic_count import TopicCountDisplay


@pytest.fixture(scope="module")
def search(planted):
    return TopicCountCV(GibbsLDA(random_state=0), [2, 5, 10, 20]).fit(planted.X)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.mark.parametrize(
    ("name", "spread"), [("likelihood", "noise"), ("coherence", "noise"), ("diversity", "std")]
)
def test_the_table_is_drawn(search, name, spread):
    line, _, (bars,) = TopicCountDisplay.from_estimator(search).errorbars_[name]
    results = search.cv_results_
    np.testing.assert_array_equal(line.get_xydata().T, [[2, 5, 10, 20], results[f"mean_{name}"]])
    lengths = [top[1] - bottom[1] for bottom, top in bars.get_segments()]
    np.testing.assert_allclose(lengths, 2 * results[f"{spread}_{name}"], atol=1e-12)


def test_the_choice_is_marked_on_the_given_axes(search):
    figure, (_, ax) = plt.subplots(1, 2)
    display = TopicCountDisplay.from_estimator(make_pipeline(search), ax=ax)
    figure.canvas.draw()
    assert [line.get_xdata()[0] for line in display.choice_lines_] == [5, 5, 5]
    assert display.axes_[0].get_legend().texts[0].get_text() == "Chosen by likelihood: 5"
    assert [label.get_text() for label in display.axes_[2].get_xticklabels()][-1] == "20"
    assert [panel.bbox.x0 for panel in display.axes_] == pytest.approx([ax.bbox.x0] * 3)
    par = display.axes_[0].lines[-1].get_ydata()
    np.testing.assert_array_equal(par, search.cv_results_["par_likelihood"])


def test_other_models_are_refused(fitted):
    with pytest.raises(TypeError, match="TopicCountCV"):
        TopicCountDisplay.from_estimator(fitted)
    with pytest.raises(NotFittedError):
        TopicCountDisplay.from_estimator(TopicCountCV(GibbsLDA(), [2]))
