"""What `ng.draw` puts on the page. Geometry is measured on the artists themselves, in pixels."""

import subprocess
import sys
import time
from io import BytesIO
from itertools import combinations, pairwise

import matplotlib as mpl
import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import neurograph as ng
from benchmarks.pictures import sources_and_sinks
from benchmarks.workloads import around
from neurograph.errors import OptionError
from neurograph.plot.geometry import closest_gap
from tests.pictures import (
    complete,
    drawn_edges,
    edge_colors,
    haloed,
    key,
    neuron_discs,
    part,
    random_dag,
    shapes,
    sign,
    texts,
    written_in_neurons,
)


def resample(curve, count):
    along = np.r_[0, abs(np.diff(curve)).cumsum()]
    return np.interp(np.linspace(0, along[-1], count), along, curve)


def distances(points, curve):
    """From each point to a polyline."""
    offset, step = points[:, None] - curve[:-1], np.diff(curve)
    return abs(offset - step * (offset / step).real.clip(0, 1)).min(axis=1)


def assert_clear(net, ax):
    centres, radii = neuron_discs(ax)
    assert radii.min() > 2
    assert all(abs(centres[i] - centres[j]) > radii[i] + radii[j] for i, j in combinations(range(len(radii)), 2))

    edges, curves = drawn_edges(net, ax), shapes(ax, "edges")
    assert set(edges) == set(net.graph.edges)
    for edge, i in edges.items():
        touched = {h for h, hit in zip(net.graph, distances(centres, curves[i]) <= radii, strict=True) if hit}
        assert touched <= set(edge), f"{edge} passes through {touched - set(edge)}"
        assert all(ax.bbox.contains(point.real, point.imag) for point in curves[i])

    probes = np.array([resample(curve, 5) for curve in curves])
    for edge, i in edges.items():
        hidden = distances(probes.ravel(), curves[i]).reshape(probes.shape).max(axis=1) < 1
        assert np.flatnonzero(hidden).tolist() == [i], f"{edge} hides another edge"


@pytest.mark.parametrize("n", [3, 6, 8])
@pytest.mark.parametrize("placing", ["default", "line", "circle"])
def test_every_edge_of_a_complete_dag_is_clear(n, placing):
    net = complete(n)
    pos = {"default": None, "line": {h: (h, 0) for h in range(n)}, "circle": nx.circular_layout(net.graph)}[placing]
    assert_clear(net, ng.draw(net, pos=pos))


@pytest.mark.parametrize(
    ("n", "density", "seed"),
    [
        (10, 0.5, 0),
        (10, 0.5, 1),
        (20, 0.15, 0),
        (20, 0.15, 1),
        (20, 0.7, 1),
        (30, 0.25, 0),
        (40, 0.08, 1),
        (40, 0.4, 0),
    ],
)
def test_every_edge_of_a_random_dag_is_clear(n, density, seed):
    net = random_dag(n, density, seed)
    assert_clear(net, ng.draw(net))


@pytest.mark.parametrize(
    "G",
    [
        ng.topology.cascade(4, 12, 3),
        around(nx.watts_strogatz_graph(35, 4, 0.15, seed=0), 3, 2, 2),
        sources_and_sinks(0),
    ],
    ids=["cascade", "small world", "many inputs and outputs"],
)
def test_every_edge_of_other_kinds_of_graph_is_clear(G):
    net = ng.Network(G, seed=0)
    assert_clear(net, ng.draw(net))


def test_a_panel_stays_clear_when_the_figure_is_rearranged_and_leaves_its_neighbour_alone():
    net = random_dag(28, 0.27, seed=0)
    figure = Figure(figsize=(10, 4))
    left, right = figure.subplots(1, 2)
    before = right.get_position().bounds
    assert ng.draw(net, ax=left) is left
    assert right.get_position().bounds == before
    assert not plt.get_fignums()
    figure.set(size_inches=(9, 7), layout_engine="constrained")
    figure.savefig(BytesIO())
    assert_clear(net, left)


