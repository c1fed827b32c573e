"""Neural networks of any acyclic wiring, in which every neuron is a node of a NetworkX DiGraph."""

from neurograph import plot, topology
from neurograph.checking import check_gradients
from neurograph.errors import (
    DataError,
    DivergenceError,
    FormatError,
    GradientError,
    NeurographError,
    OptionError,
    TopologyError,
)
from neurograph.experiment import Comparison, ablate, compare
from neurograph.io import from_neat, load, read_graph, save, to_onnx, to_torch
from neurograph.network import Network
from neurograph.neuron import Neuron
from neurograph.parameters import PerParameter
from neurograph.plot import draw, layout
from neurograph.registration import register_activation
from neurograph.structure import Change, Rewiring, grow_cascade, prune, remove_dead, rewire, split_edge
from neurograph.trace import Trace
from neurograph.training.history import History
from neurograph.training.optimizers import LBFGS, SGD, Adam, LevenbergMarquardt, Rprop

__version__ = "0.3.0"

__all__ = [
    "LBFGS",
    "SGD",
    "Adam",
    "Change",
    "Comparison",
    "DataError",
    "DivergenceError",
    "FormatError",
    "GradientError",
    "History",
    "LevenbergMarquardt",
    "Network",
    "NeurographError",
    "Neuron",
    "OptionError",
    "PerParameter",
    "Rewiring",
    "Rprop",
    "TopologyError",
    "Trace",
    "ablate",
    "check_gradients",
    "compare",
    "draw",
    "from_neat",
    "grow_cascade",
    "layout",
    "load",
    "plot",
    "prune",
    "read_graph",
    "register_activation",
    "remove_dead",
    "rewire",
    "save",
    "split_edge",
    "to_onnx",
    "to_torch",
    "topology",
]
