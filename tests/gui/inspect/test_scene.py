import numpy as np
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor

from lisa_studio.boxes import Box, Boxes
from lisa_studio.engine.detection.channels import PLANE_CHANNELS, PLANE_SIDES, Tile, compute_planes
from lisa_studio.engine.detection.pyramid import Pyramid
from lisa_studio.engine.detection.stages import channel_picture
from lisa_studio.gui.inspect.case import Aim
from lisa_studio.gui.inspect.drawing import FEATURE
from lisa_studio.gui.inspect.exporter import pixels_of
from lisa_studio.gui.requests import InspectThis
from lisa_studio.jobs.inspection.playback import Moment, moving_stages

PADDING = 60  # pixels of the level
CROPS = {
    "whole scene": lambda image: image,
    "coarse level": lambda image: image[40:280, 370:610].repeat(4, 0).repeat(4, 1),
    "top left border": lambda image: image[100:260, 432:600],
    "bottom right border": lambda image: image[50:208, 380:538],
}


@pytest.fixture(params=CROPS)
def magnifier(request, window, workspace, inspector, settle):
    """On an accepted window that alignment moves a long way."""
    image = np.ascontiguousarray(CROPS[request.param](inspector.case.bench.image.pixels))
    workspace.open(image, Aim())
    settle()
    survivors = inspector.case.bench.image.scan.survivors[inspector.view.number]
    moves = (
        abs(survivors.boxes.array - survivors.shape.boxes(survivors.starts).array).sum(axis=1) / survivors.starts[:, 2]
    )
    if "border" in request.param:
        detector = inspector.case.bench.image.detector
        moves *= [reads_outside(detector.trace(image, *start), image) for start in survivors.starts.tolist()]
    start = tuple(survivors.starts[moves.argmax()].tolist())
    window.session.request(InspectThis(image, survivors.boxes[moves.argmax()], start))
    settle()
    assert len(moving_stages(inspector.case.trace)) > 1
    assert "border" not in request.param or reads_outside(inspector.case.trace, image)
    return workspace.views.window_card.magnifier


def reads_outside(trace, image):
    edges = Boxes.joined(trace.feature_boxes(len(trace))).xyxy
    return edges.min() < 0 or (edges[:, 2:] > image.shape[1::-1]).any()


def furthest_move(trace):
    return abs(np.diff(trace.applied[:-2], axis=0)).sum(axis=1).argmax() + 2


def values_at(case, features, first_stage=0):
    """What features read where they are drawn, from the planes of the whole level rather than the trace's."""
    cascade, zoom = case.trace.cascade, 1 / case.trace.pixel_size
    level = Pyramid(case.bench.image.pixels).level(zoom, cascade.uses_colour)
    planes = compute_planes(
        level, Tile(-PADDING, -PADDING, *np.add(level.shape[:0:-1], 2 * PADDING), cascade.uses_colour)
    )
    boxes = np.concatenate([features[..., :2] - features[..., 2:] / 2, features[..., 2:]], axis=-1) * zoom
    assert boxes == pytest.approx(boxes.round(), abs=1e-6)
    x, y, width, height = np.moveaxis(boxes.round().astype(int), -1, 0)
    plane = cascade.features[first_stage : first_stage + len(features), :, 0]
    assert np.array_equal([width, height], [PLANE_SIDES[plane]] * 2)
    readings = cascade.logarithms[planes[plane, y + PADDING, x + PADDING]].astype(int)
    return (readings[:, 0] - readings[:, 1]).tolist()


def test_features_are_drawn_where_the_engine_read_them(magnifier, inspector):
    case, applies = inspector.case, np.flatnonzero(inspector.case.trace.cascade.applies) + 1
    values, moving = case.trace.values.tolist(), furthest_move(case.trace)
    for stage in (moving - 1, moving, moving + 1, len(values)):
        inspector.seek(stage)
        scene = magnifier.scene
        assert values_at(case, np.concatenate([scene.read, scene.current])) == values[:stage]
        # Those still to come wait where they will be read, until the next apply stage moves them again.
        until = min(applies[applies > stage], default=stage)
        assert values_at(case, scene.waiting[: until - stage], stage) == values[stage:until]

    inspector.seek(moving - 1)
    before = magnifier.scene
    inspector.seek(moving)
    after = magnifier.scene
    assert np.array_equal(after.waited, before.waiting[1:])
    assert not np.array_equal(after.waited, after.waiting)
    assert after.applied == pytest.approx(after.estimate, abs=0.2 * case.trace.pixel_size)
    assert after.path[[0, -1]] == pytest.approx(np.array([magnifier.start_box.centre, after.applied.centre]))

    x, y, width, height = Box.around(*after.current[0, 0])
    pixels, edge = pixels_of(magnifier), magnifier.to_view.map(QPointF(x + width, y + height / 2)).toPoint()
    assert pixels[edge.y(), edge.x()].tolist() == pytest.approx(QColor(FEATURE).getRgb()[:3], abs=40)


def test_features_slide_from_where_they_were(workspace, inspector):
    magnifier, stage = workspace.views.window_card.magnifier, furthest_move(inspector.case.trace)
    scenes = []
    for slid in (0, 0.5, 1):
        inspector.show(Moment(stage, slid))
        scenes.append(magnifier.scene)
    assert scenes[0].waiting == pytest.approx(scenes[2].waited)
    assert scenes[1].waiting == pytest.approx((scenes[0].waiting + scenes[2].waiting) / 2)
    assert np.array_equal(scenes[0].current, scenes[2].current)


def test_the_channel_is_shown_in_its_place(workspace, inspector, press):
    trace, image = inspector.case.trace, inspector.case.bench.image.pixels
    brightness = np.flatnonzero((PLANE_CHANNELS[trace.cascade.features[..., 0]] == 0).all(axis=1))[0] + 1
    pixels, box = channel_picture(trace, brightness)

    def likeness(right, down):
        rows, columns = (
            (corner + (np.arange(count) + 0.5 + shift) * trace.pixel_size).astype(int).clip(0, limit - 1)
            for corner, count, shift, limit in zip(box[1::-1], pixels.shape, (down, right), image.shape, strict=True)
        )
        return np.corrcoef(trace.cascade.logarithms[image[np.ix_(rows, columns)]].ravel(), pixels.ravel())[0, 1]

    assert likeness(0, 0) > max(likeness(*shift) for shift in ((-0.6, 0), (0.6, 0), (0, -0.6), (0, 0.6)))
    magnifier = workspace.views.window_card.magnifier
    plain = pixels_of(magnifier)
    press("C")
    assert (pixels_of(magnifier) != plain).mean() > 0.5
