"""Imports point one way."""

import ast
from pathlib import Path

import networkx as nx
import pytest

import neurograph as ng

PACKAGE = Path(ng.__file__).parent
LEVELS = {"errors": 0, "options": 0, "tables": 0, "engine": 1, "graph": 2, "topology": 2, "training": 3}
LEVELS |= dict.fromkeys(["plot", "io", "structure", "experiment", "sklearn", "__init__"], 5)
PUBLIC_OBJECTS = 4


def imports(path):
    """Those made at import, by dotted name."""
    for node in ast.parse(path.read_text(encoding="utf-8")).body:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


PARTS = nx.DiGraph(
    (path.relative_to(PACKAGE).parts[0].removesuffix(".py"), name.split(".")[name.startswith("neurograph.")])
    for path in PACKAGE.rglob("*.py")
    for name in imports(path)
    if name.startswith(("neurograph.", "networkx"))
)


@pytest.mark.parametrize("part", sorted(set(PARTS) - {"networkx"}))
def test_a_part_imports_nothing_above_it(part):
    level, used = LEVELS.get(part, PUBLIC_OBJECTS), set(PARTS[part])
    assert [other for other in used - {"networkx"} if LEVELS.get(other, PUBLIC_OBJECTS) > level] == []
    assert ("engine" if level > PUBLIC_OBJECTS else "networkx" if part == "engine" else None) not in used
