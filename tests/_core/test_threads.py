import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from people import photos
from threadpoolctl import ThreadpoolController, threadpool_limits

from lbpkit import FaceRecognizer
from lbpkit._core import threads
from lbpkit._core.threads import one_blas_thread


def blas_threads():
    return {each["num_threads"] for each in ThreadpoolController().select(user_api="blas").info()}


@pytest.fixture
def usual():
    threads._controller.cache_clear()  # other tests may have loaded more libraries
    if blas_threads() <= {1}:
        pytest.skip("BLAS has only one thread")
    return blas_threads()


def test_any_thread_can_set_a_limit_afterwards(usual):
    def limited(block):
        with block:
            return blas_threads()

    with ThreadPoolExecutor(1) as other:
        assert limited(one_blas_thread()) == {1}
        assert other.submit(limited, one_blas_thread()).result() == {1}
        with threadpool_limits(1, "blas"):
            assert blas_threads() == {1}
    assert blas_threads() == usual


def test_blocks_that_overlap_leave_the_limit_as_it_was(usual):
    entered, first_ended = threading.Event(), threading.Event()

    def second():
        with one_blas_thread():
            entered.set()
            first_ended.wait(60)

    with ThreadPoolExecutor(1) as other:
        with one_blas_thread():
            later = other.submit(second)
            entered.wait(60)
        first_ended.set()
        later.result()
        assert blas_threads() == usual


def test_answering_sets_no_limit(monkeypatch):
    crops, names = photos(range(3), range(2))
    recognizer = FaceRecognizer().fit(crops, names)
    monkeypatch.delattr(ThreadpoolController, "limit")
    assert recognizer.predict(crops).tolist() == names
