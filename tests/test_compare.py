"""Comparing wirings: fairness, statistics, and the results file."""

import json
import math
import os
import subprocess
import sys

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import neurograph as ng
from neurograph.experiment.problem import Problem
from neurograph.topology import erdos_renyi, layered

X = np.random.default_rng(0).normal(size=(120, 2))
Y = X[:, 0] * X[:, 1]
WIRINGS = {"line": layered([2, 1]), "random": lambda seed: erdos_renyi(2, 6, 1, edges=20, seed=seed)}


def quick(wirings=WIRINGS, X=X, y=Y, **options):
    return ng.compare(wirings, X, y, **{"seeds": 3, "workers": 1, "epochs": 5} | options)


def outcomes(study):
    return repr([{key: value for key, value in run.items() if key != "seconds"} for run in study.records])


def scored_rows(wirings=WIRINGS, **options):
    """With row numbers for targets, a metric can tell which rows it was given."""
    study = quick(wirings, y=np.arange(40) + 0.5, X=X[:40], metric=lambda t, p: np.sum(2 ** (t - 0.5)), **options)
    return {(r["name"], r["seed"]): [i for i in range(40) if int(r["score"]) >> i & 1] for r in study.records}


def test_wirings_share_each_seeds_split():
    rows = scored_rows(seeds=[4, 9])
    assert rows["line", 4] == rows["random", 4] != rows["line", 9] == rows["random", 9]
    assert len(rows["line", 4]) == 10


def test_the_scored_rows_have_no_part_in_training():
    rows, y = scored_rows(seeds=1)["line", 0], Y[:40].copy()
    x = X[:40].copy()
    x[rows[0]] = 0  # the same in both studies, so that its prediction shows the trained network

    def run():
        study = quick(X=x, y=y, seeds=1, epochs=300, patience=3, metric=lambda t, p: p[0, 0])
        return [(record["score"], record["epochs"]) for record in study.records]

    clean = run()
    x[rows[1:]], y[rows] = 1e6, -1e6
    assert run() == clean
    assert min(epochs for _, epochs in clean) < 300


def test_a_trained_network_brings_its_wiring_but_not_what_it_learned():
    net = ng.Network(G := WIRINGS["random"](0), seed=0)
    net.fit(X, Y, epochs=20)
    learned = net.parameters
    scores = [run["score"] for run in quick({1: G, 2: net, 3: net.graph, 4: nx.DiGraph(net.graph)}, seeds=1).records]
    assert scores[0] == scores[1] == scores[2] == scores[3]
    assert (net.parameters == learned).all()


def test_the_score_is_r_squared_and_only_live_parameters_count():
    G = nx.DiGraph([("a", "h", {"tie": 0}), ("b", "h", {"tie": 0}), ("h", "y"), ("h", "d"), ("d", "e")])
    G.add_edge("a", "y", frozen=True)
    nx.set_node_attributes(G, {"y": "output"}, "role")
    (run,) = quick({"G": G}, seeds=1).records
    assert (run["parameters"], run["edges"], run["depth"], run["epochs"]) == (4, 4, 2, 5)
    assert run["seconds"] > 0
    (same,) = quick(
        {"G": G}, seeds=1, metric=lambda t, p: 1 - np.sum((t - p) ** 2) / np.sum((t - t.mean()) ** 2)
    ).records
    assert run["score"] == pytest.approx(same["score"], abs=1e-12)


LARGE = np.arange(300) >= 150


@pytest.mark.parametrize(
    ("y", "outputs"),
    [
        (LARGE, 1),
        (LARGE * 2 - 1, 2),
        (LARGE * 2, 3),
        (np.eye(2)[LARGE * 1], 2),
        (np.where(LARGE, "large", "small"), ["small", "other", "large"]),
        (pd.Series(np.where(LARGE, "large", "small"), dtype="category"), 1),
    ],
)
def test_classes_are_learned_from_unscaled_columns(y, outputs):
    table = pd.DataFrame({"note": "text", "constant": 7, "size": np.arange(300)})
    study = ng.compare({"G": layered([["size", "constant"], 3, outputs])}, table, y, seeds=1, workers=1, epochs=150)
    assert study.metric == "accuracy"
    assert study.records[0]["score"] > 0.95


def test_each_split_has_its_share_of_a_rare_class():
    study = quick(y=np.arange(120) < 12, seeds=8, metric=lambda targets, _: targets.sum())
    assert {run["score"] for run in study.records} == {3}
    assert quick(y=np.arange(120) % 5, seeds=1).metric == "R²"


