"""What the kernels know of a network: its topology, as index arrays."""

from typing import NamedTuple

import numpy as np

from neurograph.engine.blocks import find_blocks

NO_BLOCK = -1
ALIGNMENT = 16  # in slots: each block, and each row of values kept for every slot, starts on a cache line


class _Arrays(NamedTuple):
    inputs: int
    k_start: np.ndarray  # K(h) is k_neuron[k_start[h] : k_start[h + 1]], and the position is the weight's slot
    k_neuron: np.ndarray
    l_start: np.ndarray  # L(h) is l_neuron[l_start[h + 1] : l_start[h]], and l_edge has the slots
    l_neuron: np.ndarray
    l_edge: np.ndarray
    blocks: np.ndarray  # a row each: first target, targets, first source, sources, and the slot where its matrix starts
    block: np.ndarray  # the block that h is a target of
    feeds_block: np.ndarray
    has_gaps: bool  # whether some cell of a block is no edge
    activation: np.ndarray  # a built-in one's number, or the address of a user's
    over_T: np.ndarray  # 1/T
    outputs: np.ndarray  # the neuron of each output column
    kept: np.ndarray  # h's row in Workspace.net and .error, or −1: only outputs need them
    first_delta: int  # the first neuron whose δ is wanted. Learning needs none for the inputs
    loss: int
    softmax: bool


class Wiring(_Arrays):
    """Neurons are numbered by depth, inputs first. K and L list the edges that are in no dense block.

    The parameters are one array: a weight for each of those edges, a bias for each neuron, then the blocks' matrices.
    """

    @property
    def slots(self) -> int:
        """The length of the parameter array."""
        used = len(self.k_neuron) + len(self.kept)
        for _, targets, _, sources, first_slot in self.blocks[-1:].tolist():
            used = first_slot + targets * sources
        return used + -used % ALIGNMENT


def wire(
    inputs: int,
    source: np.ndarray,
    target: np.ndarray,
    depth: np.ndarray | None,
    activation: np.ndarray,
    over_T: np.ndarray,
    outputs: np.ndarray,
    loss: int,
    softmax: bool,
) -> tuple[Wiring, np.ndarray]:
    """Index the edges `source` → `target`, sorted by (target, source). Also the slot of each weight, then each bias.

    `depth` serves to find dense blocks. If it is None, the wiring has none.
    """
    neuron_count = len(activation)
    neurons = np.arange(neuron_count + 1, dtype=np.uint32)
    block = np.full(neuron_count, NO_BLOCK, np.int32)
    feeds_block = np.zeros(neuron_count, bool)
    found = np.empty((0, 4), np.intp) if depth is None else find_blocks(source, target, depth, inputs)
    loose, edges_in = np.ones(len(source), bool), []
    for number, (first_target, targets, first_source, sources) in enumerate(found):
        block[first_target : first_target + targets], feeds_block[first_source : first_source + sources] = number, True
        edges = np.arange(*target.searchsorted(neurons[[first_target, first_target + targets]]), dtype=np.uint32)
        edges_in.append(edges[(first_source <= source[edges]) & (source[edges] < first_source + sources)])
        loose[edges_in[-1]] = False

    k_neuron, k_target = source[loose], target[loose]
    slot = np.empty(len(source) + neuron_count, np.intp)
    blocks = []
    free = len(k_neuron) + neuron_count
    has_gaps = False
    slot[: len(source)][loose], slot[len(source) :] = np.arange(len(k_neuron)), np.arange(len(k_neuron), free)
    for (first_target, targets, first_source, sources), edges in zip(found, edges_in, strict=True):
        free += -free % ALIGNMENT
        slot[edges] = free + (target[edges].astype(np.intp) - first_target) * sources + source[edges] - first_source
        blocks.append((first_target, targets, first_source, sources, free))
        free += targets * sources
        has_gaps |= bool(len(edges) < targets * sources)

    l_edge = k_neuron.argsort(kind="stable").astype(np.uint32)
    k_start, l_start = (ends.searchsorted(neurons).astype(np.uint32) for ends in (k_target, k_neuron[l_edge]))
    l_edge, l_start = l_edge[::-1].copy(), len(l_edge) - l_start  # so that backward reads them straight through
    kept = np.full(neuron_count, -1, np.int32)
    kept[outputs] = neurons[: len(outputs)]
    edge_lists = k_start, k_neuron, l_start, k_target[l_edge], l_edge
    dense = np.array(blocks, np.intp).reshape(-1, 5), block, feeds_block, has_gaps
    return Wiring(inputs, *edge_lists, *dense, activation, over_T, outputs, kept, inputs, loss, softmax), slot


def remove_blocks(wiring: Wiring, source: np.ndarray, target: np.ndarray) -> tuple[Wiring, np.ndarray]:
    """Return what `wire` does for the edges `source` → `target` of `wiring`, with every edge listed in K and L."""
    return wire(
        wiring.inputs,
        source,
        target,
        None,
        wiring.activation,
        wiring.over_T,
        wiring.outputs,
        wiring.loss,
        wiring.softmax,
    )
