import pytest

from .clusters import start_cluster


@pytest.fixture
def own_client():
    """A cluster that a test may disturb. Its workers live in this process, within reach."""
    with start_cluster(2) as client:
        yield client