def test_no_validation_is_none_as_in_fit():
    assert outcomes(quick(validation=None)) == outcomes(quick(validation=0)) != outcomes(quick())


def test_many_classes_are_matched_to_outputs_without_searching():
    class Name(str):
        comparisons, __hash__ = 0, str.__hash__

        def __eq__(self, other):
            Name.comparisons += 1
            return str.__eq__(self, other)

    net = ng.Network(inputs=["x"], outputs=[Name(i) for i in range(200)])
    problem = Problem(X, Y, [Name(i) for i in reversed(range(200))])
    assert problem.find_class_positions(net) == list(reversed(range(200)))
    assert Name.comparisons < 2000


def test_uncorrected_statistics_agree_with_scipy():
    study = quick(seeds=6)
    line, random = ([run["score"] for run in study.records if run["name"] == name] for name in WIRINGS)
    row = next(row for row in study.statistics("line", confidence=0.9, corrected=False) if row["name"] == "random")
    assert (row["low"], row["high"]) == pytest.approx(stats.ttest_1samp(random, 0).confidence_interval(0.9))
    low, high = stats.ttest_rel(random, line).confidence_interval(0.9)
    assert (row["difference_low"], row["difference_high"]) == pytest.approx((low, high))
    assert f"{low:+.4f} to {high:+.4f}" in study.summary("line", confidence=0.9, corrected=False)
    with pytest.raises(ng.OptionError, match="'line', 'random'"):
        study.summary("neither")


def test_a_diverged_run_is_recorded_shown_and_resumed(tmp_path):
    wild = nx.DiGraph([("a", "h"), ("b", "h"), ("h", "y", {"weight": 1e6, "frozen": True})])
    options = {"optimizer": ng.SGD(0.1), "hidden_activation": "identity", "results": tmp_path / "runs.jsonl"}
    study = quick({"wild": wild, "line": WIRINGS["line"]}, **options)
    assert [(run["diverged"], math.isnan(run["score"])) for run in study.records] == [(True, True)] * 3 + [(0, 0)] * 3
    assert "wild: 3 diverged" in study.summary()
    assert repr(quick({"wild": wild, "line": WIRINGS["line"]}, **options).records) == repr(study.records)
    ax = study.plot()
    assert [label.get_text() for label in ax.get_yticklabels()] == [
        "line\n3 parameters",
        "wild\n4 parameters, 3 diverged",
    ]
    assert list(ax.lines[0].get_xdata()) == [run["score"] for run in study.records[3:]]
    assert list(study.plot("line").lines[0].get_xdata()) == [0, 0, 0]
    plt.close("all")


def test_an_interrupted_study_resumes(tmp_path, capsys):
    def interrupted(seed):
        if seed == 2:
            raise KeyboardInterrupt
        return WIRINGS["random"](seed)

    path = tmp_path / "runs.jsonl"
    with pytest.raises(KeyboardInterrupt):
        quick(WIRINGS | {"random": interrupted}, results=path)
    saved = [json.loads(line)["seconds"] for line in path.read_text().splitlines()[1:]]
    path.write_bytes(path.read_bytes()[:-20])  # as a crash would tear the last line
    resumed = quick(results=path, progress=True)
    assert outcomes(resumed) == outcomes(quick())
    assert [seconds in [run["seconds"] for run in resumed.records] for seconds in saved] == [True] * 4 + [False]
    assert "6/6" in capsys.readouterr().err
    assert len(quick(WIRINGS | {"more": layered([2, 2, 1])}, seeds=4, results=path).records) == 12
    assert len(path.read_text().splitlines()) == 13


def schedule(rate):
    return ng.SGD(lambda epoch: rate / (1 + epoch))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"epochs": 6}, "'epochs'"),
        ({"l2": 0.1}, "'l2'"),
        ({"test": 0.3}, "'test'"),
        ({"X": X + 1e-9}, "'X'"),
        ({"y": -Y}, "'y'"),
        ({"optimizer": schedule(0.02)}, "'optimizer'"),
        ({"wirings": WIRINGS | {"random": lambda seed: WIRINGS["random"](2 * seed)}}, "another graph for seed 1"),
        ({"wirings": {"line": WIRINGS["line"]}}, "has a wiring 'random'"),
    ],
)
def test_a_file_from_other_settings_is_refused(tmp_path, change, message):
    path = tmp_path / "runs.jsonl"
    quick(results=path, optimizer=schedule(0.01))
    content = path.read_bytes()
    with pytest.raises(ng.FormatError, match=message):
        quick(**{"results": path, "optimizer": schedule(0.01)} | change)
    quick(results=path, optimizer=schedule(0.01))
    assert path.read_bytes() == content


