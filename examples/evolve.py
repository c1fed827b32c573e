"""Evolve a wiring while backpropagation trains its weights. A child starts from all that its parent learned."""

import numpy as np

import neurograph as ng

rng = np.random.default_rng(0)
# Rows to train on, rows to select by, and rows that neither has seen.
training, selection, test = ((X, np.sin(2 * X[:, 0]) * X[:, 1]) for X in rng.uniform(-2, 2, (3, 300, 3)))


def child_of(parent):
    child = parent.copy(seed=rng)
    mutation, edges = rng.choice(["grow", "rewire", "prune"], p=[0.6, 0.2, 0.2]), list(child.graph.edges)
    if mutation == "grow":
        u, v = edges[rng.integers(len(edges))]
        h = ng.split_edge(child, u, v, activation="tanh")
        child.connect(child.inputs, h)
        child.connect(h, child.outputs)
    elif mutation == "rewire":
        ng.rewire(child, 0.15, *training)
    else:
        ng.prune(child, 0.15, *training)
    ng.remove_dead(child)
    child.fit(*training, optimizer=ng.Rprop(), epochs=200)
    return child


def cost(net):
    return net.evaluate(*selection) + 1e-4 * len(net.parameters)


population = [ng.Network(ng.topology.layered([3, 1]), seed=0)]
population[0].fit(*training, optimizer=ng.Rprop())
first_error = population[0].evaluate(*test)
for generation in range(1, 16):
    children = [child_of(population[i]) for i in rng.integers(len(population), size=8)]
    population = sorted(population + children, key=cost)[:3]
    if generation % 3 == 0:
        print(f"generation {generation:2}: cost {cost(population[0]):.4f}, {population[0]}")

test_error = population[0].evaluate(*test)
print(f"The held-out error fell from {first_error:.4f} to {test_error:.4f}.")
