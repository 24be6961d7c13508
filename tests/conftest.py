import importlib
import signal

import pytest

from sklearn_gibbslda import GibbsLDA
from sklearn_gibbslda._kernels import instruction_sets
from sklearn_gibbslda._model import fold_in
from sklearn_gibbslda._sampling import chain, corpus
from sklearn_gibbslda.datasets import make_corpus


def use_instruction_set(monkeypatch, name):
    sampler = importlib.import_module(f"sklearn_gibbslda._kernels.{name}")
    for module in (chain, fold_in):
        monkeypatch.setattr(module, "sampler", sampler)


@pytest.fixture(params=instruction_sets())
def each_instruction_set(request, monkeypatch):
    use_instruction_set(monkeypatch, request.param)


@pytest.fixture
def on_every_instruction_set(monkeypatch):
    """A function that returns the results of calling its argument under each."""

    def run(function):
        for name in instruction_sets():
            use_instruction_set(monkeypatch, name)
            yield function()

    return lambda function: list(run(function))


@pytest.fixture(params=["dense", "sparse"])
def each_kernel(request, monkeypatch):
    monkeypatch.setattr(corpus, "prefers_sparse", lambda *_: request.param == "sparse")


@pytest.fixture(scope="session")
def planted():
    return make_corpus(300, 200, 5, doc_length=40, random_state=0)


@pytest.fixture(scope="session")
def fitted(planted):
    """Shared between tests, which must not change it."""
    return GibbsLDA(5, random_state=0).fit(planted.X)


@pytest.fixture(autouse=True, scope="session")
def ctrl_c_raises():
    """A shell's background jobs ignore it, and the tests of Ctrl-C would then run for hours."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)
