"""One seed gives one chain under every compiler and processor.

The digests pin that chain. A change to the sampler's order or arithmetic changes them on
purpose; a difference between two platforms is a fault.
"""

import hashlib

import numpy as np
import pytest

from tests.reference import plain

DIGESTS = {
    5: "a261822ca8aa9557",
    21: "76e732a1996e3cce",
    100: "ff9e6b0c9f57f953",
    2000: "b4b93947e6b685db",
}


@pytest.mark.usefixtures("each_instruction_set")
@pytest.mark.parametrize("n_topics", DIGESTS)
def test_the_chain_is_the_same_everywhere(n_topics):
    rows, columns = np.indices((60, 90))
    X = np.maximum((rows * 7 + columns * 13 + rows * columns) % 23 - 15, 0)
    X[0, 0], X[1, 1] = 70_000, 900
    model = plain(n_topics, 4, n_shards=2, transform_iter=3).fit(X)
    digest = hashlib.sha256(model.assignments_.astype("<u2"))
    digest.update(model.transform(X).astype("<f4"))
    assert digest.hexdigest()[:16] == DIGESTS[n_topics]
