"""Evolve a wiring with neat-python, fine-tune its weights by backpropagation, and export it.

It needs neat-python and onnx.
"""

from pathlib import Path

import neat
import numpy as np
from onnx.reference import ReferenceEvaluator

import neurograph as ng

X = np.random.default_rng(0).uniform(-1, 1, (64, 2))
y = 0.1 + 0.8 * np.exp(-2 * (X[:, 0] - X[:, 1]) ** 2)  # a ridge, which takes hidden neurons


def score(genomes, config):
    for _, genome in genomes:
        phenotype = neat.nn.FeedForwardNetwork.create(genome, config)
        genome.fitness = -np.mean(([phenotype.activate(x)[0] for x in X.tolist()] - y) ** 2) / 2


parts = neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation
config = neat.Config(*parts, Path(__file__).with_suffix(".ini"))
winner = neat.Population(config).run(score, 30)

net = ng.from_neat(winner, config)
imported = net.evaluate(X, y)
net.fit(X, y, optimizer=ng.Adam(0.01), epochs=2000)
tuned = net.evaluate(X, y)
print(net)
print(f"Mean E: {-winner.fitness:.6f} in NEAT, {imported:.6f} as imported, {tuned:.6f} fine-tuned")

ng.save(net, "tuned.json")
ng.to_onnx(net, "tuned.onnx")
(exported,) = ReferenceEvaluator("tuned.onnx").run(None, {"X": X})
difference = abs(exported - net.predict(X)).max()
print(f"The ONNX model differs by at most {difference:.0e}.")
