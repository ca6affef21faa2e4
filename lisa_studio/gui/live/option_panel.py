"""The sliders and the overlays of Live."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QGridLayout, QWidget

from lisa_studio.engine.tracking.line import Line
from lisa_studio.gui.widgets.controls import STRETCH, button, column, row, slider
from lisa_studio.gui.widgets.text import plain_label
from lisa_studio.jobs.live.analysis import LiveOptions
from lisa_studio.jobs.live.models import Panes

_STEPS = 50  # of the threshold to each side of the model's own, and of the speed
_THRESHOLD_REACH = 4  # in score scales: as far as the scores of the clearest objects
_SIZES = [round(12 * 2 ** (step / 4)) for step in range(27)]  # px; smaller ones would enlarge every frame many times
_OVERLAYS = {
    "boxes": ("Boxes", ""),
    "scores": ("Scores", ""),
    "attributes": ("Attributes", "What a model's recognizer answers, such as a name"),
    "mirror": ("Mirror", "Captures are never mirrored"),
    "trails": ("Trails", "Where each track has been in the last two seconds"),
    "work": ("Show the work", "The grid's windows at one size, and where alignment takes the promising ones"),
}


class Dial(QWidget):
    """A slider under its name and its value."""

    def __init__(self, name: str, least: int, most: int, usual: int, tip: str) -> None:
        super().__init__()
        self.slider = slider(least, most, usual)
        self.reading = plain_label()
        self.usual = usual
        self.slider.setAccessibleName(name)
        self.slider.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setToolTip(tip)
        self.setLayout(column(row(plain_label(name, "muted"), STRETCH, self.reading), self.slider, spacing=0))

    @property
    def value(self) -> int:
        return self.slider.value()


class LiveOptionPanel(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._panes: Panes = ((),)
        self._track = False
        self._line: Line | None = None
        self.threshold = Dial("Threshold", -_STEPS, _STEPS, 0, "Every class's own threshold moves by the same amount")
        self.smallest = Dial("Smallest", -1, len(_SIZES) - 1, -1, "Larger is quicker. At the left: the model's own")
        self.largest = Dial("Largest", 0, len(_SIZES), len(_SIZES), "The greatest height to look for")
        self.speed = Dial("Speed", 0, _STEPS, 0, "Try fewer windows, and miss more")
        self._dials = self.threshold, self.smallest, self.largest, self.speed
        self.reset = button("Reset", self._reset, tip="Back to the model's own settings")
        self.reset.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.overlays: dict[str, QCheckBox] = {}
        grid = QGridLayout()
        for index, (name, (text, tip)) in enumerate(_OVERLAYS.items()):
            box = self.overlays[name] = QCheckBox(text)
            box.setChecked(getattr(LiveOptions, name))
            box.setToolTip(tip)
            box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            box.toggled.connect(self.changed)
            grid.addWidget(box, index % 3, index // 3)
        heading = row(plain_label("Detection", "heading"), STRETCH, self.reset)
        self.setLayout(column(heading, *self._dials, plain_label("Overlays", "heading"), grid))
        low, high = self.smallest.slider, self.largest.slider
        low.valueChanged.connect(lambda step: high.setValue(max(step, high.value())))
        high.valueChanged.connect(lambda step: low.setValue(min(step, low.value())))
        for dial in self._dials:
            dial.slider.valueChanged.connect(self._show_values)

    @property
    def options(self) -> LiveOptions:
        scale = max((model.detector.score_scale for model in self._panes[0]), default=0)
        return LiveOptions(
            self._panes,
            strictness=self.threshold.value / _STEPS * _THRESHOLD_REACH * scale,
            min_size=_SIZES[self.smallest.value] if self.smallest.value >= 0 else None,
            max_size=_SIZES[self.largest.value] if self.largest.value < len(_SIZES) else None,
            speed=self.speed.value / _STEPS,
            track=self._track,
            line=self._line,
            **{name: box.isChecked() for name, box in self.overlays.items()},
        )

    def set_panes(self, panes: Panes) -> None:
        self._panes = panes
        self._show_values()

    def set_tracking(self, track: bool, line: Line | None = None) -> None:
        self._track = track
        self._line = line
        self._show_values()

    def _reset(self) -> None:
        for dial in self._dials:
            dial.slider.setValue(dial.usual)

    def _show_values(self) -> None:
        options = self.options
        detectors = [model.detector for model in self._panes[0]]
        own = {each for detector in detectors for each in detector.thresholds.values()}
        threshold = f"{own.pop() + options.strictness:.1f}" if len(own) == 1 else f"{options.strictness:+.1f}"
        smallest = f"{detectors[0].min_size:.0f} px, as trained" if len(detectors) == 1 else "as trained"
        if options.speed and any(branch.fastest_size_factor > 1 for each in detectors for branch in each.branches):
            smallest = "raised for speed"
        self.overlays["trails"].setEnabled(options.track)
        self.threshold.reading.setText(threshold)
        self.smallest.reading.setText(f"{options.min_size} px" if options.min_size else smallest)
        self.largest.reading.setText(f"{options.max_size} px" if options.max_size else "any")
        self.speed.reading.setText(f"{options.speed:.2f}")
        self.reset.setEnabled(any(dial.value != dial.usual for dial in self._dials))
        self.changed.emit()
