"""Read what yEd stores in its graphics elements: labels, positions and arrowheads."""

from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element

from neurograph.io.graphml_columns import number
from neurograph.io.graphml_keys import NS

YED = "{http://www.yworks.com/xml/graphml}"
YFILES_PREFIX = "{http://www.yworks.com/xml/yfiles-common/"  # yEd Live's namespace, up to its version


def _iterate_graphics(element: Element) -> Iterator[Element]:
    """Yield the descendants of `element`'s own data, which excludes the members of a group."""
    for data in element.findall(f"{NS}data"):
        for child in data:
            yield from child.iter()


def read_caption(element: Element) -> str:
    """Return the first non-blank text that yEd or yEd Live displays on a node or edge, or an empty string."""
    for graphic in _iterate_graphics(element):
        text = None
        if graphic.tag in (f"{YED}NodeLabel", f"{YED}EdgeLabel"):
            text = graphic.text
        elif graphic.tag.startswith(YFILES_PREFIX) and graphic.tag.endswith("}Label"):
            text = graphic.get("Text", graphic.findtext(f"{graphic.tag}.Text"))
        if text and text.strip():
            return text.strip()
    return ""


def read_graphics_attributes(element: Element) -> dict[str, Any]:
    """Return those of `label`, `x`, `y` and `shape_type` that the graphics of a node or edge define."""
    attributes: dict[str, Any] = {}
    for graphic in _iterate_graphics(element):
        if graphic.tag == f"{YED}Geometry":
            attributes |= {axis: number(graphic.get(axis)) for axis in "xy"}
        elif graphic.tag == f"{YED}Shape":
            attributes["shape_type"] = graphic.get("type")
        elif graphic.tag == f"{YED}GenericNode":
            attributes["shape_type"] = graphic.get("configuration")
    attributes["label"] = read_caption(element) or None
    return {name: value for name, value in attributes.items() if value is not None}


def is_drawn_reversed(edge: Element) -> bool:
    """Return True if the only arrowhead of `edge` is at its source."""
    arrows = next(edge.iter(f"{YED}Arrows"), None)
    return arrows is not None and arrows.get("target") == "none" and arrows.get("source", "none") != "none"
