"""The priors that burn-in samples under, while it learns those of the averaged draws."""

import numpy as np
from numpy.typing import NDArray

from .._model import Bands, Priors, Summary
from .._sampling import SweepPriors

# The priors and the topics follow each other in small steps, which on short documents would take
# hundreds of sweeps to add up. So the priors in force run ahead by this share of their last step.
_MOMENTUM = 0.7


class Learner:
    """It may run ahead of the likeliest priors, and has a beta for each of any `bands`."""

    def __init__(self, bands: Bands | None, runs_ahead: bool) -> None:
        self._bands, self._momentum = bands, _MOMENTUM * runs_ahead
        # Alpha's sum and then the bands' betas: the likeliest at each look.
        self._path: list[NDArray[np.float64]] = []

    @property
    def alpha_sums(self) -> list[float]:
        return [values[0] for values in self._path]

    def word_groups(self, priors: Priors) -> NDArray[np.int32] | None:
        """Those by which `updated` needs the words' counts."""
        return priors.word_groups if self._bands is None else self._bands.of_word

    def updated(self, priors: Priors, state: Summary) -> Priors:
        """The likeliest priors, from which those in force follow."""
        priors = priors.updated(state)
        values = priors.alpha.sum(keepdims=True)
        if self._bands is not None:
            n_topics, least = len(priors.alpha), float(priors.beta)
            values = np.r_[values, self._bands.likeliest_betas(state.word_topic, n_topics, least)]
        self._path.append(values)
        return priors

    def in_force(self, priors: Priors) -> Priors | SweepPriors:
        if not (self._path and priors.learn_alpha):
            return priors
        last, before = self._path[-1], self._path[-2:][0]
        ahead = last * (last / before) ** self._momentum
        alpha = priors.alpha * (ahead[0] / last[0])
        if self._bands is None:
            return SweepPriors(alpha, priors.word_beta, priors.beta_sum)
        word_beta = ahead[1:][self._bands.of_word]
        return SweepPriors(alpha, word_beta, float(word_beta.sum()))
