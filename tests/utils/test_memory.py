import numpy as np
import pytest

from sklearn_gibbslda import GibbsLDA
from sklearn_gibbslda._utils import memory


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/", {"memory.max": "100000000"}),
        ("0::/job/step", {"job/memory.max": "100000000", "job/step/memory.max": "max"}),
        ("5:cpu:/a\n4:memory:/docker/a", {"memory/memory.limit_in_bytes": "100000000"}),
    ],
    ids=["container", "limit on an ancestor", "version 1"],
)
def test_a_containers_limit_is_respected(tmp_path, monkeypatch, membership, files):
    for name, text in (files | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(memory, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    memory.check_memory(9e7, "This")
    with pytest.raises(ValueError, match=r"container has 0\.1 GB"):
        GibbsLDA(2).fit(np.full((10, 10), 200_000))
