"""The delta rule: with one linear unit, backpropagation is Δw = η·(t − o)·x, and ends at the least-squares fit."""

import numpy as np

import neurograph as ng

rng = np.random.default_rng(0)
X = rng.normal(size=(200, 2))
t = X @ [2, -3] + 0.5 + rng.normal(0, 0.1, 200)

unit = ng.Network([("x1", "o", 0), ("x2", "o", 0)])
print(unit.trace(X[0], t[0]).explain("o"), end="\n\n")

per_example, whole_set = unit.copy(seed=0), unit.copy()
per_example.fit(X, t, optimizer=ng.SGD(0.01), batch_size=1, epochs=20)
whole_set.fit(X, t, optimizer=ng.SGD(0.001), batch_size=None, reduction="sum", epochs=200)

results = {
    "after each example": per_example.parameters,  # keeps wandering around the optimum
    "after the whole set": whole_set.parameters,
    "least squares": np.linalg.lstsq(np.c_[X, np.ones(200)], t)[0],
}
print(f"{'':20}{'w1':>9}{'w2':>9}{'bias':>9}")
for name, values in results.items():
    print(f"{name:20}" + "".join(f"{value:9.4f}" for value in values))
