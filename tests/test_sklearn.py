"""The scikit-learn estimators."""

import dataclasses
import datetime
import importlib
import sys

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_diabetes, load_iris
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

import neurograph as ng
from neurograph.sklearn import GraphClassifier, GraphRegressor

EACH_ESTIMATOR = pytest.mark.parametrize("kind", [GraphClassifier, GraphRegressor])


@EACH_ESTIMATOR
def test_scikit_learns_own_checks(kind):
    results = check_estimator(kind(), on_skip=None)
    assert {result["check_name"] for result in results if result["status"] != "passed"} <= {"check_array_api_input"}
    check_dataframe_column_names_consistency(kind.__name__, kind())


@EACH_ESTIMATOR
def test_unscaled_inputs_are_learned(kind):
    X = np.c_[np.arange(300), np.full(300, 7)]
    y = X[:, 0] >= 150
    assert np.mean((kind(random_state=0).fit(X, y).predict(X) > 0.5) == y) >= 0.98


def test_the_defaults_do_not_overfit_a_noisy_table():
    X, y = load_diabetes(return_X_y=True)
    assert cross_val_score(GraphRegressor(random_state=0), X, y, cv=3).mean() > 0.4  # a linear model has 0.49


def test_in_a_pipeline_in_a_parallel_grid_search():
    X, y = load_iris(return_X_y=True)
    wirings = [ng.topology.layered([2, 3]), lambda inputs, outputs: ng.topology.cascade(inputs, 3, outputs)]
    grid = {"graphclassifier__wiring": wirings, "graphclassifier__optimizer": [ng.Adam(0), ng.Adam(0.01)]}
    pipeline = make_pipeline(PCA(2), GraphClassifier(random_state=0))
    one, two = (GridSearchCV(pipeline, grid, cv=3, n_jobs=jobs, error_score="raise").fit(X, y) for jobs in (1, 2))
    assert_array_equal(one.cv_results_["mean_test_score"], two.cv_results_["mean_test_score"])
    assert two.best_params_["graphclassifier__optimizer"] == ng.Adam(0.01)
    assert two.best_score_ > 0.9


def test_the_default_network_is_named_after_the_features_and_classes():
    X, y = pd.DataFrame({"mass": [1, 2, 3, 4], "length": [4, 1, 3, 2]}), ["small", "small", "big", "big"]
    model = GraphClassifier(random_state=0).fit(X, y)
    assert (model.network_.inputs, model.network_.outputs) == (["mass", "length"], ["big", "small"])
    assert_array_equal(model.network_.predict(X), model.predict_proba(X))
    clashing = X.rename(columns={"mass": "big", "length": "h0"})
    assert GraphClassifier(random_state=0).fit(clashing, y).predict(clashing).tolist() == y


def test_a_named_wiring_is_matched_by_name():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 3)), columns=["unused", "b", "a"])
    G = nx.DiGraph([("a", "double"), ("b", "negative")])
    y = pd.DataFrame({"negative": -X["b"], "double": 2 * X["a"]})
    assert_allclose(GraphRegressor(G, optimizer=ng.LevenbergMarquardt(), l2=0).fit(X, y).predict(X), y, atol=1e-9)
    assert "weight" not in G["a"]["double"]

    labels = np.where(X["a"] > X["b"], "z wins", "b wins")
    model = GraphClassifier(nx.DiGraph([("a", "z wins"), ("b", "b wins")]), random_state=0).fit(X, labels)
    assert model.score(X, labels) >= 0.96
    assert model.network_.graph["a"]["z wins"]["weight"] > 0
    with pytest.raises(ng.DataError, match="none for 'b'"):
        model.fit(X[["a", "unused"]], labels)


@EACH_ESTIMATOR
def test_a_refused_fit_changes_nothing(kind):
    model = kind(ng.topology.layered([2, 2]), epochs=1)
    y = [0, 1] if kind is GraphClassifier else np.eye(2)
    before = dict(vars(model.fit(pd.DataFrame(np.eye(2), columns=["a", "b"]), y)))
    with pytest.raises(ng.DataError, match="shape"):
        model.fit(np.eye(2, 3), np.add(y, 5))
    assert vars(model).keys() == before.keys()
    assert all(vars(model)[key] is value for key, value in before.items())


