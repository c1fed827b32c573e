"""The ranking, intervals and stars of a comparison, and how it displays names."""

import io
import math
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import stats

import neurograph as ng
from neurograph.topology import layered


def create_study(scores, metric="R²", test_row_count=None):
    """Return a study with the given scores by name, where NaN is a diverged run."""
    sizes = {"parameters": 1, "depth": 1, "seconds": 1.0}
    records = [
        {"name": name, "seed": seed, "score": score, "diverged": math.isnan(score), **sizes}
        for name, values in scores.items()
        for seed, score in enumerate(values)
    ]
    return ng.Comparison(records, metric, 0.25, test_row_count)


def get_row(study, name, baseline=None, **options):
    return next(row for row in study.statistics(baseline, **options) if row["name"] == name)


@pytest.mark.parametrize("metric", ["R²", "accuracy"])
@pytest.mark.parametrize("seed_count", [3, 10])
@pytest.mark.parametrize("topology_count", [2, 6, 40])
def test_false_positive_rate_is_at_most_five_percent(topology_count, seed_count, metric):
    rng = np.random.default_rng(0)
    study_count = 200 if topology_count < 40 else 60
    false_positive_count = 0
    for _ in range(study_count):
        expected_scores = 0.7 + 0.05 * rng.normal(size=seed_count)  # a split is easy or hard for every topology
        shape = (topology_count, seed_count)
        if metric == "accuracy":
            scores = rng.binomial(20, expected_scores, shape) / 20
        else:
            scores = rng.normal(expected_scores, 0.03, shape)
        false_positive_count += "*" in create_study(dict(enumerate(scores)), metric).summary()
    assert false_positive_count <= 0.05 * study_count


def test_hidden_layer_is_significantly_better_on_sine():
    X = np.linspace(-np.pi, np.pi, 100)
    study = ng.compare({"linear": layered([1, 1]), "hidden": layered([1, 8, 1])}, X, np.sin(X), workers=1)
    assert [(row["name"], row["significant"]) for row in study.statistics()] == [("hidden", False), ("linear", True)]
    assert study.summary().count("*") == study.summary("linear").count("*") == 1


def test_default_intervals_match_bonferroni_and_nadeau_bengio():
    scores = np.random.default_rng(0).normal(0.3, 0.02, (4, 7))
    study = create_study(dict(enumerate(scores)))
    row = get_row(study, 1, baseline=2, confidence=0.9)
    overlap_factor = math.sqrt(1 + 7 * 25 / 75)
    differences = scores[1] - scores[2]
    expected = stats.t.interval(1 - 0.1 / 6, 6, differences.mean(), stats.sem(differences) * overlap_factor)
    assert (row["difference_low"], row["difference_high"]) == pytest.approx(expected)
    expected = stats.t.interval(1 - 0.1 / 4, 6, scores[1].mean(), stats.sem(scores[1]) * overlap_factor)
    assert (row["low"], row["high"]) == pytest.approx(expected)
    assert study.statistics() == study.statistics(corrected=True) == study.statistics(scores.mean(axis=1).argmax())

    error_bars = study.plot(2, confidence=0.9).containers
    segment = error_bars[[each["name"] for each in study.statistics()].index(1)].lines[2][0].get_segments()[0]
    assert list(segment[:, 0]) == pytest.approx([row["difference_low"], row["difference_high"]])


@pytest.mark.parametrize("test_row_count", [50, None])
@pytest.mark.parametrize(
    "scores",
    [
        {"a": [0.9, 0.9, 0.9], "b": [0.88, 0.88, 0.88]},
        {"a": [0.9, 0.92, 0.96], "b": [0.88, 0.9, 0.94]},
        {"a": [1.0, 1.0, 1.0], "b": [1.0, 1.0, 1.0]},
    ],
)
def test_tied_accuracies_have_nonzero_interval_width(scores, test_row_count):
    row = get_row(create_study(scores, "accuracy", test_row_count), "b")
    assert row["high"] - row["low"] > 1 / 50
    assert row["difference_low"] < -1 / 50 < 1 / 50 < row["difference_high"]


