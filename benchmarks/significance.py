"""How often a study of equal topologies reports a difference, and how often a real difference is found.

Each data set gets one pool of real runs from `compare`, and each simulated study is a random subset of its columns
(seeds) and rows (topologies). Studies from one pool share runs, so the range over data sets is printed too.

Two fixed draws are different graphs, so a difference between them may be real. Each one that is reported is tested
again on new data sets, and the studies with a difference that does not replicate are counted separately.
"""

import dataclasses
import itertools
from collections.abc import Iterator
from functools import cache, partial

import networkx as nx
import numpy as np
from scipy import stats

import neurograph as ng
from benchmarks.timing import print_table

TOPOLOGY_COUNTS = (2, 6, 40)
SEED_COUNTS = (3, 10)
TASKS = ("regression", "classification")
DATA_SET_COUNT = 4
ROW_COUNT = 200
POOL_TOPOLOGY_COUNT = 44
POOL_SEED_COUNT = 13
STUDIES_PER_POOL = 50
POOL_LEARNING_RATE = 0.03  # reaches the default's scores in a third of the epochs
REPLICATION_DATA_SET_COUNT = 30
POWER_STUDY_COUNT = 20
TOPOLOGY_KINDS = ("a function of the seed", "fixed draws", "identical graphs")


def generate_data(task: str, data_seed: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(data_seed)
    X = rng.normal(size=(ROW_COUNT, 4))
    y = X[:, 0] * X[:, 1] + np.sin(X[:, 2]) + 0.3 * rng.normal(size=ROW_COUNT)
    return X, y > 0 if task == "classification" else y


def draw_topology(topology_index: int, seed: int) -> nx.DiGraph:
    return ng.topology.erdos_renyi(4, 8, 1, edges=35, seed=topology_index * POOL_SEED_COUNT + seed)


def train_pool(kind: str, task: str, data_seed: int) -> ng.Comparison:
    """Train the runs from which the studies of one data set are drawn."""
    X, y = generate_data(task, data_seed)
    indices = range(data_seed * POOL_TOPOLOGY_COUNT, (data_seed + 1) * POOL_TOPOLOGY_COUNT)
    compare = partial(
        ng.compare, X=X, y=y, seeds=POOL_SEED_COUNT, optimizer=ng.Adam(POOL_LEARNING_RATE), progress=False
    )
    if kind == "a function of the seed":
        return compare({index: partial(draw_topology, index) for index in indices})
    if kind == "fixed draws":
        return compare({index: draw_topology(index, 0) for index in indices})
    # Runs are deterministic, so one graph's records stand for those of its copies.
    study = compare({0: draw_topology(indices[0], 0)})
    return dataclasses.replace(study, records=[run | {"name": index} for index in indices for run in study.records])


def sample_study(pool: ng.Comparison, topology_count: int, seed_count: int, rng: np.random.Generator) -> ng.Comparison:
    topology_indices = rng.choice(POOL_TOPOLOGY_COUNT, topology_count, replace=False)
    seeds = rng.choice(POOL_SEED_COUNT, seed_count, replace=False)
    records = [pool.records[index * POOL_SEED_COUNT + seed] for index in topology_indices for seed in seeds]
    return dataclasses.replace(pool, records=records)


@cache
def score_on_new_data(task: str, topology_index: int) -> np.ndarray:
    """Return the score of one fixed draw on each replication data set."""
    topologies = {topology_index: draw_topology(topology_index, 0)}
    scores = []
    for seed in range(POOL_SEED_COUNT, POOL_SEED_COUNT + REPLICATION_DATA_SET_COUNT):  # no pool uses these seeds
        study = ng.compare(topologies, *generate_data(task, seed), seeds=[seed], optimizer=ng.Adam(POOL_LEARNING_RATE))
        scores.append(study.records[0]["score"])
    return np.array(scores)


def is_replicated(task: str, row: dict) -> bool:
    """Return True if the difference in `row` has the same sign on new data, by a one-sided t-test at 5%."""
    differences = score_on_new_data(task, row["name"]) - score_on_new_data(task, row["baseline"])
    return stats.ttest_1samp(np.sign(row["difference"]) * differences, 0, alternative="greater").pvalue < 0.05


def find_significant_rows(study: ng.Comparison, baseline: object = None, corrected: bool = True) -> list[dict]:
    return [row for row in study.statistics(baseline, corrected=corrected) if row["significant"]]


def format_rates(kind: str, task: str, studies: list[ng.Comparison]) -> list[str]:
    """Return the rates at which `studies`, which are ordered by pool, report a difference."""
    significant_rows = list(map(find_significant_rows, studies))
    pool_rates = np.reshape(list(map(bool, significant_rows)), (DATA_SET_COUNT, -1)).mean(axis=1)
    named_rate = np.mean([bool(find_significant_rows(study, study.records[0]["name"])) for study in studies])
    uncorrected_rate = np.mean([bool(find_significant_rows(study, corrected=False)) for study in studies])
    unreplicated = ""
    if kind == "fixed draws":
        is_unreplicated = [not all(is_replicated(task, row) for row in rows) for rows in significant_rows]
        unreplicated = f"{np.mean(is_unreplicated):.1%}"
    default = f"{pool_rates.mean():.1%} ({pool_rates.min():.0%} to {pool_rates.max():.0%})"
    return [default, unreplicated, f"{named_rate:.1%}", f"{uncorrected_rate:.1%}"]


def measure_difference_rates() -> Iterator[list[object]]:
    rng = np.random.default_rng(0)
    for kind, task in itertools.product(TOPOLOGY_KINDS, TASKS):
        pools = [train_pool(kind, task, data_seed) for data_seed in range(DATA_SET_COUNT)]
        for seed_count, topology_count in itertools.product(SEED_COUNTS, TOPOLOGY_COUNTS):
            studies = [
                sample_study(pool, topology_count, seed_count, rng) for pool in pools for _ in range(STUDIES_PER_POOL)
            ]
            yield [kind, task, seed_count, topology_count, *format_rates(kind, task, studies)]


def measure_power() -> Iterator[list[object]]:
    """Run whole studies of a hidden layer against none, each on a new sample of a noisy sine, with default options."""
    topologies = {"hidden": ng.topology.layered([1, 8, 1]), "linear": ng.topology.layered([1, 1])}
    for row_count in 60, ROW_COUNT:
        found_count = 0
        for data_seed in range(POWER_STUDY_COUNT):
            rng = np.random.default_rng(data_seed)
            X = rng.uniform(-np.pi, np.pi, row_count)
            study = ng.compare(topologies, X, np.sin(X) + 0.1 * rng.normal(size=row_count), progress=False)
            best, other = study.statistics()
            found_count += best["name"] == "hidden" and other["significant"]
        yield [row_count, f"{found_count} of {POWER_STUDY_COUNT}"]


def main() -> None:
    rate_columns = ["default (range)", "not replicated", "named baseline", "corrected=False"]
    print_table(
        f"Studies of erdos_renyi(4, 8, 1, edges=35) that report a difference, of {DATA_SET_COUNT * STUDIES_PER_POOL:,}",
        ["given as", "task", "seeds", "topologies", *rate_columns],
        measure_difference_rates(),
    )
    print_table("Studies that find a hidden layer better than none, on a sine", ["rows", "found"], measure_power())
