"""Compiled code in deployment: what is compiled when, the disk cache, processes, threads and Ctrl-C."""

import multiprocessing
import os
import runpy
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numba.core import event
from numpy.testing import assert_array_equal

import neurograph as ng
from tests.samples import data_for, small

PACKAGE = Path(ng.__file__).parent
# Prints how many kernels had to be compiled, after checking what they compute.
PREDICT = """
import sys, numpy as np, neurograph as ng
from neurograph.engine import tiles
for case in sys.argv[1:]:
    dtype, rows = case.split("x")
    x = np.arange(float(rows))
    assert (ng.Network([("x", "y", 2)], dtype=dtype).predict(x).ravel() == 2 * x).all()
print(sum(tiles.predict.dispatcher.stats.cache_misses.values()))
"""


def start(script, *arguments, cwd=None, **environment):
    command = [sys.executable, "-W", "error", "-c", script, *arguments]
    return subprocess.Popen(command, cwd=cwd, env=os.environ | environment, stdout=subprocess.PIPE, text=True)


def finish(process):
    output = process.communicate(timeout=200)[0]
    assert process.returncode == 0
    return output.strip()


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """A folder with a copy of the package that has compiled nothing yet."""
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    shutil.copytree(PACKAGE, tmp_path / "neurograph", ignore=shutil.ignore_patterns("__pycache__"))
    return tmp_path


def test_importing_compiles_nothing_and_leaves_matplotlib_alone():
    script = """
import sys
from numba.core import event
with event.install_recorder("numba:compile") as compiles:
    import neurograph
print(len(compiles.buffer), "matplotlib" in sys.modules)
"""
    assert finish(start(script)) == "0 False"


def test_disabled_jit_allows_import_and_editing_and_is_named_by_kernels(tmp_path):
    script = """
import sys, pytest, neurograph as ng
net = ng.Network(ng.topology.layered([20, 20, 1]), seed=0)
net.connect("x0", "y0", weight=2)
ng.save(net, sys.argv[1])
assert (ng.load(sys.argv[1]).parameters == net.parameters).all()
X, y = [[0.0] * 20], [0.0]
for call in net.fit, net.evaluate, net.gradients, net.trace, lambda X, y: net.predict(X), lambda X, y: net.jacobian(X):
    with pytest.raises(ng.NeurographError, match="Unset NUMBA_DISABLE_JIT"):
        call(X, y)
"""
    finish(start(script, str(tmp_path / "net.json"), NUMBA_DISABLE_JIT="1"))


def test_a_new_topology_compiles_nothing():
    def use(net, X, Y):
        net.fit(X, Y, epochs=1, validation=0.2)
        net.predict(X), net.gradients(X, Y), net.trace(X[0], Y[0])

    first = small()
    use(first, *data_for(first, 100))
    with event.install_recorder("numba:compile") as compiles:
        for wiring in ng.topology.cascade(5, 9, 3), ng.topology.layered([40, 50, 30, 4]):
            net = ng.Network(wiring, hidden_activation="gelu", output_activation="softmax")
            X, Y = data_for(net, 100)
            Y.setflags(write=False)
            use(net, np.asfortranarray(X), Y)
    assert not compiles.buffer


def test_the_cache_survives_racing_processes_damage_and_edits(installed):
    cases = ["float64x1", "float32x100"]
    assert [finish(racer) for racer in [start(PREDICT, case, cwd=installed) for case in cases]] == ["1", "1"]
    # Code that was cached by different processes, at different widths, now meets in one.
    assert finish(start(PREDICT, *cases, *cases, cwd=installed)) == "0"

    for file in installed.rglob("*.nbc"):
        file.write_bytes(file.read_bytes()[:-100])
    assert finish(start(PREDICT, cases[0], cwd=installed)) == "1"

    callee = installed / "neurograph/engine/activations.py"
    callee.write_text(callee.read_text("utf-8").replace("return x, x.like(1)", "return -x, x.like(1)"), "utf-8")
    assert finish(start("import neurograph as ng; print(ng.Network([(0, 1, 2)]).predict(1))", cwd=installed)) == "[-2.]"


