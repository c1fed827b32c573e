"""A Network given to `compare` or an estimator brings its wiring, and nothing that it learned."""

import pickle

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

import neurograph as ng
from neurograph.sklearn import GraphClassifier, GraphRegressor
from neurograph.topology import layered

X = np.random.default_rng(0).normal(size=(40, 2))
Y = X[:, 0] * X[:, 1]
CLASSES = X[:, 0] > 0
COPIES = pytest.mark.parametrize(
    "copied", [lambda model: model, clone, lambda model: pickle.loads(pickle.dumps(model))]
)


def trained(outputs=1):
    net, y = ng.Network(layered([2, 3, outputs]), seed=0), np.c_[(1000 * Y + 500,) * outputs]
    net.standardize(10 * X + 3, y)
    net.fit(X, y, epochs=3)
    return net


def losses(wirings, y=Y, **options):
    return [run["loss"] for run in ng.compare(wirings, X, y, seeds=1, workers=1, epochs=3, **options).records]


@COPIES
@pytest.mark.parametrize("kind", [GraphClassifier, GraphRegressor])
def test_an_estimator_takes_only_the_wiring(kind, copied):
    def outputs(wiring):
        model = copied(kind(wiring, epochs=2, standardize=False, random_state=0))
        return model.fit(X, CLASSES).network_.predict(X)

    net, expected = trained(), outputs(layered([2, 3, 1]))
    assert_array_equal(outputs(net), expected)
    assert_array_equal(outputs(net.graph), expected)
    assert_array_equal(outputs(net.graph.copy()), expected)
    assert_array_equal(net.predict(X), trained().predict(X))


def test_a_network_may_be_in_a_grid_or_come_from_a_function():
    grid = {"wiring": [trained(), trained().graph, lambda inputs, outputs: trained().graph, layered([2, 3, 1])]}
    search = GridSearchCV(GraphRegressor(epochs=2, random_state=0), grid, cv=2, error_score="raise").fit(X, Y)
    assert len(set(search.cv_results_["mean_test_score"])) == 1


@pytest.mark.parametrize("activation", ["identity", "sigmoid", "tanh"])
def test_a_classifier_gives_probabilities_whatever_the_outputs_were(activation):
    model = GraphClassifier(ng.Network(layered([2, 2]), output_activation=activation).graph, epochs=1)
    assert_allclose(model.fit(X, CLASSES).predict_proba(X).sum(axis=1), 1)


@pytest.mark.parametrize("outputs", [1, 2])
@pytest.mark.parametrize("options", [{}, {"loss": "cross_entropy"}, {"output_activation": "identity"}])
def test_compare_classifies_with_a_network_as_with_its_wiring(outputs, options):
    assert len(set(losses({"net": trained(outputs), "plain": layered([2, 3, outputs])}, CLASSES, **options))) == 1


def grown():
    net = ng.Network(inputs=["a", "b"], outputs=["y"], seed=0)
    ng.grow_cascade(net, X, Y, max_neurons=1, candidates=2, epochs=2)
    return net


def test_compare_refuses_frozen_values_that_may_be_learned():
    net = grown()
    for wiring in net, net.graph, lambda seed: net:
        with pytest.raises(ng.OptionError, match=r"wiring 'grown'.*frozen.*'h0'.*initialize"):
            losses({"grown": wiring})
    net.initialize()
    del net.graph.graph["topology_row_digests"], net.graph.graph["training_row_digests"]
    assert np.isfinite(losses({"knowingly": net, "plain": net.graph.copy()})).all()


@COPIES
def test_an_estimator_refuses_them_too_but_keeps_those_that_were_given(copied):
    net = grown()
    for wiring in net, net.graph:
        model = copied(GraphRegressor(wiring))
        with pytest.raises(ng.OptionError, match="frozen"):
            model.fit(X, Y)
    net = ng.Network(nx.DiGraph([("a", "y", {"weight": 7.0, "frozen": True}), ("b", "y")]))
    for wiring in net, net.graph:
        assert copied(GraphRegressor(wiring, epochs=1)).fit(X, Y).network_.graph["a"]["y"]["weight"] == 7
