"""Loading results files, those of release 0.2.0 included, and locking them."""

import codecs
import hashlib
import json
import math
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import neurograph as ng
from neurograph.topology import layered

RELEASE_DIRECTORY = Path(__file__).parent / "files" / "release_0_2_0"
EXPECTED = json.loads((RELEASE_DIRECTORY / "expected.json").read_text())
X = np.random.default_rng(0).normal(size=(40, 2))
TOPOLOGIES = {"linear": layered([2, 1]), "hidden": layered([2, 3, 1])}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "study.jsonl"


def run_study(path, topologies=TOPOLOGIES, y=X[:, 0], **options):
    return ng.compare(topologies, X, y, results=path, **{"seeds": 3, "workers": 1, "epochs": 2} | options)


def test_load_equals_study_whatever_order_runs_finished_in(path):
    topologies = dict.fromkeys(["z", 8, ("deep", 0.5), "é\n"], layered([2, 1]))
    study = run_study(path, topologies, X[:, 0] > 0, test=0.3, metric="balanced_accuracy")
    header, *lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join([header, *reversed(lines)]))
    assert ng.Comparison.load(str(path)) == study
    assert (study.metric, study.test) == ("balanced_accuracy", 0.3)
    assert abs(study.test_row_count - 12) <= 2  # each of the two classes may be rounded either way
    assert run_study(path, topologies, X[:, 0] > 0, test=0.3, metric="balanced_accuracy") == study


@pytest.mark.parametrize(
    ("edit", "saved_count"),
    [
        (lambda content: content.replace(b"\n", b"\r\n"), 6),
        (lambda content: codecs.BOM_UTF8 + content, 6),
        (lambda content: content.rstrip(), 6),
        (lambda content: content.replace(b"\n", b"\n\n"), 6),
        (lambda content: content[:-20], 5),
        (lambda content: codecs.BOM_UTF8 + (content[:-20] + b"\n").replace(b"\n", b"\r\n"), 5),
        (lambda content: content + bytes(100), 6),
    ],
    ids=["CRLF", "BOM", "no final newline", "blank lines", "truncated", "truncated and resaved", "zero-filled"],
)
def test_resaved_or_truncated_file_loads_and_resumes(path, edit, saved_count):
    saved_records = run_study(path).records[:saved_count]
    path.write_bytes(content := edit(path.read_bytes()))
    assert ng.Comparison.load(path).records == saved_records
    assert path.read_bytes() == content
    resumed = run_study(path, seeds=4)
    assert all(record in resumed.records for record in saved_records)
    assert ng.Comparison.load(path) == resumed


def test_interrupted_study_pairs_common_seeds(path):
    scores = np.array([run["score"] for run in run_study(path).records]).reshape(2, 3)
    path.write_bytes(path.read_bytes()[:-20])
    study = ng.Comparison.load(path)
    (row,) = (row for row in study.statistics("hidden") if row["name"] == "linear")
    assert row["difference"] == pytest.approx((scores[0, :2] - scores[1, :2]).mean())
    assert "over 2 to 3 seeds" in study.summary()
    study.plot("hidden")


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda lines: [], "not a results file"),
        (lambda lines: [b"\x80\x04K"], "not a results file"),
        (lambda lines: lines[:1], "no finished run"),
        (lambda lines: [lines[0].replace(b'"version": 2', b'"version": 3')], "version 3"),
        (lambda lines: [lines[0].replace(b'"test": 0.25', b'"test": 1.0'), *lines[1:]], "Line 1"),
        (lambda lines: [*lines[:2], lines[2][:30], *lines[3:]], "Line 3"),
    ],
)
def test_load_rejects_invalid_file(path, edit, message):
    run_study(path)
    path.write_bytes(b"\n".join(edit(path.read_bytes().splitlines())))
    with pytest.raises(ng.FormatError, match=message):
        ng.Comparison.load(path)


@pytest.mark.parametrize(
    ("name", "metric", "test"),
    [("regression", "R²", 0.25), ("classification", "accuracy", 0.3), ("scorer", "neg_log_loss", 0.25)],
)
def test_version_1_file_loads_but_does_not_resume(path, name, metric, test):
    path.write_bytes(content := (RELEASE_DIRECTORY / f"{name}.jsonl").read_bytes())
    study = ng.Comparison.load(path)
    assert study == ng.Comparison(EXPECTED[name], metric, test)
    assert metric in study.summary()
    with pytest.raises(ng.FormatError, match=r"0\.2\.0.*not be comparable.*Comparison\.load"):
        run_study(path)
    assert path.read_bytes() == content


def test_version_1_file_with_unrecoverable_header_loads(path):
    header, *lines = (RELEASE_DIRECTORY / "regression.jsonl").read_text().splitlines()
    header = json.loads(header)
    header["settings"] |= dict.fromkeys(["metric", "test"], hashlib.sha256(b"unknown").hexdigest()[:20])
    path.write_text("\n".join([json.dumps(header), *lines, *lines]))
    study = ng.Comparison.load(path)
    assert (study.records, study.metric) == (EXPECTED["regression"], "score")
    assert math.isnan(study.test)
    assert math.isfinite(study.statistics()[1]["difference_low"])


def test_released_pickle_equals_loaded_file():
    study = pickle.loads((RELEASE_DIRECTORY / "study.pickle").read_bytes())
    assert study == ng.Comparison.load(RELEASE_DIRECTORY / "regression.jsonl")
    assert "over 3 seeds" in study.summary()


def test_second_writer_in_another_thread_is_rejected(path):
    def create_topology(seed):
        if seed == 2:
            alias = path.with_name("alias.jsonl")
            os.link(path, alias)
            with ThreadPoolExecutor(1) as pool, pytest.raises(ng.OptionError, match="locked by another running study"):
                pool.submit(run_study, alias).result()
            alias.unlink()
            assert len(ng.Comparison.load(path).records) == 2
        return layered([2, 1])

    study = run_study(path, {"linear": create_topology})
    assert run_study(path, {"linear": layered([2, 1])}) == study
    assert list(path.parent.iterdir()) == [path]


LOCK_HOLDER_SCRIPT = """
import os, sys
from neurograph.experiment.results_file import Header, open_results

with open_results(sys.argv[1], Header("R²", 0.25, 10, {})):
    if not hasattr(os, "fork") or not os.fork():  # the child outlives its parent, as a forked worker may
        print("locked", flush=True)
    sys.stdin.read()
    os._exit(0)
"""


def test_lock_of_another_process_is_released_when_it_is_killed(path):
    command = [sys.executable, "-c", LOCK_HOLDER_SCRIPT, path]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=Path(ng.__file__).parents[1], text=True, **pipes) as holder:
        assert holder.stdout.readline() == "locked\n"
        with pytest.raises(ng.OptionError, match="locked"):
            run_study(path)
        holder.kill()
        holder.wait()
        assert len(run_study(path).records) == 6
    assert list(path.parent.iterdir()) == [path]
