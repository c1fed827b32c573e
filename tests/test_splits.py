"""Held-out rows are stratified, stable, and the same in every call that holds rows out."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.ensemble import BaggingRegressor

import neurograph as ng
from neurograph.data.splits import find_strata, select_held_out_rows
from neurograph.experiment.problem import read_problem
from neurograph.sklearn import GraphClassifier, GraphRegressor
from neurograph.topology import layered
from tests.samples import linear


def select_rows(strata, fraction, seed=0):
    return select_held_out_rows(np.asarray(strata), fraction, np.random.default_rng(seed), "validation")


@given(st.integers(0, 2**32), st.sampled_from([0.1, 0.15, 0.2, 1 / 3, 0.5, 0.8]))
def test_each_class_gives_its_share_and_keeps_a_training_row(seed, fraction):
    strata = np.random.default_rng(seed).choice(5, 200, p=[0.7, 0.2, 0.08, 0.01, 0.01])
    is_held_out = select_rows(strata, fraction, seed)
    for stratum in np.unique(strata):
        rows = is_held_out[strata == stratum]
        assert abs(rows.sum() - fraction * len(rows)) <= 1
        assert not rows.all()
    assert_array_equal(select_rows(strata[:150], fraction, seed), is_held_out[:150])


def test_every_row_but_the_first_is_about_as_likely_to_be_held_out():
    shares = np.mean([select_rows(np.zeros(40), 0.2, seed) for seed in range(1000)], axis=0)
    assert shares[0] == 0
    assert shares[1:] == pytest.approx(0.2, abs=0.1)


def test_each_label_of_multi_label_targets_is_trained_on():
    Y = np.zeros((50, 3))
    Y[:, 0] = 1
    Y[[7, 30], [1, 2]] = 1
    assert not any(select_rows(find_strata(Y, 3), 0.5, seed)[[7, 30]].any() for seed in range(20))


def find_trained_rows(row_count, **options):
    """Fit a weight for each row, and return which of them changed."""
    net = linear([(i, "y", 0.0) for i in range(60)], seed=0)
    net.fit(np.eye(60)[:row_count], np.linspace(1, 2, 60)[:row_count], epochs=1, validation=0.2, **options)
    return net.parameters[:row_count] != 0


def test_rows_keep_their_side_when_more_are_appended():
    is_trained = find_trained_rows(50)
    assert is_trained.sum() == 40
    for row_count in 51, 60:
        assert_array_equal(find_trained_rows(row_count)[:50], is_trained)


def test_rows_of_weight_zero_are_left_out():
    weight = np.arange(60) % 6 == 0
    assert find_trained_rows(60, sample_weight=weight).sum() == 8
    X = np.random.default_rng(0).normal(size=(200, 2))
    bagging = BaggingRegressor(GraphRegressor(layered([2, 1]), epochs=500), max_samples=0.05, random_state=0)
    assert bagging.fit(X, X[:, 0]).score(X, X[:, 0]) > 0.9


def test_class_of_one_example_is_always_trained_on():
    labels = np.r_[np.arange(60) % 2, 2, np.arange(59) % 2]
    X = np.eye(3)[labels]
    problem = read_problem(X, labels, "auto", 3)
    for seed in range(20):
        model = GraphClassifier(layered([3, 3]), optimizer=ng.Adam(0.1), epochs=15, patience=99, random_state=seed)
        assert model.fit(X, labels).predict(X[60:61]) == 2
        assert 60 in problem.split(0.25, 0.2, seed)[0]


def test_grow_cascade_holds_out_the_rows_that_fit_does():
    net = linear([(i, "y", 0.0) for i in range(60)], seed=0)
    ng.grow_cascade(net, np.eye(60), np.linspace(1, 2, 60), validation=0.2, max_neurons=0, epochs=1)
    assert_array_equal(net.parameters[:60] != 0, find_trained_rows(60))
