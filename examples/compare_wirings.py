"""Random, small-world, scale-free and layered wirings with the same number of parameters. Which reads digits best?

The digits are the UCI set of Alpaydin and Kaynak, as bundled with scikit-learn, which this example needs.
"""

from sklearn.datasets import load_digits

import neurograph as ng

# Equal numbers of neurons and of edges make equal numbers of biases and weights.
wirings = {
    "random": lambda seed: ng.topology.erdos_renyi(64, 40, 10, edges=600, seed=seed),
    "small-world": lambda seed: ng.topology.watts_strogatz(64, 40, 10, edges=600, seed=seed),
    "scale-free": lambda seed: ng.topology.barabasi_albert(64, 40, 10, edges=600, seed=seed),
    "layered": lambda seed: ng.topology.layered([64, 40, 10], edges=600, seed=seed),
}
study = ng.compare(wirings, *load_digits(return_X_y=True), seeds=8, optimizer=ng.Adam(0.01))

print(study.summary(baseline="layered"))
study.plot().figure.savefig("wirings.png", dpi=130)
print("Saved wirings.png")
