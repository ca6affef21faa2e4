"""A trace in plain words."""

import numpy as np

from lisa_studio.engine.detection.channels import CHANNEL_NAMES, PLANE_CHANNELS
from lisa_studio.engine.detection.trace import Trace
from lisa_studio.jobs.inspection.playback import apply_stages
from lisa_studio.jobs.inspection.subject import Subject, Window

_LEAST_MOVE = 0.05  # px; a smaller one would be printed as 0.0
_LEAST_GROWTH = 0.005


def verdict(trace: Trace) -> str:
    if trace.accepted:
        return f"Accepted, confidence {trace.score:.2f}"
    return f"Rejected at stage {len(trace):,}, by {amount(margin_of(trace))}"


def margin_of(trace: Trace) -> float:
    """How much confidence a rejected window lacked."""
    return float(trace.thresholds[-1] - trace.score)


def amount(number: float) -> str:
    """Two decimals, or as many as it takes not to look like zero."""
    return f"{number:.2f}" if number >= 0.01 else np.format_float_positional(number, 1, fractional=False, trim="-")


def channels_of(trace: Trace, stage: int) -> tuple[str, str]:
    """The names of the channels that boxes A and B of a stage read."""
    first, second = PLANE_CHANNELS[trace.cascade.features[stage - 1, :, 0]]
    return CHANNEL_NAMES[first], CHANNEL_NAMES[second]


def describe(trace: Trace, stage: int) -> str:
    """One sentence on what has just happened."""
    if stage == 0:
        return (
            "The window starts with a confidence of 0; each stage will compare two small boxes, A and B, and look up "
            "in one table both how much more to believe in the object and where it really is."
        )
    before, after = trace.states["confidence"][stage - 1 : stage + 1]
    change = f"{'raises' if after > before else 'lowers'} the confidence by {amount(abs(after - before))} to"
    effect = "leaves the confidence at" if after == before else change
    return f"{_reading(trace, stage)}, which {effect} {after:.2f}{_consequence(trace, stage)}."


def aftermath(subject: Subject, window: Window) -> str:
    """What the scan made of an accepted window, which is not yet a detection. Empty for any other window."""
    if (group := subject.group_of(window)) is None:
        return ""
    findings = subject.findings
    others, score = int((findings.groups.group_of_hit == group).sum()) - 1, findings.groups.scores[group]
    box = f"Merged with {others} more, its box" if others else "Its box"
    if not findings.in_range[group]:
        return f"{box} is outside the size range, and is dropped."
    if score < subject.model.threshold:
        return f"{box} scores {score:.2f}, and is dropped: a detection needs {subject.model.threshold:.2f}."
    return f"{box} scores {score:.2f}, and is a detection."


def _reading(trace: Trace, stage: int) -> str:
    value = trace.values[stage - 1]
    relation = "higher than" if value > 0 else "lower than" if value < 0 else "the same as"
    first, second = channels_of(trace, stage)
    if first == second:
        return f"In {first}, box A reads {relation} box B"
    return f"Box A ({first}) reads {relation} box B ({second})"


def _consequence(trace: Trace, stage: int) -> str:
    if stage == len(trace):
        if trace.accepted:
            return "; that was the last stage, so the window is accepted"
        return f"; that is {amount(margin_of(trace))} under the threshold, so the window is rejected"
    if stage in apply_stages(trace):
        move = _move(trace, trace.applied, stage)
        return f"; the estimate is now applied, and the features still to come {f'move {move}' if move else 'stay'}"
    move = _move(trace, trace.accumulated, stage)
    return f", and nudges the estimate {move}" if move else ""


def _move(trace: Trace, alignments: np.ndarray, stage: int) -> str:
    """How far a stage took the box, such as "1.5 px left and 3% outward"; empty if nowhere."""
    step = alignments[stage - 1] - (alignments[stage - 2] if stage > 1 else (0, 0, 1))
    window = trace.cascade.window
    right, down = step[:2] * (window.width, window.height) * trace.pixel_size
    parts = [
        f"{abs(distance):.1f} px {names[int(distance > 0)]}"
        for distance, names in ((right, ("left", "right")), (down, ("up", "down")))
        if abs(distance) >= _LEAST_MOVE
    ]
    if abs(step[2]) > _LEAST_GROWTH:
        parts.append(f"{abs(step[2]):.0%} {'outward' if step[2] > 0 else 'inward'}")
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
