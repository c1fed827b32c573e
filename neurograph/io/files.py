"""`save` and `load`, which choose the format by the file's extension, and `read_graph`."""

import contextlib
import gc
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import networkx as nx

from neurograph.errors import FormatError
from neurograph.io import disk, graphml_format, json_format
from neurograph.io.disk import FilePath, explained
from neurograph.network import Network, model_of

FORMATS = {".json": json_format, ".graphml": graphml_format}
ELSEWHERE = {".onnx": "ng.to_onnx writes that", **dict.fromkeys([".pt", ".pth"], "ng.to_torch makes a module to save")}


def save(net: Network, path: FilePath) -> None:
    """Write `net` to a `.json` file, which keeps everything, or a `.graphml` one, which other graph tools read.

    GraphML keeps the model, but not the state of training. A file that is already there stays whole if saving fails.

    Raises
    ------
    FormatError
        If the graph is not a valid network, or has a name or attribute that the file cannot hold.

    Examples
    --------
    >>> ng.save(ng.Network([("x", "y", 2.0)]), "double.json")
    >>> ng.load("double.json").predict(21)
    array([42.])
    """
    model = model_of(net)
    with explained(f"Cannot save {path}"), _no_collection():
        chosen = _format(path)
        model.check()  # so that what is written can be loaded
        disk.write(path, chosen.write(net))


def load(path: FilePath, **options: Any) -> Network:
    """Read a `.json` file that `save` wrote, or a `.graphml` file from any program. No code in a file is ever run.

    Parameters
    ----------
    **options
        For GraphML, those of `Network`: `inputs`, `outputs`, `hidden_activation`, `output_activation`, `loss`,
        `dtype` and `seed`.

    Raises
    ------
    FormatError
        If the file is damaged, is of a later version, makes no network, or names an unregistered activation.

    Examples
    --------
    >>> nx.write_graphml(nx.DiGraph([("a", "y"), ("b", "y")]), "drawn.graphml")
    >>> ng.load("drawn.graphml", inputs=["b", "a"], output_activation="sigmoid", seed=0).inputs
    ['b', 'a']
    """
    with explained(f"Cannot load {path}"), _no_collection():
        file_format = _format(path)
        expansion = disk.XML_EXPANSION if file_format is graphml_format else disk.JSON_EXPANSION
        return file_format.read(disk.read(path, expansion), options)


def read_graph(path: FilePath) -> nx.Graph:
    """Read a GraphML file as a plain NetworkX graph, with the node names that its author saw.

    Unlike `load`, it accepts cyclic and undirected graphs and parallel edges.

    Parameters
    ----------
    path : str or path-like
        A GraphML file with any extension, as `save`, yEd, Cytoscape, Gephi, igraph or NetworkX writes it.

    Returns
    -------
    networkx.DiGraph or networkx.Graph
        As the file declares; a MultiDiGraph or MultiGraph if it has parallel edges.

    Raises
    ------
    FormatError
        If the file is not valid GraphML, mixes directed and undirected edges, or has a weight that is not a number.

    Examples
    --------
    >>> G = nx.DiGraph([("n0", "n1"), ("n1", "n0")])
    >>> nx.set_node_attributes(G, {"n0": "prey", "n1": "predator"}, "name")
    >>> nx.write_graphml(G, "cycle.graphml")
    >>> list(ng.read_graph("cycle.graphml").edges)
    [('prey', 'predator'), ('predator', 'prey')]
    """
    with explained(f"Cannot read {path} as GraphML"), _no_collection():
        graph, _ = graphml_format.parse_graph(disk.read(path, disk.XML_EXPANSION))
    return graph


def _format(path: FilePath) -> ModuleType:
    if (extension := Path(path).suffix.lower()) not in FORMATS:
        advice = ELSEWHERE.get(
            extension,
            "For other files of graphs, use NetworkX's readers with ng.Network(graph), and its writers on net.graph",
        )
        raise FormatError(f"The extension must be .json or .graphml, not {extension!r}. {advice}.")
    return FORMATS[extension]


@contextlib.contextmanager
def _no_collection() -> Iterator[None]:
    """Making millions of objects sets off the garbage collector again and again, though none of them is garbage."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
