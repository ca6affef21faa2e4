"""Colours, icons and the style sheet, light or dark as the system is."""

from dataclasses import asdict, dataclass
from enum import Enum
from functools import cache
from pathlib import Path
from string import Template

import qtawesome
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor, QGuiApplication, QIcon, QPalette
from PySide6.QtWidgets import QApplication, QWidget


class Meaning(Enum):
    """One colour for each meaning, everywhere. From Okabe and Ito's palette for colour-blind readers."""

    TRUTH = "#3ba7e8"  # a label
    SUGGESTION = "#e69f00"  # from a model, and waiting for the user
    ACCEPTED = "#00b283"  # a detection; a window that passes; a positive
    REJECTED = "#e0591b"  # a window that fails; a mistake; a negative
    ALIGNMENT = "#cc79a7"
    FEATURE = "#f0e442"  # what a stage reads
    IGNORED = "#8d949e"

    @property
    def colour(self) -> QColor:
        return QColor(self.value)


SERIES = ("#6b7cff", "#b09a2a", "#2fb5c4", "#a86bd6", "#a9765b", "#7f8c99")
"""For things that only need telling apart, such as runs on one plot."""

ACCENT = "#4f63e8"
_ICON_GREY = "#7c8594"  # readable on both backgrounds, so icons outlive a change of theme
_ICON_SIZE = QSize(96, 96)  # the largest that is shown, at display scale 2
_STYLED = "styled"  # a property of windows


@dataclass(frozen=True)
class Shades:
    window: str
    panel: str  # lists, fields, plots and cards
    canvas: str  # behind images
    line: str
    text: str
    muted: str
    disabled: str
    hover: str
    selected: str


LIGHT = Shades("#f4f5f7", "#ffffff", "#dfe2e7", "#d5d9e0", "#1d222b", "#626b7a", "#a3aab5", "#e8eaef", "#dde2fc")
DARK = Shades("#1e2127", "#272b33", "#131519", "#3a404b", "#e4e7ec", "#9aa3b1", "#626b7a", "#323741", "#333c6b")


def shades() -> Shades:
    """The greys in use now."""
    return DARK if QGuiApplication.palette().window().color().lightnessF() < 0.5 else LIGHT


@cache
def icon(name: str, colour: str = _ICON_GREY) -> QIcon:
    """A Material Design icon by its name, such as "play" or "folder-open-outline"."""
    glyph = qtawesome.icon(f"mdi6.{name}", color=colour, color_disabled=(_ICON_GREY, 80))
    drawn = QIcon()  # the glyph would be drawn again, in Python, at every repaint
    for mode in (QIcon.Mode.Normal, QIcon.Mode.Selected, QIcon.Mode.Disabled):
        drawn.addPixmap(glyph.pixmap(_ICON_SIZE, mode), mode)
    return drawn


def follow_system_theme(application: QApplication) -> None:
    def follow(scheme: Qt.ColorScheme) -> None:
        apply_theme(application, DARK if scheme == Qt.ColorScheme.Dark else LIGHT)

    application.setStyle("Fusion")
    follow(application.styleHints().colorScheme())
    application.styleHints().colorSchemeChanged.connect(follow)


def apply_theme(application: QApplication, chosen: Shades) -> None:
    role = QPalette.ColorRole
    palette = QPalette(QColor(chosen.panel), QColor(chosen.window))
    for colour, roles in (
        (chosen.panel, (role.Base, role.ToolTipBase)),
        (chosen.window, (role.AlternateBase,)),
        (chosen.text, (role.Text, role.WindowText, role.ButtonText, role.ToolTipText)),
        (chosen.muted, (role.PlaceholderText,)),
        (ACCENT, (role.Highlight, role.Accent, role.Link)),
        ("white", (role.HighlightedText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(chosen.disabled))
    application.setPalette(palette)
    for window in application.topLevelWidgets():
        if window.property(_STYLED):
            style(window)


def style(window: QWidget) -> None:
    """Give a window, and all that it owns, the style sheet of the theme in use and of any later one.

    With the sheet on the application, Qt restyles each part of a workspace at every level of nesting as it is built,
    which takes as long again as the building.
    """
    sheet = Template(Path(__file__).with_name("theme.qss").read_text(encoding="utf-8"))
    window.setProperty(_STYLED, True)
    window.setStyleSheet(sheet.substitute(asdict(shades()), accent=ACCENT, warning=Meaning.REJECTED.value))
