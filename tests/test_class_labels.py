"""A class label that is an output's name means that output."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import neurograph as ng
from neurograph.sklearn import GraphClassifier
from neurograph.topology import layered
from tests.samples import list_copies, measure_peak_bytes

INDICES = np.arange(60) % 3
X = np.eye(3)[INDICES] + np.random.default_rng(0).normal(0, 0.05, (60, 3))
QUICK = {"seeds": 1, "workers": 1, "epochs": 30, "optimizer": ng.Adam(0.1)}


def create_classifier(outputs):
    return ng.Network(layered([3, outputs]), output_activation="softmax", seed=0)


@pytest.mark.parametrize("outputs", [[2, 0, 1], [1, 0], [True, False], [1, 2], [1, 2, 3], [1, "other", 0]])
def test_labels_mean_the_outputs_of_their_names(outputs):
    net = create_classifier(outputs)
    positions = INDICES % len(outputs)
    labels = [outputs[i] for i in positions]
    one_hot = np.eye(len(outputs))[positions]
    assert net.evaluate(X, labels) == net.evaluate(X, one_hot)
    assert_array_equal(net.gradients(X, labels).vector, net.gradients(X, one_hot).vector)
    assert net.trace(X[0], labels[0]).loss == net.trace(X[0], one_hot[0]).loss
    assert ng.ablate(net, X, labels, neurons=net.inputs) == ng.ablate(net, X, one_hot, neurons=net.inputs)
    net.fit(X, labels, epochs=30, optimizer=ng.Adam(0.1))
    assert_array_equal(net.predict(X).argmax(axis=1), positions)


def test_one_hot_columns_are_matched_by_their_classes():
    named = create_classifier([2, 0, 1])
    assert named.evaluate(X, pd.get_dummies(INDICES)) == named.evaluate(X, INDICES)
    letters = np.array(list("abc"))[INDICES]
    fitted = GraphClassifier(layered([3, 3]), epochs=5).fit(X, letters).network_
    assert fitted.evaluate(X, pd.get_dummies(letters)[["c", "a", "b"]]) == fitted.evaluate(X, letters)
    generated = create_classifier(3)
    generated.fit(X, pd.get_dummies(INDICES + 1), epochs=1)
    assert generated.evaluate(X[:2], [1, 2]) == generated.evaluate(X[:2], np.eye(3)[:2])


def test_node_numbers_that_overlap_the_labels_by_chance_are_ignored():
    G = nx.DiGraph([(u, v) for u in (0, 1) for v in (2, 3, 4)])
    assert GraphClassifier(G, random_state=0).fit(X[:, :2], INDICES).score(X[:, :2], INDICES) == 1
    net = ng.Network(G, output_activation="softmax", seed=0)
    net.fit(X[:, :2], INDICES, epochs=1)
    assert net.evaluate(X[2:3, :2], [2]) == net.evaluate(X[2:3, :2], [[0, 0, 1]])


def test_numbers_match_names_that_a_file_made_text():
    net = create_classifier(["3", "1", "2"])
    assert net.evaluate(X[:3], [1, 2, 3]) == net.evaluate(X[:3], np.eye(3)[[1, 2, 0]])


def test_positions_are_refused_where_they_could_be_names():
    with pytest.raises(ng.DataError, match=r"0 in row 0, which is no class.*1, 2, 3\.$"):
        create_classifier([1, 2, 3]).fit(X, INDICES)


@pytest.mark.parametrize("wiring", [None, layered([3, 3]), layered([3, [3, 1, 2]])])
def test_estimators_network_takes_the_estimators_labels(wiring, tmp_path):
    model = GraphClassifier(wiring, epochs=20, random_state=0).fit(X, INDICES + 1)
    expected = -np.log(model.predict_proba(X)[np.arange(60), INDICES]).mean()
    for net in model.network_, *list_copies(model.network_, tmp_path):
        assert net.evaluate(X, INDICES + 1) == pytest.approx(expected)


@pytest.mark.parametrize(("classes", "output"), [(["ill", "well"], "ill"), ([2, 1], "y0"), (["b", "a"], "y0")])
def test_single_output_stands_for_the_class_of_its_name_or_else_the_second(classes, output):
    is_positive = INDICES == 0
    labels = np.where(is_positive, *classes)
    model = GraphClassifier(layered([3, [output]]), epochs=300, optimizer=ng.Adam(0.1), random_state=0).fit(X, labels)
    probability = model.network_.predict(X).ravel()
    assert_array_equal(probability > 0.5, is_positive)
    assert_array_equal(model.predict(X), labels)
    for rows in is_positive, ~is_positive:  # each class alone
        likelihood = np.where(is_positive, probability, 1 - probability)[rows]
        assert model.network_.evaluate(X[rows], labels[rows]) == pytest.approx(-np.log(likelihood).mean())


def test_fit_takes_two_text_classes_for_an_output_named_after_one():
    net = ng.Network(layered([3, ["ill"]]), output_activation="sigmoid", seed=0)
    net.fit(X, np.where(INDICES == 0, "ill", "well"), epochs=30, optimizer=ng.Adam(0.1))
    assert_array_equal(net.predict(X).ravel() > 0.5, INDICES == 0)
    assert net.evaluate(X[1:3], ["well", "well"]) == pytest.approx(np.mean(net.predict(X[1:3]) ** 2) / 2)
    with pytest.raises(ng.DataError, match=r"'unknown'.*'well' and 'ill'"):
        net.evaluate(X[:2], ["ill", "unknown"])


@pytest.mark.parametrize(
    ("outputs", "y", "expected_share"),
    [
        ([1, 2, 3], np.where(INDICES, 2, 1), 1 / 3),
        (["ill"], np.where(INDICES, "well", "ill"), 1 / 3),
        (["b", "a"], pd.get_dummies(np.where(INDICES, "b", "a"), prefix="kind").astype("boolean"), 2 / 3),
    ],
)
def test_compare_sends_classes_to_the_outputs_of_their_names(outputs, y, expected_share):
    def compute_share_of_first_output(targets, predictions):
        return np.mean((targets[:, 0] == 1) & (predictions[:, 0] > 0.5)) - np.mean(abs(targets - predictions) > 0.5)

    study = ng.compare({"net": layered([3, outputs])}, X, y, metric=compute_share_of_first_output, **QUICK)
    assert study.records[0]["score"] == pytest.approx(expected_share)


def test_outputs_named_after_only_some_classes_are_refused():
    with pytest.raises(ng.DataError, match="some of the classes of y, but not after 0"):
        GraphClassifier(layered([3, [1, 2, 3]])).fit(X, INDICES)


def test_memory_does_not_grow_with_rows_times_classes():
    row_count, class_count = 20_000, 1000
    inputs = np.random.default_rng(0).normal(size=(row_count, 1))
    labels = np.arange(row_count) % class_count
    wiring = layered([1, class_count])
    net = ng.Network(wiring, output_activation="softmax", seed=0)
    calls = [
        lambda: net.fit(inputs, labels, epochs=1, validation=0.2),
        lambda: ng.ablate(net, inputs, labels, neurons=net.inputs, metric="accuracy"),
        lambda: ng.compare({"net": wiring}, inputs, labels, seeds=1, workers=1, epochs=1, test=0.75),
        lambda: GraphClassifier(wiring, epochs=1).fit(inputs, labels).predict(inputs),
    ]
    calls[0]()  # compiles
    for call in calls:
        assert measure_peak_bytes(call) < row_count * class_count * 8 / 4
