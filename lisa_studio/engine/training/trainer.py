"""From a training set to a model: each branch's cascade, then the verifier, then the thresholds."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from lisa_studio.engine.detection.branch import Branch
from lisa_studio.engine.detection.grouping import Grouping
from lisa_studio.engine.model import Model
from lisa_studio.engine.result import ModelClass
from lisa_studio.engine.training import anchors
from lisa_studio.engine.training.calibration import ClassFigures, calibrated
from lisa_studio.engine.training.cascade_trainer import CascadeTrainer
from lisa_studio.engine.training.plan import UNDERSIZE, BranchPlan, Plan
from lisa_studio.engine.training.settings import Settings
from lisa_studio.engine.training.state import State
from lisa_studio.engine.training.training_set import TrainingSet
from lisa_studio.engine.training.verifier_trainer import Losses, VerifierTrainer
from lisa_studio.errors import UserError
from lisa_studio.progress import Progress, silent

# In front of a verifier, a cascade needs only one window on each object. These multiply its settings.
FILTER_FACTORS = {"samples": 0.6, "lost_positives": 3, "pace": 1.5}
PROPOSAL_GROUPING = Grouping(same_object=0.5, covered_cost=0, covered_share=0)
CASCADE_WEIGHT = 0.35
# What speed 1 does in front of a verifier. On held-out images of seven sets, this mix lost least for its time.
FASTEST_THRESHOLDS = 0.3  # the speed whose thresholds a cascade alone would have
FASTEST_STEP_FACTOR = 1.6
FASTEST_SMALLER = 0.1  # the share of the labels that may lie under the finest level
FASTEST_SIZE_FACTORS = (2**0.5, 8)
CLEARLY_WORSE = 0.03  # in AP; a smaller difference on held-out images is chance
FEWEST_TO_JUDGE = 30  # held-out objects
# Where the cascade alone has this AP on so many held-out objects, the verifier has only the boxes to learn.
SOLVED = 0.99
ENOUGH_TO_BE_SURE = 200
SAMPLES_IF_SOLVED = 140_000
NOT_MEASURED = ClassFigures(0, None, None, None, None)
MOST_GROWTH = 1.6  # of the number of objects, after which cascades are learned anew
REFRESHED_SHARE = 0.35  # of `Settings.verifier_samples`
STOPPED = "It was stopped by hand."


class Trainer:
    """Learns a model from the start, or from the `states` that an earlier one had between two rounds."""

    def __init__(
        self, training_set: TrainingSet, settings: Settings, threads: int | None = None, states: Sequence[State] = ()
    ) -> None:
        self.training_set = training_set
        self.settings = settings
        self.threads = threads
        self.losses: list[Losses] = []
        self.stop_reason = STOPPED
        plan = training_set.plan
        own = _for_filter(settings) if plan.verifies else settings
        for branch in plan.branches:
            if not len(training_set.training.objects_of(branch)):
                names = ", ".join(repr(plan.classes[index].name) for index in branch.classes)
                raise UserError(f"Too few objects of {names} could be read to train on. Label some more.")
        self.cascades = [
            CascadeTrainer(training_set, branch, own, threads, states[number] if states else None)
            for number, branch in enumerate(plan.branches)
        ]
        self.most_stages = min(settings.stages, settings.filter_stages) if plan.verifies else settings.stages

    def rounds(self, progress: Progress = silent) -> Iterator[None]:
        """Train the cascades, pausing when each has had a round. Stop at any pause, and `model` uses what there is."""

        def report() -> None:
            progress("Learning stages", np.mean([each.state.stages for each in self.cascades]) / self.most_stages)

        unfinished = self.cascades
        # One thread: the sums of several would depend on their number, and the cores are busy anyway.
        with threadpool_limits(1, "blas"):
            report()
            while unfinished := [each for each in unfinished if each.add_round(self.most_stages, report)]:
                self._require_stages()
                yield
        self._require_stages()
        self.stop_reason = self.cascades[0].stop_reason

    def model(self, progress: Progress = silent, is_stopped: Callable[[], bool] = lambda: False) -> Model:
        """Of the stages learned so far. Once `is_stopped`, the verifier is finished in a few seconds."""
        plan = self.training_set.plan
        model = self._of_cascades()
        if not plan.verifies:
            return self._calibrated(model, progress)[0]
        could_do_without = len(plan.classes) == len(plan.branches) == 1 and not plan.rough and not is_stopped()
        alone = self._calibrated(model, progress)[1][0] if could_do_without else NOT_MEASURED
        samples = self.settings.verifier_samples
        if alone.objects >= ENOUGH_TO_BE_SURE and (alone.ap or 0) >= SOLVED:
            samples = min(samples, SAMPLES_IF_SOLVED)
        verified, figures = self._calibrated(self._with_verifier(model, samples, progress, is_stopped), progress)
        if alone.objects >= FEWEST_TO_JUDGE and _merit(figures[0]) < _merit(alone) - CLEARLY_WORSE and not is_stopped():
            return self._without_verifier(progress, is_stopped)
        return verified

    def _without_verifier(self, progress: Progress, is_stopped: Callable[[], bool]) -> Model:
        self.most_stages = self.settings.stages
        for _ in self.rounds(progress):
            if is_stopped():
                self.stop_reason = STOPPED
                break
        else:
            self.stop_reason += " The verifier did not help on the held-out images, and was left out."
        return self._calibrated(self._of_cascades(), progress)[0]

    def _require_stages(self) -> None:
        if not all(each.state.stages for each in self.cascades):
            raise UserError(
                "No part of the complete images is free of objects, so there are no negatives. "
                "Add a folder of backgrounds, or turn the stock negatives on."
            )

    def _of_cascades(self) -> Model:
        plan = self.training_set.plan
        classes = tuple(ModelClass(each.name, 0.0, each.angle_period or None) for each in plan.classes)
        branches = (each.branch() for each in self.cascades)
        thick = (replace(b, grouping=Grouping(thinnest=anchors.THINNEST * b.cascade.window.turns)) for b in branches)
        return Model(classes, tuple(thick), plan.min_size)

    def _with_verifier(self, model: Model, samples: int, progress: Progress, is_stopped: Callable[[], bool]) -> Model:
        training_set = self.training_set
        settings = self.settings.model_copy(update={"verifier_samples": samples})
        activity = "Training the verifier"
        progress(activity, 0)
        trainer = VerifierTrainer(training_set, model.branches, settings, self.threads)
        with threadpool_limits(1, "blas"):
            for losses in trainer.run():
                self.losses.append(losses)
                progress(activity, losses.samples / samples)
                if is_stopped():
                    self.stop_reason = STOPPED
                    trainer.hurry()
        verifier = replace(
            trainer.verifier,
            cascade_weight=CASCADE_WEIGHT,
            cascade_offset=float(np.mean([branch.bands[-1, 0, 1] for branch in model.branches])),
        )
        plans = zip(model.branches, training_set.plan.branches, strict=True)
        branches = tuple(_as_filter(branch, own, training_set.plan) for branch, own in plans)
        return replace(model, branches=branches, verifier=verifier)

    def _calibrated(self, model: Model, progress: Progress) -> tuple[Model, list[ClassFigures]]:
        model, figures = calibrated(self.training_set, model, self.settings, self.threads, progress)
        about: dict[str, object] = {"settings": self.settings.model_dump(), "stop_reason": self.stop_reason}
        about |= {"cascade_objects": len(self.training_set.training.crops)}
        return replace(model, about=about | _measured(self.training_set, model, figures)), figures


def refreshed(
    previous: Model, training_set: TrainingSet, settings: Settings, threads: int | None, progress: Progress = silent
) -> Model | None:
    """After a few more labels: the same cascades, with the verifier taught a little more. None if that will not do."""
    plan = training_set.plan
    same_classes = [(each.name, each.angle_period or 0) for each in previous.classes] == [
        (each.name, each.angle_period) for each in plan.classes
    ]
    growth = len(training_set.training.crops) / previous.about.get("cascade_objects", np.inf)
    if not (previous.verifier and plan.verifies and same_classes and 1 / MOST_GROWTH <= growth <= MOST_GROWTH):
        return None
    if plan.min_size < previous.min_size / previous.size_tolerance:
        return None
    brief = settings.model_copy(update={"verifier_samples": int(REFRESHED_SHARE * settings.verifier_samples)})
    trainer = VerifierTrainer(training_set, previous.branches, brief, threads, previous.verifier)
    with threadpool_limits(1, "blas"):
        for losses in trainer.run():
            progress("Training the verifier", losses.samples / brief.verifier_samples)
    model = replace(previous, verifier=trainer.verifier)
    model, figures = calibrated(training_set, model, brief, threads, progress)
    return replace(model, about=previous.about | _measured(training_set, model, figures))


def _measured(training_set: TrainingSet, model: Model, figures: list[ClassFigures]) -> dict[str, object]:
    return {
        "training_objects": len(training_set.training.crops),
        "validation_objects": len(training_set.validation.crops),
        "rough": training_set.plan.rough,
        "figures": {each.name: own._asdict() for each, own in zip(model.classes, figures, strict=True)},
    }


def _for_filter(settings: Settings) -> Settings:
    values = settings.model_dump()
    return settings.model_copy(
        update={name: type(values[name])(factor * values[name]) for name, factor in FILTER_FACTORS.items()}
    )


def _as_filter(branch: Branch, own: BranchPlan, plan: Plan) -> Branch:
    """Since a verifier mends rough boxes, speed is had more cheaply from fewer windows than from higher thresholds."""
    sizes = own.window.sizes_of(plan.objects.boxes[own.members])
    rarely_smaller = 0 if plan.cropped else UNDERSIZE * float(np.quantile(sizes, FASTEST_SMALLER))
    return replace(
        branch,
        grouping=PROPOSAL_GROUPING._replace(thinnest=branch.grouping.thinnest),
        fastest_thresholds=branch.cascade_at(FASTEST_THRESHOLDS).thresholds,
        fastest_step_factor=FASTEST_STEP_FACTOR,
        fastest_size_factor=float(np.clip(rarely_smaller / branch.min_size, *FASTEST_SIZE_FACTORS)),
    )


def _merit(figures: ClassFigures) -> float:
    return ((figures.ap or 0) + (figures.ap50_95 or 0)) / 2
