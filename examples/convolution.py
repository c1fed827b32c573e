"""A convolution made of tied edges: it learns a pattern in some places, and finds it in all the others."""

import numpy as np

import neurograph as ng

LENGTH, WINDOW, FILTERS = 32, 3, 4
PLACES = LENGTH - WINDOW + 1
rng = np.random.default_rng(0)


def signals(count, places):
    """Noise, with a sharp peak in half of the signals and a plateau in the rest."""
    X, peaked = rng.normal(0, 0.15, (count, LENGTH)), rng.random(count) < 0.5
    for x, place, peak in zip(X, rng.choice(places, count), peaked, strict=True):
        x[place : place + WINDOW] += [0, 2, 0] if peak else [0.7, 0.6, 0.7]
    return X, peaked


def network(tied):
    net = ng.Network(inputs=range(LENGTH), outputs=["peak"], output_activation="sigmoid", loss="cross_entropy", seed=0)
    for f, place in np.ndindex(FILTERS, PLACES):
        net.add_neuron((f, place), activation="relu", bias_tie=f if tied else None)
        for offset in range(WINDOW):
            net.connect(place + offset, (f, place), tie=(f, offset) if tied else None)
        net.connect((f, place), "peak", tie=f if tied else None)
    return net


left, right = signals(400, range(PLACES // 2)), signals(400, range(PLACES // 2, PLACES))
accuracy = {}
for name in "tied", "untied":
    net = network(name == "tied")
    net.fit(*left, optimizer=ng.Adam(0.01), epochs=100)
    accuracy[name] = np.mean((net.predict(right[0]).ravel() > 0.5) == right[1])
    print(f"{name}: {len(net.parameters)} parameters, {accuracy[name]:.1%} right in the half that it never saw")
