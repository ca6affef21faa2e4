"""A trace as JSON or CSV."""

import csv
import io
import json
from typing import Any

from lisa_studio.engine.detection.trace import Trace

_STAGE_KEYS = ("value", "bin", "confidence", "threshold", "accumulated", "applied")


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
