"""The compiled training loop. It can pause between any two rounds of tiles, and go on from there."""

import math
from typing import NamedTuple

import numpy as np

from neurograph.engine.crew import my_tasks
from neurograph.engine.dropout import split_mix
from neurograph.engine.jit import Kernel, routine
from neurograph.engine.tiles import Lesson, present
from neurograph.engine.wiring import Wiring
from neurograph.engine.workspace import Workspace
from neurograph.graph.parameters import Limits
from neurograph.training.updates import Rule, Step, take_step


class Schedule(NamedTuple):
    batch: int
    mean: bool  # of a batch's gradients; otherwise their sum
    mean_weight: float  # of all the examples
    shuffle: bool
    dropout: float
    key: int  # for both of those
    target_loss: float
    direct: bool  # the backward pass itself changes the weights, as the per-example delta rule can
    update_parts: int
    examples_per_round: int  # a large batch is several rounds
    rounds_per_call: int


class Scratch(NamedTuple):
    order: np.ndarray
    errors: np.ndarray  # a row for each shard: ΣE so far this epoch, and room to keep the next row out of its way
    descent: np.ndarray  # a row for each shard
    memory: np.ndarray


@routine
def shuffle(order: np.ndarray, key: np.uint64) -> None:
    """Fisher and Yates's shuffle."""
    for i in range(len(order)):
        j = ((split_mix(key + np.uint64(i)) >> np.uint64(32)) * np.uint64(i + 1)) >> np.uint64(32)
        order[i] = order[j]
        order[j] = i


@routine
def _move(total: np.ndarray, part: np.ndarray, slots: range) -> None:
    for i in slots:
        total[i] += part[i]
        part[i] = 0


@Kernel
def train(
    board: np.ndarray,
    seat: int,
    wiring: Wiring,
    work: Workspace,
    parameters: np.ndarray,
    X: np.ndarray,
    Y: np.ndarray,
    weight: np.ndarray,
    scratch: Scratch,
    limits: Limits,
    rule: Rule,
    schedule: Schedule,
    rates: np.ndarray,
    losses: np.ndarray,
    position: int,
    epochs: int,
    steps: int,
) -> tuple[int, int, int, bool]:
    """Train on from `position` in an epoch. Each epoch takes the next of `rates`, and puts its mean E in `losses`.

    Returns the new `position`, `epochs` and `steps`, and whether there is no more to do: `losses` is full, or the
    last of them met the target or overflowed.
    """
    order, errors, descent, memory = scratch
    shards, width, finished = len(descent), work.o.width, 0
    batch_start, part_size = (
        position - position % schedule.batch,
        -(-len(parameters) // (32 * schedule.update_parts)) * 32,
    )
    for _ in range(schedule.rounds_per_call):
        key = np.uint64(schedule.key) + (np.uint64(epochs) << np.uint64(32))  # each epoch has its own random numbers
        if position == 0 and schedule.shuffle:
            for _ in my_tasks(board, seat, 1):
                shuffle(order, key)
        batch_end = min(batch_start + schedule.batch, len(X))
        end, examples = (
            min(position + schedule.examples_per_round, batch_end),
            (batch_end - batch_start) * schedule.mean_weight,
        )
        step = Step(steps + 1.0, rates[finished], 1 / examples if schedule.mean else 1.0, examples)
        for shard in my_tasks(board, seat, shards):
            lesson, tiles = (
                Lesson(X, Y, weight, schedule.dropout, ~key),
                range(position + shard * width, end, shards * width),
            )
            into, rate = (parameters, step.learning_rate * step.share) if schedule.direct else (descent[shard], 1.0)
            errors[shard, 0] = present(wiring, parameters, work, lesson, order, tiles, into, rate, errors[shard, 0])
        position = end
        if position == batch_end:
            batch_start, steps = 0 if position == len(X) else position, steps + 1
            for part in my_tasks(board, seat, 0 if schedule.direct else schedule.update_parts):
                slots = range(np.uint64(part * part_size), np.uint64(min((part + 1) * part_size, len(parameters))))
                for shard in range(1, shards):
                    _move(descent[0], descent[shard], slots)
                take_step(rule, step, limits, parameters, descent[0], memory, slots)
        if position == len(X):
            for _ in my_tasks(board, seat, 1):
                for shard in range(shards):
                    losses[finished] += errors[shard, 0] / (len(X) * schedule.mean_weight)
                    errors[shard, 0] = 0
            position, epochs, finished = 0, epochs + 1, finished + 1
            if finished == len(losses) or not schedule.target_loss < losses[finished - 1] < math.inf:
                return position, epochs, steps, True
    return position, epochs, steps, False
