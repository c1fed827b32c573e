"""Topologies to start from. Each function returns a plain DiGraph."""

from neurograph.topology.conversion import from_graph, unroll
from neurograph.topology.edge_tables import from_edges
from neurograph.topology.irregular import barabasi_albert, erdos_renyi, watts_strogatz
from neurograph.topology.matrices import from_matrix
from neurograph.topology.regular import cascade, layered
from neurograph.topology.shuffling import shuffle

__all__ = [
    "barabasi_albert",
    "cascade",
    "erdos_renyi",
    "from_edges",
    "from_graph",
    "from_matrix",
    "layered",
    "shuffle",
    "unroll",
    "watts_strogatz",
]
