"""Loads the slow libraries before they are needed, and keeps the garbage collector away from them."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from lisa_studio.gui.workspace import WORKSPACES


@contextmanager
def hidden_from_collector() -> Iterator[None]:
    """For making what will never be garbage. A collection that walked all of it would pause every thread."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def load_libraries() -> None:
    """Not for the GUI thread."""
    from numba.core.compiler_lock import global_compiler_lock
    from numba.core.registry import cpu_target

    for entry in WORKSPACES:
        entry.load()
    with global_compiler_lock:
        cpu_target.target_context.refresh()  # numba would leave most of its loading to the first kernel
