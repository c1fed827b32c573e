"""Size limits, so that a request that would exhaust memory is refused before anything is allocated."""

from neurograph.errors import TopologyError

MAX_BYTES = 5 * 10**9
# The peak memory of a graph and its Network together, rounded up. "Attributes" are those other than the weight.
BYTES_PER_ITEM = {"edges": 500, "edges with attributes": 1000, "neurons": 2000}
MAX_COUNTS = {kind: MAX_BYTES // byte_count for kind, byte_count in BYTES_PER_ITEM.items()}
ADVICE = f"about {MAX_BYTES // 10**9} GB of memory. Request a smaller or sparser graph"


def require_room(count: int, kind: str = "edges") -> None:
    """Raise TopologyError if `count` items of `kind` exceed the memory limit by themselves."""
    if count > MAX_COUNTS[kind]:
        raise TopologyError(f"That would be {count:,} {kind}, and the limit is {MAX_COUNTS[kind]:,}: {ADVICE}.")


def check_graph_size(neuron_count: int, edge_count: int, *, has_attributes: bool = False) -> None:
    """Raise TopologyError if the neurons and edges exceed the memory limit together."""
    edge_kind = "edges with attributes" if has_attributes else "edges"
    require_room(neuron_count, "neurons")
    require_room(edge_count, edge_kind)
    if neuron_count * BYTES_PER_ITEM["neurons"] + edge_count * BYTES_PER_ITEM[edge_kind] > MAX_BYTES:
        raise TopologyError(
            f"That would be {neuron_count:,} neurons and {edge_count:,} edges, and the limit is {ADVICE}."
        )


def length(numbers: range) -> int:
    """`len`, which overflows."""
    return max(-((numbers.start - numbers.stop) // numbers.step), 0)
