"""`lisa-studio detect`."""

import math
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lisa_studio.cli.commands import MODEL_HELP
from lisa_studio.cli.outputs import RESULTS_HELP, print_summary, warn
from lisa_studio.cli.progress_bar import progress_bar
from lisa_studio.errors import UserError

if TYPE_CHECKING:
    from lisa_studio.engine.tracking.line import Line
    from lisa_studio.jobs.detection.batch import BatchSummary


def command(
    model: Annotated[str, typer.Argument(help=MODEL_HELP)],
    inputs: Annotated[list[Path], typer.Argument(help="Images, videos, folders of them, a project or a label file.")],
    output: Annotated[Path, typer.Option("--output", "-o", help=f"{RESULTS_HELP} One video may go to .txt (MOT).")],
    counts: Annotated[
        Path | None, typer.Option(metavar="COUNTS.csv", help="Write a row for each image, with a count for each class.")
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(metavar="SCORE", help="The lowest score to keep. By default, each class's own.")
    ] = None,
    min_size: Annotated[float | None, typer.Option(metavar="PX", help="The smallest height to look for.")] = None,
    max_size: Annotated[float | None, typer.Option(metavar="PX", help="The largest height to look for.")] = None,
    every_box: Annotated[bool, typer.Option("--all", help="Keep every box that passes the last stage.")] = False,
    speed: Annotated[
        float,
        typer.Option(
            help="From 0 to 1: try fewer windows, and miss more: small objects first, unless --min-size is given."
        ),
    ] = 0,
    threads: Annotated[int | None, typer.Option(min=1, help="By default, one for each core.")] = None,
    stats: Annotated[Path | None, typer.Option(help="Write megapixels, windows, features and seconds here.")] = None,
    draw: Annotated[Path | None, typer.Option(metavar="DIR", help="Write copies with the boxes drawn here.")] = None,
    crops: Annotated[Path | None, typer.Option(metavar="DIR", help="Write a picture of each object here.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with a batch that was cut short.")] = False,
    track: Annotated[bool, typer.Option("--track", help="Follow each object through a video.")] = False,
    line: Annotated[
        str | None, typer.Option(metavar="X1,Y1,X2,Y2", help="Track, and count the objects that cross this line.")
    ] = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Scan on the workers of this Dask scheduler.")
    ] = None,
) -> None:
    """Find objects in images and videos. Unreadable files are named and skipped, and the exit status is then 1."""
    import cv2
    from threadpoolctl import threadpool_limits

    from lisa_studio.detector import BUNDLED_MODELS, EVERY_BOX, Detector
    from lisa_studio.engine.kernels import thread_count
    from lisa_studio.formats.results.sinks import unfinished_path
    from lisa_studio.jobs.compiling import sharing_compiles
    from lisa_studio.jobs.detection.batch import DetectionBatch
    from lisa_studio.jobs.detection.inputs import list_inputs
    from lisa_studio.jobs.detection.scanning import ScanOptions, size_notice
    from lisa_studio.jobs.detection.to_files import BatchOutputs, write_batch

    if every_box and threshold is not None:
        raise UserError("--all keeps every box, whatever its score. Leave out either it or --threshold.")
    lowest = EVERY_BOX if every_box else threshold
    options = ScanOptions(min_size, max_size, lowest, speed, threads, every_box, track, _parse_line(line))
    detector, model_file = Detector.load(model), BUNDLED_MODELS.get(model, Path(model))
    if threads:
        cv2.setNumThreads(threads)
    with progress_bar() as progress:
        listing = list_inputs(inputs, detector.class_names, progress)
    warn(*listing.notes)
    batch = DetectionBatch(detector, listing.files, options)
    summary = batch.summary
    try:
        with progress_bar() as progress, threadpool_limits(threads), ExitStack() as stack:
            scanner = None
            if cluster:
                from lisa_studio.jobs.detection.cluster import cluster_scanner

                scanner = stack.enter_context(cluster_scanner(cluster, model_file, options))
            elif detector.has_verifier and thread_count(threads) > 1:
                stack.enter_context(sharing_compiles(model_file))
            outputs = BatchOutputs(output, counts, stats, draw, crops)
            write_batch(batch, model_file, outputs, progress, resume=resume, scanner=scanner)
    finally:
        warn(*(f"skipped: {problem}" for problem in summary.skipped))
        if summary.pictures and (kept := unfinished_path(output)).exists():
            warn(f"Unfinished. The results so far are in {kept}. To go on, give the same command with --resume.")
    if notice := size_notice(summary.cost.unusual_sizes, summary.boxes):
        warn(f"{notice} To find such objects, give --min-size.")
    totals = f"Boxes: {summary.boxes:,}. Images and frames: {summary.pictures:,}."
    print_summary(output, totals, *(_crossings(summary) if line else ()))
    raise typer.Exit(1 if summary.skipped else 0)


def _parse_line(text: str | None) -> "Line | None":
    from lisa_studio.engine.tracking.line import Line

    if text is None:
        return None
    try:
        x1, y1, x2, y2 = map(float, text.split(","))
    except ValueError:
        x1 = y1 = x2 = y2 = math.nan
    if not 0 < math.hypot(x2 - x1, y2 - y1) < math.inf:
        raise UserError(f"--line takes two different points, in pixels, such as 320,0,320,480; not {text!r}.")
    return Line(x1, y1, x2, y2)


def _crossings(summary: "BatchSummary") -> list[str]:
    return [
        f"{file_name}: {class_name} crossed the line: {forward:,} forward, {backward:,} backward."
        for file_name, by_class in summary.crossings.items()
        for class_name, (forward, backward) in by_class.items()
    ] or ["Nothing crossed the line."]
