import gc
import multiprocessing

from numba.core import event

from lisa_studio.detector import BUNDLED_MODELS
from lisa_studio.jobs.compiling import sharing_compiles


def test_a_second_process_is_started_by_the_first_compile_alone_and_does_not_outlive_the_job():
    before = set(multiprocessing.active_children())
    with sharing_compiles(BUNDLED_MODELS["face"]):
        assert set(multiprocessing.active_children()) <= before
        for _ in range(2):
            with event.trigger_event("numba:compile"):
                (helper,) = set(multiprocessing.active_children()) - before
    assert not helper.is_alive()
    assert gc.isenabled()


def test_the_second_process_gets_through_the_verifier():
    before = set(multiprocessing.active_children())
    with sharing_compiles(BUNDLED_MODELS["face"]), event.trigger_event("numba:compile"):
        (helper,) = set(multiprocessing.active_children()) - before
        helper.join()
    assert helper.exitcode == 0