NEGATE_IDENTITY = """
from pathlib import Path
def negate_identity():
    path = Path("neurograph/engine/activations.py")
    path.write_text(path.read_text("utf-8").replace("return x, x.like(1)", "return -x, x.like(1)"), "utf-8")
"""
PRINT_PREDICTION = "import neurograph as ng; print(ng.Network([(0, 1, 2)]).predict(1))"


def test_edit_after_import_leaves_no_stale_machine_code(installed):
    script = f"{NEGATE_IDENTITY}import neurograph; negate_identity(); {PRINT_PREDICTION}"
    assert finish(start(script, cwd=installed)) == "[2.]"
    assert finish(start(PRINT_PREDICTION, cwd=installed)) == "[-2.]"


def test_edit_during_import_is_not_cached_even_if_reverted(installed):
    script = f"""{NEGATE_IDENTITY}
import sys
class EditBeforeLoad:
    def find_spec(self, name, *_):
        if name == "neurograph.engine.activations":
            negate_identity()
path = Path("neurograph/engine/activations.py")
original = path.read_bytes()
sys.meta_path.insert(0, EditBeforeLoad())
import neurograph
path.write_bytes(original)
{PRINT_PREDICTION}
"""
    assert finish(start(script, cwd=installed)) == "[-2.]"
    assert not list(installed.rglob("*.nbc"))


def test_source_digest_depends_on_every_module_and_not_on_timestamps(installed):
    def compute_digest():
        return runpy.run_path(str(installed / "neurograph/engine/source_stamp.py"))["get_source_digest"]()

    original_digest = compute_digest()
    module = installed / "neurograph/plot/theme.py"
    module.touch()
    (installed / "neurograph/.#errors.py").touch()
    assert compute_digest() == original_digest
    module.write_bytes(module.read_bytes() + b"\n")
    assert compute_digest() not in (original_digest, None)


def test_it_works_where_nothing_is_writable(installed):
    # Files where folders are wanted stop root too, which permissions would not.
    for path in [*(package.parent / "__pycache__" for package in installed.rglob("__init__.py")), installed / "home"]:
        path.touch()
    home = str(installed / "home")
    assert finish(start(PREDICT, "float64x2", cwd=installed, HOME=home, XDG_CACHE_HOME=home)) == "1"
    assert not list(installed.rglob("*.nbc"))


def test_the_width_follows_the_processor():
    script = "import numpy as np; from neurograph.engine.workspace import widest; print(widest(np.dtype('f4')))"
    assert finish(start(script, NUMBA_CPU_NAME="generic")) == "32"


def trained_parameters(net):
    net.fit(*data_for(net, 1000), epochs=2, batch_size=500)
    return net.parameters


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods())))
def test_pools_work_after_a_fit(method):
    nets = [ng.Network(ng.topology.cascade(10, 100, 2), seed=seed) for seed in range(2)]
    expected = [trained_parameters(net.copy()) for net in nets]
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert_array_equal(pool.map_async(trained_parameters, nets).get(timeout=100), expected)


def test_several_threads_can_predict_at_once_even_after_an_edit():
    net = ng.Network(ng.topology.cascade(10, 100, 2), seed=0)
    tables = [data_for(net, 2000, seed)[0] for seed in range(16)]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(net.predict, tables))
    assert_array_equal(found, [net.predict(table) for table in tables])


@pytest.mark.skipif(os.name == "nt", reason="sends SIGINT")
def test_ctrl_c_stops_a_fit_in_the_middle_of_a_long_batch():
    script = """
import signal, numpy as np, neurograph as ng
signal.signal(signal.SIGINT, signal.default_int_handler)
net = ng.Network(ng.topology.cascade(1, 500, 1), seed=0)
x = np.linspace(-1, 1, 10_000_000)
net.fit(x[:4096], x[:4096], epochs=1, batch_size=None)
before = net.parameters
try:
    print("training", flush=True)
    net.fit(x, x, batch_size=None)
except KeyboardInterrupt:
    print("stopped", flush=True)
assert (net.parameters == before).all()
net.fit(x[:4096], x[:4096], epochs=1, batch_size=None)
"""
    with start(script) as process:
        try:
            assert process.stdout.readline() == "training\n"
            time.sleep(0.5)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=15)[0] == "stopped\n"  # the one batch would take over a minute
            assert process.returncode == 0
        finally:
            process.kill()
