"""The Samples workspace."""

from contextlib import suppress
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtWidgets import QComboBox, QTabWidget

from lisa_studio.engine.training.settings import Settings
from lisa_studio.errors import UserError
from lisa_studio.gui import theme
from lisa_studio.gui.samples.negatives_page import NegativesPage
from lisa_studio.gui.samples.positives_page import PositivesPage, ShownSamples
from lisa_studio.gui.train.draft import RunDraft
from lisa_studio.gui.train.settings_form import SettingsForm
from lisa_studio.gui.turns import Steps
from lisa_studio.gui.widgets.controls import button, column, panel, row, scrolling
from lisa_studio.gui.widgets.empty_state import EmptyState
from lisa_studio.gui.widgets.file_dialogs import ask_folder
from lisa_studio.gui.widgets.text import counted, plain_label
from lisa_studio.gui.workspace import Workspace
from lisa_studio.jobs.training.choices import ClassChoice, chosen_classes, describe_range, with_values
from lisa_studio.jobs.training.mirrors import MirrorTwins
from lisa_studio.jobs.training.sample_export import export_samples
from lisa_studio.jobs.training.samples import Sample, SampleSource, sample_source
from lisa_studio.labels import LabelClass
from lisa_studio.progress import Progress
from lisa_studio.project import Change, Project, Topic

_SETTINGS = {
    "Place and size": ("grid_step", "shift", "scale"),
    "Pose, for the classes shown": ("rotation", "flip"),
    "Appearance": ("distortion", "light", "blur", "noise", "occlusion"),
    "The set": ("copies", "seed", "stock_negatives"),
}
_SHOWN = 240  # samples


class _Images(NamedTuple):
    """What was read for the preview."""

    source: SampleSource
    twins: dict[str, str | None]  # for each class that is trained, the one that looks like its mirror image


