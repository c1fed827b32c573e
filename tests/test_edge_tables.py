"""`from_edges` on tables as people save them."""

import csv
import io

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import neurograph as ng
from neurograph.graph import size
from neurograph.topology import from_edges

ROWS = [("a", "h", 2.0), ("b", "h", -1.0), ("h", "y", 0.5)]
COLUMNS = dict(zip(["source", "target", "weight"], map(list, zip(*ROWS, strict=True)), strict=True))
CSV = "source,target,weight\na,h,2\nb,h,-1\nh,y,0.5\n"


def read_csv(text, **options):
    return pd.read_csv(io.StringIO(text), **options)


def list_edges(G):
    return list(G.edges(data=True))


@pytest.mark.parametrize(
    "table",
    [
        ROWS,
        np.array(ROWS),
        COLUMNS,
        pd.DataFrame(ROWS),
        pd.DataFrame(COLUMNS, index=[7, 3, 5]),
        pd.DataFrame(COLUMNS).convert_dtypes(),
        pd.DataFrame(COLUMNS).astype("category"),
        pl.DataFrame(COLUMNS).lazy(),
        pa.table(COLUMNS),
        list(csv.DictReader(io.StringIO("\ufeff" + CSV))),
        read_csv(" Source , TARGET,Weight \na  , h ,2\n b,h, -1\nh\xa0,y,0.5\n"),
        read_csv('source, target, weight\n"a", "h", 2\n"b", "h", -1\n"h", "y", 0.5\n'),
        read_csv("source,target,weight,\n,,,\na,h,2,\n , , ,\nb,h,-1,\nh,y,0.5,\n"),
        read_csv(pd.DataFrame(COLUMNS).to_csv()),
        read_csv("weight,target,source\n1.5,h,a\n-1,h,b\n0.5,y,h\n0.5,h,a\n"),
        read_csv(CSV + ",,\n", keep_default_na=False),
    ],
)
def test_table_forms_give_the_same_graph(table):
    G = from_edges(table)
    assert type(G) is nx.DiGraph
    assert list(G) == ["a", "h", "b", "y"]
    assert sorted(G.edges(data=True)) == [(u, v, {"weight": weight}) for u, v, weight in ROWS]
    assert ng.Network(G, hidden_activation="identity").predict([10, 1]) == 9.5


@pytest.mark.parametrize(
    ("text", "expected_names"),
    [
        ("source,target\n1,3\n,\n2,3\n", [1, 3, 2]),
        ("source,target\n1,2\n2,out\n", [1, 2, "out"]),
        ("source,target\n1,2\n,\n2,out\n", [1, 2, "out"]),
        ("source,target\nin,007\n007,out\n", ["in", "007", "out"]),
        ("source,target\na,caf\u00e9\ncafe\u0301,y\n", ["a", "caf\u00e9", "y"]),
    ],
)
def test_names_do_not_depend_on_the_column_dtype(text, expected_names):
    assert repr(list(from_edges(read_csv(text)))) == repr(expected_names)


def test_unusual_names_are_kept():
    assert list(from_edges(read_csv("source,target\nNA,None\n", keep_default_na=False))) == ["NA", "None"]
    assert list(from_edges(pd.DataFrame({"source": [("h", 0)], "target": [("h", 1)]}))) == [("h", 0), ("h", 1)]
    assert list(from_edges({"source": [2**60 + 1], "target": [0.5]})) == [2**60 + 1, 0.5]
    assert list(from_edges([("source", "target", 1)])) == ["source", "target"]


def test_columns_can_be_named():
    table = {"pre": ["a"], "post": ["y"], "count": [3], "weight": [9]}
    assert list_edges(from_edges(table, "Pre", "post", "count")) == [("a", "y", {"weight": 3})]
    assert list_edges(from_edges(table, "pre", "post", weight=None)) == [("a", "y", {"count": 3})]
    assert list_edges(from_edges([("y", "a", 3)], source=1, target=0)) == [("a", "y", {"weight": 3})]


def test_other_columns_become_attributes():
    table = read_csv("source,target,weight,Frozen,TIE,Type\na,y,2, true,, gap \nb,y,,,t,\nc,y,5, false,t,\n")
    assert list_edges(from_edges(table)) == [
        ("a", "y", {"weight": 2, "frozen": True, "Type": "gap"}),
        ("b", "y", {"tie": "t"}),
        ("c", "y", {"weight": 5, "frozen": False, "tie": "t"}),
    ]
    assert nx.get_edge_attributes(from_edges(table, weight=None), "weight") == {("a", "y"): 2}


