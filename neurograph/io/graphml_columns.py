"""Attributes as GraphML holds them: each is a column of one simple type, or else of JSON text."""

import json
import math
import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from neurograph.errors import FormatError
from neurograph.graph.learned import CLASS_LABEL, FITTED_LABEL, OTHER_CLASS_LABEL, SCALED_BY_FIT
from neurograph.io.disk import explained
from neurograph.io.documents import parse
from neurograph.io.values import decode, encode

AS_JSON = ":json"  # ends the name of a column of JSON text
NOT_XML = re.compile("[^\t\n\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")  # a carriage return would be read as \n
_TAKEN = ("id", "node_default", "edge_default")  # NetworkX's writer has uses of its own for these

Reader = Callable[[Any], Any]


def number(value: Any) -> Any:
    """Like the other readers, it leaves what it cannot read, for `Network` to refuse by name."""
    try:
        return float(value) if isinstance(value, str) else value
    except ValueError:
        return value


def whole(value: Any) -> Any:
    if isinstance(value, str) and re.fullmatch(r"\s*[+-]?\d{1,100}\s*", value, re.ASCII):
        return int(value)
    value = number(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value  # igraph has only doubles


def flag(value: Any) -> Any:
    return {"true": True, "1": True, "false": False, "0": False}.get(str(value).strip().lower(), value)


def _word(value: Any) -> Any:
    return value.strip() if isinstance(value, str) else value


def _pair(value: Any) -> Any:
    """Bounds as they are typed, such as "(0, None)" or "[-1, 1]"."""
    if isinstance(value, str) and (found := re.fullmatch(r"[(\[]([^,]+),([^,]+)[)\]]", value.strip())):
        return tuple(None if end.strip() in ("None", "null") else number(end) for end in found.groups())
    return value


# What the model's own attributes mean, whichever type another program has declared for them.
MEANINGS: dict[str, Reader] = {
    **dict.fromkeys(("weight", "bias", "temperature", "shift", "scale"), number),
    **dict.fromkeys(("frozen", "bias_frozen", SCALED_BY_FIT), flag),
    **dict.fromkeys(("role", "activation", "loss", "dtype"), _word),
    **dict.fromkeys(("tie", "bias_tie", FITTED_LABEL, CLASS_LABEL, OTHER_CLASS_LABEL), lambda value: value),
    "column": whole,
    "bounds": _pair,
}


def flatten(
    owners: Mapping[Any, Mapping[str, Any]], describe: Callable[[Any], str], exact: str | None = None
) -> dict[Any, dict[str, Any]]:
    """The attributes of each of `owners`, in the types that GraphML has. The one called `exact` keeps its types."""
    columns: dict[str, dict[Any, Any]] = {}
    for owner, attributes in owners.items():
        for key, value in attributes.items():
            columns.setdefault(key, {})[owner] = value
    flat: dict[Any, dict[str, Any]] = {owner: {} for owner in owners}
    for key, column in columns.items():
        if not isinstance(key, str) or not key or NOT_XML.search(key):
            raise FormatError(f"{describe(next(iter(column)))}: GraphML cannot name an attribute {key!r}. Use .json.")
        kind = _common_type(key, list(column.values()))
        if key == exact and set(map(type, column.values())) != {str}:
            kind = None
        for owner, value in column.items():
            if kind:
                flat[owner][key] = kind(value)
            else:
                with explained(f"{describe(owner)}: Attribute {key!r}"):
                    flat[owner][key + AS_JSON] = json.dumps(encode(value))
    return flat


def _common_type(key: str, values: list) -> type | None:
    """The type in which all of `values` would be read back equal, if there is one."""
    if key in _TAKEN or key.endswith(AS_JSON):
        return None
    values = [value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value for value in values]
    kinds = set(map(type, values))
    if kinds == {str}:
        meaning = MEANINGS.get(key, str)
        return (
            str if all(text.strip() and not NOT_XML.search(text) and meaning(text) == text for text in values) else None
        )
    if kinds == {bool}:
        return bool
    if kinds == {int} and MEANINGS.get(key) is not number:
        return int if all(abs(value) < 2**63 for value in values) else None
    exact = (math.isfinite(value) if type(value) is float else abs(value) <= 2**53 for value in values)
    return float if kinds <= {int, float} and all(exact) else None


def unflatten(flat: Mapping[str, Any]) -> dict[str, Any]:
    attributes = {}
    for key, value in flat.items():
        if key not in MEANINGS and not key.endswith(AS_JSON):
            attributes[key] = value
        elif isinstance(value, str) and not value.strip():
            continue  # an editor leaves a cell blank where nothing was given
        elif key in MEANINGS:
            attributes[key] = MEANINGS[key](value)
        else:
            with explained(f"Attribute {key!r}"):
                attributes[key.removesuffix(AS_JSON)] = decode(parse(str(value)))
    if attributes.get(SCALED_BY_FIT) is False:  # igraph writes a missing boolean as false
        del attributes[SCALED_BY_FIT]
    return attributes
