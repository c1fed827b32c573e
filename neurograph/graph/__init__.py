"""The live DiGraph, and how it becomes flat arrays for the engine."""
