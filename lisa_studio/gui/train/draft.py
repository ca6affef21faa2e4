"""The settings of the next run, which Samples and Train both edit."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from lisa_studio.engine.training.settings import Settings
from lisa_studio.errors import UserError
from lisa_studio.gui.session import Session
from lisa_studio.jobs.training.choices import DEFAULT_PRESET, FIELDS, flat, named_preset, with_values

_OF_THE_CLASS = {"flip": "mirror", "rotation": "turn"}


class Draft:
    """A preset and changes to it, remembered for each project. Flips and turns are stored with the current class."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._key = f"training/{hashlib.sha256(bytes(session.project.folder)).hexdigest()[:16]}"

    @property
    def preset(self) -> str:
        return self._stored()[0]

    @property
    def changes(self) -> dict[str, Any]:
        return self._stored()[1]

    @property
    def settings(self) -> Settings:
        """Flips and turns are left unchosen, so that training takes them from the class."""
        return with_values(named_preset(self.preset), self.changes)

    def values(self) -> dict[str, Any]:
        """Every setting by its name. `flip` is None while training is to decide."""
        values = flat(self.settings.model_dump())
        if name := self._session.class_name:
            label_class = self._session.project.classes.get(name)
            values["flip"] = label_class.mirror
            if label_class.turn is not None:
                values["rotation"] = label_class.turn
        return values

    def set(self, name: str, value: Any) -> None:
        session = self._session
        if name not in _OF_THE_CLASS:
            self.choose(self.preset, self.changes | {name: value})
        elif session.class_name:
            classes = session.project.classes
            with session.project.step("Change class", gesture=(name, session.class_name)):
                classes.update(replace(classes.get(session.class_name), **{_OF_THE_CLASS[name]: value}))

    def choose(self, preset: str, values: Mapping[str, Any]) -> None:
        """That preset, changed wherever `values` differ from it."""
        usual = flat(named_preset(preset).model_dump())
        own = FIELDS.keys() - _OF_THE_CLASS.keys()
        changes = {name: value for name, value in values.items() if name in own and value != usual[name]}
        with_values(named_preset(preset), changes)
        self._session.settings.setValue(self._key, json.dumps([preset, changes]))

    def _stored(self) -> tuple[str, dict[str, Any]]:
        try:
            preset, changes = json.loads(str(self._session.settings.value(self._key)))
            with_values(named_preset(preset), changes)
        except (ValueError, UserError):  # never stored, or by a release with other settings
            return DEFAULT_PRESET, {}
        return preset, changes
