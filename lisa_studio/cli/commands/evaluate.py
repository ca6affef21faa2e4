"""`lisa-studio evaluate`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from lisa_studio.cli.progress_bar import progress_bar
from lisa_studio.errors import UserError


def command(
    model: Annotated[str, typer.Argument(help="A .lisa file, or 'face'.")],
    data: Annotated[Path, typer.Argument(help="A project folder or a label file.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
    report: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write index.html there, with curves and mistakes.")
    ] = None,
    class_name: Annotated[str | None, typer.Option("--class", metavar="NAME", help="By default, the model's.")] = None,
    part: Annotated[
        str, typer.Option(metavar="NAME", help="test, validation or all. By default, the first of those that DATA has.")
    ] = "auto",
    min_size: Annotated[float | None, typer.Option(metavar="PX", help="The smallest height to look for.")] = None,
    max_size: Annotated[float | None, typer.Option(metavar="PX", help="The largest height to look for.")] = None,
    threads: Annotated[int | None, typer.Option(min=1, metavar="N", help="By default, one for each core.")] = None,
) -> None:
    """Score a detector against labels."""
    import cv2

    from lisa_studio.detector import Detector
    from lisa_studio.jobs.evaluation.display import formatted
    from lisa_studio.jobs.evaluation.report import FILE_NAME, write_report
    from lisa_studio.jobs.evaluation.scoring import evaluate

    detector = Detector.load(model)
    cv2.setNumThreads(1)  # images are scanned side by side, and each is timed on its own thread
    with progress_bar() as progress:
        evaluation = evaluate(
            detector,
            data,
            class_name,
            part=part,
            min_size=min_size,
            max_size=max_size,
            threads=threads,
            progress=progress,
        )
        if report:
            write_report({Path(model).name: evaluation}, report / FILE_NAME, progress)
    if as_json:
        print(json.dumps(evaluation.figures() | {"warnings": evaluation.warnings}, indent=1))
    else:
        print(evaluation.basis, *evaluation.warnings, "", sep="\n")
        for name, value in formatted(evaluation).items():
            print(f"{name:<32}{value:>12}")
        if report:
            print(f"\nWrote {report / FILE_NAME}.")
    if evaluation.skipped:
        print(*(f"Skipped an image. {cause}" for cause in evaluation.skipped), sep="\n", file=sys.stderr)
        raise UserError(f"The figures leave out {len(evaluation.skipped)} of the images. Mend or remove them.")
