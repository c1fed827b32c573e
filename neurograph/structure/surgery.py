"""Edits that leave the predictions as they were."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from neurograph.errors import TopologyError
from neurograph.graph.analysis import reached
from neurograph.graph.plan import Plan
from neurograph.graph.records import is_hashable
from neurograph.network import Network, model_of
from neurograph.structure import access
from neurograph.structure.change import Change


def remove_dead(net: Network) -> Change:
    """Remove the hidden neurons that no output hears, and fold those that no input reaches into biases.

    Inputs and outputs stay, and so does a constant that feeds a neuron whose bias is frozen or tied.

    Examples
    --------
    >>> net = ng.Network([("x", "y", 2.0), ("x", "dead"), ("c", "y", 0.5)], inputs=["x"], outputs=["y"])
    >>> net["c"].activation, net["c"].bias = "identity", 3
    >>> ng.remove_dead(net).neurons, net["y"].bias
    (['dead', 'c'], 1.5)
    """
    plan, G = access.plan_of(net), net.graph
    heard, varying, hidden = reached(G.pred, net.outputs), reached(G.succ, net.inputs), set(net.hidden)
    doomed, constants = hidden - heard, []
    for h in reversed(plan.order):
        foldable = (v in doomed or not (net[v].bias_frozen or net[v].bias_tie is not None) for v in G.succ[h])
        if h in hidden and h in heard and h not in varying and all(foldable):
            doomed.add(h)
            constants.append(h)
    values = net.predict(plan.inputs.shift[None], neurons=constants)[0].tolist() if constants else []
    for h, value in zip(constants, values, strict=True):
        for v, edge in G.succ[h].items():
            if v not in doomed:
                G.nodes[v]["bias"] += edge["weight"] * value
    neurons = [h for h in G if h in doomed]
    removed = list(dict.fromkeys([*G.in_edges(neurons), *G.out_edges(neurons)]))
    _bequeath(net, plan, removed, neurons)
    G.remove_nodes_from(neurons)
    return Change(removed, neurons=neurons)


def _bequeath(net: Network, plan: Plan, edges: list[tuple], neurons: list[Hashable]) -> None:
    """One member can freeze or bound a whole tie, so the rest must take that over from any that goes."""
    G, parameters = net.graph, plan.parameters
    ties = {edge.get("tie") for edge in map(G.edges.__getitem__, edges) if edge.get("frozen") or edge.get("bounds")}
    for i, edge in enumerate(map(G.edges.__getitem__, plan.edges if ties - {None} else ())):
        if edge.get("tie") is not None and edge["tie"] in ties:
            if not parameters.learns[i]:
                edge["frozen"] = True
            elif len(parameters.limits.low):
                ends = (float(limit[parameters.slot[i]]) for limit in (parameters.limits.low, parameters.limits.high))
                edge["bounds"] = tuple(end if np.isfinite(end) else None for end in ends)
    bias_ties = {net[h].bias_tie for h in neurons if net[h].bias_frozen} - {None}
    for h in G if bias_ties else ():
        if net[h].bias_tie in bias_ties:
            net[h].bias_frozen = True


def split_edge(net: Network, u: Hashable, v: Hashable, name: Hashable = None, **attributes: Any) -> Hashable:
    """Put a new identity neuron in the middle of the edge u → v, and return its name.

    The edge into it has weight 1, and the edge out of it has all the attributes of the old one. If that was frozen,
    tied or bounded, the edge in and the bias are frozen, so that the constraint still holds from `u` to `v`.
    `attributes` are for the neuron: with another `activation` it can learn more, but the predictions change.

    Examples
    --------
    >>> net = ng.Network([("x", "y", 2.0)])
    >>> ng.split_edge(net, "x", "y"), list(net.graph.edges(data="weight"))
    ('h0', [('x', 'h0', 1.0), ('h0', 'y', 2.0)])
    """
    G = model_of(net).graph
    if not (is_hashable((u, v)) and G.has_edge(u, v)):
        raise TopologyError(f"There is no edge {u!r} → {v!r} to split.")
    if not is_hashable(name) or isinstance(name, range) or attributes.get("role", "hidden") != "hidden":
        raise TopologyError("An edge is split by one hidden neuron. Give a single name, and no role.")
    h, old = access.fresh_name(net, [u, v]) if name is None else name, G.edges[u, v]
    held = bool(old.get("frozen")) or old.get("tie") is not None or old.get("bounds") is not None
    net.add_neuron([h], **{"activation": "identity"} | ({"bias_frozen": True} if held else {}) | attributes)
    G.interpose(u, h, v, {"weight": 1.0} | ({"frozen": True} if held else {}))
    return h
