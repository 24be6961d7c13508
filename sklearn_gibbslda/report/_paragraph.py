"""How a model was made, in sentences for a paper."""

from collections.abc import Iterator, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from .._analysis.models import Fitted
from .._estimator import Step
from .._utils import counted, listed
from ..feature_extraction import TextVectorizer
from ..feature_extraction._description import describe

# By the way in which the paragraph cites each.
_REFERENCES = {
    "Blei, Ng and Jordan, 2003": "Blei, D. M., Ng, A. Y. and Jordan, M. I. (2003). Latent "
    "Dirichlet allocation. Journal of Machine Learning Research, 3, 993\N{EN DASH}1022.",
    "Griffiths and Steyvers, 2004": "Griffiths, T. L. and Steyvers, M. (2004). Finding scientific "
    "topics. Proceedings of the National Academy of Sciences, 101, 5228\N{EN DASH}5235.",
    "Minka, 2000": "Minka, T. P. (2000). Estimating a Dirichlet distribution. Technical report.",
    "Bouma, 2009": "Bouma, G. (2009). Normalized (pointwise) mutual information in collocation "
    "extraction. Proceedings of the Biennial GSCL Conference, 31\N{EN DASH}40.",
}
_METHOD = (
    "latent Dirichlet allocation (Blei, Ng and Jordan, 2003), fitted by collapsed Gibbs sampling "
    "(Griffiths and Steyvers, 2004)"
)
_STARTS = {
    "k-means": "a spherical k-means clustering of the documents",
    "EM": "topics fitted to a sample of the documents by accelerated EM",
    "thinned": "a fit to thinned counts",
    "random": "uniformly random assignments",
    "topics": "the earlier topics",
    "assignments": "its earlier state",
}
_AIDS = {"warm-up": "larger priors were used", "repair": "spare topics were merged or dissolved"}


def spell_prior(values: Any) -> str:
    low, high = np.min(values), np.max(values)
    return f"{low:.3g}" if low == high else f"{low:.3g} to {high:.3g} (mean {np.mean(values):.3g})"


def _documents(limit: float) -> str:
    """A limit of CountVectorizer, for which a float is a share."""
    if isinstance(limit, Integral):
        return counted(int(limit), "document")
    return f"{100 * limit:.3g}% of the documents"


def _count_vectorizer_rules(vectorizer: Any) -> Iterator[str]:
    if callable(vectorizer.analyzer):
        yield "terms were found by a custom function"
    else:
        if vectorizer.preprocessor is not None:
            yield "the text was prepared by a custom function"
        else:
            yield from ["the text was put in lower case"] * vectorizer.lowercase
            yield from ["accents were removed"] * bool(vectorizer.strip_accents)
        unit = "word" if vectorizer.analyzer == "word" else "character"
        if unit == "word" and vectorizer.tokenizer is not None:
            yield "words were found by a custom function"
        if unit == "word" and (stop_words := vectorizer.get_stop_words()):
            yield f"a list of {counted(len(stop_words), 'stop word')} was removed"
        if (lengths := tuple(vectorizer.ngram_range)) != (1, 1):
            yield f"terms were runs of {lengths[0]} to {lengths[1]} {unit}s"
    if getattr(vectorizer, "vocabulary", None) is not None:
        yield "the vocabulary was given"
    elif hasattr(vectorizer, "min_df"):
        if vectorizer.min_df > (1 if isinstance(vectorizer.min_df, Integral) else 0):
            yield f"terms in fewer than {_documents(vectorizer.min_df)} were dropped"
        if isinstance(vectorizer.max_df, Integral) or vectorizer.max_df < 1:
            yield f"terms in more than {_documents(vectorizer.max_df)} were dropped"
        if vectorizer.max_features:
            yield f"at most {counted(vectorizer.max_features, 'term')} were kept"


def _preprocessing(steps: Sequence[Any], vectorizer: Any) -> Iterator[str]:
    if isinstance(vectorizer, TextVectorizer):
        yield describe(vectorizer)
    elif vectorizer is not None:
        rules = listed(list(_count_vectorizer_rules(vectorizer)))
        yield f"Texts were counted with {type(vectorizer).__name__}{rules and ': '}{rules}."
    if others := [type(step).__name__ for step in steps if step is not vectorizer]:
        yield f"The input also passed through {listed(others)}."


def _size(step: Step, unit: str = "document") -> str:
    return f"{counted(step['n_documents'], unit)} ({counted(step['n_tokens'], 'token')})"


