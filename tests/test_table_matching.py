"""Columns and rows are matched by their labels, or refused, in every call that takes a table."""

import datetime
from collections import namedtuple

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import neurograph as ng
from neurograph.sklearn import GraphRegressor
from neurograph.topology import layered
from tests.samples import linear, list_copies

Person = namedtuple("Person", ["income", "age"])
COLUMNS = {"income": [2.0, 4.0], "age": [1.0, 3.0]}
FRAME = pd.DataFrame(COLUMNS)
EXPECTED = [[21], [43]]


def create_adder(first="age", second="income"):
    return linear([(first, "y", 1), (second, "y", 10)])


@pytest.mark.parametrize(
    "table",
    [
        FRAME.rename(columns=str.title),
        FRAME.rename(columns=" {} ".format),
        FRAME.add_prefix("num__"),
        [row for _, row in FRAME.iterrows()],
        list(FRAME.itertuples()),
        list(FRAME.to_records()),
        FRAME.to_dict("records"),
        [{"income": 2, "age": 1}, {"age": 3, "note": "late", "income": 4}],
        Person(**COLUMNS),
        pa.table(COLUMNS),
        pa.record_batch(COLUMNS),
        pl.DataFrame(COLUMNS | {"day": [datetime.date(2020, 1, 1)] * 2}),
        pl.LazyFrame(COLUMNS),
        pl.DataFrame(COLUMNS).to_struct(),
    ],
)
def test_columns_are_matched_by_label(table):
    assert create_adder().predict(table).tolist() == EXPECTED
    assert create_adder().evaluate(table, EXPECTED) == 0


@pytest.mark.parametrize("row", [Person(2, 1), FRAME.iloc[0], FRAME.to_records()[0], {"Income": 2, "Age": 1}])
def test_single_row_is_matched_by_label(row):
    assert create_adder().predict(row).tolist() == [21]
    assert create_adder().trace(row, 21).loss == 0
    assert linear([("age", "y", 5)]).predict(row).tolist() == [5]


@pytest.mark.parametrize("labels", [["512", "7001"], [512.0, 7001.0], ["gene_512", "gene_7001"]])
def test_numbered_neurons_match_a_text_header(labels):
    assert create_adder(7001, 512).predict(FRAME.set_axis(labels, axis=1)).tolist() == EXPECTED


@pytest.mark.parametrize(
    ("net", "table", "message"),
    [
        (create_adder(), FRAME.set_axis(["salary", "years"], axis=1), "do not name the neurons"),
        (create_adder(7001, 512), FRAME, "do not name the neurons"),
        (create_adder(), FRAME.assign(Age=0).rename(columns={"age": "AGE"}), "more than one column"),
        (create_adder(), [FRAME.income, FRAME.age], "list of Series that look like columns"),
        (create_adder(), pl.DataFrame(COLUMNS).get_columns(), "list of Series that look like columns"),
        (create_adder(), zip([1], [2], strict=True), "iterator"),
        (linear([("age", "y", 1)]), FRAME[["income"]], "do not name the neurons"),
        (linear([("x0", "y", 1)]), FRAME.iloc[0], "Its columns are 'income', 'age'"),
        (create_adder(), [{"age": 1, "income": 2}, {"age": 3}], "None in row 1, column 1"),
        (create_adder(), [[1, 10**400]], r"row 0, column 1 \(neuron 'income'\) that is too large"),
        (create_adder(), pl.DataFrame({"age": [datetime.date(2020, 1, 1)], "income": [1]}), "'age'.*not a real"),
        (create_adder(), {"age": np.zeros(2, "M8[ns]"), "income": [1, 2]}, "'age'.*not a real"),
        (create_adder(), {"age": [1, 2], "income": np.zeros(2, "m8[ns]")}, "'income'.*not a real"),
        (create_adder(), list(np.ma.masked_equal([[1, 2], [3, 4]], 4)), "None in row 1, column 1"),
    ],
)
def test_ambiguous_or_non_numeric_table_is_refused(net, table, message):
    with pytest.raises(ng.DataError, match=message):
        net.predict(table)


