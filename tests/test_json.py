"""The JSON file keeps everything, and nothing in one can make more than a FormatError."""

import base64
import dataclasses
import gc
import json
import os
import subprocess
import sys
from collections import namedtuple

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from numpy.testing import assert_allclose, assert_array_equal

import neurograph as ng
from neurograph.engine import custom
from neurograph.io import disk
from neurograph.training.state import TrainingState
from tests import file_samples, oracle
from tests.file_samples import FILES, contents, everything, odd_networks, typed
from tests.samples import data_for, linear, small

OPTIMIZERS = [
    ng.SGD(lambda epoch: 0.05 / (1 + epoch)),
    ng.SGD(0.02, momentum=0.9),
    ng.Adam(0.01),
    ng.Rprop(),
    ng.LBFGS(),
    ng.LevenbergMarquardt(),
]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("json") / "net.json"


def reloaded(net, path):
    ng.save(net, path)
    return ng.load(path)


def version_1():
    return json.loads((FILES / "version_1.json").read_bytes())


@settings(max_examples=40)
@given(odd_networks(values=file_samples.VALUES | file_samples.ARRAYS))
def test_round_trip(path, net):
    loaded = reloaded(net, path)
    assert typed(contents(loaded)) == typed(contents(net))
    X, _ = data_for(net, 40)
    assert_array_equal(loaded.predict(X), net.predict(X))
    json.loads(path.read_text(encoding="utf-8"), parse_constant=pytest.fail)  # strict JSON, which any language reads


def test_names_that_print_alike_stay_apart(path):
    names = [1, "1", (0, 1), "(0, 1)", np.int64(-3), 2.0]
    assert typed(reloaded(ng.Network([(h, "y") for h in names]), path).inputs) == typed(names)


@pytest.mark.parametrize(("optimizer", "dtype"), [*((each, "float64") for each in OPTIMIZERS), (ng.Adam(), "float32")])
@pytest.mark.parametrize("edited", [False, True])
def test_training_goes_on_bit_for_bit(path, optimizer, dtype, edited):
    net = everything(dtype=dtype)
    X, Y = data_for(net, 90)
    options = {"optimizer": optimizer, "epochs": 3, "validation": 0.25}
    net.fit(X, Y, **options)
    if edited:  # and not used since
        net.disconnect(1, ("y", 0))
        net.graph.edges["constant", ("y", 1)]["bounds"] = (5, 6)
        net.connect("a", ("y", 0))
    loaded = reloaded(reloaded(net, path), path)
    for each in net, loaded:
        each.add_neuron("late")
        each.connect("a", "late"), each.connect("late", each.outputs)
    ours, theirs = net.fit(X, Y, **options), loaded.fit(X, Y, **options)
    assert (ours.loss, ours.validation_loss) == (theirs.loss, theirs.validation_loss)
    assert typed(contents(loaded)) == typed(contents(net))


def test_the_file_has_all_of_the_training_state():
    training = version_1()["training"]
    assert {field.name for field in dataclasses.fields(TrainingState)} <= {*training, *training["optimizer"]}


def test_a_tie_written_before_first_use_is_saved(path):
    net = everything()
    net.graph.edges["a", 1]["weight"] = 0.125
    net.graph.edges["a", 1]["weight"] = 0.75
    assert reloaded(net, path).graph.edges["b", 1]["weight"] == 0.75


def test_the_order_of_fitted_columns_is_still_guarded(path):
    net = small()
    X, Y = data_for(net, 40)
    net.fit(pd.DataFrame(X, columns=list("pqr")), pd.DataFrame(Y, columns=pd.date_range("2020", periods=2)), epochs=1)
    with pytest.raises(ng.DataError, match="order"):
        reloaded(net, path).predict(pd.DataFrame(X, columns=list("qpr")))


def test_a_long_chain(path):
    assert reloaded(linear([(h, h + 1, 1.0) for h in range(5000)]), path).predict(3) == 3


def test_version_1_opens():
    """Never write this file again: every release must read it as it is."""
    net = ng.load(FILES / "version_1.json")
    assert typed([net.inputs, net.hidden, net.outputs]) == typed(
        [["b", "a"], [1, np.int64(-3), "constant"], [("y", 1), ("y", 0)]]
    )
    assert net.graph.edges["b", -3]["bounds"] == (-np.inf, 0.1)
    assert net.graph.edges[("y", 1), ("y", 0)] == {"weight": -0.5, "frozen": True, "notes": ["one", 2.0]}
    assert net.graph.graph["loss"] == "huber"
    assert_allclose(
        [net.predict([1, 2]), oracle.walk(net.graph, [1, 2]).prediction],
        [[0.5705909270069316, -0.6368063459559911]] * 2,
        rtol=1e-12,
    )
    X = np.linspace(-1, 1, 80).reshape(40, 2)
    net.fit(X, X**2, optimizer=ng.Adam(0.01), epochs=1, shuffle=False)
    assert_allclose(net.predict([1, 2]), [0.5131651194107529, -0.4803990452599691], rtol=1e-10)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_another_tool_has_rewritten(path, encoding):
    """Sorted keys, Windows's line ends, and every number a double."""
    document = json.loads((FILES / "version_1.json").read_bytes(), parse_int=float)
    path.write_text(json.dumps(document, indent=1, sort_keys=True), encoding, newline="\r\n")
    assert contents(ng.load(path)) == (contents(ng.load(FILES / "version_1.json")))


