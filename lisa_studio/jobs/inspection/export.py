"""A trace as JSON or CSV, and its playback as a GIF."""

import csv
import io
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from lisa_studio.engine.detection.trace import Trace
from lisa_studio.formats.files import atomic_path
from lisa_studio.progress import Progress, silent

_STAGE_KEYS = ("value", "bin", "confidence", "threshold", "accumulated", "applied")
_PALETTE_FRAMES = 4
_PALETTE_COLOURS = 255  # leaves one for "as in the frame before"


def stage_rows(trace: Trace) -> list[dict[str, Any]]:
    arrays = trace.values, trace.bins, trace.confidences, trace.thresholds, trace.accumulated, trace.applied
    return [dict(zip(_STAGE_KEYS, row, strict=True)) for row in zip(*(array.tolist() for array in arrays), strict=True)]


def as_json(trace: Trace) -> str:
    summary = {"accepted": trace.accepted, "bbox": trace.box, "score": trace.score, "start": trace.start}
    return json.dumps({**summary, "stages": stage_rows(trace)})


def as_csv(trace: Trace) -> str:
    """One row for each stage, with the alignments spread over three columns each."""
    alignments = [f"{key}_{part}" for key in _STAGE_KEYS[-2:] for part in ("dx", "dy", "scale")]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["stage", *_STAGE_KEYS[:-2], *alignments])
    for stage, row in enumerate(stage_rows(trace), 1):
        *numbers, accumulated, applied = row.values()
        writer.writerow([stage, *numbers, *accumulated, *applied])
    return text.getvalue()


def write_gif(path: Path, frames: Sequence[np.ndarray], seconds: Sequence[float], progress: Progress = silent) -> None:
    """Write RGB frames of one size as a loop. They share one palette, so that only what changes is stored."""
    sample = np.vstack([frames[index] for index in np.linspace(0, len(frames) - 1, _PALETTE_FRAMES, dtype=int)])
    palette = Image.fromarray(sample).quantize(_PALETTE_COLOURS, Image.Quantize.MAXCOVERAGE)
    images = []
    for done, frame in enumerate(frames):
        progress("Writing the GIF", done / len(frames))
        images.append(Image.fromarray(frame).quantize(palette=palette, dither=Image.Dither.NONE))
    with atomic_path(path) as temporary:
        durations = [round(1000 * each) for each in seconds]
        images[0].save(temporary, "GIF", save_all=True, append_images=images[1:], duration=durations, loop=0)
