"""What release 0.2.0 saved opens whole. expected.json has the numbers that it computed."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

import neurograph as ng

DIRECTORY = Path(__file__).parent / "files/release_0_2_0"
EXPECTED = json.loads((DIRECTORY / "expected.json").read_text())
TABLE = pd.DataFrame(EXPECTED["X"], columns=["age", "dose"])


def open_file(name):
    path = DIRECTORY / name
    return pickle.loads(path.read_bytes()) if path.suffix == ".pickle" else ng.load(path)


@pytest.mark.parametrize("name", ["network.json", "network.pickle", "network.graphml"])
def test_network_keeps_its_values_and_attributes(name):
    net = open_file(name)
    assert net.parameters.tolist() == EXPECTED["network"]["parameters"]
    assert_allclose(net.predict(TABLE), EXPECTED["network"]["predictions"], rtol=1e-12)
    assert net.graph.edges["x0", "y0"] == {"weight": 0.25, "frozen": True, "colour": "red"}
    assert (net.graph.edges["h0", "y0"]["tie"], net["h2"].temperature) == ("pair", 2)
    assert net.graph.graph["title"] == "dose response"


@pytest.mark.parametrize("name", ["network.json", "network.pickle"])
def test_network_resumes_training_and_checks_its_columns(name):
    net = open_file(name)
    with pytest.raises(ng.DataError, match="in the order 'age', 'dose'"):
        net.predict(TABLE.iloc[:, ::-1])
    assert_allclose(net.fit(TABLE, EXPECTED["y"], epochs=3).loss, EXPECTED["network"]["resumed_loss"], rtol=1e-12)


@pytest.mark.parametrize("name", ["untrained.json", "untrained.pickle"])
def test_untrained_network_predicts(name):
    assert_allclose(open_file(name).predict(TABLE.to_numpy()), EXPECTED["untrained"]["predictions"], rtol=1e-12)


def test_named_inputs_that_were_fitted_by_position_still_take_their_table():
    assert_allclose(open_file("positional.pickle").predict(TABLE), EXPECTED["positional"]["predictions"], rtol=1e-12)


def test_estimators_predict_and_refit():
    classifier = open_file("classifier.pickle")
    assert_allclose(classifier.predict_proba(TABLE), EXPECTED["classifier"]["probabilities"], rtol=1e-12)
    assert classifier.predict(TABLE).tolist() == EXPECTED["classifier"]["labels"]
    assert classifier.n_iter_ == 50
    regressor = open_file("regressor.pickle")
    assert_allclose(regressor.predict(TABLE), EXPECTED["regressor"]["predictions"], rtol=1e-12)
    assert_allclose(clone(regressor).fit(TABLE, EXPECTED["y"]).predict(TABLE), regressor.predict(TABLE), rtol=1e-9)
    assert np.isfinite(classifier.fit(TABLE, EXPECTED["classes"]).history_.loss).all()
