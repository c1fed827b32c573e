"""Refuse a keyword that was meant as a built-in attribute, and would otherwise be kept as the user's own."""

import difflib
import functools
from collections.abc import Iterable

from neurograph.errors import TopologyError
from neurograph.graph.attributes import EDGE_RULES, RULES_BY_ROLE

FROZEN_SYNONYMS = ("frozen", "freeze", "trainable", "requires_grad")
TIE_SYNONYMS = ("tie", "tied", "ties")
# What to use for a name that no similar spelling would find.
NEURON_SYNONYMS = {
    **dict.fromkeys([*FROZEN_SYNONYMS, "freeze_bias", "frozen_bias", "bias_freeze"], "bias_frozen"),
    **dict.fromkeys([*TIE_SYNONYMS, "tie_bias"], "bias_tie"),
    **dict.fromkeys(["act", "activation_function", "activation_fn", "nonlinearity"], "activation"),
    "biases": "bias",
    "temp": "temperature",
}
EDGE_SYNONYMS = {**dict.fromkeys(FROZEN_SYNONYMS, "frozen"), **dict.fromkeys(TIE_SYNONYMS, "tie"), "w": "weight"}
NEURON_KEYS = tuple(RULES_BY_ROLE["output"])
EDGE_KEYS = tuple(EDGE_RULES)
MISPLACED_ON_NEURON = frozenset({"weight", "bounds"})
MISPLACED_ON_EDGE = frozenset({"bias", "activation", "temperature", "bias_frozen", "bias_tie"})
MIN_SIMILARITY = 0.8


def check_keywords(keys: Iterable[str], *, is_edge: bool) -> None:
    """Refuse a keyword of `connect` or `add_neuron` that misspells a built-in attribute, or belongs to the other."""
    for key in keys:
        if advice := find_advice(key, is_edge):
            method, view = ("connect", "edges[u, v]") if is_edge else ("add_neuron", "nodes[h]")
            raise TopologyError(
                f"{method} got {key}=, which would have no effect. {advice} "
                f"If it is an attribute of your own, set net.graph.{view}[{key!r}]."
            )


def find_intended_name(name: str, known_names: Iterable[str]) -> str | None:
    """Return the one of `known_names` that `name` differs from only by letter case or a typing error, or None."""
    name = name.casefold()
    for known in known_names:
        if name[:1] != known[0] or abs(len(name) - len(known)) > 1:  # "height" is no "weight"
            continue
        is_similar = len(known) > 3 and difflib.SequenceMatcher(None, name, known).ratio() >= MIN_SIMILARITY
        if is_similar or sorted(name) == sorted(known):
            return known
    return None


@functools.lru_cache(maxsize=1024)
def find_advice(key: str, is_edge: bool) -> str | None:
    """Return what to write instead of the attribute name `key`, or None if it is built in or the user's own."""
    known_keys = EDGE_KEYS if is_edge else NEURON_KEYS
    if key in known_keys:
        return None
    if key in (MISPLACED_ON_EDGE if is_edge else MISPLACED_ON_NEURON):
        return (
            "It belongs to a neuron: pass it to add_neuron."
            if is_edge
            else "It belongs to an edge: pass it to connect."
        )
    synonyms = EDGE_SYNONYMS if is_edge else NEURON_SYNONYMS
    intended = synonyms.get(key.casefold()) or find_intended_name(key, known_keys)
    return intended and f"Did you mean {intended}=?"