@pytest.mark.parametrize("spoil", [lambda _: b"notes", lambda _: b"\x80\x04K\n.", lambda good: good + b'{"name": 1}\n'])
def test_a_foreign_or_damaged_file_is_left_alone(tmp_path, spoil):
    path = tmp_path / "runs.jsonl"
    quick(results=path)
    path.write_bytes(content := spoil(path.read_bytes()))
    with pytest.raises(ng.FormatError, match=r"not a results file|Line 8"):
        quick(results=path)
    assert path.read_bytes() == content


SCRIPT = """
import math, sys, networkx as nx, numpy as np, neurograph as ng
assert not {"scipy.special", "matplotlib", "sklearn", "dask", "joblib"} & set(sys.modules)
ng.register_activation("snake", lambda x: x + math.sin(x), lambda x: 1 + math.cos(x))
G = nx.relabel_nodes(nx.gnp_random_graph(12, 0.3, seed=0, directed=True), str)
X = np.random.default_rng(0).normal(size=(60, 2))
study = ng.compare(
    {"null": lambda seed: ng.topology.shuffle(ng.topology.from_graph(G, 2, 1), seed)}, X, X[:, 0], seeds=%d, workers=%d,
    epochs=3, hidden_activation="snake", optimizer=ng.Adam(lambda epoch: 0.01), results="runs.jsonl",
)
print([run["score"] for run in study.records])
"""


def test_a_script_needs_no_guard_and_resumes_under_another_hash_seed(tmp_path):
    def run(seeds, workers, hash_seed):
        (tmp_path / "study.py").write_text(SCRIPT % (seeds, workers))
        root = os.path.dirname(os.path.dirname(ng.__file__))
        env = os.environ | {"PYTHONHASHSEED": hash_seed, "PYTHONPATH": root}
        done = subprocess.run([sys.executable, "study.py"], cwd=tmp_path, env=env, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    in_workers = run(3, 2, "1")
    lines = (tmp_path / "runs.jsonl").read_text().splitlines(keepends=True)
    (tmp_path / "runs.jsonl").write_text("".join(lines[:2]))
    assert run(3, 1, "2") == in_workers


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"wirings": layered([2, 1])}, "must be a dict"),
        ({"wirings": {"none": lambda seed: None}}, "'none' must be a DiGraph"),
        ({"wirings": {"wide": layered([3, 1])}}, "wiring 'wide'.*shape"),
        ({"wirings": {1: layered([2, 1]), "1": layered([2, 1])}}, "differ as text"),
        ({"seeds": 0}, "seeds must be"),
        ({"seeds": [1, 1]}, "different"),
        ({"seeds": 10**12}, "limit"),
        ({"seeds": range(10**10)}, "limit"),
        ({"seed": 0}, "use seeds="),
        ({"n_jobs": 2}, "use workers="),
        ({"epoch": 3}, "no option 'epoch'"),
        ({"epochs": -1}, "epochs must be"),
        ({"optimizer": "adam"}, "optimizer must be"),
        ({"test": 0.999}, "no row to train on"),
        ({"executor": "dask", "workers": None}, "must be a concurrent"),
        ({"y": Y[1:]}, "120 rows, but y has 119"),
        ({"y": ["a", "b", "c"] * 40}, "3 classes"),
        ({"y": ["a", None, "c"] * 40}, "row 1"),
        ({"X": np.where(np.arange(120)[:, None] == 77, np.nan, X)}, "row 77"),
    ],
)
def test_refusals_leave_no_file(tmp_path, options, message):
    with pytest.raises(ng.NeurographError, match=message):
        quick(**options, results=tmp_path / "runs.jsonl")
    assert not list(tmp_path.iterdir())


def test_option_that_cannot_be_copied_is_named(tmp_path):
    with (tmp_path / "log.txt").open("w") as log, pytest.raises(ng.OptionError, match="cannot be pickled"):
        ng.compare({"line": ng.topology.layered([1, 1])}, range(20), range(20), callbacks=lambda *_: log.write("."))
