"""Learn while I label."""

import multiprocessing
import threading
from dataclasses import dataclass, field

import pytest
from PySide6.QtTest import QTest

from lisa_studio.boxes import Box
from lisa_studio.errors import UserError
from lisa_studio.gui.label.assist import learner
from lisa_studio.media.images import write_image
from lisa_studio.overlap import best_overlaps
from lisa_studio.project import Project
from tests import blobs, toys
from tests.gui.hands import PATIENCE_MS

PARTS = [Box(20 + 70 * number, 100, 50, 30) for number in range(4)]


@dataclass(frozen=True)
class MeasuredDetector(blobs.BlobDetector):
    about: dict = field(default_factory=dict)


class StandInTrainer:
    """Its models find every blob. Clear `finishes` to hold a training up."""

    is_alive = True
    rough = False

    def __init__(self):
        self.taught, self.error, self.finishes = [], None, threading.Event()
        self.finishes.set()

    def train(self, labels):
        self.taught.append(labels)
        self.finishes.wait()
        if self.error:
            raise self.error
        about = {"rough": self.rough, "figures": {"bolt": {"objects": 5, "recall": 0.8}}}
        return MeasuredDetector(None, validation_ap=0.5 + len(self.taught) / 100, about=about)

    def close(self):
        self.finishes.set()


@pytest.fixture(autouse=True)
def _short_pause(_no_pause_ends, monkeypatch):
    monkeypatch.setattr(learner, "PAUSE_MS", 0)


@pytest.fixture
def trainer(monkeypatch):
    monkeypatch.setattr(learner, "QuickTrainer", lambda: stand_in)
    stand_in = StandInTrainer()
    return stand_in


@pytest.fixture
def pause(qtbot):
    def pause(user):
        qtbot.waitUntil(lambda: user.space.learner.is_idle and user.session.tasks.idle, timeout=PATIENCE_MS)

    return pause


@pytest.fixture
def learning(trainer, with_parts, pause):
    user = with_parts(blobs.scene(*(("bolt", box) for box in PARTS)), blobs.scene(), has_run=False)
    pause(user)
    return user


def draw(user, box):
    user.drag(box.corners[0], box.corners[2])


def test_one_box_drawn_with_the_mouse_leads_to_a_finished_photo(window, begin, pause, tmp_path):
    """The tutorial's first steps, with the real trainer in its process."""
    pixels, (first, second) = toys.scene(1)
    write_image(tmp_path / "flags" / "1.png", pixels)
    user = begin(Project.open(tmp_path / "flags"))
    draw(user, first)
    pause(user)
    suggested = user.space.state.suggestions
    (index,), (fit,) = best_overlaps(second, [label.box for label in suggested])
    assert fit > 0.5
    user.click(suggested[index].box.centre)
    user.press("Y", "Shift+N", "F")
    (image,) = user.project.snapshot().images
    assert [label.box for label in image.labels] == [first, suggested[index].box]
    assert (image.complete, user.project.runs.all()) == ({"object"}, [])
    window.session.set_project(None)
    assert multiprocessing.active_children() == []


def test_fresh_suggestions_leave_labels_focus_selection_and_undo_alone(learning, trainer, pause):
    assert (trainer.taught, learning.space.state.suggestions) == ([], [])
    trainer.finishes.clear()
    draw(learning, PARTS[0]._replace(x=23))
    field = learning.space.side.classes.new_name
    field.setFocus()
    QTest.keyClicks(field, "was")
    labels = learning.labels
    trainer.finishes.set()
    pause(learning)
    assert len(learning.space.state.suggestions) == 3
    assert (learning.labels, learning.space.state.selected) == (labels, labels)
    assert (field.hasFocus(), field.text(), learning.project.undo_name) == (True, "was", "Draw box")
    assert learning.project.runs.all() == []


def test_a_rejected_suggestion_is_taught_and_stays_away_and_the_next_stays_selected(learning, trainer, pause):
    draw(learning, PARTS[0])
    pause(learning)
    rejected, following, _ = learning.space.state.suggestions
    learning.click(rejected.box.centre)
    learning.press("N")
    pause(learning)
    assert [label.box for label in trainer.taught[-1].images[0].rejected] == [rejected.box]
    assert len(learning.space.state.suggestions) == 2
    assert learning.space.state.selected == [following]