def test_the_network_refuses_columns_in_another_order():
    X, y = pd.DataFrame(np.eye(2), columns=["a", "b"]), pd.DataFrame(np.eye(2), columns=["p", "q"])
    net = GraphRegressor(ng.topology.layered([2, 2]), epochs=1).fit(X, y).network_
    net.evaluate(X, y)
    for tables in (X[["b", "a"]], y), (X, y[["q", "p"]]):
        with pytest.raises(ng.DataError, match="in that order"):
            net.evaluate(*tables)


def test_two_classes_may_share_one_output():
    model = GraphClassifier(nx.DiGraph([("x", "y")]), random_state=0).fit([[0], [1], [5], [6]], list("nnyy"))
    assert model.predict([[-3], [9]]).tolist() == ["n", "y"]
    assert_allclose(model.predict_proba([[2]]).sum(), 1)


@EACH_ESTIMATOR
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"wiring": ng.topology.layered([2, 5])}, "the wiring has 5 outputs"),
        ({"wiring": lambda inputs, outputs: ng.topology.layered([9, outputs])}, r"must have shape \(examples, 9\)"),
        ({"wiring": [4, 4]}, "wiring must be a DiGraph"),
        ({"standardize": "no"}, "standardize must be .*True or False"),
        ({"validation": "yes"}, "validation must be"),
    ],
)
def test_what_does_not_fit_is_named(kind, options, message):
    with pytest.raises(ValueError, match=message):
        kind(**options).fit([[0, 1], [1, 0], [1, 1]], [0, 1, 2])


def test_without_scikit_learn_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.base", None)
    monkeypatch.delitem(sys.modules, "neurograph.sklearn")
    with pytest.raises(ImportError, match="pip install -U scikit-learn"):
        importlib.import_module("neurograph.sklearn")


RNG = np.random.default_rng(0)
FEATURES = RNG.normal(size=(60, 3)) * (RNG.random((60, 3)) < 0.5)
TARGETS = FEATURES @ [1, 2, 3]


def test_random_state_none_follows_numpys_global_seed():
    def predict_after_seeding(seed):
        np.random.seed(seed)  # noqa: NPY002
        return GraphRegressor(epochs=2).fit(FEATURES, TARGETS).predict(FEATURES).tolist()

    assert predict_after_seeding(0) == predict_after_seeding(0) != predict_after_seeding(1)


def test_scalar_sample_weight_and_sparse_inputs_give_the_same_model():
    model = GraphRegressor(epochs=7, random_state=0)
    expected = model.fit(FEATURES, TARGETS).predict(FEATURES)
    assert model.n_iter_ == 7
    assert model.fit(FEATURES, TARGETS, sample_weight=3).predict(FEATURES) == pytest.approx(expected)
    sparse = scipy.sparse.coo_array(FEATURES)
    assert model.fit(sparse, TARGETS).predict(sparse).tolist() == expected.tolist()
    with pytest.raises(ng.DataError, match="limit is 1,000,000,000 cells"):
        model.set_params(wiring=ng.topology.layered([1001, 1])).fit(
            scipy.sparse.csr_array((10**6, 1001)), np.zeros(10**6)
        )


@pytest.mark.parametrize("optimizer", [None, ng.SGD(1e-9, momentum=0.5)])
def test_grid_search_varies_the_optimizers_parameters(optimizer):
    model = GraphRegressor(optimizer=optimizer, epochs=30, random_state=0)
    search = GridSearchCV(model, {"optimizer__learning_rate": [1e-8, 0.02]}, cv=2).fit(FEATURES, TARGETS)
    assert search.best_estimator_.optimizer == dataclasses.replace(optimizer or ng.Adam(), learning_rate=0.02)
    assert search.best_estimator_.get_params()["optimizer__learning_rate"] == 0.02
    assert model.optimizer is optimizer
    with pytest.raises(ng.OptionError, match="no parameter 'rate'"):
        model.set_params(optimizer__rate=1)


def test_unused_columns_may_hold_text_but_used_ones_may_not_hold_dates():
    table = pl.DataFrame({"id": ["row"] * 60, "a": TARGETS, "day": [datetime.date(2020, 1, 1)] * 60})
    model = GraphRegressor(ng.topology.layered([["a"], 1]), optimizer=ng.LBFGS())
    assert model.fit(table, TARGETS).score(table, TARGETS) > 0.999
    with pytest.raises(ng.DataError, match=r"'day'.*not a real number"):
        GraphRegressor().fit(table.drop("id"), TARGETS)
