"""Bind a graph to the definitions that its registered activations had when it first used them."""

import pickle

from neurograph.engine import custom
from neurograph.engine.activations import CODES
from neurograph.errors import TopologyError
from neurograph.graph.live import LiveGraph

DIGEST_PREFIX = "activation_digest:"  # of a graph attribute, so that copies and files keep the binding


def bind_activation(G: LiveGraph, name: object) -> None:
    """Record which definition `name` has now, if it is a registered activation that `G` has not used before."""
    if isinstance(name, str) and name in custom.REGISTERED and DIGEST_PREFIX + name not in G.graph:
        G.graph[DIGEST_PREFIX + name] = custom.REGISTERED[name].digest


def find_definition(G: LiveGraph, name: str) -> custom.Custom:
    """Return the definition of the registered activation `name` that `G` is bound to."""
    bind_activation(G, name)
    digest = G.graph[DIGEST_PREFIX + name]
    for definition in reversed(custom.DEFINITIONS[name]):
        if definition.digest == digest:
            return definition
    raise TopologyError(
        f"The network was built with another function as the activation {name!r} than this process has registered. "
        f"Register that function, or delete the graph attribute {DIGEST_PREFIX + name!r} to use the present one."
    )


def bind_activations(G: LiveGraph) -> dict[str, custom.Custom]:
    """Return the definition of each registered activation that `G` uses, also as a default."""
    if not custom.REGISTERED:
        return {}
    names = [*G.default_activation.values()]
    names += (record.get("activation") for record in G._node.values() if record.get("role") != "input")  # type: ignore[misc]
    used_names = {name for name in names if isinstance(name, str) and name not in CODES}
    return {name: find_definition(G, name) for name in custom.REGISTERED if name in used_names}


def unpack_activations(G: LiveGraph, packed_functions: dict[str, bytes]) -> None:
    """Make the definitions that a pickle carries available to `G`, without changing what a registered name means."""
    for name, packed in packed_functions.items():
        key = DIGEST_PREFIX + name
        if key in G.graph and any(known.digest == G.graph[key] for known in custom.DEFINITIONS.get(name, ())):
            continue
        definition = custom.Custom(*pickle.loads(packed))
        G.graph.setdefault(key, definition.digest)
        custom.register(name, definition, replaces=False)
