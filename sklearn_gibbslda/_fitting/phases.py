"""A fit as data: a list of phases for the trainer to run."""

from dataclasses import dataclass
from enum import Enum, auto

from .params import FitParams

# Neighbouring states are much alike, so averaging takes every second when it can. From this many
# topics a rare word takes longer to visit those that suit it, and averaging takes every third.
_MANY_TOPICS = 200
# The sweeps of the warm-up, in a fit whose budget is the second number or more.
_WARM_UP, FULL_BUDGET = 15, 90
# The warm-up's priors are shares of the mean count in a cell of each table, up to a limit. Larger
# ones wash out the start, and a larger beta also starves the small topics.
_ALPHA_SHARE, _WARMEST_ALPHA = 0.35, 0.7
_BETA_SHARE, _WARMEST_BETA = 0.04, 0.15


class Prior(Enum):
    """Which priors are in force."""

    WARM = auto()  # large ones, so that topics form slowly
    EVEN = auto()  # learned or given, a given alpha by its mean: topics have no numbers yet
    FINAL = auto()  # learned or given


@dataclass(frozen=True)
class Phase:
    """It ends at `last_sweep`, after `most_sweeps`, or once the trace is level by `tol`."""

    name: str
    prior: Prior
    n_topics: int  # the chain's topics are first merged or split to this number
    last_sweep: int
    most_sweeps: int | None = None
    tol: float | None = None
    n_draws: int = 0  # the most states that it records for the average
    thinning: int = 2  # the most sweeps between them


def warm_priors(doc_cell: float, word_cell: float) -> tuple[float, float]:
    """Alpha and beta for the warm-up, given the tables' mean counts."""
    return min(_ALPHA_SHARE * doc_cell, _WARMEST_ALPHA), min(_BETA_SHARE * word_cell, _WARMEST_BETA)


def settling(params: FitParams) -> list[Phase]:
    """Burn-in and averaging, with which every fit ends."""
    n_topics, max_iter = params.n_topics, params.max_iter
    thinning = 2 if n_topics < _MANY_TOPICS else 3
    longest_window = thinning * (params.n_draws - 1) + 1
    window = max(1, min(longest_window, max_iter // 2))
    return [
        Phase("burn-in", Prior.FINAL, n_topics, max_iter - window, tol=params.tol),
        Phase(
            "averaging", Prior.FINAL, n_topics, max_iter, longest_window,
            n_draws=params.n_draws, thinning=thinning,
        ),
    ]  # fmt: skip


def exploring(n_topics: int, n_slots: int, budget: int) -> list[Phase]:
    """The phases that find a good region: a warm-up, then repair if there are spare slots."""
    end = round(_WARM_UP * min(1, budget / FULL_BUDGET))
    n_repairing = end // 3  # sweeps under the real priors, which show the topics that can go
    if n_slots == n_topics or not n_repairing:
        return [Phase("warm-up", Prior.WARM, n_topics, end)]
    return [
        Phase("warm-up", Prior.WARM, n_slots, end),
        Phase("repair", Prior.EVEN, n_slots, end + n_repairing),
    ]


def matching(n_topics: int) -> list[Phase]:
    """No sweeps, but it marks the topics as not yet matched to a given alpha."""
    return [Phase("burn-in", Prior.EVEN, n_topics, 0)]
