"""Relink: lists the images whose files have gone, and looks for them in a folder."""

from pathlib import Path

from PySide6.QtWidgets import QFormLayout, QWidget

from lisa_studio.gui.session import Session
from lisa_studio.gui.transfer.path_field import PathField
from lisa_studio.gui.transfer.report_dialog import ReportDialog
from lisa_studio.gui.widgets.controls import column
from lisa_studio.gui.widgets.text import counted
from lisa_studio.progress import Progress
from lisa_studio.project import Project

_NAMES_SHOWN = 500


class RelinkDialog(ReportDialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, session, "Find missing images", "Search")
        self.folder = PathField("The folder they were moved to, or one above it")
        self.dismiss.setText("Close")
        form = QFormLayout()
        form.addRow("&Look in", self.folder)
        self.setLayout(column(form, self.report, self.busy, self.buttons, margin=14, spacing=10))
        self._search(None)

    def act(self) -> None:
        self._search(self.folder.path)

    def _search(self, folder: Path | None) -> None:
        project = self._session.project
        self.say("Looking…", busy=True)
        self._session.tasks.start(
            lambda progress: _relink(project, folder, progress),
            self._show,
            key=self,
            on_error=lambda message: self.say(message, ready=True),
        )

    def _show(self, result: tuple[str, list[str]]) -> None:
        outcome, missing = result
        state = (
            f"Missing, with their labels kept: {counted(len(missing), 'image')}." if missing else "No image is missing."
        )
        names = [*missing[:_NAMES_SHOWN], *(["…"] if missing[_NAMES_SHOWN:] else [])]
        self.say(outcome, state, "\n".join(names), ready=bool(missing))


def _relink(project: Project, folder: Path | None, progress: Progress) -> tuple[str, list[str]]:
    """What the search did, and the paths that are still missing."""
    outcome = f"Found {counted(project.images.relink(folder), 'image')}." if folder else ""
    project.images.check_files(progress)
    return outcome, [str(entry.path) for entry in project.images.all() if entry.missing]
