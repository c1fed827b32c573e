"""Each activation against 50-digit arithmetic."""

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose

import neurograph as ng
from tests import oracle

EXACT = {
    "identity": lambda x: x,
    "sigmoid": lambda x: 1 / (1 + mp.exp(-x)),
    "tanh": mp.tanh,
    "relu": lambda x: max(x, 0),
    "leaky_relu": lambda x: max(x, x / 100),
    "elu": lambda x: x if x > 0 else mp.expm1(x),
    "gelu": lambda x: x * mp.ncdf(x),
    "silu": lambda x: x / (1 + mp.exp(-x)),
    "softplus": lambda x: mp.log1p(mp.exp(x)),
    "softsign": lambda x: x / (1 + abs(x)),
    "sin": mp.sin,
    "gaussian": lambda x: mp.exp(-x * x),
    "abs": abs,
    "step": lambda x: int(x > 0),
}
DTYPES = pytest.mark.parametrize("dtype", ["float32", "float64"])


def unit(activation, dtype):
    return ng.Network([("x", "y", 1)], output_activation=activation, dtype=dtype)


def arguments(dtype, count=300):
    rng = np.random.default_rng(0)
    sizes = [rng.uniform(0, limit, count) for limit in (1, 6, 40, 750)]
    sizes += [10 ** rng.uniform(-30, 12, count), np.pi * np.arange(40), np.pi * rng.integers(0, 10**8, 40)]
    return np.concatenate([*sizes, *(-size for size in sizes)]).astype(dtype)


def worst_error(activation, dtype, x):
    """In units in the last place. Results next to the subnormal numbers may be flushed to zero."""
    found = unit(activation, dtype).predict(x).ravel().tolist()
    floor = 1e4 * float(np.finfo(dtype).tiny)
    with mp.workdps(50):
        exact = [EXACT[activation](mp.mpf(value)) for value in x.tolist()]
        assert all(abs(f) <= floor for f, e in zip(found, exact, strict=True) if abs(e) < floor / 2)
        return max(
            abs(f - e) / float(np.spacing(np.dtype(dtype).type(float(abs(e)))))
            for f, e in zip(found, exact, strict=True)
            if abs(e) >= floor / 2
        )


@DTYPES
@pytest.mark.parametrize("activation", EXACT)
def test_values_are_within_a_few_units_in_the_last_place(activation, dtype):
    assert worst_error(activation, dtype, arguments(dtype)) <= (6 if activation == "gelu" else 4)


@DTYPES
@pytest.mark.parametrize("activation", oracle.TRAINABLE)
def test_slopes(activation, dtype):
    net, x = unit(activation, dtype), arguments(dtype, 8)
    net.add_neuron("z", role="output", activation="identity")
    net.connect("y", "z", weight=1)
    net.graph.nodes["y"]["role"] = "hidden"
    traces = [net.trace(value, 1e15) for value in x]
    slopes = [trace.delta["y"] / trace.delta["z"] for trace in traces]
    expected = [oracle.FUNCTIONS[activation][1](value) for value in x.tolist()]
    assert_allclose(slopes, expected, rtol=0, atol=8 * np.finfo(dtype).eps)


@DTYPES
@pytest.mark.parametrize("activation", oracle.TRAINABLE)
def test_large_nets_give_finite_values_and_gradients(activation, dtype):
    net, largest = unit(activation, dtype), np.finfo(dtype).max
    assert np.isfinite(net.predict([-largest, -1000, 1000, largest])).all()
    assert np.isfinite(net.gradients([-1000, 1000], [0, 0]).vector).all()


@DTYPES
@pytest.mark.parametrize("activation", oracle.TRAINABLE)
def test_no_activation_hides_a_nan(activation, dtype):
    largest = float(np.finfo(dtype).max)
    edges = [("x", "a", largest), ("x", "b", largest), ("a", "y", 1), ("b", "y", -1)]  # ∞ − ∞
    net = ng.Network(edges, hidden_activation="identity", output_activation=activation, dtype=dtype)
    assert np.isnan(net.predict([4, 4, 4])).all()


def test_the_tests_cover_every_activation():
    from neurograph.engine.activations import ACTIVATIONS

    assert set(ACTIVATIONS) == set(EXACT) == {*oracle.TRAINABLE, "step"}


def test_a_sigmoid_approaches_a_threshold_as_it_cools():
    net = unit("sigmoid", "float64")
    net["y"].temperature = 1e-4
    assert_allclose(net.predict([-0.01, 0, 0.01]).ravel(), [0, 0.5, 1], atol=1e-40)
