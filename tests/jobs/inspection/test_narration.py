import re
from dataclasses import replace

import pytest

from lisa_studio import Detector
from lisa_studio.engine.detection.channels import CHANNEL_NAMES, PLANE_CHANNELS
from lisa_studio.jobs.inspection.narration import aftermath, amount, describe, verdict
from lisa_studio.jobs.inspection.playback import moving_stages, storyboard
from lisa_studio.jobs.inspection.subject import Subject


def test_each_sentence_tells_what_its_stage_read_and_did(found):
    before = 0
    for stage, (value, confidence) in enumerate(zip(found.values, found.confidences, strict=True), 1):
        sentence = describe(found, stage)
        assert all(
            CHANNEL_NAMES[PLANE_CHANNELS[plane]] in sentence for plane in found.cascade.features[stage - 1, :, 0]
        )
        assert ("higher" in sentence, "lower than" in sentence) == (value > 0, value < 0)
        assert ("raises" in sentence, "lowers" in sentence) == (confidence > before, confidence < before)
        assert f" {confidence:.2f}" in sentence
        assert ("now applied" in sentence) == (found.cascade.applies[stage - 1] and stage < len(found))
        before = confidence
    assert sentence.endswith("the window is accepted.")


def test_a_move_is_given_in_pixels_of_the_image(found):
    assert len(moving_stages(found))
    for stage in moving_stages(found)[moving_stages(found) < len(found)]:
        before, after = found.boxes(found.applied[stage - 2 : stage])
        right, down = after[:2] + after[2:] / 2 - before[:2] - before[2:] / 2
        said = {way: float(far) for far, way in re.findall(r"([\d.]+) px (\w+)", describe(found, stage))}
        assert said.get("right", 0) - said.get("left", 0) == pytest.approx(right, abs=0.06)
        assert said.get("down", 0) - said.get("up", 0) == pytest.approx(down, abs=0.06)


def test_a_rejection_gives_its_margin(rejected):
    margin = amount(rejected.thresholds[-1] - rejected.score)
    assert describe(rejected, len(rejected)).endswith(f"{margin} under the threshold, so the window is rejected.")
    assert verdict(rejected) == f"Rejected at stage {len(rejected)}, by {margin}"


def test_a_small_amount_never_reads_as_zero():
    assert [amount(number) for number in (1.234, 0.0042, 3e-7)] == ["1.23", "0.004", "0.0000003"]


def test_playback_runs_forward_through_every_visible_move(found, rejected):
    for trace in (found, rejected):
        moments = storyboard(trace)
        assert moments == sorted(moments)
        assert (moments[0].stage, moments[-1][:2]) == (0, (len(trace), 1))
        assert {moment.stage for moment in moments if moment.slid < 1} == set(moving_stages(trace))
        assert sum(moment.seconds for moment in moments) < 60


def test_an_accepted_window_is_told_apart_from_a_detection(subject, rejected):
    best, score = subject.leader_of(0), subject.findings.groups.scores[0]
    assert aftermath(subject, best).endswith(f"scores {score:.2f}, and is a detection.")
    strict = Subject(Detector(replace(subject.model, threshold=score + 1)), subject.image)
    assert f"is dropped: a detection needs {score + 1:.2f}" in aftermath(strict, best)
    assert aftermath(subject, rejected.start) == ""