def packed(*values):
    return [base64.b64encode(np.full(18, value, "<f8")).decode() for value in values]


@pytest.mark.parametrize(
    ("where", "value", "message"),
    [
        (["version"], 2, "version 2.*Upgrade"),
        (["version"], True, "'version' must be a whole number"),
        (["format"], "other", "not written by ng.save"),
        (["graph", "dtype"], "float16", "dtype must be"),
        (["default_activation", "hidden"], "nope", "hidden_activation.*'nope'"),
        (["neurons", 0, 0], "a", "'a' is listed twice"),
        (["neurons", 0, 0], {"$list": []}, "cannot name"),
        (["neurons", 0, 1, "column"], 1, "both have column 1"),
        (["neurons", 2, 1], {"role": "output", "column": 0}, "has no 'bias'"),
        (["neurons", 2, 1, "activation"], "os.system", "'os.system'.*register_activation"),
        (["neurons", 2, 1, "bias"], float("inf"), r"\('y', 1\) has bias=inf"),
        (["neurons", 2, 1, "x"], {"$pickle": "00"}, "not a value of a known type"),
        (["neurons", 2, 1, "x"], {"$array": ["object", [1], [1]]}, "not a value of a known type"),
        (["edges", 0], ["b", "constant", float("nan")], "'b' → 'constant' has weight=nan"),
        (["edges", 0], ["b", "constant", 10**400], "'b' → 'constant' has weight=1000"),
        (["edges", 0], ["b", "constant", "0.5"], "'b' → 'constant' has weight='0.5'"),
        (["edges", 0], ["b", "constant", 1, {"weight": 2}], "second weight"),
        (["edges", 0], ["b", "constant", 1, {"bounds": [2, 3]}], "shut out"),
        (["edges", 0], ["b", "nobody", 1], "'nobody', which is not among"),
        (["edges", 0], ["a", 1, 1], "listed twice"),
        (["edges", 0], [["y", 0], 1, 1], "cycle"),
        (["edges", 0], ["b", "a", 1], "into an input"),
        (["edges"], [], r"must be 2 × 7 numbers.*afresh"),
        (["training", "epochs"], -1, "'epochs' must be from 0"),
        (["training", "shuffle_key"], hex(2**63), "63 bits"),
        (["training", "generator", "increment"], "0x0", "must be odd"),
        (["training", "labels"], {"X": [{}]}, "hashable"),
        (["training", "optimizer", "kind"], "lion", "'lion'"),
        (["training", "optimizer", "kind"], "momentum", "must be 1 × 18"),
        (["training", "optimizer", "kind"], "rprop", "cannot have left"),
        (["training", "optimizer", "steps"], 2**63, "'steps' must be from 0"),
        (["training", "optimizer", "first_epoch"], 99, "'first_epoch' must be from 0 to 3"),
        (["training", "optimizer", "damping"], -1, "negative"),
        (["training", "optimizer", "memory"], [], "must be 2 × 18"),
        (["training", "optimizer", "memory"], ["?", "?"], "Base64"),
        (["training", "optimizer", "memory"], packed(0, -1), "cannot have left"),
        (["training", "optimizer", "memory"], packed(np.nan, 1), "cannot have left"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_damage_is_named(path, where, value, message):
    owner = document = version_1()
    for key in where[:-1]:
        owner = owner[key]
    owner[where[-1]] = value
    path.write_text(json.dumps(document))
    with pytest.raises(ng.FormatError, match=f"net.json: .*{message}"):
        ng.load(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not valid JSON"),
        ('{"format": "neurograph",\n"version": ', "line 2"),
        ('{"version": 1, "version": 2}', "'version' twice"),
        ('{"network_type": "feedforward"}', "from_neat"),
        ('{"nodes": [], "edges": []}', "node_link_graph"),
        ("[" * 10**6, "100 levels"),
        ('{"format": "neurograph", "version": 1, "graph": {"a": ' + "[" * 101 + "]" * 101 + "}}", "100 levels"),
    ],
    ids=range(7),
)
def test_other_text_is_refused(path, text, message):
    path.write_text(text)
    with pytest.raises(ng.FormatError, match=message):
        ng.load(path)
    assert gc.isenabled()


def test_the_wiring_can_be_edited_by_hand(path):
    document = version_1()
    document["edges"].append(["a", ["y", 0], 2])
    document["training"]["optimizer"] = None
    path.write_text(json.dumps(document))
    net = ng.load(path)
    assert net.graph.edges["a", ("y", 0)]["weight"] == 2
    assert len(net.fit(*data_for(net, 40), epochs=2).loss) == 2


def test_the_limit_of_size(path, monkeypatch):
    ng.save(small(), path)
    monkeypatch.setattr(disk, "MOST_BYTES", 1000)
    for call in lambda: ng.load(path), lambda: ng.save(small(), path):
        with pytest.raises(ng.FormatError, match="limit is 1,000"):
            call()


def test_mutations(path):
    rng, content, document = np.random.default_rng(0), (FILES / "version_1.json").read_bytes(), version_1()
    mutants = [file_samples.damaged_bytes(content, rng) for _ in range(300)]
    mutants += [json.dumps(file_samples.damaged_document(document, rng)).encode() for _ in range(700)]
    assert 50 < file_samples.survivors(ng.load, path, mutants) < 500


def test_a_registered_activation_is_only_a_name(path, monkeypatch):
    monkeypatch.setitem(custom.REGISTERED, "own", custom.Custom(abs, abs))
    monkeypatch.setitem(custom.DEFINITIONS, "own", [custom.REGISTERED["own"]])
    assert reloaded(ng.Network([("x", "y")], output_activation="own"), path)["y"].activation == "own"
    monkeypatch.undo()
    with pytest.raises(ng.FormatError, match=r"register_activation.*'own'"):
        ng.load(path)


def circular():
    value = []
    value.append(value)
    return value


@pytest.mark.parametrize("extension", [".json", ".graphml"])
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda G: G.nodes["h"].update(hook=print), "Neuron 'h': Attribute 'hook'"),
        (lambda G: G.edges["x", "h"].update(note=[object()]), "'x' → 'h': Attribute 'note'"),
        (lambda G: G.graph.update(loop=circular()), "Attribute 'loop'.*100 levels"),
        (lambda G: G.graph.update(big=10**5000), "Attribute 'big'"),
        (lambda G: G.graph.update(times=np.zeros(1, "M8[s]")), "Attribute 'times'"),
        (lambda G: G.add_node(namedtuple("Cell", "row")(1)), "of type Cell"),
        (lambda G: G.add_node((float("nan"),)), "would not equal itself"),
        (lambda G: G.edges["x", "h"].update(weight=float("nan")), "'x' → 'h' has weight=nan"),
        (lambda G: G.add_edge("y", "h"), "cycle"),
    ],
)
def test_a_refused_save_leaves_the_old_file(tmp_path, extension, spoil, message):
    net, path = ng.Network([("x", "h"), ("h", "y")]), tmp_path / f"net{extension}"
    ng.save(net, path)
    before = path.read_bytes()
    spoil(net.graph)
    with pytest.raises(ng.FormatError, match=message):
        ng.save(net, path)
    assert (path.read_bytes(), os.listdir(tmp_path)) == (before, [path.name])


