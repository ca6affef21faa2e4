"""Short ways to make buttons and layouts."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QDoubleSpinBox,
    QHBoxLayout,
    QLayout,
    QMenu,
    QPushButton,
    QScrollArea,
    QSlider,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from lisa_studio.gui import theme
from lisa_studio.gui.widgets.text import as_caption, as_html

Layout = TypeVar("Layout", bound=QBoxLayout)

STRETCH = None
"""In a row or a column, the empty space."""


def button(
    text: str, on_click: Callable[[], object], *, icon: str = "", tip: str = "", primary: bool = False
) -> QPushButton:
    made = QPushButton(as_caption(text))
    made.setToolTip(as_html(tip))
    made.setProperty("role", "primary" if primary else "")
    if icon:
        made.setIcon(theme.icon(icon, "white") if primary else theme.icon(icon))
    made.clicked.connect(lambda: on_click())
    return made


def menu_button(icon: str, tip: str, menu: QMenu) -> QToolButton:
    made = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
    made.setAccessibleName(tip)
    made.setToolTip(tip)
    made.setIcon(theme.icon(icon))
    made.setMenu(menu)
    return made


def slider(least: int, most: int, value: int) -> QSlider:
    made = QSlider(Qt.Orientation.Horizontal)
    made.setRange(least, most)
    made.setValue(value)
    return made


def number_field(least: float, most: float, name: str) -> QDoubleSpinBox:
    """It reports a number once it has been typed in full."""
    made = QDoubleSpinBox(minimum=least, maximum=most)
    made.setKeyboardTracking(False)
    made.setAccessibleName(name)
    return made


def row(*parts: QWidget | QLayout | None, margin: int = 0, spacing: int = 6) -> QHBoxLayout:
    return _filled(QHBoxLayout(), parts, margin, spacing)


def column(*parts: QWidget | QLayout | None, margin: int = 0, spacing: int = 6) -> QVBoxLayout:
    return _filled(QVBoxLayout(), parts, margin, spacing)


def panel(layout: QLayout) -> QWidget:
    """A layout as a widget, for splitters, tabs and stacks."""
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def scrolling(*parts: QWidget | QLayout) -> QScrollArea:
    """A column that scrolls when it is too tall."""
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QScrollArea.Shape.NoFrame)
    area.setWidget(panel(column(*parts, STRETCH, spacing=10)))
    return area


def _filled(layout: Layout, parts: tuple[QWidget | QLayout | None, ...], margin: int, spacing: int) -> Layout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout
