"""Detect: drop photos or videos, and read off how many of each thing they hold."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import ClassVar

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QFileDialog, QMenu

from lisa_studio.boxes import Box
from lisa_studio.detector import Detector
from lisa_studio.gui import theme
from lisa_studio.gui.adding import with_project
from lisa_studio.gui.detect.model_bar import ModelBar
from lisa_studio.gui.detect.picture import PicturePane
from lisa_studio.gui.detect.plots import Histograms
from lisa_studio.gui.detect.save_menu import SaveMenu
from lisa_studio.gui.detect.state import DetectState
from lisa_studio.gui.detect.summary import SummaryBar
from lisa_studio.gui.detect.table import CountTableView
from lisa_studio.gui.detect.thumbnails import ResultGallery
from lisa_studio.gui.requests import InspectThis, ShowInLabel
from lisa_studio.gui.turns import Steps
from lisa_studio.gui.widgets.controls import STRETCH, button, column, panel, row
from lisa_studio.gui.widgets.empty_state import EmptyState
from lisa_studio.gui.widgets.file_dialogs import ask_folder
from lisa_studio.gui.widgets.overlay import Overlay
from lisa_studio.gui.widgets.text import confirm, plain_label
from lisa_studio.gui.workspace import Workspace
from lisa_studio.jobs.detection.saving import send_to_project
from lisa_studio.outputs import MODEL_SUFFIX

_NARROW_COLUMNS = 3  # a table with more goes above the thumbnails, and not beside them


class DetectWorkspace(Workspace):
    gestures: ClassVar[dict[str, str]] = {
        "Drop folders, images or videos": "Count what is in them",
        "Click a box": "Drop it from the count, or count it",
        "Double-click a count": "Type the right one",
        "Click a heading": "Sort by it",
    }

    def build(self) -> Steps:
        session = self.session
        self.state = state = DetectState(session.tasks, self)
        self.model_bar = ModelBar(session)
        self.summary = SummaryBar(state)
        self.table = CountTableView(state)
        self.gallery = ResultGallery(state, session.tasks)
        self.picture = PicturePane(state, session)
        yield
        self.histograms = Histograms(state)
        yield from self.histograms.build()
        yield
        self.save_menu = SaveMenu(state, session, self)
        self.outdated = plain_label("The table is from an earlier choice.", "warning")
        self._scanned_with = self.model_bar.choices
        self._lay_out()
        self._add_keys()
        self.setAcceptDrops(True)
        self.picture.view.menu_requested.connect(self._show_box_menu)
        self.model_bar.changed.connect(self._show)
        state.changed.connect(self._show)
        session.project_changed.connect(self._show)
        self._show()

    def add_inputs(self, paths: Sequence[Path]) -> None:
        """They are scanned by the same model as what is here already."""

        def add(detector: Detector) -> None:
            if self.state.stored:
                self.state.add(paths)
            else:
                self._begin(paths, detector)

        if self.state.stored:
            self.state.add(paths)
        else:
            self.model_bar.load(add)

    def may_close(self) -> bool:
        question = "You have corrected some counts, and have not saved the counts since."
        return not self.state.has_unsaved_corrections or confirm(self, question, "Discard the corrections")

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)  # a file manager would take a move as leave to delete
        event.accept()
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        for model in [path for path in paths if path.suffix.lower() == MODEL_SUFFIX]:
            paths.remove(model)
            self.model_bar.choose_file(model)
        if paths:
            self.add_inputs(paths)

    def _lay_out(self) -> None:
        self.add_menu = QMenu(self)
        self.add_menu.addAction(theme.icon("folder-outline"), "A folder…", self._ask_folder)
        self.add_menu.addAction(theme.icon("file-image-outline"), "Images or videos…", self._ask_files)
        self._add_project = self.add_menu.addAction(
            theme.icon("folder-star-outline"),
            "The project's images",
            lambda: self.add_inputs([self.session.project.folder]),
        )
        add = button("Add", lambda: None, icon="plus")
        add.setMenu(self.add_menu)
        self._again = button("Scan again", self._scan_again, icon="refresh", tip="With this model and smallest size")
        self._clear = button("Clear", self._clear_results, icon="broom")
        self._save = button("Save", lambda: None, icon="content-save-outline", primary=True)
        self._save.setMenu(self.save_menu)
        self.picture.tools.addWidget(
            button(
                "To Label", self.send_to_label, icon="vector-square-edit", tip="Add it to the project, to learn from"
            )
        )

        detail = self.splitter("detail", self.picture, self.histograms, sizes=[390, 150], vertical=True)
        self._lists = self.splitter("lists", self.table, self.gallery, sizes=[300, 260], in_proportion=True)
        panes = self.splitter("panes", self._lists, detail, sizes=[560, 620], in_proportion=True)
        results = column(self.summary, panes, spacing=8)
        results.setStretch(1, 1)
        self.content = EmptyState(panel(results), "counter")
        tools = row(add, self.model_bar, self._again, self._clear, self.outdated, STRETCH, self._save, spacing=10)
        self.setLayout(column(tools, self.content, margin=10, spacing=8))

    def _add_keys(self) -> None:
        self.add_action("Next image", partial(self.state.step, 1), "D")
        self.add_action("Previous image", partial(self.state.step, -1), "A")
        self.add_action("Count one more", partial(self.picture.change_count, 1), "+", "=")
        self.add_action("Count one less", partial(self.picture.change_count, -1), "-")
        self.add_action("The count is right: next image", self._confirm_count, "Space")
        self.add_action("Send to Label", self.send_to_label, "L")
        self.add_action("Save the counts", self.save_menu.save_counts, "Ctrl+S")

    def _show(self) -> None:
        state = self.state
        self._add_project.setVisible(self.session.has_project)
        self._again.setEnabled(state.stored is not None)
        self.outdated.setVisible(state.stored is not None and self.model_bar.choices != self._scanned_with)
        self._clear.setEnabled(state.stored is not None)
        self._save.setEnabled(state.shown is not None and len(state.shown.counts) > 0)
        is_wide = self.table.model().columnCount() > _NARROW_COLUMNS
        self._lists.setOrientation(Qt.Orientation.Vertical if is_wide else Qt.Orientation.Horizontal)
        if state.stored:
            self.content.show_content()
        else:
            self.content.explain(
                "Count things in photos",
                "Drop folders, images or videos here. The model above scans them, and each gets a row in a table "
                "that you can check, correct and save. Nothing is added to a project.",
                "Choose a folder…",
                self._ask_folder,
            )

    def _ask_folder(self) -> None:
        if folder := ask_folder(self, "Count what is in a folder"):
            self.add_inputs([folder])

    def _ask_files(self) -> None:
        names, _ = QFileDialog.getOpenFileNames(self, "Count what is in images or videos")
        if names:
            self.add_inputs(list(map(Path, names)))

    def _scan_again(self) -> None:
        if self.may_close():
            self.model_bar.load(partial(self._begin, self.state.inputs))

    def _begin(self, paths: Sequence[Path], detector: Detector) -> None:
        self._scanned_with = self.model_bar.choices
        self.state.begin(detector, self.model_bar.min_size, paths)

    def _clear_results(self) -> None:
        if self.may_close():
            self.state.clear()

    def _confirm_count(self) -> None:
        self.picture.change_count(0)
        self.state.step(1)

    def send_to_label(self, box: Box | None = None) -> None:
        session = self.session
        shown = self.state.shown
        picture = self.state.selected
        if not shown or picture is None:
            return

        def send() -> None:
            project = session.project
            session.tasks.start(
                lambda _: send_to_project(shown.counts, picture, project),
                lambda image_id: session.request(ShowInLabel(image_id, box)),
            )

        with_project(self, session, "Labels are kept in a project, and none is open.", send)

    def _show_box_menu(self, overlay: Overlay, position: QPoint) -> None:
        stored = self.state.stored
        pixels = self.picture.pixels
        if not stored or pixels is None or not isinstance(overlay.data, int):
            return
        found = stored.detection(overlay.data)
        inspect = InspectThis(pixels, found.box, found.window, stored.detector)
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction(theme.icon("magnify-scan"), "Inspect this", lambda: self.session.request(inspect))
        menu.addAction(theme.icon("vector-square-edit"), "Show in Label", lambda: self.send_to_label(found.box))
        menu.popup(position)
