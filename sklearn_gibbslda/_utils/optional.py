"""Libraries that only some features need."""

import importlib
from types import ModuleType


def import_optional(module: str, extra: str) -> ModuleType:
    """Import `module`, or say which extra provides it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"This feature needs {module.partition('.')[0]}, which could not be imported. "
            f"Install it, or this package's extra: pip install '.[{extra}]' in its source folder."
        ) from error
