"""BLAS runs on one thread during L-BFGS and Levenberg-Marquardt fits, and the process's limit returns afterwards."""

import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import scipy.linalg  # noqa: F401 (loads SciPy's BLAS)
from numpy.testing import assert_array_equal
from threadpoolctl import ThreadpoolController

import neurograph as ng
from neurograph.training import blas_limit
from tests.samples import data_for

TIMEOUT = 120
USER_LIMIT = 3
BLAS = ThreadpoolController().select(user_api="blas")
EACH_OPTIMIZER = pytest.mark.parametrize("optimizer", [ng.LBFGS(), ng.LevenbergMarquardt()], ids=["lbfgs", "lm"])

pytestmark = pytest.mark.skipif(not BLAS.lib_controllers, reason="threadpoolctl finds no BLAS to control")


@pytest.fixture(autouse=True)
def _set_user_limit():
    with BLAS.limit(limits=USER_LIMIT):
        yield


def get_blas_thread_counts():
    return {library.num_threads for library in BLAS.lib_controllers}


def fit_network(optimizer, callback=None):
    net = ng.Network(ng.topology.layered([8, 30, 1]), seed=0)
    net.fit(*data_for(net, 700), optimizer=optimizer, epochs=3, callbacks=callback)
    return net.parameters


class PausedFit:
    """A fit in another thread that pauses after its first epoch, and records BLAS's thread counts after each."""

    def __init__(self, pool, optimizer):
        self.thread_counts = set()
        self._paused = threading.Event()
        self._resumed = threading.Event()
        self._future = pool.submit(fit_network, optimizer, self._pause)
        assert self._paused.wait(TIMEOUT)

    def _pause(self, net, history):
        self._paused.set()
        assert self._resumed.wait(TIMEOUT)
        self.thread_counts |= get_blas_thread_counts()

    def get_parameters(self):
        self._resumed.set()
        return self._future.result(TIMEOUT)


@EACH_OPTIMIZER
@pytest.mark.parametrize("finish_order", [(0, 1), (1, 0)])
def test_overlapping_fits_keep_one_thread_and_restore_the_limit(optimizer, finish_order):
    expected = fit_network(optimizer)
    with ThreadPoolExecutor(2) as pool:
        fits = [PausedFit(pool, optimizer), PausedFit(pool, optimizer)]
        parameters = [fits[index].get_parameters() for index in finish_order]
        assert get_blas_thread_counts() == {USER_LIMIT}
    assert [fit.thread_counts for fit in fits] == [{1}, {1}]
    assert_array_equal(parameters, [expected, expected])


def test_user_can_set_the_limit_after_a_fit_in_a_live_thread():
    with ThreadPoolExecutor(1) as pool:
        pool.submit(fit_network, ng.LBFGS()).result()
        with BLAS.limit(limits=2):
            assert get_blas_thread_counts() == {2}


@pytest.mark.parametrize("error_type", [ValueError, KeyboardInterrupt])
def test_exception_restores_the_limit(error_type):
    def raise_error(net, history):
        raise error_type

    with pytest.raises(error_type):
        fit_network(ng.LBFGS(), raise_error)
    assert get_blas_thread_counts() == {USER_LIMIT}


def record_counts_around_fit():
    counts = [get_blas_thread_counts()]
    fit_network(ng.LBFGS(), lambda net, history: counts.append(get_blas_thread_counts()))
    return [*counts, get_blas_thread_counts()]


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_child_forked_during_a_fit_has_the_user_limit():
    with ThreadPoolExecutor(1) as threads:
        fit = PausedFit(threads, ng.LBFGS())
        with multiprocessing.get_context("fork").Pool(1) as processes:
            child_counts = processes.apply_async(record_counts_around_fit).get(TIMEOUT)
        fit.get_parameters()
    assert child_counts == [{USER_LIMIT}, {1}, {1}, {1}, {USER_LIMIT}]
    assert fit.thread_counts == {1}


def test_thread_local_limit_is_set_and_restored_in_each_thread(monkeypatch):
    class FakeMkl(threading.local):
        internal_api = "mkl"
        num_threads = USER_LIMIT

        def set_num_threads(self, thread_count):
            self.num_threads = thread_count

    def record_counts():
        with blas_limit.limit_blas_threads():
            count_inside = library.num_threads
        return count_inside, library.num_threads

    library = FakeMkl()
    monkeypatch.setattr(blas_limit, "_find_blas_libraries", lambda: [library])
    with ThreadPoolExecutor(1) as pool, blas_limit.limit_blas_threads():
        assert pool.submit(record_counts).result() == (1, USER_LIMIT)
        assert library.num_threads == 1
    assert library.num_threads == USER_LIMIT
