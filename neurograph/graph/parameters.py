"""How a network's weights and biases become the parameters that an optimiser may move."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from neurograph.engine.wiring import Wiring
from neurograph.graph.constraints import Describe, resolve
from neurograph.graph.records import Record

HELD, BIAS, WEIGHT = range(3)


class Limits(NamedTuple):
    """The constraints as kernels see them, by slot."""

    kind: np.ndarray  # HELD, BIAS or WEIGHT
    follower: np.ndarray  # each is tied to the leader beside it
    leader: np.ndarray
    low: np.ndarray  # empty if nothing has bounds
    high: np.ndarray


@dataclass(frozen=True, eq=False)
class Parameters:
    """The members are every weight, by (target, source), and then every bias. A tie's members make one parameter."""

    slot: np.ndarray  # where the engine keeps each member
    learns: np.ndarray  # a flag for each member
    free: np.ndarray  # the first member of each trainable parameter
    owner: np.ndarray  # for each member that learns, its parameter's place in `free`
    frozen: int  # how many parameters are
    limits: Limits
    holds_any: bool  # whether some slot gets a gradient that it must not follow

    @property
    def trainable(self) -> np.ndarray:
        """The slot of each trainable parameter."""
        return self.slot[self.free]

    @property
    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        if len(self.limits.low):
            return self.limits.low[self.trainable].astype(float), self.limits.high[self.trainable].astype(float)
        return np.full(len(self.free), -np.inf), np.full(len(self.free), np.inf)

    def assign(self, values: np.ndarray, vector: np.ndarray) -> None:
        """Write one number for each trainable parameter to the slots of all its members."""
        values[self.slot[self.learns]] = vector[self.owner]

    def total(self, by_member: np.ndarray) -> np.ndarray:
        """Add up each trainable parameter's members."""
        if not len(self.limits.follower):
            return by_member[self.free]
        return np.bincount(self.owner, by_member[self.learns]).astype(by_member.dtype)


def find_parameters(records: list[Record], slot: np.ndarray, wiring: Wiring, describe: Describe) -> Parameters:
    dtype, edges = wiring.over_T.dtype, len(records) - len(wiring.kept)
    learns, first = np.ones(len(records), bool), np.arange(len(records), dtype=np.uint32)
    learns[edges : edges + wiring.inputs] = False  # inputs keep their places, so that a neuron's number finds its bias
    place = {id(record): i for i, record in enumerate(records) if record.others and record.constrained}
    frozen, bounded = 0, []
    for group, is_frozen, *ends in resolve((records[i] for i in place.values()), dtype, describe):
        members = [place[id(record)] for record in group]
        if is_frozen:
            learns[members], frozen = False, frozen + 1
            continue
        if len(members) > 1:
            first[members] = members[0]
        if ends != [-np.inf, np.inf]:
            bounded += [(i, *ends) for i in members]

    leads, kind = first == np.arange(len(records)), np.full(wiring.slots, HELD, np.uint8)
    kind[slot[:edges]], kind[slot[edges:]] = WEIGHT * learns[:edges], BIAS * learns[edges:]
    followers = (~leads).nonzero()[0]
    follower, leader = (slot[members].astype(np.uint32) for members in (followers, first[followers]))
    limits = Limits(kind, follower, leader, *_by_slot(bounded, slot, wiring.slots, dtype))
    gaps = len(wiring.k_neuron) + sum(targets * sources for _, targets, _, sources, _ in wiring.blocks.tolist()) > edges
    owner = (learns & leads).cumsum(dtype=np.int32)[first[learns]] - 1
    return Parameters(slot, learns, (learns & leads).nonzero()[0], owner, frozen, limits, bool(frozen or gaps))


def _by_slot(bounded: list[tuple], slot: np.ndarray, slots: int, dtype: np.dtype) -> tuple[np.ndarray, np.ndarray]:
    """The bounds in the engine's precision, rounded inward so that no weight reads as outside them."""
    low, high = (np.full(slots if bounded else 0, end, dtype) for end in (-np.inf, np.inf))
    if bounded:
        members, exact_low, exact_high = np.array(bounded).T
        with np.errstate(over="ignore"):
            near_low, near_high = exact_low.astype(dtype), exact_high.astype(dtype)
        inner_low = np.where(near_low < exact_low, np.nextafter(near_low, np.inf), near_low)
        inner_high = np.where(near_high > exact_high, np.nextafter(near_high, -np.inf), near_high)
        slots_bounded, room = slot[members.astype(int)], inner_low <= inner_high
        low[slots_bounded], high[slots_bounded] = np.where(room, [inner_low, inner_high], near_low)
    return low, high
