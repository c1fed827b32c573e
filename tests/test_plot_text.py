"""Every picture writes names, labels, titles and categories as plain text."""

import re
from io import BytesIO
from xml.etree import ElementTree

import matplotlib as mpl
import pandas as pd
import pytest

import neurograph as ng
from tests.pictures import texts

# Each name with the text that must be displayed for it.
DISPLAYED_NAMES = {
    "$5-$6": "$5-$6",
    "\\$^$": "\\$^$",
    "a\x1b[m": r"a\x1b[m",
    "\x00\n\x7f": r"\x00 \x7f",
    "<&-->": "<&-->",
    "d\ud800": r"d\ud800",
}
INPUT_1, INPUT_2, HIDDEN_1, HIDDEN_2, OUTPUT_1, OUTPUT_2 = DISPLAYED_NAMES


def create_network(outputs=(OUTPUT_1, OUTPUT_2)):
    return ng.Network(ng.topology.layered([[INPUT_1, INPUT_2], [HIDDEN_1, HIDDEN_2], list(outputs)]), seed=0)


def read_svg_texts(figure):
    """Return the text elements of `figure` as SVG, which must be well formed. Typeset math has no direct text."""
    with mpl.rc_context({"svg.fonttype": "none"}):
        figure.savefig(svg := BytesIO(), format="svg")
    return {element.text for element in ElementTree.fromstring(svg.getvalue()).findall(".//{*}text")}


def draw_labels():
    net = ng.Network(ng.topology.layered([3, 1]), seed=0)
    labels = dict(zip(net.inputs, [INPUT_1, HIDDEN_1, OUTPUT_1], strict=True))
    edge_labels = dict(zip(net.graph.edges, [INPUT_2, HIDDEN_2, OUTPUT_2], strict=True))
    return ng.draw(net, labels=labels, edge_labels=edge_labels)


def draw_categories():
    net = ng.Network(ng.topology.layered([3, 1]), seed=0)
    node_color = dict(zip(net.inputs, [INPUT_1, HIDDEN_1, OUTPUT_1], strict=True))
    edge_color = dict(zip(net.graph.edges, [INPUT_2, HIDDEN_2, OUTPUT_2], strict=True))
    return ng.draw(net, node_color=node_color, edge_color=edge_color)


PLOTTERS = {
    "names": lambda: ng.draw(create_network(), highlight=HIDDEN_1),
    "labels": draw_labels,
    "categories": draw_categories,
    "matrix": lambda: ng.plot.matrix(create_network()),
    "boundary": lambda: ng.plot.boundary(create_network(), hidden=True, resolution=5),
    "history": lambda: ng.plot.history(dict.fromkeys(DISPLAYED_NAMES, ng.History([2, 1]))),
}


@pytest.mark.parametrize("kind", PLOTTERS)
def test_svg_is_well_formed_and_has_each_name_as_text(kind):
    assert read_svg_texts(PLOTTERS[kind]().figure) >= set(DISPLAYED_NAMES.values())


def test_colorbar_titles_are_plain_text():
    net = ng.Network([("a", "y", {"weight": 1.0, HIDDEN_1: 2.0})])
    ax = ng.draw(net, node_color=pd.Series({"a": 1, "y": 2}, name=INPUT_1), edge_color=HIDDEN_1)
    assert read_svg_texts(ax.figure) >= {"$5-$6", r"a\x1b[m"}
    ax = ng.plot.boundary(create_network(outputs=["$\x00$"]), resolution=5)
    assert r"$\x00$" in read_svg_texts(ax.figure)


def test_animation_frame_is_well_formed_svg():
    animation = ng.plot.backprop(create_network(), [1, 2], [0, 1])
    figure = animation.still(r"Backward: a\x1b[m")
    assert read_svg_texts(figure) >= {r"Backward: a\x1b[m", r"L = {<&-->, d\ud800}"}
    assert r"a\x1b[m→l" in texts(figure.axes[1])  # the SVG has the equations as outlines


@pytest.mark.parametrize(
    ("name", "expected"), [("a\n  b", r"a\n  b"), ("a\xa0b", "a b"), ("a + b", "a + b"), ("a = b", "a = b")]
)
def test_animation_keeps_each_name_in_one_subscript(name, expected):
    animation = ng.plot.backprop(ng.Network([("x", name, 2.0), (name, "y", 3.0)]), [1], [0])
    panel = animation.still(1).axes[1]
    assert f"k→{expected}" in texts(panel)
    assert texts(panel).count(expected) == 4  # of net twice, of b, and of o


def test_very_long_label_loses_its_middle():
    ax = ng.draw(ng.Network([("x", "y", 1.0)]), labels={"x": "a" * 10**5 + "z"})
    (text,) = texts(ax)
    assert re.fullmatch("a+…a+z", text)
