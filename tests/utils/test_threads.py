import multiprocessing
import threading
import time
from concurrent.futures import CancelledError

import joblib
import pytest

from sklearn_gibbslda._kernels import interrupts
from sklearn_gibbslda._utils.threads import Team, count_threads


@pytest.fixture
def eight_cores(monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 8)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)


def in_joblib_workers(n_jobs, backend="threading"):
    return joblib.Parallel(2, backend)(joblib.delayed(count_threads)(n_jobs) for _ in range(2))


@pytest.mark.parametrize(
    ("n_jobs", "expected"), [(None, 1), (1, 1), (3, 3), (99, 8), (-1, 8), (-2, 7), (-99, 1)]
)
def test_n_jobs_follows_joblibs_convention(eight_cores, n_jobs, expected):
    assert count_threads(n_jobs) == expected


def test_no_threads_is_refused():
    with pytest.raises(ValueError, match="n_jobs=0"):
        count_threads(0)


def test_none_takes_joblibs_configuration(eight_cores):
    with joblib.parallel_config(n_jobs=3):
        assert (count_threads(None), count_threads(2)) == (3, 2)


@pytest.mark.parametrize(
    ("value", "expected"),
    [("3", 3), (" 3 ", 3), ("3,2", 3), ("99", 5), *[(odd, 1) for odd in ("", "all", "0", "2.5")]],
)
def test_a_joblib_worker_keeps_to_its_share(eight_cores, monkeypatch, value, expected):
    monkeypatch.setenv("OMP_NUM_THREADS", value)
    assert in_joblib_workers(5) == [expected, expected]
    assert count_threads(5) == 5


def test_an_empty_variable_does_not_hide_the_share(eight_cores, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "")
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "4")
    assert in_joblib_workers(-1) == [4, 4]


@pytest.mark.filterwarnings("error")
def test_a_daemonic_process_may_use_threads(eight_cores, monkeypatch):
    # As in the workers of multiprocessing.Pool, Celery and Dask, which also sets the variable.
    monkeypatch.setitem(multiprocessing.current_process()._config, "daemon", True)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert (count_threads(2), count_threads(-1)) == (2, 8)


def test_a_cluster_does_not_set_the_threads_of_its_tasks(eight_cores):
    distributed = pytest.importorskip("distributed")
    options = {"processes": False, "threads_per_worker": 3, "dashboard_address": None}
    with distributed.Client(n_workers=1, **options), joblib.parallel_config("dask"):
        assert in_joblib_workers(None, None) == [1, 1]
        assert in_joblib_workers(2, None) == [2, 2]


@pytest.mark.parametrize("n_threads", [1, 3])
def test_map_keeps_the_order(n_threads):
    with Team(n_threads) as team:
        assert team.map(str, iter(range(50))) == [str(number) for number in range(50)]


def wait_to_be_cancelled(_=None):
    deadline = time.monotonic() + 30
    while time.monotonic() < deadline:
        interrupts.poll()
        time.sleep(0.001)
    pytest.fail("Never cancelled.")


@pytest.mark.parametrize("kind", [ZeroDivisionError, CancelledError, KeyboardInterrupt])
@pytest.mark.parametrize("on_caller", [True, False])
def test_a_failure_stops_the_others_and_reaches_the_caller(kind, on_caller):
    caller, stopped = threading.current_thread(), []

    def work():
        if (threading.current_thread() is caller) == on_caller:
            raise kind("the cause")
        with pytest.raises(CancelledError) as caught:
            wait_to_be_cancelled()
        stopped.append(True)
        raise caught.value

    with Team(2) as team, pytest.raises(kind, match="the cause"):
        team.run(work, 2)
    assert stopped == [True]
    interrupts.poll()


def test_an_inner_team_stops_with_the_outer_one():
    cancelled = threading.Event()
    with interrupts.obeying(cancelled), Team(2) as team:
        team.run(lambda: None, 2)
        cancelled.set()
        with pytest.raises(CancelledError):
            team.map(wait_to_be_cancelled, range(2))
        with pytest.raises(CancelledError):
            interrupts.poll()
