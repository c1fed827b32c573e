"""Divide a first-order fit into batches, shards and kernel calls."""

import math
from typing import NamedTuple
from weakref import WeakKeyDictionary

from neurograph.engine.runner import WORK_PER_CALL
from neurograph.engine.workspace import lane_width
from neurograph.graph.parameters import Limits
from neurograph.graph.plan import Plan
from neurograph.training.job import Job
from neurograph.training.loop import Schedule
from neurograph.training.optimizers import Rprop, Stochastic
from neurograph.training.updates import PLAIN, Rule


class LoopSetup(NamedTuple):
    rule: Rule
    limits: Limits
    schedule: Schedule
    width: int
    shard_count: int
    epochs_per_call: int


_last_setups: WeakKeyDictionary[Plan, tuple[tuple, LoopSetup]] = WeakKeyDictionary()


def get_loop_setup(job: Job, optimizer: Stochastic | Rprop) -> LoopSetup:
    """Return the setup for `job`. A plan's last one is kept, since a loop of short fits asks for the same each time."""
    key = job.settings, len(job.examples.X), job.examples.total_weight, job.state.shuffle_key
    last = _last_setups.get(job.plan)
    if last is None or last[0] != key:
        last = _last_setups[job.plan] = key, _create_loop_setup(job, optimizer)
    return last[1]


def _create_loop_setup(job: Job, optimizer: Stochastic | Rprop) -> LoopSetup:
    settings = job.settings
    runner = job.plan.runner
    row_count = len(job.examples.X)
    rule = optimizer._rule()._replace(l1=settings.l1, l2=settings.l2)
    limits = job.plan.parameters.limits
    if not (job.plan.parameters.holds_any or rule.l1 or rule.l2 or rule.weight_decay):
        limits = limits._replace(kind=limits.kind[:0])
    needs_whole_gradient = len(limits.follower) > 0 or rule.clip < math.inf
    is_unconstrained = not (needs_whole_gradient or len(limits.kind) or len(limits.low))

    batch = min(settings.batch or row_count, row_count)
    width = lane_width(runner.dtype, batch)
    shard_count = runner.shards(batch, width)
    tiles_per_call = WORK_PER_CALL // (4 * (runner.work_per_example + 64) * (width + 16))
    per_round = min(max(tiles_per_call // shard_count, 1), 16) * shard_count * width
    rounds_per_call = max(tiles_per_call // math.ceil(min(batch, per_round) / width), 1)
    epochs_per_call = max(rounds_per_call // (math.ceil(row_count / batch) * math.ceil(batch / per_round)), 1)
    schedule = Schedule(
        batch=batch,
        mean=settings.mean,
        mean_weight=job.examples.total_weight / row_count,
        shuffle=settings.shuffle and batch < row_count,
        dropout=settings.dropout,
        key=job.state.shuffle_key,
        target_loss=settings.target_loss,
        direct=rule.kind == PLAIN and batch <= width and is_unconstrained,
        update_parts=1 if needs_whole_gradient else shard_count,
        examples_per_round=per_round,
        rounds_per_call=rounds_per_call,
    )
    return LoopSetup(rule, limits, schedule, width, shard_count, epochs_per_call)
