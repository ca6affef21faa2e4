"""Accuracy on each data set, trained and run through the commands with their default settings."""

from enum import StrEnum
from typing import Annotated

import typer

from benchmarks.data import TASKS, Shared
from benchmarks.processes import compile_kernels, detect_test_set
from benchmarks.tables import markdown
from benchmarks.trainings import Work, trained

Row = StrEnum("Row", list(TASKS))

# The scorer's figures that matter for each task.
FIGURES = {
    "faces": ["ap"],
    "precise": ["recall", "median_centre_error", "median_size_error"],
    "few": ["ap"],
    "cars": ["recall_at_equal_error"],
    "signs": ["ap"],
    "sample": ["ap"],
}


def main(
    shared: Shared,
    work: Work,
    only: Annotated[list[Row] | None, typer.Option(help="May be repeated. All by default.")] = None,
) -> None:
    compile_kernels()
    rows = []
    for name in only or Row:
        task = TASKS[name]
        model, cost = trained(work, shared, task)
        every = task.score(shared, detect_test_set(model, shared, task, "--all").results)
        usual = task.score(shared, detect_test_set(model, shared, task).results)
        figures = [f"{figure.replace('_', ' ')} {every.get(figure, 'none')}" for figure in FIGURES[name]]
        rows.append(
            {
                "task": name,
                "with --all": ", ".join(figures),
                "precision without": f"{usual['precision']:.3f}",
                "recall kept without": f"{usual['recall'] / every['recall']:.1%}" if every["recall"] else "none",
                "training seconds": f"{cost.seconds:.0f}",
                "CPU seconds": f"{cost.cpu_seconds:.0f}",
                "peak MB": f"{cost.megabytes:.0f}",
            }
        )
    print(markdown(rows))


if __name__ == "__main__":
    typer.run(main)
