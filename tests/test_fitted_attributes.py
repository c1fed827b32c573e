"""GraphML, exports and `plot.boundary` for a network that has recorded its columns, classes and scaling."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import neurograph as ng
from neurograph.data.provenance import record_learned_topology
from tests.file_samples import RUNTIMES, export_function
from tests.pictures import key, part

STANDARD_X = np.random.default_rng(0).normal(size=(40, 2))
X = pd.DataFrame(STANDARD_X * [1e4, 1e-4] + [5e4, 0], columns=["income", "dose"])
CLASSES = np.where(STANDARD_X[:, 0] > 0, "ill", "well")


def fit_network(outputs, y, **options):
    net = ng.Network(ng.topology.layered([2, 3, outputs]), seed=0, **options)
    net.fit(X, y, epochs=5)
    return net


def test_graphml_keeps_what_training_recorded(tmp_path):
    net = fit_network(["ill"], CLASSES, output_activation="sigmoid")
    record_learned_topology(net.graph)
    ng.save(net, tmp_path / "net.graphml")
    loaded = ng.load(tmp_path / "net.graphml")
    assert loaded.graph.graph.keys() >= {"training_row_digests", "topology_row_digests"}
    assert loaded.graph.nodes["x0"].keys() >= {"fitted_label", "scaled_by_fit"}
    assert nx.utils.graphs_equal(loaded.graph.copy(), net.graph.copy())
    assert loaded.evaluate(X, CLASSES) == net.evaluate(X, CLASSES)
    with pytest.raises(ng.DataError, match="age"):
        loaded.predict(X.rename(columns={"dose": "age"}))


def test_cells_that_an_editor_fills_in_are_not_attributes(tmp_path):
    path = tmp_path / "net.graphml"
    net = fit_network(["ill"], CLASSES, output_activation="sigmoid")
    ng.save(net, path)
    G = nx.read_graphml(path)
    for attributes in G.nodes.values():  # as igraph does
        attributes |= {"fitted_label": "", "class_label": "", "scaled_by_fit": False} | attributes
    nx.write_graphml(G, path)
    assert nx.utils.graphs_equal(ng.load(path).graph.copy(), net.graph.copy())


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_export_applies_automatic_scaling(tmp_path, runtime):
    net = fit_network(1, 3e5 + 5e4 * STANDARD_X[:, 0])
    assert all(net.graph.nodes[neuron]["scaled_by_fit"] for neuron in [*net.inputs, *net.outputs])
    assert_allclose(export_function(runtime, tmp_path / "net.onnx", net)(np.array(X)), net.predict(X), rtol=1e-13)


def test_boundary_names_fitted_columns_and_colors_points_by_label():
    y = pd.get_dummies(CLASSES)
    ax = ng.plot.boundary(fit_network(2, y, output_activation="softmax"), X, y, resolution=5)
    assert (ax.get_xlabel(), ax.get_ylabel(), key(ax)) == ("income", "dose", ["ill", "well"])
    assert_allclose(part(ax, "data").get_offsets(), X)

    labels = np.arange(len(X)) % 3
    ax = ng.plot.boundary(fit_network([2, 0, 1], labels, output_activation="softmax"), X, labels, resolution=5)
    colors = dict(
        zip(key(ax), [symbol.get_markerfacecolor() for symbol in ax.get_legend().legend_handles], strict=True)
    )
    assert_allclose(part(ax, "data").get_facecolors(), [colors[str(label)] for label in labels])
