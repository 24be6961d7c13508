"""Reports on a running fit: printed lines, and scikit-learn's callbacks where it has them."""

import math
import time
from collections.abc import Callable
from typing import Any

from .._fitting.training import Trainer, interval_of

try:
    from sklearn.callback import CallbackSupportMixin, with_callbacks

    WRAPPER_FRAMES = 1  # that `with_callbacks` puts between a method and its caller
except ImportError:  # before scikit-learn 1.9
    WRAPPER_FRAMES = 0

    class CallbackSupportMixin:  # type: ignore[no-redef]
        pass

    def with_callbacks(method: Any) -> Any:  # type: ignore[misc]
        return method


__all__ = ["WRAPPER_FRAMES", "CallbackSupportMixin", "Progress", "with_callbacks"]

_SECONDS_BETWEEN_LINES = 1.0


class Progress:
    """Each stretch of sweeps up to a look at the state is one subtask of the fit."""

    def __init__(
        self, estimator: Any, X: Any, y: Any, attributes: Callable[[Trainer], dict[str, Any]]
    ) -> None:
        self._estimator, self._attributes = estimator, attributes
        self._hook_arguments = {"estimator": estimator, "X": X, "y": y}
        self._context: Any = None
        self._printed = ("", 0, time.perf_counter())

    def begin(self, trainer: Trainer) -> None:
        if hasattr(self._estimator, "_init_callback_context"):
            most = math.ceil(trainer.plan.max_iter / interval_of(trainer.plan, trainer.priors)) + 1
            self._context = self._estimator._init_callback_context(max_subtasks=most)
            self._context.call_on_fit_task_begin(**self._hook_arguments)

    def report(self, trainer: Trainer) -> bool:
        """Returns whether a callback asks to stop."""
        if self._estimator.verbose:
            self._print(trainer)
        if self._context is None:
            return False
        task = self._context.subcontext(task_name="sweeps")
        task.call_on_fit_task_begin(**self._hook_arguments)
        return self._end_task(task, trainer)

    def end(self, trainer: Trainer) -> None:
        if self._estimator.verbose:
            outcome = "converged" if trainer.converged else "finished"
            print(f"[GibbsLDA] {outcome} after {trainer.n_sweeps} sweeps", flush=True)
        if self._context is not None:
            self._end_task(self._context, trainer)

    def _end_task(self, task: Any, trainer: Trainer) -> bool:
        return task.call_on_fit_task_end(
            **self._hook_arguments, reconstruction_attributes=lambda: self._attributes(trainer)
        )

    def _print(self, trainer: Trainer) -> None:
        phase, n_sweeps, then = self._printed
        now = time.perf_counter()
        is_due = trainer.phase != phase or now - then >= _SECONDS_BETWEEN_LINES
        if is_due or self._estimator.verbose > 1:
            sweep, log_likelihood = trainer.trace[-1]
            print(
                f"[GibbsLDA] {trainer.phase:<9} sweep {sweep:>5}  "
                f"log-likelihood per token {log_likelihood / trainer.chain.n_tokens:.4f}  "
                f"{(trainer.n_sweeps - n_sweeps) / max(now - then, 1e-9):,.1f} sweeps/s",
                flush=True,
            )
            self._printed = trainer.phase, trainer.n_sweeps, now
