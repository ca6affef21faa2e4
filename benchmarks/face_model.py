"""Rebuilds the bundled face model."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.data import Shared
from lisa_studio import Detector, Settings, train
from lisa_studio.detector import BUNDLED_MODELS
from lisa_studio.engine.training.trainer import FASTEST_THRESHOLDS
from lisa_studio.jobs.datasets.data import open_data
from lisa_studio.labels import LabelSet

SOURCES = ("faces/train.json", "faces-wild/train.json")
BACKGROUNDS = "backgrounds"
# Trained once and run everywhere, so it gets a longer training, and larger windows on a sparser grid for speed.
SETTINGS = Settings(
    filter_side=32,
    filter_stages=653,
    samples=40_000,
    candidates=8000,
    verifier_samples=2_000_000,
    grid_step=0.22,
    scale_step=2,
    pace=0.8,
    colour="never",
    validation_share=0.1,
)
# Portraits say little about whole photos, so these were chosen on faces/scenes.json.
# Its grid is sparse already, so its speed comes from thresholds alone: those of a bare cascade at these two speeds.
SPEEDS = (0.17, 0.8)
LEAST_SCORE = 1.0  # of a proposal that is verified
OVERHANG = 0.3  # as in `Grid`
MIN_SIZE = 24.0  # the photo's own pixels serve down to about here, and enlarging it takes four times as long


def for_whole_photos(detector: Detector) -> Detector:
    (branch,) = detector.branches
    usual, fastest = (branch.cascade_at(speed / FASTEST_THRESHOLDS) for speed in SPEEDS)
    branch = replace(
        branch,
        cascade=usual,
        grid=replace(branch.grid, overhang=OVERHANG),
        min_size=MIN_SIZE,
        least_scores=(LEAST_SCORE, LEAST_SCORE),
        fastest_thresholds=fastest.thresholds,
        fastest_step_factor=1,
        fastest_size_factor=1,
    )
    return Detector(replace(detector.model, branches=(branch,), min_size=MIN_SIZE))


def training_labels(data: Path) -> LabelSet:
    portraits, wild = (open_data(data / source) for source in SOURCES)
    images = (replace(image, id=number) for number, image in enumerate(portraits.images + wild.images, 1))
    return replace(portraits, images=tuple(images))


def main(
    shared: Shared,
    out: Annotated[Path, typer.Option("-o", help="By default, the bundled model itself.")] = BUNDLED_MODELS["face"],
) -> None:
    data = shared / "data"
    for_whole_photos(train(training_labels(data), "face", SETTINGS, backgrounds=[data / BACKGROUNDS])).save(out)
    print(f"Wrote {out}")


if __name__ == "__main__":
    typer.run(main)
