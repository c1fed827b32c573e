"""The simulator's view."""

import math
import re

import pytest
from hypothesis import given

import neurograph as ng
from tests.samples import data_for, linear, networks, small


def worked_sides(text, left):
    """The values of the wholly numeric sides of the equation for `left`."""
    equation = re.search(rf"^  {left} = .*(\n   +[=+].*)*", text, re.MULTILINE)[0]
    sides = " ".join(equation.replace("−", "-").replace("·", "*").split()).split("=")
    numeric = [side.replace("±", "") for side in sides if re.fullmatch(r"([-+*/(). \de,±]|clip)+", side)]
    return [eval(side, {"clip": lambda x, limit: max(-limit, min(x, limit))}) for side in numeric]


@given(networks())
def test_the_arithmetic_in_an_explanation_is_right(net):
    (x,), (t,) = data_for(net, 1)
    trace = net.trace(x, t)
    for h in net:
        text = trace.explain(h, digits=15)
        deltas = worked_sides(text, f"δ_{h}")
        assert len(deltas) == 2
        assert deltas == pytest.approx([trace.delta[h]] * 2, abs=1e-9)
        if h not in net.inputs:
            nets = worked_sides(text, f"net_{h}")
            assert nets == pytest.approx([trace.net[h]] * (2 if net[h].predecessors else 1), abs=1e-9)


@pytest.mark.parametrize("loss", ["squared", "huber", "cross_entropy"])
@pytest.mark.parametrize("activation", ["sigmoid", "softmax"])
def test_the_arithmetic_of_the_error_is_right(loss, activation):
    trace = ng.Network([("x", "y", 2.0), ("x", "z", -1.0)], output_activation=activation, loss=loss).trace(
        1, [0.2, 0.8]
    )
    _, (_, worked, _) = trace._explain_error(15)
    code = re.sub(r"ln ([\d.]+)", r"ln(\1)", worked[2:]).translate(
        str.maketrans({"−": "-", "·": "*", "½": ".5", "²": "**2"})
    )
    assert eval(code, {"ln": math.log, "huber": lambda miss: miss**2 / 2}) == pytest.approx(trace.loss, abs=1e-12)


def test_a_learning_rate_turns_the_updates_into_numbers():
    trace = linear([("x", "y", 1)]).trace(2, -1)
    assert trace.explain("y", learning_rate=0.5).endswith("= 0.5·(−3)·2 = −3\n  Δb_y = η·δ_y = 0.5·(−3) = −1.5")
    with pytest.raises(ng.OptionError, match="learning_rate"):
        trace.explain("y", learning_rate=-1)


def test_an_output_that_feeds_another_shows_both_terms():
    net = linear([("x", "y1", {"weight": 2, "frozen": True}), ("y1", "y2", 3)], outputs=["y1", "y2"])
    text = net.trace(1, [0, 0]).explain("y1")
    assert "δ_y1 = (do_y1/dnet_y1)·(t_y1 − o_y1 + Σ_{l∈L} w_{y1→l}·δ_l)" in text
    assert "= 1·(0 − 2 + 3·(−6))" in text
    assert "Δw_{x→y1} = 0, frozen" in text


def test_names_stay_text():
    net = ng.Network([("{o}", ("a", 1)), (("a", 1), "%s")])
    assert "w_{k→('a', 1)}" in net.trace(1, 1).explain(("a", 1))


def test_a_trace_is_a_snapshot():
    net = small()
    trace = net.trace([1, 2, 3], [0, 1])
    before = trace.explain("h0"), repr(trace), trace.updates(1).weight
    net.fit([1, 2, 3], [0, 1], epochs=5)
    net.remove_neuron("h0")
    net.predict([1, 2, 3])
    assert (trace.explain("h0"), repr(trace), trace.updates(1).weight) == before


def test_without_a_target_there_is_only_the_forward_pass():
    trace = small().trace([1, 2, 3])
    assert trace.loss is None
    assert "δ" not in trace.explain("h0") + repr(trace)
    for ask in lambda: trace.delta, lambda: trace.updates(0.1):
        with pytest.raises(ng.DataError, match="no target"):
            ask()


def test_refusals():
    with pytest.raises(ng.DataError, match="one example, but x has 2"):
        small().trace([[1, 2, 3]] * 2)
    with pytest.raises(ng.TopologyError, match="no neuron 'z'"):
        small().trace([1, 2, 3]).explain("z")
