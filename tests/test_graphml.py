"""GraphML, and the other ways in and out that NetworkX gives."""

import json
import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import neurograph as ng
from tests import file_samples
from tests.file_samples import FILES, contents, everything, odd_networks, typed
from tests.samples import data_for, small

DRAWN = (FILES / "drawn.graphml").read_text(encoding="utf-8")
KEYS = st.sampled_from(
    ["id", "key", "label", "x", "y", "name", "self", "node_default", "Weight", "a:json", "<&>", "δ", " a"]
)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("graphml") / "net.graphml"


def loaded(path, text, **options):
    path.write_text(text, encoding="utf-8")
    return ng.load(path, **options)


@settings(max_examples=40)
@given(odd_networks(keys=KEYS))
def test_round_trip(path, net):
    ng.save(net, path)
    back = ng.load(path)
    assert contents(back) == contents(net)
    assert typed(list(back)) == typed(list(net))
    X, _ = data_for(net, 40)
    assert_array_equal(back.predict(X), net.predict(X))
    back.add_neuron("late")
    assert back["late"].activation == "relu"


@pytest.mark.parametrize("text", file_samples.ODD_TEXT, ids=ascii)
def test_text_stays_text(path, text):
    net = ng.Network([(text, "y", {"tie": text, "note": text})])
    net.graph.nodes[text].update(bias=text, activation=text)  # which mean nothing on an input
    ng.save(net, path)
    assert typed(contents(ng.load(path))) == typed(contents(net))


def test_other_programs_see_plain_columns(path):
    net = everything(dtype=np.float32, loss="huber")
    net["constant"].temperature = 2
    ng.save(net, path)
    G = nx.read_graphml(path)
    assert (G.graph["dtype"], G.graph["loss"]) == ("float32", "huber")
    assert G.edges["('y', 1)", "('y', 0)"].items() >= {"weight": -0.5, "frozen": True}.items()
    assert G.edges["a", "-3"]["bounds:json"] == "[0, null]"
    keys = re.findall(r'for="(\w+)" attr.name="(.*?)" attr.type="(\w+)"', path.read_text())
    assert len({key[:2] for key in keys}) == len(keys)  # one type to a column
    assert {key[2] for key in keys} == {"string", "long", "double", "boolean"}


def test_names_outlast_renumbered_ids(path):
    ng.save(net := everything(), path)
    nx.write_graphml(nx.convert_node_labels_to_integers(nx.read_graphml(path)), path)
    assert contents(ng.load(path)) == contents(net)


def test_what_graphml_cannot_hold(path):
    with pytest.raises(ng.FormatError, match="1 and '1' would both be"):
        ng.save(ng.Network([(1, "1")]), path)
    for key in 7, "neurograph.name", "neurograph.generated":
        net = small()
        net.graph.nodes[net.inputs[0]][key] = "x"
        with pytest.raises(ng.FormatError, match=f"attribute {key!r}"):
            ng.save(net, path)


def test_a_drawing_has_the_names_and_arrows_that_its_author_saw():
    net = ng.load(FILES / "drawn.graphml")
    assert list(net.graph.edges(data="weight")) == [("größe", "h & co", 2), ("h & co", "price", -0.5)]
    assert net.predict([3, -3]).tolist() == [[-3.5], [0]]


def test_the_constructors_options(path):
    unweighted = DRAWN.replace('"weight"', '"length"')
    options = {"outputs": ["price", "h & co"], "output_activation": "sigmoid", "dtype": "float32", "seed": 1}
    first, second = (loaded(path, unweighted, loss="huber", **options) for _ in range(2))
    assert (first.outputs, first["price"].activation) == (["price", "h & co"], "sigmoid")
    assert first.graph.graph == {"dtype": "float32", "loss": "huber"}
    assert contents(first) == contents(second)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (' xmlns="http://graphml.graphdrawing.org/xmlns"', ""),
        ('graphdrawing.org/xmlns"', 'graphdrawing.org/xmlns/graphml"'),
        ('"weight" attr.type="string"', '"weight"'),
        ('"weight" attr.type="string"', '"weight" attr.type="int"'),
        ('for="edge" id="d3"', 'for="all" id="d3"'),
        ('"weight"', '"Weight"'),
        ("[relu]", "[\n  relu\n]"),
        ("-0.5", "-5E-1"),
        ("<?xml", "\ufeff<?xml"),
    ],
)
def test_other_spellings(path, old, new):
    assert old in DRAWN
    assert loaded(path, DRAWN.replace(old, new)).predict(3) == -3.5


def test_copies_and_blanks_stay_separate_neurons(path):
    text = DRAWN.replace(">price<", ">größe<").replace("h &amp; co", "")
    assert list(loaded(path, text)) == ["größe (n0)", "n1::n0", "größe (n2)"]


