"""FANN, from Debian's libfann2. It has no minibatches: it trains per example at batch 1, else on the whole set."""

import ctypes
import tempfile
from pathlib import Path

import numpy as np

import neurograph as ng
from benchmarks.peers.levels import Peer, are_dense_layers, levels_of
from benchmarks.workloads import LEARNING_RATE

TANH = 5  # FANN_SIGMOID_SYMMETRIC, at steepness 1
Pointer = ctypes.c_void_p

lib = ctypes.CDLL("libfloatfann.so.2")
for function in lib.fann_create_standard_array, lib.fann_create_from_file, lib.fann_read_train_from_file:
    function.restype = Pointer
lib.fann_run.restype = ctypes.POINTER(ctypes.c_float)


def _fields(net: ng.Network, batch: int) -> dict[str, object]:
    """FANN has no call that builds a DAG, but trains any that a .net file lists. Each layer ends in a bias neuron."""
    levels = levels_of(net)
    dense, firsts = are_dense_layers(levels), np.array([level.first for level in levels])
    neurons, connections = [f"(0, {TANH}, 1) "] * (firsts[0] + 1), []
    for depth, level in enumerate(levels):
        source = level.source + firsts.searchsorted(level.source, "right")
        bias_neuron = level.first + depth if dense else firsts[0]
        for i, bias in enumerate(level.bias):
            mine = level.target == i
            edges = [*zip(source[mine], level.weight[mine], strict=True), (bias_neuron, bias)]
            connections += [f"({k}, {weight:.9e}) " for k, weight in edges]
            neurons.append(f"({len(edges)}, {TANH}, 1) ")
        neurons.append(f"(0, {TANH}, 1) ")
    return {
        "num_layers": len(levels) + 1,
        "connection_rate": 1 if dense else 0.5,  # 1 selects its faster, fully connected loops
        "learning_rate": LEARNING_RATE,
        "training_algorithm": int(batch > 1),
        "train_error_function": 0,
        "layer_sizes": "".join(f"{size + 1} " for size in (firsts[0], *(len(level.bias) for level in levels))),
        "neurons": "".join(neurons),
        "connections": "".join(connections),
    }


class Outputs:
    """`fann_test_data` is FANN's loop over a table, but keeps no outputs. They are fetched only to be checked."""

    def __init__(self, fann: Pointer, X: np.ndarray, width: int) -> None:
        self._rows = (lib.fann_run(fann, Pointer(x.ctypes.data))[:width] for x in X)

    def __array__(self, dtype: object = None, copy: object = None) -> np.ndarray:
        return np.array(list(self._rows))


def listed(net: ng.Network, X: np.ndarray, Y: np.ndarray, batch: int) -> Peer:
    fields = _fields(net, batch)
    with tempfile.TemporaryDirectory() as folder:
        net_file, data_file = Path(folder, "net"), Path(folder, "data")
        lib.fann_save(Pointer(lib.fann_create_standard_array(2, (ctypes.c_uint * 2)(1, 1))), bytes(net_file))
        template = (line.partition("=") for line in net_file.read_text().splitlines())
        net_file.write_text("".join(f"{key}{sign}{fields.get(key.split()[0], old)}\n" for key, sign, old in template))
        np.savetxt(data_file, np.hstack([X, Y]), "%.9g", header=f"{len(X)} {X.shape[1]} {Y.shape[1]}", comments="")
        fann = Pointer(lib.fann_create_from_file(bytes(net_file)))
        table = Pointer(lib.fann_read_train_from_file(bytes(data_file)))
    if not (fann.value and table.value):
        raise RuntimeError("FANN did not read the generated files.")

    def predict() -> Outputs:
        lib.fann_test_data(fann, table)
        return Outputs(fann, X, Y.shape[1])

    return Peer(lambda: lib.fann_train_epoch(fann, table), predict)
