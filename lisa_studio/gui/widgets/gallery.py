"""A scrolling grid of thumbnails. Only those in view are made."""

import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from PySide6.QtCore import (
    QModelIndex,
    QObject,
    QPersistentModelIndex,
    QPoint,
    QPointF,
    QRectF,
    QSize,
    QStringListModel,
    Qt,
    Signal,
)
from PySide6.QtGui import QContextMenuEvent, QImage, QPainter, QPaintEvent, QResizeEvent, QTransform
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from lisa_studio.boxes import Box
from lisa_studio.gui.tasks import Tasks
from lisa_studio.gui.theme import ACCENT, shades
from lisa_studio.gui.widgets.overlay import Overlay, paint_overlays, straightening
from lisa_studio.gui.widgets.text import as_html
from lisa_studio.gui.widgets.thumbnails import Crop, Thumbnails, render_crop

Index = QModelIndex | QPersistentModelIndex

_PADDING = 4  # px
_TILES_MEASURED = 50
_CROPS_KEPT = 500  # more than are ever in view
_WIDEST = 6.0  # aspects of a cell
_NARROWEST = 0.4
_NARROWEST_CAPTIONED = 0.75


@dataclass(frozen=True, eq=False)
class Tile:
    source: Path | np.ndarray  # an image file, or pixels
    box: Box | None = None  # the part to show, straightened and with some margin; by default, all
    caption: str = ""
    overlays: Sequence[Overlay] = ()  # in pixels of the source
    tip: str = ""
    data: object = None  # what the tile stands for, for whoever shows it

    @property
    def aspect(self) -> float | None:
        """Width over height, if that is known without reading a file."""
        if self.box:
            return self.box.w / self.box.h
        return self.source.shape[1] / self.source.shape[0] if isinstance(self.source, np.ndarray) else None


class Rows(QStringListModel):
    """A model with only a length and tooltips, for views whose delegate paints the rest.

    Qt keeps the length, as a list of empty strings: a layout asks for it once for every row, which is slow in Python.
    """

    def __init__(self, parent: QObject, tip_of: Callable[[int], str]) -> None:
        super().__init__(parent)
        self._tip_of = tip_of

    @property
    def count(self) -> int:
        return self.rowCount()

    def flags(self, index: Index) -> Qt.ItemFlag:
        return Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        return as_html(self._tip_of(index.row())) if role == Qt.ItemDataRole.ToolTipRole else None

    def set_count(self, count: int) -> None:
        self.setStringList([""] * count)


