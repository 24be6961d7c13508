import numpy as np
import pytest

from sklearn_gibbslda._fitting.stopping import StoppingRule, is_level

SWEEPS = np.arange(5, 65, 5)


def trace(slope, noise=0.0):
    return np.column_stack([SWEEPS, -8 + slope * SWEEPS + noise * (SWEEPS % 15 == 10)])


@pytest.mark.parametrize(("slope", "level"), [(2e-3, False), (2e-4, True), (-2e-3, False)])
def test_a_trace_is_level_only_if_it_neither_rises_nor_falls(slope, level):
    assert is_level(trace(slope), 5e-4) == level


def test_short_texts_and_large_topics_are_held_to_a_smaller_slope():
    usual = StoppingRule.of(5e-4, n_tokens=10**6, n_docs=50_000, n_topics=50)
    assert usual.likelihood == pytest.approx(500)
    short = StoppingRule.of(5e-4, n_tokens=10**6, n_docs=200_000, n_topics=50)
    np.testing.assert_array_less(short, usual)
    assert StoppingRule.of(5e-4, n_tokens=10**6, n_docs=50_000, n_topics=500).likelihood > 500


@pytest.mark.parametrize(("fall", "is_met"), [(0, True), (0.01, False)])
def test_a_level_likelihood_does_not_end_burn_in_while_alpha_falls(fall, is_met):
    alpha_sums = [9.0, *np.exp(-fall * SWEEPS)]  # the first is from an earlier phase
    assert StoppingRule(5e-4, 4e-3).is_met(trace(0), alpha_sums) == is_met


def test_noise_does_not_keep_a_small_corpus_running():
    assert is_level(trace(1e-3, noise=0.5), 5e-4)


def test_too_few_looks_show_nothing():
    assert not is_level(trace(0)[:3], 5e-4)
