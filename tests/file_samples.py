"""Networks for the tests of files and exports."""

import copy
import datetime
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import neurograph as ng
from tests.samples import networks

FILES = Path(__file__).parent / "files"
RUNTIMES = ["onnx.reference", "onnxruntime", "torch"]  # only the first is installed everywhere
ODD_TEXT = [
    "",
    " ",
    " a ",
    "1",
    "true",
    "<b>&amp;]]>",
    'a"b\\',
    "a\r\nb",
    "\0",
    "\ud800",
    "δ😀",
    "$set",
    "a:json",
    "id",
]
TEXT = st.sampled_from(ODD_TEXT) | st.text(max_size=4)
SCALARS = st.one_of(
    TEXT,
    st.integers(),
    st.booleans(),
    st.floats(allow_nan=False),
    st.binary(max_size=3),
    st.dates(),
    st.uuids(),
    st.fractions(),
    st.complex_numbers(allow_nan=False, max_magnitude=1e9),
    st.sampled_from([np.int64(-3), np.uint8(7), np.float32(0.1), np.float64(2.5), np.str_("s"), np.True_, 2**80]),
    st.just(datetime.datetime(2020, 1, 2, 3, 4, tzinfo=datetime.UTC)),
)
NAMES = st.recursive(SCALARS, lambda inner: st.tuples(inner, inner) | st.frozensets(inner, max_size=1), max_leaves=3)
VALUES = st.recursive(
    NAMES | st.none(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT | st.integers(), inner, max_size=2),
    max_leaves=3,
)
ARRAYS = arrays.arrays(
    st.sampled_from(["f4", "f8", "i2", "u8", "?"]), arrays.array_shapes(min_dims=0, min_side=0, max_side=2)
)


def everything(**options):
    """Each attribute that has a meaning, under names of several types."""
    net = ng.Network(inputs=["b", "a"], outputs=[("y", 1), ("y", 0)], hidden_activation="gelu", seed=0, **options)
    net.add_neuron([1, np.int64(-3)], temperature=0.5, bias_tie="pair", colour="red")
    net.add_neuron("constant", activation="sigmoid", bias=0.25, bias_frozen=True)
    net.connect(["a", "b"], 1, tie=("shared", 0))
    net.connect("a", np.int64(-3), bounds=(0, None))
    net.connect("b", np.int64(-3), weight=0.1, bounds=(-np.inf, 0.1))
    net.connect([1, np.int64(-3), "constant"], net.outputs)
    net.connect(("y", 1), ("y", 0), weight=-0.5, frozen=True, notes=["one", 2.0])
    net.graph.nodes["a"].update(shift=1.5, scale=2.0)
    net.graph.nodes["y", 0].update(shift=-1.0, scale=3.0)
    return net


@st.composite
def odd_networks(draw, keys=TEXT, values=VALUES):
    """Any wiring, with odd names, constraints, scaling and attributes of the user's."""
    G = draw(networks()).graph.copy()
    for owner in draw(st.lists(st.sampled_from([G.graph, *G.nodes.values(), *G.edges.values()]), max_size=5)):
        owner[draw(keys)] = draw(values)
    label = draw(NAMES)
    for edge in list(G.edges.values())[: draw(st.integers(0, 3))]:
        edge.update(weight=0.5, tie=label, bounds=draw(st.sampled_from([(0, None), (-np.inf, 1.0), [0.5, 0.5], None])))
    for node in G.nodes.values():
        if node["role"] == "input" and draw(st.booleans()):
            node.update(shift=draw(st.floats(-1e9, 1e9)), scale=draw(st.floats(0.1, 1e3)))
        elif node["role"] == "hidden" and draw(st.booleans()):
            node.update(bias=-0.0, bias_tie=label)
    names = draw(st.lists(NAMES, min_size=1, max_size=min(len(G), 4), unique_by=(lambda h: h, str)))
    renamed = {h: f"neuron {h}" for h in G} | dict(zip(G, names, strict=False))
    net = ng.Network(nx.relabel_nodes(G, renamed), seed=0)
    net._model.graph.default_activation["hidden"] = "relu"  # as an option it would have to apply to a neuron
    return net


