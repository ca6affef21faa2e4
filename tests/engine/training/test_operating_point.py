import numpy as np

from lisa_studio.engine.training.operating_point import choose_threshold

OBJECTS = np.linspace(5, 15, 100)
BACKGROUND = np.linspace(-10, 1, 300)


def test_it_lies_in_the_gap_between_background_and_objects():
    assert BACKGROUND.max() < choose_threshold(OBJECTS, BACKGROUND, 0) < OBJECTS.min()


def test_forgotten_labels_cost_few_objects():
    forgotten = OBJECTS[-8:]
    assert (choose_threshold(OBJECTS, np.concatenate([BACKGROUND, forgotten]), 2) <= OBJECTS).mean() >= 0.9


def test_a_weak_detector_gives_up_objects_for_precision():
    false = np.linspace(-10, 10, 2000)
    threshold = choose_threshold(OBJECTS, false, 5)
    assert (false >= threshold).sum() <= 15
    assert (threshold <= OBJECTS).sum() >= 50
