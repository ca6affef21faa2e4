"""The detectors that watch a source, and how they are laid out."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from lisa_studio.bundled import SAMPLE_DATA
from lisa_studio.detector import EVERY_BOX, Detector
from lisa_studio.formats.images import read_image
from lisa_studio.jobs.inspection.subject import without_alignment

NO_ALIGNMENT = "no alignment"


@dataclass(frozen=True, eq=False)
class Watcher:
    detector: Detector
    title: str
    class_name: str  # as the project calls it, which may have renamed it since the training
    colour: str = ""  # when several classes share a picture


Panes = tuple[tuple[Watcher, ...], ...]
"""The pictures that stand side by side, each with the detectors that draw on it."""


class ModelChoice(NamedTuple):
    model: Path | str
    title: str
    class_name: str = ""  # by default, the model's own
    colour: str = ""


def load_panes(chosen: list[ModelChoice], rival: ModelChoice | str | None = None) -> Panes:
    """Slow, for it may have to compile the kernels. `rival` is another model, or `NO_ALIGNMENT`."""
    first = tuple(map(_load, chosen))
    if isinstance(rival, ModelChoice):
        return first, (_load(rival),)
    if rival == NO_ALIGNMENT and first:
        unaligned = (replace(each, detector=without_alignment(each.detector), title="No alignment") for each in first)
        return first, tuple(unaligned)
    return (first,)


def _load(choice: ModelChoice) -> Watcher:
    detector = Detector.load(choice.model)
    detector.detect(read_image(SAMPLE_DATA / "scenes" / "01.jpg"), threshold=EVERY_BOX, threads=1)
    return Watcher(detector, choice.title, choice.class_name or detector.model.class_name, choice.colour)
