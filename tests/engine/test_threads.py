import threading
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lisa_studio.engine.kernels import map_on_threads


@given(st.lists(st.integers(), max_size=30), st.integers(1, 5))
def test_results_keep_the_order_of_the_items(items, threads):
    def slow_negative(item):
        time.sleep(item % 3 * 1e-4)
        return -item

    assert map_on_threads(slow_negative, iter(items), threads) == [-item for item in items]


def test_as_many_threads_work_as_were_asked_for_and_are_used_again():
    together = threading.Barrier(3, timeout=30)

    def meet(_):
        together.wait()
        return threading.get_ident()

    before = threading.active_count()
    assert all(len(set(map_on_threads(meet, range(6), 3))) == 3 for _ in range(50))
    assert threading.active_count() < before + 20


def test_work_that_is_spread_may_spread_its_own():
    rows = map_on_threads(lambda row: map_on_threads(lambda column: row * column, range(9), 3), range(9), 3)
    assert rows == [[row * column for column in range(9)] for row in range(9)]


@pytest.mark.parametrize("in_caller", [True, False])
def test_an_error_on_any_thread_is_raised_and_stops_the_rest(in_caller):
    caller, begun = threading.get_ident(), []

    def fail_on_one_thread(item):
        begun.append(item)
        if (threading.get_ident() == caller) == in_caller:
            raise IndexError("from the function")
        time.sleep(0.01)

    with pytest.raises(IndexError, match="from the function"):
        map_on_threads(fail_on_one_thread, range(1000), 2)
    assert len(begun) < 1000
