"""The loop over sweeps: a warm-up, repair of stuck topics, burn-in and averaging."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from .._kernels.rows import mix_seed
from .._model.priors import Priors
from .._sampling.chain import Relabelling, State
from . import repair

# Sweeps between looks at the state, for the trace, the priors and the stopping rule.
_INTERVAL = 5
_PLAIN_INTERVAL = 10
# Neighbouring states are much alike, so averaging takes every third when it can.
_THINNING = 3
_AVERAGING_SHARE = 0.45
# Sweeps at which the warm-up ends, spare topics are merged and the largest split, and
# they are merged for good. A budget too small for them and for averaging scales them down.
_WARM_UP, _FIRST_MERGE, _LAST_MERGE = 55, 70, 100
_FULL_BUDGET = 220
_SHORTEST_REPAIR = 20
# The warm-up's priors, as shares of the mean count in a cell of each table.
_WARM_ALPHA, _WARM_BETA = 0.35, 0.18
# The stopping rule compares the last two spans of this many looks.
_SPAN = 3


@dataclass(frozen=True)
class Plan:
    """What one call is to do."""

    n_topics: int
    max_iter: int
    tol: float | None
    n_draws: int
    seed: int
    n_guided: int = 0
    # False when the chain starts from topics that must keep their numbers.
    fresh: bool = True
    sweeps_before: int = 0

    @property
    def explores(self) -> bool:
        return self.fresh and self.tol is not None

    def scaled(self, sweep: int) -> int:
        return round(sweep * min(1, self.max_iter / _FULL_BUDGET))

    @property
    def n_spares(self) -> int:
        repairs = self.explores and self.scaled(_LAST_MERGE) >= _SHORTEST_REPAIR
        return repair.count_spares(self.n_topics) if repairs else 0


class Trainer:
    """Runs a chain of `plan.n_topics + plan.n_spares` topics to the end of its plan.

    `report` is called after every look at the state, and returns True to stop early.
    """

    def __init__(
        self,
        chain: State,
        priors: Priors,
        plan: Plan,
        report: Callable[["Trainer"], bool] = lambda _: False,
    ) -> None:
        self.chain, self.priors, self.plan, self._report = chain, priors, plan, report
        self._interval = interval_of(plan, priors)
        self._learning = False
        self.phase = "burn-in"
        self.n_sweeps = self.n_burn_in = 0
        self.converged = self.stopped = False
        self.trace: list[tuple[int, float]] = []

    def run(self) -> None:
        plan = self.plan
        if plan.explores:
            self._explore()
        self.phase, self._learning = "burn-in", True
        longest_window = _THINNING * (plan.n_draws - 1) + 1
        window = max(1, min(longest_window, int(_AVERAGING_SHARE * plan.max_iter)))
        self._burn_in(plan.max_iter - window)
        if not self.stopped:
            self._average(min(plan.max_iter, self.n_sweeps + longest_window))

    def _advance_to(self, end: int) -> None:
        before = self.plan.sweeps_before
        while self.n_sweeps < end and not self.stopped:
            look = self.n_sweeps + self._interval - (before + self.n_sweeps) % self._interval
            sweeps = range(before + self.n_sweeps, before + min(look, end))
            self.chain.advance(self.priors, [mix_seed(self.plan.seed, sweep) for sweep in sweeps])
            self.n_sweeps += len(sweeps)
            if self.phase != "averaging":
                self.n_burn_in = self.n_sweeps
            if self.n_sweeps == look:
                self._look()

    def _look(self) -> None:
        state = self.chain.summary(by_column=self.priors.beta.ndim > 0)
        if self._learning:
            self.priors = self.priors.updated(state)
        sweep = self.plan.sweeps_before + self.n_sweeps
        self.trace.append((sweep, self.priors.log_likelihood(state)))
        self.stopped = self._report(self)

    def _explore(self) -> None:
        """Find a good region: large priors first, so that topics form slowly, then repair."""
        plan, wanted = self.plan, self.priors
        per_topic = self.chain.n_tokens / self.chain.n_topics
        self.phase = "warm-up"
        self.priors = wanted.raised_to(
            np.full(self.chain.n_topics, _WARM_ALPHA * per_topic / self.chain.n_docs),
            _WARM_BETA * per_topic / wanted.n_columns,
        )
        self._advance_to(plan.scaled(_WARM_UP))
        self._learning = True
        self.priors = self.priors.with_given(wanted)
        if plan.n_spares:
            self.phase = "repair"
            self._advance_to(plan.scaled(_FIRST_MERGE))
            self._merge(wanted)
        if plan.n_spares and not self.stopped:
            seed = mix_seed(~plan.seed % 2**64, 0)
            self._relabel(repair.split_largest(self.chain.totals, plan.n_spares, seed), wanted)
            self._advance_to(plan.scaled(_LAST_MERGE))
            self._merge(wanted)
        self._settle(wanted)

    def _merge(self, wanted: Priors) -> None:
        plan = self.plan
        self._relabel(
            repair.merge_down(self.chain, self.priors, plan.n_topics, plan.n_guided), wanted
        )

    def _relabel(self, change: Relabelling, wanted: Priors) -> None:
        self.chain.relabel(change)
        alpha = repair.relabel_alpha(self.priors.alpha, change)
        self.priors = replace(self.priors, alpha=alpha).with_given(wanted)

    def _settle(self, wanted: Priors) -> None:
        """Put a given alpha in force topic by topic."""
        if wanted.learn_alpha:
            return
        if np.ptp(wanted.alpha) > 0:
            self.chain.relabel(
                repair.match_prior(self.chain.totals, wanted.alpha, self.plan.n_guided)
            )
        self.priors = replace(self.priors, alpha=wanted.alpha)

    def _burn_in(self, end: int) -> None:
        tol = self.plan.tol
        if tol is None:
            return self._advance_to(end)
        first = len(self.trace)
        while self.n_sweeps < end and not (self.converged or self.stopped):
            self._advance_to(min(end, self.n_sweeps + self._interval))
            if len(self.trace) - first >= 2 * _SPAN:
                spans = np.reshape([value for _, value in self.trace[-2 * _SPAN :]], (2, _SPAN))
                rise = np.diff(spans.mean(axis=1))[0] / (
                    _SPAN * self._interval * self.chain.n_tokens
                )
                self.converged = bool(rise < tol)

    def _average(self, end: int) -> None:
        self.phase = "averaging"
        n_draws, window = self.plan.n_draws, end - self.n_sweeps
        step = int(np.clip((window - 1) // max(n_draws - 1, 1), 1, _THINNING))
        sweeps = list(range(end, self.n_sweeps, -step))
        if self.chain.is_remote:
            last_look = end - 1 - (self.plan.sweeps_before + end - 1) % self._interval
            sweeps = [end, *range(last_look, self.n_sweeps, -self._interval)]
        for sweep in reversed(sweeps[:n_draws]):
            self._advance_to(sweep)
            self.chain.record()
            if self.stopped:
                return
        if (self.plan.sweeps_before + end) % self._interval:
            self._look()


def interval_of(plan: Plan, priors: Priors) -> int:
    adapts = plan.tol is not None or priors.learn_alpha or priors.learn_beta
    return _INTERVAL if adapts else _PLAIN_INTERVAL
