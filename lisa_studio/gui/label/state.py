"""The labels in view, which of them are selected, and which classes are being labelled."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import count

from PySide6.QtCore import QObject, Signal

from lisa_studio.boxes import Box
from lisa_studio.gui.session import Session
from lisa_studio.jobs.labelling.suggest import SAME_OBJECT_IOU, still_open, unlabelled
from lisa_studio.labels import DEFAULT_CLASS, Label, LabelClass
from lisa_studio.overlap import ious
from lisa_studio.project import Change, ImageEntry, Project, Topic


class LabelState(QObject):
    """Holds the current image's labels or, for the gallery, those of the current class on every image.

    It also holds what the model proposes and the project does not know of yet: new boxes, which have negative ids,
    and moves of existing ones.
    """

    changed = Signal()
    selection_changed = Signal()  # other labels are selected, or the selected ones were edited
    scope_changed = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self.whole_class = False
        self.classes: dict[str | None, LabelClass] = {}
        self.scope: frozenset[str] = frozenset()  # the classes that suggestions and "complete" are about
        self.labels: dict[int, Label] = {}
        self.image_of: dict[int, int] = {}
        self.complete_regions: list[Label] = []  # of the current image, for the classes in scope
        self.selection: list[int] = []
        self.moves: dict[int, Box] = {}
        self._stored: dict[int, list[Label]] = {}
        self._proposals: list[Label] = []
        self._proposal_ids = count(-1, -1)
        self._announced: object = None
        self._loading = False
        session.image_changed.connect(self._follow_image)
        session.class_changed.connect(self._load)
        session.edited.connect(self._follow_edit)
        self._load()

    @property
    def selected(self) -> list[Label]:
        return [self.labels[label_id] for label_id in self.selection if label_id in self.labels]

    @property
    def suggestions(self) -> list[Label]:
        """Those of the classes in scope, best first."""
        pending = [label for label in self.labels.values() if label.is_suggestion and label.class_name in self.scope]
        return sorted(pending, key=lambda label: -(label.score or 0))

    @property
    def scope_text(self) -> str:
        """Such as "cat" or "all 12 classes"."""
        return f"all {len(self.scope)} classes" if len(self.scope) > 1 else min(self.scope, default=DEFAULT_CLASS)

    def is_complete(self, image: ImageEntry) -> bool:
        return bool(self.scope) and self.scope <= image.complete

    def aspect_of(self, label: Label) -> float | None:
        """The shape that the label's class locks it to, if any."""
        return None if label.ignore or label.class_name not in self.classes else self.classes[label.class_name].aspect

    def turns(self, class_name: str | None) -> bool:
        """Whether the class has turned boxes, as far as can be told without looking at other images."""
        has_period = class_name in self.classes and self.classes[class_name].angle_period
        return bool(has_period) or any(each.box.angle for each in self.labels.values() if each.class_name == class_name)

    def label_like(self, box: Box) -> Label | None:
        """The label that overlaps the box most, if that makes it the same object. Either may be the other's hull."""
        labels = list(self.labels.values())
        fits = ious(box, [label.box if box.angle else label.box.hull for label in labels])[0]
        return labels[fits.argmax()] if fits.max(initial=0) >= SAME_OBJECT_IOU else None

    def select(self, label_ids: Iterable[int]) -> None:
        self.selection = [label_id for label_id in dict.fromkeys(label_ids) if label_id in self.labels]
        # Fields show the selection, and would lose what is being typed if they were told of every edit.
        if (shown := (self.selected, self.classes)) != self._announced:
            self._announced = shown
            self.selection_changed.emit()

    def show_whole_class(self, whole_class: bool) -> None:
        self.whole_class = whole_class
        self.selection = []
        self.moves = {}
        self._load()

    def propose(self, suggestions: list[Label], *, keep_selected: bool = False) -> None:
        """With `keep_selected`, what the user is about to answer or is dragging stays as it is."""
        kept = [label for label in self._proposals if keep_selected and label.id in self.selection]
        before = self._proposals
        self._proposals = kept + [replace(each, id=next(self._proposal_ids)) for each in unlabelled(suggestions, kept)]
        if self._proposals != before and not self.whole_class:
            self._gather()

    def propose_moves(self, moves: dict[int, Box]) -> None:
        self.moves = {label_id: box for label_id, box in moves.items() if label_id in self.labels}
        self.changed.emit()

    def _follow_image(self) -> None:
        self._proposals = []
        if not self.whole_class:
            self.show_whole_class(False)

    def _follow_edit(self, change: Change) -> None:
        ids = change.few_images
        is_new_scope = Topic.OPTIONS in change.topics and self._scope_now() != self.scope
        if ids is None or self._loading or Topic.CLASSES in change.topics or is_new_scope:
            self._load()
        elif self.whole_class and Topic.LABELS in change.topics:
            self._stored |= _read(self._session.project, ids, self._session.class_name)
            self._gather()
        elif not self.whole_class and self._session.image_id in ids:
            self._load()

    def _scope_now(self) -> frozenset[str]:
        project = self._session.project
        current = self._session.class_name
        only_current = project.options.get().one_class_at_a_time
        return frozenset(name for name in project.classes.names() if name == current or not only_current)

    def _load(self) -> None:
        session = self._session
        project = self._session.project
        name = self._session.class_name
        self.classes = {label_class.name: label_class for label_class in project.classes.all()}
        scope_before = self.scope
        self.scope = self._scope_now()
        self._loading = self.whole_class
        if self.whole_class:
            session.tasks.start(lambda _: _read_class(project, name), self._take, key=self)
        else:
            session.tasks.cancel(self)
            regions = project.labels.complete_regions(session.image_id) if session.image_id else []
            self.complete_regions = [region for region in regions if region.class_name in self.scope]
            self._take({session.image_id: project.labels.on(session.image_id)} if session.image_id else {})
        if self.scope != scope_before:
            self.scope_changed.emit()

    def _take(self, stored: dict[int, list[Label]]) -> None:
        self._stored = stored
        self._loading = False
        self._gather()

    def _gather(self) -> None:
        placed = [(image_id, label) for image_id, labels in self._stored.items() for label in labels]
        if not self.whole_class and (image_id := self._session.image_id):
            wanted = [label for label in self._proposals if label.class_name in self.scope]
            proposals = still_open(self._session.project, image_id, wanted, self._stored.get(image_id, ()))
            placed += [(image_id, label) for label in proposals]
        before = self.labels
        self.labels = {label.id: label for _, label in placed}
        self.image_of = {label.id: image_id for image_id, label in placed}
        self.selection = [label_id for label_id in self.selection if label_id in self.labels]
        self.moves = {key: box for key, box in self.moves.items() if self.labels.get(key) == before[key]}
        self.changed.emit()
        self.select(self.selection)


def _read(project: Project, image_ids: Iterable[int], class_name: str | None) -> dict[int, list[Label]]:
    return {
        image_id: [
            label for label in project.labels.on(image_id) if label.class_name == class_name and not label.ignore
        ]
        for image_id in image_ids
    }


def _read_class(project: Project, name: str | None) -> dict[int, list[Label]]:
    images = project.images.all()
    return _read(project, (image.id for image in images if name in image.objects or name in image.suggestions), name)
