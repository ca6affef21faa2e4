"""LISA Studio: boosted object detectors that align while they detect."""

import importlib
from typing import TYPE_CHECKING, Any

from lisa_studio.errors import UserError

if TYPE_CHECKING:
    from lisa_studio.detector import Detection, Detector
    from lisa_studio.engine.boxes import Box

__all__ = ["Box", "Detection", "Detector", "UserError"]

_HOMES = {"Box": "engine.boxes", "Detection": "detector", "Detector": "detector"}


def __getattr__(name: str) -> Any:
    """Import on first use: numba is slow to load, and neither `--help` nor the welcome page needs it."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
