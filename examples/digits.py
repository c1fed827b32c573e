"""Read handwritten digits with a random DAG, in which there are no layers at all.

The digits are the UCI set of Alpaydin and Kaynak, as bundled with scikit-learn, which this example needs.
"""

import networkx as nx
import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import neurograph as ng

X, X_test, y, y_test = train_test_split(*load_digits(return_X_y=True), random_state=0)

# Any graph is acyclic once its edges point from low number to high.
pixels, digits = range(64), range(164, 174)
G = nx.empty_graph(174, nx.DiGraph)
G.add_edges_from((u, v) for u, v in nx.gnp_random_graph(174, 0.2, seed=0).edges if v not in pixels and u not in digits)

net = ng.Network(G, inputs=pixels, outputs=digits, output_activation="softmax", seed=0)
net.standardize(X)
history = net.fit(X, y)

print(net, f"is {nx.dag_longest_path_length(G)} edges deep", history, sep="\n")
print(f"Held-out accuracy: {np.mean(net.predict(X_test).argmax(axis=1) == y_test):.1%}")
