"""The 8-3-8 encoder (Mitchell, Machine Learning, §4.6.4): three hidden neurons must invent a code for eight inputs."""

import numpy as np

import neurograph as ng

net = ng.Network(ng.topology.layered([8, 3, 8]), hidden_activation="sigmoid", output_activation="sigmoid")
net.initialize((-0.1, 0.1), seed=0)
patterns = np.eye(8, dtype=int)
net.fit(patterns, patterns, optimizer=ng.SGD(0.3), batch_size=1, epochs=5000)

codes, outputs = net.predict(patterns, neurons=net.hidden), net.predict(patterns)
print("input      hidden values     output")
for pattern, code, output in zip(patterns, codes, (outputs > 0.5).astype(int), strict=True):
    print("".join(map(str, pattern)), " ".join(f"{value:.2f}" for value in code), "".join(map(str, output)), sep="   ")
print(f"{np.sum(outputs.argmax(axis=1) == range(8))} of 8 patterns come back.")
