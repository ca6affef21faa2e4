"""The base of the workspaces, and the list of them."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import ClassVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QSplitter, QWidget

from lisa_studio.gui import theme
from lisa_studio.gui.requests import Request
from lisa_studio.gui.session import Session
from lisa_studio.gui.turns import Steps
from lisa_studio.gui.widgets.text import as_html


class Workspace(QWidget):
    """Built at its first visit, and shut down when the project or the window closes.

    So it never sees one project replaced by another, though one that needs no project may see the first open.
    Connect the session's signals to bound methods: Qt disconnects those with the workspace, but not lambdas.
    """

    gestures: ClassVar[dict[str, str]] = {}
    """What the mouse does, for the list of keys: {"Wheel": "Zoom"}."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.key_actions: list[QAction] = []

    def build(self) -> Steps:
        """Make the widgets. Yield after each slow part, such as a plot, so that the window stays responsive."""
        raise NotImplementedError

    def entered(self) -> None:
        """The workspace has come into view."""

    def left(self) -> None:
        """The workspace has gone out of view."""

    def handle(self, request: Request) -> None:
        """Act on a request. Called after `entered`."""

    def may_close(self) -> bool:
        """Whether the project or the window may close. It may ask the user."""
        return True

    def shut_down(self) -> None:
        """End every thread and process of its own, and wait for them. The session's tasks are cancelled for it."""

    def add_action(
        self, text: str, on_trigger: Callable[[], object], *keys: str, icon: str = "", within: QWidget | None = None
    ) -> QAction:
        """An action that is in the list of keys, and that a tool bar or a menu can show.

        Its keys work while the workspace is in view or, given `within`, while that widget has the focus.
        """
        action = QAction(text, self)
        action.setShortcuts([QKeySequence(key) for key in keys])
        shortcut = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(as_html(f"{text}  ({shortcut})" if keys else text))
        if icon:
            action.setIcon(theme.icon(icon))
        if within:
            action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        action.triggered.connect(lambda: on_trigger())
        (within or self).addAction(action)
        self.key_actions.append(action)
        return action

    def splitter(
        self, name: str, *panes: QWidget, sizes: list[int], vertical: bool = False, in_proportion: bool = False
    ) -> QSplitter:
        """A splitter whose sizes are remembered under `name`. Spare room goes to its largest pane, or to all."""
        key = f"{type(self).__name__}/{name}"
        splitter = QSplitter(Qt.Orientation.Vertical if vertical else Qt.Orientation.Horizontal)
        for index, pane in enumerate(panes):
            splitter.addWidget(pane)
            splitter.setStretchFactor(index, in_proportion or sizes[index] == max(sizes))
        splitter.setSizes(sizes)
        splitter.setChildrenCollapsible(False)
        settings = self.session.settings
        if state := settings.value(key):
            splitter.restoreState(state)
        splitter.splitterMoved.connect(lambda: settings.setValue(key, splitter.saveState()))
        return splitter


@dataclass(frozen=True)
class WorkspaceEntry:
    """Stands for the class `<Name>Workspace` in `gui/<name>/workspace.py`, which the first window does not wait for."""

    name: str
    icon: str
    needs_project: bool = True
    manual_page: str = ""  # if it is not named after the workspace

    @property
    def title(self) -> str:
        return self.name.capitalize()

    def load(self) -> type[Workspace]:
        """Slow the first time. Any thread may call it."""
        return getattr(import_module(f"{__package__}.{self.name}.workspace"), f"{self.title}Workspace")


WORKSPACES = (
    WorkspaceEntry("label", "vector-square-edit"),
    WorkspaceEntry("samples", "view-grid-outline", manual_page="training.md"),
    WorkspaceEntry("train", "chart-bell-curve-cumulative", manual_page="training.md"),
    WorkspaceEntry("evaluate", "checkbox-marked-circle-outline", manual_page="evaluating.md"),
    WorkspaceEntry("inspect", "magnify-scan", needs_project=False),
    WorkspaceEntry("recognize", "account-search-outline"),
    WorkspaceEntry("live", "video-outline", needs_project=False),
    WorkspaceEntry("detect", "counter", needs_project=False),
)
