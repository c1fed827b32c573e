"""JAX: a whole epoch is one compiled scan."""

import jax
import jax.numpy as jnp
import numpy as np
import optax

import neurograph as ng
from benchmarks.peers.levels import Peer, are_dense_layers, are_layers, levels_of
from benchmarks.workloads import LEARNING_RATE


def masked(net: ng.Network, X: np.ndarray, Y: np.ndarray, batch: int) -> Peer:
    """A masked matrix product a level; plain products where the levels are ordinary layers."""
    levels = levels_of(net)
    matrices, dense, layered = [level.matrix() for level in levels], are_dense_layers(levels), are_layers(levels)
    starts = [0, *(level.first for level in levels)]

    def through_layers(parameters: list, x: jax.Array) -> jax.Array:
        for start, (reads, mask, _), (w, b) in zip(starts, matrices, parameters, strict=False):
            x = x if len(reads) == x.shape[1] else x[:, reads - start]
            x = jnp.tanh(x @ (w if dense else w * mask.T) + b)
        return x

    def through_levels(parameters: list, x: jax.Array) -> jax.Array:
        o = jnp.zeros((len(net), len(x))).at[: x.shape[1]].set(x.T)
        for level, (reads, mask, _), (w, b) in zip(levels, matrices, parameters, strict=True):
            o = o.at[level.first : level.first + len(b)].set(jnp.tanh((w * mask) @ o[reads] + b[:, None]))
        return o[levels[-1].first :].T

    forward, adam = through_layers if layered else through_levels, optax.adam(LEARNING_RATE)

    def step(state: tuple, examples: tuple) -> tuple:
        gradient = jax.grad(lambda p: ((forward(p, examples[0]) - examples[1]) ** 2).mean())(state[0])
        change, moments = adam.update(gradient, state[1])
        return (optax.apply_updates(state[0], change), moments), None

    parameters = [
        (jnp.array(w.T if layered else w), jnp.array(level.bias))
        for level, (*_, w) in zip(levels, matrices, strict=True)
    ]
    state, x = (parameters, adam.init(parameters)), jnp.array(X)
    batches = tuple(jnp.array(table.reshape(-1, batch, table.shape[1])) for table in (X, Y))
    epoch, predict = jax.jit(lambda state, batches: jax.lax.scan(step, state, batches)[0]), jax.jit(forward)
    return Peer(
        lambda: jax.block_until_ready(epoch(state, batches)), lambda: predict(parameters, x).block_until_ready()
    )
