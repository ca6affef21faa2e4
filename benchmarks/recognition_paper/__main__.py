from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.data import Shared
from benchmarks.recognition_paper import filters, regression, speed, targets
from benchmarks.recognition_paper.sets import ATTRIBUTES, DataSet
from benchmarks.tables import markdown, publish
from benchmarks.trainings import Work

Experiment = StrEnum("Experiment", ["commands", "strangers", "filters", "regression", "table", "svms"])


def main(
    shared: Shared,
    work: Work,
    page: Annotated[Path, typer.Option(help="Its tables and plot are replaced.")] = Path("docs/recognition-paper.md"),
    only: Annotated[list[Experiment] | None, typer.Option(help="May be repeated. All by default.")] = None,
) -> None:
    """Run the experiments, print their tables, and put them in the manual."""
    work.mkdir(parents=True, exist_ok=True)
    sets = {name: DataSet(name, shared, work) for name in ATTRIBUTES}
    experiments = {
        "commands": targets.commands,
        "strangers": targets.strangers,
        "filters": partial(filters.compare, plot=page.parent / "images" / "recognition-filters.png"),
        "regression": regression.compare,
        "table": speed.large_table,
        "svms": speed.svms,
    }
    for name in only or Experiment:
        publish(markdown(experiments[name](sets)), name, page)


if __name__ == "__main__":
    typer.run(main)
