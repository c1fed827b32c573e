"""A fingerprint changes with whatever can affect a run, and with little else."""

import itertools
import linecache
import sys
import types

import networkx as nx
import numpy as np
import pytest

import neurograph as ng
from neurograph.experiment.fingerprint import compute_fingerprint

IMPORTS = "import argparse, collections, dataclasses, functools, logging, math, os, threading, types, numpy as np\n"
X = np.linspace(-1, 1, 40)


@pytest.fixture
def execute(tmp_path, monkeypatch):
    """Return a function that runs source code as a new module, with a `config` module that it can import."""
    monkeypatch.setitem(sys.modules, "config", types.ModuleType("config"))
    monkeypatch.setenv("RATE", "0")
    counter = itertools.count()

    def execute_source(source, has_file=True):
        path = tmp_path / f"script_{next(counter)}.py"
        if has_file:
            path.write_text(IMPORTS + source)
        module = types.ModuleType("user_script")
        monkeypatch.setitem(sys.modules, module.__name__, module)
        exec(compile(IMPORTS + source, path, "exec"), vars(module))
        return module

    return execute_source


# Each defines `f`, whose behaviour depends on the number that replaces VALUE.
DEPENDENT_SOURCES = {
    "constant": "f = lambda e: VALUE",
    "second lambda on line": "g, f = lambda e: 0, lambda e: VALUE",
    "outer lambda": "f = lambda e: (lambda: 0)() + VALUE",
    "global": "rate = VALUE\nf = lambda e: rate",
    "global in nested code": "rate = VALUE\nf = lambda e: sum(rate for _ in 'a')",
    "dict entry": "c = {'lr': VALUE}\nf = lambda e: c['lr']",
    "dict get": "c = {'lr': VALUE}\nf = lambda e: c.get('lr', 0)",
    "variable key": "c = {'lr': VALUE}\nkey = 'lr'\nf = lambda e: c[key]",
    "defaultdict": "c = collections.defaultdict(lambda: VALUE)\nf = lambda e: c['lr']",
    "list that is also appended to": "c = [VALUE]\nf = lambda e: c.append(e) or c[0]",
    "array": "c = np.full(3, VALUE)\nf = lambda e: c[e]",
    "data frame": "import pandas\nc = pandas.DataFrame({'lr': [VALUE]})\nf = lambda e: c.lr[e]",
    "timestamp": "import pandas\nc = pandas.Timestamp(VALUE)\nf = lambda e: c.value",
    "closure": "def create(c): return lambda e: c[0]\nf = create([VALUE])",
    "default": "rate = VALUE\ndef f(e, *, rate=rate): return rate",
    "function attribute": "def f(e): return getattr(f, 'rate')\nf.rate = VALUE",
    "helper": "def g(e): return VALUE if e < 1 else f(e - 1)\ndef f(e): return g(e)",
    "cached helper": "@functools.cache\ndef g(e): return VALUE\nf = lambda e: g(e)",
    "library decorator": "@functools.singledispatch\ndef f(e): return VALUE",
    "partial": "f = functools.partial(max, VALUE)",
    "built-in method": "f = [VALUE].__getitem__",
    "namespace": "c = argparse.Namespace(lr=VALUE)\nf = lambda e: c.lr",
    "module attribute": "import config\nconfig.lr = VALUE\nf = lambda e: config.lr",
    "module argument": "import config\nconfig.lr = VALUE\nf = lambda e: vars(config)['lr']",
    "class attribute": "class C: lr = VALUE\nf = lambda e: C.lr",
    "inherited method": "class B:\n def __call__(self, e): return VALUE\nclass C(B): pass\nf = C()",
    "property": "class C:\n @property\n def lr(self): return VALUE\nc = C()\nf = lambda e: c.lr",
    "slots": "@dataclasses.dataclass(slots=True)\nclass C:\n lr: int\n def f(s, e): return s.lr\nf = C(VALUE).f",
    "object with update": "class C:\n def update(s, e): return VALUE\nc = [C()]\nf = lambda e: c[e].update(e)",
    "random generator": "rng = np.random.default_rng(VALUE)\nf = lambda e: rng.random()",
}
SOURCE_ONLY_DEPENDENT_SOURCES = {
    "local import": "import config\nconfig.lr = VALUE\ndef f(e):\n from config import lr\n return lr",
    "environ": "os.environ['RATE'] = 'VALUE'\nf = lambda e: float(os.environ['RATE'])",
    "getenv": "os.environ['RATE'] = 'VALUE'\nf = lambda e: float(os.getenv('RATE'))",
}
INDEPENDENT_SOURCES = {
    "comment and docstring": "def f(e):\n 'VALUE'\n return 1  # VALUE",
    "other lambda on line": "g, f = lambda e: VALUE, lambda e: 0",
    "unused entry": "c = {'lr': 1, 'seeds': VALUE}\nf = lambda e: c['lr']",
    "unused attribute": "c = types.SimpleNamespace(lr=1, seeds=VALUE)\nf = lambda e: c.lr",
    "global named as attribute": "loss = VALUE\nf = lambda net, history: history.loss",
    "list log": "log = [VALUE]\nf = lambda net, history: log.append(history.loss[-1])",
    "dict log": "log = {VALUE: [0]}\ndef f(net, h):\n log[len(h.loss)] = []\n log.setdefault(h, []).append(0)",
    "counter": "n = VALUE\ndef f(net, history):\n global n\n n += 1",
    "logger and lock": "log = logging.getLogger('VALUE')\nlock = threading.Lock()\ndef f():\n with lock: log.info('')",
    "cache contents": "@functools.cache\ndef f(e): return e\nf(VALUE)",
    "global random state": "np.random.random(VALUE)\nf = lambda e: np.random.random()",
}


