"""Change a network's wiring in place, keeping what it has learned."""

from neurograph.structure.cascading import grow_cascade
from neurograph.structure.change import Change
from neurograph.structure.pruning import prune
from neurograph.structure.regrowth import Rewiring, rewire
from neurograph.structure.surgery import remove_dead, split_edge

__all__ = ["Change", "Rewiring", "grow_cascade", "prune", "remove_dead", "rewire", "split_edge"]