def test_weight_is_width_and_colour_and_a_frozen_edge_is_dashed():
    net = ng.Network([("a", "y", 2.0), ("b", "y", -2.0), ("c", "y", 0.1)])
    net.graph.edges["b", "y"]["frozen"] = True
    ax = ng.draw(net)
    ax.figure.canvas.draw()
    edges = part(ax, "edges")
    a, b, c = (drawn_edges(net, ax)[u, "y"] for u in "abc")
    widths, colors = edges.get_linewidths(), edges.get_edgecolors()
    assert widths[a] == widths[b] > 2 * widths[c] > 0
    assert colors[a, 0] > 2 * colors[a, 2]
    assert colors[b, 2] > 2 * colors[b, 0]
    assert [i for i, (_, dashes) in enumerate(edges.get_linestyles()) if dashes] == [b]
    assert ax.child_axes[0].get_xlim() == (-2, 2)


def test_roles_and_dead_neurons_look_different_and_are_in_the_key():
    net = ng.Network([("x", "h"), ("h", "y"), ("x", "dead")], inputs=["x"], outputs=["y"], seed=0)
    ax = ng.draw(net)
    neurons = part(ax, "neurons")
    assert len({(*fill, *rim) for fill, rim in zip(neurons.get_fc(), neurons.get_ec(), strict=True)}) == 4
    assert [h for h, (_, dots) in zip(net.graph, neurons.get_linestyles(), strict=True) if dots] == ["dead"]
    assert key(ax) == ["input", "hidden", "output", "dead", "tanh", "identity"]


def test_each_neuron_holds_the_curve_of_its_own_activation():
    net = ng.Network(ng.topology.layered([1, ["abs", "gaussian", "cold"], 1]), seed=0)
    net["abs"].activation, net["gaussian"].activation, net["cold"].temperature = "abs", "gaussian", 0.01
    ax = ng.draw(net)
    centres, radii = neuron_discs(ax)
    x = np.linspace(-4, 4, 41)
    expected = {"abs": abs(x), "gaussian": np.exp(-(x**2)), "cold": np.sign(x.round(9)), "y0": x}
    for curve in shapes(ax, "glyphs"):
        i = abs(centres - curve.mean()).argmin()
        assert abs(curve - centres[i]).max() < radii[i]
        assert np.corrcoef(curve.imag, expected.pop(list(net.graph)[i]))[0, 1] > 0.9999
    assert not expected


def test_small_neurons_hold_their_names_unless_their_activations_differ():
    net = ng.Network(ng.topology.layered([2, 20, 1]), seed=0)
    assert set(written_in_neurons(net, ng.draw(net))) == set(net.hidden)
    net["h3"].activation = "relu"
    assert len(shapes(ng.draw(net), "glyphs")) == 21


def test_a_trace_shows_outputs_or_else_deltas_and_changes():
    net = ng.Network([("x", "h", 2.0), ("h", "y", 3.0), ("x", "y", 1.0)], hidden_activation="relu")
    assert written_in_neurons(net, ng.draw(net, trace=net.trace([1]))) == {"x": "1", "h": "2", "y": "7"}

    trace = net.trace([1], [5])
    ax = ng.draw(net, trace=trace, learning_rate=0.25, edge_labels=True)
    assert written_in_neurons(net, ax) == {"x": "−14", "h": "−6", "y": "−2"}
    assert {"−1.5", "−1", "−0.5"} < set(texts(ax))
    assert set(map(sign, edge_colors(net, ax).values())) == {-1}
    assert [bar.get_ylabel() for bar in ax.child_axes] == ["Δw", "δ"]

    ax = ng.draw(net, trace=trace, node_color="output", edge_color="weight")
    assert written_in_neurons(net, ax)["y"] == "7"
    assert set(map(sign, edge_colors(net, ax).values())) == {1}


