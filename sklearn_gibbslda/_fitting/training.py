"""The loop over sweeps, which takes a chain through a list of phases."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from .._kernels.rows import mix_seed
from .._model import Bands, Priors, TopicModel
from .._sampling import Relabelling, State
from . import repair
from .learning import Learner
from .params import FitParams
from .phases import Phase, Prior, warm_priors
from .stopping import StoppingRule

# Sweeps between looks at the state, for the trace, the priors and the stopping rule.
_INTERVAL, _PLAIN_INTERVAL = 5, 10


class RunningChain(Protocol):
    """What a reporter may read of a chain that is being run."""

    n_sweeps: int
    phase: Phase
    trace: list[tuple[int, float]]

    @property
    def chain(self) -> State: ...

    def model(self, final: bool = True) -> TopicModel: ...


# Called after every look at the state. It returns True to stop early.
Reporter = Callable[[RunningChain], bool]


class History(NamedTuple):
    """How a run went."""

    trace: NDArray[np.float64]  # rows of (sweep, log-likelihood)
    n_sweeps: int = 0
    n_burn_in: int = 0
    converged: bool = False
    stopped: bool = False  # by the reporter
    n_draws: int = 0  # states that were averaged
    n_shards: int = 1
    n_chains: int = 1  # that were pooled for its start
    start: str = ""  # the name of its initializer
    phases: str = ""  # the names of those that had sweeps, in order, with commas between
    support: NDArray[np.float64] | None = None  # the share of pooled chains with each topic


NO_HISTORY = History(np.empty((0, 2)))


def interval_of(params: FitParams) -> int:
    return _PLAIN_INTERVAL if params.is_textbook else _INTERVAL


class Trainer:
    """Runs a chain, whose history so far is `before`."""

    def __init__(
        self,
        chain: State,
        priors: Priors,
        params: FitParams,
        report: Reporter,
        before: History = NO_HISTORY,
        interval: int | None = None,
        bands: Bands | None = None,
    ) -> None:
        self.chain, self.priors, self.params = chain, priors.for_topics(chain.n_topics), params
        self._given, self._report, self._before = priors, report, before
        self._interval = interval or interval_of(params)
        # Chunks that hear of each other late follow the priors late, so momentum would overshoot.
        self._learner = Learner(bands, runs_ahead=chain.tol_scale == 1)
        self.n_sweeps = self._n_burn_in = self._n_draws = 0
        self._converged = self._stopped = False
        self.trace: list[tuple[int, float]] = []

    def run(self, phases: list[Phase]) -> History:
        previous, names = Prior.FINAL, []
        for self.phase in phases:
            # A fit that was stopped still has to end with its own topics and priors.
            if not self._stopped or self.phase is phases[-1]:
                self._enter(self.phase, previous)
                first = self.n_sweeps
                self._run_phase(self.phase)
                names += [self.phase.name] * (self.n_sweeps > first)
                previous = self.phase.prior
        before = self._before
        return History(
            np.vstack([before.trace, *self.trace]), before.n_sweeps + self.n_sweeps,
            before.n_sweeps + self._n_burn_in, self._converged, self._stopped,
            max(self._n_draws, 1), self.chain.n_shards, phases=", ".join(dict.fromkeys(names)),
        )  # fmt: skip

    def model(self, final: bool = True) -> TopicModel:
        """The topics as they stand, without any spares. A `final` one ends the averaging."""
        counts, priors = self.chain.mean_word_counts(final), self.priors
        if self.chain.n_topics > self.params.n_topics:
            kept = np.sort(np.argsort(-counts.sum(axis=0), kind="stable")[: self.params.n_topics])
            counts, priors = counts[:, kept], replace(priors, alpha=priors.alpha[kept])
        return TopicModel.of_counts(counts, priors, self.params.seed)

    def _enter(self, phase: Phase, previous: Prior) -> None:
        """Give the chain the phase's priors and number of topics."""
        chain, n_guided = self.chain, len(self.params.seed_words)
        if phase.prior is Prior.WARM:
            per_topic = chain.n_tokens / chain.n_topics
            alpha, beta = warm_priors(per_topic / chain.n_docs, per_topic / self._given.n_words)
            self.priors = self._given.raised_to(np.full(chain.n_topics, alpha), beta)
        elif previous is Prior.WARM:
            self.priors = self.priors.with_given(self._given)
        if phase.n_topics < chain.n_topics:
            self._relabel(repair.reduce_topics(chain, phase.n_topics, n_guided))
        while phase.n_topics > chain.n_topics:
            n_splits = min(phase.n_topics - chain.n_topics, chain.n_topics)
            seed = mix_seed(~self.params.seed % 2**64, chain.n_topics)
            self._relabel(repair.split_largest(chain.totals, n_splits, seed))
        if phase.prior is Prior.FINAL and not self._given.learn_alpha:
            if previous is not Prior.FINAL and np.ptp(self._given.alpha) > 0:
                chain.relabel(repair.match_prior(chain.totals, self._given.alpha, n_guided))
            self.priors = replace(self.priors, alpha=self._given.alpha)

    def _relabel(self, change: Relabelling) -> None:
        self.chain.relabel(change)
        alpha = repair.relabel_alpha(self.priors.alpha, change)
        self.priors = replace(self.priors, alpha=alpha).with_given(self._given)

    def _run_phase(self, phase: Phase) -> None:
        end = phase.last_sweep
        if phase.most_sweeps is not None:
            end = min(end, self.n_sweeps + phase.most_sweeps)
        if phase.n_draws and not self._stopped:
            self._average(end, phase.n_draws)
        elif phase.tol is not None:
            self._advance_until_level(end, phase.tol)
        else:
            self._advance_to(end)

    def _advance_to(self, end: int) -> None:
        before = self._before.n_sweeps
        while self.n_sweeps < end and not self._stopped:
            look = self.n_sweeps + self._interval - (before + self.n_sweeps) % self._interval
            sweeps = range(before + self.n_sweeps, before + min(look, end))
            streams = [mix_seed(self.params.seed, sweep) for sweep in sweeps]
            priors = self._learner.in_force(self.priors) if self._is_learning else self.priors
            self.chain.advance(priors, streams, not self.params.is_textbook)
            self.n_sweeps += len(sweeps)
            if not self.phase.n_draws:
                self._n_burn_in = self.n_sweeps
            if self.n_sweeps == look:
                self._look()

    @property
    def _is_learning(self) -> bool:
        """The averaged draws share one prior, which is the one that the model reports."""
        return self.phase.prior is not Prior.WARM and not self.phase.n_draws

    def _look(self) -> None:
        state = self.chain.summary(self._learner.word_groups(self.priors))
        if self._is_learning:
            self.priors = self._learner.updated(self.priors, state)
        sweep = self._before.n_sweeps + self.n_sweeps
        self.trace.append((sweep, self.priors.log_likelihood(state)))
        self._stopped = self._report(self)

    def _advance_until_level(self, end: int, tol: float) -> None:
        first, chain = len(self.trace), self.chain
        rule = StoppingRule.of(tol, chain.n_tokens, chain.n_docs, chain.n_topics)
        rule = rule._replace(likelihood=rule.likelihood * chain.tol_scale)
        while self.n_sweeps < end and not (self._converged or self._stopped):
            self._advance_to(min(end, self.n_sweeps + self._interval))
            trace = np.reshape(self.trace[first:], (-1, 2))
            self._converged = rule.is_met(trace, self._learner.alpha_sums)

    def _average(self, end: int, n_draws: int) -> None:
        is_past_look = self.n_sweeps and (self._before.n_sweeps + self.n_sweeps) % self._interval
        if is_past_look and (self.priors.learn_alpha or self.priors.learn_beta):
            self.priors = self.priors.updated(self.chain.summary())
        window = end - self.n_sweeps
        step = int(np.clip((window - 1) // max(n_draws - 1, 1), 1, self.phase.thinning))
        sweeps = list(range(end, self.n_sweeps, -step))
        if (stretch := self.chain.shortest_stretch) > 1:  # record where it pauses anyway
            earlier = range(end - 1, self.n_sweeps, -1)
            sweeps = [end, *(n for n in earlier if (self._before.n_sweeps + n) % stretch == 0)]
        for sweep in reversed(sweeps[:n_draws]):
            self._advance_to(sweep)
            self.chain.record()
            self._n_draws += 1
            if self._stopped:
                return
        if (self._before.n_sweeps + end) % self._interval:
            self._look()
