"""Inspect: joins the session and its requests to the inspector."""

from functools import partial
from pathlib import Path
from typing import ClassVar

import numpy as np
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QFileDialog

from lisa_studio.bundled import FACE_TERMS
from lisa_studio.detector import Detector
from lisa_studio.engine.result import Detection
from lisa_studio.gui.inspect.case import Aim, load_case
from lisa_studio.gui.inspect.exporter import ExportButton
from lisa_studio.gui.inspect.inspector import Inspector
from lisa_studio.gui.inspect.source_bar import SourceBar
from lisa_studio.gui.inspect.views import InspectViews
from lisa_studio.gui.requests import ExplainMiss, InspectThis, Request
from lisa_studio.gui.theme import Meaning
from lisa_studio.gui.turns import Steps
from lisa_studio.gui.widgets.box_menu import box_menu
from lisa_studio.gui.widgets.controls import column, row
from lisa_studio.gui.widgets.empty_state import EmptyState
from lisa_studio.gui.widgets.overlay import Overlay
from lisa_studio.gui.workspace import Workspace
from lisa_studio.labels import Label
from lisa_studio.media.images import IMAGE_SUFFIXES
from lisa_studio.project import Change, Topic

_BUNDLED_MODEL = "face"
_NUDGES = {"Left": (-1, 0, 0), "Right": (1, 0, 0), "Up": (0, -1, 0), "Down": (0, 1, 0)}


