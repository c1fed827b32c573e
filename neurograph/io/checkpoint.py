"""The "training" object of a JSON file: what lets a loaded network train on bit for bit.

Kernels check no bounds, so every count and running value is checked here.
"""

import base64
import re
import zlib
from operator import itemgetter
from typing import Any

import numpy as np

from neurograph.errors import FormatError, listing
from neurograph.graph.attributes import precision
from neurograph.graph.records import is_hashable
from neurograph.io.documents import field
from neurograph.io.values import decode
from neurograph.model import Model
from neurograph.training.updates import MEMORY_ROWS

OPTIMIZERS = MEMORY_ROWS | {"lbfgs": 0, "levenberg_marquardt": 0}
AFRESH = 'Set "optimizer" to null, and it will start afresh.'


def write(model: Model) -> dict[str, Any]:
    """Keys are hexadecimal text, since many JSON tools round an integer of over 53 bits."""
    state, bits = model.training, model.graph.rng.bit_generator.state
    optimizer = {
        "kind": state.optimizer,
        "first_epoch": state.first_epoch,
        "steps": state.steps,
        "damping": float(state.damping),
        "memory": [base64.b64encode(row.astype("<f8").tobytes()).decode() for row in model.graph.memory_by_record()],
    }
    return {
        "trained": state.trained,
        "epochs": state.epochs,
        "shuffle_key": hex(state.shuffle_key),
        "split_key": hex(state.split_key),
        "generator": {
            "state": hex(bits["state"]["state"]),
            "increment": hex(bits["state"]["inc"]),
            "has_spare": bool(bits["has_uint32"]),
            "spare": hex(bits["uinteger"]),
        },
        "labels": {},  # version 1 requires the key; the labels are now attributes of the neurons
        "optimizer": optimizer if state.optimizer else None,
    } | _describe_drawn_edges(model)


def _describe_drawn_edges(model: Model) -> dict[str, Any]:
    """Return which weights of an untrained network were drawn, since a first fit scales only their columns."""
    G = model.graph
    if model.training.trained or not G.drawn_weights:
        return {}
    weights = _list_weights(model)
    is_drawn = G.is_drawn(weights)
    mask = base64.b64encode(np.packbits(is_drawn).tobytes()).decode()
    return {"drawn_edges": {"mask": mask, "checksum": _compute_checksum(weights[is_drawn])}}


def restore_drawn_edges(model: Model, training: dict[str, Any]) -> None:
    """Mark the weights that the file lists as drawn. If any of them has been edited, all count as given."""
    if "drawn_edges" not in training:
        return
    description = field(training, "drawn_edges", dict)
    try:
        mask = np.frombuffer(base64.b64decode(field(description, "mask", str), validate=True), np.uint8)
    except ValueError:
        raise FormatError("The 'mask' of 'drawn_edges' is not Base64. Delete 'drawn_edges'.") from None
    weights = _list_weights(model)
    drawn_weights = weights[np.unpackbits(mask, count=len(weights)).astype(bool)] if len(mask) else weights[:0]
    if _compute_checksum(drawn_weights) == field(description, "checksum", int):
        model.graph.note_drawn_weights(drawn_weights)


def _list_weights(model: Model) -> np.ndarray:
    """Return the weights in the file's order and the network's precision."""
    G = model.graph
    return np.fromiter(map(itemgetter(2), G.weighted_edges()), precision(G.graph.get("dtype", "float64")))


def _compute_checksum(weights: np.ndarray) -> int:
    return zlib.crc32(weights.astype("<f8").tobytes())


def read(training: dict[str, Any], parameters: int, dtype: np.dtype) -> dict[str, Any]:
    """Its part of what `Model.restore` takes."""
    state = {
        "trained": field(training, "trained", bool),
        "epochs": _count(training, "epochs"),
        "shuffle_key": _key(training, "shuffle_key", 63),
        "split_key": _key(training, "split_key", 63),
    }
    memory = None
    if training.get("optimizer", {}) is not None:
        optimizer = field(training, "optimizer", dict)
        state |= _progress(optimizer, state["epochs"])
        memory = _memory(field(optimizer, "memory", list), state["optimizer"], parameters, dtype)
    labels = field(training, "labels", dict)
    return {
        "training": state,
        "memory": memory,
        "rng": _generator(field(training, "generator", dict)),
        "labels": {side: _labels(labels, side) for side in ("X", "y") if side in labels},
    }


def _count(owner: dict[str, Any], key: str, most: int = 2**53) -> int:
    if not 0 <= (count := field(owner, key, int)) <= most:
        raise FormatError(f"{key!r} must be from 0 to {most:,}, not {count}.")
    return count


def _key(owner: dict[str, Any], key: str, bits: int) -> int:
    text = field(owner, key, str)
    if not re.fullmatch("0x[0-9a-f]+", text, re.IGNORECASE) or int(text, 16) >> bits:
        raise FormatError(f"{key!r} must be a hexadecimal number of at most {bits} bits, not {text!r:.60}.")
    return int(text, 16)


def _generator(generator: dict[str, Any]) -> dict[str, Any]:
    state = {"state": _key(generator, "state", 128), "inc": _key(generator, "increment", 128)}
    if state["inc"] % 2 == 0:
        raise FormatError("The generator's 'increment' must be odd.")
    spare = {"has_uint32": field(generator, "has_spare", bool), "uinteger": _key(generator, "spare", 32)}
    return {"bit_generator": "PCG64", "state": state, **spare}


def _labels(labels: dict[str, Any], side: str) -> list:
    if not is_hashable(columns := decode(field(labels, side, list))):
        raise FormatError(f"The labels of {side} must be hashable, but are {listing(columns)}.")
    return list(columns)


def _progress(optimizer: dict[str, Any], epochs: int) -> dict[str, Any]:
    if (kind := field(optimizer, "kind", str)) not in OPTIMIZERS:
        raise FormatError(f"The optimizer is {kind!r:.60}, which is none of {listing(OPTIMIZERS)}. {AFRESH}")
    if (damping := field(optimizer, "damping", float)) < 0:
        raise FormatError(f"'damping' must not be negative, but is {damping}.")
    counts = {"first_epoch": _count(optimizer, "first_epoch", epochs), "steps": _count(optimizer, "steps")}
    return {"optimizer": kind, "damping": damping, **counts}


def _memory(rows: list, kind: str, parameters: int, dtype: np.dtype) -> np.ndarray:
    try:
        numbers = [np.frombuffer(base64.b64decode(row, validate=True), "<f8") for row in rows]
    except TypeError, ValueError:
        raise FormatError(f"The optimizer's memory is not numbers in Base64. {AFRESH}") from None
    if (lengths := list(map(len, numbers))) != [parameters] * OPTIMIZERS[kind]:
        raise FormatError(
            f"For these neurons and edges, the memory of {kind!r} must be {OPTIMIZERS[kind]} × {parameters:,} numbers, "
            f"but the lengths of its rows are [{listing(lengths)}]. {AFRESH}"
        )
    memory = np.array(numbers).reshape(len(numbers), parameters)
    possible = (abs(memory) <= np.finfo(dtype).max).all() and (memory[1:] >= 0).all()  # squares, or steps' sizes
    if not possible or (kind == "rprop" and not np.isin(memory[0], (-1, 0, 1)).all()):
        raise FormatError(f"The optimizer's memory holds a number that {kind!r} cannot have left there. {AFRESH}")
    return memory.astype(dtype)