class Gallery(QListView):
    tile_clicked = Signal(Tile)
    tile_activated = Signal(Tile)  # by a double click or Enter
    menu_requested = Signal(Tile, QPoint)

    def __init__(self, tasks: Tasks, side: int = 96, *, margin: float = 0.25, caption_lines: int = 1) -> None:
        """Cells take the shape of the typical tile. `side` is that of a square one, in pixels, and none is taller.

        `margin` is the share of a box that is shown on each side of it.
        """
        super().__init__()
        self.tiles: Sequence[Tile] = ()
        self.side = side
        self.margin = margin
        self.caption_lines = caption_lines
        self._aspect = 1.0
        self.placeholder = ""  # shown while there are no tiles
        self._rows = Rows(self, lambda row: self.tiles[row].tip)
        self._thumbnails = Thumbnails(tasks, self)
        self._thumbnails.arrived.connect(self.viewport().update)
        self._last_painted: dict[int, Crop] = {}
        self._crop_in_memory = lru_cache(_CROPS_KEPT)(lambda tile, region, side: render_crop(tile.source, region, side))
        self.setModel(self._rows)
        self.setItemDelegate(_TileDelegate(self))
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setUniformItemSizes(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.clicked.connect(lambda index: self.tile_clicked.emit(self.tiles[index.row()]))
        self.activated.connect(lambda index: self.tile_activated.emit(self.tiles[index.row()]))

    def set_tiles(self, tiles: Sequence[Tile], *, keep_place: bool = False) -> None:
        """With `keep_place`, and as many tiles as before, the selection and the scroll position stay."""
        self.tiles = tiles
        self._crop_in_memory.cache_clear()
        if not keep_place or len(tiles) != self._rows.count:
            self._last_painted.clear()
            aspects = (tiles[row].aspect for row in range(min(len(tiles), _TILES_MEASURED)))
            self._aspect = statistics.median([aspect for aspect in aspects if aspect] or [1.0])
            self._rows.set_count(len(tiles))
            self._spread_tiles()
        self.viewport().update()

    def grow_tiles(self, tiles: Sequence[Tile]) -> None:
        """For a list that is still filling: the scroll position stays, though there are more."""
        if 0 < self._rows.count < len(tiles):
            self.tiles = tiles
            self._rows.insertRows(self._rows.count, len(tiles) - self._rows.count)
        self.set_tiles(tiles, keep_place=True)

    def set_side(self, side: int) -> None:
        self.side = side
        self._spread_tiles()

    @property
    def cell_size(self) -> QSize:
        """The room for a thumbnail."""
        aspect = min(max(self._aspect, _NARROWEST_CAPTIONED if self.caption_lines else _NARROWEST), _WIDEST)
        height = self.side / math.sqrt(max(aspect, 1))
        return QSize(round(height * aspect), round(height))

    @property
    def tile_size(self) -> QSize:
        return self.cell_size + QSize(2 * _PADDING, 2 * _PADDING + self.caption_lines * self.fontMetrics().height())

    @property
    def selected_tiles(self) -> list[Tile]:
        return [self.tiles[row] for row in sorted(index.row() for index in self.selectedIndexes())]

    def paint_over(self, painter: QPainter, tile: Tile, frame: QRectF) -> None:
        """Draw on top of a thumbnail, which fills `frame`."""

    def paint_thumbnail(self, painter: QPainter, row: int, cell: QRectF) -> None:
        tile = self.tiles[row]
        side = round(max(cell.width(), cell.height()) * self.devicePixelRatioF())
        region = painted = tile.box and self._with_margin(tile.box)
        image: QImage | None
        if isinstance(tile.source, np.ndarray):
            region = painted = region or Box(0, 0, tile.source.shape[1], tile.source.shape[0])
            image = self._crop_in_memory(tile, region, side)
        else:
            crop = Crop(tile.source, region, side)
            if self._thumbnails.get(crop) is None and self._last_painted.get(row, crop).path == crop.path:
                crop = self._last_painted.get(row, crop)  # a box that is nudged moves over its old picture meanwhile
            self._last_painted[row] = crop
            image = self._thumbnails.get(crop)
            painted = crop.region
        if image is None or image.isNull():
            painter.fillRect(cell, shades().canvas)
            return
        region = region or Box(0, 0, image.width(), image.height())
        painted = painted or region
        zoom = min(cell.width() / region.w, cell.height() / region.h)
        offset = cell.center() - QPointF(*region.centre) * zoom
        placing = QTransform(zoom, 0, 0, zoom, offset.x(), offset.y())
        to_view = straightening(region) * placing
        frame = placing.mapRect(QRectF(*region))
        painter.setClipRect(frame)
        painter.save()
        painter.setTransform(straightening(painted).inverted()[0] * to_view, combine=True)
        painter.drawImage(QRectF(*painted), image)
        painter.restore()
        paint_overlays(painter, tile.overlays, to_view, frame)
        self.paint_over(painter, tile, frame)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if (index := self.indexAt(event.pos())).isValid():
            self.menu_requested.emit(self.tiles[index.row()], event.globalPos())

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.tiles:
            with QPainter(self.viewport()) as painter:
                painter.setPen(shades().muted)
                painter.drawText(self.viewport().rect(), Qt.AlignmentFlag.AlignCenter, self.placeholder)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._spread_tiles()

    def _with_margin(self, box: Box) -> Box:
        growth = 1 + 2 * self.margin
        return Box.around(*box.centre, box.w * growth, box.h * growth, box.angle)

    def _spread_tiles(self) -> None:
        """Share the spare width among the columns. Qt keeps room for a scroll bar, whether or not there is one."""
        tile = self.tile_size
        scroll_bar = self.style().pixelMetric(QStyle.PixelMetric.PM_ScrollBarExtent, None, self)
        room = max(tile.width(), self.maximumViewportSize().width() - scroll_bar - 2 * self.frameWidth())
        self.setGridSize(QSize(room // (room // tile.width()), tile.height()))


class _TileDelegate(QStyledItemDelegate):
    def __init__(self, gallery: Gallery) -> None:
        super().__init__(gallery)
        self._gallery = gallery

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._gallery.tile_size

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        gallery = self._gallery
        size = gallery.cell_size
        cell = QRectF(option.rect.x() + _PADDING, option.rect.y() + _PADDING, size.width(), size.height())
        painter.save()
        selected = option.state & QStyle.StateFlag.State_Selected
        if selected:
            painter.fillRect(option.rect, ACCENT)
        painter.setPen("white" if selected else shades().muted)
        lines = gallery.tiles[index.row()].caption.split("\n")[: gallery.caption_lines]
        text = "\n".join(
            option.fontMetrics.elidedText(line, Qt.TextElideMode.ElideMiddle, size.width()) for line in lines
        )
        painter.drawText(
            option.rect.adjusted(0, size.height() + _PADDING + 1, 0, 0), Qt.AlignmentFlag.AlignHCenter, text
        )
        gallery.paint_thumbnail(painter, index.row(), cell)
        painter.restore()
