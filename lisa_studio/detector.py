"""A trained model, ready to use."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from lisa_studio.boxes import Box, Boxes
from lisa_studio.bundled import RESOURCES
from lisa_studio.engine.detect import Objects, ScanResult, align_boxes, detect
from lisa_studio.engine.detection.branch import Branch
from lisa_studio.engine.detection.pyramid import Pyramid
from lisa_studio.engine.detection.scan import Survivors
from lisa_studio.engine.detection.trace import Trace, trace
from lisa_studio.engine.extract import extract_patches, extractor_for
from lisa_studio.engine.model import Model
from lisa_studio.engine.recognition.extraction import Extractor, Patch
from lisa_studio.engine.recognition.filters import FilterName
from lisa_studio.engine.recognition.recognizer import Answer, Recognizer
from lisa_studio.engine.result import Detection, ModelClass
from lisa_studio.engine.verifier.explanation import Look, explain
from lisa_studio.errors import UserError
from lisa_studio.labels import MAX_COORDINATE, spelled_as
from lisa_studio.media.images import read_image
from lisa_studio.model_io.model_file import read_model, write_model

BUNDLED_MODELS = {"face": RESOURCES / "face.lisa"}
EVERY_BOX = -math.inf
"""As a `threshold`, drops no box for its score."""

Image = np.ndarray | Pyramid | str | PathLike[str]
"""The path of a picture, an 8-bit grey or BGR array, or what `Detector.prepare` made of either."""


@dataclass
class Cost:
    """Pass one to `detect` to have the work added to it."""

    megapixels: float = 0
    windows: int = 0
    features: int = 0
    proposals: int = 0  # that the verifier looked at
    unusual_sizes: int = 0  # objects that scored well, and were dropped only for a size unlike the labels'


class Detector:
    """Finds the objects of a model's classes. Every method is safe to call from several threads at once."""

    def __init__(self, model: Model) -> None:
        self.model = model

    @classmethod
    def load(cls, source: str | PathLike[str]) -> "Detector":
        """Read a `.lisa` file, or the bundled model `"face"`."""
        return cls(read_model(BUNDLED_MODELS.get(str(source), Path(source))))

    def save(self, path: str | PathLike[str]) -> None:
        """A link is written through: the old model, with names that were since forgotten, must not stay behind it."""
        target = Path(path)
        write_model(self.model, target.resolve() if target.is_symlink() else target)

    @property
    def classes(self) -> tuple[ModelClass, ...]:
        return self.model.classes

    @property
    def class_names(self) -> list[str]:
        return list(self.thresholds)

    @property
    def thresholds(self) -> dict[str, float]:
        """Each class's operating point."""
        return {each.name: each.threshold for each in self.classes}

    @property
    def turns(self) -> bool:
        """Whether any of its boxes are turned."""
        return any(each.angle_period for each in self.classes)

    @property
    def min_size(self) -> float:
        """The height of the smallest object that it scans for by default."""
        return self.model.min_size

    @property
    def branches(self) -> tuple[Branch, ...]:
        """Its cascades, each with its grid and its classes."""
        return self.model.branches

    @property
    def has_verifier(self) -> bool:
        return self.model.verifier is not None

    @property
    def about(self) -> dict[str, Any]:
        """What training noted: its settings, why it stopped, its held-out figures and the images that it saw."""
        return self.model.about

    @property
    def validation_ap(self) -> float | None:
        """The mean over its classes, on the images that training held out. `about["rough"]` says if there were none."""
        aps = [each["ap"] for each in self.about.get("figures", {}).values() if each["ap"] is not None]
        return float(np.mean(aps)) if aps else None

    @property
    def recognizers(self) -> tuple[Recognizer, ...]:
        return self.model.recognizers

    @property
    def score_scale(self) -> float:
        """A difference in score that matters."""
        return self.model.score_scale

    def with_thresholds(self, thresholds: Mapping[str, float]) -> "Detector":
        """A copy with other operating points for these classes."""
        classes = (each._replace(threshold=float(thresholds.get(each.name, each.threshold))) for each in self.classes)
        return Detector(replace(self.model, classes=tuple(classes)))

    def with_class_names(self, names: Mapping[str, str]) -> "Detector":
        """A copy in which these classes have other names. Two may get the same, and the first's recognizers."""
        classes = (each._replace(name=names.get(each.name, each.name)) for each in self.classes)
        renamed = [replace(each, class_name=names.get(each.class_name, each.class_name)) for each in self.recognizers]
        distinct = (each for number, each in enumerate(renamed) if not any(map(each.overlaps, renamed[:number])))
        return Detector(replace(self.model, classes=tuple(classes), recognizers=tuple(distinct)))

    def without_alignment(self) -> "Detector":
        """The same stages and thresholds, with windows that stay where they start."""
        branches = (replace(branch, cascade=branch.cascade.without_alignment()) for branch in self.branches)
        return Detector(replace(self.model, branches=tuple(branches)))

    def without_rejection(self) -> "Detector":
        """For tracing a window through every stage. Far too slow to scan with."""
        branches = (replace(branch, cascade=branch.cascade.without_rejection) for branch in self.branches)
        return Detector(replace(self.model, branches=tuple(branches)))

    def prepare(self, image: Image) -> Pyramid:
        """Convert an image once, for several calls on it by this or any other detector."""
        return _pyramid(image.copy() if isinstance(image, np.ndarray) else image)  # the caller may reuse the array

    def detect(
        self,
        image: Image,
        min_size: float | None = None,
        max_size: float | None = None,
        *,
        threshold: float | None = None,
        speed: float = 0,
        threads: int | None = None,
        cost: Cost | None = None,
        recognize: bool = True,
        guess: bool = False,
    ) -> list[Detection]:
        """The objects in `image`, best first.

        Sizes are heights in pixels; `min_size` defaults to the model's own, and `threshold` to each class's own. With
        neither size given, a box of a size unlike its class's labels scores less.
        `speed`, from 0 to 1, tries fewer windows and so misses more. `threads` defaults to one for each core. If the
        model has recognizers they give each object its attributes, as in `recognize`, unless `recognize` is False.
        """
        pyramid = _pyramid(image)
        result = self.scan(pyramid, min_size, max_size, speed=speed, threads=threads)
        objects, proposals = result.objects, result.proposals
        margins = objects.scores - np.array([each.threshold for each in self.classes])[objects.classes]
        if cost is not None:
            cost.megapixels += pyramid.width * pyramid.height / 1e6
            cost.windows += sum(each.windows for each in result.survivors)
            cost.features += sum(each.features for each in result.survivors)
            cost.proposals += int((result.object_of_proposal >= 0).sum()) * self.has_verifier
            doubted = (margins + objects.size_costs >= self.score_scale) & ((margins < 0) | ~result.in_range)
            cost.unusual_sizes += int(doubted.sum()) * (min_size is None and max_size is None)
        kept = result.in_range & (margins >= 0 if threshold is None else objects.scores >= threshold)
        found = self._detections(objects, kept, proposals.windows, proposals.branches)
        return self.recognize(pyramid, found, guess=guess) if recognize and self.recognizers else found

    def recognize(
        self,
        image: Image,
        objects: Iterable[Detection | Box],
        class_name: str | None = None,
        *,
        filter: FilterName | str | None = None,
        candidates: int | None = None,
        radius: float | None = None,
        guess: bool = False,
    ) -> list[Detection]:
        """Each detection or box, where it is, with the attributes that the recognizers of its class tell.

        A box gets the score 1 and the class `class_name`, or else the one that fits it best. The shortlist has the
        `candidates` nearest categories or examples, or those whose code differs by no more than the share `radius`, or
        both. With `guess`, the best match is given in place of "unknown".
        """
        if filter is not None and filter not in list(FilterName):
            raise UserError(f"There is no filter {filter!r}. Choose one of: {', '.join(FilterName)}.")
        if (candidates is not None and candidates < 1) or (radius is not None and not 0 <= radius <= 1):
            raise UserError("Ask for at least 1 candidate, and for a radius from 0 to 1.")
        pyramid = _pyramid(image)
        results = [self._classified(pyramid, each, class_name) for each in objects]
        for recognizer in self.recognizers:
            own = [index for index, found in enumerate(results) if found.class_name == recognizer.class_name]
            boxes = [results[index].box for index in own]
            patches = self.extract_patches(pyramid, boxes, recognizer.class_name, recognizer.extractor)
            for index, patch in zip(own, patches, strict=True):
                answer = recognizer.answer(patch, FilterName(filter) if filter else None, candidates, radius)
                results[index] = _with_answer(results[index], answer, guess)
        return results

    def extractor_for(self, class_name: str, colour: bool | None = None) -> Extractor:
        """How a new recognizer of that class takes its patches. By default it sees colour if the detector does."""
        return extractor_for(self.model, class_name, colour)

    def extract_patches(self, image: Image, boxes: Sequence[Box], class_name: str, extractor: Extractor) -> list[Patch]:
        """Align each box, and take what a recognizer stores or answers from. One of under a pixel counts as a pixel."""
        _require_places(boxes)
        sized = [Box.around(*box.centre, max(1, box.w), max(1, box.h), box.angle) for box in Boxes.of(boxes)]
        _require_boxes(sized)
        return extract_patches(self.model, class_name, extractor, _pyramid(image), Boxes.of(sized)) if sized else []

    def recognizers_for(self, class_name: str | None) -> list[Recognizer]:
        """Those of one class, or with None of all."""
        return [each for each in self.recognizers if class_name in (None, each.class_name)]

    def recognizer_of(self, attribute: str, class_name: str | None = None) -> Recognizer | None:
        return next((each for each in self.recognizers_for(class_name) if attribute in each.attributes), None)

    def with_recognizers(self, *recognizers: Recognizer) -> "Detector":
        """A copy with these, in place of any that tell one of the same attributes of the same class."""
        for each in recognizers:
            branch = self.model.branch_for(each.class_name) if each.class_name in self.class_names else None
            if branch is None or each.extractor.stages != len(branch.cascade):
                raise UserError("That recognizer was trained with another detector. Train it again with this one.")
        kept = [old for old in self.recognizers if not any(map(old.overlaps, recognizers))]
        return Detector(replace(self.model, recognizers=(*kept, *recognizers)))

    def without_recognizers(self) -> "Detector":
        return Detector(replace(self.model, recognizers=()))

    def scan(
        self,
        image: Image,
        min_size: float | None = None,
        max_size: float | None = None,
        *,
        speed: float = 0,
        threads: int | None = None,
    ) -> ScanResult:
        """What `detect` sees before its thresholds: the windows that survived, the proposals and the objects."""
        require_scan_options(min_size, max_size, speed)
        return detect(self.model, _pyramid(image), min_size, max_size, speed, threads)

    def survey(self, image: Image, branch: int, level: int, stages: int | None = None, speed: float = 0) -> Survivors:
        """Every window of one level of a branch's grid, as it was after its last stage or after the first `stages`."""
        return self.branches[branch].survey(_pyramid(image), level, stages, speed)

    def trace(
        self, image: Image, x: float, y: float, size: float, *, speed: float = 0, branch: int | None = None
    ) -> Trace:
        """Follow one window, given by its centre and height, stage by stage.

        Of several cascades, it takes the one numbered `branch`, or else the one that likes the window best.
        """
        _require_sizes(size)
        _require_speed(speed)
        pyramid = _pyramid(image)
        if not (-size <= x <= pyramid.width + size and -size <= y <= pyramid.height + size):
            raise UserError(f"({x:g}, {y:g}) is outside the image, which is {pyramid.width} x {pyramid.height} pixels.")
        if branch not in (None, *range(len(self.branches))):
            raise UserError(f"There is no branch {branch}. This model's are numbered 0 to {len(self.branches) - 1}.")
        traces = []
        for number, own in enumerate(self.branches):
            nearest = own.grid.size(own.grid.level_of(size))
            on_grid = math.isclose(size, nearest, rel_tol=1e-4)  # a size that was printed and typed back counts
            if branch in (None, number):
                start = x, y, nearest if on_grid else size
                traces.append((on_grid, trace(own.cascade_at(speed), pyramid, start, number)))
        return max(traces, key=lambda each: (each[0], each[1].accepted, len(each[1]), each[1].score))[1]

    def explain(self, image: Image, box: Box, branch: int = 0) -> list[Look]:
        """What the verifier sees and says of a box that a branch proposes. Empty if the model has no verifier."""
        _require_boxes([box])
        verifier = self.model.verifier
        return explain(verifier, _pyramid(image), box, self.model.proposed_classes[branch]) if verifier else []

    def align(self, image: Image, boxes: Iterable[Box], class_name: str | None = None) -> list[Detection]:
        """Move each rough box onto the object under it, of that class or of any.

        Nothing is rejected: a low score says that none is there.
        """
        rough = Boxes.of(list(boxes))
        _require_boxes(rough)
        name = class_name and spelled_as(class_name, self.class_names)
        if class_name and not name:
            raise UserError(f"The model has no class {class_name!r}. Choose one of: {', '.join(self.class_names)}.")
        wanted = np.array([not name or each.name == name for each in self.classes])
        objects, branches = align_boxes(self.model, _pyramid(image), rough, wanted)
        windows = np.column_stack([objects.boxes.centres, objects.boxes.heights])
        return self._detections(objects, np.ones(len(rough), bool), windows, branches)

    def _classified(self, pyramid: Pyramid, found: Detection | Box, class_name: str | None) -> Detection:
        """As a detection of one of the model's classes."""
        if not isinstance(found, Detection):
            (box,) = Boxes.of([found])
            found = Detection(box, 1.0, (*box.centre, box.h))
        names, wanted = self.class_names, found.class_name or class_name
        if len(names) > 1 and not (wanted and spelled_as(wanted, names)):
            wanted = self.align(pyramid, [found.box], wanted)[0].class_name  # which refuses a class that it lacks
        return replace(found, class_name=spelled_as(wanted or "", names) or names[0])

    def _detections(
        self, objects: Objects, kept: np.ndarray, windows: np.ndarray, branches: np.ndarray
    ) -> list[Detection]:
        """`windows` and `branches` are those of the proposals."""
        proposals = objects.proposals[kept]
        columns = objects.scores[kept], windows[proposals], objects.classes[kept], branches[proposals]
        return [
            Detection(box, score, tuple(window), class_name=self.classes[index].name, branch=branch)
            for box, score, window, index, branch in zip(
                objects.boxes[kept], *(column.tolist() for column in columns), strict=True
            )
        ]


