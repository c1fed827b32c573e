"""A gene → pathway → phenotype network, whose edges keep their known signs. Needs pandas.

The genes, pathways and data are all synthetic.
"""

import networkx as nx
import numpy as np
import pandas as pd

import neurograph as ng

SIGNS = {"activates": (0, None), "inhibits": (None, 0)}
known = [
    ("gene A", "activates", "growth"),
    ("gene B", "activates", "growth"),
    ("gene C", "inhibits", "growth"),
    ("gene C", "activates", "stress"),
    ("gene D", "activates", "stress"),
    ("gene E", "inhibits", "stress"),
    ("gene F", "activates", "repair"),
    ("stress", "activates", "repair"),
    ("growth", "activates", "survival"),
    ("stress", "inhibits", "survival"),
    ("repair", "activates", "survival"),
]
DRIVERS = {"gene A", "gene C", "gene E"}  # those that matter in the made-up cells

rng = np.random.default_rng(0)
cells = pd.DataFrame(rng.normal(100, 20, (600, 7)), columns=[f"gene {letter}" for letter in "GFEDCBA"])
z = (cells - 100) / 20
growth, stress = np.tanh(z["gene A"] - 0.5 * z["gene C"]), np.tanh(0.6 * z["gene C"] - z["gene E"])
cells["survival"] = 50 + 10 * growth - 8 * stress + rng.normal(0, 2, len(cells))
train, test = cells[:400], cells[400:]

net = ng.Network(nx.DiGraph((u, v, {"bounds": SIGNS[effect]}) for u, effect, v in known), seed=0)
net.standardize(train, train)  # columns are matched by name, and the others are ignored
net.fit(train, train, optimizer=ng.LBFGS(), l1=0.003)

score = 1 - np.mean((net.predict(test)[:, 0] - test["survival"]) ** 2) / test["survival"].var()
print(f"R² on new cells: {score:.3f}\n")
for u, effect, v in known:
    print(f"{u:>7} {effect:9} {v:8} {net.graph[u][v]['weight']:6.2f}")
signs_kept = all(net.graph[u][v]["weight"] * (1 if effect == "activates" else -1) >= 0 for u, effect, v in known)

influence = pd.Series(20 * net.jacobian(test)[:, 0].mean(axis=0), net.inputs)
found = set(influence.index[influence.abs() > 1])
print(f"\nThe mean change in survival for 20 more of a gene:\n{influence.round(2).to_string()}")
