"""`from_neat` against neat-python itself."""

import json
import math
import random
from pathlib import Path

import neat
import numpy as np
import pytest
from neat.export import export_network_json
from numpy.testing import assert_allclose

import neurograph as ng
from tests import file_samples

# neat-python's export warns of its own use of utcnow.
pytestmark = pytest.mark.filterwarnings("ignore:datetime.datetime.utcnow:DeprecationWarning")
SUPPORTED = "sigmoid tanh sin gauss relu elu lelu selu softplus identity clamped abs hat".split()  # noqa: SIM905
X = np.random.default_rng(0).normal(size=(40, 2)) * np.geomspace(0.01, 30, 40)[:, None]  # reaches every clamp


@pytest.fixture
def config():
    parts = neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation
    random.seed(0)
    return neat.Config(*parts, Path(__file__).parent.parent / "examples/evolve_and_tune.ini")


def first_genome(config, **output):
    genome = neat.Population(config).population[1]
    vars(genome.nodes[0]).update(output)
    return genome


def phenotype(genome, config):
    return neat.nn.FeedForwardNetwork.create(genome, config)


def assert_same(net, genome, config):
    theirs = phenotype(genome, config)
    assert_allclose(net.predict(X), [list(theirs.activate(x)) for x in X.tolist()], rtol=1e-11, atol=1e-11)


@pytest.mark.parametrize("activation", SUPPORTED)
def test_each_activation(config, activation):
    genome = first_genome(config, activation=activation, response=-1.5, bias=0.1)
    genome.add_connection(config.genome_config, -1, 0, 2.0, True, innovation=999)
    assert_same(ng.from_neat(genome, config), genome, config)


@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-13), ("float32", 2e-5)])  # sin's argument reaches 60
@pytest.mark.parametrize("runtime", ["neurograph", *file_samples.RUNTIMES])
def test_each_activation_at_extreme_inputs(config, tmp_path, runtime, dtype, tolerance):
    largest = float(np.finfo(dtype).max) * 0.9
    magnitudes = np.array([0, 1e-30, 0.3, 1, 3.4, 11.9, 12, 13, 1e4, 1e8, 1e17, 1e30, largest], dtype)
    z = np.concatenate([magnitudes, -magnitudes])[:, None]
    for activation in SUPPORTED:
        node = {"id": 0, "activation": {"name": activation}, "aggregation": {"name": "sum"}, "bias": 0, "response": 1}
        export = {
            "format_version": "1.0",
            "network_type": "feedforward",
            "topology": {"input_keys": [-1], "output_keys": [0]},
            "nodes": [node],
            "connections": [{"from": -1, "to": 0, "weight": 1, "enabled": True}],
        }
        net = ng.from_neat(export, dtype=dtype)
        is_export = runtime != "neurograph"
        predict = file_samples.export_function(runtime, tmp_path / "net.onnx", net) if is_export else net.predict
        reference = config.genome_config.activation_defs.get(activation)
        expected = [reference(value) for value in z.ravel().tolist()]
        assert_allclose(predict(z).ravel(), expected, rtol=tolerance, atol=tolerance, err_msg=activation)


def test_evolved_genomes(config, tmp_path):
    def score(genomes, _):
        for _, genome in genomes:
            genome.fitness = len(genome.nodes) + len(genome.connections)

    config.pop_size, settings = 30, config.genome_config
    vars(settings).update(activation_options=SUPPORTED, activation_mutate_rate=0.3, enabled_mutate_rate=0.2)
    vars(settings).update(num_outputs=3, output_keys=[0, 1, 2], enabled_default="random", node_add_prob=0.6)
    vars(settings).update(node_delete_prob=0.1, conn_delete_prob=0.3)
    population, met = neat.Population(config), set()
    population.run(score, 25)
    for genome in population.population.values():
        net = ng.from_neat(genome, config)
        assert_same(net, genome, config)
        export_network_json(phenotype(genome, config), tmp_path / "export.json")
        assert_same(ng.from_neat(tmp_path / "export.json"), genome, config)
        assert (net.inputs, net.outputs) == ([-1, -2], [0, 1, 2])
        met |= {"disabled" for gene in genome.connections.values() if not gene.enabled}
        met |= {"response" for node in genome.nodes.values() if node.response != 1}
        met |= {"dead" for key in genome.nodes if key not in net}
        met |= {"constant" for h in net.hidden + net.outputs if not net[h].predecessors}
    assert met == {"disabled", "response", "dead", "constant"}


