"""`compare`: check the request, work out which runs remain, and gather their records."""

import contextlib
import dataclasses
import os
import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor
from typing import Any, Literal

import networkx as nx
import numpy as np

from neurograph.experiment import executors, request, worker
from neurograph.experiment.comparison import Comparison
from neurograph.experiment.dispatch import dispatch
from neurograph.experiment.entrant import Entrant, Wiring
from neurograph.experiment.fingerprint import compute_fingerprint
from neurograph.experiment.metrics import read_metric
from neurograph.experiment.problem import read_problem
from neurograph.experiment.results_file import Header, ResultsFile, normalize_name, open_results, strip_file_fields
from neurograph.experiment.serialization import pickle_by_reference, pickle_by_value
from neurograph.experiment.trial import Record, Study
from neurograph.network import Network
from neurograph.options import flag, real
from neurograph.training.progress import QUIET_SECONDS, is_watched

Run = tuple[Entrant, int]  # a wiring, and a seed


def compare(
    wirings: Mapping[Any, Wiring],
    X: Any,
    y: Any,
    *,
    seeds: int | Iterable[int] = 10,
    executor: Executor | None = None,
    workers: int | None = None,
    task: Literal["auto", "classification", "regression"] = "auto",
    test: float = 0.25,
    validation: float | None = 0.2,
    metric: str | Callable[[np.ndarray, np.ndarray], float] | None = None,
    keep_weights: bool = False,
    results: str | os.PathLike | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Comparison:
    """Train each wiring once for each seed, and score it on rows that it has never seen.

    A seed decides a split of the rows, which every wiring shares, and the starting weights. Standardising sees only
    the rows that are trained on, and early stopping only the validation rows.

    Parameters
    ----------
    wirings : dict
        By name: a DiGraph or Network, or a function from a seed to one. Weights and biases that are not frozen are
        drawn anew. A wiring whose edges or frozen values were learned from rows of `X` is refused.
    seeds : int or list of int
        A count means 0, 1, ….
    executor : concurrent.futures.Executor or Dask Client, optional
        By default there is a process for each core that `OMP_NUM_THREADS`, `NUMBA_NUM_THREADS` and the CPU quota
        allow, or for each of `workers`; with `workers=1`, none.
    task : {"auto", "classification", "regression"}
        "auto" is classification for text, for one-hot rows, and for whole numbers that take two values or are
        meant for several outputs.
    test : float
        The fraction of the rows to score.
    validation : float or None
        The fraction of the rest to stop by. With None or 0, none is held out.
    metric : str or function, optional
        A scikit-learn scorer or its name, such as "neg_log_loss"; or `metric(targets, predictions)`, both
        (examples, outputs), which gives a number that is higher for better. By default "accuracy" or "r2".
    keep_weights : bool
        Whether training starts from the wirings' own weights and biases. They must not be trained on rows of `X`.
    results : path, optional
        A file that gets each run as it finishes. The runs already there are not repeated. It is locked while the
        study runs, and `Comparison.load` reads it.
    progress : bool, optional
        Whether to show a progress bar. By default one appears after two seconds, in a terminal or notebook.
    **options
        For `Network`: `hidden_activation`, `output_activation`, `loss`, `dtype`. For `fit`: `epochs`, `optimizer`,
        `patience`, `l2`, `callbacks` and the like.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(200, 2))
    >>> wirings = {"linear": ng.topology.layered([2, 1]), "deep": lambda s: ng.topology.erdos_renyi(2, 9, 1, seed=s)}
    >>> study = ng.compare(wirings, X, X[:, 0] * X[:, 1], seeds=3, workers=1)
    >>> [(row["name"], row["mean"] > 0.8) for row in study.statistics()]
    [('deep', True), ('linear', False)]
    """
    seeds = request.check_seeds(seeds)
    request.check_wirings(wirings)
    settings, fitting = request.split_options(options)
    executors.check_executor(executor, workers)
    test = real("test", test, zero=False, below=1)
    validation = 0.0 if validation is None else real("validation", validation, below=1)
    progress = None if progress is None else flag("progress", progress)
    keep_weights = flag("keep_weights", keep_weights)

    entrants = [Entrant(name, wiring, settings, keep_weights) for name, wiring in wirings.items()]
    samples = {entrant: entrant.network(entrant.graph(seeds[0]), seeds[0]) for entrant in entrants}
    problem = read_problem(X, y, task, max(len(net.outputs) for net in samples.values()))
    scoring = read_metric(metric, problem.classifying)
    study = Study(problem, test, validation, pickle_by_reference((scoring, fitting)))
    for entrant in entrants:
        net = entrant.adapt(samples.pop(entrant), problem.classifying)
        with entrant.blamed():
            study.rehearse(net, seeds[0])

    def pickle_study() -> bytes:
        return pickle.dumps(dataclasses.replace(study, options=pickle_by_value((scoring, fitting))))

    test_row_count = len(problem.split(test, validation, seeds[0])[2])
    runs = [(entrant, seed) for seed in seeds for entrant in entrants]  # so that an interrupted study is balanced
    topology_indices = {entrant: index for index, entrant in enumerate(entrants)}
    records: dict[Run, Record] = {}
    with contextlib.ExitStack() as stack:
        results_file = None
        if results is not None:
            described = options | {"X": problem.X, "y": (problem.y, problem.classes), "metric": metric}
            described |= {"test": test, "validation": validation}
            fingerprints = {key: compute_fingerprint(value) for key, value in described.items()}
            header = Header(scoring.name, test, test_row_count, fingerprints)
            results_file = stack.enter_context(open_results(results, header))
            records = _match_saved_runs(results_file, entrants)
            results_file.prepare_to_append()

        pending_runs = [run for run in runs if run not in records]
        pool = stack.enter_context(executors.running(executor, workers, len(pending_runs)))
        tasks = _generate_tasks(study, pending_runs, with_fingerprints=results_file is not None)
        # Our own pool is killed instead, which loky cannot do once a future has been cancelled.
        finished_runs = dispatch(pool, study, pickle_study, tasks, cancel=executor is not None)
        stack.enter_context(contextlib.closing(finished_runs))
        bar = stack.enter_context(_bar(len(runs), len(runs) - len(pending_runs), progress))
        for (entrant, seed, fingerprint), record in finished_runs:
            records[entrant, seed] = record
            if results_file is not None:
                results_file.append_run(entrant.name, topology_indices[entrant], seed, record, fingerprint)
            bar.update()
    listed = [{"name": entrant.name, "seed": seed, **records[entrant, seed]} for entrant in entrants for seed in seeds]
    return Comparison(listed, scoring.name, test, test_row_count)


def _match_saved_runs(results_file: ResultsFile, entrants: list[Entrant]) -> dict[Run, Record]:
    """Return the runs in the file. A study may add topologies and seeds, but those in the file must be unchanged."""
    entrants_by_name = {normalize_name(entrant.name): entrant for entrant in entrants}
    records = {}
    for saved_record in results_file.records:
        record = strip_file_fields(saved_record)
        name = record.pop("name")
        seed = record.pop("seed")
        if name not in entrants_by_name:
            raise results_file.create_mismatch_error(f"it has a wiring {name!r}")
        entrant = entrants_by_name[name]
        G = entrant.graph(seed)
        if saved_record["wiring"] != _compute_topology_fingerprint(G, entrant.network(G, seed)):
            raise results_file.create_mismatch_error(
                f"its wiring {name!r} was another graph for seed {seed}, or used other registered activations"
            )
        records[entrant, seed] = record
    return records


def _generate_tasks(
    study: Study, runs: list[Run], with_fingerprints: bool
) -> Iterator[tuple[tuple[Entrant, int, str], worker.Task]]:
    """Yield each run's task, labelled with the run and its topology's fingerprint."""
    for entrant, seed in runs:
        G = entrant.graph(seed)
        net = entrant.network(G, seed)
        fingerprint = _compute_topology_fingerprint(G, net) if with_fingerprints else ""
        net = entrant.adapt(net, study.problem.classifying)
        task = worker.Task(pickle_by_reference(net), seed)
        yield (entrant, seed, fingerprint), task


def _compute_topology_fingerprint(G: nx.DiGraph, net: Network) -> str:
    """Return the fingerprint of `G` and of the registered activations that its network `net` uses."""
    activations = [(name, pickle.loads(functions)) for name, functions in sorted(net._model.own_activations().items())]
    return compute_fingerprint((G, activations))


def _bar(total: int, done: int, progress: bool | None) -> Any:
    from tqdm import tqdm  # slow to import

    shown = is_watched() if progress is None else progress
    return tqdm(total=total, initial=done, unit="run", disable=not shown, delay=0 if progress else QUIET_SECONDS)
