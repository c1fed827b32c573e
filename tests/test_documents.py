"""Every example, docstring and code block in the manual runs."""

import doctest
import importlib.util
import os
import pkgutil
import re
import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pytest

import neurograph as ng

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NO_TORCH = importlib.util.find_spec("torch") is None  # it is not in the test extra
MODULES = [
    module.name
    for module in pkgutil.walk_packages(ng.__path__, "neurograph.")
    if not (NO_TORCH and module.name.endswith("torch_module"))
]
DOCSTRINGS = [
    test
    for name in MODULES
    for test in doctest.DocTestFinder().find(importlib.import_module(name), globs={"ng": ng, "np": np, "nx": nx})
    if test.examples
]
OUTCOMES = {
    "two_spirals": lambda made, out: made["correct"] == len(made["X"]) and plt.imread("two_spirals.png").std() > 0,
    "digits": lambda made, out: float(re.search(r"accuracy: ([\d.]+)%", out)[1]) >= 95,
    "one_step": lambda made, out: "δ_h = " in out and made["net"].evaluate([1, 0.5], [1]) < made["trace"].loss,
    "delta_rule": lambda made, out: np.allclose(made["whole_set"].parameters, made["results"]["least squares"]),
    "evolve_and_tune": lambda made, out: (
        made["imported"] == pytest.approx(-made["winner"].fitness, rel=1e-12)
        and made["tuned"] < made["imported"] / 20
        and made["difference"] < 1e-12
    ),
    "gallery": lambda made, out: sorted(os.listdir("gallery")) == sorted(os.listdir(ROOT / "docs/gallery")),
    "compare_wirings": lambda made, out: (
        len({run["parameters"] for run in made["study"].records}) == 1 and plt.imread("wirings.png").std() > 0
    ),
    "sparse_training": lambda made, out: max(made["errors"]["SET"], made["errors"]["RigL"]) < made["errors"]["fixed"],
    "grow_cascade": lambda made, out: "194 of 194" in out and plt.imread("cascade.png").std() > 0,
    "evolve": lambda made, out: made["test_error"] < made["first_error"] / 10,
    "encoder": lambda made, out: "8 of 8" in out,
    "surrogate": lambda made, out: made["value_error"] < 1e-3 and made["slope_error"] < 1e-2,
    "pathways": lambda made, out: made["score"] > 0.9 and made["signs_kept"] and made["found"] == made["DRIVERS"],
    "convolution": lambda made, out: made["accuracy"]["tied"] > 0.95 > made["accuracy"]["untied"],
    "temperature": lambda made, out: "o(0.5) = 0.993" in out and plt.imread("temperature.png").std() > 0,
}


@pytest.fixture(autouse=True)
def _scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.stem)
def test_example(path, capsys):
    made = runpy.run_path(str(path), run_name="__main__")
    assert OUTCOMES[path.stem](made, capsys.readouterr().out)


@pytest.mark.parametrize("docstring", DOCSTRINGS, ids=lambda test: test.name)
def test_docstring(docstring):
    if NO_TORCH and "import torch" in docstring.docstring:
        pytest.skip("needs torch")
    assert doctest.DocTestRunner().run(docstring).failed == 0


def test_the_reference_has_every_public_name():
    listed = re.findall(r":: neurograph\.([\w.]+)", (ROOT / "docs/reference.rst").read_text(encoding="utf-8"))
    parts = ["plot", "topology", "sklearn"]
    inner = [f"{part}.{name}" for part in parts for name in importlib.import_module(f"neurograph.{part}").__all__]
    assert {*listed, "plot.draw", "plot.layout"} == {*ng.__all__, *inner} - {*parts}


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_page(page, capsys):
    """A `text` block straight after a `python` one is what it prints. A block headed by a path quotes that file."""
    text, namespace = page.read_text(encoding="utf-8"), {}
    for code, printed in re.findall(r"```python\n(.*?)```(?:\n\n```text\n(.*?)```)?", text, re.DOTALL):
        if quoted := re.match(r"# (neurograph/\S+)\n", code):
            source = [line.strip() for line in (ROOT / quoted[1]).read_text(encoding="utf-8").splitlines()]
            assert [line for line in code.splitlines()[1:] if line.strip() not in [*source, "..."]] == []
        elif not (NO_TORCH and "import torch" in code):
            exec(code, namespace)
            assert printed in ("", capsys.readouterr().out)
    links = re.findall(r"\]\((?!http)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []
