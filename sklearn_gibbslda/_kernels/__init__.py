"""Compiled kernels, and the choice of an instruction set for the vectorised ones."""

import importlib
import importlib.util
import os
from typing import TYPE_CHECKING

from . import cpu

ISA_VARIABLE = "SKLEARN_GIBBSLDA_ISA"


def instruction_sets() -> list[str]:
    """Names of the builds that were compiled and that run here, slowest first."""
    runnable = cpu.instruction_sets()
    return [name for name in runnable if importlib.util.find_spec(f"{__name__}.{name}")]


def _choose_instruction_set() -> str:
    available = instruction_sets() or ["baseline"]  # whose import then names what is missing
    name = os.environ.get(ISA_VARIABLE) or available[-1]
    if name not in available:
        raise ImportError(
            f"{ISA_VARIABLE}={name} is not an instruction set that this machine can run. "
            f"Unset it, or choose from: {', '.join(available)}."
        )
    return name


INSTRUCTION_SET = _choose_instruction_set()

if TYPE_CHECKING:
    from . import baseline as sampler
else:
    sampler = importlib.import_module(f".{INSTRUCTION_SET}", __name__)

__all__ = ["INSTRUCTION_SET", "instruction_sets", "sampler"]
