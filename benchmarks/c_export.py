"""The C export beside the engine, and beside other small detectors. Needs Linux, `cc` and GNU `time`."""

import json
import math
import os
import runpy
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated
from unittest.mock import patch

import cv2
import typer

from benchmarks.data import TASKS, Shared, evenly_spaced
from benchmarks.processes import ONE_THREAD, run
from benchmarks.scoring import Entry, Results
from benchmarks.tables import markdown
from lisa_studio import Box, Detection, Detector, export_model
from lisa_studio.bundled import SAMPLE_DATA
from lisa_studio.engine.model import Model
from lisa_studio.engine.verifier import network
from lisa_studio.media.images import read_image
from lisa_studio.overlap import ious

FLAGS = ("-std=c99", "-O2", "-Wall", "-Werror")
SAME_IOU = 0.99
SAME_SCORE = 0.01
NEAR_SCORE = 0.1  # the engine's 16-bit network moves scores by a few hundredths
FRAME = (640, 480)
STARTS = 20
ENOUGH_SECONDS = 2  # of starts of a slow program

app = typer.Typer(help=__doc__, add_completion=False)


def build(folder: Path, name: str, compiler: str = "cc", *flags: str) -> Path:
    run(compiler, *FLAGS, *flags, *folder.glob("*.c"), "-lm", "-o", folder / name)
    return folder / name


def as_result(class_name: str, bbox: tuple[float, ...], score: float, obb: tuple[float, ...] | None) -> Entry:
    return {"class": class_name, "bbox": list(bbox), "score": score} | ({"obb": list(obb)} if obb else {})


def engines_results(detections: list[Detection]) -> Results:
    return [as_result(each.class_name, each.box.hull, each.score, each.angle and each.box.obb) for each in detections]


def in_common(ours: Results, theirs: Results, tolerance: float) -> int:
    """How many have a twin: the same class, and nearly the same box and score."""
    boxes = (
        [Box.around(*each["obb"]) if "obb" in each else Box(*each["bbox"]) for each in side] for side in (ours, theirs)
    )
    return sum(
        any(
            own["class"] == theirs[index]["class"] and abs(own["score"] - theirs[index]["score"]) <= tolerance
            for index in (row >= SAME_IOU).nonzero()[0]
        )
        for own, row in zip(ours, ious(*boxes), strict=True)
    )


def share(pairs: list[tuple[Results, Results]], tolerance: float = SAME_SCORE) -> str:
    return f"{sum(in_common(*pair, tolerance) for pair in pairs)} of {sum(max(map(len, pair)) for pair in pairs)}"


def in_floats(model: Model, paths: list[str], **options: float | None) -> list[Results]:
    """What the engine finds on a processor where it does not quantise its network."""
    detector = Detector(replace(model, verifier=model.verifier and replace(model.verifier)))  # with no activations yet
    with patch.object(network, "PAIRED_PRODUCTS", False):
        return [engines_results(detector.detect(read_image(path), threads=1, **options)) for path in paths]


@app.command()
def agreement(
    shared: Shared,
    models: Annotated[list[str], typer.Argument(help="Such as faces=face or chess=chess.lisa: a set and its model.")],
    arm_images: Annotated[int, typer.Option(help="To run under QEMU; 0 needs no cross compiler.")] = 5,
) -> None:
    """Boxes in common, AP and processor time on one thread, on each set's test images, with no threshold."""
    cv2.setNumThreads(1)
    rows = []
    for name, model in (each.split("=", 1) for each in models):
        with TemporaryDirectory() as folder:
            rows.append({"set": name} | _compare(shared, name, Detector.load(model), Path(folder), arm_images))
    print(markdown(rows))


