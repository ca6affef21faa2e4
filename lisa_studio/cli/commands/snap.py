"""`lisa-studio snap`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from lisa_studio.cli.outputs import require_free
from lisa_studio.cli.progress_bar import progress_bar
from lisa_studio.errors import UserError


def command(
    model: Annotated[str, typer.Argument(help="A .lisa file, or face for the bundled model.")],
    data: Annotated[Path, typer.Argument(help="A project or a label file. It is left unchanged.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The COCO results list to write.")],
    class_name: Annotated[str | None, typer.Option("--class", help="By default, the model's or the only one.")] = None,
) -> None:
    """Align rough boxes with their objects: one result for each labelled box."""
    from lisa_studio.detector import Detector
    from lisa_studio.formats.files import write_atomically
    from lisa_studio.jobs.data import open_data
    from lisa_studio.jobs.detect import result_of
    from lisa_studio.jobs.detect_sources import Source
    from lisa_studio.jobs.snap import snap_all

    detector, unreadable = Detector.load(model), list[str]()
    with progress_bar() as progress:
        labels = open_data(data, progress)
        require_free(output, [Path(model), data, *(image.path for image in labels.images)])
        own_class = detector.model.class_name if detector.model.class_name in labels.class_names else None
        chosen = labels.class_named(class_name or own_class)
        if not labels.object_counts()[chosen.name]:
            raise UserError(f"{data} has no boxes of the class {chosen.name!r}. Draw rough ones first, or use detect.")
        results = [
            result_of(Source(image.path, image.file_name, image.coco_id, chosen.id), found)
            for image, snapped in snap_all(detector, labels, chosen.name, unreadable, progress)
            for found in snapped
        ]
    write_atomically(output, json.dumps(results) + "\n")
    for note in (*labels.notes, *(f"skipped: {problem}" for problem in unreadable)):
        print(f"lisa-studio: {note}", file=sys.stderr)
    print(f"Boxes: {len(results):,}. Results: {output}")
    raise typer.Exit(1 if unreadable else 0)
