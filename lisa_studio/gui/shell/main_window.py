"""The main window: a rail of workspaces, each built at its first visit."""

import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from pathlib import Path

import shiboken6
from PySide6.QtCore import QSettings, QSize, Qt
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QToolBar

from lisa_studio.gui import theme
from lisa_studio.gui.requests import Request
from lisa_studio.gui.session import Session
from lisa_studio.gui.shell.help_menu import HelpMenu
from lisa_studio.gui.shell.job_bar import JobBar
from lisa_studio.gui.shell.key_list import KeyList, keys_of
from lisa_studio.gui.shell.libraries import hidden_from_collector, load_libraries
from lisa_studio.gui.shell.manual import FIRST_PAGE
from lisa_studio.gui.shell.opener import Opener
from lisa_studio.gui.shell.project_menu import ProjectMenu
from lisa_studio.gui.shell.repaints import Repaints
from lisa_studio.gui.shell.top_bar import TopBar
from lisa_studio.gui.shell.welcome import Welcome
from lisa_studio.gui.turns import Steps
from lisa_studio.gui.widgets.controls import column, panel, row
from lisa_studio.gui.widgets.text import show_message
from lisa_studio.gui.workspace import WORKSPACES, Workspace, WorkspaceEntry
from lisa_studio.progress import Progress

_FIRST_SIZE = QSize(1440, 900)
_FRAME = QSize(0, 40)  # the title bar, whose size is unknown until the window is shown
_NOTE_MS = 8000
_IMPORT_POLL_SECONDS = 0.005
_SWITCH_SECONDS = 0.001  # each call from Qt into Python waits so long for a busy task; Python's own is 5 ms


