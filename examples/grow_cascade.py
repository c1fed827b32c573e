"""Grow a network on Wieland's two spirals by cascade-correlation, and see which of its neurons matter most."""

import matplotlib.pyplot as plt
import numpy as np

import neurograph as ng

angle = np.arange(97) * np.pi / 16
spiral = np.linspace(6.5, 0.5, 97)[:, None] * np.c_[np.sin(angle), np.cos(angle)]
X, y = np.r_[spiral, -spiral], np.repeat([1, 0], 97)

net = ng.Network(inputs=["x", "y"], outputs=["spiral"], output_activation="sigmoid", loss="cross_entropy", seed=0)
history = ng.grow_cascade(net, X, y)
print(net, f"{np.sum(net.predict(X).ravel().round() == y)} of {len(X)} points are on the right side.", sep="\n")

rises = ng.ablate(net, X, y)
print("The loss rises most without", ", ".join(sorted(rises, key=rises.get, reverse=True)[:3]))

figure, (left, right) = plt.subplots(1, 2, figsize=(12, 4.2), width_ratios=[2.2, 1], layout="constrained")
right.plot(history.loss, "o-")
right.set(xlabel="hidden neurons", ylabel="cross-entropy")
ng.draw(net, ax=left)
figure.savefig("cascade.png", dpi=130)
print("Saved cascade.png")
