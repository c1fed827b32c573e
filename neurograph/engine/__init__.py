"""Numba kernels over flat arrays. A topology is data here, so a new one compiles nothing."""

from neurograph.engine import source_stamp  # noqa: F401 (hashes the source before any kernel's module is read)
