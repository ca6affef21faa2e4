import threading

import pytest
from PySide6.QtCore import QTimer

from lisa_studio.errors import UserError
from lisa_studio.gui.tasks import Tasks


@pytest.fixture
def tasks(qtbot):
    tasks = Tasks()
    yield tasks
    tasks.shut_down()


def until_cancelled(progress):
    while True:
        progress("Waiting", 0.5)


def test_work_runs_elsewhere_and_its_result_arrives_on_the_gui_thread(tasks, qtbot):
    threads = []
    tasks.start(
        lambda _: threading.current_thread(), lambda worker: threads.extend([worker, threading.current_thread()])
    )
    qtbot.waitUntil(lambda: tasks.idle)
    assert [thread is threading.main_thread() for thread in threads] == [False, True]


def test_of_tasks_with_one_key_only_the_last_is_heard_and_those_between_never_run(tasks, qtbot):
    ran, heard, ended = [], [], []
    for number in range(4):
        tasks.start(
            lambda _, number=number: ran.append(number) or number, heard.append, key="k", on_end=lambda: ended.append(1)
        )
    qtbot.waitUntil(lambda: tasks.idle)
    assert (ran, heard, len(ended)) == ([0, 3], [3], 4)


def test_a_user_s_error_becomes_a_message_and_a_fault_stays_an_exception(tasks, qtbot):
    def refuse(progress):
        raise UserError("No.")

    with qtbot.waitSignal(tasks.failed) as failure:
        tasks.start(refuse)
    with qtbot.captureExceptions() as raised:
        tasks.start(lambda _: 1 / 0)
        qtbot.waitUntil(lambda: tasks.idle)
    assert (failure.args, raised[0][0]) == (["No."], ZeroDivisionError)


def test_steps_let_other_events_in_but_a_result_waits_for_the_last(tasks, qtbot):
    heard = []
    worked = threading.Event()

    def steps():
        tasks.start(lambda _: worked.set(), lambda _: heard.append("result"))
        worked.wait()
        QTimer.singleShot(0, lambda: heard.append("event"))
        for _ in range(100):
            yield
        heard.append("last step")

    tasks.turns.take(steps())
    qtbot.waitUntil(lambda: tasks.idle)
    assert heard == ["event", "last step", "result"]


def test_a_step_that_fails_does_not_hold_up_the_rest(tasks, qtbot):
    def failing():
        yield
        raise ZeroDivisionError

    heard = []
    with qtbot.captureExceptions() as raised:
        tasks.turns.take(failing())
        tasks.turns.call(lambda: heard.append("next"))
        qtbot.waitUntil(lambda: tasks.idle)
    assert (raised[0][0], heard) == (ZeroDivisionError, ["next"])


def test_abandoned_tasks_end_without_a_callback(tasks, qtbot):
    heard = []
    tasks.start(until_cancelled, heard.append, on_end=lambda: heard.append("end"))
    tasks.abandon_all()
    qtbot.waitUntil(lambda: tasks.idle)
    assert heard == []