def compute_fingerprints(execute, source, values, has_file=True):
    return [compute_fingerprint(execute(source.replace("VALUE", value), has_file).f) for value in values]


@pytest.mark.parametrize(
    ("name", "has_file"),
    [*itertools.product(DEPENDENT_SOURCES, [True, False]), *itertools.product(SOURCE_ONLY_DEPENDENT_SOURCES, [True])],
)
def test_fingerprint_depends_on_values_that_function_reads(execute, name, has_file):
    source = (DEPENDENT_SOURCES | SOURCE_ONLY_DEPENDENT_SOURCES)[name]
    first, repeated, changed = compute_fingerprints(execute, source, "112", has_file)
    assert first == repeated != changed


@pytest.mark.parametrize("name", INDEPENDENT_SOURCES)
def test_fingerprint_ignores_values_that_function_does_not_read(execute, name):
    first, changed = compute_fingerprints(execute, INDEPENDENT_SOURCES[name], "12")
    assert first == changed


def test_object_with_unknown_state_never_matches(execute):
    source = "rates = (VALUE for _ in range(9))\nf = lambda e: next(rates)"
    assert len(set(compute_fingerprints(execute, source, "112"))) == 3


def test_source_edited_after_import_is_not_used(execute, tmp_path):
    running = execute("f = lambda e: 0.125").f
    (tmp_path / "script_0.py").write_text(IMPORTS + "f = lambda e: 0.375")
    linecache.clearcache()
    assert compute_fingerprint(running) != compute_fingerprint(execute("f = lambda e: 0.375").f)


def test_fingerprint_is_identical_in_every_python_version(execute):
    source = """
Point = collections.namedtuple("Point", "x y")
@dataclasses.dataclass(frozen=True)
class Schedule:
    rates: list[float]
    def __call__(self, epoch: int) -> float:
        for rate in self.rates:
            if any(rate > limit for limit in Point(1, 2)):
                return math.cos(epoch) * helper(f"{rate!r}")
helper = lambda text: [float(each) for each in text.split() if each is not None][0]
f = Schedule([0.1, 3])
"""
    assert compute_fingerprint(execute(source).f) == "2d3a8a702889807dd3e1"  # from Python 3.14


def test_graph_fingerprint_depends_on_tie_membership_only():
    def compute_tie_fingerprint(labels):
        G = nx.DiGraph((source, "y", {"tie": label}) for source, label in zip("abc", labels, strict=True))
        nx.set_node_attributes(G, {"y": labels[2]}, "bias_tie")
        return compute_fingerprint(G)

    assert compute_tie_fingerprint("ppq") == compute_tie_fingerprint([7, 7, object()]) != compute_tie_fingerprint("pqq")


def test_resume_rejects_changed_schedule_value(tmp_path):
    config = {"lr": 1e-6}
    options = {"optimizer": ng.Adam(lambda epoch: config["lr"]), "results": tmp_path / "study.jsonl"}
    options |= {"seeds": 1, "epochs": 2}
    study = ng.compare({"line": ng.topology.layered([1, 1])}, X, X, **options)
    assert ng.compare({"line": ng.topology.layered([1, 1])}, X, X, **options) == study
    config["lr"] = 0.1
    with pytest.raises(ng.FormatError, match="'optimizer'"):
        ng.compare({"line": ng.topology.layered([1, 1])}, X, X, **options)


def test_resume_rejects_redefined_activation(tmp_path):
    topologies = {"hidden": ng.topology.layered([1, 2, 1])}
    options = {"hidden_activation": "redefined", "seeds": 1, "epochs": 2, "results": tmp_path / "study.jsonl"}
    ng.register_activation("redefined", lambda x: x * x, lambda x: 2 * x)
    assert ng.compare(topologies, X, X, **options) == ng.compare(topologies, X, X, **options)
    ng.register_activation("redefined", lambda x: 3 * x, lambda x: 3.0)
    with pytest.raises(ng.FormatError, match="registered activations"):
        ng.compare(topologies, X, X, **options)
