"""`read_graph` on GraphML as other programs write it, and the labels and positions that `save` adds for them."""

import functools
import re

import networkx as nx
import pytest

import neurograph as ng
from neurograph.io import disk
from tests.file_samples import FILES, contents, everything, typed

DRAWN = (FILES / "drawn.graphml").read_text(encoding="utf-8")
# Cytoscape omits the namespace, and declares the columns of its node, edge and network tables all as node keys.
CYTOSCAPE = """<graphml>
  <key attr.name="name" attr.type="string" for="node" id="name"/>
  <key attr.name="name" attr.type="string" for="node" id="name"/>
  <key attr.name="weight" attr.type="double" for="node" id="weight"/>
  <graph edgedefault="directed">
    <node id="7"><data key="name">TP53</data></node>
    <node id="9"><data key="name">MDM2</data></node>
    <edge source="7" target="9"><data key="name">activates</data><data key="weight">2.5</data></edge>
  </graph>
</graphml>"""
YED_LIVE = """<graphml xmlns="http://graphml.graphdrawing.org/xmlns" xmlns:y="http://www.yworks.com/xml/yfiles-common/3.0">
  <key id="d3" for="node" attr.name="NodeLabels"/>
  <graph edgedefault="directed">
    <node id="n0"><data key="d3"><y:Label><y:Label.Text>rain</y:Label.Text></y:Label></data><port name="p0"/></node>
    <node id="n1"><data key="d3"><y:Label Text="wet"/></data></node>
    <edge source="n0" target="n1" sourceport="p0"/>
  </graph>
</graphml>"""
NESTED = """<graphml><graph edgedefault="{outer}">
  <node id="group"><graph {inner}><node id="a"/><node id="b"/><edge source="a" target="b"/></graph></node>
  <node id="c"/>{edge}
</graph></graphml>"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "graph.graphml"


def read_text(path, text):
    path.write_text(text, encoding="utf-8")
    return ng.read_graph(path)


def save_and_read_with_networkx(net, path):
    ng.save(net, path)
    return nx.read_graphml(path)


def test_cyclic_drawing_keeps_its_names(path):
    G = read_text(path, DRAWN.replace('<edge id="e0"', '<edge source="n2" target="n2"/><edge id="e0"'))
    assert type(G) is nx.DiGraph
    assert list(G.edges(data="weight")) == [("größe", "h & co", 2), ("h & co", "price", -0.5), ("price", "price", 2)]
    with pytest.raises(ng.FormatError, match="cycle, 'price' → 'price'"):
        ng.load(path)


@pytest.mark.parametrize("graph_class", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_graph_class_and_attributes_match_the_written_graph(path, graph_class):
    expected = graph_class(title="cycle")
    expected.add_node("a", role="manager")
    expected.add_weighted_edges_from([("a", "b", 1.0), ("b", "a", 2.0), ("a", "b", 3.0)])
    nx.write_graphml(expected, path)
    actual = ng.read_graph(path)
    assert type(actual) is graph_class
    assert nx.utils.graphs_equal(actual, expected)


def test_cytoscape_repeated_key_ids(path):
    assert list(read_text(path, CYTOSCAPE).edges(data=True)) == [("TP53", "MDM2", {"name": "activates", "weight": 2.5})]


def test_named_key_ids_keep_the_type_of_each_scope(path):
    expected = nx.DiGraph(code=True)
    expected.add_node("a", code="007", weight="heavy")
    expected.add_edge("a", "b", code=7, weight=2)
    expected.add_edge("b", "c", code=0.5, weight=0.25)
    nx.write_graphml_xml(expected, path, named_key_ids=True)
    assert path.read_text().count('id="code"') == 4
    assert nx.utils.graphs_equal(ng.read_graph(path), expected)


def test_yed_live_labels_are_names(path):
    assert list(read_text(path, YED_LIVE).edges) == [("rain", "wet")]


@pytest.mark.parametrize(
    ("outer", "inner", "is_directed"),
    [
        ("undirected", 'edgedefault="directed"', True),
        ("directed", 'edgedefault="undirected"', False),
        ("directed", "", True),
    ],
)
def test_nested_edgedefault_applies_to_its_edges(path, outer, inner, is_directed):
    assert read_text(path, NESTED.format(outer=outer, inner=inner, edge="")).is_directed() is is_directed


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            NESTED.format(outer="directed", inner='edgedefault="undirected"', edge='<edge source="b" target="c"/>'),
            "'a' and 'b' is undirected, but .* 'b' and 'c' is directed",
        ),
        (NESTED.format(outer="mixed", inner="", edge=""), "edgedefault='mixed'"),
        (CYTOSCAPE.replace('source="7"', 'source="7" directed="yes"'), "directed='yes'"),
        (CYTOSCAPE.replace("2.5", "2,5"), "'TP53' → 'MDM2' has weight='2,5'"),
        ("", "It is empty"),
        ('<gexf><graph><nodes><node id="a"/></nodes></graph></gexf>', "root element is 'gexf'"),
    ],
    ids=["mixed", "edgedefault", "directed", "weight", "empty", "gexf"],
)
def test_error_names_the_cause(path, text, message):
    with pytest.raises(ng.FormatError, match=message):
        read_text(path, text)


def test_file_that_would_exhaust_memory_is_refused(path, monkeypatch):
    net = ng.Network(ng.topology.layered([20, 20]), seed=0)
    ng.save(net, path)
    ng.save(net, path.with_suffix(".json"))
    monkeypatch.setattr(disk, "get_physical_memory", lambda: 400_000)
    for function in ng.read_graph, ng.load, functools.partial(ng.save, net):
        with pytest.raises(ng.FormatError, match=r"of memory, and this machine has 0\.0004 GB"):
            function(path)
    assert len(ng.load(path.with_suffix(".json"))) == 40


def test_compressed_file_error_names_gzip(tmp_path):
    nx.write_graphml(nx.DiGraph([("a", "b")]), tmp_path / "a.graphml.gz")
    with pytest.raises(ng.FormatError, match="compressed with gzip"):
        ng.read_graph(tmp_path / "a.graphml.gz")


@pytest.mark.parametrize(
    ("ids", "labels", "expected"),
    [
        ("012", ["a", "b", ""], ["a", "b", "2"]),
        ("012", ["a", "b", "b"], ["a", "b (1)", "b (2)"]),
        ("0123", ["ill", "well", "ill", "well"], ["0", "1", "2", "3"]),
        ("pqr", ["a", "b", ""], ["p", "q", "r"]),
    ],
)
def test_incomplete_label_column_replaces_only_generated_ids(path, ids, labels, expected):
    G = nx.DiGraph()
    G.add_nodes_from((node_id, {"Label": label}) for node_id, label in zip(ids, labels, strict=True))
    nx.write_graphml(G, path)
    assert list(ng.read_graph(path)) == expected


@pytest.mark.parametrize(
    "topology", [ng.topology.layered([3, 40, 2]), ng.topology.erdos_renyi(3, 12, 2, edges=40, seed=0)]
)
def test_saved_file_has_labels_and_distinct_positions(path, topology):
    G = save_and_read_with_networkx(ng.Network(topology), path)
    assert all(label == node_id for node_id, label in G.nodes(data="label"))
    assert len({(node["x"], node["y"]) for node in G.nodes.values()}) == len(G)
    assert all(G.nodes[u]["x"] < G.nodes[v]["x"] for u, v in G.edges)


def test_read_graph_omits_the_columns_that_save_added(path):
    net = everything()
    ng.save(net, path)
    assert nx.utils.graphs_equal(ng.read_graph(path), net.graph.copy())


@pytest.mark.parametrize(
    "attributes",
    [
        {"label": "Age in years", "x": 1.5, "y": -2.0},
        {"label": "a"},
        {"label": 3, "x": 1, "y": "male"},
        {"label": ("a", 1), "x": [1.0], "y": None},
        {"fitted_label": " 1", "class_label": True, "other_class_label": "0"},
    ],
    ids=str,
)
def test_user_attributes_survive_round_trip(path, attributes):
    net = ng.Network([("a", "b", 1.0)])
    net.graph.nodes["a"].update(attributes)
    net.graph.nodes["b"].update(class_label=1, other_class_label=0.5)
    ng.save(net, path)
    loaded = ng.load(path)
    assert list(loaded) == ["a", "b"]
    assert [typed(dict(node)) for node in loaded.graph.nodes.values()] == [
        typed(dict(node)) for node in net.graph.nodes.values()
    ]
    keys = re.findall(r'for="node" attr.name="(.*?)"', path.read_text())
    assert len(set(keys)) == len(keys)


def test_edited_label_renames_the_neuron(path):
    G = save_and_read_with_networkx(ng.Network([(1, ("h", 0), 2.0), (("h", 0), "y", 3.0)]), path)
    G.nodes["('h', 0)"].update(label=" code ", x=999.0)
    G.nodes["y"]["label"] = ""
    G.add_node("17", label="added")
    G.add_edge("17", "y", weight=4.0)
    nx.write_graphml(G, path)
    loaded = ng.load(path)
    assert list(loaded.graph.edges(data="weight")) == [(1, "code", 2), ("code", "y", 3), ("added", "y", 4)]
    assert not loaded.graph.nodes["code"].keys() & {"label", "x", "y"}


def test_edited_yed_caption_renames_the_neuron(path):
    ng.save(ng.Network([("a", "y", 2.0)]), path)
    key = '<key id="g" for="node" yfiles.type="nodegraphics"/><graph '
    caption = '<data key="g"><NodeLabel xmlns="http://www.yworks.com/xml/graphml">age</NodeLabel></data>'
    text = path.read_text().replace("<graph ", key).replace('<node id="a">', f'<node id="a">{caption}')
    assert list(read_text(path, text)) == ["age", "y"]


def test_edited_user_label_stays_an_attribute(path):
    net = ng.Network([("a", "y", 2.0)])
    net.graph.nodes["a"]["label"] = "Age"
    G = save_and_read_with_networkx(net, path)
    G.nodes["a"]["label"] = net.graph.nodes["a"]["label"] = "Age in years"
    nx.write_graphml(G, path)
    assert contents(ng.load(path)) == contents(net)


def test_saved_default_activation_applies_only_to_neurons_without_one(path):
    net = ng.Network([("x", "h", 2.0), ("h", "y", 3.0)], hidden_activation="relu")
    net["h"].activation = "sin"
    net["y"].activation = "sigmoid"
    G = save_and_read_with_networkx(net, path)
    assert contents(ng.load(path)) == contents(net)
    G.add_node("with_role", role="hidden")
    nx.add_path(G, ["x", "with_role", "without_role", "y"])
    nx.write_graphml(G, path)
    loaded = ng.load(path)
    assert [loaded[h].activation for h in loaded.hidden] == ["sin", "relu", "relu"]


def test_activation_option_replaces_saved_default(path):
    ng.save(ng.Network([("x", "h", 2.0), ("h", "y", 3.0)], hidden_activation="relu"), path)
    assert ng.load(path, hidden_activation="sin")["h"].activation == "sin"


def test_unknown_saved_default_activation_is_refused(path):
    G = save_and_read_with_networkx(ng.Network([("x", "y", 2.0)]), path)
    G.graph["neurograph.hidden_activation"] = "unknown"
    nx.write_graphml(G, path)
    with pytest.raises(ng.FormatError, match=r"hidden_activation must be .* not 'unknown'"):
        ng.load(path)
