"""How a fit ends: early stopping across edits, callbacks' results, interruption and divergence."""

import io
import itertools

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import neurograph as ng
from neurograph.topology import erdos_renyi, layered
from tests.samples import linear, snapshot

RNG = np.random.default_rng(0)
X, VALIDATION_X = RNG.normal(size=(2, 30, 4))
Y, VALIDATION_Y = (inputs[:, 0] + RNG.normal(size=30) for inputs in (X, VALIDATION_X))
OVERFITTING = {"validation": (VALIDATION_X, VALIDATION_Y), "optimizer": ng.Adam(0.03), "epochs": 300, "patience": 12}


def create_network():
    return ng.Network(erdos_renyi(4, 12, 1, edges=60, seed=0), seed=0)


def lower_temperatures(net, history):
    for h in net.hidden:
        net[h].temperature *= 0.9


def freeze_next_edge(net, history):
    next(edge for edge in net.graph.edges.values() if not edge.get("frozen"))["frozen"] = True


def split_first_edge(net, history):
    ng.split_edge(net, *next(iter(net.graph.edges)))


def remove_neuron_and_change_loss(net, history):
    if history.stopped:
        net.remove_neuron(net.hidden[0])
        net.graph.graph["loss"] = "huber"


@pytest.mark.parametrize(
    "edit",
    [lower_temperatures, freeze_next_edge, split_first_edge, remove_neuron_and_change_loss, ng.Rewiring(0.3, every=5)],
)
def test_best_network_returns_despite_edits(edit):
    net = create_network()
    G = net.graph
    graphs = []
    history = net.fit(X, Y, callbacks=[lambda net, _: graphs.append(net.graph.copy()), edit], **OVERFITTING)
    assert history.best_epoch == np.argmin(history.validation_loss) == len(history.loss) - 13
    assert net.evaluate(VALIDATION_X, VALIDATION_Y) == min(history.validation_loss)
    assert net.graph is G
    assert dict(G.nodes(data=True)) == dict(graphs[history.best_epoch].nodes(data=True))
    assert list(G.edges(data=True)) == list(graphs[history.best_epoch].edges(data=True))
    assert net.fit(X, Y, epochs=1, optimizer=ng.Adam(0.03)).loss[0] < 1


def test_restoring_keeps_the_users_own_attributes():
    def record_epoch(net, history):
        net.graph.nodes["h0"]["epoch_count"] = len(history.loss)

    net = create_network()
    history = net.fit(X, Y, callbacks=[lower_temperatures, record_epoch], **OVERFITTING)
    assert net.graph.nodes["h0"]["epoch_count"] == len(history.loss)


@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_interrupted_fit_restores_the_best_network(error):
    validation_losses = []

    def raise_error(net, history):
        validation_losses[:] = history.validation_loss
        if len(history.loss) > history.best_epoch + 8:
            net.connect(net.hidden[0], net.outputs, frozen=True)
            raise error

    net = create_network()
    with pytest.raises(error):
        net.fit(X, Y, callbacks=raise_error, **OVERFITTING)
    assert net.evaluate(VALIDATION_X, VALIDATION_Y) == min(validation_losses) < validation_losses[-1]


@pytest.mark.parametrize(
    ("result", "epoch_count"),
    [(io.StringIO().write("…"), 5), ("done", 5), ([1], 5), (np.ones(2), 5), (None, 5), (True, 1), (np.True_, 1)],
)
def test_only_true_stops_a_fit(result, epoch_count):
    assert len(create_network().fit(X, Y, epochs=5, callbacks=lambda net, history: result).loss) == epoch_count


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"batch_size": 1, "epochs": 1},
        {"callbacks": lower_temperatures},
        {"patience": 9},
        {"patience": 9, "validation": 0.2},
    ],
)
def test_finite_blow_up_raises_and_restores_the_network(options):
    net = ng.Network(layered([4, 2, 1], shortcuts=True), seed=0)
    before = net.parameters
    with pytest.raises(ng.DivergenceError, match=r"loss went from .* to .*e\+\d+"):
        net.fit(X, Y, **{"optimizer": ng.SGD(3), "epochs": 30} | options)
    assert_array_equal(net.parameters, before)


def test_blow_up_across_one_epoch_fits_raises():
    net = ng.Network(layered([4, 1]), seed=0)
    with pytest.raises(ng.DivergenceError):
        all(net.fit(X, Y, optimizer=ng.SGD(3), epochs=1) for _ in itertools.repeat(None, 30))
    assert net.evaluate(X, Y) < 1e6


def test_large_loss_that_falls_is_no_divergence():
    history = linear([("x", "y", 1e4)]).fit(X[:, 0], Y, epochs=5)
    assert history.loss[0] > history.loss[-1] > 1e6


@pytest.mark.parametrize(("dtype", "rate"), [("float32", 1e25), ("float64", 1e200)])
def test_overflow_in_the_last_update_raises(dtype, rate):
    net = linear([("x", "h", 1), ("h", "y", 1)], dtype=dtype)
    with pytest.raises(ng.DivergenceError):
        net.fit([1], [2], optimizer=ng.SGD(rate), epochs=1)
    assert net.predict(1) == 1


def test_output_that_no_input_reaches_is_refused():
    net = ng.Network([("a", "y"), ("constant", "z")], inputs=["a"], outputs=["y", "z"])
    before = snapshot(net)
    with pytest.raises(ng.TopologyError, match="No path leads from an input to the output 'z'"):
        net.fit([1, 2], [[1, 2], [3, 4]])
    assert snapshot(net) == before


def test_softmax_may_have_one_reference_class():
    net = ng.Network(inputs=["x"], outputs=["reference", "other"], output_activation="softmax", seed=0)
    net.connect("x", "other")
    net.fit([-1, 1], ["reference", "other"])
    assert net.predict([-1, 1]).argmax(axis=1).tolist() == [0, 1]
