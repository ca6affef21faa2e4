"""A detector checks the labels, and lists the likeliest faults first."""

import math
from collections.abc import Iterator

import numpy as np

from lisa_studio.detector import EVERY_BOX, Detector
from lisa_studio.engine.boxes import Box, ious
from lisa_studio.formats.labels import LabelledImage, LabelSet
from lisa_studio.jobs.findings import Fault, Finding
from lisa_studio.jobs.readable import readable
from lisa_studio.jobs.snap import snap
from lisa_studio.jobs.suggest import SAME_OBJECT_IOU, as_suggestions, score_scale, unlabelled
from lisa_studio.progress import Progress, silent

MIN_MOVE = 0.04  # of the box's size; less is within the alignment's own error
CLEAR_MOVE = 0.1  # a move of this much is as likely a fault as not
MIN_SUSPICION = 0.1


def displacement(box: Box, moved: Box) -> float:
    """How far its centre went and half of how much it grew, as a share of its size. Its shape does not count."""
    (x, y), (new_x, new_y) = box.centre, moved.centre
    growth = math.log(moved.w * moved.h / (box.w * box.h)) / 2
    return math.hypot((new_x - x) / box.w, (new_y - y) / box.h, growth / 2)


def audit(
    detector: Detector, labels: LabelSet, class_name: str, progress: Progress = silent
) -> tuple[list[Finding], list[str]]:
    """The findings, likeliest first, and a message for each image that could not be read.

    Images that nobody has worked on are left to suggestions.
    """
    images = [image for image in labels.images if image.objects(class_name) or class_name in image.complete]
    findings, unreadable = list[Finding](), list[str]()
    for image, pixels in readable(images, unreadable, progress):
        findings += _audit_image(detector, image, pixels, class_name)
    findings = [finding for finding in findings if finding.suspicion >= MIN_SUSPICION]
    return sorted(findings, key=lambda finding: -finding.suspicion), unreadable


def _audit_image(detector: Detector, image: LabelledImage, pixels: np.ndarray, class_name: str) -> Iterator[Finding]:
    def likelihood(score: float) -> float:
        """That an object is there: a half at the operating point."""
        return float(0.5 + np.tanh((score - detector.model.threshold) / score_scale(detector)) / 2)

    pyramid, objects = detector.prepare(pixels), image.objects(class_name)
    detections = detector.detect(pyramid, threshold=EVERY_BOX)
    found_boxes = [found.box for found in detections]
    for label, snapped in zip(objects, snap(detector, pyramid, [label.box for label in objects]), strict=True):
        move = displacement(label.box, snapped.box)
        is_found = (ious(label.box, found_boxes) >= SAME_OBJECT_IOU).any()
        if not is_found:
            yield Finding(Fault.REJECTED, image, label, (1 - likelihood(snapped.score)) / 2)
        elif move >= MIN_MOVE:
            yield Finding(Fault.MISPLACED, image, label, move**2 / (move**2 + CLEAR_MOVE**2), snapped.box)
    accepted = [label for label in image.labels if not label.is_suggestion]
    for suggestion in unlabelled(as_suggestions(detections, class_name), accepted):
        yield Finding(Fault.UNLABELLED, image, suggestion, likelihood(suggestion.score or 0))
