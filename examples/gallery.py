"""Make the pictures of docs/gallery.md, in a folder called gallery. Run it from docs/ to replace the page's own."""

from itertools import cycle
from pathlib import Path

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np

import neurograph as ng

FOLDER = Path("gallery")
FOLDER.mkdir(exist_ok=True)
rng = np.random.default_rng(0)


def save(name, ax, dpi=110):
    """As WebP, which takes a fraction of the room of a PNG."""
    ax.figure.savefig(FOLDER / f"{name}.webp", dpi=dpi, pil_kwargs={"quality": 75})
    plt.close(ax.figure)


def wired(core, inputs, outputs):
    """Direct an undirected graph from low number to high, and join its sources, sinks and a few others to the ends."""
    G = nx.DiGraph(sorted(map(sorted, core.edges)))
    first, last = [f"x{i}" for i in range(inputs)], [f"y{i}" for i in range(outputs)]
    sources, sinks = [h for h in G if not G.pred[h]], [h for h in G if not G.succ[h]]
    for ends, neurons, way in (first, sources, 1), (last, sinks, -1):
        neurons += rng.choice(len(core), len(ends), replace=False).tolist()
        G.add_edges_from(pair[::way] for pair in zip(cycle(ends), neurons))
    return ng.Network(G, inputs=first, outputs=last, seed=0)


# Every mark at once.
edges = [("age", "g", 1.4), ("dose", "g", -0.7), ("dose", "h", 1.1), ("g", "k", -1.6), ("h", "k", 0.6)]
edges += [("age", "risk", 0.3), ("k", "risk", 1.9), ("h", "risk", -1.0), ("h", "d", 0.5)]
marks = ng.Network(edges, outputs=["risk"], output_activation="sigmoid")
marks["g"].activation, marks["h"].activation = "relu", "gaussian"
marks["k"].bias, marks["risk"].bias = 0.4, -0.8
marks.connect("dose", "h", frozen=True)
save("marks", ng.draw(marks, edge_labels=True))

# Kinds and sizes of graph.
figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4.2), layout="constrained")
ng.draw(ng.Network(ng.topology.layered([3, 5, 4, 2]), seed=0), ax=left)
save("regular", ng.draw(ng.Network(ng.topology.cascade(2, 6, 1), seed=0), ax=right))
irregular = wired(nx.gnm_random_graph(46, 66, seed=0), 3, 2)
save("irregular", ng.draw(irregular), dpi=90)
save("small_world", ng.draw(wired(nx.watts_strogatz_graph(45, 4, 0.1, seed=0), 3, 2)), dpi=90)
save("small_world_500", ng.draw(wired(nx.watts_strogatz_graph(490, 6, 0.05, seed=0), 6, 4)), dpi=90)
large = wired(nx.barabasi_albert_graph(4980, 2, seed=0), 10, 10)
save("scale_free_5000", ng.draw(large), dpi=90)
save("matrix", ng.plot.matrix(large), dpi=90)

# Options.
medium = wired(nx.gnm_random_graph(14, 22, seed=0), 3, 2)
figure, (left, right) = plt.subplots(1, 2, figsize=(12, 4.6), layout="constrained")
ng.draw(medium, ax=left, highlight=max(medium.hidden, key=medium.graph.degree), edge_labels=True)
centrality = nx.betweenness_centrality(medium.graph)
nx.set_node_attributes(medium.graph, centrality, "betweenness")
save("options", ng.draw(medium, ax=right, node_color="betweenness", pos=nx.circular_layout(medium.graph)), dpi=100)
with plt.style.context("dark_background"):
    save("trace", ng.draw(medium, trace=medium.trace([1, -0.5, 0.5], [1, 0]), learning_rate=0.1), dpi=100)

# Backpropagation.
edges = [("a", "g", 0.9), ("b", "g", -0.4), ("b", "h", 0.7), ("g", "h", -1.2), ("g", "y", 1.5), ("h", "y", -0.8)]
film = ng.plot.backprop(ng.Network(edges, output_activation="sigmoid"), [1, 0.5], [0], learning_rate=0.5)
film.save(FOLDER / "backprop.gif", dpi=90)

# Training: a noisy disc, stopped early.
X = rng.normal(size=(240, 2))
y = np.hypot(*X.T) + rng.normal(0, 0.2, len(X)) < 1.15
net = ng.Network(ng.topology.cascade(2, 6, 1), output_activation="sigmoid", loss="cross_entropy", seed=0)
save("history", ng.plot.history(net.fit(X, y, optimizer=ng.Adam(0.005), epochs=2000, validation=0.3, patience=200)))
save("boundary", ng.plot.boundary(net, X, y, hidden=True), dpi=90)
print(f"Saved {len(list(FOLDER.iterdir()))} pictures in {FOLDER}")
