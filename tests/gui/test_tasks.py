import threading

import pytest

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


def test_abandoned_tasks_end_without_a_callback(tasks, qtbot):
    heard = []
    tasks.start(until_cancelled, heard.append, on_end=lambda: heard.append("end"))
    tasks.abandon_all()
    qtbot.waitUntil(lambda: tasks.idle)
    assert heard == []
