"""The priors, what the counts say about them, and Minka's fixed point for learning them."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import digamma, gammaln

# Within these, float32 sampling weights neither underflow nor overflow.
SMALLEST_PRIOR = 1e-9
LARGEST_PRIOR = 1e9
# Where the likelihood has no peak, a learned prior stops here.
_LEARNED_RANGE = 1e-5, 1e3
_FIXED_POINT_STEPS = 8  # at each look; with fewer, a large alpha lags behind the chain
# Each topic's alpha is drawn toward their mean, as if this many more documents used the topic.
# That keeps small topics from starving, and makes a surplus topic cost held-out likelihood.
_TIE = 10
_USUAL_ALPHA, _USUAL_BETA = 0.1, 0.02
# A tiny corpus is likeliest under flat topics. Gamma hyperpriors of these rates, peaking at the
# usual values, prevent that. They weigh like a few documents and a few hundred words.
_ALPHA_RATE, _BETA_RATE = 5.0, 300.0
# The dispersion of words that follow the model stays below the first; that of text is 3 or more.
_CHANCE_DISPERSION, _MOST_BROADENING = 1.5, 1.5
_MOST_SMOOTHING = 0.08  # beta's sum over an average topic's tokens; above it small topics die


class Histogram(NamedTuple):
    """Topic `topics[i]` has the positive count `counts[i]` in `frequencies[i]` rows."""

    topics: NDArray[np.integer]
    counts: NDArray[np.integer]
    frequencies: NDArray[np.integer]

    @classmethod
    def of_values(cls, values: NDArray[np.integer]) -> Histogram:
        """A histogram of values that belong to no topic in particular."""
        counts, frequencies = np.unique(values[values > 0], return_counts=True)
        return cls(np.zeros(len(counts), np.int64), counts.astype(np.int64), frequencies)

    @classmethod
    def join(cls, *parts: Histogram) -> Histogram:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def log_rising(self, prior: NDArray | float) -> float:
        """The sum over rows of log Gamma(count + prior) - log Gamma(prior)."""
        return float((self.frequencies * (gammaln(self.counts + prior) - gammaln(prior))).sum())

    def slopes(self, prior: NDArray[np.float64]) -> NDArray[np.float64]:
        """The derivative of that sum by the prior, which is 0-d or has an entry for each topic."""
        if not prior.ndim:
            return (self.frequencies * (digamma(self.counts + prior) - digamma(prior))).sum()
        terms = digamma(self.counts + prior[self.topics]) - digamma(prior)[self.topics]
        return np.bincount(self.topics, self.frequencies * terms, len(prior)).astype(np.float64)

    def compact(self) -> Histogram:
        """The same histogram with one entry for each topic and count."""
        span = int(self.counts.max(initial=0)) + 1
        keys, places = np.unique(self.topics * np.int64(span) + self.counts, return_inverse=True)
        topics, counts = np.divmod(keys, span)
        return Histogram(topics, counts, np.bincount(places, self.frequencies).astype(np.int64))

    def pooled(self) -> Histogram:
        """The shorter histogram of all topics together."""
        return self._replace(topics=np.zeros_like(self.topics)).compact()


class Summary(NamedTuple):
    """All that the likelihood and the priors' updates need from a state."""

    doc_topic: Histogram
    doc_lengths: Histogram
    # If words differ in their beta, `topics` holds their groups instead.
    word_topic: Histogram
    topic_totals: Histogram


