"""What the page holds, read without a browser."""

import json
import re
import sys

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline

from sklearn_gibbslda import GibbsLDA, TextLDA, inspection
from sklearn_gibbslda.report import TopicReport


@pytest.fixture
def write(tmp_path):
    """A function that returns a report's page and its data."""

    def write(*arguments, **options):
        TopicReport(*arguments, **options).write_html(tmp_path / "report.html")
        page = (tmp_path / "report.html").read_text(encoding="utf-8")
        return page, json.loads(re.search('application/json">(.*?)</script>', page)[1])

    return write


def test_only_the_excerpts_are_held(write, fitted, planted):
    texts = [f"start{row}. {'filler ' * 200} end{row}." for row in range(300)]
    page, _ = write(fitted, planted.X, texts=texts, metadata={"text": texts})
    best = inspection.top_documents(fitted, planted.X)
    assert set(map(int, re.findall(r"start(\d+)", page))) == set(best.flat)
    assert not re.search(r"end\d", page)


def stem(text):
    return [word.removesuffix("s") for word in text.split()]


@pytest.mark.parametrize(
    ("vectorizer", "text", "marked"),
    [
        (
            CountVectorizer(stop_words=["the"]),
            "The (Navy), the navy-yard",
            ["Navy", "navy", "yard"],
        ),
        (CountVectorizer(strip_accents="ascii"), "à Café!", ["Café"]),
        (CountVectorizer(tokenizer=stem, token_pattern=None), "ships sail", ["ships", "sail"]),
        (CountVectorizer(analyzer=list), ["new york", "tax"], ["new", "york", "tax"]),
        (CountVectorizer(token_pattern="海军|税"), "我们的海军和税。", ["海军", "税"]),
        (CountVectorizer(encoding="latin-1"), "thé, x".encode("latin-1"), ["thé"]),
        (CountVectorizer(stop_words=["and"]), "and " * 400 + "navy" + " and" * 400, ["navy"]),
    ],
    ids=["case", "accents", "stems", "tokens", "no spaces", "bytes", "deep in a long text"],
)
def test_words_are_marked_as_the_model_read_them(write, vectorizer, text, marked):
    model = make_pipeline(vectorizer, GibbsLDA(1, random_state=0)).fit([text])
    excerpt = write(model, iter([text]))[1]["topics"][0]["documents"][0]["excerpt"]
    assert excerpt[1::2] == marked
    assert len("".join(excerpt)) < 500


def test_texts_and_names_come_from_the_model(write):
    table = pd.DataFrame({"text": ["cat dog pet", "tax loan bank"] * 10}, index=range(20, 0, -1))
    lda = TextLDA(GibbsLDA(2, random_state=0), seed_words={"pets": ["cat"]})
    model = make_column_transformer((lda, "text")).fit(table)
    page, data = write(model, table)
    assert "<dt>Seed words of topic 0</dt><dd>cat</dd>" in page
    topic = data["topics"][0]
    assert (topic["name"], "".join(topic["documents"][0]["excerpt"])) == ("pets", "cat dog pet")


@pytest.mark.parametrize("library", [pd, pl])
def test_each_usable_column_is_drawn(write, fitted, planted, library):
    columns = {
        "gaps": [None] * 100 + ["a", "b"] * 100,
        "date": list(pd.date_range("2020", periods=300).strftime("%Y-%m-%d")),
        "stars": [1, 2, 5] * 100,
        "flag": [True, False] * 150,
        "same": [1] * 300,
        "blank": [None] * 300,
        "tags": [["a"], ["a", "b"]] * 150,
    }
    page, data = write(fitted, planted.X, metadata=library.DataFrame(columns))
    gaps, date, stars, flag = data["columns"]
    expected = inspection.topic_prevalence(fitted, planted.X, ["z"] * 100 + columns["gaps"][100:])
    np.testing.assert_allclose(
        np.array(gaps["shares"])[..., 0].T, expected.prevalence[:2], atol=1e-5
    )
    assert "every document as independent" in gaps["note"] and "value: 100" in gaps["note"]
    assert (len(date["positions"]), stars["positions"]) == (20, [0, 0.25, 1])
    assert (flag["labels"], flag["positions"]) == (["False", "True"], None)
    assert re.findall(r"<b>(\w+)</b> \(", page) == ["same", "blank", "tags"]


def test_a_dask_array_gives_the_same_page(write, fitted, planted):
    X, options = planted.X[:100].toarray(), {"metadata": {"half": np.arange(100) // 50}}
    assert write(fitted, da.from_array(X, (30, 200)), **options) == write(fitted, X, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"texts": ["a"]}, "each of the 300 documents"),
        ({"texts": "a" * 300}, "list or one column"),
        ({"metadata": {"year": [1]}}, r"metadata\['year'\] needs one value"),
        ({"metadata": [1] * 300}, "DataFrame"),
        ({"clusters": "author"}, "not a column of metadata"),
    ],
)
def test_bad_arguments_are_named(fitted, planted, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        TopicReport(fitted, planted.X, **options)


def test_missing_jinja_names_the_extra(fitted, planted, monkeypatch):
    monkeypatch.setitem(sys.modules, "jinja2", None)
    with pytest.raises(ImportError, match=r"\[report\]"):
        TopicReport(fitted, planted.X)
