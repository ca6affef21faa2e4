"""While numba compiles, which takes seconds in which a job reports no progress: telling the user, and hurrying it."""

import gc
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import numpy as np
from numba.core import event

NOTICE = "Compiling the engine (first use only)"


def watching_compiles(on_change: Callable[[bool], object]) -> AbstractContextManager:
    """Calls `on_change`, on the thread that compiles, with True as each kernel begins and False as it ends."""
    return event.install_listener("numba:compile", _Listener(on_change))


@contextmanager
def sharing_compiles(model: Path) -> Iterator[None]:
    """If detecting with `model` has to compile, a second process compiles the verifier meanwhile, for numba's cache."""
    helpers: list[subprocess.Popen] = []

    def on_change(busy: bool) -> None:
        if busy and not helpers:
            # Whatever befalls it, even Ctrl+C, it has nothing to say: this process compiles what is still missing.
            quiet = subprocess.DEVNULL
            command = [sys.executable, "-P", "-m", __name__, str(model)]
            helpers.append(subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet))
        # Collecting among the compiler's objects would take a second, and free next to nothing.
        gc.freeze()
        (gc.disable if busy else gc.enable)()

    try:
        with watching_compiles(on_change):
            yield
    finally:
        for helper in helpers:
            helper.kill()
            helper.wait()


def _use_verifier(model_file: Path) -> None:
    from lisa_studio.boxes import Boxes
    from lisa_studio.engine.detection.pyramid import Pyramid
    from lisa_studio.model_io.model_file import read_model

    model = read_model(model_file)
    if model.verifier:
        model.verifier.look(Pyramid(np.zeros((8, 8), np.uint8)), Boxes.of([(0, 0, 8, 8)]), model.proposed_classes[:1])


class _Listener(event.Listener):
    """numba compiles on one thread at a time, and a kernel's parts while it compiles the kernel."""

    def __init__(self, on_change: Callable[[bool], object]) -> None:
        self._on_change = on_change
        self._depth = 0

    def on_start(self, _: event.Event) -> None:
        self._depth += 1
        if self._depth == 1:
            self._on_change(True)

    def on_end(self, _: event.Event) -> None:
        self._depth = max(0, self._depth - 1)  # the watch may have begun during a compile
        if not self._depth:
            self._on_change(False)


if __name__ == "__main__":
    gc.disable()
    _use_verifier(Path(sys.argv[1]))
