"""Starts the window."""

import os
import signal
from functools import partial
from pathlib import Path

from lisa_studio.bundled import RESOURCES
from lisa_studio.errors import UserError
from lisa_studio.gui.display import why_no_window
from lisa_studio.gui.requests import Request
from lisa_studio.jobs.training.warm_up import start_warm_up


def run(path: Path | None = None, *, workspace: str | None = None, request: Request | None = None) -> int:
    """Show the window until it is closed, and return the exit status.

    `path` is a project or a folder of images. The window starts on `workspace`, or on the one that `request` is for.
    """
    if problem := why_no_window():
        raise UserError(problem)
    start_warm_up()
    from PySide6.QtCore import QSettings, QTimer
    from PySide6.QtGui import QIcon
    from PySide6.QtWidgets import QApplication

    from lisa_studio.gui import theme
    from lisa_studio.gui.shell.main_window import MainWindow
    from lisa_studio.gui.transfer.crashes import reporting_exceptions

    forget_opencv_qt()
    application = QApplication(["lisa-studio"])
    application.setApplicationName("LISA Studio")
    theme.follow_system_theme(application)
    application.setWindowIcon(QIcon(str(RESOURCES / "icon.svg")))
    window = MainWindow(QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "lisa-studio", "window"))
    window.show()

    def arrive() -> None:
        if request:
            window.session.request(request)
        elif workspace:
            window.visit(workspace)
        window.session.tasks.turns.call(window.preload)  # it would slow what the user is waiting for

    QTimer.singleShot(0, partial(window.opener.open, path, arrive) if path else arrive)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Qt's loop would swallow Ctrl+C, and every edit is stored already
    with reporting_exceptions(window):
        return application.exec()


def forget_opencv_qt() -> None:
    """Importing OpenCV points these at its own Qt 5, whose plugins ours cannot load."""
    for name in ("QT_QPA_PLATFORM_PLUGIN_PATH", "QT_QPA_FONTDIR"):
        if "cv2" in Path(os.environ.get(name, "")).parts:
            del os.environ[name]