def test_fine_tuning_keeps_the_shape_of_a_built_activation(config):
    net = ng.from_neat(first_genome(config, activation="clamped"), config, seed=0)
    inputs, y = X[:32] / 10, np.full(32, 0.5)
    before = net.evaluate(inputs, y)
    net.fit(inputs, y, optimizer=ng.Adam(0.02), epochs=100)
    assert net.evaluate(inputs, y) < before / 2
    z, o = net.predict(X, neurons=["0:z", 0]).T
    assert_allclose(o, z.clip(-1, 1), atol=1e-13)


@pytest.mark.parametrize(
    ("key", "name"),
    [("activation", name) for name in ("square", "cube", "exp", "log", "inv")]
    + [("aggregation", name) for name in ("product", "max", "min", "maxabs", "median", "mean")],
)
def test_other_functions_are_refused_by_name(config, key, name):
    genome = first_genome(config, **{key: name})
    for arguments in (genome, config), (export_network_json(phenotype(genome, config)),):
        with pytest.raises(ng.FormatError, match=f"Node 0: It has the {key} '{name}'"):
            ng.from_neat(*arguments)


def test_a_function_that_only_has_a_built_in_ones_name(config):
    def tanh_activation(z):
        return math.tanh(z)

    config.genome_config.add_activation("tanh", tanh_activation)
    genome = first_genome(config, activation="tanh")
    for arguments in (genome, config), (export_network_json(phenotype(genome, config)),):
        with pytest.raises(ng.FormatError, match="custom activation 'tanh'"):
            ng.from_neat(*arguments)
        assert_same(ng.from_neat(*arguments, activations={"tanh": "tanh"}), genome, config)


def test_a_spiking_genome_is_refused(config):
    genome = neat.iznn.IZGenome(0)
    genome.nodes[0] = neat.iznn.IZNodeGene(0)
    with pytest.raises(ng.FormatError, match="Spiking"):
        ng.from_neat(genome, config)


def test_a_recurrent_network_is_refused(config):
    genome, config.genome_config.feed_forward = first_genome(config), False
    for arguments in (genome, config), (export_network_json(neat.nn.RecurrentNetwork.create(genome, config)),):
        with pytest.raises(ng.FormatError, match="recurrent"):
            ng.from_neat(*arguments)
    with pytest.raises(ng.OptionError, match="Config"):
        ng.from_neat(genome)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda export: export.update(format_version="2.0"), "version 2.0"),
        (lambda export: export["nodes"].pop(0), "does not define"),
        (lambda export: export["nodes"].append(export["nodes"][0]), "listed twice"),
        (lambda export: export["connections"].append(export["connections"][0]), "listed twice"),
        (lambda export: export["connections"][0].update(weight=math.nan), "→ .*'weight' must be a number"),
        (lambda export: export["connections"][0].update(enabled="false"), "'enabled' must be true or false"),
        (lambda export: export["connections"][0].update({"from": 0}), "cycle"),
        (lambda export: export["connections"][0].update(to=-2), "into an input"),
    ],
)
def test_a_damaged_export(config, spoil, message):
    export = json.loads(export_network_json(phenotype(first_genome(config), config)))
    spoil(export)
    with pytest.raises(ng.FormatError, match=message):
        ng.from_neat(export)


def test_mutations(config, tmp_path):
    rng, export = np.random.default_rng(0), json.loads(export_network_json(phenotype(first_genome(config), config)))
    mutants = [json.dumps(file_samples.damaged_document(export, rng)).encode() for _ in range(300)]
    assert 20 < file_samples.survivors(ng.from_neat, tmp_path / "export.json", mutants) < 200