def test_large_tied_difference_in_accuracy_is_significant():
    assert get_row(create_study({"a": [1.0] * 10, "b": [0.5] * 10}, "accuracy", 50), "b")["significant"]


def test_ties_in_other_metrics_are_not_significant():
    row = get_row(create_study({"a": [90, 92, 96], "b": [88, 90, 94]}, "score"), "b")
    assert row["difference_low"] < 0 < row["difference_high"]
    row = get_row(create_study({"a": [90] * 3, "b": [88] * 3}, "score"), "b")
    assert math.isnan(row["difference_low"])
    assert not row["significant"]


def test_narrow_interval_is_printed_with_distinct_ends():
    summary = create_study({"a": [0.5, 0.500001, 0.500002]}).summary(corrected=False)
    assert "0.4999985 to 0.5000035" in summary


@pytest.mark.parametrize(("metric", "offset"), [("R²", 0), ("accuracy", 0), ("neg_log_loss", -1)])
@pytest.mark.parametrize("failure_count", [1, 8, 10])
def test_diverged_runs_lower_rank(metric, offset, failure_count):
    stable = np.linspace(0.89, 0.91, 10) + offset
    unstable = np.where(np.arange(10) < failure_count, math.nan, stable + 0.05)
    study = create_study({"unstable": unstable, "stable": stable}, metric)
    first, last = study.statistics()
    assert (first["name"], last["diverged"]) == ("stable", failure_count)
    if failure_count > 1:
        assert last["mean"] < first["mean"]
        assert last["difference"] < 0
        assert last["difference_low"] < 0


def test_diverged_runs_count_in_means_and_plot():
    study = create_study({"unstable": [1.0, math.nan, math.nan, math.nan], "stable": [0.5, 0.6, 0.7, 0.8]})
    assert get_row(study, "unstable")["mean"] == 0.25
    assert "unstable: 3 diverged, each counted as 0.0000." in study.summary()
    (crosses,) = (line for line in study.plot("stable").lines if line.get_marker() == "x")
    assert list(crosses.get_xdata()) == [-0.6, -0.7, -0.8]


@pytest.mark.parametrize("scores", [[math.nan] * 3, [-1e300, 0.5, math.nan], [0.5]])
def test_degenerate_scores_are_summarized_and_plotted(scores):
    study = create_study({"a": scores, "b": scores[::-1]})
    assert "*" not in study.summary()
    study.plot("a")
    study.plot()


@pytest.mark.parametrize(
    ("name", "expected"),
    [("cost $5 to $6", "cost $5 to $6"), ("$^$", "$^$"), ("\x1b[31m\0\n\u202e\ud800", r"\x1b[31m\x00\n\u202e\ud800")],
)
def test_names_are_plain_text_in_summary_and_plot(name, expected):
    study = create_study({name: [0.5, 0.6, math.nan], "other": [0.1, 0.3, 0.2]}, metric=name)
    summary = study.summary(name)
    assert summary.count(expected) == 4  # the metric, the baseline, the row and the note
    assert summary.replace("\n", "").isprintable()
    ax = study.plot(name)
    assert f"held-out {expected}, minus that of {expected}" in ax.get_xlabel()
    assert not any(text.get_parse_math() for text in (ax.xaxis.label, *ax.get_yticklabels()))
    ax.figure.savefig(svg := io.BytesIO(), format="svg")
    ElementTree.fromstring(svg.getvalue())


def test_control_characters_are_escaped_in_network_summary_and_trace():
    name = "<b>\x1b\0"
    net = ng.Network([("x", name, 1.0), (name, "y", 1.0)])
    trace = net.trace([1], [2])
    for text in net.summary(), repr(trace), trace._repr_html_(), *map(trace.explain, ["x", name, "y"]):
        assert r"\x1b\x00" in text
        assert text.replace("\n", "").isprintable()
    assert "<b>" not in trace._repr_html_()
