"""One step of backpropagation, with every sum written out."""

import neurograph as ng

# The smallest network that can learn XOR: one hidden neuron, and shortcuts past it.
edges = [("a", "h", 0.5), ("b", "h", 0.8), ("a", "y", -0.6), ("b", "y", -0.8), ("h", "y", 1.2)]
net = ng.Network(edges, hidden_activation="sigmoid", output_activation="sigmoid")
x, target, learning_rate = [1, 0.5], [1], 0.5

trace = net.trace(x, target)
print(trace, end="\n\n")
for h in trace.order:
    if h not in net.inputs:
        print(trace.explain(h, learning_rate=learning_rate), end="\n\n")

# `fit` makes the very changes that the trace foretold.
net.fit(x, target, optimizer=ng.SGD(learning_rate), epochs=1)
changes = trace.updates(learning_rate).weight
for u, v, before in edges:
    print(f"w_{u}{v}: {before:+.4f} {changes[u, v]:+.4f} = {net.graph[u][v]['weight']:+.4f}")
print(f"E falls from {trace.loss:.4f} to {net.evaluate(x, target):.4f}")
