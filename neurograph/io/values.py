"""Names and attributes as JSON, with their types. What JSON lacks is an object of one tag, such as {"$set": [1]}."""

import datetime
import math
import re
import reprlib
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np

from neurograph.errors import FormatError
from neurograph.graph.records import EdgeRecord, NodeRecord
from neurograph.io.documents import MOST_NESTING, TOO_DEEP

PLAIN = frozenset({str, int, bool, type(None)})
MOST_BITS = 14_000  # Python reads no more than 4,300 digits
_DTYPE = re.compile(r"bool|u?int(8|16|32|64)|float(16|32|64)|str")


class Tag(NamedTuple):
    """How a type is taken apart into simpler values, and put together again."""

    kind: type
    parts: Callable[[Any], Any]
    whole: Callable[[Any], Any]


def _in_order(items: set | frozenset) -> tuple:
    return tuple(sorted(items, key=repr))  # the same file, whatever the hash seed


def _dtype_name(value: np.ndarray | np.generic) -> str:
    name = "str" if value.dtype.kind == "U" else value.dtype.name
    if not _DTYPE.fullmatch(name):
        raise _unwritable(value)
    return name


def _array(dtype: str, shape: tuple[int, ...], items: tuple) -> np.ndarray:
    if not _DTYPE.fullmatch(dtype):
        raise ValueError(dtype)
    with np.errstate(over="raise", invalid="raise"):
        return np.array(items, dtype).reshape(shape)


TAGS = {
    "$list": Tag(list, tuple, list),
    "$dict": Tag(dict, lambda value: tuple(value.items()), dict),
    "$set": Tag(set, _in_order, set),
    "$frozenset": Tag(frozenset, _in_order, frozenset),
    "$float": Tag(float, repr, float),
    "$complex": Tag(complex, repr, complex),
    "$bytes": Tag(bytes, bytes.hex, bytes.fromhex),
    "$decimal": Tag(Decimal, str, Decimal),
    "$fraction": Tag(Fraction, Fraction.as_integer_ratio, lambda parts: Fraction(parts[0], parts[1])),
    "$uuid": Tag(UUID, str, UUID),
    "$date": Tag(datetime.date, str, datetime.date.fromisoformat),
    "$datetime": Tag(datetime.datetime, str, datetime.datetime.fromisoformat),
    "$numpy": Tag(
        np.generic, lambda value: (_dtype_name(value), value.item()), lambda parts: _array(parts[0], (), parts[1:])[()]
    ),
    "$array": Tag(
        np.ndarray,
        lambda value: (_dtype_name(value), value.shape, tuple(value.ravel().tolist())),
        lambda parts: _array(*parts),
    ),
}
_TAG_OF = {tag.kind: name for name, tag in TAGS.items()}


def encode(value: Any, depth: int = 0) -> Any:
    """A tuple is an array, because names, ties and bounds are tuples. A subclass is refused: it would not return."""
    if type(value) in (
        NodeRecord,
        EdgeRecord,
    ):  # NetworkX leaves these inside attributes, as when it contracts two nodes
        value = value.copy()
    kind = type(value)
    if kind is int and value.bit_length() > MOST_BITS:
        raise FormatError(f"A whole number may have at most {MOST_BITS:,} bits.")
    if kind in PLAIN or (kind is float and math.isfinite(value)):
        return value
    if depth >= MOST_NESTING:
        raise FormatError(TOO_DEEP)
    if kind is tuple:
        return [encode(item, depth + 1) for item in value]
    if kind is dict and all(type(key) is str and not key.startswith("$") for key in value):
        return {key: encode(item, depth + 1) for key, item in value.items()}
    name = _TAG_OF.get(np.generic if isinstance(value, np.generic) else kind)
    if name is None:
        raise _unwritable(value)
    return {name: encode(TAGS[name].parts(value), depth + 1)}


def encode_attributes(attributes: dict[Any, Any]) -> Any:
    """`encode`, naming the attribute that it refuses."""
    try:
        return encode(attributes)
    except FormatError as error:
        key, _ = next(filter(_refused, attributes.items()), (list(attributes), None))
        raise FormatError(f"Attribute {key!r}: {error}") from None


def _refused(item: tuple[Any, Any]) -> bool:
    try:
        encode({item[0]: item[1]})
    except FormatError:
        return True
    return False


def _unwritable(value: object) -> FormatError:
    return FormatError(
        f"{reprlib.repr(value)} is of type {type(value).__name__}, which a file cannot hold. "
        "Use text, numbers, and tuples, lists or dicts of those."
    )


def decode(data: Any, depth: int = 0) -> Any:
    if not isinstance(data, (list, dict)):
        return data
    if depth >= MOST_NESTING:
        raise FormatError(TOO_DEEP)
    if isinstance(data, list):
        return tuple([item if type(item) in PLAIN else decode(item, depth + 1) for item in data])
    if len(data) != 1 or not (name := next(iter(data))).startswith("$"):
        return {key: item if type(item) in PLAIN else decode(item, depth + 1) for key, item in data.items()}
    parts = decode(data[name], depth + 1)
    try:
        return TAGS[name].whole(parts)
    except LookupError, TypeError, ValueError, ArithmeticError, AttributeError:
        raise FormatError(f"{reprlib.repr(data)} is not a value of a known type.") from None
