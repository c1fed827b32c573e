"""Optimisers and the loop over epochs. Everything here works on arrays, and knows no names."""

from neurograph.engine.thread_count import get_thread_count

__all__ = ["get_thread_count"]