@pytest.mark.parametrize(
    ("column", "texts", "names"),
    [
        ("name", "pq", ["p", "q"]),
        ("label", "pq", ["p", "q"]),
        ("label", "pp", ["n0", "n1"]),
        ("name", [7.0, 9.0], [7, 9]),
        ("label", [0, 1], ["n0", "n1"]),
    ],
)
def test_names_in_a_column(path, column, texts, names):
    G = nx.DiGraph([("n0", "n1", {"weight": 5, "frozen": "TRUE", "bounds": "(0, None)"})])
    nx.set_node_attributes(G, dict(zip(G, texts, strict=True)), column)
    G.nodes["n0"].update(role="input", column=0.0)
    nx.write_graphml(G, path)
    assert list(ng.load(path).graph.edges(data=True)) == [(*names, {"weight": 5, "frozen": True, "bounds": (0, None)})]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("-0.5", "-0,5", "'h & co' → 'price' has weight=' -0,5 '"),
        ("-0.5", "NaN", "'h & co' → 'price' has weight=nan"),
        (">1.0<", ">high<", "'h & co' has bias='high'"),
        ("[relu]", "[snek]", "'snek'.*register_activation"),
        ('source="n0" target="n1::n0"', 'source="n0" target="n1"', "group 'layer'"),
        ('source="n0"', 'source="n9"', "'n9', which is not among"),
        ('source="n0"', 'source="n2"', "cycle"),
        ('<edge id="e0"', '<edge source="n0" target="n1::n0"/><edge', "parallel edges 'größe' → 'h & co'"),
        ('<node id="n2"', '<node id="n0"', "id of its own"),
        ('id="d5"', 'id="d1"', "'activation', 'bias' have the same id 'd1'"),
        ('<data key="d5"', '<data key="d9"', "'d9', but there is no such key"),
        ('<data key="d3">', '<data key="d3">7</data><data key="d3">', "'d3' twice"),
        ('"double"', '"quad"', "unknown type 'quad'"),
        ('"directed" id="G"', '"undirected"', "undirected"),
        ("</graphml>", "<graph/></graphml>", "one graph, but has 2"),
        ('<edge id="e0"', "<hyperedge/><edge", "hyperedge"),
        ("</graphml>", "", "not valid XML.*line"),
        ("</graphml>", "<a>" * 10**5, "100 levels"),
    ],
    ids=lambda text: text[:20],
)
def test_faults_are_named(path, old, new, message):
    with pytest.raises(ng.FormatError, match=f"net.graphml: .*{message}"):
        loaded(path, DRAWN.replace(old, new))


def test_mutations(path):
    ng.save(everything(loss="huber"), path)
    rng, mutants = np.random.default_rng(0), []
    for content in path.read_bytes(), DRAWN.encode():
        mutants += [file_samples.damaged_bytes(content, rng) for _ in range(100)]
        # Most of those are no longer XML. These are: one value or text takes the place of another.
        spans = [found.span() for found in re.finditer(rb'(?<==")[^"]*|(?<=>)[^<\n]+', content)]
        for (start, end), (first, last) in rng.choice(spans, (250, 2)):
            mutants.append(content[:start] + content[first:last] + content[end:])
    assert 50 < file_samples.survivors(ng.load, path, mutants) < 500


@pytest.mark.parametrize(
    ("write", "read"),
    [
        (nx.write_graphml, lambda path: ng.load(path).graph),
        (nx.write_gml, nx.read_gml),
        (nx.write_gexf, nx.read_gexf),
        (
            lambda G, path: path.write_text(json.dumps(nx.node_link_data(G, edges="edges"))),
            lambda path: nx.node_link_graph(json.loads(path.read_text()), edges="edges"),
        ),
    ],
    ids=["graphml", "gml", "gexf", "node-link"],
)
def test_networkx_writes_a_trained_graph(path, write, read):
    net = small(output_activation="sigmoid")
    X, Y = data_for(net, 40)
    net.standardize(X)
    net.fit(X, Y, epochs=1)
    write(net.graph, path)
    assert_array_equal(ng.Network(read(path)).predict(X), net.predict(X))


def test_networkx_reads_lists_tables_and_matrices(path):
    path.write_text("a y 2\nb y -1\n")
    table = pd.DataFrame({"source": ["a", "b"], "target": "y", "weight": [2, -1]})
    matrix = np.array([[0, 0, 2], [0, 0, -1], [0, 0, 0]])
    for G in (
        nx.read_weighted_edgelist(path, create_using=nx.DiGraph),
        nx.from_pandas_edgelist(table, edge_attr=True, create_using=nx.DiGraph),
        nx.from_numpy_array(matrix, create_using=nx.DiGraph),
        nx.from_pandas_adjacency(pd.DataFrame(matrix, list("aby"), list("aby")), create_using=nx.DiGraph),
    ):
        assert ng.Network(G).predict([10, 1]) == 19