def require_scan_options(min_size: float | None, max_size: float | None, speed: float) -> None:
    _require_sizes(min_size, max_size)
    _require_speed(speed)
    if min_size is not None and max_size is not None and max_size < min_size:
        raise UserError(f"The largest size, {max_size:g}, is under the smallest, {min_size:g}; swap them.")


def _pyramid(image: Image) -> Pyramid:
    if isinstance(image, Pyramid):
        return image
    return Pyramid(read_image(Path(image)) if isinstance(image, str | PathLike) else image)


def _with_answer(found: Detection, answer: Answer, guess: bool) -> Detection:
    guesses, confidence = answer.verdict.guesses, answer.verdict.confidence
    return replace(
        found,
        attributes=found.attributes | answer.attributes | (guesses if guess else {}),
        guesses=found.guesses | guesses,
        confidences=found.confidences | ({} if confidence is None else dict.fromkeys(guesses, confidence)),
    )


def _require_sizes(*sizes: float | None) -> None:
    for size in sizes:
        if size is not None and not 1 <= size <= 1e6:
            raise UserError(f"A size must be from 1 to 1,000,000 pixels, not {size:g}.")


def _require_speed(speed: float) -> None:
    if not 0 <= speed <= 1:
        raise UserError(f"The speed must be from 0 to 1, not {speed:g}.")


def _require_places(boxes: Iterable[Box]) -> None:
    """Kernels check no bounds."""
    for number in Boxes.of(boxes).array.ravel().tolist():
        if not abs(number) < MAX_COORDINATE:
            raise UserError(f"A box cannot have the coordinate {number:g}. Give x, y, width and height in pixels.")


def _require_boxes(boxes: Boxes | Sequence[Box]) -> None:
    _require_places(boxes)
    for box in boxes:
        _require_sizes(box.w, box.h)
