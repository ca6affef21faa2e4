import numpy as np
import pytest

from lisa_studio.engine.detection.scan import scan
from lisa_studio.jobs.inspection.subject import Subject
from lisa_studio.jobs.inspection.survey import survey


@pytest.fixture(params=["scene", "faces cut by the border, in colour"])
def image(request, subject):
    if request.param == "scene":
        return subject
    return Subject(subject.detector, (subject.image[45:330, 62:530, None] * (0.7, 0.85, 1)).astype(np.uint8))


def test_every_raw_hit_has_the_box_and_score_of_its_trace(image):
    hits = image.findings.hits
    assert len(hits.starts) > 5
    boxes = image.grid.window.boxes(hits.starts, hits.alignments)
    for start, box, score in zip(hits.starts.tolist(), boxes, hits.confidences, strict=True):
        trace = image.trace(start)
        assert trace.accepted
        assert trace.score == score
        assert trace.box == pytest.approx(box, abs=1e-9)


def test_rejected_windows_fall_at_the_stage_of_their_trace(image):
    cascade, random = image.model.cascade, np.random.default_rng(0)
    stages = set()
    for level in range(image.levels.start - 1, image.levels.stop):  # the first enlarges the image
        windows = scan(cascade, image.grid, image.pyramid, range(level, level + 1), keep_rejected=True)
        read = windows.states["stages_read"]
        corners, furthest = [0, len(read) - 1], np.argsort(read)[-60:]
        for index in {*corners, *furthest, *random.integers(len(read), size=100)}:
            trace = image.trace(windows.starts[index].tolist())
            assert (len(trace), trace.score) == (read[index], windows.confidences[index])
            stages.add(len(trace))
    assert len(stages) > 10


def test_the_window_on_the_grid_is_one_that_the_scan_visits(subject):
    for start in subject.findings.hits.starts.tolist():
        assert subject.on_grid(np.add(start, (1, -1, 2))) == pytest.approx(start)


@pytest.mark.parametrize("stage", [1, 12, 60])
def test_a_survey_agrees_with_the_trace_of_each_window(subject, stage):
    level = subject.grid.level_of(110)
    found = survey(subject, level, stage)
    estimates = {}
    for row, y in enumerate(found.rows):
        for column, x in enumerate(found.columns):
            trace = subject.trace((x, y, subject.grid.size(level)))
            passed = min(stage, len(trace) - (not trace.accepted))
            assert found.passed[row, column] == passed
            if passed == stage:
                left, top, width, height = trace.boxes(trace.accumulated[stage - 1])
                estimates[x, y] = left + width / 2, top + height / 2
    assert len(found.starts) == len(estimates) > 0
    assert found.estimates == pytest.approx(np.array([estimates[x, y] for x, y in found.starts]), abs=1e-3)