class SamplesWorkspace(Workspace):
    def build(self) -> Steps:
        session = self.session
        self.draft = RunDraft(session)
        self._images: _Images | None = None
        self._read_for: object = None  # what `_images` depends on, besides the labels
        self.shown_class = QComboBox()
        self.shown_class.setAccessibleName("The classes shown")
        self.shown_class.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.shown_class.activated.connect(self._refresh)
        self.form = SettingsForm(_SETTINGS, sliders=True)
        self.form.edited.connect(self._edit)
        self.range_label = plain_label(role="muted", wrap=True)
        self.export_button = button("Export samples…", self._export, icon="export", tip="As images, with a CSV")
        yield
        self.positives = PositivesPage(session)
        self.negatives = NegativesPage(session, self.draft)
        yield
        self.tabs = QTabWidget()
        self.tabs.addTab(self.positives, "Positives")
        self.tabs.addTab(self.negatives, "Negatives")
        self.page = EmptyState(self.tabs, "view-grid-outline")
        controls = panel(
            column(self.shown_class, scrolling(self.form), self.range_label, self.export_button, margin=10)
        )
        self.setLayout(row(self.splitter("controls", controls, self.page, sizes=[320, 880])))
        session.edited.connect(self._follow_edit)
        session.run_changed.connect(self._refresh)

    def entered(self) -> None:
        self._refresh()

    def _follow_edit(self, change: Change) -> None:
        if change.topics & (Topic.LABELS | Topic.IMAGE_STATE | Topic.IMAGE_LIST):
            self._read_for = None
            self.session.tasks.cancel(self)
        self._refresh()

    def _shown_classes(self) -> list[LabelClass]:
        return [each for each in self.draft.classes if self.shown_class.currentData() in (None, each.name)]

    def _edit(self, name: str, value: Any) -> None:
        self.draft.set(name, value, self._shown_classes())
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        self._list_classes()
        self.form.show_values(self.draft.values(self._shown_classes()))
        self.negatives.show_run()
        try:
            classes = self.draft.class_choice()
        except UserError as error:
            return self._explain(str(error))
        settings = self.draft.settings
        periods = [each.angle_period for each in self.draft.classes]
        wanted = (classes, periods, settings.model_dump(exclude={"perturbation"}))
        if wanted == self._read_for:
            return self._perturb()
        tasks = self.session.tasks
        tasks.cancel(self.positives)
        work = partial(_read, self.session.project, classes, settings)
        task = tasks.start(work, partial(self._take_images, wanted), title="Samples", key=self, on_error=self._explain)
        if self._images is None or self.page.is_empty:
            self.page.wait_for(task, "Reading the images", self._refresh)
        self._images = self._read_for = None

    def _list_classes(self) -> None:
        choice = self.shown_class
        current = choice.currentData()
        classes = self.draft.classes
        choice.clear()
        choice.addItem("All classes")
        for each in classes:
            choice.addItem(theme.icon("square-rounded", each.colour), each.name, each.name)
        choice.setCurrentIndex(max(0, choice.findData(current)))
        choice.setVisible(len(classes) > 1)

    def _explain(self, cause: str) -> None:
        self.export_button.setEnabled(False)
        self.page.explain("No samples yet", cause, "Go to Label", lambda: self.session.go("label"))

    def _take_images(self, read_for: object, images: _Images) -> None:
        self._read_for = read_for
        self._images = images
        self.negatives.show_source(images.source)
        self._perturb()

    def _perturb(self) -> None:
        if not (images := self._images):
            return
        by_class = {}
        for each in self._shown_classes():
            if each.name in images.twins:
                flip = images.twins[each.name] is None if each.mirror is None else each.mirror
                pose = {"flip": flip, "rotation": self.draft.values([each])["rotation"]}
                by_class[each.name] = with_values(self.draft.settings, pose)
        self.range_label.setText(self._describe_poses(images, by_class))
        work = partial(_perturbed, images.source, by_class)
        self.session.tasks.start(work, self._show_samples, key=self.positives, on_error=self._explain)

    def _describe_poses(self, images: _Images, by_class: dict[str, Settings]) -> str:
        turning = {each.name for each in images.source.training_set.plan.classes if each.angle_period}
        ranges = {describe_range(own.model_dump() | {"any_angle": name in turning}) for name, own in by_class.items()}
        if len(ranges) > 1:
            return "The classes differ in pose. Show one, to see and set its own."
        lines = [f"The next run will train for {each}." for each in ranges]
        for each in self._shown_classes():
            if each.mirror is None and images.twins.get(each.name) and len(by_class) == 1:
                lines.append(f"“{images.twins[each.name]}” looks like this class in a mirror.")
        return "\n".join(lines)

    def _show_samples(self, shown: ShownSamples) -> None:
        self.positives.show_samples(shown)
        self.export_button.setEnabled(True)
        self.page.show_content()

    def _export(self) -> None:
        session = self.session
        if folder := ask_folder(self, "An empty folder for the samples"):
            choice = (self.draft.class_choice(), self.shown_class.currentData())
            session.tasks.start(
                partial(_export, session.project, *choice, self.draft.settings, folder),
                lambda count: session.note(f"Wrote {counted(count, 'sample')} to {folder}"),
                title="Exporting samples",
            )


def _read(project: Project, classes: ClassChoice, settings: Settings, progress: Progress) -> _Images:
    labels = project.snapshot()
    twins = MirrorTwins(labels)
    twin_of = {name: twins.twin_of(name) for name in chosen_classes(labels, classes)}
    unflipped = with_values(settings, {"flip": False})  # each class's own is given later, so none is looked for twice
    return _Images(sample_source(labels, classes, unflipped, progress, preview=True), twin_of)


def _perturbed(source: SampleSource, by_class: dict[str, Settings], progress: Progress) -> ShownSamples:
    """The classes take turns. The means are of the first."""
    samples: dict[str, list[Sample]] = {}
    for name, settings in by_class.items():
        progress("Perturbing", len(samples) / len(by_class))
        own = settings.model_copy(update={"seed": settings.seed + len(samples)})  # or all would be perturbed alike
        with suppress(UserError):  # all of its objects are held out
            samples[name] = source.samples(own, max(1, _SHOWN // len(by_class)), name)
    if not samples:
        raise UserError("No object of this class is trained on. Label some more.")
    first = next(iter(samples))
    settings = by_class[first]
    return ShownSamples(
        [sample for turn in zip_longest(*samples.values()) for sample in turn if sample],
        first,
        source.mean_object(class_name=first),
        source.mean_object(settings.perturbation, settings.seed, first),
    )


def _export(
    project: Project, classes: ClassChoice, shown: str | None, settings: Settings, folder: Path, progress: Progress
) -> int:
    samples = sample_source(project.snapshot(), classes, settings, progress).samples(settings, class_name=shown)
    export_samples(samples, folder, progress)
    return len(samples)
