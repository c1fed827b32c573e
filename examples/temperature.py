"""As its temperature T falls, the sigmoid approaches a binary threshold, and its slope narrows to a spike."""

import matplotlib.pyplot as plt
import numpy as np

import neurograph as ng

net = ng.Network([("net", "o", 1)], output_activation="sigmoid")
x = np.linspace(-4, 4, 801)
figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.4), layout="constrained")

for T, colour in zip([2, 1, 0.5, 0.1], plt.cm.plasma(np.linspace(0.8, 0, 4)), strict=True):
    net["o"].temperature = T
    o = net.predict(x).ravel()
    left.plot(x, o, color=colour, label=f"T = {T}")
    right.plot(x, o * (1 - o) / T, color=colour)
    print(f"T = {T:<3}  o(−0.5) = {net.predict(-0.5)[0]:.3f}  o(0.5) = {net.predict(0.5)[0]:.3f}")

net["o"].activation = "step"
left.plot(x, net.predict(x), "k:", label="step")
left.set(xlabel="net", ylabel="o = sigmoid(net / T)")
right.set(xlabel="net", ylabel="do/dnet")
left.legend(frameon=False)
figure.savefig("temperature.png", dpi=130)
print("Saved temperature.png")