def test_an_old_trace_shows_the_network_as_it_was():
    net = ng.Network([("x", "h", 2.0), ("h", "y", 3.0)], hidden_activation="relu")
    net["h"].bias = 0.5
    trace = net.trace([1], [0])
    net.graph.edges["x", "h"]["weight"], net["h"].bias, net["h"].activation = -9, 8, "tanh"
    ax = ng.draw(net, trace=trace, node_color="output", edge_color="weight", edge_labels=True, labels=False)
    assert sorted(texts(ax)) == ["1", "2", "2.5", "3", "7.5", "b = 0.5"]
    assert "relu" in key(ax)


def test_edge_labels_bring_the_biases_or_their_changes_to_the_digits_asked():
    net = ng.Network([("x", "y", 0.14978)])
    net["y"].bias = -0.35125
    assert texts(ng.draw(net, edge_labels=True, labels=False, digits=5)) == ["0.14978", "b = −0.35125"]
    ax = ng.draw(net, trace=net.trace([0], [0]), learning_rate=2, edge_labels=True, digits=4)
    assert {"0.05261", "Δb = 0.7025"} < set(texts(ax))  # δ of x, and Δb of y


def test_labels_keep_away_from_a_crossing():
    net = ng.Network([("a", "y", 1.0), ("a", "z", 2.0), ("b", "y", 3.0), ("b", "z", 4.0)])
    ax = ng.draw(net, edge_labels=True, labels=False)
    curves = shapes(ax, "edges")
    for text in ax.texts:
        place = ax.transData.transform([text.get_position()]) @ [1, 1j]
        assert sorted(distances(place, curve)[0] for curve in curves)[1] > 18 * ax.figure.dpi / 72


@pytest.mark.parametrize("width", [2, 160])
def test_a_dict_of_labels_writes_just_those_as_plain_text_at_any_size(width):
    net = ng.Network(ng.topology.layered([2, width, 1]), seed=0)
    ax = ng.draw(net, labels={"h1": "$^$", "x0": 7}, edge_labels={("x1", "h0"): "$_$"}, legend=False)
    ax.figure.draw_without_rendering()
    assert sorted(texts(ax)) == ["$^$", "$_$", "7"]


def test_in_a_crowd_coloured_neurons_stand_out_from_grey_edges():
    net, scores = ng.Network(ng.topology.layered([1, 160, 1]), seed=0), {"h5": 1, "h9": -0.01}
    ax = ng.draw(net, node_color=scores)
    radii = dict(zip(net.graph, neuron_discs(ax)[1], strict=True))
    assert radii["h5"] > 1.5 * radii["h9"]
    assert set(map(sign, part(ax, "edges").get_edgecolors())) == {0}
    ax = ng.draw(net, node_color=scores, edge_color="weight")
    assert set(map(sign, part(ax, "edges").get_edgecolors())) >= {-1, 1}


def test_everything_scales_with_the_font_size():
    def lengths(font_size):
        with mpl.rc_context({"font.size": font_size}):
            ax = ng.draw(complete(3), edge_labels=True)
        key, bar = ax.get_legend(), ax.child_axes[0]
        written = [*ax.texts, *key.get_texts(), *bar.get_xticklabels(), bar.yaxis.label]
        return np.hstack(
            [
                ax.figure.get_size_inches(),
                neuron_discs(ax)[1],
                *(collection.get_linewidths() for collection in ax.collections),
                [text.get_size() for text in written],
                [symbol.get_markersize() for symbol in key.legend_handles],
            ]
        )

    np.testing.assert_allclose(lengths(22), 2.2 * lengths(10))


def test_a_large_font_does_not_overfill_a_small_axes():
    net = complete(3)
    with mpl.rc_context({"font.size": 22}):
        large = ng.draw(net, ax=Figure((3, 2)).subplots())
    np.testing.assert_allclose(shapes(large, "neurons"), shapes(ng.draw(net, ax=Figure((3, 2)).subplots()), "neurons"))


