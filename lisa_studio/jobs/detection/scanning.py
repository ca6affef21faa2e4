"""The scan of one input file, as a series of steps that can be stored, or sent from another machine."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import cv2

from lisa_studio.detector import Cost, Detector, require_scan_options
from lisa_studio.engine.result import Detection
from lisa_studio.engine.tracking.line import Line
from lisa_studio.errors import UserError
from lisa_studio.jobs.detection.frame_loop import FrameLoop
from lisa_studio.jobs.detection.inputs import InputFile
from lisa_studio.media.video import Frame, is_video, video_info
from lisa_studio.progress import Progress, silent

_UNUSUAL_SHARE = 0.05
FILE_FAILURES = (UserError, OSError, MemoryError, cv2.error)
"""What one awkward file can raise. It is named, and the batch goes on."""


@dataclass(frozen=True)
class ScanOptions:
    """Those of `Detector.detect`, and whether to follow objects through the frames of a video."""

    min_size: float | None = None
    max_size: float | None = None
    threshold: float | None = None
    speed: float = 0
    threads: int | None = None
    guess: bool = False
    track: bool = False
    line: Line | None = None

    @property
    def tracks(self) -> bool:
        return self.track or self.line is not None

    @property
    def for_detect(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("track", "line")}

    def check(self) -> None:
        """Refuse bad options once, and not for every image."""
        if self.threshold is not None and math.isnan(self.threshold):
            raise UserError("The threshold must be a number.")
        require_scan_options(self.min_size, self.max_size, self.speed)


@dataclass(frozen=True)
class FrameScanned:
    frame: int | None  # None for a plain image
    detections: Sequence[Detection]
    crossings: Mapping[str, tuple[int, int]] = field(default_factory=dict)  # by class, so far


@dataclass(frozen=True)
class FileEnded:
    problems: Sequence[str] = ()  # each names the file
    cost: Cost = field(default_factory=Cost)
    seconds: float = 0  # in the model


Step = FrameScanned | FileEnded


def scan_file(
    detector: Detector, file: InputFile, options: ScanOptions, first_frame: int = 0, progress: Progress = silent
) -> Iterator[tuple[Step, Frame | None]]:
    """Each frame's objects with the frame itself, and last a `FileEnded`, whatever went wrong with the file."""
    cost = Cost()
    problems = []
    numbered = file.has_frames()
    line = options.line if numbered else None
    loop = FrameLoop(detector, track=options.tracks and numbered, line=line, cost=cost, **options.for_detect)
    try:
        length = video_info(file.path).frames if is_video(file.path) else 0
        for frame, detections in loop.run(frame for frame in file.frames() if frame.number >= first_frame):
            if numbered:
                progress(f"Detecting in frame {frame.number:,}", frame.number / max(length, frame.number + 1))
            crossings = dict(loop.counter.counts) if loop.counter else {}
            yield FrameScanned(frame.number if numbered else None, detections, crossings), frame
    except FILE_FAILURES as error:
        problems.append(problem_with(file, error))
    yield FileEnded(problems, cost, loop.seconds), None


def size_notice(unusual_sizes: int, found: int) -> str:
    """A warning, if a fair share of the objects were passed over for their size. Smaller ones still go unseen."""
    if unusual_sizes <= _UNUSUAL_SHARE * found:
        return ""
    return f"Left out for a size unlike those that the model learned from: at least {unusual_sizes:,}."


def problem_with(file: InputFile, error: BaseException, doing: str = "scanned") -> str:
    """One line that names the file."""
    cause = "There is not enough memory." if isinstance(error, MemoryError) else " ".join(str(error).split())
    return cause if file.location in cause else f"{file.location} could not be {doing}. {cause}"