class InspectWorkspace(Workspace):
    gestures: ClassVar = {
        "Click": "Pick the window there",
        "Drag the dashed window": "Move it; by a corner, resize it",
        "Drag elsewhere": "Pan",
        "Wheel": "Zoom",
        "Drag in a plot": "Go to that stage",
    }

    def build(self) -> Steps:
        session = self.session
        self._image: int | Path | np.ndarray | None = session.image_id
        self._lent_detector: Detector | None = None  # came with a request, and stands in for the run's
        self._aim = Aim()
        self._in_view = False
        self._stale = True
        self.inspector = Inspector(session.tasks, self)
        self.bar = SourceBar(session)
        self.bar.insertAction(
            self.bar.after_images, self.add_action("Open an image…", self._ask_image, icon="image-plus-outline")
        )
        self.add_action("Previous image", partial(self.bar.step_image, -1), "A")
        self.add_action("Next image", partial(self.bar.step_image, 1), "D")
        always = set(self.key_actions)
        self.views = InspectViews(self.inspector)
        yield from self.views.build(self)
        yield
        self.export_button = ExportButton(session, self.inspector, self.views)
        self._add_view_actions()
        self._case_actions = [action for action in self.key_actions if action not in always]
        self.empty = EmptyState(self.views, "magnify-scan")
        top = row(self.bar, self.export_button)
        top.setStretch(0, 1)
        self.setLayout(column(top, self.empty, margin=6))
        self._explain("Opening the image…")

        self.bar.image_chosen.connect(self._choose_image)
        self.bar.rivals.activated.connect(self._reload)
        self.bar.cascades.activated.connect(self._choose_cascade)
        self.bar.snap.toggled.connect(self._set_snapping)
        self.views.image_card.overview.menu_requested.connect(self._show_menu)
        self.inspector.opened.connect(self._show_views)
        self.inspector.picked.connect(self._keep_window)
        self.inspector.failed.connect(self._show_failure)
        session.image_changed.connect(self._follow_image)
        session.detector_changed.connect(self._follow_run)
        session.edited.connect(self._follow_edit)
        self.bar.list_images()

    def entered(self) -> None:
        self._in_view = True
        if self._stale:
            self._reload()

    def left(self) -> None:
        self._in_view = False
        self.views.transport.player.stop()

    def handle(self, request: Request) -> None:
        if isinstance(request, InspectThis):
            self.open(request.image, Aim(request.window, request.box), request.detector)
        elif isinstance(request, ExplainMiss):
            self.open(request.image, Aim(box=request.box, explain=True))

    def open(self, image: int | Path | np.ndarray | None, aim: Aim, detector: Detector | None = None) -> None:
        self._image = image
        self._aim = aim
        self._lent_detector = detector
        if isinstance(image, int):
            self.session.set_image(image)
        self._reload()

    def _reload(self) -> None:
        self._stale = not self._in_view
        if self._stale:
            return
        session = self.session
        image = self._image
        labels: list[Label] = []
        self.bar.list_rivals()
        if isinstance(image, int):
            self.bar.show_image(image)
            labels = [label for label in session.project.labels.on(image) if label.is_object]
            image = session.project.images.get(image).path
        elif image is None:
            self.inspector.close()
            need = "Inspect follows one window of an image through the detector, stage by stage."
            self._explain("There is no image to inspect", need, offer=True)
            return
        else:
            self.bar.show_image(None, image.name if isinstance(image, Path) else "A frame from Live")
        model = self._lent_detector or session.detector or (session.run.model_path if session.run else _BUNDLED_MODEL)
        note = f"Bundled face model, {FACE_TERMS}" if model == _BUNDLED_MODEL else ""
        self.bar.model_note.setText("This is the model that Live was running." if self._lent_detector else note)
        names_now = session.run.names_now if session.run else {}
        self.inspector.open(partial(load_case, image, model, self.bar.rival, labels, names_now, self._aim))

    def _follow_image(self) -> None:
        if not isinstance(self._image, int) or self._image != self.session.image_id:
            self.open(self.session.image_id, Aim())

    def _choose_image(self, image_id: int) -> None:
        self.open(image_id, Aim())

    def _follow_run(self) -> None:
        self._lent_detector = None
        self._reload()

    def _follow_edit(self, change: Change) -> None:
        if Topic.IMAGE_LIST in change.topics:
            self.bar.list_images()
        if Topic.RUNS in change.topics:
            rival = self.bar.rival
            self.bar.list_rivals()
            if rival != self.bar.rival:
                self._reload()
        matters = change.topics & (Topic.LABELS | Topic.IMAGE_LIST)
        if matters and isinstance(self._image, int) and change.touches(self._image):
            self._reload()

    def _keep_window(self) -> None:
        """Under another run, or after an edit, the same window is shown again."""
        self._aim = Aim(self.inspector.window, branch=self.inspector.view.number)

    def _choose_cascade(self, number: int) -> None:
        """Its window is put on the same place."""
        if self.inspector.ready:
            case = self.inspector.case
            view = case.bench.image.branches[number % len(case.bench.image.branches)]
            self.inspector.pick(view.window_on(case.truth or case.view.frame_of(case.window)), view)

    def _ask_image(self) -> None:
        patterns = " ".join(f"*{suffix}" for suffix in sorted(IMAGE_SUFFIXES))
        if name := QFileDialog.getOpenFileName(self, "Inspect an image", filter=f"Images ({patterns})")[0]:
            self.open(Path(name), Aim())

    def _set_snapping(self, snaps: bool) -> None:
        self.inspector.snaps = snaps
        if self.inspector.ready:
            self.inspector.pick(self.inspector.window)

    def _show_views(self) -> None:
        if not self._aim.explain:
            self._keep_window()
        self.bar.show_cascade(self.inspector.case.view)
        self.session.tasks.turns.take(self._uncover_views())

    def _uncover_views(self) -> Steps:
        if self.empty.is_empty:
            yield  # laying them out takes as long as filling them
        if self.inspector.ready:
            self.empty.show_content()
            self._enable_case_actions(True)

    def _show_failure(self, message: str) -> None:
        self._explain("This cannot be inspected", message, offer=True)

    def _explain(self, heading: str, explanation: str = "", *, offer: bool = False) -> None:
        self.empty.explain(heading, explanation, "Open an image…", self._ask_image if offer else None)
        self._enable_case_actions(False)

    def _enable_case_actions(self, enabled: bool) -> None:
        self.export_button.setEnabled(enabled)
        for action in self._case_actions:
            action.setEnabled(enabled)

    def _show_menu(self, overlay: Overlay, position: QPoint) -> None:
        if not self.inspector.ready:
            return
        image = self._image if isinstance(self._image, int) else self.inspector.case.bench.image.pixels
        window = overlay.data.window if isinstance(overlay.data, Detection) else None
        is_truth = overlay.meaning is Meaning.TRUTH
        box_menu(self, self.session, image, overlay.box, window=window, is_truth=is_truth).popup(position)

    def _add_view_actions(self) -> None:
        views = self.views
        inspector = self.inspector
        for name, nudge in _NUDGES.items():
            self.add_action(f"Move the window {name.lower()}", partial(inspector.nudge, *nudge), f"Shift+{name}")
        self.add_action("Larger window", partial(inspector.nudge, 0, 0, 1), "+", "=")
        self.add_action("Smaller window", partial(inspector.nudge, 0, 0, -1), "-")
        self.add_action("Next cascade", lambda: self._choose_cascade(self.bar.cascades.currentIndex() + 1), "K")
        self.add_action("On the grid, or free", self.bar.snap.toggle, "G")
        self.add_action("Show the feature's channel", views.window_card.channel.toggle, "C")
        self.add_action("Show the map of all windows", views.image_card.map.toggle, "M")
        self.add_action("Plots, or the table of all stages", views.switch_tab, "T")
        self.add_action("Fit both pictures", views.fit_pictures, "Ctrl+F")
        swap = self.add_action("Swap the two pictures", views.swap_pictures, "W", icon="swap-horizontal")
        views.image_card.add_button(swap)