@pytest.mark.skipif(os.name != "posix", reason="links and modes")
def test_saving_keeps_a_link_and_a_mode(tmp_path):
    (real := tmp_path / "real.json").touch(0o600)
    (link := tmp_path / "LINK.JSON").symlink_to(real)
    ng.save(small(), link)
    assert (link.is_symlink(), real.stat().st_mode & 0o777, len(ng.load(real))) == (True, 0o600, 9)


def test_wrong_arguments(path):
    with pytest.raises(ng.FormatError, match=r"\.json or \.graphml"):
        ng.save(small(), path.with_suffix(".pkl"))
    with pytest.raises(ng.OptionError, match="must be a Network, not DiGraph"):
        ng.save(nx.DiGraph(), path)
    with pytest.raises(ng.OptionError, match="'inputs'"):
        ng.load(FILES / "version_1.json", inputs=["a", "b"])
    with pytest.raises(FileNotFoundError, match=r"nowhere.net\.json"):
        ng.save(small(), path.parent / "nowhere" / "net.json")


def test_optional_packages_are_not_imported():
    code = "import sys, neurograph; sys.exit(bool({'onnx', 'onnxruntime', 'torch', 'neat'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_manuals_sample_loads(path):
    manual = (FILES.parent.parent / "docs/files.md").read_text(encoding="utf-8")
    path.write_text(manual.split("```json\n")[1].split("```")[0])
    assert ng.load(path).predict(5.5) == 1.25 * (0.5 * 2 + 0.25)
