"""`from_matrix` on arrays, sparse matrices and labelled tables."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import neurograph as ng
from neurograph.topology import from_matrix
from tests.samples import XOR_X, XOR_Y

WEIGHTS = np.array([[0, 0.5, 2], [0, 0, -1], [0, 0, 0]])
FRAME = pd.DataFrame(WEIGHTS, list("ahy"), list("ahy"))
CSV = ",a,h,y\na,0,0.5,2\nh,0,0,-1\ny,0,0,0\n"


def read_csv(text, **options):
    return pd.read_csv(io.StringIO(text), **options)


def assert_has_weights(G, names):
    a, h, y = names
    assert repr(list(G)) == repr(list(names))
    assert list(G.edges(data="weight")) == [(a, h, 0.5), (a, y, 2), (h, y, -1)]


@pytest.mark.parametrize(
    "matrix",
    [
        WEIGHTS,
        WEIGHTS.tolist(),
        np.where(WEIGHTS, WEIGHTS, np.nan),
        np.ma.array(WEIGHTS + np.eye(3), mask=np.eye(3)),
        [[None, "0.5", 2], ["", " ", -1], [0, 0, 0]],
        sparse.csr_matrix(WEIGHTS),
        sparse.dok_array(WEIGHTS),
        sparse.coo_array(([-1, 1, 1, 0.5, 0], ([1, 0, 0, 0, 2], [2, 2, 2, 1, 0])), shape=(3, 3)),
        pd.DataFrame(WEIGHTS),
        pd.DataFrame(WEIGHTS)[[2, 0, 1]],
        read_csv(pd.DataFrame(WEIGHTS).to_csv()),
        read_csv(pd.DataFrame(WEIGHTS)[[2, 0, 1]].to_csv(), index_col=0),
    ],
)
def test_numbered_matrix_forms_give_the_same_graph(matrix):
    assert_has_weights(from_matrix(matrix), [0, 1, 2])


@pytest.mark.parametrize(
    "matrix",
    [
        FRAME,
        FRAME[["y", "a", "h"]],
        FRAME.loc[["a", "h"], ["h", "y"]],
        FRAME.convert_dtypes(),
        FRAME.reset_index(),
        read_csv(FRAME.reset_index().to_csv()),
        read_csv(FRAME.reset_index(drop=True).to_csv()),
        read_csv(FRAME.to_csv(index=False)),
        read_csv(CSV),
        read_csv(CSV, index_col=0),
        read_csv(CSV, keep_default_na=False),
        pl.read_csv(CSV.encode()),
        read_csv("from / to, a , h , y ,\n a ,, 0.5,2,\n,,,,\nh , , ,-1,\ny,,,,\n"),
        read_csv("a,h,y\n,0.5,2\n,,-1\n,,\n,,\n"),
    ],
)
def test_labelled_matrix_forms_give_the_same_graph(matrix):
    assert_has_weights(from_matrix(matrix), "ahy")


@pytest.mark.parametrize("options", [{}, {"index_col": 0}])
@pytest.mark.parametrize("corner", ["", "id"])
def test_integer_names_match_their_text_in_the_header(corner, options):
    assert_has_weights(from_matrix(read_csv(f"{corner},9,7\n5,2,0.5\n,,\n7,-1,\n", **options)), [5, 7, 9])


def test_names_can_be_given():
    assert_has_weights(from_matrix(WEIGHTS, list("ahy")), "ahy")
    assert_has_weights(from_matrix(sparse.csr_array(WEIGHTS[:2, 1:]), ["a", "h"], ["h", "y"]), "ahy")
    assert_has_weights(from_matrix(pd.DataFrame({"h": [0.5, 0], "y": [2, -1]}), ["a", "h"]), "ahy")


@pytest.mark.parametrize("dtype", [bool, int, float, str])
def test_mask_learns_xor(dtype):
    mask = np.zeros((7, 7), bool)
    mask[:2, 2:6] = mask[2:6, 6] = True
    net = ng.Network(from_matrix(mask.astype(dtype)), seed=0)
    net.fit(XOR_X, XOR_Y, optimizer=ng.LBFGS())
    assert net.predict(XOR_X).ravel().round().tolist() == XOR_Y.tolist()


def test_mask_option_overrides_the_values():
    assert from_matrix([[0, 1], [0, 0]], mask=False).edges[0, 1] == {"weight": 1}
    assert from_matrix([[0, 7], [0, 0]], mask=True).edges[0, 1] == {}


def test_neuron_named_sum_is_no_total():
    assert from_matrix(read_csv(",sum\na,1\nb,1\n")).number_of_edges() == 2


@pytest.mark.parametrize(
    ("matrix", "options", "message"),
    [
        ("matrix.csv", {}, r"pandas.read_csv\(path\)"),
        (np.ones((2, 3)), {}, "2 rows and 3 columns.*sources= and targets="),
        (np.ones((0, 0)), {}, "no cells"),
        (WEIGHTS * 1j, {}, "not a finite number"),
        (WEIGHTS + np.inf, {}, "row 0, column 0 is inf"),
        (WEIGHTS, {"sources": ["a"]}, "sources must have 3 names"),
        (WEIGHTS, {"mask": "yes"}, "mask must be"),
        (FRAME, {"targets": list("abc")}, "already names its targets"),
        (read_csv(CSV.replace(",", ";")), {}, "sep=';'"),
        (read_csv(CSV.replace(",", ";"), index_col=0), {}, "sep=';'"),
        (read_csv("My model,,,\n" + CSV), {}, "skiprows"),
        (read_csv("My model\n" + CSV), {}, "skiprows"),
        (read_csv("0,1,1\n0,0,1\n0,0,0\n"), {}, "header=None"),
        (read_csv(CSV.replace("0.5", '"0,5"')), {}, "row 'a', column 'h' is '0,5'.*decimal=','"),
        (read_csv(CSV.replace("h", "NA")), {}, "Row 1 of matrix has values but no name.*keep_default_na=False"),
        (read_csv(CSV + "a,0,0,1\n"), {}, "more than one row named 'a'"),
        (read_csv(CSV + "Total,0,0.5,1\n"), {}, "row 'Total' of matrix is the sum"),
        (FRAME.assign(All=FRAME.sum(axis=1)), {}, "column 'All' of matrix is the sum"),
        (FRAME.rename(columns=str.upper), {}, "row 'a' and the column 'A'"),
        (read_csv("gene,p,q\n4,1,0\n5,0,1\n6,1,1\n"), {}, "'gene', has distinct integers"),
        (np.broadcast_to(True, (4000, 4000)), {}, "16,000,000 edges"),
        (sparse.coo_array((10**9, 10**9)), {}, "1,000,000,000 neurons"),
    ],
)
def test_invalid_matrix_is_refused(matrix, options, message):
    with pytest.raises(ng.NeurographError, match=message):
        from_matrix(matrix, **options)


def test_row_numbers_left_by_dropping_rows_are_not_taken_for_names():
    table = pd.DataFrame([[0, 0, 2], [0, 0, -1], [0, 0, 0]], index=[0, 1, 3], columns=["a", "b", "y"])
    with pytest.raises(ng.DataError, match="row numbers left by selecting rows"):
        ng.topology.from_matrix(table)
