"""Save a live graph's topology and model attributes, and restore them in place."""

from neurograph.graph.live import LiveGraph

GRAPH_SETTINGS = ("loss", "dtype")


class GraphSnapshot:
    """The state of a graph whose plan is current. Its parameters stay in `store`, which later plans do not write."""

    def __init__(self, G: LiveGraph) -> None:
        self.store = G.store
        self._settings = {key: G.graph[key] for key in GRAPH_SETTINGS if key in G.graph}
        self._nodes = dict(G._node)
        self._successors = {u: dict(L) for u, L in G._succ.items()}
        self._predecessors = {v: dict(K) for v, K in G._pred.items()}
        self._records = [(record, record.slot, record.value, dict(record.others or ())) for record in G.records()]

    def restore_graph(self, G: LiveGraph) -> None:
        """Undo all edits since the snapshot, except those of the user's own attributes."""
        for record, slot, value, attributes in self._records:
            user_attributes = {key: item for key, item in (record.others or {}).items() if key not in record.COMPILED}
            record.store = self.store
            record.slot = slot
            record.value = value
            record.others = attributes | user_attributes or None
        # Views of the graph hold these three dicts.
        for current, saved in (G._node, self._nodes), (G._succ, self._successors), (G._pred, self._predecessors):
            current.clear()
            current.update(saved)  # type: ignore[arg-type]
        for key in GRAPH_SETTINGS:
            G.graph.pop(key, None)
        G.graph.update(self._settings)
        G.store = self.store
        G.guard = None
        G.status.stale = True
        G.status.undrawn = []
        G.status.rewritten = {}
        G.status.frozen_ties = None
