import gc
import signal
import subprocess
from contextlib import suppress

import pytest
from numba.core import event

from lisa_studio.detector import BUNDLED_MODELS
from lisa_studio.jobs.compiling import sharing_compiles


@pytest.fixture
def started(monkeypatch):
    processes, start = [], subprocess.Popen

    def record(*arguments, **options):
        processes.append(start(*arguments, **options))
        return processes[-1]

    monkeypatch.setattr(subprocess, "Popen", record)
    return processes


def test_a_second_process_is_started_by_the_first_compile_alone_and_does_not_outlive_the_job(started):
    with sharing_compiles(BUNDLED_MODELS["face"]):
        assert not started
        for _ in range(2):
            with event.trigger_event("numba:compile"):
                (helper,) = started
    assert helper.poll() is not None
    assert gc.isenabled()


def test_the_second_process_gets_through_the_verifier(started):
    with sharing_compiles(BUNDLED_MODELS["face"]), event.trigger_event("numba:compile"):
        assert started[0].wait() == 0


def test_ctrl_c_in_the_second_process_prints_nothing(started, capfd):
    with sharing_compiles(BUNDLED_MODELS["face"]), event.trigger_event("numba:compile"):
        with suppress(subprocess.TimeoutExpired):
            started[0].wait(0.15)  # among its imports
        started[0].send_signal(signal.SIGINT)
        started[0].wait()
    assert capfd.readouterr().err == ""
