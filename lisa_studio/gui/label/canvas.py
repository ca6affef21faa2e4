"""The image that is being labelled. It paints, and passes the mouse on to the current tool."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QFocusEvent, QImage, QKeyEvent, QMouseEvent, QPainter

from lisa_studio.engine.boxes import Box, intersections
from lisa_studio.formats.labels import Label
from lisa_studio.gui.label.editor import Editor
from lisa_studio.gui.label.geometry import HANDLES, Point, handle_point
from lisa_studio.gui.label.loupe import paint_loupe
from lisa_studio.gui.label.nudging import Nudger
from lisa_studio.gui.label.painting import overlay_of, paint_crosshair, paint_grip, paint_outline
from lisa_studio.gui.label.tools import EditTool, Mouse, Tool
from lisa_studio.gui.session import Session
from lisa_studio.gui.theme import Meaning
from lisa_studio.gui.widgets.image_view import ImageView
from lisa_studio.gui.widgets.overlay import Overlay
from lisa_studio.gui.widgets.picture import Picture

_REACH = 6  # px on the screen, within which a handle is gripped
_LOUPE_LINGER_MS = 1500
_ONION_OPACITY = 0.5


class Canvas(ImageView):
    def __init__(self, session: Session, editor: Editor) -> None:
        super().__init__()
        self.session, self.editor, self._pool = session, editor, editor.pool
        self.tool: Tool = EditTool(self)
        self.from_centre = False
        self.cursor_position: QPointF | None = None
        self.loupe_point: Point | None = None
        self.onion_skin: QImage | None = None
        self._detections: Sequence[Box] = ()
        self._hint: tuple[int, Box] | None = None
        self._previewed: dict[int, Label] = {}
        self._stored_overlays: dict[int, Overlay] = {}
        self._found_overlays: list[Overlay] = []
        self._tool_pressed_at: QPointF | None = None
        self._dragged = self._space_held = False
        self._nudger = Nudger(editor)
        self._loupe_timer = QTimer(self, singleShot=True, interval=_LOUPE_LINGER_MS)
        self._loupe_timer.timeout.connect(self._end_preview)
        self.setMouseTracking(True)
        self._pool.changed.connect(self._show_labels)
        self._pool.selection_changed.connect(self.update)
        self._show_labels()

    @property
    def reach(self) -> float:
        return _REACH / self.zoom

    def show_picture(self, picture: Picture | None) -> None:
        self.cancel()
        self.set_image(picture)

    def set_tool(self, tool: Tool) -> None:
        self.cancel()
        self.tool = tool

    def set_tone(self, brightness: float, contrast: float) -> None:
        """Both from -1 to 1. For display only."""
        levels = (np.linspace(0, 1, 256) ** 3**-brightness - 0.5) * 4**contrast + 0.5
        self.tone = np.round(255 * levels.clip(0, 1)).astype(np.uint8) if brightness or contrast else None
        self.update()

    def set_detections(self, boxes: Sequence[Box]) -> None:
        self._detections = boxes
        self._show_labels()

    def set_hint(self, hint: tuple[int, Box] | None) -> None:
        """A box to propose, after the id of its image."""
        self._hint = hint
        self._end_preview()

    def cancel(self) -> None:
        self._tool_pressed_at = None
        self.tool.cancel()
        self._end_preview()

    def preview(self, labels: list[Label], loupe_point: Point | None) -> None:
        """Show these in place of the stored labels with the same ids."""
        self._previewed, self.loupe_point = {label.id: label for label in labels}, loupe_point
        shown = self._stored_overlays | {label.id: overlay_of(label, self._pool.classes) for label in labels}
        hints = [self._hint[1]] if self._hint and self._hint[0] == self.session.image_id else []
        proposed = [Overlay(box, Meaning.SUGGESTION) for box in (*self._pool.moves.values(), *hints)]
        self.set_overlays([*self._found_overlays, *shown.values(), *proposed])

    def label_at(self, point: Point) -> Label | None:
        """The smallest box around the point, or else one that it just misses."""
        labels = self._pool.labels.values()
        for margin in (0, self.reach):
            around = [
                label
                for label in labels
                if -margin <= point[0] - label.box.x <= label.box.w + margin
                and -margin <= point[1] - label.box.y <= label.box.h + margin
            ]
            if around:
                return min(around, key=lambda label: label.box.w * label.box.h)
        return None

    def overlay_at(self, point: QPointF) -> Overlay | None:
        """A label comes before the detection that lies on it."""
        label = self.label_at((point.x(), point.y()))
        return self._stored_overlays[label.id] if label else super().overlay_at(point)

    def click_select(self, mouse: Mouse) -> None:
        label = self.label_at(mouse.point)
        clicked = {label.id} if label else set()
        self._pool.select(
            sorted(clicked.symmetric_difference(self._pool.selection if mouse.shift or mouse.control else ()))
        )

    def touches_image(self, box: Box) -> bool:
        return bool(self.picture and intersections(box, (0, 0, self.picture.width, self.picture.height)).any())

    def paint_over(self, painter: QPainter) -> None:
        to_view, shown = self.to_view, self._pool.labels | self._previewed
        edited = list(self._previewed.values()) or self._pool.selected
        for label in shown.values():
            if label.outline:
                paint_outline(painter, label, overlay_of(label, self._pool.classes).tint, to_view)
        if self.onion_skin and len(edited) == 1 and edited[0].class_name == self.session.class_name:
            painter.setOpacity(_ONION_OPACITY)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(to_view.mapRect(QRectF(*edited[0].box)), self.onion_skin)
            painter.setOpacity(1)
        for label in edited:
            for handle in HANDLES if len(edited) == 1 else (handle for handle in HANDLES if all(handle)):
                paint_grip(painter, to_view.map(QPointF(*handle_point(label.box, handle))))
        self.tool.paint(painter)
        if self.cursor_position is not None and self.cursor().shape() == Qt.CursorShape.CrossCursor:
            paint_crosshair(painter, self.cursor_position, QRectF(self.rect()))
        if self.loupe_point:
            paint_loupe(painter, self, QPointF(*self.loupe_point))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton or self._space_held:
            super().mousePressEvent(event)
        elif self.picture:
            self._loupe_timer.stop()
            self._tool_pressed_at, self._dragged = event.position(), False
            self.tool.press(self._mouse(event))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.cursor_position = event.position()
        super().mouseMoveEvent(event)
        if self._tool_pressed_at is not None:
            self._dragged |= self.has_dragged(self._tool_pressed_at, event.position())
            self.tool.drag(self._mouse(event))
        elif not self._space_held:
            self.setCursor(self.tool.cursor_at(self._mouse(event).point))
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if self._tool_pressed_at is not None and event.button() == Qt.MouseButton.LeftButton:
            self._tool_pressed_at = None
            self._end_preview()
            self.tool.release(self._mouse(event))

    def leaveEvent(self, event: QEvent) -> None:
        self.cursor_position = None
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space:
            self._hold_space(True)
        elif self.picture and (handle := self._nudger.press(event)):
            self.preview([], handle_point(self._pool.selected[0].box, handle))
            self._loupe_timer.start()
        else:
            event.ignore()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and not event.isAutoRepeat():
            self._hold_space(False)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._hold_space(False)

    def _hold_space(self, held: bool) -> None:
        self._space_held = held
        self.setCursor(Qt.CursorShape.OpenHandCursor if held else Qt.CursorShape.CrossCursor)

    def _mouse(self, event: QMouseEvent) -> Mouse:
        point, held = self.to_image(event.position()), event.modifiers()
        shift, control = held & Qt.KeyboardModifier.ShiftModifier, held & Qt.KeyboardModifier.ControlModifier
        return Mouse((point.x(), point.y()), bool(shift), bool(control), self._dragged)

    def _end_preview(self) -> None:
        self.preview([], None)

    def _show_labels(self) -> None:
        if not self._pool.whole_class:
            self._stored_overlays = {
                label.id: overlay_of(label, self._pool.classes) for label in self._pool.labels.values()
            }
            taken = {label.box for label in self._pool.labels.values()}  # as suggestions, or accepted since
            self._found_overlays = [
                Overlay(box, Meaning.ACCEPTED, thin=True) for box in self._detections if box not in taken
            ]
            self.preview(list(self._previewed.values()), self.loupe_point)