@pytest.mark.parametrize("names", [("x0", "x1"), (0, 1), (-1, -2)])
def test_generated_names_take_columns_by_position(names):
    assert create_adder(*names).predict(FRAME[["age", "income"]]).tolist() == EXPECTED


def test_prefixed_dummies_match_named_outputs():
    net = ng.Network(layered([1, ["virginica", "setosa", "versicolor"]]), output_activation="softmax", seed=0)
    species = ["setosa", "versicolor", "virginica", "setosa"]
    dummies = pd.get_dummies(species, prefix="sp")
    assert net.evaluate([1, 2, 3, 4], dummies) == net.evaluate([1, 2, 3, 4], np.eye(3)[[1, 2, 0, 1]])


@pytest.mark.parametrize("labels", [["blue", "green", "red"], pd.date_range("2020-01-01", periods=3), [7, 5, 3]])
def test_fitted_columns_are_checked_after_every_kind_of_copy(labels, tmp_path):
    table = pd.DataFrame(np.eye(3), columns=labels)
    net = ng.Network(layered([3, 1]), seed=0)
    net.fit(table, [1, 2, 3], epochs=1)
    for copy in net, *list_copies(net, tmp_path):
        assert_array_equal(copy.predict(table), net.predict(np.eye(3)))
        with pytest.raises(ng.DataError, match="in the order"):
            copy.predict(table.iloc[:, ::-1])
        with pytest.raises(ng.DataError, match="was fitted on"):
            copy.predict(table.set_axis([*labels[1:], "yellow"], axis=1))
    net.initialize()
    assert net.predict(table.iloc[:, ::-1]).shape == (3, 1)


def test_estimator_checks_column_labels_that_are_not_strings():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 2)), columns=[512, 7001])
    model = GraphRegressor(linear([(7001, "y"), (512, "y")]), optimizer=ng.LBFGS(), l2=0).fit(table, table[7001])
    assert_allclose(model.predict(table.iloc[:, ::-1]), table[7001], atol=1e-6)


SAMPLES = pd.DataFrame({"x": np.random.default_rng(0).normal(size=40)}, index=[f"s{i}" for i in range(40)])
SORTED = SAMPLES.sort_values("x")


def test_rows_are_aligned_by_index():
    net = linear([("x", "y")], seed=0)
    net.fit(SORTED, 2 * SAMPLES.x, optimizer=ng.LBFGS())
    assert_allclose(net.parameters, [2, 0], atol=1e-6)
    assert net.evaluate(SORTED, 2 * SAMPLES.x + (SAMPLES.x > 0), sample_weight=SAMPLES.x <= 0) < 1e-12
    assert_allclose(create_adder().predict({"age": SAMPLES.x, "income": SORTED.x}).ravel(), 11 * SAMPLES.x)
    assert max(ng.ablate(net, SORTED, 2 * SAMPLES.x, neurons=["x"], metric="r2").values()) > 0.99
    study = ng.compare({"line": layered([1, 1])}, SORTED, 2 * SAMPLES.x, seeds=1, workers=1, optimizer=ng.LBFGS())
    assert study.records[0]["score"] > 0.999


@pytest.mark.parametrize(("index", "message"), [(range(40), "default 0, 1"), (list("ab") * 20, "labels repeat")])
def test_ambiguous_row_order_is_refused(index, message):
    table = SAMPLES.set_axis(index)
    with pytest.raises(ng.DataError, match=message):
        linear([("x", "y")]).fit(table.sort_values("x"), 2 * table.x)
    with pytest.raises(ng.DataError, match=message):
        ng.compare({"line": layered([1, 1])}, table.sort_values("x"), 2 * table.x)


def test_unrelated_indexes_go_by_position():
    series = pd.Series([1.0, 2, 4, 8])
    assert linear([("x", "y", 2)]).evaluate(series.iloc[:-1], series.iloc[1:]) == 0


def test_masked_sample_weight_leaves_the_row_out():
    weight = np.ma.array([1.0, 5.0, 1.0], mask=[False, True, False])
    assert linear([("x", "y", 1)]).evaluate([1, 2, 3], [1, 100, 5], sample_weight=weight) == 1
