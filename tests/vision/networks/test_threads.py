import threading
import time

import pytest

from eigengate.vision.networks.threads import Pair


@pytest.fixture
def pair():
    pair = Pair()
    pair.is_allowed = True
    return pair


def test_two_threads_share_the_items_and_keep_their_order(pair):
    both = threading.Barrier(2, timeout=30)

    def work(item):
        if item < 4:
            both.wait()
        with pair.threads() as threads:
            return item, threads

    # The odd one out has both threads to itself.
    assert pair.together(work, range(5)) == [(0, 1), (1, 1), (2, 1), (3, 1), (4, 2)]


def test_work_may_itself_be_shared_out(pair):
    rows = pair.together(lambda row: pair.together(abs, row), [[-1, -2], [-3, -4]])
    assert rows == [[1, 2], [3, 4]]


@pytest.mark.parametrize("by_second", [False, True])
def test_a_failure_on_either_thread_reaches_the_caller(pair, by_second):
    both, caller = threading.Barrier(2, timeout=30), threading.current_thread()

    def work(_):
        both.wait()
        if (threading.current_thread() is not caller) == by_second:
            raise KeyError

    with pytest.raises(KeyError):
        pair.together(work, range(2))
    with pair.threads() as threads:
        assert threads == 2


def test_requests_that_overlap_keep_to_one_thread_for_a_while(pair, monkeypatch):
    with pair.threads() as first, pair.threads() as second:
        assert (first, second) == (2, 1)
    with pair.threads() as threads:
        assert threads == 1
    later = time.monotonic() + 1
    monkeypatch.setattr(time, "monotonic", lambda: later)
    with pair.threads() as threads:
        assert threads == 2
