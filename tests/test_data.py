"""Tables as users bring them."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

import neurograph as ng
from tests.samples import linear, snapshot

X = np.array([[1.0, 2], [3, 4], [5, 6]])
EXPECTED = [[21], [43], [65]]


def adder(**options):
    return linear([("a", "y", 1), ("b", "y", 10)], **options)


def classifier():
    return ng.Network(ng.topology.layered([2, ["cat", "dog", "eel"]]), output_activation="softmax", seed=0)


def unaligned(array):
    return np.frombuffer(b"_" + array.tobytes(), offset=1).reshape(array.shape)


@pytest.mark.parametrize(
    "table",
    [
        X.tolist(),
        tuple(map(tuple, X)),
        np.asfortranarray(X),
        np.repeat(X, 2, axis=1)[:, ::2],
        X[::-1].copy()[::-1],
        unaligned(X),
        *(X.astype(dtype) for dtype in ("u1", "i8", "f2", "f4", ">f8", np.longdouble, object)),
        np.ma.array(X),
        np.rec.fromarrays([X[:, 1], X[:, 0]], names="b,a"),
        {"b": X[:, 1], "note": ["x", "y", "z"], "a": [1, 3, 5]},
        pd.DataFrame({"b": X[:, 1], "note": ["x", "y", "z"], "a": X[:, 0]}),
        pd.DataFrame({"a": pd.array([1, 3, 5], "Int64"), "b": X[:, 1]}, index=[9, 8, 7]),
        pd.DataFrame(X),
        pd.DataFrame(X[:, ::-1], columns=[" B", "\ufeffA "]),
    ],
)
def test_any_table_gives_the_same(table):
    assert adder().predict(table).tolist() == EXPECTED
    assert adder().evaluate(table, EXPECTED) == 0


@pytest.mark.parametrize(
    "example", [[1, 2], np.array([1, 2]), {"b": 2, "a": 1}, pd.Series({"b": 2, "id": "x", "a": 1}), pd.Series([1, 2])]
)
def test_one_example_gives_a_1d_result(example):
    assert adder().predict(example).tolist() == [21]
    assert adder().trace(example, 21).loss == 0


def test_with_one_input_a_1d_table_is_a_column():
    net = linear([("x", "y", 2)])
    assert net.predict([1, 2]).tolist() == net.predict(pd.Series([1, 2], index=[5, 6])).tolist() == [[2], [4]]
    assert net.predict(3).tolist() == net.predict({"x": 3}).tolist() == [6]


def test_no_rows_and_no_neurons():
    assert adder().predict(np.empty((0, 2))).shape == (0, 1)
    assert adder().predict(X, neurons=[]).shape == (3, 0)


def test_a_long_table_is_taken_in_stretches():
    table = np.random.default_rng(0).integers(0, 100, (1_200_000, 2)).astype(float)
    assert_array_equal(adder().predict(table).ravel(), table @ [1, 10])
    assert adder().evaluate(table, table @ [1, 10] + 2) == 2
    table[1_100_000, 1] = np.nan
    with pytest.raises(ng.DataError, match="row 1100000, column 1"):
        adder().predict(table)


def test_default_labels_mean_position_even_for_numbered_inputs():
    net = linear([(0, "y", 10), (1, "y", 1)], inputs=[1, 0])
    assert net.predict(pd.DataFrame(X)).tolist() == EXPECTED
    assert net.predict({0: X[:, 1], 1: X[:, 0]}).tolist() == EXPECTED


def test_targets_are_matched_like_inputs():
    net = linear([("x", "p", 1), ("x", "q", 2)])
    frame = pd.DataFrame({"q": [2, 4], "x": [1, 2], "p": [1, 2]})
    assert net.evaluate(frame, frame) == 0


def test_one_output_takes_a_flat_or_a_column_target():
    assert adder().evaluate(X, [20, 43, 65]) == adder().evaluate(X, [[20], [43], [65]]) == 0.5 / 3


@pytest.mark.parametrize(
    "labels",
    [
        [2, 0, 1],
        [2.0, 0.0, 1.0],
        [[2], [0], [1]],
        ["eel", "cat", "dog"],
        np.array(["eel", "cat", "dog"]),
        pd.Series(["eel", "cat", "dog"], dtype="category"),
        pd.DataFrame({"species": ["eel", "cat", "dog"]}),
        pd.get_dummies(["eel", "cat", "dog"]).iloc[:, ::-1],
    ],
)
def test_class_labels(labels):
    assert classifier().evaluate(X, labels) == classifier().evaluate(X, np.eye(3)[[2, 0, 1]])


@pytest.mark.parametrize(
    ("make", "table", "y", "message"),
    [
        (adder, X.T, [1, 2], r"shape \(2, 3\).*\(examples, 2\)"),
        (adder, X[None], [1, 2, 3], r"shape \(1, 3, 2\)"),
        (adder, X, [1, 2], r"y has shape \(2,\), but X has shape \(3, 2\)"),
        (adder, X, X, r"y has shape \(3, 2\).*\(3, 1\)"),
        (adder, X, None, "y is None"),
        (adder, X[:0], [], "no rows"),
        (adder, [[1, 2], [3]], [1, 2], "not all of one length"),
        (adder, {"a": [1, 2], "b": [3]}, [1, 2], "equally long"),
        (adder, [[1, 2], [3, np.nan]], [1, 2], r"X has nan in row 1, column 1 \(neuron 'b'\)"),
        (adder, X, [1, np.inf, 3], "y has inf in row 1"),
        (adder, [[1, 2], [None, 4]], [1, 2], "None in row 1, column 0"),
        (adder, [[1, 2], [3, "4"]], [1, 2], "'4' in row 1, column 1"),
        (adder, X + 1j, [1, 2, 3], "not a real number"),
        (adder, X.astype("M8[D]"), [1, 2, 3], "not a real number"),
        (adder, np.ma.masked_equal(X, 4), [1, 2, 3], "row 1, column 1"),
        (adder, scipy.sparse.csr_array(X), [1, 2, 3], "toarray"),
        (adder, pd.DataFrame({"a": pd.array([1, None], "Int64"), "b": [1, 2]}), [1, 2], "row 1, column 0"),
        (adder, pd.DataFrame(X, columns=["a", "c"]), [1, 2, 3], "none for 'b'"),
        (adder, pd.DataFrame(np.eye(3), columns=["a", "b", "a"]), [1, 2, 3], "more than one column labelled 'a'"),
        (adder, pd.DataFrame(np.eye(3), columns=["p", "q", "r"]), [1, 2, 3], "'p', 'q', 'r', do not name"),
        (lambda: adder(dtype="float32"), [[1, 1e39]], [1], "too large for float32"),
        (lambda: adder(output_activation="sigmoid", loss="cross_entropy"), X, [1, -1, 1], "-1.0 in row 1.*from 0 to 1"),
        (classifier, X, [0, 1, 3], "3 in row 2, which is no class"),
        (classifier, X, [0, -1, 2], "-1 in row 1"),
        (classifier, X, [0, 0.5, 2], "0.5 in row 1"),
        (classifier, X, ["cat", "cow", "dog"], "'cow' in row 1"),
        (classifier, X, np.ones((3, 3)), "sums to 3"),
    ],
)
def test_bad_data_is_refused_and_changes_nothing(make, table, y, message):
    net = make()
    before = snapshot(net)
    with pytest.raises(ng.DataError, match=message):
        net.fit(table, y)
    assert snapshot(net) == before


def test_after_a_fit_by_position_another_order_is_refused():
    net, frame = ng.Network(ng.topology.layered([2, 1])), pd.DataFrame(X, columns=["p", "q"])
    with pytest.raises(ng.DataError, match=r"validation data.*in the order 'p', 'q'"):
        net.fit(frame, [1, 2, 3], validation=(frame[["q", "p"]], [1, 2, 3]))
    net.fit(frame, [1, 2, 3], epochs=1)
    for each in net, net.copy():
        with pytest.raises(ng.DataError, match="in the order 'p', 'q'"):
            each.predict(frame[["q", "p"]])
    assert_array_equal(net.predict(frame), net.predict(X))


def test_standardize_keeps_data_raw_and_losses_standardised():
    net, y = adder(), np.array([100.0, 300, 800])
    net.standardize(X, y)
    net.parameters = [1, 10, 0]
    z = (X - X.mean(axis=0)) / X.std(axis=0) @ [1, 10]
    assert_allclose(net.predict(X).ravel(), z * y.std() + y.mean())
    assert_allclose(net.predict(X, neurons=["b", "y"]), np.c_[X[:, 1], net.predict(X)])
    assert net.evaluate(X, y) == pytest.approx(np.mean(((y - y.mean()) / y.std() - z) ** 2) / 2)
    assert net.trace(X[0]).output["y"] == pytest.approx(z[0])


def test_standardize_leaves_bounded_outputs_alone():
    net = classifier()
    net.standardize(X, [0, 1, 2])
    assert_allclose(net.predict(X).sum(axis=1), 1)


def test_a_constant_column_is_harmless():
    net = adder()
    net.standardize(np.c_[np.full(7, 0.1), np.arange(7) * 1e200])
    assert (net["a"].shift, net["a"].scale) == (0.1, 1)
    assert net["b"].scale == pytest.approx(2e200)


def test_float32_keeps_a_small_spread_around_a_large_mean():
    net, times = linear([("t", "y", 1)], dtype="float32"), 1.7e9 + np.array([-1.0, 1])
    net.standardize(times)
    net.parameters = [1, 0]
    assert net.predict(times).ravel().tolist() == [-1, 1]


def test_standardize_is_refused_once_trained():
    net = adder()
    net.fit(X, [1, 2, 3], epochs=1)
    with pytest.raises(ng.NeurographError, match="already trained"):
        net.standardize(X)
