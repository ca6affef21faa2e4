"""Our detector beside OpenCV's Haar and LBP cascades and dlib's HOG: the same faces, in turns, one thread each."""

from enum import StrEnum
from typing import Annotated

import typer
from rich.progress import track

from benchmarks.data import TASKS, Results, Shared, scorer
from benchmarks.peers import environments
from benchmarks.peers.contestant import Contestant
from benchmarks.processes import compile_kernels
from benchmarks.tables import markdown

TASK = TASKS["faces"]
OURS = "LISA"
SPEEDS = (0.1, 0.5)  # beside the default, which is 0


class Peer(StrEnum):
    HAAR = "haar"
    LBP = "lbp"
    DLIB = "dlib"


CASCADES = {
    Peer.HAAR: "share/OpenCV/haarcascades/haarcascade_frontalface_alt2.xml",
    Peer.LBP: "share/OpenCV/lbpcascades/lbpcascade_frontalface.xml",
}


def start(peer: Peer) -> Contestant:
    if peer is Peer.DLIB:
        return Contestant("hog", "face", TASK.min_size)
    return Contestant("cascade", environments.opencv3() / CASCADES[peer], TASK.min_size)


def main(
    shared: Shared,
    model: Annotated[str, typer.Option(help="A .lisa file, or face for the bundled model.")] = "face",
    peer: Annotated[list[Peer] | None, typer.Option(help="May be repeated. All by default.")] = None,
    images: Annotated[int | None, typer.Option(min=1, help="Time and score only the first so many.")] = None,
) -> None:
    compile_kernels()
    truth = TASK.truth(shared)
    chosen = truth["images"][:images]
    truth |= {"images": chosen, "annotations": [found for image in chosen for found in image["objects"]]}
    contestants = {OURS: Contestant("lisa", model, TASK.min_size)}
    contestants |= {f"{OURS}, speed {speed}": Contestant("lisa", model, TASK.min_size, speed) for speed in SPEEDS}
    contestants |= {name: start(name) for name in peer or Peer}

    for contestant in contestants.values():
        contestant.detect(chosen[0])  # loads or compiles whatever it needs
    results: dict[str, Results] = {name: [] for name in contestants}
    seconds = dict.fromkeys(contestants, 0.0)
    for image in track(chosen, "Detecting", auto_refresh=False, transient=True):
        for name, contestant in contestants.items():
            found, taken = contestant.detect(image)
            results[name] += found
            seconds[name] += taken

    megapixels = sum(image["width"] * image["height"] for image in chosen) / 1e6
    rows = []
    for name, contestant in contestants.items():
        scores = scorer(shared)["score"](truth, results[name], fit=contestant.is_peer)
        rows.append(
            {
                "detector": name,
                "AP": f"{scores['ap']:.3f}",
                "recall at 0.1 false per image": f"{scores['recall_at_0.1_fppi']:.3f}",
                "ms per megapixel": f"{1000 * seconds[name] / megapixels:.1f}",
                "time against ours": f"{seconds[name] / seconds[OURS]:.1f}x",
                "peak MB": f"{contestant.finish().megabytes:.0f}",
            }
        )
    print(f"{len(chosen)} images of {TASK.test}, {megapixels:.1f} megapixels, from {TASK.min_size} px\n")
    print(markdown(rows))


if __name__ == "__main__":
    typer.run(main)
