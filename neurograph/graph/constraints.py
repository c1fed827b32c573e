"""Ties, bounds and frozen values: what they ask of each weight and bias, and whether that can be met."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from neurograph.errors import TopologyError
from neurograph.graph.records import ABSENT, STORED, UNBOUNDED, UNGIVEN, Record, Status, as_bounds

Describe = Callable[[Record], str]


def groups(records: Iterable[Record]) -> Iterable[list[Record]]:
    """The members of each parameter that has a constraint."""
    found: dict[Any, list[Record]] = {}
    for record in records:
        if record.others and record.constrained:
            found.setdefault(record.tie or id(record), []).append(record)
    return found.values()


def _terms(group: list[Record]) -> tuple[bool, float, float]:
    """Whether any member is frozen, and the range that suits all. Bounds that are no range are refused elsewhere."""
    frozen, (low, high) = False, UNBOUNDED
    for record in group:
        others = record.others or {}
        frozen = frozen or bool(others.get(record.FROZEN))
        if "bounds" in others and record.PARAMETER == "weight" and (own := as_bounds(others["bounds"])):
            low, high = max(low, own[0]), min(high, own[1])
    return frozen, low, high


def folded(value: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Bring drawn weights within bounds without piling them up: mirrored in 0, or else measured from a bound."""
    with np.errstate(invalid="ignore"):
        inward = np.fmod(abs(value), high - low)
    moved = np.where(abs(low) <= abs(high), low + np.nan_to_num(inward), high - np.nan_to_num(inward))
    mirrored = np.where((low <= -value) & (-value <= high), -value, moved)
    return np.where((low <= value) & (value <= high), value, mirrored)


def constrain_drawn(drawn: Iterable[Record]) -> None:
    """Make freshly drawn weights one for each tie, and within their bounds."""
    if found := list(groups(drawn)):
        values = folded(*np.array([(group[0].value, *_terms(group)[1:]) for group in found]).T)
        for group, value in zip(found, values.tolist(), strict=True):
            for record in group:
                record.value = value


def settle_ties(records: Iterable[Record], status: Status) -> None:
    """Pass a value that was written to one member of a tie on to all, and a tie's value to members that have none."""
    for group in groups(records):
        if (tie := group[0].tie) in status.rewritten:
            for record in group:
                record.value = status.rewritten[tie]
        elif tie:
            known = (record.held for record in group if record.has_value)
            value = next(known, 0.0 if group[0].value is UNGIVEN else ABSENT)
            for record in group:
                if not record.has_value:
                    record.value = value
    status.rewritten, status.joined = {}, False


def resolve(
    records: Iterable[Record], dtype: np.dtype, describe: Describe
) -> Iterator[tuple[list[Record], bool, float, float]]:
    """For each constrained parameter: its members, whether it is frozen, and its bounds. Conflicts are refused."""
    for group in groups(records):
        frozen, low, high = _terms(group)
        valued = [(record, record.held) for record in group if record.value is not ABSENT]
        if low > high:
            raise TopologyError(f"The edges tied to {describe(group[0])} have bounds that no one weight can meet.")
        for record, value in valued:
            first, first_value = valued[0]
            if value != first_value and dtype.type(value) != dtype.type(first_value):
                raise TopologyError(
                    f"The tie {record[record.TIE]!r} joins {describe(first)}, which is {first_value!r}, and "
                    f"{describe(record)}, which is {value!r}. Assign one of them the value that all should have."
                )
            inside = low <= value <= high or dtype.type(value) == dtype.type(min(max(value, low), high))
            if not inside and (frozen or record.value is not STORED):  # a stored one may be rounded to float32
                raise TopologyError(
                    f"The bounds ({low:g}, {high:g}) shut out {describe(record)}, which is {value!r}. "
                    "Give it a weight within them."
                )
        yield group, frozen, low, high
