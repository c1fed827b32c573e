"""Tell two interlocked spirals apart with an irregular network, and save a picture of both.

The problem is Alexis Wieland's. Lang and Witbrock (1988) showed that shortcut edges make it much easier.
"""

import matplotlib.pyplot as plt
import numpy as np

import neurograph as ng

# Three turns, sampled three times as finely as in the original. The second spiral is the first turned half round.
i = np.linspace(0, 96, 289)
spiral = (6.5 * (104 - i) / 104)[:, None] * np.c_[np.sin(i * np.pi / 16), np.cos(i * np.pi / 16)]
X, y = np.r_[spiral, -spiral], np.repeat([1, 0], len(spiral))

# Each new neuron listens to two earlier ones, picked at random, and has shortcuts from the inputs and to the output.
rng = np.random.default_rng(0)
net = ng.Network(inputs=["x", "y"], outputs=["spiral"], output_activation="sigmoid", loss="cross_entropy", seed=0)
for h in range(20):
    net.add_neuron(h, activation="sin")
    net.connect(net.inputs + rng.permutation(h)[:2].tolist(), h)
    net.connect(h, "spiral")

history = net.fit(X, y, optimizer=ng.Adam(0.005), epochs=5000, target_loss=0.0005)
correct = np.sum((net.predict(X).ravel() > 0.5) == y)
print(net, history, f"{correct} of {len(X)} points are on the right side.", sep="\n", end="\n\n")
print(net.trace(X[0], y[0]).explain(12), end="\n\n")

figure, (left, right) = plt.subplots(1, 2, figsize=(13, 5.2), width_ratios=[1.6, 1], layout="constrained")
ng.plot.boundary(net, X, y, ax=right)
ng.draw(net, ax=left)
figure.savefig("two_spirals.png", dpi=120)
print("Saved two_spirals.png")
