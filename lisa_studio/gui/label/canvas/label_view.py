"""Paints an image with its labels, what the model makes of it, and the aids for placing a box."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QImage, QPainter, QPixmap

from lisa_studio.boxes import Box, Point
from lisa_studio.gui.label.canvas.loupe import LoupeAim, paint_loupe
from lisa_studio.gui.label.canvas.marks import (
    overlay_of,
    paint_grips,
    paint_onion_skin,
    paint_outline,
    paint_region,
    paint_turn_handle,
)
from lisa_studio.gui.label.geometry import HEAD, contains, handle_point
from lisa_studio.gui.label.state import LabelState
from lisa_studio.gui.session import Session
from lisa_studio.gui.theme import Meaning, shades
from lisa_studio.gui.widgets.image_view import ImageView
from lisa_studio.gui.widgets.overlay import Overlay, paint_overlays
from lisa_studio.labels import Label
from lisa_studio.overlap import intersections

_REACH = 6  # px on the screen, within which a handle is gripped
_STALK = 22  # px on the screen, from a box to the handle that turns it


class LabelView(ImageView):
    """What holds still is painted once and kept, so a drag costs the same among 500 boxes as among five."""

    def __init__(self, session: Session, state: LabelState) -> None:
        super().__init__()
        self.session = session
        self.state = state
        self.from_centre = False
        self.cursor_position: QPointF | None = None
        self.loupe_aim: LoupeAim | None = None
        self.onion_skin: QImage | None = None
        self._detections: Sequence[Box] = ()
        self._hint: tuple[int, Box] | None = None
        self._previewed: dict[int, Label] = {}
        self._backdrop = QPixmap()
        self._backdrop_shows: tuple | None = None
        state.changed.connect(self._show_labels)
        state.selection_changed.connect(self.update)
        self._show_labels()

    @property
    def reach(self) -> float:
        return _REACH / self.zoom

    def label_at(self, point: Point) -> Label | None:
        """The smallest box around the point, or else one that it just misses."""
        near = [label for label in self.state.labels.values() if contains(label.box, point, self.reach)]
        return min(near, key=lambda label: (not contains(label.box, point), label.box.area), default=None)

    def overlay_at(self, point: QPointF) -> Overlay | None:
        """A label comes before the detection that lies on it. A complete region comes last, with its box as data."""
        if label := self.label_at((point.x(), point.y())):
            return overlay_of(label, self.state.classes)
        regions = (each.box for each in self.state.complete_regions if contains(each.box, (point.x(), point.y())))
        return super().overlay_at(point) or next((Overlay(box, data=box) for box in regions), None)

    def turn_handle(self, labels: list[Label]) -> Point | None:
        """Only a single box has one, and not in an upright class, where it would be in the way."""
        if len(labels) == 1 and self.state.turns(labels[0].class_name):
            return handle_point(labels[0].box, HEAD, _STALK / self.zoom)
        return None

    def touches_image(self, box: Box) -> bool:
        return bool(self.picture and intersections(box, [(0, 0, self.picture.width, self.picture.height)]).any())

    def set_tone(self, brightness: float, contrast: float) -> None:
        """Both from -1 to 1. For display only."""
        levels = (np.linspace(0, 1, 256) ** 3**-brightness - 0.5) * 4**contrast + 0.5
        self.tone = np.round(255 * levels.clip(0, 1)).astype(np.uint8) if brightness or contrast else None
        self._backdrop_shows = None
        self.update()

    def set_detections(self, boxes: Sequence[Box]) -> None:
        self._detections = boxes
        self._show_labels()

    def set_hint(self, hint: tuple[int, Box] | None) -> None:
        """A box to propose, after the id of its image."""
        self._hint = hint
        self._show_labels()

    def preview(self, labels: list[Label], loupe_aim: LoupeAim | None) -> None:
        """Show these in place of the stored labels with the same ids."""
        before = self._previewed
        self._previewed = {label.id: label for label in labels}
        self.loupe_aim = loupe_aim
        if before.keys() != self._previewed.keys():
            self._show_labels()
        self.update()

    def paint_backdrop(self, painter: QPainter) -> None:
        ratio = self.devicePixelRatioF()
        shows = self.picture, self.to_view, self.size(), ratio, shades()
        if shows != self._backdrop_shows:
            if self._backdrop.size() != self.size() * ratio:  # new memory is slow to write to
                self._backdrop = QPixmap(self.size() * ratio)
            self._backdrop_shows = shows
            self._backdrop.setDevicePixelRatio(ratio)
            with QPainter(self._backdrop) as kept:
                super().paint_backdrop(kept)
                if self.picture:
                    self._paint_outlines(kept, self.overlays)
                    for box in {region.box for region in self.state.complete_regions}:
                        paint_region(kept, box, self.to_view)
        painter.drawPixmap(0, 0, self._backdrop)

    def paint_over(self, painter: QPainter) -> None:
        to_view = self.to_view
        edited = list(self._previewed.values()) or self.state.selected
        if self.onion_skin and len(edited) == 1 and edited[0].class_name == self.session.class_name:
            paint_onion_skin(painter, self.onion_skin, edited[0].box, to_view)
        moving = [overlay_of(label, self.state.classes) for label in self._previewed.values()]
        paint_overlays(painter, moving, to_view, QRectF(self.rect()), captions=False)
        self._paint_outlines(painter, moving)
        if handle := self.turn_handle(edited):
            paint_turn_handle(painter, edited[0].box, handle, to_view)
        for label in edited:
            paint_grips(painter, label.box, to_view, on_edges=len(edited) == 1)
        if self.loupe_aim:
            paint_loupe(painter, self, self.loupe_aim, [*self.overlays, *moving])

    def _paint_outlines(self, painter: QPainter, overlays: Sequence[Overlay]) -> None:
        for overlay in overlays:
            if isinstance(overlay.data, Label) and overlay.data.outline:
                paint_outline(painter, overlay.data, overlay.tint, self.to_view)

    def _show_labels(self) -> None:
        state = self.state
        if state.whole_class:
            return
        taken = {label.box for label in state.labels.values()}  # by suggestions, pending or accepted
        hints = [box for image_id, box in filter(None, [self._hint]) if image_id == self.session.image_id]
        self._backdrop_shows = None
        self.set_overlays(
            [Overlay(box, Meaning.ACCEPTED, thin=True) for box in self._detections if box not in taken]
            + [overlay_of(label, state.classes) for label in state.labels.values() if label.id not in self._previewed]
            + [Overlay(box, Meaning.SUGGESTION) for box in (*state.moves.values(), *hints)]
        )
