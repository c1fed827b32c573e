"""`metric=` in `compare` and `ablate`, and groups in `ablate`."""

import math
import sys

import networkx as nx
import numpy as np
import pytest
from sklearn import metrics

import neurograph as ng
from neurograph.topology import layered

X = np.random.default_rng(0).normal(size=(60, 2))
Y = X[:, 0] * X[:, 1]
THREE = np.digitize(X[:, 0], [-0.5, 0.5])


def study(metric, y=THREE, outputs=3, **options):
    wirings = {"G": layered([2, 3, outputs])}
    return ng.compare(wirings, X, y, **{"seeds": 1, "workers": 1, "epochs": 3, "metric": metric} | options)


def by_label(function, **options):
    return lambda t, p: function(t.argmax(axis=1), p.argmax(axis=1), **options)


@pytest.mark.parametrize(
    ("metric", "same", "y", "outputs"),
    [
        ("accuracy", None, THREE, 3),
        ("r2", metrics.r2_score, Y, 1),
        ("balanced_accuracy", by_label(metrics.balanced_accuracy_score), THREE, 3),
        ("neg_log_loss", lambda t, p: np.sum(t * np.log(p)) / len(t), THREE, 3),
        ("roc_auc", metrics.roc_auc_score, Y > 0, 1),
        ("neg_mean_absolute_error", lambda t, p: -abs(t - p).mean(), X, 2),
        (metrics.make_scorer(metrics.fbeta_score, beta=2), by_label(metrics.fbeta_score, beta=2), X[:, 0] > 0, 2),
        ("recall", by_label(metrics.recall_score, pos_label=0), np.where(X[:, 0] > 1, "yes", "no"), ["yes", "no"]),
    ],
)
def test_scorers_and_their_names(metric, same, y, outputs):
    found, expected = (study(each, y, outputs).records[0]["score"] for each in (metric, same))
    assert found == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("metric", "y", "outputs", "message"),
    [
        (metrics.log_loss, THREE, 3, "lower for better.*'neg_log_loss'"),
        (metrics.mean_squared_error, Y, 1, "lower for better.*'neg_mean_squared_error'"),
        (by_label(metrics.zero_one_loss), THREE, 3, "lower for better"),
        (lambda t, p: 1 - np.corrcoef(t.T, p.T)[0, 1], Y, 1, "lower for better"),
        (metrics.balanced_accuracy_score, THREE, 3, "metric='balanced_accuracy'"),
        ("f1", THREE, 3, "cannot score"),
        ("roc_auc", Y, 1, "cannot score"),
        ("accuracy", Y, 1, "needs classes"),
        ("log_loss", THREE, 3, "nearest are 'neg_log_loss'"),
        (3, Y, 1, "must be a scorer's name"),
        (lambda t, p: t - p, Y, 1, "one number"),
        (lambda t, p: "0.5", Y, 1, "one number"),
        (lambda t, p: math.nan, Y, 1, "one number"),
    ],
)
def test_an_unfit_metric_is_refused_before_training(metric, y, outputs, message):
    with pytest.raises(ng.OptionError, match=message):
        study(metric, y, outputs, callbacks=lambda net, history: 1 / 0)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_named_scorer_is_trusted_though_undefined_for_perfect_predictions():
    assert study("positive_likelihood_ratio", X[:, 0] > 0, 1).records[0]["score"] >= 0


def test_a_later_nan_is_not_called_divergence():
    with pytest.raises(ng.OptionError, match="gave nan"):
        study(lambda t, p: 1 if abs(t - p).max() < 0.1 else math.nan)


def test_only_other_names_need_scikit_learn(monkeypatch):
    monkeypatch.setitem(sys.modules, "neurograph.experiment.scorers", None)
    assert study("accuracy").metric == "accuracy"
    with pytest.raises(ng.OptionError, match="needs scikit-learn"):
        study("f1_macro")


@pytest.mark.parametrize(("metric", "unit", "high"), [("accuracy", 1, 1), ("R²", 1, 1), ("accuracy", 100, 111.009)])
def test_an_interval_stops_where_the_metric_does(metric, unit, high):
    run = {"name": "G", "parameters": 1, "depth": 1, "seconds": 1, "diverged": False}
    records = [run | {"seed": seed, "score": score * unit} for seed, score in enumerate([1, 1, 0.9])]
    (row,) = ng.Comparison(records, metric, 0.25).statistics(corrected=False)
    assert row["high"] == pytest.approx(high, abs=1e-3)


@pytest.mark.parametrize("to", ["zero", "mean"])
def test_ablate_silences_a_group_together(to):
    net = ng.Network(nx.DiGraph([*layered([2, 3, 1]).edges, ("h0", "h1")]), seed=0)
    net["h0"].bias = net["h1"].bias = 0.5
    cut, levels = net.copy(), net.predict(X, neurons=["h0", "h1"]).mean(axis=0) * (to == "mean")
    cut["y0"].bias += levels @ [net.graph[h]["y0"]["weight"] for h in ("h0", "h1")]
    cut.remove_neuron(["h0", "h1"])
    rise, alone = cut.evaluate(X, Y) - net.evaluate(X, Y), ng.ablate(net, X, Y, to=to)["h0"]
    rises = ng.ablate(net, X, Y, neurons=[["h0", "h1"], "h0"], to=to)
    assert rises == pytest.approx({("h0", "h1"): rise, "h0": alone}, abs=1e-12)
    assert ng.ablate(net, X, Y, neurons={"pair": ["h0", "h1"]}, to=to) == {"pair": rises["h0", "h1"]}
    with pytest.raises(ng.OptionError, match="not the outputs"):
        ng.ablate(net, X, Y, neurons=[["h0", "y0"]])


def test_ablate_gives_the_fall_in_a_metric():
    net = ng.Network(layered([2, 3, 3]), output_activation="softmax", seed=0)
    net.fit(X, THREE, epochs=50)
    cut = net.copy()
    cut.remove_neuron("h0")
    before, after = (np.mean(each.predict(X).argmax(axis=1) == THREE) for each in (net, cut))
    assert ng.ablate(net, X, THREE, metric="accuracy")["h0"] == before - after != 0
    assert ng.ablate(net, X, THREE, metric="neg_log_loss") == pytest.approx(ng.ablate(net, X, THREE))
    with pytest.raises(ng.OptionError, match="lower for better"):
        ng.ablate(net, X, THREE, metric=metrics.log_loss)


def test_targets_of_0_and_1_are_numbers_to_a_linear_output():
    net, a = ng.Network([("x", "y", 10.0)]), [0, 1, 0, 1]
    assert ng.ablate(net, a, a, neurons=["x"], metric="neg_mean_squared_error") == {"x": 0.5 - 40.5}
    assert ng.ablate(net, a, a, neurons=["x"], metric="balanced_accuracy") == {"x": 0.5}