@pytest.mark.parametrize("show", [ng.draw, ng.plot.matrix])
def test_the_largest_weights_can_be_shown(show):
    show(ng.Network([("a", "y", 1e308), ("b", "y", -1e308), ("c", "y", 1e-9)])).figure.savefig(BytesIO(), dpi=20)


def test_the_closest_gap_in_a_tall_column_is_found_without_comparing_every_pair():
    column = 1j * np.r_[np.arange(100_000.0), 70.25]
    start = time.process_time()
    assert (closest_gap(column), closest_gap(0 * column), closest_gap(column[:1])) == (0.25, 0, np.inf)
    assert time.process_time() - start < 5  # every pair takes several times as long


def test_each_weight_is_written_on_its_own_edge():
    net = ng.Network([(u, v, float(10 * u + v)) for u, v in combinations(range(4), 2)])
    ax = ng.draw(net, edge_labels=True, labels=False)
    curves, places = shapes(ax, "edges"), {text.get_text(): text.get_position() for text in ax.texts}
    for (u, v), i in drawn_edges(net, ax).items():
        assert distances(ax.transData.transform([places[str(10 * u + v)]]) @ [1, 1j], curves[i]) < 1


def test_neurons_take_numbers_colours_or_categories():
    net = complete(4)
    fills = part(ng.draw(net, node_color={0: -1, 1: 1, 2: np.nan}), "neurons").get_facecolors()
    assert list(map(sign, fills)) == [-1, 1, 0, 0]
    fills = part(ng.draw(net, node_color={0: "red", 3: (0, 0, 1)}), "neurons").get_facecolors()
    assert fills[[0, 3], :3].tolist() == [[1, 0, 0], [0, 0, 1]]

    nx.set_node_attributes(net.graph, {0: "$b_{", 1: "_a", 2: "$b_{"}, "kind")
    ax = ng.draw(net, node_color="kind")
    ax.figure.canvas.draw()
    fills = list(map(tuple, part(ax, "neurons").get_facecolors()))
    assert [fills.index(fill) for fill in fills] == [0, 1, 0, 3]
    assert key(ax)[-2:] == ["$b_{", "_a"]
    with pytest.raises(OptionError, match="9 categories"):
        ng.draw(complete(9), node_color={h: f"kind {h}" for h in range(9)})


def test_a_series_colours_edges_beside_a_trace():
    net = complete(3)
    ax = ng.draw(net, trace=net.trace([1], [1]), edge_color=pd.Series({(0, 1): -1.0, (1, 2): 1.0}, name="flow"))
    assert {edge: sign(color) for edge, color in edge_colors(net, ax).items()} == {(0, 1): -1, (0, 2): 0, (1, 2): 1}
    assert ax.child_axes[0].get_ylabel() == "flow"


def test_edges_take_another_colour_and_keep_their_width():
    net = ng.Network([("a", "y", 2.0), ("b", "y", 0.1)])
    nx.set_edge_attributes(net.graph, {("a", "y"): -5, ("b", "y"): 5}, "drift")
    ax = ng.draw(net, edge_color="drift")
    assert {u: sign(color) for (u, _), color in edge_colors(net, ax).items()} == {"a": -1, "b": 1}
    assert np.argmax(part(ax, "edges").get_linewidths()) == drawn_edges(net, ax)["a", "y"]
    assert (ax.child_axes[0].get_ylabel(), ax.child_axes[0].get_xlim()) == ("drift", (-5, 5))


def test_a_highlight_lights_a_neuron_with_its_K_and_L():
    net = ng.Network([(0, 1), (0, 2), (1, 3), (1, 4), (2, 4), (3, 5), (4, 5)], seed=0)
    ax = ng.draw(net, highlight=1)
    halos = haloed(net, ax)
    assert set(halos) == {0, 1, 3, 4}
    assert halos[3] == halos[4]
    assert len(set(halos.values())) == 3
    assert {edge for edge, color in edge_colors(net, ax).items() if color[3] > 0.3} == {(0, 1), (1, 3), (1, 4)}
    assert key(ax)[-2:] == ["K(1)", "L(1)"]


