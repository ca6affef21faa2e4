import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lisa_studio.boxes import Box, Boxes
from lisa_studio.engine.detection.grouping import Grouping, group, thickened
from lisa_studio.overlap import ious

RULE = Grouping()


@given(st.integers(0, 2**32), st.integers(0, 80), st.booleans(), st.floats(0.1, 0.7), st.sampled_from([0, 0.4]))
def test_groups_are_those_of_a_plain_greedy_search(seed, count, turned, same_object, thinnest):
    rng = np.random.default_rng(seed)
    rule = Grouping(same_object, covered_cost=seed % 2, covered_share=0, thinnest=thinnest)
    angles = rng.choice([0, 90, *rng.uniform(-400, 400, 8)], count) * turned
    boxes = Boxes.around(rng.uniform(0, 90, (count, 2)), rng.uniform(3, 90, (count, 2)), angles)
    scores, compared, leader_of = rng.normal(0, 5, count), thickened(boxes, thinnest), {}
    overlaps = ious(compared, compared)
    for leader in np.argsort(-scores):
        if leader not in leader_of:
            leader_of = dict.fromkeys(np.flatnonzero(overlaps[leader] >= same_object), leader) | leader_of
    groups = group(boxes, scores, rule)
    assert groups.leaders[groups.group_of].tolist() == [leader_of[member] for member in range(count)]
    assert (np.diff(groups.scores) <= 0).all()


@pytest.mark.parametrize("number", [np.nan, np.inf, 1e300])
def test_boxes_of_a_network_that_overflowed_do_not_hide_the_others(number):
    groups = group(Boxes.of([[0, 0, 20, 20], [number] * 4, [0, number, 5, 5]]), np.array([3.0, number, 1]), RULE)
    assert (0, 0, 20, 20) in list(groups.boxes)


def test_agreement_raises_a_score_and_averages_the_box():
    groups = group(Boxes.of([[0, 0, 20, 20], [2, 0, 20, 20], [90, 90, 20, 20]]), np.array([3.0, 3, 3]), RULE)
    assert list(groups.boxes) == [(1, 0, 20, 20), (90, 90, 20, 20)]
    assert groups.scores[0] > groups.scores[1] == 3


@pytest.mark.parametrize("other", [Box.around(50, 50, 40, 10, 2), Box.around(50, 50, 10, 40, 92)])
def test_one_rectangle_is_averaged_however_it_is_written(other):
    (box,) = group(Boxes.of([Box.around(50, 50, 40, 10, 176), other]), np.array([3.0, 3]), RULE).boxes
    assert box.obb == pytest.approx((50, 50, 40, 10, 179))


def test_a_part_of_a_better_box_scores_less_than_it_would_alone():
    groups = group(Boxes.of([[0, 0, 60, 60], [20, 30, 20, 20], [90, 90, 20, 20]]), np.array([12.0, 5, 5]), RULE)
    assert groups.leaders.tolist() == [0, 2, 1]
    assert groups.scores[:2] == pytest.approx([12, 5])
    assert groups.scores[2] < 0
