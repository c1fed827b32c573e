"""Users' own activations."""

import math
import multiprocessing
import pickle

import numpy as np
import pytest
from numba.core import event
from numpy.testing import assert_allclose, assert_array_equal

import neurograph as ng
from neurograph.engine import custom
from tests import oracle
from tests.samples import assert_matches_walk, data_for, small

SNAKE = (lambda x: x + math.sin(x) ** 2, lambda x: 1 + math.sin(2 * x))


@pytest.fixture(scope="module", autouse=True)
def _snake():
    ng.register_activation("snake", *SNAKE)


@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-10), ("float32", 1e-4)])
@pytest.mark.parametrize("rows", [1, 70])
def test_it_matches_the_walk(monkeypatch, dtype, tolerance, rows):
    monkeypatch.setitem(oracle.FUNCTIONS, "snake", SNAKE)
    net = small(hidden_activation="snake", dtype=dtype)
    net["h0"].temperature, net["h1"].activation = 2, "tanh"
    assert_matches_walk(net, *data_for(net, rows), tolerance)
    assert "snake′(net_h2)" in net.trace([1, 2, 3], [0, 0]).explain("h2")


def test_it_trains_with_the_kernels_as_they_are():
    ng.register_activation("my_sin", math.sin, np.cos)
    ours, theirs = small(hidden_activation="sin"), small(hidden_activation="my_sin")
    X, Y = data_for(ours, 50)
    ours.fit(X, Y, epochs=5)
    with event.install_recorder("numba:compile") as compiles:
        theirs.fit(X, Y, epochs=5)
    assert not compiles.buffer
    assert_allclose(theirs.parameters, ours.parameters, atol=1e-12)


def test_networks_keep_their_function_when_its_name_is_registered_again(tmp_path):
    ng.register_activation("mine", lambda x: x * x, lambda x: 2 * x)
    used = ng.Network([("x", "y", 1)], output_activation="mine")
    assert used.predict(3) == 9
    unused = ng.Network([("x", "y", 1)])
    unused["y"].activation = "mine"
    pickled = pickle.dumps(used)
    plain = used.graph.copy()
    for name in "net.json", "net.graphml":
        ng.save(used, tmp_path / name)

    ng.register_activation("mine", math.sin, math.cos)
    used.connect("x", "y", frozen=True)  # rebuilds the plan
    loaded = [ng.load(tmp_path / name) for name in ("net.json", "net.graphml")]
    for net in used, unused, used.copy(), pickle.loads(pickled), ng.Network(plain), *loaded:
        assert net.predict(3) == 9
    with pytest.raises(ng.GradientError):
        ng.register_activation("mine", lambda x: x, lambda x: 2)
    assert ng.Network([("x", "y", 1)], output_activation="mine").predict(3) == pytest.approx(math.sin(3))


def test_another_process_refuses_a_file_but_follows_a_pickle_if_the_name_means_another_function(tmp_path, monkeypatch):
    ng.register_activation("yours", lambda x: x * x, lambda x: 2 * x)
    net = ng.Network([("x", "y", 1)], output_activation="yours")
    ng.save(net, tmp_path / "net.json")
    pickled = pickle.dumps(net)
    monkeypatch.setattr(custom, "DEFINITIONS", {})
    monkeypatch.setattr(custom, "REGISTERED", {})
    ng.register_activation("yours", math.sin, math.cos)
    with pytest.raises(ng.FormatError, match="another function as the activation 'yours'"):
        ng.load(tmp_path / "net.json")
    assert pickle.loads(pickled).predict(3) == 9
    assert ng.Network([("x", "y", 1)], output_activation="yours").predict(3) == pytest.approx(math.sin(3))


@pytest.mark.parametrize(
    ("name", "function", "derivative", "error", "message"),
    [
        ("bad", math.tanh, lambda o: 1 - o * o, ng.GradientError, "function of x, not of the output"),
        ("bad", math.sin, lambda x: 1.0005 * math.cos(x), ng.GradientError, "finite differences"),
        ("bad", lambda x: float(str(x)[:3]) + {}, math.cos, ng.OptionError, "cannot compile"),
        ("bad", math.sin, None, ng.OptionError, "cannot compile"),
        ("bad", lambda x: math.nan, math.cos, ng.OptionError, "no finite value"),
        ("tanh", math.sin, math.cos, ng.OptionError, "built-in"),
    ],
)
def test_a_bad_one_is_refused(name, function, derivative, error, message):
    with pytest.raises(error, match=message):
        ng.register_activation(name, function, derivative)
    with pytest.raises(ng.TopologyError, match="register_activation in this process"):
        small(hidden_activation="bad")


def test_a_network_carries_it_to_a_worker_and_a_bare_graph_says_what_is_missing():
    net = small(hidden_activation="snake")
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        with pytest.raises(ng.TopologyError, match=r"'snake'.*register_activation in this process"):
            pool.apply(ng.Network, [net.graph])
        assert_array_equal(pool.apply(ng.Network.predict, [net, [1, 2, 3]]), net.predict([1, 2, 3]))
