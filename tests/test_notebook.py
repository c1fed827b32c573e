"""What a notebook shows."""

from base64 import b64decode
from io import BytesIO
from pathlib import Path
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import nbformat
from nbclient import NotebookClient

import neurograph as ng

ROOT = Path(__file__).parent.parent


def cells(html):
    table = ElementTree.fromstring(f"<div>{html}</div>")
    return [[cell.text for cell in row] for row in table.iter("tr")]


def test_the_example_shows_a_picture_a_table_and_an_animation(tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = nbformat.read(ROOT / "examples/backpropagation.ipynb", as_version=4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    shown = {cell.id: [output.get("data") for output in cell.outputs] for cell in notebook.cells if "outputs" in cell}

    (network,), (trace,), (animation,), (history,) = (shown[cell] for cell in ("network", "trace", "film", "history"))
    assert plt.imread(BytesIO(b64decode(network["image/png"]))).std() > 0
    assert [row[0] for row in cells(trace["text/html"])] == ["neuron", "a", "b", "h", "xor"]
    assert animation["text/html"].count("data:image/png") == 7
    assert "image/png" in history


def test_a_trace_is_a_table_in_which_names_stay_text():
    html = ng.Network([("<b>&", "$y$", 2.0)]).trace([1], [5])._repr_html_()
    assert cells(html) == [
        ["neuron", "role", "net", "output", "δ"],
        ["<b>&", "input", "1", "1", "6"],
        ["$y$", "output", "2", "2", "3"],
    ]
    assert "E = 4.5" in html


def test_a_long_trace_loses_its_middle():
    rows = cells(ng.Network(ng.topology.layered([1, 98, 1])).trace([1])._repr_html_())
    assert (len(rows), rows[31], rows[-1][0]) == (62, ["… 40 more …"], "y0")


def test_a_network_is_drawn_without_pyplot_and_a_broken_or_huge_one_is_left_as_text():
    net = ng.Network([("x", "g"), ("g", "h"), ("h", "y")])
    assert net._repr_png_()[0].startswith(b"\x89PNG")
    assert not plt.get_fignums()
    net.graph.add_edge("h", "g")
    assert net._repr_png_() is None
    assert ng.Network(ng.topology.layered([200, 200]))._repr_png_() is None