def _fit(step: Step, is_first: bool) -> Iterator[str]:
    parameters = step["parameters"]
    topics = counted(parameters["n_components"], "topic")
    size = _size(step, "non-empty document")
    if is_first:
        yield f"The model was fitted with {topics} to {size}."
    else:
        yield f"The fit was then continued with {topics} on {size}."
    if step["n_chains"] > 1:
        yield f"The chain started from the consensus of {step['n_chains']} short chains."
    elif start := _STARTS.get(step.get("start", "")):
        yield f"The chain started from {start}."
    if aids := [aid for phase, aid in _AIDS.items() if phase in step.get("phases", "")]:
        yield f"Early in burn-in, {listed(aids)}."
    if parameters["tol"] is None:
        ending = "no stopping rule was used"
    elif step["stopped"]:
        ending = "a callback stopped it"
    elif step["converged"]:
        ending = "burn-in ended when the log-likelihood had levelled off"
    else:
        ending = "the limit on sweeps ended burn-in before the log-likelihood had levelled off"
    calls = f" in {step['n_calls']:,} calls" * (step["n_calls"] > 1)
    yield (
        f"The sampler ran for {counted(step['n_sweeps'], 'sweep')}{calls}, of which "
        f"{step['n_burn_in']:,} were burn-in; {ending}."
    )
    if step["n_draws"] > 1:
        yield f"The estimates are means of {step['n_draws']:,} later states."
    else:
        yield "The estimates come from the final state."
    if step.get("n_chunks", 1) > 1:
        yield (
            f"The documents were sampled on Dask in {step['n_chunks']:,} chunks, which exchanged "
            "their counts every few sweeps, as an approximation to one sequential chain."
        )
    if step["n_shards"] > 1:
        yield (
            f"Documents and words were each cut into {step['n_shards']} shards, which saw each "
            "other's topic totals slightly late, as an approximation to one sequential chain."
        )


def _stream(step: Step, is_first: bool) -> Iterator[str]:
    topics = counted(step["parameters"]["n_components"], "topic")
    batches = counted(step["n_calls"], "batch", "batches")
    opening = f"The model was fitted with {topics} to" if is_first else "It was then updated with"
    yield (
        f"{opening} a stream of {_size(step)} in {batches}, with "
        f"{counted(step['n_sweeps'], 'sweep')} in all. Each batch was sampled against the counts "
        "gathered before it, and earlier tokens were not redrawn."
    )


def _course(step: Step, is_first: bool) -> Iterator[str]:
    match step["method"]:
        case "fit":
            yield from _fit(step, is_first)
        case "partial_fit":
            yield from _stream(step, is_first)
        case "merge_topics":
            groups = "; ".join(listed(list(map(str, group))) for group in step["topics"])
            yield f"These topics, as numbered at that point, were then merged: {groups}."
        case "drop_topics":
            topics = listed(list(map(str, step["topics"])))
            yield f"These topics, as numbered at that point, were then dropped: {topics}."
        case _:
            yield "The model comes from a version that kept no record of its fit."


def _priors(fitted: Fitted, last_fit: Step) -> Iterator[str]:
    parameters = last_fit.get("parameters", {})
    learned = [name for name in ("alpha", "beta") if parameters.get(name) == "auto"]
    yield (
        f"The model's Dirichlet priors were alpha = {spell_prior(fitted.model.alpha)} for each "
        f"topic and beta = {spell_prior(fitted.model.beta)} for each word."
    )
    if not learned:
        return
    if last_fit["method"] == "partial_fit":
        yield f"We learned {listed(learned)} from the stream, so these are the final values."
        if "beta" in learned:
            yield "In later batches, frequent words were sampled under a larger beta."
    else:
        yield (
            f"We learned {listed(learned)} during burn-in by fixed-point iteration (Minka, 2000)"
            + ", shrinking alpha slightly towards its mean" * ("alpha" in learned)
            + ", raising beta where the counts were overdispersed" * ("beta" in learned)
            + ", and then held the priors fixed."
        )
        if len(learned) == 2:
            yield "During burn-in alone, frequent words could have a larger beta."


def write_paragraph(
    fitted: Fitted,
    record: list[Step],
    last_fit: Step,
    steps: list[Any],
    vectorizer: Any,
) -> str:
    """`last_fit` is empty if none was recorded, and `steps` come before the model."""
    versions = list(dict.fromkeys(step["version"] for step in record if "version" in step))
    sentences = [
        f"We found {counted(fitted.n_topics, 'topic')} over "
        f"{counted(len(fitted.used_columns), 'term')} by {_METHOD} with "
        + f"sklearn-gibbslda {listed(versions)}".strip()
        + ".",
        *_preprocessing(steps, vectorizer),
    ]
    for place, step in enumerate(record):
        sentences += _course(step, is_first=place == 0)
    sentences += _priors(fitted, last_fit)
    parameters = last_fit.get("parameters", {})
    if n_seeded := sum(map(bool, parameters.get("seed_topics") or ())):
        sentences.append(f"Seed words guided {counted(n_seeded, 'topic')}.")
    # A continued fit goes on with the first one's seed.
    if "parameters" in record[0]:
        seed = record[0]["parameters"]["random_state"]
        sentences.append(
            "No seed was recorded." if seed is None else f"The random seed was {seed}."
        )
    return " ".join(sentences)


def references_in(paragraph: str) -> list[str]:
    return [reference for citation, reference in _REFERENCES.items() if citation in paragraph]
