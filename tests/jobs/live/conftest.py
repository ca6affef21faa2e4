from datetime import datetime

import pytest

from lisa_studio.jobs.live.models import ModelChoice, load_panes
from lisa_studio.jobs.live.pipeline import Arrival, Pipeline
from lisa_studio.media.cameras import Camera
from lisa_studio.media.video import Frame
from tests.stand_ins import SCENE, plug_in
from tests.threads import running_threads

STARTED = datetime(2024, 5, 6)
CAMERA = Camera(0, "../Desk: cam")


@pytest.fixture
def device(monkeypatch):
    return plug_in(monkeypatch, ("Front", "Back", "bcm2835-isp-capture0"))


@pytest.fixture
def start():
    """Starts a pipeline, and returns it with the list of the frames that it works on. No thread may outlive it."""
    threads, pipelines = running_threads(), []

    def start(source, work=lambda frame: None, **options):
        frames = []
        pipelines.append(Pipeline(source, lambda frame: (frames.append(frame), work(frame)), **options))
        return pipelines[-1], frames

    yield start
    for pipeline in pipelines:
        pipeline.stop()
        pipeline.join()
    assert running_threads() <= threads


@pytest.fixture(scope="session")
def panes():
    return load_panes([ModelChoice("face", "Faces")])


@pytest.fixture
def frame():
    def frame(pixels=SCENE, number=0, arrived=0.0, source=CAMERA, path=None, started=STARTED):
        return Arrival(Frame(pixels, number, arrived, path), source, started, arrived)

    return frame