def test_repeated_pair_keeps_the_first_value_of_each_attribute():
    table = read_csv("source,target,kind,note\na,y,gap,\na,y,chemical,checked\n")
    assert list_edges(from_edges(table)) == [("a", "y", {"kind": "gap", "note": "checked"})]


def test_network_edges_survive_a_data_frame():
    net = ng.Network([("a", "y", {"weight": 2, "bounds": (0, None)}), ("b", "y", {"weight": -1, "frozen": True})])
    assert list_edges(from_edges(nx.to_pandas_edgelist(net.graph))) == list_edges(nx.DiGraph(net.graph))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CSV.replace(",", ";"), "sep=';'"),
        ("My model,,\n" + CSV, "Row 0 looks like the header"),
        ("My model\n" + CSV, "no column 'source'.*skiprows"),
        ("from,to\na,y\n", "its columns are 'from', 'to'. Pass source="),
        ("Source,SOURCE,target\na,b,y\n", "all match 'source'"),
        ("source,target,Weights\na,y,2\n", "weight='Weights'"),
        (CSV + ",y,1\n", r"Row 3 of table has no source: \[None, 'y', 1.0\]"),
        (CSV + "a,NA,1\n", "Row 3 of table has no target.*keep_default_na=False"),
        (CSV + "NA,NA,1\n", "Row 3 of table has no source"),
        (CSV + CSV, "Row 3 of table is a header"),
        (CSV + 'a,y,"0,5"\n', "Row 3 of table has a weight that is '0,5'.*decimal=','"),
        (CSV + "a,y,inf\n", "not a finite number"),
        (CSV + "a,h,\n", "Only some of the parallel edges 'a' → 'h'"),
        ("source,target,tie\na,y,s\na,y,t\n", "differ in 'tie'"),
        ("source,target,weight\na,y,0,5\nb,y,1,5\n", "more fields than the header"),
        ("source,target,weight\n1,3,2,\n2,3,4,\n5,3,1,\n", "index_col=False"),
        ("source,target\n12345678901234567,1\n,\n", "rounded to a float"),
        ("source,target\n7,07\n1,7\n1,y\n", "'07' and '7' are the same number"),
        ("source,target\n", "no edges"),
    ],
)
def test_ambiguous_file_is_refused(text, message):
    with pytest.raises(ng.NeurographError, match=message):
        from_edges(read_csv(text))


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("edges.csv", {}, r"pandas.read_csv\(path\)"),
        (read_csv(CSV, header=None), {}, "Row 0 of table is a header"),
        (pd.DataFrame({"source": [["a"]], "target": ["y"]}), {}, "hashable"),
        (COLUMNS, {"weight": "count"}, "no column 'count'"),
        (COLUMNS, {"target": "source"}, "different columns"),
        (COLUMNS, {"source": ["a"]}, "must be column labels"),
        ([("a", "y", 10**400)], {}, "not a finite number"),
    ],
)
def test_invalid_argument_is_refused(table, options, message):
    with pytest.raises(ng.NeurographError, match=message):
        from_edges(table, **options)


def test_size_limit_counts_distinct_pairs(monkeypatch):
    monkeypatch.setitem(size.MAX_COUNTS, "edges", 2)
    assert from_edges(ROWS[:2] * 3).number_of_edges() == 2
    with pytest.raises(ng.TopologyError, match="3 edges"):
        from_edges(ROWS)


def test_networkx_edge_lists_and_their_csv_give_the_same_graph():
    G = nx.DiGraph([(("h", 0), "y", {"weight": 2.0, "bounds": (0, None)}), (("h", 1), "y", {"weight": -1.0})])
    for edges in G.edges(data=True), list(G.edges(data=True)), iter(G.edges(data=True)):
        assert nx.utils.graphs_equal(ng.topology.from_edges(edges), G)
    assert list(ng.topology.from_edges(G.edges).edges) == list(G.edges)
    named = nx.relabel_nodes(G, {("h", 0): "a", ("h", 1): "b"})
    text = nx.to_pandas_edgelist(named).to_csv(index=False)
    assert nx.utils.graphs_equal(ng.topology.from_edges(pd.read_csv(io.StringIO(text))), named)


def test_misplaced_columns_are_named():
    table = pd.DataFrame({"source": ["a"], "target": ["y"], "edge_weight": [2]})
    with pytest.raises(ng.DataError, match="Pass weight='edge_weight'"):
        ng.topology.from_edges(table)
    with pytest.raises(ng.DataError, match="reset_index"):
        ng.topology.from_edges(table.set_index("source"))
