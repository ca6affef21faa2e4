"""Detections drawn onto a copy of their image, without Qt."""

from collections.abc import Iterable

import cv2
import numpy as np

from lisa_studio.detector import Detection

GREEN = (131, 178, 0)  # BGR; the window's colour for a detection
BLACK = (0, 0, 0)
FONT = cv2.FONT_HERSHEY_SIMPLEX
FONT_SCALE = 0.42
PADDING = 3
PLAIN_SIDE = 900  # lines and text grow with images larger than this


def draw_detections(image: np.ndarray, detections: Iterable[Detection]) -> np.ndarray:
    """A BGR copy of `image` with each box, its attributes and its score. Earlier detections lie on top."""
    drawn = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image.copy()
    zoom = max(1, max(image.shape) / PLAIN_SIDE)
    for found in reversed(list(detections)):
        x, y, w, h = map(round, found.box)
        cv2.rectangle(drawn, (x, y, w, h), GREEN, round(2 * zoom))
        values = (f"{value:.3g}" if isinstance(value, float) else str(value) for value in found.attributes.values())
        _draw_caption(drawn, "  ".join([*values, f"{found.score:.1f}"]), x, y, zoom)
    return drawn


def _draw_caption(image: np.ndarray, text: str, x: int, y: int, zoom: float) -> None:
    """Above (x, y), or as near as the image's borders allow."""
    scale, stroke, padding = FONT_SCALE * zoom, round(zoom), round(PADDING * zoom)
    width, height = (side + 2 * padding for side in cv2.getTextSize(text, FONT, scale, stroke)[0])
    left, top = max(0, min(x - stroke, image.shape[1] - width)), max(0, y - height)
    cv2.rectangle(image, (left, top, width, height), GREEN, cv2.FILLED)
    cv2.putText(image, text, (left + padding, top + height - padding), FONT, scale, BLACK, stroke, cv2.LINE_AA)
