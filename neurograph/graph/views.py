"""A reproducible node and edge order for NetworkX views, some of which iterate over a set."""

from itertools import chain
from typing import Any

import networkx as nx


def find_parent_graph(G: Any) -> Any:
    """Return the graph that `G` is a view of, through any number of views, or `G` itself if it is not a view."""
    while isinstance(underlying := getattr(G, "_graph", None), nx.Graph):
        G = underlying
    return G


def resolve_view[GraphType: nx.Graph](G: GraphType) -> GraphType:
    """Return a plain graph with the nodes and edges of the view `G`, in the order of its parent graph.

    The iteration order of `G.subgraph(...)` and other views depends on `PYTHONHASHSEED`. A graph that is not a view
    is returned as it is, not copied.
    """
    parent = find_parent_graph(G)
    if parent is G:
        return G
    resolved = type(G)()
    resolved.graph.update(G.graph)
    resolved.add_nodes_from((h, dict(G.nodes[h])) for h in parent if h in G)
    for u in resolved:
        neighbors = dict(G.adj[u])
        # A reversed or undirected view also has the parent's predecessors as neighbors.
        predecessors = parent.pred[u] if isinstance(parent, nx.DiGraph) else ()
        for v in chain(parent.adj[u], predecessors):
            if v not in neighbors:
                continue
            data = neighbors.pop(v)
            if G.is_multigraph():
                edges: list = [(u, v, key, dict(attributes)) for key, attributes in data.items()]
            else:
                edges = [(u, v, dict(data))]
            resolved.add_edges_from(edges)
    return resolved
