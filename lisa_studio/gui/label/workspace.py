"""Puts Label together."""

from dataclasses import replace
from typing import ClassVar

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu, QTabWidget

from lisa_studio.boxes import Box
from lisa_studio.gui.label.assist.assistant import Assistant
from lisa_studio.gui.label.assist.audit_panel import AuditPanel
from lisa_studio.gui.label.assist.help_bar import HelpBar
from lisa_studio.gui.label.assist.learner import Learner
from lisa_studio.gui.label.browser.image_index import ImageIndex
from lisa_studio.gui.label.browser.image_list import ImageList
from lisa_studio.gui.label.browser.object_list import ObjectList
from lisa_studio.gui.label.commands import Commands
from lisa_studio.gui.label.editor import LabelEditor
from lisa_studio.gui.label.nudging import NUDGE_KEYS
from lisa_studio.gui.label.panels.side_panel import SidePanel
from lisa_studio.gui.label.state import LabelState
from lisa_studio.gui.label.views import LabelViews
from lisa_studio.gui.requests import Request, ShowInLabel
from lisa_studio.gui.turns import Steps
from lisa_studio.gui.widgets.box_menu import box_menu
from lisa_studio.gui.widgets.controls import column, panel
from lisa_studio.gui.widgets.empty_state import EmptyState
from lisa_studio.gui.widgets.overlay import Overlay
from lisa_studio.gui.workspace import Workspace
from lisa_studio.labels import Label


class LabelWorkspace(Workspace):
    gestures: ClassVar[dict[str, str]] = {
        "Drag": "Draw a box, move one, or size or turn the selected one",
        "Ctrl+drag": "Draw or size from the centre",
        "Shift+click, Shift+drag": "Select several",
        "Wheel": "Zoom at the cursor",
        "Space+drag, middle drag": "Pan",
        **NUDGE_KEYS,
        "1 to 9": "Choose the class",
        "Alt+1 to 9": "Give the selected boxes that class",
    }

    def build(self) -> Steps:
        session = self.session
        self.state = LabelState(session, self)
        self.editor = LabelEditor(session, self.state)
        self.index = ImageIndex(session, self.state)
        self.views = LabelViews(session, self.editor, self.index)
        self.page = self.views.page
        self.learner = Learner(session, self.index)
        yield
        self.assistant = Assistant(session, self.editor, self.page.pictures, self.learner)
        self.image_list = ImageList(session, self.state, self.index)
        self.object_list = ObjectList(session, self.state)
        self.audit_panel = AuditPanel(session, self.assistant)
        self.lists = QTabWidget()
        self.lists.addTab(self.image_list, "Images")
        self.lists.addTab(self.object_list, "Objects")
        self.lists.addTab(self.audit_panel, "Audit")
        yield
        self.commands = Commands(
            self,
            self.editor,
            self.views,
            self.assistant,
            self.audit_panel,
            [self.image_list.view, self.object_list.view],
        )
        self.help_bar = HelpBar(self.state, self.assistant, self.learner, self.commands.answers)
        yield
        self.side = SidePanel(session, self.editor)
        self.add_action("Use the suggested attribute values", self.side.attributes.hints.accept, "R")
        yield
        middle = panel(column(self.commands, self.views, self.help_bar, spacing=0))
        panes = self.splitter("panes", self.lists, middle, self.side, sizes=[225, 720, 255])
        self.empty = EmptyState(panes, "image-plus")
        self.setLayout(column(self.empty))
        self._connect()

    def _connect(self) -> None:
        views = self.views
        canvas = self.page.canvas
        self.index.updated.connect(self._show_emptiness)
        self.index.updated.connect(self._check_files, Qt.ConnectionType.SingleShotConnection)
        self.assistant.detections_changed.connect(canvas.set_detections)
        self.audit_panel.started.connect(lambda: self.lists.setCurrentWidget(self.audit_panel))
        self.audit_panel.current_changed.connect(self._show_issue)
        self.lists.currentChanged.connect(self._show_issue)
        canvas.menu_requested.connect(self._show_overlay_menu)
        views.gallery.grid.menu_requested.connect(lambda tile, at: self._show_menu(self.state.labels[tile.data], at))
        self.image_list.view.doubleClicked.connect(lambda: views.show_gallery(False))
        self.image_list.search.returnPressed.connect(lambda: views.step_image(0))
        self.object_list.picked.connect(self.page.reveal_selection)
        self.object_list.opened.connect(lambda label: views.show_box(self.state.image_of[label.id], label.box))
        self.object_list.menu_requested.connect(self._show_menu)
        for typed in (self.side.classes.added, self.side.attributes.stored):
            typed.connect(views.take_focus)

    def entered(self) -> None:
        self.assistant.set_in_view(True)
        self.learner.set_in_view(True)
        self.views.take_focus()

    def left(self) -> None:
        self.assistant.set_in_view(False)
        self.learner.set_in_view(False)

    def handle(self, request: Request) -> None:
        if isinstance(request, ShowInLabel):
            self.views.show_box(request.image, request.box)

    def shut_down(self) -> None:
        self.learner.shut_down()

    def _check_files(self) -> None:
        """Flag missing and replaced files. It waits for the list, which it would slow."""
        self.session.tasks.start(self.session.project.images.check_files, on_error=self.session.note)

    def _show_emptiness(self) -> None:
        if self.index.entries:
            self.empty.show_content()
        else:
            explanation = "Drop images, folders or a video on this window. The files stay where they are."
            self.empty.explain("No images yet", explanation, "Add a folder…", self.image_list.add_menu.choose_folder)

    def _show_issue(self) -> None:
        issue = self.audit_panel.current
        if issue and self.session.project.images.some([issue.image.id]):
            self.views.show_box(issue.image.id, issue.label.box)
        is_new_box = issue and (issue.label.is_suggestion or issue.mended.box != issue.label.box)
        self.page.canvas.set_hint((issue.image.id, issue.mended.box) if issue and is_new_box else None)

    def _show_overlay_menu(self, overlay: Overlay, position: QPoint) -> None:
        if isinstance(overlay.data, Label):
            self._show_menu(overlay.data, position)
        elif isinstance(region := overlay.data, Box):
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.addAction("This region is not complete", lambda: self.editor.reopen_region(region))
            menu.popup(position)
        elif self.session.image_id:
            box_menu(self, self.session, self.session.image_id, overlay.box, in_label=True).popup(position)

    def _show_menu(self, label: Label, position: QPoint) -> None:
        if label.id not in self.state.selection:
            self.state.select([label.id])
        commands = self.commands
        image_id = self.state.image_of[label.id]
        menu = box_menu(
            self, self.session, image_id, label.box, is_truth=label.is_object, in_label=not self.state.whole_class
        )
        menu.addSeparator()
        menu.addActions([commands.accept, commands.reject] if label.is_suggestion else [commands.snap, commands.delete])
        if label.box.angle:
            menu.addAction(commands.move_head)
        if label.outline:
            menu.addAction(commands.fit_outline)
            menu.addAction(
                "Remove the outline", lambda: self.editor.change("Remove outline", lambda old: replace(old, outline=()))
            )
        menu.popup(position)
