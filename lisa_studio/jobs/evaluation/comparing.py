"""Several runs of a project, scored on the same images."""

from collections.abc import Hashable, Sequence

from lisa_studio.detector import Detector
from lisa_studio.jobs.evaluation.scanning import Scanned, Scanner
from lisa_studio.jobs.evaluation.scoring import Evaluation, score
from lisa_studio.jobs.evaluation.selection import Part, select
from lisa_studio.progress import Progress, silent
from lisa_studio.project import Project, Run


class Comparer:
    """Remembers what each model found, so that scoring again after an edit of the labels scans nothing."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._found: dict[Hashable, dict[str, Scanned]] = {}

    def compare(
        self, runs: Sequence[Run], part: Part = Part.AUTO, progress: Progress = silent
    ) -> dict[str, Evaluation]:
        """By the runs' names, made distinct. The images are those that suit the first."""
        detectors = [Detector.load(run.model_path) for run in runs]
        selection = select(self._project.snapshot(), detectors[0].model, runs[0].class_name, part)
        evaluations: dict[str, Evaluation] = {}
        for run, detector in zip(runs, detectors, strict=True):
            recognizers = [
                (each.attributes, each.limits, each.default_filter, each.candidates)
                for each in detector.model.recognizers
            ]
            found = self._found.setdefault(
                (run.id, len(detector.model.cascade), *recognizers), {}
            )  # resuming adds stages
            name = f"{run.name} ({run.id})" if run.name in evaluations else run.name
            evaluations[name] = score(Scanner(detector, known=found), selection, progress)
        return evaluations
