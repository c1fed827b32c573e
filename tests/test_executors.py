"""A study gives the same scores wherever it runs, and sends its data seldom."""

import contextlib
import importlib
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import neurograph as ng
from neurograph.experiment import executors

X = np.random.default_rng(0).normal(size=(4000, 8))
WIRINGS = {
    "layered": ng.topology.layered([8, 6, 1]),
    "random": lambda seed: ng.topology.erdos_renyi(8, 6, 1, edges=54, seed=seed),
}
SEEDS = 12


class Weighing(Executor):
    """Counts the calls that are large enough to hold the data."""

    def __init__(self, executor):
        self.executor, self.heavy = executor, 0

    def submit(self, *call):
        self.heavy += len(pickle.dumps(call)) > X.nbytes / 4
        return self.executor.submit(*call)


def scores(**options):
    study = ng.compare(WIRINGS, X, X[:, 0] * X[:, 1], seeds=SEEDS, epochs=8, **options)
    return [(run["name"], run["seed"], run["score"]) for run in study.records]


@pytest.fixture(scope="module")
def expected():
    return scores(workers=1)


def test_threads(expected):
    with ThreadPoolExecutor(3) as pool:
        assert scores(executor=(weighing := Weighing(pool))) == expected
    assert weighing.heavy == 0


def test_processes(expected):
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        assert scores(executor=(weighing := Weighing(pool))) == expected
    assert 1 <= weighing.heavy <= 4


def test_the_default_workers_are_kept_and_pass_errors_on(expected):
    def processes():
        return {score for _, _, score in scores(workers=2, metric=lambda targets, predictions: os.getpid())}

    assert scores(workers=2) == expected
    used = processes() | processes()
    assert len(used) <= 2
    assert os.getpid() not in used
    with pytest.raises(ZeroDivisionError):
        scores(workers=2, callbacks=lambda net, history: 1 / 0)


def test_workers_use_current_value_of_module_attribute(tmp_path, monkeypatch):
    (tmp_path / "study_settings.py").write_text("score = 1\ndef get_score(targets, predictions): return score\n")
    monkeypatch.syspath_prepend(tmp_path)
    settings = importlib.import_module("study_settings")
    settings.score = 2
    assert {score for _, _, score in scores(workers=2, metric=settings.get_score)} == {2}
    settings.score = 3
    assert {score for _, _, score in scores(workers=2, metric=lambda targets, predictions: settings.score)} == {3}


@pytest.mark.parametrize(
    ("variable", "limit", "workers", "task_count", "expected_pools"),
    [
        ("OMP_NUM_THREADS", "1", None, 20, []),
        ("NUMBA_NUM_THREADS", "1", None, 20, []),
        ("OMP_NUM_THREADS", "1", 2, 20, [(2, "1")]),
        ("OMP_NUM_THREADS", "4", None, 20, [(4, "1")]),
        ("NUMBA_NUM_THREADS", "4", None, 2, [(2, "2")]),
        ("OMP_NUM_THREADS", "", 3, 20, [(3, "2")]),
    ],
)
def test_workers_share_thread_limit(monkeypatch, variable, limit, workers, task_count, expected_pools):
    pools = []

    def record_pool(worker_count, env, **options):
        pools.append((worker_count, env["OMP_NUM_THREADS"]))

    monkeypatch.setattr("os.process_cpu_count", lambda: 8)
    monkeypatch.setattr("neurograph.engine.thread_count._apply_cpu_quota", lambda cpu_count: cpu_count)
    monkeypatch.setattr("joblib.externals.loky.ProcessPoolExecutor", record_pool)
    monkeypatch.setattr(executors, "_idle", {})
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.delenv("NUMBA_NUM_THREADS", raising=False)
    monkeypatch.setenv(variable, limit)
    with executors.running(None, workers, task_count):
        assert pools == expected_pools


BUSY_AND_IDLE_WORKER_SCRIPT = """
import sys
from neurograph.experiment import executors

def run_forever():
    print("busy", flush=True)
    while True:
        pass

with executors.running(None, 2, 2) as pool:
    pool.submit(run_forever).result()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")
@pytest.mark.parametrize("signal_name", ["SIGTERM", "SIGKILL"])
def test_busy_and_idle_workers_exit_with_parent(signal_name):
    parent = subprocess.Popen(
        [sys.executable, "-c", BUSY_AND_IDLE_WORKER_SCRIPT],
        cwd=Path(ng.__file__).parents[1],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    with parent:
        try:
            assert parent.stdout.readline() == b"busy\n"
            parent.send_signal(getattr(signal, signal_name))
            parent.communicate(timeout=60)  # every descendant holds stdout, so it closes when the last one exits
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(parent.pid, signal.SIGKILL)


def test_stopping_just_after_tasks_went_out_upsets_no_thread():
    def stop_early():
        with executors.running(None, 2, 9) as pool:
            pool.submit(abs, 1).result()
            for _ in range(4):
                pool.submit(abs, 1)
            raise KeyboardInterrupt

    for _ in range(3):  # an error in another thread fails the test too
        with pytest.raises(KeyboardInterrupt):
            stop_early()


def test_a_dask_cluster_with_a_cold_cache_that_loses_a_worker(expected, tmp_path):
    distributed = pytest.importorskip("distributed")
    cache, runs, lost = tmp_path / "cache", tmp_path / "runs.jsonl", tmp_path / "lost"

    def die_once(net, history):
        if len(runs.read_bytes().splitlines()) > SEEDS // 2:
            try:
                lost.touch(exist_ok=False)
            except FileExistsError:
                return
            os._exit(1)

    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        worker_dashboard_address="127.0.0.1:0",
        local_directory=tmp_path / "dask",
        env={"NUMBA_CACHE_DIR": str(cache)},
    )
    with cluster, distributed.Client(cluster) as client:
        weighing = Weighing(client.get_executor())
        assert scores(executor=weighing, callbacks=die_once, results=runs) == expected
        assert lost.exists()
        assert list(cache.rglob("*.nbc"))
        assert 1 <= weighing.heavy <= SEEDS / 2
        assert scores(executor=client) == expected