def test_edits_during_a_training_are_learned_together_after_it(learning, trainer, pause, qtbot):
    trainer.finishes.clear()
    draw(learning, PARTS[0])
    qtbot.waitUntil(lambda: bool(trainer.taught))
    for box in PARTS[1:3]:
        draw(learning, box)
        qtbot.wait(5)
    trainer.finishes.set()
    pause(learning)
    assert [labels.object_counts().total() for labels in trainer.taught] == [1, 3]
    assert learning.project.options.get().learning_curve == [[1, 0.51], [3, 0.52]]
    assert learning.space.help_bar.sparkline.isVisible()


def test_a_figure_is_given_only_if_images_were_held_out_and_the_image_never_shifts(learning, trainer, pause):
    bar, place = learning.space.help_bar, learning.canvas.geometry()
    statuses = []
    for box, trainer.rough in zip(PARTS, (True, False, False), strict=False):
        draw(learning, box)
        pause(learning)
        statuses.append(bar.status.text())
    assert statuses[:2] == ["Learned from 1 box.", "From 2 boxes, it finds about 8 in 10."]
    assert [point.objects for point in bar.sparkline.curve] == [2, 3]
    assert (bar.sparkline.isVisible(), learning.canvas.geometry()) == (True, place)


def test_it_says_when_there_is_nothing_to_suggest_on_an_image_that_is_still_to_do(learning, pause):
    hint = learning.space.help_bar.nothing_found
    shown = [hint.isVisible()]
    draw(learning, PARTS[0])
    pause(learning)
    shown.append(hint.isVisible())
    for key in ("F", "F"):
        learning.press(key)
        pause(learning)
        shown.append(hint.isVisible())
    assert shown == [False, False, True, False]


def test_it_says_so_when_the_model_answers_after_the_image_is_shown(learning, pause):
    draw(learning, PARTS[0])
    pause(learning)
    learning.press("F")
    pause(learning)
    assistant, hint = learning.space.assistant, learning.space.help_bar.nothing_found
    assistant._detect_afresh()
    assert not hint.isVisible()
    pause(learning)
    assert hint.isVisible()


def test_nothing_is_trained_while_every_image_is_complete(learning, trainer, pause):
    images = learning.project.images
    ids = [image.id for image in images.all()]
    images.set_complete(ids, blobs.SHADES)
    draw(learning, PARTS[0])
    pause(learning)
    assert (trainer.taught, learning.space.help_bar.status.text()) == ([], "Every image is complete. Press Train.")
    images.set_complete(ids[:1], blobs.SHADES, False)
    learning.settle()
    pause(learning)
    assert len(learning.space.state.suggestions) == 3


def test_an_edit_that_teaches_nothing_starts_no_training(learning, trainer, pause):
    draw(learning, PARTS[0])
    pause(learning)
    learning.project.labels.add(learning.project.images.all()[1].id, learning.space.state.suggestions)
    pause(learning)
    assert len(trainer.taught) == 1


def test_the_switch_takes_the_suggestions_away_and_is_kept_with_the_project(learning, trainer, pause):
    draw(learning, PARTS[0])
    pause(learning)
    learning.tick(learning.space.help_bar.switch)
    draw(learning, PARTS[1])
    pause(learning)
    assert (len(trainer.taught), learning.space.state.suggestions) == (1, [])
    assert not learning.project.options.get().learn_while_labelling


def test_a_failed_training_is_said_quietly_and_the_next_edit_tries_again(learning, trainer, pause, messages):
    trainer.error = UserError("The box is too small.")
    draw(learning, PARTS[0])
    pause(learning)
    assert (learning.space.help_bar.status.text(), messages()) == ("The box is too small.", [])
    trainer.error = None
    draw(learning, PARTS[1])
    pause(learning)
    assert len(learning.space.state.suggestions) == 2


def test_a_run_helps_until_the_labels_have_outgrown_it(learning, trainer, pause):
    learning.given(*[Box(5 * number, 5, 4, 4) for number in range(10)])
    pause(learning)
    learning.add_run()
    for box, helper in ((PARTS[0], learning.session), (PARTS[1], learning.space.learner)):
        draw(learning, box)
        pause(learning)
        assert learning.space.assistant.suggester.detector is helper.detector
