"""A detector in a process of its own, given one image at a time so that several can take turns."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from benchmarks.data import Results
from benchmarks.peers import environments
from benchmarks.processes import Cost, wait

SERVE = Path(__file__).with_name("serve.py")
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
ENVIRONMENTS = {"cascade": environments.opencv4, "hog": environments.dlib}


class Contestant:
    def __init__(self, kind: str, model: str | Path, min_size: int, *options: object) -> None:
        """`kind` is lisa, cascade or hog."""
        self.is_peer = kind in ENVIRONMENTS
        python = ENVIRONMENTS[kind]() / "bin/python" if self.is_peer else sys.executable
        self._started = time.perf_counter()
        self._process = subprocess.Popen(
            [python, SERVE, kind, model, *map(str, (min_size, *options))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | ONE_THREAD,
        )

    def detect(self, image: dict[str, Any]) -> tuple[Results, float]:
        """The boxes in a COCO image, and the seconds they took."""
        print(image["path"], file=self._process.stdin, flush=True)
        answer = json.loads(self._process.stdout.readline())
        return [result | {"image_id": image["id"]} for result in answer["results"]], answer["seconds"]

    def finish(self) -> Cost:
        self._process.stdin.close()
        self._process.stdout.close()
        return wait(self._process, self._started)