@dataclass(frozen=True)
class Priors:
    alpha: NDArray[np.float64]  # one per topic
    beta: NDArray[np.float64]  # 0-d, or one for each of the `n_columns`
    n_columns: int
    columns: NDArray[np.int32]  # those that the chain has as words, ascending
    # False leaves the other columns out of the prior, so that their number changes nothing.
    covers_all_columns: bool = True
    learn_alpha: bool = False
    learn_beta: bool = False
    repeat_rate: float = 0.0  # the chance that two tokens of the corpus are the same word

    @classmethod
    def given(
        cls,
        alpha: NDArray | None,
        beta: NDArray | None,
        n_topics: int,
        n_columns: int,
        columns: NDArray[np.int32] | None = None,
    ) -> Priors:
        """The user's priors. One that is None will be learned, from a usual value."""
        return cls(
            np.full(n_topics, _USUAL_ALPHA if alpha is None else alpha),
            np.asarray(_USUAL_BETA if beta is None else beta),
            n_columns,
            np.arange(n_columns, dtype=np.int32) if columns is None else columns,
            covers_all_columns=beta is not None,
            learn_alpha=alpha is None,
            learn_beta=beta is None,
        )

    def resumed(self, alpha: NDArray[np.float64], beta: NDArray[np.float64] | float) -> Priors:
        """Go on learning from these values."""
        return replace(
            self,
            alpha=np.array(alpha) if self.learn_alpha else self.alpha,
            beta=np.asarray(np.mean(beta)) if self.learn_beta else self.beta,
        )

    def for_topics(self, n_topics: int) -> Priors:
        """These priors, with an even alpha if they are for another number of topics."""
        if n_topics == len(self.alpha):
            return self
        return replace(self, alpha=np.full(n_topics, self.alpha.mean()))

    @property
    def word_beta(self) -> NDArray[np.float64]:
        """0-d, or one for each of the chain's words."""
        return self.beta[self.columns] if self.beta.ndim else self.beta

    @property
    def word_groups(self) -> NDArray[np.int32] | None:
        """Those by which `log_likelihood` needs the words' counts."""
        return np.arange(len(self.columns), dtype=np.int32) if self.beta.ndim else None

    @property
    def n_words(self) -> int:
        """The columns that beta is a prior over."""
        return self.n_columns if self.covers_all_columns else len(self.columns)

    @property
    def beta_sum(self) -> float:
        return float(self.beta.sum() if self.beta.ndim else self.beta * self.n_words)

    def raised_to(self, alpha: NDArray[np.float64], beta: float) -> Priors:
        """Priors of these values, or the given ones where those are larger."""
        floor_alpha = _LEARNED_RANGE[0] if self.learn_alpha else self.alpha.mean()
        floor_beta = _LEARNED_RANGE[0] if self.learn_beta else self.beta
        return replace(
            self,
            alpha=np.maximum(alpha, floor_alpha),
            beta=np.asarray(np.maximum(beta, floor_beta)),
        )

    def with_given(self, given: Priors) -> Priors:
        """Put back what is not learned. Alpha is made even: topics have no numbers yet."""
        alpha = self.alpha if self.learn_alpha else np.full(len(self.alpha), given.alpha.mean())
        return replace(self, alpha=alpha, beta=self.beta if self.learn_beta else given.beta)

    def log_likelihood(self, state: Summary) -> float:
        """log p(words, assignments | alpha, beta)."""
        beta = self.word_beta[state.word_topic.topics] if self.beta.ndim else self.beta
        return (
            state.doc_topic.log_rising(self.alpha[state.doc_topic.topics])
            - state.doc_lengths.log_rising(self.alpha.sum())
            + state.word_topic.log_rising(beta)
            - state.topic_totals.log_rising(self.beta_sum)
        )

    def updated(self, state: Summary) -> Priors:
        """The learned priors moved toward their most probable values.

        This is the fixed point of Minka (2000, "Estimating a Dirichlet distribution"), on
        histograms as in Wallach (2008, "Structured topic models for language").
        """
        priors = self
        if self.learn_alpha:
            priors = self.with_learned_alpha(state.doc_topic, state.doc_lengths)
        if self.learn_beta:
            priors = priors.with_learned_beta(state.word_topic, state.topic_totals)
        return priors

    def with_learned_alpha(self, doc_topic: Histogram, doc_lengths: Histogram) -> Priors:
        alpha = self.alpha
        for _ in range(_FIXED_POINT_STEPS):
            rise = doc_topic.slopes(alpha) + _TIE / alpha
            fall = doc_lengths.slopes(np.asarray(alpha.sum())) + _TIE / alpha.mean()
            alpha = _step(alpha, rise, fall, _USUAL_ALPHA, _ALPHA_RATE)
        return replace(self, alpha=alpha)

    def with_learned_beta(self, word_topic: Histogram, topic_totals: Histogram) -> Priors:
        beta, words = self.beta, word_topic.pooled()
        for _ in range(_FIXED_POINT_STEPS):
            fall = self.n_words * topic_totals.slopes(beta * self.n_words)
            beta = _step(beta, words.slopes(beta), fall, _USUAL_BETA, _BETA_RATE)
        return replace(self, beta=np.asarray(beta * self._broadening(topic_totals, float(beta))))

    def _broadening(self, sizes: Histogram, beta: float) -> float:
        """How much larger than the likeliest `beta` the prior is to be.

        Counts that vary more than the model allows hold less evidence than their number says.
        Under the likeliest beta, a rare word then sticks to the topic that it first fell in.
        The dispersion is the corpus's `repeat_rate` over the one that the model predicts.
        """
        beta_sum = beta * self.n_words
        n_tokens = max(float(sizes.frequencies @ sizes.counts), 1)
        same_topic = (sizes.frequencies * np.square(sizes.counts / n_tokens)).sum()
        predicted = same_topic * (beta + 1) / (beta_sum + 1) + (1 - same_topic) / self.n_words
        dispersion = self.repeat_rate / predicted
        room = _MOST_SMOOTHING * n_tokens / len(self.alpha) / beta_sum
        return float(np.clip(min(dispersion / _CHANCE_DISPERSION, room), 1, _MOST_BROADENING))


def _step(prior: NDArray, rise: NDArray, fall: NDArray, peak: float, rate: float) -> NDArray:
    """One step of the fixed point, under a Gamma hyperprior."""
    return np.asarray(np.clip((prior * rise + rate * peak) / (fall + rate), *_LEARNED_RANGE))
