"""The public data sets, and the independent scorer that comes with them."""

import json
import runpy
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from lisa_studio.bundled import SAMPLE_DATA

Shared = Annotated[
    Path, typer.Option(envvar="LISA_SHARED", file_okay=False, exists=True, help="The folder with data/ and score.py.")
]
Coco = dict[str, list[dict[str, Any]]]
Results = list[dict[str, Any]]


@dataclass(frozen=True)
class Task:
    """What to train on and what to test on, as paths under data/."""

    train: str
    test: str
    min_size: int
    backgrounds: str | None = None
    rule: str = "iou"

    def training_arguments(self, shared: Path) -> list[str | Path]:
        backgrounds = ["--backgrounds", shared / "data" / self.backgrounds] if self.backgrounds else []
        return [shared / "data" / self.train, *backgrounds]

    def truth(self, shared: Path) -> Coco:
        return read_coco(shared / "data" / self.test)

    def score(self, shared: Path, results: Results, fit_box: bool = False) -> dict[str, float]:
        """The scorer's figures. `fit_box` forgives a peer its own convention for boxes."""
        return scorer(shared)["score"](self.truth(shared), results, self.rule, fit_box and bool(results))


TASKS = {
    "faces": Task("faces/train.json", "faces/test.json", 24, "backgrounds"),
    "precise": Task("faces/train.json", "faces/precise.json", 48, "backgrounds"),
    "few": Task("faces/few.json", "faces/test.json", 24),
    "cars": Task("cars/train.json", "cars/test.json", 32, rule="uiuc"),
    "signs": Task("signs/train.json", "signs/test.json", 20),
    "sample": Task(str(SAMPLE_DATA / "labels.json"), "faces/test.json", 24),
}


def scorer(shared: Path) -> dict[str, Any]:
    return runpy.run_path(str(shared / "score.py"))


def read_coco(path: Path) -> Coco:
    """A COCO file in which each image also has its absolute `path` and its `objects`."""
    coco = json.loads(path.read_bytes())
    images = {image["id"]: image for image in coco["images"]}
    for image in images.values():
        image.update(path=(path.parent / image["file_name"]).resolve(), objects=[])
    for annotation in coco["annotations"]:
        images[annotation["image_id"]]["objects"].append(annotation)
    return coco
