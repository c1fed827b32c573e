"""The columns `label`, `x` and `y`, which `save` generates for graph editors and reading removes again."""

from collections import Counter
from collections.abc import Hashable
from typing import Any

from neurograph.io.graphml_names import format_name
from neurograph.network import Network
from neurograph.plot.placement import arrange

GENERATED = "neurograph.generated"  # a node's generated columns. It is per node, as editors drop graph attributes
COLUMN_TYPES = {"label": str, "x": float, "y": float}
COLUMN_SPACING = 150  # pixels
ROW_SPACING = 60
MIN_ROW_COUNT = 6


def add_display_columns(net: Network, nodes: dict[Hashable, dict[str, Any]]) -> None:
    """Add a label and a position to the flattened attributes in `nodes`, without overwriting the user's own."""
    # A column has one type, so one that the user filled with another type cannot be completed.
    columns = [
        column
        for column, column_type in COLUMN_TYPES.items()
        if all(type(attributes[column]) is column_type for attributes in nodes.values() if column in attributes)
    ]
    positions = arrange(net, search=False).xy
    row_count = max(MIN_ROW_COUNT, *Counter(positions[:, 0].round().tolist()).values())
    pixels = (positions * [COLUMN_SPACING, ROW_SPACING * row_count / 2]).round(1).tolist()
    for name, (x, y) in zip(net.graph, pixels, strict=True):
        values = {"label": format_name(name), "x": x, "y": y}
        generated = {column: values[column] for column in columns if column not in nodes[name]}
        if generated:
            nodes[name] |= generated | {GENERATED: " ".join(generated)}


def remove_display_columns(attributes: dict[str, Any]) -> dict[str, Any]:
    """Remove the generated columns from a node's flattened `attributes`, and return their current values."""
    columns = str(attributes.pop(GENERATED, "")).split()
    return {column: attributes.pop(column, None) for column in COLUMN_TYPES if column in columns}
