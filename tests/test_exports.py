"""ONNX Runtime, ONNX's reference evaluator and PyTorch compute what the network does."""

import copy
import functools
import json
import sys

import networkx as nx
import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from numpy.testing import assert_allclose, assert_array_equal

import neurograph as ng
from neurograph.engine import custom
from neurograph.engine.activations import ACTIVATIONS
from neurograph.io.levels import decompose
from tests import oracle
from tests.file_samples import RUNTIMES, everything, export_function
from tests.samples import data_for, linear, networks, small


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("onnx") / "net.onnx"


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch")


@pytest.fixture(scope="module", params=RUNTIMES)
def exported(request, path):
    """Makes a function of X from a network."""
    pytest.importorskip(request.param)
    return functools.partial(export_function, request.param, path)


def sparse(neurons, reach):
    """Fan-ins from 1 to 9, each from among the `reach` neurons before."""
    rng, G = np.random.default_rng(0), nx.empty_graph(neurons, nx.DiGraph)
    for h in range(30, neurons):
        G.add_edges_from((k, h) for k in rng.integers(max(h - reach, 0), h, rng.integers(1, 10)).tolist())
    return ng.Network(G, inputs=range(30), outputs=[h for h in range(30, neurons) if not G.succ[h]], seed=0)


def create_pruned():
    """Return a network whose first level is a matrix with gaps."""
    G = ng.topology.layered([20, 20, 1])
    G.remove_edges_from([(f"x{index}", f"h{index}") for index in range(20)])
    return ng.Network(G, seed=0)


@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-14), ("float32", 1e-6)])
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_each_activation(exported, activation, dtype, tolerance):
    net = ng.Network([("x", "y", 1.0)], output_activation=activation)
    net["y"].temperature = 0.5
    x = np.concatenate([np.linspace(-12, 12, 193), [-500, 500, 1e-9, -1e-9]]).astype(dtype)
    found = exported(net, dtype=dtype)(x[:, None])
    assert found.dtype == dtype
    expected = [oracle.FUNCTIONS[activation][0](2 * value) for value in x.tolist()]
    assert_allclose(found[:, 0], expected, rtol=tolerance, atol=tolerance)


@settings(max_examples=30)
@given(net=networks())
def test_any_wiring(exported, net):
    X, _ = data_for(net, 3)
    assert_allclose(exported(net)(X), [oracle.walk(net.graph, x).prediction for x in X], rtol=1e-12, atol=1e-12)


@pytest.mark.parametrize(
    "make", [everything, lambda: sparse(300, 300), create_pruned], ids=["everything", "sparse", "pruned"]
)
def test_any_batch(exported, make):
    net = make()
    (X, _), function = data_for(net, 40), exported(net)
    for rows in 0, 1, 40:
        assert_allclose(function(X[:rows]), net.predict(X)[:rows], rtol=1e-12, atol=1e-12)


def create_layer_with_gaps(width):
    """Return a float32 network whose neurons "over" and "under" overflow at x = 1e38, and feed only some outputs."""
    hidden = range(width)
    edges = [("x", "over", 10.0), ("x", "under", -10.0), *(("a", h, 1.0) for h in hidden)]
    outputs = ["none", "positive", "agreeing", "negative", "opposed"]
    edges += [(h, output, 1 / width) for h in hidden for output in outputs]
    edges += [("over", "positive", 2.0), ("over", "agreeing", 1.0), ("under", "agreeing", -3.0)]
    edges += [("under", "negative", 1.0), ("over", "opposed", 1.0), ("under", "opposed", 1.0)]
    return ng.Network(edges, inputs=["x", "a"], outputs=outputs, hidden_activation="identity", dtype="float32")


@pytest.mark.parametrize("width", [2, 64], ids=["gathered", "matrix"])
def test_non_finite_value_reaches_only_its_successors(exported, width):
    net = create_layer_with_gaps(width)
    last_level = decompose(net._model).levels[-1]
    assert last_level.has_gaps
    assert (last_level.sources is None) == (width == 64)
    function = exported(net)
    X = np.float32([[1, 150], [1e38, 150], [np.nan, 150]])
    expected = [[150, 170, 190, 140, 150], [150, np.inf, np.inf, -np.inf, np.nan], [150, *[np.nan] * 4]]
    for row_count in 0, 1, 3:
        assert_array_equal(function(X[:row_count]), np.float32(expected)[:row_count])


def test_constant_output_ignores_non_finite_input(exported):
    net = ng.Network(inputs=["x"], outputs=["y"])
    net["y"].bias = 3
    assert exported(net)(np.array([[np.inf]])) == 3


