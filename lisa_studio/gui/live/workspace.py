"""Live: joins a source, the detectors and the options to the player, and says what is going on."""

from collections.abc import Callable
from typing import ClassVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QToolBar, QToolButton

from lisa_studio.engine.tracking.line import Line
from lisa_studio.gui import theme
from lisa_studio.gui.live.captures import BURST_FRAMES, Captures
from lisa_studio.gui.live.meters import Meters
from lisa_studio.gui.live.model_picker import ModelPicker
from lisa_studio.gui.live.name_panel import NamePanel
from lisa_studio.gui.live.option_panel import LiveOptionPanel
from lisa_studio.gui.live.player import LivePlayer
from lisa_studio.gui.live.recordings import Recordings
from lisa_studio.gui.live.seek_bar import SeekBar
from lisa_studio.gui.live.source_picker import SourcePicker
from lisa_studio.gui.live.stage import LiveStage
from lisa_studio.gui.requests import Request, RunLive
from lisa_studio.gui.turns import Steps
from lisa_studio.gui.widgets.controls import STRETCH, column, row, scrolling
from lisa_studio.gui.widgets.text import as_html
from lisa_studio.gui.workspace import Workspace
from lisa_studio.jobs.live.sources import SampleClip, source_named
from lisa_studio.media.cameras import Camera

_SIDE_LETTERS = 36


