"""Parse JSON, and take fields of the expected kinds from it."""

import json
import reprlib
from collections import Counter
from typing import Any

from neurograph.errors import FormatError

MOST_NESTING = 100
TOO_DEEP = f"It is nested more than {MOST_NESTING} levels deep."
_KINDS = {
    dict: "an object",
    list: "an array",
    str: "text",
    bool: "true or false",
    int: "a whole number",
    float: "a number",
}


def parse(content: bytes | str) -> Any:
    if not content:
        raise FormatError("It is empty, which is not valid JSON.")
    try:
        return json.loads(content, object_pairs_hook=_without_repeats)
    except RecursionError:
        raise FormatError(TOO_DEEP) from None
    except ValueError as error:
        raise FormatError(f"It is not valid JSON. {error}.") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        raise ValueError(f"An object has {Counter(key for key, _ in pairs).most_common(1)[0][0]!r} twice")
    return found


def field(owner: Any, key: str, kind: type) -> Any:
    """`owner[key]`, which must be of `kind`. JSON does not tell 1 from 1.0, so either serves as the other."""
    if not isinstance(owner, dict) or key not in owner:
        raise FormatError(f"{key!r} is missing from {reprlib.repr(owner)}.")
    value = owner[key]
    if kind in (int, float) and type(value) in (int, float) and abs(value) < 1e308 and kind(value) == value:
        return kind(value)
    if type(value) is not kind or kind is float:
        raise FormatError(f"{key!r} must be {_KINDS[kind]}, not {reprlib.repr(value)}.")
    return value