def _compare(shared: Path, name: str, detector: Detector, folder: Path, arm_images: int) -> dict[str, str]:
    task = TASKS[name]
    symbol = export_model(detector, folder)
    truth = task.truth(shared)
    options = {"min_size": task.min_size, "threshold": -math.inf}
    library = build(folder, "library.so", "cc", "-shared", "-fPIC")
    runtime = runpy.run_path(str(folder / f"{symbol}.py"))["RuntimeDetector"](library=library, **options)
    sides = {
        "engine": lambda pixels: engines_results(detector.detect(pixels, threads=1, **options)),
        "C": lambda pixels: [as_result(*each) for each in runtime.detect(pixels)],
    }
    ids = {each["name"]: each["id"] for each in truth["categories"]}
    found = {side: [] for side in sides}
    seconds = dict.fromkeys(sides, 0.0)
    sides["engine"](read_image(truth["images"][0]["path"]))  # loads its kernels
    for image in truth["images"]:
        pixels = read_image(image["path"])
        for side, detect in sides.items():
            started = time.process_time()
            results = detect(pixels)
            seconds[side] += time.process_time() - started
            found[side].append(
                [each | {"image_id": image["id"], "category_id": ids[each["class"]]} for each in results]
            )
    pairs = list(zip(found["engine"], found["C"], strict=True))
    thresholds = detector.thresholds
    kept = [[[each for each in side if each["score"] >= thresholds[each["class"]]] for side in pair] for pair in pairs]
    exact = in_floats(detector.model, [image["path"] for image in truth["images"]], **options)
    row = {
        f"within {NEAR_SCORE}": share(pairs, NEAR_SCORE),
        f"within {SAME_SCORE}": share(pairs),
        "those at the thresholds": share(kept),
        "in floats": share(list(zip(exact, found["C"], strict=True))),
    }
    for side in sides:
        row[f"AP, {side}"] = f"{task.score(shared, [each for own in found[side] for each in own])['ap']:.4f}"
    for side in sides:
        row[f"ms, {side}"] = f"{1000 * seconds[side] / len(pairs):.1f}"
    if arm_images:
        program = build(folder, "arm", "aarch64-linux-gnu-gcc", "-static")
        on_arm = []
        for image, expected in evenly_spaced(list(zip(truth["images"], exact, strict=True)), arm_images):
            write_ppm(folder / "photo.ppm", read_image(image["path"]))
            command = ["qemu-aarch64", program, folder / "photo.ppm", str(task.min_size or 0), "0", "-inf"]
            on_arm.append((expected, json.loads(subprocess.check_output(command))))
        row["in floats, on ARM"] = share(on_arm)
    return row


def write_ppm(path: Path, pixels: cv2.typing.MatLike) -> None:
    cv2.imwrite(path, pixels if pixels.ndim == 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR))


def _costs(*command: object) -> dict[str, str]:
    """The least of some starts. A child of this large process would inherit its peak memory, so `time` starts one."""
    timed = ["time", "--format=%M", *map(str, command)]
    kilobytes = subprocess.run(timed, env=os.environ | ONE_THREAD, capture_output=True, check=True).stderr.split()[-1]
    costs = [run(*command, variables=ONE_THREAD)]
    while len(costs) < STARTS and sum(cost.cpu_seconds for cost in costs) < ENOUGH_SECONDS:
        costs.append(run(*command, variables=ONE_THREAD))
    return {
        "peak memory, MB": f"{int(kilobytes) * 1024 / 1e6:.1f}",
        "start to result, ms": f"{1000 * min(cost.seconds for cost in costs):,.1f}",
        "processor ms": f"{1000 * min(cost.cpu_seconds for cost in costs):,.1f}",
    }


@app.command()
def footprint(
    model: str = "face",
    photo: Annotated[Path, typer.Option(help="It is resized to 640x480.")] = SAMPLE_DATA / "scenes/01.jpg",
    peer: Annotated[list[Path] | None, typer.Option(help="A program that takes the path of a PPM file.")] = None,
) -> None:
    """Size on disk, peak memory and the time of a new process, for one photo."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        write_ppm(frame := folder / "photo.ppm", cv2.resize(read_image(photo), FRAME, interpolation=cv2.INTER_AREA))
        export_model(Detector.load(model), folder)
        rows = [
            {"program": program.name, "size, kB": f"{program.stat().st_size / 1e3:,.0f}"} | _costs(program, frame)
            for program in (build(folder, "example", "cc", "-s"), *(each.resolve() for each in peer or ()))
        ]
        detect = sys.executable, "-m", "lisa_studio", "detect", model, frame, "--threads", 1, "-o", "-"
        rows.append({"program": "lisa-studio detect", "size, kB": "-"} | _costs(*detect))
    print(markdown(rows))


if __name__ == "__main__":
    app()
