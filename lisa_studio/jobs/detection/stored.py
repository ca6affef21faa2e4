"""A batch's results kept as arrays, with the near misses, so that any threshold can be tried without scanning again."""

import os
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from lisa_studio.boxes import Box
from lisa_studio.detector import Detector
from lisa_studio.engine.result import Detection
from lisa_studio.errors import UserError
from lisa_studio.files import absolute
from lisa_studio.jobs.detection.inputs import InputFile, common_folder, list_inputs, name_within
from lisa_studio.jobs.detection.scanning import FileEnded, FrameScanned, ScanOptions, scan_file
from lisa_studio.progress import Progress, silent

NO_FRAME = -1
_PREVIEW_SIDE = 192  # px

PICTURE = np.dtype(
    [
        ("file", np.int32),
        ("frame", np.int32),
        ("width", np.int32),
        ("height", np.int32),
        ("first_box", np.int64),
        ("box_count", np.int32),
        ("preview_start", np.int64),
        ("preview_length", np.int32),
    ]
)
BOX = np.dtype(
    [
        ("picture", np.int32),
        ("class", np.int16),
        ("branch", np.int16),
        ("score", np.float64),
        ("box", np.float64, 5),
        ("window", np.float64, 3),
    ]
)


class _Records:
    """An array that one thread appends to while others read what is there so far."""

    def __init__(self, dtype: np.dtype) -> None:
        self._room = np.empty(0, dtype)
        self.filled = self._room

    def extend(self, records: list[tuple[Any, ...]]) -> None:
        start, end = len(self.filled), len(self.filled) + len(records)
        if end > len(self._room):
            self._room = np.empty(2 * end, self._room.dtype)
            self._room[:start] = self.filled
        self._room[start:end] = records
        self.filled = self._room[:end]


class StoredResults:
    """A picture is an image or a frame. One thread at a time adds inputs or scans; any may read meanwhile."""

    def __init__(self, detector: Detector, min_size: float | None = None) -> None:
        self.detector = detector
        self.class_names = detector.class_names
        self.thresholds = np.array([detector.thresholds[name] for name in self.class_names])
        self.reach = detector.score_scale  # how far under its threshold a box is still kept
        self.options = ScanOptions(min_size, threshold=float(self.thresholds.min()) - self.reach)
        self.inputs: list[Path] = []
        self.files: list[InputFile] = []
        self.finished_files = 0
        self.problems: list[str] = []
        self.notes: list[str] = []
        self.unusual_sizes = 0  # objects that were left out for their size
        self._next_frame = 0
        self._pictures = _Records(PICTURE)
        self._boxes = _Records(BOX)
        self._recognized: dict[int, Detection] = {}  # the boxes that have attributes, by index
        self._previews = tempfile.TemporaryFile()  # noqa: SIM115 - of frames, which are slow to reach in their video
        self._previews_lock = threading.Lock()

    def __del__(self) -> None:
        self._previews.close()

    @property
    def pictures(self) -> np.ndarray:
        return self._pictures.filled

    @property
    def boxes(self) -> np.ndarray:
        """In the order of their pictures. Those of a picture are here before it is."""
        return self._boxes.filled

    @property
    def is_finished(self) -> bool:
        return self.finished_files == len(self.files)

    def add_inputs(self, paths: Sequence[Path], progress: Progress = silent) -> None:
        """Files that are here already are not added again."""
        listings = [list_inputs([path], self.class_names, progress) for path in paths]
        files = {file.location: file for file in self.files}
        for listing in listings:
            files |= {file.location: file for file in listing.files if file.location not in files}
        if len(files) > len(self.files):
            self.inputs += map(absolute, paths)
            self.notes += (note for listing in listings for note in listing.notes)
            self.files = list(files.values()) if len(self.inputs) == 1 else _renamed(list(files.values()))

    def scan(self, progress: Progress = silent) -> None:
        """Scan what is left. If it is cancelled, the next call goes on from there."""
        self.options.check()

        def report(activity: str, done: float) -> None:
            progress(activity, (self.finished_files + done) / len(self.files))

        while not self.is_finished:
            report(f"file {self.finished_files + 1:,} of {len(self.files):,}", 0)
            file = self.files[self.finished_files]
            for step, frame in scan_file(self.detector, file, self.options, self._next_frame, report):
                if isinstance(step, FileEnded):
                    self.problems += step.problems
                    self.unusual_sizes += step.cost.unusual_sizes
                    self.finished_files += 1
                    self._next_frame = 0
                elif frame:
                    self.add_picture(step, frame.pixels)
                    self._next_frame = frame.number + 1

    def add_picture(self, scanned: FrameScanned, pixels: np.ndarray) -> None:
        """One of the file that is being scanned."""
        picture = len(self.pictures)
        first_box = len(self.boxes)
        records: list[tuple[Any, ...]] = []
        for found in scanned.detections:
            if found.attributes:
                self._recognized[first_box + len(records)] = found
            class_index = self.class_names.index(found.class_name)
            records.append((picture, class_index, found.branch, found.score, (*found.box, found.angle), found.window))
        self._boxes.extend(records)
        height, width = pixels.shape[:2]
        frame, preview = (NO_FRAME, (0, 0)) if scanned.frame is None else (scanned.frame, self._keep_preview(pixels))
        self._pictures.extend([(self.finished_files, frame, width, height, first_box, len(records), *preview)])

    def file_of(self, picture: int) -> InputFile:
        return self.files[self.pictures["file"][picture]]

    def frame_of(self, picture: int) -> int | None:
        frame = int(self.pictures["frame"][picture])
        return None if frame == NO_FRAME else frame

    def boxes_of(self, picture: int) -> range:
        first, count = self.pictures[["first_box", "box_count"]][picture].item()
        return range(first, first + count)

    def detection(self, index: int) -> Detection:
        if index in self._recognized:
            return self._recognized[index]
        _, class_index, branch, score, box, window = self.boxes[index].item()
        name = self.class_names[class_index]
        return Detection(Box(*box.tolist()), score, tuple(window.tolist()), class_name=name, branch=branch)

    def preview(self, picture: int) -> np.ndarray:
        """A small copy of a frame."""
        start, length = self.pictures[["preview_start", "preview_length"]][picture].item()
        with self._previews_lock:
            self._previews.seek(start)
            jpeg = np.frombuffer(self._previews.read(length), np.uint8)
        return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))

    def pixels(self, picture: int) -> np.ndarray:
        """Read again from its file. Slow."""
        file = self.file_of(picture)
        number = self.frame_of(picture) or 0
        for frame in file.frames(number):
            return frame.pixels
        raise UserError(f"{file.location} no longer has a frame {number}. Scan it again.")

    def _keep_preview(self, pixels: np.ndarray) -> tuple[int, int]:
        scale = min(1, _PREVIEW_SIDE / max(pixels.shape[:2]))
        height, width = (max(1, round(side * scale)) for side in pixels.shape[:2])
        _, jpeg = cv2.imencode(".jpg", cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA))
        with self._previews_lock:
            return self._previews.seek(0, os.SEEK_END), self._previews.write(jpeg.tobytes())


def _renamed(files: Sequence[InputFile]) -> list[InputFile]:
    """Several inputs may use the same names and ids, so theirs are named from the folder that holds them all."""
    root = common_folder(files)
    return [
        replace(file, file_name=name_within(root, file.location), image_id=number)
        for number, file in enumerate(files, 1)
    ]
