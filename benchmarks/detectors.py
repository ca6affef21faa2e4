"""Our detector beside its peers: the same images, in turns, one thread each."""

import json
from collections.abc import Callable
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from benchmarks.ap_against_time import OURS, Measured, kept_run
from benchmarks.data import TASKS, Shared, evenly_spaced
from benchmarks.peers import environments
from benchmarks.peers.contestant import Contestant, in_turns, results_of
from benchmarks.scoring import Scores
from benchmarks.tables import markdown
from benchmarks.trainings import Work, trained
from benchmarks.yolo_nano import Yolo
from lisa_studio.files import write_atomically

SPEEDS = [0.25, 0.5, 0.75, 1.0]  # beside the default, which is 0
LONG_TURN = 25  # images

TimedSet = StrEnum("TimedSet", {name: name for name in ("faces", "pills", "circuits", "chess", "thermal-cars")})


class Entrant(NamedTuple):
    start: Callable[[], Contestant]
    scores: Scores | None  # on the whole test set; None for a network that is only timed


def ours(name: str, model: str | Path, speeds: list[float], shared: Path) -> dict[str, Entrant]:
    task = TASKS[name]
    entrants = {}
    for speed in (0, *speeds):
        start = partial(Contestant, "lisa", model, min_size=task.min_size, speed=speed, grey=name == "faces")
        scores = task.score(shared, results_of(start(), task.truth(shared)["images"]))
        entrants[f"{OURS}, speed {speed:g}" if speed else OURS] = Entrant(start, scores)
    return entrants


def face_peers(shared: Path, work: Path) -> dict[str, Entrant]:
    """Their scores are kept, since the slower ones take a minute over the whole set."""
    task = TASKS["faces"]
    cascades = environments.opencv3() / "share/OpenCV"
    cascade = partial(Contestant, "cascade", min_size=task.min_size)
    starts = {
        "Haar alt2": partial(cascade, cascades / "haarcascades/haarcascade_frontalface_alt2.xml"),
        "LBP": partial(cascade, cascades / "lbpcascades/lbpcascade_frontalface.xml"),
        "dlib HOG": partial(Contestant, "hog", "face"),
        "YuNet": partial(Contestant, "yunet", environments.yunet()),
    }
    entrants = {}
    for name, start in starts.items():
        if not (kept := work / "face-peers" / f"{name}.json").exists():
            results = results_of(start(), task.truth(shared)["images"])
            write_atomically(kept, json.dumps(task.score(shared, results, fit_box=True)))
        entrants[name] = Entrant(start, json.loads(kept.read_bytes()))
    return entrants


def yolo_peer(yolo: Yolo) -> dict[str, Entrant]:
    name = "YOLO11n, {}x{}".format(*yolo.input_size)
    if network := yolo.longest_trained():
        return {name: Entrant(partial(Contestant, "yolo", network), yolo.scores(network)["test"])}
    return {name: Entrant(partial(Contestant, "yolo", yolo.untrained()), None)}


def compare(name: str, entrants: dict[str, Entrant], shared: Path, timed: int) -> list[Measured]:
    images = evenly_spaced(TASKS[name].truth(shared)["images"], timed)
    megapixels = sum(image["width"] * image["height"] for image in images) / 1e6
    contestants = {detector: entrant.start() for detector, entrant in entrants.items()}
    outcomes = in_turns(contestants, images)
    warm = in_turns(contestants, images, LONG_TURN)
    rows = []
    measured = []
    for detector, (_, scores) in entrants.items():
        seconds = outcomes[detector].seconds
        measured.append(Measured(detector, scores and scores["ap"], 1000 * seconds / len(images)))
        rows.append(
            {
                name: detector,
                "AP50": f"{scores['ap']:.3f}" if scores else "untrained",
                "recall at 0.1 false per image": f"{scores['recall_at_0.1_fppi']:.3f}" if scores else "",
                "ms per image": f"{1000 * seconds / len(images):.2f}",
                "ms per megapixel": f"{1000 * seconds / megapixels:.1f}",
                "time against ours": f"{seconds / outcomes[OURS].seconds:.2f}x",
                f"ms, {LONG_TURN} images a turn": f"{1000 * warm[detector].seconds / len(images):.2f}",
                "that against ours": f"{warm[detector].seconds / warm[OURS].seconds:.2f}x",
                "peak MB": f"{contestants[detector].finish().megabytes:.0f}",
            }
        )
    print(markdown(rows), flush=True)
    return measured


def main(
    shared: Shared,
    work: Work,
    only: Annotated[list[TimedSet] | None, typer.Option(help="May be repeated. All by default.")] = None,
    model: Annotated[str | None, typer.Option(help="For one set. By default the bundled one, or a training.")] = None,
    speed: Annotated[list[float], typer.Option(min=0, max=1, help="Beside 0. May be repeated.")] = SPEEDS,
    timed: Annotated[int, typer.Option(min=1, help="How many images to time, evenly spaced. AP is from all.")] = 100,
    yolo_weights: Annotated[Path | None, typer.Option(help="Take the YOLO that was trained from these.")] = None,
) -> None:
    if model and len(only or TimedSet) > 1:
        raise typer.BadParameter("A model is for one set. Name that with --only.")
    for name in map(str, only or TimedSet):
        if name == "faces":
            entrants = ours(name, model or "face", speed, shared) | face_peers(shared, work)
        else:
            entrants = ours(name, model or trained(work, shared, TASKS[name]).model, speed, shared)
            entrants |= yolo_peer(Yolo(name, shared, work, yolo_weights))
        write_atomically(kept_run(work, name), json.dumps(compare(name, entrants, shared, timed)))


if __name__ == "__main__":
    typer.run(main)
