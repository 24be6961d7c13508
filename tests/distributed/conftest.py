import dask
import pytest

from .clusters import start_cluster


@pytest.fixture
def own_client():
    """A cluster that a test may disturb. Its workers live in this process, within reach."""
    # Without stealing, a busy machine does not change which worker holds what.
    with (
        dask.config.set({"distributed.scheduler.work-stealing": False}),
        start_cluster(2) as client,
    ):
        yield client
