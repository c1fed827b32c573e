"""Attribute records whose weight or bias lives in the engine's parameter array.

They are mappings and not dicts, because `dict(d)`, `**d` and `update` would bypass a dict subclass's overrides.
"""

import copy
import math
import numbers
from collections.abc import Callable, Hashable, Iterator, Mapping, MutableMapping
from typing import Any, ClassVar, Self

import numpy as np

STORED: Any = object()  # the record's value is store.values[slot]
ABSENT: Any = object()
UNGIVEN = float("0")  # the bias of a neuron that was given none, and so would take that of its tie
NO_SLOT = -1
UNBOUNDED = (-math.inf, math.inf)
_IMMUTABLE = frozenset({float, int, str, bool, type(None)})


Tie = tuple[str, Hashable]


class Status:
    """What a graph shares with its records, so that an edit through any of them is noticed."""

    __slots__ = ("draw", "frozen_ties", "joined", "records", "rewritten", "settle", "stale", "undrawn")

    def __init__(self, draw: Callable[[], None], settle: Callable[[], None], records: Callable[[], list]) -> None:
        self.stale, self.records = True, records
        self.draw = draw  # gives each edge that lacks one a weight
        self.undrawn: list[tuple] | None = []  # the edges that may lack one; None for any
        self.rewritten: dict[Tie, Any] = {}  # values written to one member of a tie, which hold for all of them
        self.joined = True  # whether some member of a tie may still lack the tie's value
        self.settle = settle  # gives the members both
        self.frozen_ties: set[Tie | None] | None = None  # None until asked for, and after whatever may change them

    def is_frozen(self, tie: Tie) -> bool:
        if self.frozen_ties is None:
            self.frozen_ties = {record.tie for record in self.records() if record.get(record.FROZEN)}
        return tie in self.frozen_ties


class Store:
    """The parameters in the engine's order, and columns of running values that follow each one through edits.

    Each plan gets a new store, so that the record of a removed edge cannot write to another's slot.
    """

    __slots__ = ("largest", "memory", "status", "values")

    def __init__(self, status: Status, values: np.ndarray, memory: np.ndarray) -> None:
        self.status, self.values, self.memory = status, values, memory
        self.largest = float(np.finfo(values.dtype).max)


def as_number(value: object) -> float:
    """`value` as a float; NaN if it is no real number."""
    if type(value) is float:
        return value
    if isinstance(value, np.ndarray | np.bool_) and value.ndim == 0:
        value = value.item()
    try:
        return float(value) if isinstance(value, int | numbers.Real) else math.nan
    except OverflowError:
        return math.nan


def as_bounds(value: Any) -> tuple[float, float] | None:
    """(low, high) with None made infinite; None if `value` is no such pair."""
    if value is None:
        return UNBOUNDED
    pair = value.tolist() if isinstance(value, np.ndarray) else value
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        return None
    low = -math.inf if pair[0] is None else as_number(pair[0])
    high = math.inf if pair[1] is None else as_number(pair[1])
    return (low, high) if low <= high and low < math.inf and high > -math.inf else None


def is_hashable(value: object) -> bool:
    try:
        hash(value)
    except TypeError:
        return False
    return True


def _same(a: object, b: object) -> bool:
    return a is b or (type(a) is type(b) and is_hashable((a, b)) and a == b)


def copied(attributes: dict[str, Any]) -> dict[str, Any]:
    """A deep copy, which is quick where no value can change."""
    if _IMMUTABLE.issuperset(map(type, attributes.values())):
        return attributes.copy()
    return {key: copy.deepcopy(value) for key, value in attributes.items()}


