"""Backpropagation as a plain walk over a DiGraph, one example at a time. It shares no code with the library."""

import math
from types import SimpleNamespace

import networkx as nx
import numpy as np


def sigmoid(x):
    return 1 / (1 + math.exp(-x)) if x >= 0 else math.exp(x) / (1 + math.exp(x))


def softplus(x):
    return max(x, 0) + math.log1p(math.exp(-abs(x)))


def normal_cdf(x):
    return math.erfc(-x / math.sqrt(2)) / 2


FUNCTIONS = {  # name: (f, f′)
    "identity": (lambda x: x, lambda x: 1),
    "softmax": (lambda x: x, lambda x: 1),
    "sigmoid": (sigmoid, lambda x: sigmoid(x) * sigmoid(-x)),
    "tanh": (math.tanh, lambda x: 4 * sigmoid(2 * x) * sigmoid(-2 * x)),
    "relu": (lambda x: max(x, 0), lambda x: float(x > 0)),
    "leaky_relu": (lambda x: max(x, x / 100), lambda x: 1 if x > 0 else 0.01),
    "elu": (lambda x: x if x > 0 else math.expm1(x), lambda x: math.exp(min(x, 0))),
    "gelu": (lambda x: x * normal_cdf(x), lambda x: normal_cdf(x) + x * math.exp(-x * x / 2) / math.sqrt(math.tau)),
    "silu": (lambda x: x * sigmoid(x), lambda x: sigmoid(x) * (1 + x * sigmoid(-x))),
    "softplus": (softplus, sigmoid),
    "softsign": (lambda x: x / (1 + abs(x)), lambda x: (1 + abs(x)) ** -2),
    "sin": (math.sin, math.cos),
    "gaussian": (lambda x: math.exp(-x * x), lambda x: -2 * x * math.exp(-x * x)),
    "abs": (abs, lambda x: float(np.sign(x))),
    "step": (lambda x: float(x > 0), lambda x: 0),
}
TRAINABLE = [name for name in FUNCTIONS if name not in ("step", "softmax")]


def columns(G, role):
    return sorted((h for h in G if G.nodes[h]["role"] == role), key=lambda h: G.nodes[h]["column"])


def walk(G, x, target=None):
    """Both passes over one example, which is in raw units."""
    node, inputs, outputs = G.nodes, columns(G, "input"), columns(G, "output")
    order = list(nx.topological_sort(G))

    def standardised(names, values):
        return {
            h: (float(v) - node[h].get("shift", 0)) / node[h].get("scale", 1)
            for h, v in zip(names, values, strict=True)
        }

    o = standardised(inputs, x)
    net, slope, T = dict(o), dict.fromkeys(inputs, 1), {h: node[h].get("temperature", 1) for h in G}
    for h in order:
        if h not in o:
            f, derivative = FUNCTIONS[node[h]["activation"]]
            net[h] = node[h]["bias"] + sum(G[k][h]["weight"] * o[k] for k in G.predecessors(h))
            o[h], slope[h] = f(net[h] / T[h]), derivative(net[h] / T[h]) / T[h]

    softmax, p = node[outputs[0]]["activation"] == "softmax", {h: o[h] for h in outputs}
    if softmax:
        log_total = float(np.logaddexp.reduce([o[h] for h in outputs]))
        p = {h: math.exp(o[h] - log_total) for h in outputs}
    prediction = [p[h] * node[h].get("scale", 1) + node[h].get("shift", 0) for h in outputs]
    if target is None:
        return SimpleNamespace(net=net, output=o, prediction=prediction)

    t = standardised(outputs, target)
    outputs = [h for h in outputs if not math.isnan(t[h])]
    kind = G.graph.get("loss", "cross_entropy" if softmax else "squared")
    if kind != "cross_entropy":
        far = {h: kind == "huber" and abs(t[h] - p[h]) > 1 for h in outputs}
        loss = sum(abs(t[h] - p[h]) - 0.5 if far[h] else (t[h] - p[h]) ** 2 / 2 for h in outputs)
        if softmax:
            own = {h: slope[h] * sum((t[j] - p[j]) * p[j] * ((j == h) - p[h]) for j in outputs) for h in outputs}
        else:
            own = {h: slope[h] * (np.sign(t[h] - o[h]) if far[h] else t[h] - o[h]) for h in outputs}
    elif softmax:
        loss = sum(t[h] * (log_total - o[h]) for h in outputs)
        own = {h: sum(t[j] * ((j == h) - p[h]) for j in outputs) / T[h] for h in outputs}
    else:
        loss = sum(t[h] * softplus(-net[h] / T[h]) + (1 - t[h]) * softplus(net[h] / T[h]) for h in outputs)
        own = {h: (t[h] - o[h]) / T[h] for h in outputs}

    delta = {}
    for h in reversed(order):
        delta[h] = own.get(h, 0) + slope[h] * sum(G[h][later]["weight"] * delta[later] for later in G.successors(h))
    return SimpleNamespace(net=net, output=o, prediction=prediction, loss=loss, delta=delta)


def batch(G, X, Y):
    """The predictions, the mean E, and its gradient by ("weight", u, v) and ("bias", h)."""
    G = nx.DiGraph(G)  # plain dicts are quicker to read
    walks = [walk(G, x, t) for x, t in zip(X, Y, strict=True)]
    delta, o = ({h: np.array([getattr(w, part)[h] for w in walks]) for h in G} for part in ("delta", "output"))
    gradient = {("weight", u, v): -np.mean(delta[v] * o[u]) for u, v in G.edges}
    gradient |= {("bias", h): -np.mean(delta[h]) for h in G if G.nodes[h]["role"] != "input"}
    return np.array([w.prediction for w in walks]), np.mean([w.loss for w in walks]), gradient


def train(G, X, Y, batch_size, change):
    """One epoch in order, on a plain graph. `change(name, gradient)` gives each parameter's step."""
    total = 0
    for first in range(0, len(X), batch_size):
        x, y = X[first : first + batch_size], Y[first : first + batch_size]
        _, loss, gradient = batch(G, x, y)
        total += loss * len(x)
        for name, g in gradient.items():
            record, frozen = (G.edges[name[1:]], "frozen") if name[0] == "weight" else (G.nodes[name[1]], "bias_frozen")
            if not record.get(frozen):
                record[name[0]] += change(name, g)
    return total / len(X)


def values(G, names):
    return [G.edges[name[1:]]["weight"] if name[0] == "weight" else G.nodes[name[1]]["bias"] for name in names]
