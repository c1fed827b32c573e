"""An epoch of minibatch Adam, and prediction of a table, beside JAX, PyTorch and FANN."""

import statistics

import numpy as np

import neurograph as ng
from benchmarks.peers import with_fann, with_jax, with_torch
from benchmarks.peers.levels import Peer, are_dense_layers, levels_of
from benchmarks.timing import fastest, ms, once, print_table, times
from benchmarks.workloads import CHOSEN, EXAMPLES, IRREGULAR, LEARNING_RATE, WORKLOADS, data, network

PEERS = {"JAX": [with_jax.masked], "PyTorch": [with_torch.masked, with_torch.gathered], "FANN": [with_fann.listed]}


def measure(name: str) -> tuple[dict[str, float], dict[str, float], float]:
    """Each tool's time to train and to predict, by its best construction; and JAX's time to compile."""
    net, batch = network(name), WORKLOADS[name].batch
    X, Y = data(net)
    learner, adam, expected = net.copy(), ng.Adam(LEARNING_RATE), net.predict(X)
    tools = {
        ("ours", None): Peer(
            lambda: learner.fit(X, Y, epochs=1, optimizer=adam, batch_size=batch), lambda: net.predict(X)
        )
    }
    dense = are_dense_layers(levels_of(net))
    tools |= {
        (tool, way): way(net, X, Y, batch) for tool, ways in PEERS.items() for way in ways[: 1 if dense else None]
    }
    jax = tools["JAX", with_jax.masked]
    first_calls = once(jax.predict) + once(jax.epoch)
    for key, peer in tools.items():
        np.testing.assert_allclose(np.asarray(peer.predict()), expected, atol=1e-3, err_msg=f"{key} on {name}")
        peer.epoch()
    train, predict = (
        _by_tool(fastest({key: getattr(peer, call) for key, peer in tools.items()})) for call in ("epoch", "predict")
    )
    return train, predict, first_calls - train["JAX"] - predict["JAX"]


def _by_tool(seconds: dict[tuple, float]) -> dict[str, float]:
    return {tool: min(time for key, time in seconds.items() if key[0] == tool) for tool, _ in seconds}


def lead(seconds: dict[str, float]) -> float:
    return min(seconds[tool] for tool in PEERS) / seconds["ours"]


def main() -> None:
    leads = {}

    def row(name: str) -> list[str]:
        train, predict, compiling = measure(name)
        leads[name] = lead(train), lead(predict)
        cells = [f"{ms(train[tool])} / {ms(predict[tool])}" for tool in train]
        return [name, *cells, *map(times, leads[name]), f"{compiling:.1f}"]

    print_table(
        f"Milliseconds to train / predict {EXAMPLES:,} examples, and the lead over the fastest peer",
        ["workload", "neurograph", *PEERS, "training", "prediction", "JAX compiles, s"],
        map(row, CHOSEN),
    )
    if not leads.keys() >= IRREGULAR.keys():
        return
    train, predict = (statistics.geometric_mean(leads[name][i] for name in IRREGULAR) for i in range(2))
    print(f"\nGeometric mean of the irregular five: training {times(train)}, prediction {times(predict)}.")