class MainWindow(QMainWindow):
    def __init__(self, settings: QSettings) -> None:
        super().__init__()
        theme.style(self)
        self.session = session = Session(settings, self)
        self.repaints = Repaints(self)
        self.opener = Opener(self, session)
        self.current: Workspace | None = None
        self._entries = {entry.name: entry for entry in WORKSPACES}
        self._built: dict[str, Workspace] = {}
        self._rail_actions: dict[str, QAction] = {}
        self._until_closed = ExitStack()

        self.welcome = Welcome(session, self.opener)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self.project_menu = ProjectMenu(self, session, self.opener)
        self.help_menu = HelpMenu(self, self._manual_page, self.show_keys)
        self.top_bar = TopBar(session, self.project_menu, self.help_menu)
        self.rail = self._make_rail()
        self.job_bar = JobBar(session.tasks)
        self.setCentralWidget(panel(row(self.rail, column(self.top_bar, self._pages, spacing=0), spacing=0)))
        self.setStatusBar(self.job_bar)
        self._pages.setFocus()  # or the first button would start with a ring around it
        self.setAcceptDrops(True)
        self.resize(_FIRST_SIZE.boundedTo(self.screen().availableSize() - _FRAME))
        if geometry := settings.value("geometry"):
            self.restoreGeometry(geometry)

        session.may_close = lambda: all(workspace.may_close() for workspace in self._built.values())
        session.project_closing.connect(self._shut_workspaces)
        session.project_changed.connect(self._show_project)
        session.workspace_requested.connect(self.visit)
        session.requested.connect(self._pass_on)
        session.noted.connect(lambda text: self.job_bar.showMessage(text, _NOTE_MS))
        session.failed.connect(lambda text: show_message(self, text))
        self._show_project()

    def visit(self, name: str | None, request: Request | None = None) -> None:
        """Show that workspace once it is built. One that cannot be shown gives way to the welcome page."""
        self.session.tasks.turns.take(self._visit(name, request))

    def go(self, name: str | None) -> Workspace | None:
        """Visit that workspace without a pause, and return it."""
        self.visit(name)
        self.session.tasks.turns.finish()
        return self.current

    def preload(self) -> None:
        """Import the workspaces in the background, or the first visit to one would have to wait for a second."""

        def load_all(_: Progress) -> None:
            with hidden_from_collector():
                self._until_closed.enter_context(self.job_bar.watching_compiles())
                load_libraries()

        sys.setswitchinterval(_SWITCH_SECONDS)
        self.session.tasks.start(load_all)

    def show_keys(self) -> None:
        holders = (self.rail, self.top_bar, self.project_menu, self.help_menu)
        sections = {"Everywhere": keys_of(action for holder in holders for action in holder.actions())}
        if self.current:
            sections = {"Here": [*self.current.gestures.items(), *keys_of(self.current.key_actions)], **sections}
        KeyList(self, sections).open()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)  # a file manager would take a move as leave to delete
        event.accept()
        self.opener.drop([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.session.may_close():
            event.ignore()
            return
        self.session.settings.setValue("geometry", self.saveGeometry())
        self.hide()  # a task may take a moment to notice that it is cancelled
        self._shut_workspaces()
        self.session.tasks.shut_down()
        self._until_closed.close()
        self.session.set_project(None)

    def _make_rail(self) -> QToolBar:
        rail = QToolBar(orientation=Qt.Orientation.Vertical, iconSize=QSize(24, 24))
        rail.setObjectName("rail")
        rail.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        for number, (name, entry) in enumerate(self._entries.items(), 1):
            keys = QKeySequence(f"Ctrl+{number}")
            action = self._rail_actions[name] = rail.addAction(theme.icon(entry.icon), entry.title, keys)
            action.setCheckable(True)
            action.setToolTip(f"{entry.title}  ({keys.toString(QKeySequence.SequenceFormat.NativeText)})")
            action.triggered.connect(lambda _, name=name: self.visit(name))
        return rail

    def _manual_page(self) -> str:
        for name, workspace in self._built.items():
            if workspace is self.current:
                return self._entries[name].manual_page or f"{name}.md"
        return FIRST_PAGE

    def _visit(self, name: str | None, request: Request | None) -> Steps:
        entry = self._entries.get(name or "")
        workspace = None
        if entry and (self.session.has_project or not entry.needs_project):
            if entry.name not in self._built:
                yield from self._build(entry)
            workspace = self._built[entry.name]
        elif entry:
            self.session.note(f"{entry.title} needs a project. Try a sample, or open a folder of images.")
        for other, action in self._rail_actions.items():
            action.setChecked(workspace is not None and other == name)
        if workspace is not self.current:
            if self.current:
                self.current.left()
            self.current = workspace
            self._pages.setCurrentWidget(workspace or self.welcome)
            if workspace:
                workspace.entered()
        if workspace and request:
            workspace.handle(request)

    def _build(self, entry: WorkspaceEntry) -> Steps:
        with ThreadPoolExecutor(1) as importer:  # `preload` may not have got this far
            loading = importer.submit(entry.load)
            yield
            while wait([loading], _IMPORT_POLL_SECONDS).not_done:
                yield
        workspace = loading.result()(self.session)
        yield from workspace.build()
        yield
        self._pages.addWidget(workspace)  # which styles every part
        self._built[entry.name] = workspace
        yield

    def _pass_on(self, request: Request) -> None:
        self.visit(request.workspace, request)

    def _show_project(self) -> None:
        session = self.session
        self.job_bar.clearMessage()
        self.setWindowTitle(f"{session.project.folder.name} · LISA Studio" if session.has_project else "LISA Studio")
        if session.has_project and not self.current:
            self.visit("label")

    def _shut_workspaces(self) -> None:
        self.session.tasks.abandon_all()  # or results that wait behind a build would arrive while the project closes
        self.go(None)
        while self._built:
            _, workspace = self._built.popitem()
            workspace.shut_down()
            self._pages.removeWidget(workspace)
            shiboken6.delete(workspace)  # at once, so that it hears nothing of the next project