def export_function(runtime, path, net, **options):
    """Export `net`, and return a function that evaluates the export on an array in one of `RUNTIMES`."""
    package = pytest.importorskip(runtime)
    if runtime == "torch":
        module = ng.to_torch(net, **options)
        return lambda X: module(package.from_numpy(X)).detach().numpy()
    ng.to_onnx(net, path, **options)
    pytest.importorskip("onnx.checker").check_model(path, full_check=True)
    if runtime == "onnxruntime":
        session_options = package.SessionOptions()
        session_options.intra_op_num_threads = 1
        session = package.InferenceSession(path, session_options)
    else:
        session = package.ReferenceEvaluator(str(path))
    return np.errstate(all="ignore")(lambda X: session.run(None, {"X": X})[0])


def typed(value):
    """Equal only for the same values of the same types."""
    if isinstance(value, dict):
        return {typed(key): typed(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value), tuple(map(typed, value))
    return type(value), (value.dtype, value.shape, repr(value.tolist())) if isinstance(value, np.ndarray) else repr(
        value
    )


def contents(net):
    G = net.graph.copy()
    return G.graph, list(G.nodes(data=True)), list(G.edges(data=True)), net.inputs, net.outputs


def damaged_bytes(content, rng):
    """A stretch cut out, doubled or overwritten."""
    start = int(rng.integers(len(content)))
    end = start + int(rng.choice([1, 1, 1, 2, 30, len(content)]))
    other = int(rng.integers(len(content)))
    pieces = [b"", content[start:end] * 2, rng.bytes(1), content[other : other + end - start], b"-", b"9e999", b"0"]
    return content[:start] + pieces[rng.integers(len(pieces))] + content[end:]


STRANGERS = [
    None,
    True,
    -1,
    0,
    1,
    1.5,
    10**400,
    1e308,
    1e-320,
    float("nan"),
    "",
    "a",
    "input",
    "adam",
    "softmax",
    [],
    {},
]
STRANGERS += [[[]], [1, 2], {"$list": []}, {"$dict": 1}, {"$array": ["int8", [2], [1, 2]]}, {"$numpy": ["int8", 999]}]


def damaged_document(document, rng):
    """One value anywhere in parsed JSON removed, or replaced by another from it or by a stranger."""
    document, places = copy.deepcopy(document), []
    waiting = [document]
    for owner in waiting:
        for key in owner if isinstance(owner, dict) else range(len(owner)):
            places.append((owner, key))
            if isinstance(owner[key], dict | list):
                waiting.append(owner[key])
    (owner, key), (donor, part) = (places[i] for i in rng.integers(len(places), size=2))
    if (choice := rng.random()) < 0.15:
        del owner[key]
    else:
        owner[key] = copy.deepcopy(donor[part] if choice < 0.35 else STRANGERS[rng.integers(len(STRANGERS))])
    return document


def survivors(read, path, mutants):
    """How many of `mutants` load. Each that does must work, and each of the rest must raise a FormatError."""
    count = 0
    for content in mutants:
        path.write_bytes(content)
        try:
            net = read(path)
        except ng.FormatError as error:
            assert path.name in str(error)  # noqa: PT017
            continue
        count += 1
        X, y = np.zeros((40, len(net.inputs))), np.zeros((40, len(net.outputs)))
        try:
            with np.errstate(all="ignore"):
                assert net.predict(X).shape == y.shape
                net.fit(X, y, epochs=1)
        except ng.DivergenceError, ng.DataError:
            pass  # a weight of 1e308, or a scale of 1e-320, is legal
        assert np.isfinite(net.parameters).all()
    return count