def test_a_letter_that_the_font_lacks_is_spelled_out():
    ax = ng.draw(ng.Network([("é入", "y")]))
    ax.figure.canvas.draw()
    assert r"é\u5165" in texts(ax)


def test_every_name_of_a_tall_column_is_on_its_left():
    net = ng.Network(ng.topology.layered([64, 3]), seed=0)
    left = [text.get_text() for text in ng.draw(net).texts if text.get_position()[0] < 0]
    assert left == net.inputs


@pytest.mark.parametrize("weight", [np.nan, "heavy"])
@pytest.mark.parametrize("show", [ng.draw, ng.plot.matrix])
def test_a_weight_that_is_no_number_is_named(show, weight):
    net = complete(3)
    with pytest.raises(ng.TopologyError, match="0 → 2"):  # noqa: PT012
        net.graph.edges[0, 2]["weight"] = weight
        show(net)


def test_labels_and_legend_can_be_left_out():
    ax = ng.draw(complete(4), labels=False, legend=False)
    assert (list(ax.texts), ax.get_legend(), ax.child_axes) == ([], None, [])


@pytest.mark.parametrize("name", ["$a_{", "$x^$", "<b>", ("t", 1), r"\frac", "", 3.5])
@pytest.mark.parametrize("place", range(3))
def test_any_name_is_plain_text(name, place):
    names = ["x", "h", "y"]
    names[place] = name
    ax = ng.draw(ng.Network(list(pairwise(names)), seed=0), legend=False)
    ax.figure.canvas.draw()
    assert sorted(text.get_text() for text in ax.texts) == sorted(map(str, names))


