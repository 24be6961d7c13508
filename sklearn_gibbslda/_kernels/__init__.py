"""Compiled kernels, and the choice of an instruction set for the vectorised ones."""

import importlib
import os
from typing import TYPE_CHECKING

from .cpu import instruction_sets

ISA_VARIABLE = "SKLEARN_GIBBSLDA_ISA"


def _choose_instruction_set() -> str:
    available = instruction_sets()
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
