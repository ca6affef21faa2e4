from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.data import Shared
from benchmarks.lisa_paper.experiments import Experiments
from benchmarks.trainings import Work
from lisa_studio.engine.training.settings import Settings

DataSet = StrEnum("DataSet", ["faces", "cars", "signs"])
Experiment = StrEnum("Experiment", ["grids", "budgets", "regression", "regressors"])
DEFAULTS = Settings()


def main(
    shared: Shared,
    work: Work,
    out: Annotated[Path, typer.Option(help="For the tables and plots.")] = Path("docs/lisa-paper"),
    only: Annotated[list[Experiment] | None, typer.Option(help="May be repeated. All by default.")] = None,
    data: Annotated[list[DataSet] | None, typer.Option(help="May be repeated. All by default.")] = None,
    stages: Annotated[int, typer.Option(min=1, help="The most stages of each model.")] = DEFAULTS.stages,
    samples: Annotated[int, typer.Option(min=200, help="For each round of training.")] = DEFAULTS.samples,
) -> None:
    """Run the LISA paper's experiments, and write a table for each and two plots."""
    out.mkdir(parents=True, exist_ok=True)
    sets = [str(name) for name in data or DataSet]
    experiments = Experiments(shared, work, out, sets, {"stages": stages, "samples": samples})
    for name in only or Experiment:
        table = getattr(experiments, name)()
        (out / f"{name}.md").write_text(table)
        print(f"{name}\n\n{table}", flush=True)


if __name__ == "__main__":
    typer.run(main)