def test_long_names_stay_on_the_page_and_apart():
    G = nx.relabel_nodes(nx.DiGraph(random_dag(14, 0.3, seed=0).graph), lambda h: f"ENSG00000141510\nTP53_variant_{h}")
    ax = ng.draw(ng.Network(G))
    ax.figure.canvas.draw()
    boxes = [text.get_window_extent() for text in ax.texts]
    assert len({text.get_text() for text in ax.texts}) == len(boxes) > 4
    assert all(ax.figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


@pytest.mark.parametrize("sizes", [[64, 64, 10], [1] * 5000])
def test_a_large_network_has_every_edge_but_few_artists(sizes):
    net = ng.Network(ng.topology.layered(sizes), seed=0)
    ax = ng.draw(net)
    ax.figure.savefig(BytesIO())
    assert len(part(ax, "edges").get_paths()) == net.graph.number_of_edges()
    assert len(part(ax, "neurons").get_paths()) == sum(sizes)
    assert len(ax.get_children()) < 100


@pytest.mark.parametrize("edges", [[], [("x", "y", 0.0)]])
def test_a_network_with_nothing_to_show_is_still_drawn(edges):
    G = nx.empty_graph(["x", "y"], nx.DiGraph)
    G.add_weighted_edges_from(edges)
    ax = ng.draw(ng.Network(G, inputs=["x"], outputs=["y"]))
    ax.figure.canvas.draw()
    assert len(shapes(ax, "neurons")) == 2


@pytest.mark.parametrize("style", ["default", "dark_background"])
def test_names_stand_out_from_the_background_and_no_setting_changes(style):
    with plt.style.context(style):
        settings = dict(mpl.rcParams.copy())
        ax = ng.draw(complete(4))
        assert dict(mpl.rcParams.copy()) == settings
    paper = np.mean(ax.figure.get_facecolor()[:3])
    for text in [*ax.texts, *ax.get_legend().get_texts()]:
        assert abs(np.mean(mpl.colors.to_rgb(text.get_color())) - paper) > 0.7


@pytest.mark.parametrize("place", [nx.shell_layout, nx.spiral_layout, lambda G: dict.fromkeys(G, (3, 3))])
def test_data_coordinates_are_those_of_pos(place):
    net = complete(5)
    pos = place(net.graph)
    ax = ng.draw(net, pos=pos)
    ax.figure.canvas.draw()
    centres = [path.vertices[:-1].mean(axis=0) for path in part(ax, "neurons").get_paths()]
    np.testing.assert_allclose(centres, [pos[h] for h in net.graph], atol=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pos": {0: (0, 0), 2: (1, 1)}}, "no position for 1"),
        ({"pos": {0: (0, 0), 1: (np.nan, 0), 2: (1, 1)}}, r"pos\[1\]"),
        ({"pos": {0: (0, 0), 1: (1, 2, 3), 2: (1, 1)}}, r"pos\[1\]"),
        ({"pos": {0: (0, 0), 1: "left", 2: (1, 1)}}, r"pos\[1\]"),
        ({"pos": nx.spring_layout}, "mapping"),
        ({"ax": Figure()}, "one matplotlib Axes"),
        ({"node_color": "nothing"}, "no neuron has that"),
        ({"node_color": "delta"}, "needs a trace with a target"),
        ({"node_color": [1, 2, 3]}, "attribute's name"),
        ({"node_color": {7: 1}}, "7, but the network has no such neuron"),
        ({"edge_color": {(2, 0): 1}}, r"\(2, 0\), but the network has no such edge"),
        ({"labels": [0, 1]}, r"True, False or \{neuron: text\}"),
        ({"labels": {7: "a"}}, "7, but the network has no such neuron"),
        ({"edge_labels": "weight"}, r"True, False or \{edge: text\}"),
        ({"legend": "no"}, "legend must be True or False"),
        ({"digits": 0}, "digits"),
        ({"trace": ng.Network([(0, 1), (1, 2)]).trace([1])}, r"differ in \(0, 2\)"),
        ({"highlight": 7}, "one neuron, not 7"),
        ({"highlight": [0, 1]}, "one neuron"),
        ({"trace": [1]}, "what net.trace"),
        ({"trace": complete(4).trace([1])}, "differ in 3"),
        ({"trace": ng.Network([(0, 1), (1, 2)]).trace([1], [1])}, r"differ in \(0, 2\)"),
        ({"trace": complete(3).trace([1], [1]), "learning_rate": -1}, "learning_rate"),
    ],
)
def test_a_bad_option_is_named_and_opens_no_figure(options, message):
    with pytest.raises(OptionError, match=message):
        ng.draw(complete(3), **options)
    assert not plt.get_fignums()


def test_its_own_layout_as_pos_gives_the_same_picture():
    net = random_dag(12, 0.3, seed=0)
    np.testing.assert_array_equal(shapes(ng.draw(net, pos=ng.layout(net)), "edges"), shapes(ng.draw(net), "edges"))


@pytest.mark.parametrize("show", [ng.draw, ng.layout, ng.plot.matrix, ng.plot.boundary])
def test_a_bare_graph_is_refused_with_the_way_out(show):
    with pytest.raises(OptionError, match=r"not DiGraph.*ng.Network\(G\)"):
        show(nx.DiGraph([(0, 1)]))


def test_an_unknown_activation_is_blamed_on_its_neuron():
    net = complete(3)
    net.graph.nodes[1]["activation"] = "wobble"
    with pytest.raises(ng.TopologyError, match="Neuron 1 has activation='wobble'"):
        ng.draw(net)


def test_a_cycle_is_refused_even_with_pos():
    net = complete(4)
    net.graph.add_edge(2, 1)
    with pytest.raises(ng.TopologyError, match="cycle"):
        ng.draw(net, pos=nx.circular_layout(net.graph))


def test_importing_neurograph_does_not_import_matplotlib():
    script = "import sys, neurograph; neurograph.draw; print('matplotlib' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
