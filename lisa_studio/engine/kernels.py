"""How kernels are compiled and spread over cores.

Kernels release the GIL and run on a pool of ordinary threads: numba's own `parallel=True` aborts the process when two
threads call it at once. numba's cache does not notice a change in another file, so a kernel that uses another file's
kernels or constants names that file, with `kernel_using`.
"""

import inspect
import itertools
import os
import secrets
import zlib
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from types import ModuleType
from typing import TypeVar, cast

import numba
import numpy as np
from numba.core.bytecode import FunctionIdentity

Function = TypeVar("Function", bound=Callable)
Item = TypeVar("Item")
Result = TypeVar("Result")

HELPER_NAME = "lisa-helper"  # begins those of the threads that `map_on_threads` keeps
MOST_HELPERS = 256

# numba names what it compiles by a counter that starts at 1 in every process. Kernels that two processes put in its
# cache can then share a name, and with it a table of constants, and a third that loads both crashes.
FunctionIdentity._unique_ids = itertools.count(secrets.randbits(40) << 20)

# For a constant that one kernel passes to another: numba would compile the callee once more for that very number.
whole = cast(Callable[[int], int], np.int64)


def kernel(function: Function, allocates: bool = True) -> Function:
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=allocates)(function)
    with suppress(RuntimeError):  # no folder is writable, so every start compiles
        compiled.enable_caching()
    return cast(Function, compiled)


def subkernel(function: Function) -> Function:
    """A part of a kernel. Python cannot call it, and so it compiles in far less time."""
    options = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(**options, forceinline=True)(function))


def kernel_using(*modules: ModuleType, allocates: bool = False) -> Callable[[Function], Function]:
    """`kernel`, compiled again whenever one of `modules` changes.

    Unless it `allocates` arrays, it counts no references, and so compiles sooner. `memory` has scratch arrays for it.
    """

    def compile_(function: Function) -> Function:
        # The cache's files are named after the function.
        function.__qualname__ += f"_{zlib.crc32(''.join(map(inspect.getsource, modules)).encode()):08x}"
        return kernel(function, allocates)

    return compile_


def thread_count(threads: int | None) -> int:
    """`threads`, or one for each core if it is None."""
    return threads or numba.config.NUMBA_DEFAULT_NUM_THREADS  # unlike os.cpu_count, only the cores that we may use


@cache
def _helpers(process: int) -> ThreadPoolExecutor:
    """They are kept, since starting one takes as long as a tile does. A forked `process` has none of its parent's."""
    return ThreadPoolExecutor(MOST_HELPERS, HELPER_NAME)


def map_on_threads(function: Callable[[Item], Result], items: Iterable[Item], threads: int | None) -> list[Result]:
    """The results in the order of `items`, so that they do not depend on the number of threads.

    The caller is one of the threads. `Executor.map` would wake it after every item, and take a tenth longer on a scan.
    """
    waiting = deque(enumerate(items))
    results = dict[int, Result]()
    if (helpers := min(thread_count(threads), len(waiting)) - 1) < 1:
        return [function(item) for _, item in waiting]

    def work() -> None:
        try:
            while True:
                try:
                    index, item = waiting.popleft()
                except IndexError:
                    return
                results[index] = function(item)
        finally:
            waiting.clear()  # after an error, the others stop too

    helping = [_helpers(os.getpid()).submit(work) for _ in range(helpers)]
    try:
        work()
    finally:
        begun = [helper for helper in helping if not helper.cancel()]
        errors = [error for helper in begun if (error := helper.exception())]
    if errors:
        raise errors[0]
    return [results[index] for index in range(len(results))]
