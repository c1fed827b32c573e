"""Train with a tenth of the edges, moving the weakest as it goes: at random (SET) or by gradient (RigL).

Only 4 of the 40 inputs matter, so a wiring that can move should find them. A single run may not, so the results are
means over ten seeds.
"""

import numpy as np

import neurograph as ng

rng = np.random.default_rng(0)
X, X_test = rng.normal(size=(2, 1000, 40))
y, y_test = (x[:, 0] * x[:, 1] + np.sin(x[:, 2] + x[:, 3]) for x in (X, X_test))

methods = {
    "fixed": None,
    "SET": ng.Rewiring(0.3, every=5, until=150),
    "RigL": ng.Rewiring(0.3, X, y, every=5, until=150),
}
errors = {}
for name, callback in methods.items():
    nets = [ng.Network(ng.topology.layered([40, 30, 1], density=0.1, seed=seed), seed=seed) for seed in range(10)]
    for net in nets:
        net.fit(X, y, epochs=200, optimizer=ng.Adam(0.01), l1=1e-4, callbacks=callback)
    errors[name] = np.mean([net.evaluate(X_test, y_test) for net in nets])
    useful = np.mean([sum(len(net[x].successors) for x in net.inputs[:4]) for net in nets])
    edges = nets[0].graph.number_of_edges()
    print(f"{name:5}  held-out error {errors[name]:.4f}; {useful:.0f} of {edges} edges leave the inputs that matter")