@pytest.mark.parametrize("activation", [name for name in ACTIVATIONS if name != "sin"])
def test_activation_near_float32_limit(exported, activation):
    net = ng.Network([("x", "y", 1.0)], output_activation=activation, dtype="float32")
    X = np.float32([[-3e38], [-1e20], [1e20], [3e38]])
    assert_allclose(exported(net)(X), net.predict(X), rtol=1e-6)


def test_extreme_logits(exported):
    net = ng.Network([("x", "a", 1000), ("x", "b", 0), ("x", "c", -1000)], output_activation="softmax")
    assert exported(net)(np.array([[1.0], [-1.0]])).tolist() == [[1, 0, 0], [0, 0, 1]]


def test_a_large_shift_in_float32(exported):
    net = ng.Network([("x", "y", 1.0)])
    net.graph.nodes["x"].update(shift=1_000_000.01, scale=0.5)
    assert_allclose(exported(net, dtype="float32")(np.float32([[1_000_001]])), [[1.98]], rtol=1e-6)


def test_refusals(exported, monkeypatch):
    with pytest.raises(ng.OptionError, match="dtype must be"):
        exported(small(), dtype="int8")
    with pytest.raises(ng.OptionError, match="beyond float32"):
        exported(ng.Network([("x", "y", 1e100)]), dtype="float32")
    monkeypatch.setitem(custom.REGISTERED, "own", custom.Custom(lambda x: x, lambda x: 1.0))
    monkeypatch.setitem(custom.DEFINITIONS, "own", [custom.REGISTERED["own"]])
    with pytest.raises(ng.FormatError, match="'y' has the registered activation 'own'"):
        exported(ng.Network([("x", "y")], output_activation="own"))


def test_a_missing_package_is_named(path, monkeypatch):
    for package, call in ("onnx", lambda: ng.to_onnx(small(), path)), ("torch", lambda: ng.to_torch(small())):
        monkeypatch.setitem(sys.modules, package, None)
        with pytest.raises(ImportError, match=f"pip install {package}"):
            call()


@pytest.mark.parametrize("reach", [20, 2000], ids=["deep", "wide"])
def test_size_and_work_follow_the_edges(path, reach):
    net = sparse(2000, reach)
    edges, network = net.graph.number_of_edges(), decompose(net._model)
    assert sum(level.weights.size for level in network.levels) <= 4 * edges
    assert sum(len(route.rows) for route in network.routes) <= edges + len(net.outputs)
    ng.to_onnx(net, path)
    assert path.stat().st_size < 100 * edges  # one matrix would take 3,000 bytes an edge


def test_a_long_chain(exported):
    assert exported(linear([(h, h + 1, 1.0) for h in range(1200)]))(np.array([[3.0]])) == 3


def test_onnx_names_its_columns(path):
    ng.to_onnx(everything(), path)
    names = {entry.key: json.loads(entry.value) for entry in onnx.load(path).metadata_props}
    assert names == {"inputs": ["b", "a"], "outputs": ["('y', 1)", "('y', 0)"]}


@pytest.mark.parametrize(
    "make", [everything, lambda: sparse(300, 300), create_pruned], ids=["everything", "sparse", "pruned"]
)
def test_torch_trains_as_the_network_does(torch, make):
    """Step for step, so with the same ties, bounds and frozen values."""
    net = make()
    (X, Y), module = data_for(net, 32), ng.to_torch(net)
    scale, optimizer = torch.tensor([net[h].scale for h in net.outputs]), torch.optim.SGD(module.parameters(), 0.05)
    for sign in 10, 10, 10, -10, -10, -10:  # on to a bound, and off it again
        targets = Y + sign * X[:, :1] / len(net.outputs)
        optimizer.zero_grad()
        ((module(torch.tensor(X)) - torch.tensor(targets)) / scale).square().sum(dim=1).mean().div(2).backward()
        optimizer.step()
        net.fit(X, targets, optimizer=ng.SGD(0.05), epochs=1, standardize=False)
        assert_allclose(module.vector(), net.parameters, rtol=1e-9, atol=1e-11)


def test_weight_decay_leaves_frozen_and_absent_edges_alone(torch):
    net = linear([("a", "y", {"weight": 2, "frozen": True}), ("b", "y", 1), ("b", "z", 1)])
    module, before = ng.to_torch(net), net.parameters
    optimizer = torch.optim.AdamW(module.parameters(), 0.1, weight_decay=0.5)
    for _ in range(5):
        module(torch.ones(4, 2)).sum().backward()
        optimizer.step()
    slopes = torch.autograd.functional.jacobian(module, torch.zeros(2))
    assert slopes[:, 0].tolist() == [2, 0]
    assert (slopes[:, 1] < 0.6).all()
    assert_array_equal(net.parameters, before)


