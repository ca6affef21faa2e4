"""Runs a detector over images and videos, one picture at a time, and hands on the results as it goes."""

import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import asdict, dataclass, field, replace
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

from lisa_studio.detector import Cost, Detector
from lisa_studio.errors import UserError
from lisa_studio.formats.results.layout import ImageResult, ResultFields
from lisa_studio.jobs.detection.inputs import InputFile, list_inputs
from lisa_studio.jobs.detection.journal import Journal
from lisa_studio.jobs.detection.pictures import PictureFolders, PictureWriter
from lisa_studio.jobs.detection.scanning import FILE_FAILURES, FileEnded, FrameScanned, ScanOptions, Step, scan_file
from lisa_studio.media.video import Frame
from lisa_studio.progress import Progress, silent

_WARM_UP_SIDE = 400  # px

Steps = Generator[tuple[Step, Frame | None], None, None]
Scanner = Callable[[Iterable[tuple[InputFile, int]], Progress], Steps]
"""Takes files, each with the frame to start from, and gives all their steps in order."""


@dataclass
class BatchSummary:
    pictures: int = 0  # images and frames
    boxes: int = 0
    seconds: float = 0  # in the model alone
    cost: Cost = field(default_factory=Cost)
    skipped: list[str] = field(default_factory=list)  # for each file that could not be done whole, a line that names it
    crossings: dict[str, Mapping[str, tuple[int, int]]] = field(default_factory=dict)  # by file, then by class

    @property
    def stats(self) -> dict[str, float]:
        return asdict(self.cost) | {"seconds": self.seconds}

    def add_result(self, result: ImageResult) -> None:
        self.pictures += 1
        self.boxes += len(result.detections)
        if result.crossings:
            self.crossings[result.file_name] = result.crossings

    def add_file(self, ended: FileEnded) -> None:
        self.skipped += ended.problems
        self.seconds += ended.seconds
        self.cost = Cost(**{name: sofar + getattr(ended.cost, name) for name, sofar in vars(self.cost).items()})


class DetectionBatch:
    """One pass over `files`. One that cannot be done is named in the summary, and the rest are done."""

    def __init__(self, detector: Detector, files: Sequence[InputFile], options: ScanOptions | None = None) -> None:
        self.detector = detector
        self.files = files
        self.options = options or ScanOptions()
        self.summary = BatchSummary()
        self.options.check()

    def fields(self, *, frames: bool) -> ResultFields:
        tracks = self.options.tracks
        crossings = self.options.line is not None
        return replace(fields_of(self.detector), frames=frames, tracks=tracks, crossings=crossings)

    def warm_up(self) -> None:
        """Load every kernel before the clock starts, by detecting in a corner of the first picture."""
        for file in self.files:
            with suppress(*FILE_FAILURES):
                corner = next(file.frames()).pixels[:_WARM_UP_SIDE, :_WARM_UP_SIDE].copy()
                self.detector.detect(corner, **self.options.for_detect)
                return

    def results(
        self,
        progress: Progress = silent,
        *,
        pictures: PictureFolders | None = None,
        journal: Journal | None = None,
        scanner: Scanner | None = None,
    ) -> Iterator[tuple[InputFile, ImageResult]]:
        """One for each image and frame, in order. It is an error if there is none."""
        finished, next_frame = (journal.finished_files, journal.next_frame) if journal else (0, 0)
        no_pictures = PictureFolders((), ())
        number = 0

        def report(activity: str, done: float) -> None:
            progress(activity, (number + done) / len(self.files))

        rest = ((self.files[at], next_frame if at == finished else 0) for at in range(finished, len(self.files)))
        with closing((scanner or self._scan_here)(rest, report)) as fresh:
            steps = chain(((step, None) for step in journal.replay()) if journal else (), fresh)
            for number, file in enumerate(self.files):
                report("Detecting", 0)
                folders = pictures if pictures and number >= finished else no_pictures
                yield from ((file, result) for result in self._results_of(file, steps, folders, journal))
        if not self.summary.pictures:
            first, *others = self.summary.skipped
            self.summary.skipped.clear()
            raise UserError(f"{first} None of the other {len(others):,} can be read either." if others else first)

    def _results_of(
        self,
        file: InputFile,
        steps: Iterator[tuple[Step, Frame | None]],
        pictures: PictureFolders,
        journal: Journal | None,
    ) -> Iterator[ImageResult]:
        with PictureWriter(pictures, file) as writer:
            for step, frame in steps:
                if isinstance(step, FileEnded):
                    break
                categories = file.category_ids or {}
                result = ImageResult(
                    file.file_name, file.image_id, step.detections, step.frame, categories, step.crossings
                )
                writer.write(step, frame)
                if journal:
                    journal.add(file, step)
                self.summary.add_result(result)
                yield result
        assert isinstance(step, FileEnded)
        ended = replace(step, problems=[*step.problems, *writer.problems])
        if journal:
            journal.add(file, ended)
        self.summary.add_file(ended)

    def _scan_here(self, files: Iterable[tuple[InputFile, int]], progress: Progress) -> Steps:
        for file, first_frame in files:
            for step, frame in scan_file(self.detector, file, self.options, first_frame, progress):
                if isinstance(step, FrameScanned) and step.frame is None:
                    progress("Detecting", 1)  # as after a video's frame, so that the caller can stop here
                yield step, frame


def fields_of(detector: Detector) -> ResultFields:
    attributes = dict.fromkeys(name for recognizer in detector.recognizers for name in recognizer.attributes)
    return ResultFields(detector.class_names, list(attributes), turned=detector.turns)


def detect_files(detector: Detector, *inputs: str | PathLike[str], **options: Any) -> Iterator[ImageResult]:
    """A result for each image and frame of some images, videos, folders or label files, as they are scanned.

    `options` are those of `Detector.detect`, and `track`. A file that cannot be read gives a warning.
    """
    if not inputs:
        raise UserError("Name at least one image, video, folder or label file.")
    batch = DetectionBatch(
        detector, list_inputs(list(map(Path, inputs)), detector.class_names).files, ScanOptions(**options)
    )
    yield from (result for _, result in batch.results())
    for problem in batch.summary.skipped:
        warnings.warn(problem, stacklevel=2)
