from numpy.testing import assert_array_equal

from sklearn_gibbslda.plotting import ConvergenceDisplay


def test_the_trace_marks_the_end_of_burn_in(fitted):
    display = ConvergenceDisplay.from_estimator(fitted)
    assert_array_equal(display.line_.get_xydata(), fitted.log_likelihoods_)
    assert list(display.burn_in_line_.get_xdata()) == [fitted.n_burn_in_] * 2