def test_the_module_is_an_ordinary_one(torch):
    net = everything()
    module, X = ng.to_torch(net), torch.linspace(-1, 1, 24, dtype=torch.float64).reshape(3, 4, 2)
    assert_allclose(module(X).detach().reshape(12, 2), net.predict(X.reshape(12, 2).numpy()), atol=1e-13)
    assert torch.autograd.gradgradcheck(module, X[0, :1].clone().requires_grad_())
    assert_allclose(
        torch.func.vmap(torch.func.jacrev(module.eval()))(X[0]).detach(), net.jacobian(X[0].numpy()), atol=1e-13
    )
    net.initialize(seed=5)
    other = ng.to_torch(net)
    other.load_state_dict(module.state_dict())
    assert torch.equal(other(X), module(X))
    larger = torch.nn.Sequential(torch.nn.Linear(5, 2), copy.deepcopy(module).float(), torch.nn.Linear(2, 1))
    larger(torch.ones(3, 5)).sum().backward()
    assert all(parameter.grad.any() for parameter in larger.parameters())
    assert larger.to("meta")(torch.ones(3, 5, device="meta")).shape == (3, 1)  # no tensor stays behind on the CPU
    with pytest.raises(ng.DataError, match=r"\(\.\.\., 2\), not \(2, 4\)"):
        module(torch.ones(2, 4))


@pytest.mark.parametrize("is_training", [True, False])
@pytest.mark.parametrize("bounds", [(0, None), (None, 0), (0, 0)])
def test_weight_on_its_bound_gets_the_whole_gradient(torch, bounds, is_training):
    module = ng.to_torch(ng.Network([("x", "y", {"weight": 0, "bounds": bounds})])).train(is_training)
    module(torch.tensor([[3.0]])).sum().backward()
    assert module.trainable.grad.tolist() == [3, 1]


def test_torch_export_applies_bounds(torch):
    net = create_pruned()
    net.parameters = net.parameters.clip(0)
    nx.set_edge_attributes(net.graph, (0, None), "bounds")
    module = ng.to_torch(net)
    module.trainable.data[0] = -5
    X = torch.tensor(data_for(net, 40)[0])
    program = torch.export.export(module, (X[:2],), dynamic_shapes=[{0: torch.export.Dim.AUTO}])
    net.parameters = np.append(0, net.parameters[1:])
    assert_allclose(program.module()(X).detach(), net.predict(X.numpy()), atol=1e-13)


@pytest.mark.parametrize(
    "edit",
    [
        lambda G: G.add_edges_from([("a", "z", {"weight": 1.0})]) or G.remove_edge("b", "z"),
        lambda G: G.nodes["y"].update(activation="relu"),
        lambda G: G.nodes["y"].update(temperature=2),
        lambda G: G.edges["a", "y"].update(frozen=False) or G.edges["b", "y"].update(frozen=True),
    ],
    ids=["edge", "activation", "temperature", "frozen"],
)
def test_state_dict_of_another_topology_is_refused(torch, edit):
    net = linear([("a", "y", {"weight": 2, "frozen": True}), ("b", "y", 3), ("b", "z", 4)])
    other = net.copy()
    edit(other.graph)
    other.parameters += 1
    container = torch.nn.Sequential(ng.to_torch(net))
    with pytest.raises(ng.TopologyError, match=r"'0\.trainable'.* other edges"):
        container.load_state_dict(torch.nn.Sequential(ng.to_torch(other)).state_dict(), strict=False)
    assert_array_equal(container[0].vector(), net.parameters)


def test_state_dict_loads_after_saving_the_network_and_without_a_digest(torch, tmp_path):
    net = everything()
    state_dict = ng.to_torch(net).state_dict()
    ng.save(net, tmp_path / "net.graphml")
    other = ng.load(tmp_path / "net.graphml")
    other.initialize(seed=5)
    for keys in state_dict.keys(), state_dict.keys() - {"topology_digest"}:
        module = ng.to_torch(other)
        module.load_state_dict({key: state_dict[key] for key in keys})
        assert_array_equal(module.vector(), net.parameters)


def test_logits(torch):
    net = small(output_activation="softmax")
    X, _ = data_for(net, 40)
    assert_allclose(ng.to_torch(net, logits=True)(torch.tensor(X)).detach(), net.predict(X, neurons=net.outputs))
