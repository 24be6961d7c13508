import numpy as np
import pytest

from sklearn_gibbslda._fitting.stopping import is_level

SWEEPS = np.arange(5, 65, 5)


def trace(slope, noise=0.0):
    return np.column_stack([SWEEPS, -8 + slope * SWEEPS + noise * (SWEEPS % 15 == 10)])


@pytest.mark.parametrize(("slope", "level"), [(2e-3, False), (2e-4, True), (-2e-3, False)])
def test_a_trace_is_level_only_if_it_neither_rises_nor_falls(slope, level):
    assert is_level(trace(slope), 5e-4, 20) == level


def test_short_texts_are_held_to_a_smaller_slope():
    assert is_level(trace(4e-4), 5e-4, 100)
    assert not is_level(trace(4e-4), 5e-4, 5)


def test_noise_does_not_keep_a_small_corpus_running():
    assert is_level(trace(1e-3, noise=0.5), 5e-4, 20)


def test_too_few_looks_show_nothing():
    assert not is_level(trace(0)[:3], 5e-4, 20)
