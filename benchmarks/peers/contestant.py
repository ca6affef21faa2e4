"""A detector in a process of its own, given one image at a time so that several can take turns."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.peers import environments
from benchmarks.processes import ONE_THREAD, Cost, wait
from benchmarks.scoring import Entry, Results

SERVE = Path(__file__).with_name("serve.py")
ENVIRONMENTS = {
    "cascade": environments.opencv4,
    "yunet": environments.opencv4,
    "hog": environments.dlib,
    "yolo": environments.yolo,
}


@dataclass
class Outcome:
    results: Results = field(default_factory=list)
    seconds: float = 0


class Contestant:
    def __init__(self, kind: str, model: str | Path, *, checkout: Path | None = None, **options: object) -> None:
        """`kind` names a function of serve.py, which takes the `options`. `checkout` holds another release of ours."""
        python = ENVIRONMENTS[kind]() / "bin/python" if kind in ENVIRONMENTS else sys.executable
        self._name = f"{kind} with {model}"
        self._started = time.perf_counter()
        self._process = subprocess.Popen(
            [python, SERVE, kind, model, json.dumps(options)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | ONE_THREAD | ({"PYTHONPATH": str(checkout)} if checkout else {}),
        )

    def detect(self, *images: Entry) -> Outcome:
        """With no pause between them."""
        print(*(image["path"] for image in images), sep="\n", file=self._process.stdin, flush=True)
        outcome = Outcome()
        for image in images:
            line = self._process.stdout.readline() or sys.exit(f"{self._name} stopped on {image['path']}.")
            answer = json.loads(line)
            outcome.results += [result | {"image_id": image["id"]} for result in answer["results"]]
            outcome.seconds += answer["seconds"]
        return outcome

    def finish(self) -> Cost:
        self._process.stdin.close()
        self._process.stdout.close()
        return wait(self._process, self._started)


def in_turns(contestants: Mapping[str, Contestant], images: list[Entry], turn: int = 1) -> dict[str, Outcome]:
    """`turn` images at a time, so that a slow spell of the machine slows them all."""
    for contestant in contestants.values():
        contestant.detect(max(images, key=lambda image: len(image["objects"])))  # loads or compiles what it needs
    outcomes = {name: Outcome() for name in contestants}
    for first in range(0, len(images), turn):
        for name, contestant in contestants.items():
            outcome = contestant.detect(*images[first : first + turn])
            outcomes[name].results += outcome.results
            outcomes[name].seconds += outcome.seconds
    return outcomes


def results_of(contestant: Contestant, images: list[Entry]) -> Results:
    """And the contestant is finished."""
    results = [result for image in images for result in contestant.detect(image).results]
    contestant.finish()
    return results
