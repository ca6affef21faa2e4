"""A form made from the fields of the settings model, so that it always offers what training takes."""

from collections.abc import Iterable, Mapping
from typing import Any, get_args

from pydantic.fields import FieldInfo
from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QFormLayout, QLayout, QScrollArea, QSlider, QWidget

from lisa_studio.gui.widgets.controls import STRETCH, column, panel, row
from lisa_studio.gui.widgets.text import as_html, plain_label
from lisa_studio.jobs.training.choices import FIELDS

_FLIPS = {"Automatic": None, "Same class": True, "Another class": False}
_TITLES = {"flip": "Mirror image", "rotation": "Rotation (°)", "copies": "Copies per object"}
_SLIDER_STEPS = 100
_SPIN_WIDTH = 84


class Editor(QWidget):
    edited = Signal(object)

    def show_value(self, value: Any) -> None:
        raise NotImplementedError


class Switch(Editor):
    def __init__(self) -> None:
        super().__init__()
        self.box = QCheckBox()
        self.box.clicked.connect(lambda: self.edited.emit(self.box.isChecked()))
        self.setLayout(row(self.box))

    def show_value(self, value: bool) -> None:
        self.box.setChecked(value)


class Choice(Editor):
    def __init__(self, options: Mapping[str, Any]) -> None:
        super().__init__()
        self._values = list(options.values())
        self.box = QComboBox()
        self.box.addItems(list(options))
        self.box.activated.connect(lambda index: self.edited.emit(self._values[index]))
        self.setLayout(row(self.box))

    def show_value(self, value: Any) -> None:
        self.box.setCurrentIndex(self._values.index(value))


class Number(Editor):
    def __init__(self, field: FieldInfo, with_slider: bool) -> None:
        super().__init__()
        whole = field.annotation is int
        decimals = 0 if whole or _limits(field, 0)[1] > _SLIDER_STEPS else 2
        self._low, self._high = _limits(field, 10**-decimals)
        self.box = QDoubleSpinBox(decimals=decimals, minimum=self._low, maximum=self._high)
        self.box.setKeyboardTracking(False)
        self.box.setSingleStep(10**-decimals)
        self.box.valueChanged.connect(lambda value: self.edited.emit(round(value) if whole else value))
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(_SLIDER_STEPS)
        self.slider.valueChanged.connect(self._take_step)
        self.setLayout(row(self.slider, self.box))
        if with_slider and not whole:
            self.box.setFixedWidth(_SPIN_WIDTH)
        else:
            self.slider.hide()

    def show_value(self, value: float) -> None:
        with QSignalBlocker(self.box), QSignalBlocker(self.slider):
            self.box.setValue(value)
            self.slider.setValue(round(_SLIDER_STEPS * (value - self._low) / (self._high - self._low)))

    def _take_step(self, step: int) -> None:
        self.box.setValue(self._low + (self._high - self._low) * step / _SLIDER_STEPS)


class SettingsForm(QWidget):
    edited = Signal(str, object)

    def __init__(self, names: Iterable[str], *, sliders: bool = False) -> None:
        super().__init__()
        self.editors = {name: _editor(name, sliders) for name in names}
        form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        for name, editor in self.editors.items():
            label = plain_label(_TITLES.get(name, name.replace("_", " ").capitalize()))
            for widget in (label, editor):
                widget.setToolTip(as_html(f"{FIELDS[name].description}\nOn the command line: --set {name}=…"))
            for control in editor.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly):
                control.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
                control.installEventFilter(self)
            editor.edited.connect(lambda value, name=name: self.edited.emit(name, value))
            form.addRow(label, editor)

    def show_values(self, values: Mapping[str, Any]) -> None:
        for name, editor in self.editors.items():
            editor.show_value(values[name])

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The wheel scrolls the form, and does not change whichever setting passes under the pointer."""
        if event.type() == QEvent.Type.Wheel:
            event.ignore()
            return True
        return super().eventFilter(watched, event)


def scrolling(*parts: QWidget | QLayout) -> QScrollArea:
    """A column that scrolls when it is too tall."""
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QScrollArea.Shape.NoFrame)
    area.setWidget(panel(column(*parts, STRETCH, spacing=10)))
    return area


def _editor(name: str, sliders: bool) -> Editor:
    field = FIELDS[name]
    if name == "flip":
        return Choice(_FLIPS)
    if field.annotation is bool:
        return Switch()
    if options := get_args(field.annotation):
        return Choice({str(option).capitalize(): option for option in options})
    number = Number(field, sliders)
    if name == "copies":
        number.box.setSpecialValueText("Automatic")
    return number


def _limits(field: FieldInfo, step: float) -> tuple[float, float]:
    """The least and the greatest valid value, among those `step` apart."""
    bounds = {
        name: getattr(rule, name) for rule in field.metadata for name in ("ge", "gt", "le", "lt") if hasattr(rule, name)
    }
    return bounds["ge"] if "ge" in bounds else bounds["gt"] + step, bounds["le"] if "le" in bounds else bounds[
        "lt"
    ] - step
