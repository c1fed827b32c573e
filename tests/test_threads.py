"""Any number of threads gives the same bits."""

import os
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import neurograph as ng
from neurograph.engine import crew, thread_count
from neurograph.training import get_thread_count
from tests import oracle
from tests.samples import data_for


def busy():
    """Dense blocks and single edges, with enough work to share."""
    net = ng.Network(ng.topology.cascade(20, 150, 3), seed=0)
    net.graph.remove_edges_from([edge for i, edge in enumerate(net.graph.edges) if i % 7 and i > 9000])
    return net


@pytest.fixture
def cores(monkeypatch):
    """Return a function that simulates a machine with `count` CPUs and, optionally, a CPU quota."""

    def set_cpu_count(count, quota=None):
        monkeypatch.setattr(os, "process_cpu_count", lambda: count)
        monkeypatch.setattr(joblib, "cpu_count", lambda: quota or count)
        thread_count._apply_cpu_quota.cache_clear()

    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.delenv("NUMBA_NUM_THREADS", raising=False)
    yield set_cpu_count
    thread_count._apply_cpu_quota.cache_clear()


@pytest.fixture
def seats(monkeypatch):
    """The seats for which another thread has been asked."""
    asked, pool = set(), crew._pool(os.getpid())
    submit = pool.submit
    monkeypatch.setattr(pool, "submit", lambda job, board, seat: asked.add(seat) or submit(job, board, seat))
    return asked


def everything(batch_size):
    net = busy()
    X, Y = data_for(net, 1100)
    history = net.fit(X, Y, epochs=3, batch_size=batch_size, validation=0.1)
    return np.concatenate(
        [net.parameters, history.loss, history.validation_loss, net.predict(X).ravel(), net.gradients(X, Y).vector]
    )


@pytest.mark.parametrize("batch_size", [32, 550, None])
def test_the_same_bits_at_any_thread_count(cores, seats, batch_size):
    cores(1)
    expected = everything(batch_size)
    assert not seats
    for count in 2, 3, 7:
        cores(count)
        assert_array_equal(everything(batch_size), expected)
        assert count - 1 in seats


def test_shared_training_follows_the_walk(cores, seats):
    cores(2)
    net = busy()
    X, Y = data_for(net, 70)
    G = net.graph.copy()
    for _ in range(2):
        oracle.train(G, X, Y, 40, lambda name, gradient: -0.01 * gradient)
    net.fit(X, Y, optimizer=ng.SGD(0.01), epochs=2, batch_size=40, shuffle=False)
    assert seats
    assert_allclose(net.parameters, oracle.values(G, net.parameter_names), atol=1e-12)


def test_threads_that_never_come_are_not_waited_for(cores, monkeypatch):
    cores(1)
    expected, released = everything(32), threading.Event()
    cores(4)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(released.wait)
        monkeypatch.setattr(crew, "_pool", lambda process: pool)
        try:
            assert_array_equal(everything(32), expected)
        finally:
            released.set()  # and now, coming late, they must find nothing to do


def test_queued_jobs_do_not_keep_arrays_alive(cores, monkeypatch):
    cores(4)
    net = busy()
    released = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(released.wait)
        monkeypatch.setattr(crew, "_pool", lambda process: pool)
        try:
            prediction = weakref.ref(net.predict(data_for(net, 4000)[0]))
            assert prediction() is None
        finally:
            released.set()


@pytest.mark.parametrize(("setting", "expected"), [("1", 1), ("3,2", 3), ("64", 8), ("", 8), ("0", 8), ("all", 8)])
@pytest.mark.parametrize("variable", ["OMP_NUM_THREADS", "NUMBA_NUM_THREADS"])
def test_environment_variable_limits_thread_count(cores, seats, monkeypatch, variable, setting, expected):
    cores(8)
    net = busy()
    X = data_for(net, 4000)[0]
    net.predict(X)  # Numba parses NUMBA_NUM_THREADS when it compiles, and warns of an invalid value
    seats.clear()
    monkeypatch.setenv(variable, setting)
    net.predict(X)
    assert seats == set(range(1, expected))


@pytest.mark.parametrize("limits", [(2, 5, 6, 7), (5, 2, 6, 7), (5, 6, 2, 7), (5, 6, 7, 2)])
def test_lowest_limit_is_the_thread_count(cores, monkeypatch, limits):
    omp_limit, numba_limit, cpu_count, quota = limits
    cores(cpu_count, quota)
    monkeypatch.setenv("OMP_NUM_THREADS", str(omp_limit))
    monkeypatch.setenv("NUMBA_NUM_THREADS", str(numba_limit))
    assert get_thread_count() == 2


def test_cpu_quota_limits_the_engine(cores, seats):
    cores(8, quota=3)
    net = busy()
    net.predict(data_for(net, 4000)[0])
    assert seats == {1, 2}


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_affinity_is_read_at_each_call():
    original_count = get_thread_count()
    original_cpus = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(original_cpus)})
    try:
        assert get_thread_count() == 1
    finally:
        os.sched_setaffinity(0, original_cpus)
    assert get_thread_count() == original_count


def test_small_calls_do_not_import_joblib_and_thread_count_works_at_exit():
    script = (
        "import atexit, sys, neurograph as ng\n"
        "ng.Network(ng.topology.layered([2, 3, 1])).predict([1, 2])\n"
        "print('joblib' in sys.modules)\n"
        "atexit.register(lambda: print(ng.training.get_thread_count() > 0))\n"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert result.stdout.split() == ["False", "True"]


@pytest.mark.parametrize("row", [0, 2500, 3999])
def test_a_nan_is_named_whichever_thread_meets_it(cores, row):
    cores(2)
    net = busy()
    X = data_for(net, 4000)[0]
    X[row, 19] = np.nan
    with pytest.raises(ng.DataError, match=f"row {row}, column 19"):
        net.predict(X)
