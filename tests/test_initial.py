"""Weights that were not given."""

import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import neurograph as ng
from tests.samples import data_for, small


def weights_into(net, prefix):
    return np.array([weight for _, v, weight in net.graph.edges(data="weight") if v.startswith(prefix)])


def test_weights_are_scaled_to_the_final_fan_in():
    net = ng.Network(inputs=range(2000), outputs=["y"], seed=0)
    for i in range(2000):
        net.connect(i, "y")
    assert weights_into(net, "y").var() == pytest.approx(1 / 2000, rel=0.1)


def test_reading_a_weight_draws_it_for_good():
    read, unread = small(), small()
    weight = read.graph.edges["h0", "y1"]["weight"]
    assert type(weight) is float
    assert_array_equal(read.parameters, unread.parameters)
    read.connect("y0", "y1")
    read.predict([1, 2, 3])
    assert read.graph.edges["h0", "y1"]["weight"] == weight


@pytest.mark.parametrize(
    ("scheme", "hidden", "output"),
    [("auto", 2 / 200, 1 / 100), ("lecun", 1 / 200, 1 / 100), ("he", 2 / 200, 2 / 100), ("glorot", 2 / 300, 2 / 150)],
)
def test_schemes(scheme, hidden, output):
    net = ng.Network(ng.topology.layered([200, 100, 50]), hidden_activation="relu")
    net["h0"].bias = 1
    net.initialize(scheme, seed=0)
    assert weights_into(net, "h").var() == pytest.approx(hidden, rel=0.05)
    assert weights_into(net, "y").var() == pytest.approx(output, rel=0.05)
    assert net["h0"].bias == 0


def test_a_range_covers_biases_and_spares_what_is_frozen():
    net = small()
    net.connect("x0", "h0", weight=7, frozen=True)
    net.initialize((2, 3))
    assert 2 <= net.parameters.min() < net.parameters.max() <= 3
    assert net.graph.edges["x0", "h0"]["weight"] == 7


def test_initialize_forgets_training():
    used, fresh = small(seed=1), small(seed=2)
    X, Y = data_for(used, 40)
    used.fit(X, Y, epochs=2)
    for net in used, fresh:
        net.initialize(seed=5)
        net.standardize(X)
        net.fit(X, Y, epochs=2)
    assert_array_equal(used.parameters, fresh.parameters)


def test_a_generator_is_a_seed_and_is_not_kept():
    rng = np.random.default_rng(0)
    first, second = small(rng), small(rng)
    assert_array_equal(first.parameters, small(np.random.default_rng(0)).parameters)
    assert (first.parameters != second.parameters).any()


def test_seeds_do_not_leak():
    script = """
import numpy as np, neurograph as ng
before = np.random.get_state()[1:3]
net = ng.Network(ng.topology.cascade(["alpha", "beta"], ["p", "q", "r"], ["out"]), seed=3)
net.fit(np.arange(80).reshape(40, 2) / 80, np.arange(40) / 40, epochs=3, validation=0.1)
after = np.random.get_state()[1:3]
assert (before[0] == after[0]).all() and before[1] == after[1]
print(net.parameter_names, net.parameters.tobytes())
"""
    first, second = (
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    )
    assert first == second
