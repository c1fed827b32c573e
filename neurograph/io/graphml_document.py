"""The nodes and edges of a GraphML file, as its author saw them.

NetworkX's `read_graphml` is not enough: it makes nodes of yEd's groups and of mistyped ends, skips what is in a closed
group, merges nodes that share an id, confuses keys that share one, and leaves defaults unapplied.
"""

import io
from collections.abc import Iterator
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, ParseError, iterparse

from neurograph.errors import FormatError
from neurograph.io.documents import MOST_NESTING, TOO_DEEP
from neurograph.io.graphml_columns import flag
from neurograph.io.graphml_keys import NS, KeyTable
from neurograph.io.graphml_yed import is_drawn_reversed, read_caption, read_graphics_attributes


class Document(NamedTuple):
    graph: dict[str, Any]
    nodes: dict[str, dict[str, Any]]  # by id
    edges: list[tuple[str, str, dict[str, Any]]]
    captions: dict[str, str]  # the text that yEd shows on each node
    directed: bool


def read_document(content: bytes) -> Document:
    if not content:
        raise FormatError("It is empty, which is not valid XML.")
    root = _parse(content)
    if root.tag != f"{NS}graphml":
        raise FormatError(f"It is not GraphML: its root element is {root.tag.rpartition('}')[2]!r}, not 'graphml'.")
    if len(graphs := root.findall(f"{NS}graph")) != 1:
        raise FormatError(f"It must be GraphML with one graph, but has {len(graphs)}.")
    if root.find(f".//{NS}hyperedge") is not None:
        raise FormatError("It has a hyperedge, and a connection joins just two neurons.")
    elements: dict[str, Element] = {}
    groups: dict[str, Element] = {}
    for node in graphs[0].iter(f"{NS}node"):
        if (key := node.get("id")) is None or key in elements or key in groups:
            raise FormatError(f"Each node needs an id of its own, but one has {key!r}.")
        is_group = "yfiles.foldertype" in node.attrib or node.find(f"{NS}graph") is not None
        (groups if is_group else elements)[key] = node
    key_table = KeyTable(root)
    edges = []
    first_edge_by_direction: dict[bool, str] = {}
    for edge, is_directed in _iterate_edges(graphs[0], is_directed=False):
        source: Any = edge.get("source")
        target: Any = edge.get("target")
        if is_drawn_reversed(edge):
            source, target = target, source
        for end in source, target:
            if end in groups:
                raise FormatError(
                    f"An edge joins the group {read_caption(groups[end]) or end!r}. Join its members instead."
                )
            if end not in elements:
                raise FormatError(f"An edge joins {end!r}, which is not among the nodes.")
        if is_directed not in first_edge_by_direction:
            first_edge_by_direction[is_directed] = " and ".join(
                repr(read_caption(elements[end]) or end) for end in (source, target)
            )
        edges.append((source, target, _read_attributes(edge, key_table)))
    if len(first_edge_by_direction) > 1:
        raise FormatError(
            f"The edge between {first_edge_by_direction[False]} is undirected, but the edge between "
            f"{first_edge_by_direction[True]} is directed. Make all edges directed, or none."
        )
    is_directed = next(iter(first_edge_by_direction), _read_edge_default(graphs[0], inherited=False))
    nodes = {key: _read_attributes(node, key_table) for key, node in elements.items()}
    captions = {key: caption for key, node in elements.items() if (caption := read_caption(node))}
    return Document(key_table.read_attributes(graphs[0]), nodes, edges, captions, is_directed)


def _read_attributes(element: Element, key_table: KeyTable) -> dict[str, Any]:
    attributes = key_table.read_attributes(element)
    if any(map(len, element)):  # only graphics have children
        for name, value in read_graphics_attributes(element).items():
            attributes.setdefault(name, value)
    return attributes


def _iterate_edges(parent: Element, is_directed: bool) -> Iterator[tuple[Element, bool]]:
    """Yield each edge below `parent` and whether it is directed, by default as its innermost graph declares."""
    is_directed = _read_edge_default(parent, inherited=is_directed)
    for child in parent:
        if child.tag == f"{NS}edge":
            is_edge_directed = flag(text) if (text := child.get("directed")) else is_directed
            if not isinstance(is_edge_directed, bool):
                raise FormatError(f"The edge {child.attrib} has directed={text!r}, which must be 'true' or 'false'.")
            yield child, is_edge_directed
        if child.tag in (f"{NS}graph", f"{NS}node") or child.find(f"{NS}graph") is not None:
            yield from _iterate_edges(child, is_directed)


def _read_edge_default(graph: Element, inherited: bool) -> bool:
    """Return True if the edges of `graph` are directed by default."""
    text = graph.get("edgedefault", "").strip().lower()
    if text not in ("", "directed", "undirected"):
        raise FormatError(f"A graph has edgedefault={text!r}, which must be 'directed' or 'undirected'.")
    return text == "directed" if text else inherited


def _parse(content: bytes) -> Element:
    """Puts the elements in GraphML's namespace, which typed files leave out and old programs spell otherwise."""
    depth, deepest, namespace, root = 0, 0, "", Element("")
    try:
        for event, element in iterparse(io.BytesIO(content), ("start", "end")):
            if not deepest:
                root, namespace = element, element.tag[: element.tag.find("}") + 1]
            depth += 1 if event == "start" else -1
            if (deepest := max(deepest, depth)) > MOST_NESTING:
                break
    except (ParseError, LookupError, ValueError) as error:
        raise FormatError(f"It is not valid XML: {error}.") from None
    if deepest > MOST_NESTING:
        raise FormatError(TOO_DEEP)
    for element in root.iter() if namespace != NS else ():
        if "}" not in (name := element.tag.removeprefix(namespace)):
            element.tag = NS + name
    return root
