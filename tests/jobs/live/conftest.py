import threading
from datetime import datetime

import pytest

from lisa_studio.jobs.live.cameras import Camera
from lisa_studio.jobs.live.feed import Shot
from lisa_studio.jobs.live.models import ModelChoice, load_panes
from lisa_studio.jobs.live.pipeline import Frame, Pipeline
from tests.stand_ins import SCENE, plug_in

STARTED = datetime(2024, 5, 6)
CAMERA = Camera(0, "../Desk: cam")


@pytest.fixture
def device(monkeypatch, tmp_path):
    return plug_in(monkeypatch, tmp_path, ("Front", "Back"))


@pytest.fixture
def start():
    """Starts a pipeline, and returns it with the list of the frames that it works on. No thread may outlive it."""
    threads, pipelines = set(threading.enumerate()), []

    def start(source, work=lambda frame: None):
        frames = []
        pipelines.append(Pipeline(source, lambda frame: (frames.append(frame), work(frame))))
        return pipelines[-1], frames

    yield start
    for pipeline in pipelines:
        pipeline.stop()
        pipeline.join()
    assert set(threading.enumerate()) <= threads


@pytest.fixture(scope="session")
def panes():
    return load_panes([ModelChoice("face", "Faces")])


@pytest.fixture
def frame():
    def frame(pixels=SCENE, number=0, arrived=0.0, source=CAMERA, path=None, started=STARTED):
        return Frame(Shot(pixels, number, path), source, started, arrived)

    return frame
