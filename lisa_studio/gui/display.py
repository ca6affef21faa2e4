"""Finds out whether a window can open. Qt itself aborts the process when it cannot."""

import ctypes
import os
import sys
from importlib.util import find_spec
from pathlib import Path

from lisa_studio.errors import missing_library

_UNSEEN_PLATFORMS = ("offscreen", "minimal")


def has_display() -> bool:
    """Whether a person would see a window, if one were opened."""
    return _platform() not in _UNSEEN_PLATFORMS and why_no_window() is None


def why_no_window() -> str | None:
    """The cause and its remedy, or None if Qt can start."""
    if sys.platform != "linux":
        return None
    platform = _platform() or ("wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb")
    on_x11 = platform == "xcb"
    if on_x11 and not os.environ.get("DISPLAY"):
        return "There is no display to open the window on; run this on a desktop, or see --help for the commands."
    try:
        _load_qt_library("plugins/platforms/libqxcb.so" if on_x11 else "lib/libQt6Gui.so.6")
    except OSError as error:
        return missing_library(error)
    if on_x11 and not _x_server_answers():
        return f"The display {os.environ['DISPLAY']} does not answer; set DISPLAY to that of a running desktop."
    return None


def _platform() -> str:
    """The first Qt platform that the environment asks for, without its options."""
    return os.environ.get("QT_QPA_PLATFORM", "").split(";")[0].split(":")[0]


def _load_qt_library(name: str) -> None:
    """Load a library that PySide6's wheel brings. A Qt installed by the system has its own dependencies met."""
    package = find_spec("PySide6")
    if package and package.origin and (library := Path(package.origin).parent / "Qt" / name).exists():
        ctypes.CDLL(str(library))


def _x_server_answers() -> bool:
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    failed = xcb.xcb_connection_has_error(connection)
    xcb.xcb_disconnect(connection)
    return not failed
