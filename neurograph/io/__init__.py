"""Saving and loading networks, importing them from NEAT, and exporting them to ONNX and PyTorch."""

from neurograph.io.files import load, read_graph, save
from neurograph.io.neat_import import from_neat
from neurograph.io.onnx_export import to_onnx
from neurograph.io.torch_export import to_torch

__all__ = ["from_neat", "load", "read_graph", "save", "to_onnx", "to_torch"]
