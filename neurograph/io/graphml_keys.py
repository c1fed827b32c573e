"""Decode the `data` elements of a GraphML file according to its `key` declarations."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from neurograph.errors import FormatError, listing
from neurograph.io.graphml_columns import flag, number, whole

NS = "{http://graphml.graphdrawing.org/xmlns}"
SCOPES = ("graph", "node", "edge")
# In order of precedence, for a key that is declared with several types.
PARSERS: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(("int", "integer", "long"), whole),
    **dict.fromkeys(("float", "double"), number),
    "boolean": flag,
    "string": str,
}


class Key(NamedTuple):
    """The declarations that share an id and apply to one kind of element."""

    name: str
    parsers: list[Callable[[str], Any]]
    default_text: str | None

    def parse_text(self, text: str) -> Any:
        """Return `text` as the first declared type that accepts it, else unchanged. A blank non-string is None."""
        for parser in self.parsers:
            if not isinstance(value := parser(text), str):
                return value
        return text if str in self.parsers or text.strip() else None


class KeyTable:
    """The keys of a file.

    Ids may repeat: NetworkX's `named_key_ids` declares one per scope and type, and Cytoscape declares those of its
    edge and network tables as node keys.
    """

    def __init__(self, root: Element) -> None:
        declarations_by_id = defaultdict(list)
        for declaration in root.findall(f"{NS}key"):
            declarations_by_id[declaration.get("id")].append(declaration)
        self._keys: dict[tuple[str, str | None], Key] = {}
        self._defaults: dict[str, dict[str, Any]] = {scope: {} for scope in SCOPES}
        self._graphics_ids = set()
        for key_id, declarations in declarations_by_id.items():
            if all("yfiles.type" in declaration.attrib for declaration in declarations):
                self._graphics_ids.add(key_id)
                continue
            for scope in SCOPES:
                in_scope = [each for each in declarations if each.get("for", "all") in (scope, "all")]
                if not in_scope and len({_get_name(declaration) for declaration in declarations}) > 1:
                    continue
                key = _merge_declarations(key_id, in_scope or declarations)
                self._keys[scope, key_id] = key
                if in_scope and key.default_text is not None:
                    self._defaults[scope][key.name] = key.parse_text(key.default_text)

    def read_attributes(self, element: Element) -> dict[str, Any]:
        """Return the attributes of a graph, node or edge, with defaults applied and without XML-valued data."""
        scope = element.tag.removeprefix(NS)
        attributes = self._defaults[scope].copy()
        seen_ids = set()
        for data in element.findall(f"{NS}data"):
            key_id = data.get("key")
            if key_id in seen_ids:
                raise FormatError(f"The element {element.attrib} has the key {key_id!r} twice.")
            seen_ids.add(key_id)
            if key_id in self._graphics_ids:
                continue
            if (key := self._keys.get((scope, key_id))) is None:
                raise FormatError(f"The {scope} {element.attrib} has data for {key_id!r}, but there is no such key.")
            if not len(data) and (value := key.parse_text(data.text or "")) is not None:
                attributes[key.name] = value
        return attributes


def _get_name(declaration: Element) -> str:
    return declaration.get("attr.name", declaration.get("id", ""))


def _merge_declarations(key_id: str | None, declarations: list[Element]) -> Key:
    names = sorted({_get_name(declaration) for declaration in declarations})
    if len(names) > 1:
        raise FormatError(f"The keys {listing(names)} have the same id {key_id!r}. Give each its own id.")
    type_names = {declaration.get("attr.type", "string") for declaration in declarations}
    if unknown_types := type_names - PARSERS.keys():
        raise FormatError(f"The key {names[0]!r} has the unknown type {listing(sorted(unknown_types))}.")
    texts = {declaration.findtext(f"{NS}default", "") for declaration in declarations}
    default_texts = sorted(text for text in texts if text.strip())  # yEd writes <default/>
    if len(default_texts) > 1:
        raise FormatError(f"The key {names[0]!r} has the conflicting defaults {listing(default_texts)}. Keep one.")
    parsers = [parser for type_name, parser in PARSERS.items() if type_name in type_names]
    return Key(names[0], parsers, default_texts[0] if default_texts else None)
