"""The example scripts, and the code in the README, the manual and the docstrings."""

import doctest
import importlib
import re
import runpy
import sys
import unicodedata
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[1]
PYTHON_BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if PYTHON_BLOCK.search(page.read_text(encoding="utf-8"))
]
THEMES = [
    {"apple", "pêche", "melon", "cherry", "lemon", "груша", "mango", "olive"},
    {"violin", "flöte", "cello", "piano", "organ", "सितार", "banjo", "drum"},
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_runs_from_top_to_bottom(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = page.read_text(encoding="utf-8")
    names = {}
    for block in PYTHON_BLOCK.finditer(text):
        for module in ("sklearn.callback", "gensim"):  # which some supported versions lack
            if re.search(rf"(from|import) {module}", block[1]):
                pytest.importorskip(module)
        padding = "\n" * text.count("\n", 0, block.start(1))  # tracebacks give the page's lines
        exec(compile(padding + block[1], page, "exec"), names)


@pytest.mark.parametrize("name", ["_estimator.gibbs_lda", "_estimator.text", "datasets"])
def test_docstring_examples(name):
    module = importlib.import_module(f"sklearn_gibbslda.{name}")
    # Without `module=False`, doctest passes over classes that name their public module.
    examples = [
        example
        for member in vars(module).values()
        if getattr(member, "__module__", None) in ("sklearn_gibbslda", module.__name__)
        for example in doctest.DocTestFinder(recurse=False).find(member, module=False, globs={})
    ]
    results = [doctest.DocTestRunner(verbose=False).run(example) for example in examples]
    assert sum(result.attempted for result in results)
    assert not any(result.failed for result in results)


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """A function that runs an example and returns the lines it printed."""
    monkeypatch.chdir(tmp_path)

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(ROOT / "docs" / "examples" / name), run_name="__main__")
        return capsys.readouterr().out.splitlines()

    return run


def test_animal_farm_recovers_the_truth(run):
    lines = run("animal_farm.py")
    rows = np.array([line.split()[-6:] for line in lines if re.search(r"\d\.\d\d$", line)], float)
    assert rows.shape == (18 + 6, 6)
    errors = np.abs(rows[:, ::2] - rows[:, 1::2])
    assert errors[:18].mean() < 0.015
    assert errors[18:].mean() < 0.1


def test_quickstart_finds_topics_in_the_speeches(run, tmp_path):
    heading, *lines = run("quickstart.py")
    assert heading.startswith("20 topics of")
    pairs = ["gold silver", "navy army", "indian lands", "tax budget", "treaty convention"]
    topics = [set(line.split()) for line in lines]
    assert sum(any(set(pair.split()) <= topic for topic in topics) for pair in pairs) >= 3
    assert "20 topics" in (tmp_path / "topic_report.html").read_text(encoding="utf-8")


def documents(n_documents=30):
    generator = np.random.default_rng(0)
    return [" ".join(generator.choice(sorted(THEMES[i % 2]), 20)) for i in range(n_documents)]


def assert_finds_the_themes(lines, unit):
    heading, *topics = lines
    assert heading == f"2 topics of 30 {unit} (600 tokens)"
    assert sorted(sorted(topic.split()[1:]) for topic in topics) == sorted(map(sorted, THEMES))


@pytest.mark.parametrize(
    ("text", "unit"),
    [
        ("\n".join(documents()), "lines"),
        ("\n".join(documents()).replace("\n", "\n\n", 1) + "\n\n", "lines"),
        ("\n\n".join(text.replace(" ", "\n", 3) for text in documents()), "paragraphs"),
        ("\ufeff" + "\r\n \r\n".join(documents()), "paragraphs"),
        (unicodedata.normalize("NFD", "\n".join(documents()).upper()), "lines"),
    ],
    ids=["lines", "stray blank lines", "wrapped paragraphs", "Windows", "decomposed capitals"],
)
def test_quickstart_reads_a_file(run, tmp_path, text, unit):
    (tmp_path / "text").write_bytes(text.encode())
    assert_finds_the_themes(run("quickstart.py", tmp_path / "text"), unit)


@pytest.mark.parametrize(("n_files", "unit"), [(30, "files"), (3, "paragraphs")])
def test_quickstart_reads_a_folder(run, tmp_path, n_files, unit):
    folder = tmp_path / ".notes"
    for name in ("inner", ".git"):
        (folder / name).mkdir(parents=True)
    for name in (".DS_Store", ".git/index"):
        (folder / name).write_bytes(b"\xff")
    for i in range(n_files):
        file = folder / ("inner" if i % 2 else "") / f"{i}.txt"
        file.write_text("\n\n".join(documents()[i::n_files]), encoding="utf-8")
    assert_finds_the_themes(run("quickstart.py", folder), unit)


def test_quickstart_does_not_read_its_own_report(run, tmp_path):
    (tmp_path / "text").write_text("\n".join(documents()), encoding="utf-8")
    assert run("quickstart.py", ".") == run("quickstart.py", ".")
    assert "<title>Topic report" in (tmp_path / "topic_report.html").read_text(encoding="utf-8")


def test_quickstart_takes_two_lines(run, tmp_path):
    (tmp_path / "text").write_text("cats purr\ndogs bark\n")
    assert run("quickstart.py", tmp_path / "text")[0] == "2 topics of 2 lines (4 tokens)"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "Cannot read"),
        (b"\xef\xbb\xbftea\ncaf\xe9 noir", "text is not UTF-8.* 0xe9 at position 10, on line 2"),
        (b"", "too little text"),
        (b"just one line", "too little text"),
        (b"the and\n12 34\n", "No words"),
    ],
)
def test_quickstart_explains_bad_input(run, tmp_path, content, message):
    if content is not None:
        (tmp_path / "text").write_bytes(content)
    with pytest.raises(SystemExit, match=message):
        run("quickstart.py", tmp_path / "text")
