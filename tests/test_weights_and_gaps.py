"""Data as it comes: weighted examples, missing targets and outliers."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from numpy.testing import assert_allclose

import neurograph as ng
from tests import oracle
from tests.samples import data_for, linear, networks, small


@given(networks())
def test_weights_and_gaps_match_the_walk(net):
    X, Y = data_for(net, 12)
    Y[::3, slice(None) if net[net.outputs[0]].activation == "softmax" else 0] = np.nan
    times = np.arange(12) % 4
    _, loss, gradient = oracle.batch(net.graph, X.repeat(times, axis=0), Y.repeat(times, axis=0))
    options = {"sample_weight": times, "missing": "ignore"}
    assert net.evaluate(X, Y, **options) == pytest.approx(loss, abs=1e-10)
    assert_allclose(net.gradients(X, Y, **options).vector, [gradient[name] for name in net.parameter_names], atol=1e-10)


@pytest.mark.parametrize("reduction", ["mean", "sum"])
@pytest.mark.parametrize("optimizer", [ng.SGD(0.01), ng.Adam(), ng.Rprop(), ng.LBFGS(), ng.LevenbergMarquardt()])
def test_a_weight_of_two_is_an_example_given_twice(optimizer, reduction):
    weighted, repeated = small(), small()
    (X, Y), times = data_for(weighted, 40), np.arange(40) % 4
    twice = X.repeat(times, axis=0), Y.repeat(times, axis=0)
    options = {"optimizer": optimizer, "epochs": 4, "batch_size": None, "reduction": reduction, "l2": 0.01}
    weighted.standardize(X, Y, sample_weight=times)
    repeated.standardize(*twice)
    ours = weighted.fit(X, Y, sample_weight=times, validation=(X, Y, times), **options)
    theirs = repeated.fit(*twice, validation=twice, **options)
    assert_allclose([ours.loss, ours.validation_loss], [theirs.loss, theirs.validation_loss], rtol=1e-9)
    assert_allclose(weighted.predict(X), repeated.predict(X), atol=1e-9)


@pytest.mark.parametrize("batch_size", [1, 7])
def test_weights_stay_with_their_rows_through_shuffling_and_splitting(batch_size):
    net, y = linear([("x", "y", 0)], seed=0), np.tile([1, 1000], 30)
    history = net.fit(
        np.zeros(60), y, sample_weight=y == 1, optimizer=ng.SGD(0.1), batch_size=batch_size, validation=0.3
    )
    assert net.predict(0) == pytest.approx(1)
    assert history.validation_loss[-1] < 1e-12


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA])
def test_a_missing_class_label_or_cell(gap):
    classifier, X = small(output_activation="softmax"), np.eye(3)
    known = classifier.evaluate(X[:2], ["y1", "y0"])
    assert classifier.evaluate(X, pd.Series(["y1", "y0", gap]), missing="ignore") == pytest.approx(known * 2 / 3)
    with pytest.raises(ng.DataError, match="row 2"):
        classifier.evaluate(X, pd.Series(["y1", "y0", gap]))
    net, y = small(), pd.DataFrame({"y1": [1, gap, 5], "y0": [2, 2, gap]})
    net.standardize(X, y, missing="ignore")
    assert (net["y1"].shift, net["y1"].scale, net["y0"].shift, net["y0"].scale) == (3, 2, 2, 1)
    assert net.fit(X, y, missing="ignore").loss[-1] < 1e-4


@pytest.mark.parametrize(
    ("X", "y", "options", "message"),
    [
        ([1, 2], [1, np.nan], {}, 'missing="ignore"'),
        ([1, 2], [1, np.inf], {"missing": "ignore"}, "inf in row 1"),
        ([1, np.nan], [1, 2], {"missing": "ignore"}, "X has nan in row 1"),
        ([1, 2], [None, None], {"missing": "ignore"}, "Every value"),
        ([1, 2], [1, 2], {"sample_weight": [1]}, "must be 2 numbers"),
        ([1, 2], [1, 2], {"sample_weight": [1, -1]}, "-1 in row 1"),
        ([1, 2], [1, 2], {"sample_weight": [1, np.nan]}, "nan in row 1"),
        ([1, 2], [1, 2], {"sample_weight": [0, 0]}, "zero for every example"),
        ([1, 2], [1, 2], {"sample_weight": [0, 1], "validation": 0.5}, "at least 1 of 1 rows"),
    ],
)
def test_bad_weights_and_gaps_are_named(X, y, options, message):
    with pytest.raises(ng.DataError, match=message):
        linear([("x", "y")]).fit(X, y, **options)


def test_softmax_targets_are_missing_together():
    with pytest.raises(ng.DataError, match="Row 0 of y is partly missing"):
        small(output_activation="softmax").evaluate([[1, 2, 3]], [[1, np.nan]], missing="ignore")


def test_huber_shrugs_off_an_outlier():
    net, x = linear([("x", "y")], loss="huber", seed=0), np.linspace(-1, 1, 101)
    net.fit(x, np.where(x == 0, 1e6, 2 * x), optimizer=ng.LBFGS())
    assert net.parameters == pytest.approx([2, 0.01], abs=1e-4)  # the outlier pulls with 1, against 100 others
    assert "clip(t_y − o_y, ±1)" in net.trace(0, 5).explain("y")
