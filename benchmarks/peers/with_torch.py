"""PyTorch, eager, with fused Adam."""

from collections.abc import Callable

import numpy as np
import torch
from torch.nn import functional

import neurograph as ng
from benchmarks.peers.levels import Level, Peer, are_dense_layers, are_layers, levels_of
from benchmarks.workloads import LEARNING_RATE

Sum = Callable[[torch.Tensor], torch.Tensor]  # from a row for each neuron, to a row of net for each of a level's


def masked(net: ng.Network, X: np.ndarray, Y: np.ndarray, batch: int) -> Peer:
    """A masked matrix product a level; plain products where the levels are ordinary layers."""
    levels = levels_of(net)
    dense = are_dense_layers(levels)

    def product(level: Level, offset: int, b: torch.Tensor) -> tuple[Sum, torch.Tensor]:
        reads, mask, w = map(torch.tensor, level.matrix())
        reads -= offset
        if dense:
            return lambda o: functional.linear(o.T, w, b[:, 0]).T, w
        return lambda o: torch.addmm(b, w * mask, o if len(reads) == len(o) else o.index_select(0, reads)), w

    return _peer(levels, product, X, Y, batch)


def gathered(net: ng.Network, X: np.ndarray, Y: np.ndarray, batch: int) -> Peer:
    """An `embedding_bag` a level, which touches only the edges that exist."""

    def bag(level: Level, offset: int, b: torch.Tensor) -> tuple[Sum, torch.Tensor]:
        source, w = torch.tensor(level.source - offset), torch.tensor(level.weight)
        starts = torch.tensor(level.target.searchsorted(np.arange(len(b))))
        # Autograd keeps the table, so it must not be the one that later levels write into.
        reads, source = source.unique(return_inverse=True)

        def add_up(o: torch.Tensor) -> torch.Tensor:
            if torch.is_grad_enabled():
                return (
                    functional.embedding_bag(source, o.index_select(0, reads), starts, mode="sum", per_sample_weights=w)
                    + b
                )
            return functional.embedding_bag(
                direct, o.contiguous(), starts, mode="sum", per_sample_weights=w.detach()
            ).add_(b)

        direct = reads[source]
        return add_up, w

    return _peer(levels_of(net), bag, X, Y, batch)


def _peer(levels: list[Level], build: Callable, X: np.ndarray, Y: np.ndarray, batch: int) -> Peer:
    layered, neurons = are_layers(levels), levels[-1].first + len(levels[-1].bias)
    offsets = [0, *(level.first * layered for level in levels[:-1])]
    biases = [torch.tensor(level.bias[:, None]) for level in levels]
    sums, weights = zip(*map(build, levels, offsets, biases, strict=False), strict=True)
    adam = torch.optim.Adam([p.requires_grad_() for p in (*weights, *biases)], LEARNING_RATE, fused=True)
    examples, targets = torch.tensor(X), torch.tensor(Y)

    def forward(x: torch.Tensor) -> torch.Tensor:
        if layered:
            o = x.T
            for add_up in sums:
                o = add_up(o).tanh_()
            return o.T
        o = torch.empty(neurons, len(x))
        o[: x.shape[1]] = x.T
        for level, add_up in zip(levels, sums, strict=True):
            o[level.first : level.first + len(level.bias)] = add_up(o).tanh_()
        return o[levels[-1].first :].T

    def epoch() -> None:
        for x, y in zip(examples.split(batch), targets.split(batch), strict=True):
            adam.zero_grad()
            functional.mse_loss(forward(x), y).backward()
            adam.step()

    return Peer(epoch, torch.no_grad()(lambda: forward(examples)))
