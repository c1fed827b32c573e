"""Experiments, which leave the networks and graphs that they are given alone."""

from neurograph.experiment.ablation import ablate
from neurograph.experiment.comparing import compare
from neurograph.experiment.comparison import Comparison

__all__ = ["Comparison", "ablate", "compare"]
