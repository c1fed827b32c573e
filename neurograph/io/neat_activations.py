"""neat-python's activations in terms of ours.

Most are one of ours at another temperature. Those with a clamp or a factor outside are built from a few neurons
whose connections are frozen, so that the result can still be saved and exported. The clamps of its sigmoid, tanh and
gauss are left out: they change a value by less than 1e-25.

No recipe subtracts two terms that grow with z, as relu(z + 1) − relu(z − 1) does: for large z they round to one value.
"""

from typing import Any, NamedTuple

import networkx as nx

Z = "z"  # the key of the node's own weighted sum in `Unit.weights`


class Unit(NamedTuple):
    """A neuron that computes activation((Σ weight·source + bias) / temperature)."""

    activation: str
    weights: dict[int | str, float]  # by source: Z, or the index of an earlier unit
    bias: float = 0.0
    temperature: float = 1.0


class Recipe(NamedTuple):
    """activation(z / temperature) or, if there are `units`, the output of the last."""

    activation: str = "identity"
    temperature: float = 1.0
    units: tuple[Unit, ...] = ()


def _create_clamp_recipe(limit: float, activation: str, temperature: float = 1.0) -> Recipe:
    """Return activation(clamp(z) / temperature), with clamp(z) = relu(2·limit − relu(limit − z)) − limit."""
    return Recipe(
        units=(
            Unit("relu", {Z: -1}, bias=limit),
            Unit("relu", {0: -1}, bias=2 * limit),
            Unit(activation, {1: 1}, bias=-limit, temperature=temperature),
        )
    )


_LAMBDA, _ALPHA = 1.0507009873554805, 1.6732632423543772
RECIPES = {
    "identity": Recipe("identity"),
    "relu": Recipe("relu"),
    "elu": Recipe("elu"),
    "abs": Recipe("abs"),
    "sigmoid": Recipe("sigmoid", 1 / 5),
    "tanh": Recipe("tanh", 1 / 2.5),
    "gauss": Recipe("gaussian", 5**-0.5),
    "sin": _create_clamp_recipe(12, "sin", 1 / 5),
    "clamped": _create_clamp_recipe(1, "identity"),
    "hat": Recipe(units=(Unit("abs", {Z: 1}), Unit("relu", {0: -1}, bias=1))),
    "lelu": Recipe(units=(Unit("relu", {Z: 1}), Unit("identity", {Z: 1}), Unit("identity", {0: 0.995, 1: 0.005}))),
    "selu": Recipe(
        units=(
            Unit("relu", {Z: 1}),
            Unit("relu", {Z: -1}),
            Unit("elu", {1: -1}),
            Unit("identity", {0: _LAMBDA, 2: _LAMBDA * _ALPHA}),
        )
    ),
    "softplus": Recipe(
        units=(
            Unit("relu", {Z: -1}, bias=12),
            Unit("softplus", {0: -1}, bias=12, temperature=1 / 5),
            Unit("identity", {1: 1 / 5}),
        )
    ),
}


def add_node(G: nx.DiGraph, key: int, recipe: Recipe, bias: float) -> int | str:
    """Add a neuron `key` that has the node's value, and return the neuron that its connections lead to."""
    if not recipe.units:
        G.add_node(key, **_neuron(recipe, bias))
        return key
    names: dict[int | str, int | str] = {source: f"{key}:{source}" for source in (Z, *range(len(recipe.units)))}
    names[len(recipe.units) - 1] = key
    G.add_node(names[Z], activation="identity", bias=bias)
    for index, unit in enumerate(recipe.units):
        G.add_node(names[index], **_neuron(unit, unit.bias), bias_frozen=True)
        for source, weight in unit.weights.items():
            G.add_edge(names[source], names[index], weight=float(weight), frozen=True)
    return names[Z]


def _neuron(shape: Recipe | Unit, bias: float) -> dict[str, Any]:
    temperature = {} if shape.temperature == 1 else {"temperature": shape.temperature}
    return {"activation": shape.activation, "bias": float(bias), **temperature}
