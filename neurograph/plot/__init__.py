"""Pictures of networks. matplotlib is imported when the first one is drawn."""

from neurograph.plot.animating import backprop
from neurograph.plot.decisions import boundary
from neurograph.plot.drawing import draw
from neurograph.plot.learning_curves import history
from neurograph.plot.placement import layout
from neurograph.plot.weight_matrix import matrix

__all__ = ["backprop", "boundary", "draw", "history", "layout", "matrix"]