class Record(MutableMapping[str, Any]):
    """A value that the store cannot hold waits in `value`, and is refused by name when the network is next used."""

    __slots__ = ("others", "slot", "store", "value")
    PARAMETER: ClassVar[str]
    FROZEN: ClassVar[str]
    TIE: ClassVar[str]
    CONSTRAINTS: ClassVar[frozenset[str]]
    COMPILED: ClassVar[frozenset[str]]  # the other attributes that a plan depends on

    def __init__(self, store: Store, attributes: dict[str, Any] | None = None, slot: int = NO_SLOT) -> None:
        self.store, self.slot = store, slot
        self.value = attributes.pop(self.PARAMETER, ABSENT) if attributes else ABSENT
        self.others = attributes or None

    @property
    def has_value(self) -> bool:
        return self.value is not ABSENT and self.value is not UNGIVEN

    @property
    def held(self) -> Any:
        """Its own value, whatever may have been written to its tie since. A Python float, if it is stored."""
        return self.store.values.item(self.slot) if self.value is STORED else self.value

    @property
    def constrained(self) -> bool:
        return bool(self.others) and not self.CONSTRAINTS.isdisjoint(self.others or ())

    @property
    def tie(self) -> Tie | None:
        """Weights and biases have labels of their own."""
        label = self.others.get(self.TIE) if self.others else None
        return (self.PARAMETER, label) if label is not None and self.constrained and is_hashable(label) else None

    def __getitem__(self, key: str) -> Any:
        if key != self.PARAMETER:
            return (self.others or {})[key]
        if self.others and self.TIE in self.others and (tie := self.tie):
            if tie in self.store.status.rewritten:
                return self.store.status.rewritten[tie]
            if self.value is UNGIVEN:
                self.store.status.settle()
        return self._unstored() if self.value is ABSENT else self.held

    def _unstored(self) -> float:
        raise KeyError(self.PARAMETER)

    def __setitem__(self, key: str, value: Any) -> None:
        if key == self.PARAMETER:
            self._write(value)
            return
        self._before_retying(key)
        if self.others is None:
            self.others = {}
        old, self.others[key] = self.others.get(key, ABSENT), value
        if key in self.COMPILED and not _same(old, value):
            self.store.status.stale = True
            if key == "bounds":
                self._move_within(*as_bounds(value) or UNBOUNDED)

    def _move_within(self, low: float, high: float) -> None:
        """New bounds move the weight that is there, unless it is frozen. Then the next use refuses them."""
        if self.has_value and ((weight := as_number(self[self.PARAMETER])) < low or weight > high):
            frozen = self.store.status.is_frozen(tie) if (tie := self.tie) else self.get(self.FROZEN)
            if not frozen:
                self._write(min(max(weight, low), high))

    def _write(self, value: Any) -> None:
        number, status = as_number(value), self.store.status
        if self.value is STORED and abs(number) <= self.store.largest and not (self.others and self._answerable()):
            self.store.values[self.slot] = number
            return
        had_value = self.has_value
        self.value, status.stale = number if math.isfinite(number) else value, True
        if self.others and (tie := self.tie) and (had_value or tie in status.rewritten):
            status.rewritten[tie] = self.value

    def _answerable(self) -> bool:
        """Whether a new value concerns a tie or bounds, which only compiling looks after."""
        return self.TIE in self or "bounds" in self

    def _before_retying(self, key: str) -> None:
        status = self.store.status
        if key in (self.TIE, self.FROZEN):
            status.frozen_ties = None
        if key == self.TIE:
            if status.rewritten or (status.joined and self.has_value and self.tie):
                status.settle()
            status.joined |= not self.has_value

    def __delitem__(self, key: str) -> None:
        if key not in self:
            raise KeyError(key)
        self._before_retying(key)
        if key == self.PARAMETER:
            self.value, self.slot, self.store.status.undrawn = ABSENT, NO_SLOT, None
        elif self.others:
            del self.others[key]
        self.store.status.stale |= key == self.PARAMETER or key in self.COMPILED

    def __contains__(self, key: object) -> bool:
        return self._has_parameter() if key == self.PARAMETER else key in (self.others or ())

    def _has_parameter(self) -> bool:
        return self.value is not ABSENT

    def __iter__(self) -> Iterator[str]:
        return iter([self.PARAMETER, *(self.others or ())] if self._has_parameter() else list(self.others or ()))

    def __len__(self) -> int:
        return self._has_parameter() + len(self.others or ())

    def clear(self) -> None:
        for key in self:
            del self[key]

    def update(self, other: Any = (), /, **more: Any) -> None:
        if type(other) is not dict or more:
            other = dict(other, **more)
        if "bounds" in other and (self.has_value or self.PARAMETER in other):
            # They must not move the weight that is given, or one that is being frozen.
            for key in filter(other.__contains__, (self.FROZEN, "bounds")):
                self[key] = other[key]
        for key in other:
            self[key] = other[key]

    def copy(self) -> dict[str, Any]:
        """A plain dict of the present values."""
        plain = {self.PARAMETER: self[self.PARAMETER]} if self._has_parameter() else {}
        return plain | self.others if self.others else plain

    def twin(self, store: Store) -> Self:
        """The same record, for a copy of the graph."""
        twin = object.__new__(type(self))
        twin.store, twin.slot, twin.value = store, self.slot, self.value
        twin.others = copied(self.others) if self.others else None
        return twin

    def __or__(self, other: Mapping[str, Any]) -> dict[str, Any]:
        return {**self, **other}

    def __ror__(self, other: Mapping[str, Any]) -> dict[str, Any]:
        return {**other, **self}

    def __ior__(self, other: Mapping[str, Any]) -> Record:
        self.update(other)
        return self

    def __repr__(self) -> str:
        return repr(self.copy())

    def __reduce__(self) -> tuple:
        return dict, (self.copy(),)


class NodeRecord(Record):
    __slots__ = ()
    PARAMETER, FROZEN, TIE = "bias", "bias_frozen", "bias_tie"
    CONSTRAINTS = frozenset({FROZEN, TIE})
    COMPILED = CONSTRAINTS | {"role", "column", "activation", "temperature", "shift", "scale"}

    def __setitem__(self, key: str, value: Any) -> None:
        if key == "role" and self.get("role") == "input" and isinstance(value, str) and value != "input":
            self.setdefault("activation", "identity")  # an input passes its value on unchanged
        super().__setitem__(key, value)

    @property
    def constrained(self) -> bool:
        others = self.others or {}
        return not self.CONSTRAINTS.isdisjoint(others) and others.get("role") != "input"


class EdgeRecord(Record):
    """An edge always has a weight: reading one that was never given draws it."""

    __slots__ = ()
    PARAMETER, FROZEN, TIE = "weight", "frozen", "tie"
    CONSTRAINTS = COMPILED = frozenset({FROZEN, TIE, "bounds"})

    def _has_parameter(self) -> bool:
        return True

    def _unstored(self) -> float:
        self.store.status.draw()
        return 0.0 if self.value is ABSENT else self.value  # an edge removed before its draw never gets one