class LiveWorkspace(Workspace):
    gestures: ClassVar = {"Click": "Freeze; on a still picture, inspect what is there", "Drag": "Pan", "Wheel": "Zoom"}

    def build(self) -> Steps:
        session = self.session
        self.player = player = LivePlayer(session.tasks, self)
        self.captures = Captures(session, player, self)
        self.recordings = Recordings(session, player, self)
        self.sources = SourcePicker(session)
        self.models = ModelPicker(session)
        self.panel = LiveOptionPanel()
        self.names = NamePanel(session, player, self.models)
        self.meters = Meters(player)
        yield
        self._was_camera = False
        self._awaits_line = False
        self._add_actions()
        self.seek_bar = SeekBar(player, [self.step_back, self.step_on])
        self.stage = LiveStage(session, player, self.start, self.seek_bar)

        side = scrolling(self.models, row(_button(self.track), self.line_button, STRETCH), self.panel, self.names)
        side.setFixedWidth(max(_SIDE_LETTERS * self.fontMetrics().averageCharWidth(), side.sizeHint().width()))
        side.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setLayout(column(self.bar, row(column(self.stage, self.meters, spacing=2), side, spacing=10), margin=6))

        self.sources.picked.connect(self.start)
        self.models.changed.connect(lambda: self.panel.set_panes(self.models.panes))
        self.panel.changed.connect(lambda: player.set_options(self.panel.options))
        self.stage.view.painted.connect(self.meters.count_frame)
        self.stage.enrolment_requested.connect(self.names.enrol)
        self.stage.line_drawn.connect(lambda line: self._set_tracking(True, line))
        self.names.changed.connect(self._follow_enrolment)
        for changed in (player.changed, self.captures.changed, self.recordings.changed, session.class_changed):
            changed.connect(self._show_state)

    def entered(self) -> None:
        self.sources.refresh()
        self.models.refresh()
        self._show_state()

    def left(self) -> None:
        self.player.stop()

    def handle(self, request: Request) -> None:
        if isinstance(request, RunLive):
            self.models.select(request.model)
            if request.source and (source := source_named(request.source)):
                self.sources.select(source)
                self.start()

    def shut_down(self) -> None:
        self.player.shut_down()

    def start(self) -> None:
        if (source := self.sources.source) is None:
            return self.sources.pick_video()
        if isinstance(source, Camera) != self._was_camera:  # people expect a camera to be a mirror
            self._was_camera = not self._was_camera
            self.panel.overlays["mirror"].setChecked(self._was_camera)
        self.player.start(source)

    def _add_actions(self) -> None:
        player = self.player
        captures = self.captures
        recordings = self.recordings
        self.bar = QToolBar(toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.bar.setStyleSheet("QToolBar { padding: 0; spacing: 4px }")
        self.bar.addWidget(self.sources)
        self.run = self._tool("Start or stop", lambda: player.stop() if player.pipeline else self.start(), "S", "play")
        self.freeze = self._tool("Freeze", lambda: player.set_frozen(not player.frozen), "Space", "pause")
        self.bar.addSeparator()
        self.capture = self._tool("Capture", captures.capture, "C", "camera-outline")
        self.burst = self._tool("Burst", captures.toggle_burst, "B", "camera-burst")
        self.background = self._tool("Nothing here", captures.capture_background, "N", "image-off-outline")
        self.enrol = self._tool("Enrol…", self.names.enrol, "E", "account-plus-outline")
        self.bar.addSeparator()
        self.record = self._tool("Record", recordings.toggle_video, "R", "record-circle-outline")
        self.log = self._tool("Log", recordings.toggle_log, "G", "table-arrow-down")
        self.track = self.add_action("Track", lambda: self._set_tracking(not player.options.track), "T", icon="gesture")
        self.line = self.add_action("Count at a line", self._toggle_line, "L", icon="vector-line")
        self.line_button = _button(self.line)
        for action in (self.freeze, self.burst, self.enrol, self.record, self.log, self.track, self.line):
            action.setCheckable(True)
        self.step_back = self.add_action("Previous frame", lambda: player.step(back=True), ",", icon="step-backward")
        self.step_on = self.add_action("Next frame", player.step, ".", icon="step-forward")
        self.add_action("Mirror", self.panel.overlays["mirror"].toggle, "M")
        self.add_action("Show the work", self.panel.overlays["work"].toggle, "W")
        self.add_action("Fit the picture", lambda: self.stage.fit(), "Ctrl+F")

    def _tool(self, text: str, on_trigger: Callable[[], object], key: str, icon: str) -> QAction:
        action = self.add_action(text, on_trigger, key, icon=icon)
        self.bar.addAction(action)
        return action

    def _toggle_line(self) -> None:
        """With a line, or about to draw one, this takes it away."""
        options = self.player.options
        self._set_tracking(options.track, awaits_line=not (options.line or self._awaits_line))

    def _set_tracking(self, track: bool, line: Line | None = None, *, awaits_line: bool = False) -> None:
        self._awaits_line = awaits_line
        for view in self.stage.views:
            view.set_takes_line(awaits_line)
        self.panel.set_tracking(track, line)

    def _follow_enrolment(self) -> None:
        self._show_state()
        if (enrolment := self.names.gathering) and enrolment.box:
            self.stage.single_out(enrolment.box, enrolment.name)

    def _show_state(self) -> None:
        self._show_actions()
        if self.player.shown:
            self.stage.empty.show_content()
            self._show_notice()
        else:
            self.stage.say("")
            self._explain_emptiness()

    def _show_actions(self) -> None:
        player = self.player
        captures = self.captures
        self.run.setIconText("Stop" if player.pipeline else "Start")
        self.run.setIcon(theme.icon("stop" if player.pipeline else "play", theme.ACCENT))
        toggles = {
            self.freeze: player.frozen,
            self.burst: captures.burst,
            self.record: self.recordings.video,
            self.log: self.recordings.log,
        }
        for action, checked in toggles.items():
            action.setEnabled(bool(player.pipeline and player.shown))
            action.setChecked(bool(checked))
        self.track.setChecked(player.options.track)
        self.line.setChecked(bool(player.options.line or self._awaits_line))
        self.line.setEnabled(bool(player.shown))
        self.log.setEnabled(self.log.isEnabled() and bool(self.models.panes[0]))
        self.enrol.setEnabled(self.freeze.isEnabled() and bool(self.models.panes[0]))
        self.enrol.setChecked(bool(self.names.gathering))
        self.capture.setEnabled(bool(player.shown) and not self.models.loading)
        self.background.setEnabled(self.capture.isEnabled() and bool(captures.background_classes))
        absent = " and no ".join(captures.background_classes) or "object"
        self.background.setToolTip(as_html(f"Capture a background: a frame with no {absent}  (N)"))

    def _show_notice(self) -> None:
        player = self.player
        say = self.stage.say
        if not player.shown:
            return
        source = player.shown.analysis.arrival.source
        picture = player.shown.picture
        is_writing = self.recordings.video or self.recordings.log
        if player.failure:
            say(player.failure, is_trouble=True)
        elif player.stalled:
            say(f"{source.name} sends no new picture. Check its lens cover and its cable.", is_trouble=True)
        elif self._awaits_line:
            say("Drag over the picture to draw the line. Its arrow will show which way counts as forward.")
        elif player.damage:
            say(player.damage, is_trouble=True)
        elif enrolment := self.names.gathering:
            say(f"Enrolling {enrolment.name}: {enrolment.done:.0%}. Turn a little from side to side.")
        elif self.models.loading:
            say("Preparing the detector. The first time takes longer, because it compiles the engine.")
        elif burst := self.captures.burst:
            say(f"Capturing: {burst.taken} of {BURST_FRAMES}. Move the object a little.")
        elif not player.moving:
            say(f"{'Frozen' if player.frozen else 'Stopped'}. Click a box, or any place, to inspect it.")
        elif not (self.models.panes[0] or self.session.run or is_writing) and self.session.class_name:
            say(f"There is no detector for {self.session.class_name} yet. Capture some frames, label them, and train.")
        else:
            stored = "Recording." if is_writing else "Nothing is stored unless you capture or record."
            say(f"{source.name}, {picture.width} x {picture.height}. {stored}")

    def _explain_emptiness(self) -> None:
        player = self.player
        explain = self.stage.empty.explain
        source = self.sources.source
        if player.failure:
            explain("There is no picture", player.failure, "Retry", self.start)
        elif player.pipeline:
            slow = "It is slow to answer. Some cameras take ten seconds or more." if player.stalled else ""
            explain(f"Opening {player.pipeline.source.name}…", slow, "Retry", self.start if slow else None)
        elif source is None:
            explain("No camera was found", "Choose a video, a folder or a stream above.", "Choose a video…", self.start)
        elif isinstance(source, SampleClip) and not self.sources.has_camera:
            others = "Play a clip made from the sample, or choose a video, a folder or a stream above."
            explain("No camera was found", others, "Play the sample clip", self.start)
        else:
            promise = "It stays off until you start it, and nothing is stored unless you capture or record."
            explain(source.name, promise, "Start", self.start)


def _button(action: QAction) -> QToolButton:
    """A tool bar would hide it when it is a few pixels short of room."""
    button = QToolButton(toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    button.setDefaultAction(action)
    return button
