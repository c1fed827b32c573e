"""`fit`: its rules, its options, and what it does with none."""

import io
import itertools
import sys
from collections import Counter, defaultdict

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import neurograph as ng
from neurograph.training import loop_setup, progress
from tests import oracle
from tests.samples import XOR_X, XOR_Y, data_for, linear, networks, small, snapshot

OPTIMIZERS = [ng.SGD(0.02), ng.SGD(0.02, momentum=0.7), ng.Adam(0.01, beta1=0.8, beta2=0.9, epsilon=1e-4)]
EACH_OPTIMIZER = pytest.mark.parametrize("optimizer", OPTIMIZERS, ids=["sgd", "momentum", "adam"])


def textbook_rule(optimizer):
    m, v, steps = defaultdict(float), defaultdict(float), Counter()

    def sgd(name, g):
        m[name] = optimizer.momentum * m[name] - optimizer.learning_rate * g
        return m[name]

    def adam(name, g):
        b1, b2 = optimizer.beta1, optimizer.beta2
        steps[name] += 1
        m[name], v[name] = b1 * m[name] + (1 - b1) * g, b2 * v[name] + (1 - b2) * g * g
        mean, square = m[name] / (1 - b1 ** steps[name]), v[name] / (1 - b2 ** steps[name])
        return -optimizer.learning_rate * mean / (square**0.5 + optimizer.epsilon)

    return sgd if isinstance(optimizer, ng.SGD) else adam


@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-10), ("float32", 1e-3)])
@settings(max_examples=80)
@given(st.data(), st.sampled_from(OPTIMIZERS), st.sampled_from([1, 2, 3, 5, 8, 9, 16, 17, 32, 33, 65, None]))
def test_fit_follows_the_textbook_rule(dtype, tolerance, data, optimizer, batch_size):
    net = data.draw(networks(dtype))
    for h in net.outputs:  # fit refuses an output that no input reaches
        if nx.ancestors(net.graph, h).isdisjoint(net.inputs):
            net.connect(net.inputs[0], h, weight=0.5)
    X, Y = data_for(net, 2 * (batch_size or 20) + 1)
    G, rule = net.graph.copy(), textbook_rule(optimizer)
    losses = [oracle.train(G, X, Y, batch_size or len(X), rule) for _ in range(2)]
    history = net.fit(X, Y, optimizer=optimizer, epochs=2, batch_size=batch_size, shuffle=False)
    assert_allclose(history.loss, losses, rtol=tolerance)
    assert_allclose(net.parameters, oracle.values(G, net.parameter_names), rtol=tolerance, atol=tolerance)


def test_the_sum_is_mitchells_batch_rule():
    net = small()
    X, Y = data_for(net, 7)
    expected = net.parameters + sum(net.trace(x, t).updates(0.1).vector for x, t in zip(X, Y, strict=True))
    net.fit(X, Y, optimizer=ng.SGD(0.1), batch_size=None, reduction="sum", epochs=1)
    assert_allclose(net.parameters, expected, atol=1e-14)


def test_each_epoch_presents_every_example_once_and_every_order_is_as_likely():
    # At rate ½ the bias moves halfway to each target, so an epoch's order can be read from where it ends.
    net, orders = linear([("x", "y", 0)], seed=0), Counter()
    targets = [1, 16, 256]

    def note(net, history):
        orders[net["y"].bias] += 1
        net["y"].bias = 0

    net.fit([0, 0, 0], targets, optimizer=ng.SGD(0.5), batch_size=1, epochs=3000, callbacks=note)
    assert set(orders) == {a / 8 + b / 4 + c / 2 for a, b, c in itertools.permutations(targets)}
    assert all(abs(count - 500) < 4 * (3000 * 5 / 36) ** 0.5 for count in orders.values())


@EACH_OPTIMIZER
@pytest.mark.parametrize("validation", [None, 0.25])
def test_ten_fits_of_one_epoch_are_one_of_ten(optimizer, validation):
    whole, parts = small(), small()
    X, Y = data_for(whole, 50)
    options = {"optimizer": optimizer, "batch_size": 8, "validation": validation}
    history = whole.fit(X, Y, epochs=10, **options)
    assert [parts.fit(X, Y, epochs=1, **options).loss[0] for _ in range(10)] == history.loss
    assert_array_equal(parts.parameters, whole.parameters)


@pytest.mark.parametrize("batch_size", [1, 40, None])
def test_pausing_after_every_tile_changes_nothing(monkeypatch, batch_size):
    straight, paused = small(), small()
    X, Y = data_for(straight, 100)
    history = straight.fit(X, Y, epochs=3, batch_size=batch_size)
    monkeypatch.setattr(loop_setup, "WORK_PER_CALL", 1)
    assert paused.fit(X, Y, epochs=3, batch_size=batch_size) == history
    assert_array_equal(paused.parameters, straight.parameters)


@EACH_OPTIMIZER
def test_running_values_follow_each_edge_through_edits(optimizer):
    net = small()
    X, Y = data_for(net, 6)
    G, rule = net.graph.copy(), textbook_rule(optimizer)

    def train_both(epochs):
        net.fit(X, Y, optimizer=optimizer, epochs=epochs)
        for _ in range(epochs):
            oracle.train(G, X, Y, len(X), rule)

    train_both(20)
    for graph in net.graph, G:
        graph.remove_edge("x0", "h0")
        graph.add_edge("h3", "h0", weight=0.5, frozen=True)  # renumbers the neurons
        graph.edges["x1", "h1"]["frozen"] = graph.nodes["h2"]["bias_frozen"] = True
    frozen = net.graph.edges["x1", "h1"]["weight"], net["h2"].bias
    train_both(100)
    assert not net.graph.has_edge("x0", "h0")
    assert (net.graph.edges["x1", "h1"]["weight"], net["h2"].bias) == frozen
    assert_allclose(net.parameters, oracle.values(G, net.parameter_names), atol=1e-9)


def test_another_kind_of_optimizer_starts_afresh():
    net = small()
    X, Y = data_for(net, 6)
    for optimizer in [*OPTIMIZERS, *OPTIMIZERS[1::-1], OPTIMIZERS[2]]:
        fresh = ng.Network(net.graph)
        for each in net, fresh:
            each.fit(X, Y, optimizer=optimizer, epochs=3)
        assert_array_equal(net.parameters, fresh.parameters)


def test_an_edge_of_weight_zero_learns():
    net = linear([("x", "y", 0)])
    net.fit([-1, 1], [-2, 2], optimizer=ng.SGD(0.5), epochs=60)
    assert net.graph.edges["x", "y"]["weight"] == pytest.approx(2)


@pytest.mark.parametrize("optimizer", [ng.Adam(), ng.SGD(0.1, momentum=0.9)])
def test_running_values_never_turn_subnormal(optimizer):
    net = ng.Network([("x", "h", 1), ("h", "y", 1)], hidden_activation="relu", dtype="float32")
    net.fit([1], [2], optimizer=optimizer, epochs=1)
    net["h"].bias = -100
    net.fit([1], [0], optimizer=optimizer, epochs=120_000)
    memory = abs(net.graph.store.memory)
    assert not ((memory > 0) & (memory < np.finfo("float32").tiny)).any()


def test_target_loss_stops_at_the_first_epoch_that_meets_it():
    history = linear([("x", "y", 0)]).fit([1], [2], optimizer=ng.SGD(0.25), target_loss=0.125)
    assert history.loss == [2, 0.5, 0.125]


def overfitting():
    net = ng.Network(ng.topology.layered([3, 20, 2]), seed=0)
    return net, data_for(net, 20), data_for(net, 30, seed=1)


def test_patience_stops_early_and_brings_the_best_weights_back():
    net, training, validation = overfitting()
    history = net.fit(*training, optimizer=ng.Adam(0.02), validation=validation, patience=7)
    assert history.best_epoch == np.argmin(history.validation_loss) == len(history.loss) - 8
    assert net.evaluate(*validation) == min(history.validation_loss)


def test_without_patience_the_last_weights_stay():
    net, training, validation = overfitting()
    history = net.fit(*training, optimizer=ng.Adam(0.02), validation=validation, epochs=300)
    assert net.evaluate(*validation) == history.validation_loss[-1] > history.validation_loss[history.best_epoch]


def test_patience_without_validation_watches_the_training_loss():
    assert len(linear([("x", "y", 0)]).fit([1], [2], optimizer=ng.SGD(0), patience=3).loss) == 4


def test_a_validation_fraction_holds_the_same_rows_out_every_time():
    net = ng.Network([(i, "y", 0) for i in range(20)], seed=0)
    for each in net, net.copy(seed=1), net:
        each.fit(np.eye(20), np.ones(20), validation=0.25, epochs=2)
        assert_array_equal(each.parameters == 0, net.parameters == 0)
    assert np.sum(net.parameters == 0) == 5


def test_callbacks_run_after_each_epoch_and_can_stop():
    net, seen = small(), []
    callbacks = [
        lambda net, history: len(history.loss) == 3,
        lambda net, history: seen.append((net, len(history.loss))),
    ]
    assert len(net.fit(*data_for(net, 5), callbacks=callbacks).loss) == 3
    assert seen == [(net, 1), (net, 2), (net, 3)]


def test_an_edit_in_a_callback_is_like_one_between_fits():
    def edit(net):
        net.remove_neuron("h0")
        net.connect("h2", "h1")

    during, between = small(), small()
    X, Y = data_for(during, 50)
    during.fit(X, Y, epochs=6, callbacks=lambda net, history: len(history.loss) == 3 and edit(net))
    between.fit(X, Y, epochs=3)
    edit(between)
    between.fit(X, Y, epochs=3)
    assert_array_equal(during.parameters, between.parameters)


def test_early_stopping_keeps_a_callbacks_edit():
    net, training, validation = overfitting()

    def lesion(net, history):
        if len(history.loss) == 30:
            net.remove_neuron(net.hidden[:15])

    history = net.fit(*training, validation=validation, patience=60, callbacks=lesion)
    assert len(net.hidden) == 5
    assert net.evaluate(*validation) == history.validation_loss[history.best_epoch] == min(history.validation_loss[30:])


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_divergence_is_named_and_undone(dtype):
    net = small(dtype=dtype)
    X, Y = data_for(net, 20)
    before = net.parameters
    with pytest.raises(ng.DivergenceError, match=r"epoch \d+.*learning rate"):
        net.fit(X, Y, optimizer=ng.SGD(1e6, momentum=0.5))
    assert_array_equal(net.parameters, before)
    net.standardize(X)
    history = net.fit(X, Y, optimizer=ng.SGD(0.05, momentum=0.5), epochs=50)
    assert history.loss[-1] < history.loss[0]


def test_a_late_divergence_keeps_what_was_learned():
    net = linear([("x", "y", 0)])

    def spoil(net, history):
        if len(history.loss) == 20:
            net["y"].bias = 1e200

    with pytest.raises(ng.DivergenceError, match="epoch 21"):
        net.fit([-1, 1], [-2, 2], optimizer=ng.SGD(0.5), callbacks=spoil)
    assert net.parameters == pytest.approx([2, 0], abs=1e-5)


@pytest.mark.parametrize(
    "options",
    [
        {"epochs": -1},
        {"epochs": 2.5},
        {"batch_size": 0},
        {"batch_size": "all"},
        {"optimizer": "adam"},
        {"optimizer": ng.Adam},
        {"reduction": "max"},
        {"validation": 1.0},
        {"validation": "yes"},
        {"patience": 0},
        {"target_loss": np.nan},
        {"callbacks": [3]},
    ],
)
def test_a_bad_option_is_named_and_changes_nothing(options):
    net = small()
    before = snapshot(net)
    with pytest.raises(ng.OptionError, match=next(iter(options))):
        net.fit(*data_for(net, 5), **options)
    assert snapshot(net) == before


@pytest.mark.parametrize(
    "make", [lambda: ng.SGD(-1), lambda: ng.SGD(0.1, 1), lambda: ng.Adam("fast"), lambda: ng.Adam(epsilon=0)]
)
def test_a_bad_optimizer_setting_is_refused(make):
    with pytest.raises(ng.OptionError, match="must be a number"):
        make()


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("stream", "long", "wanted", "shown"),
    [
        (Terminal, True, None, True),
        (Terminal, False, None, False),
        (io.StringIO, True, None, False),
        (Terminal, True, False, False),
        (io.StringIO, False, True, True),
    ],
)
def test_the_progress_bar_shows_on_long_runs_in_a_terminal(monkeypatch, stream, long, wanted, shown):
    monkeypatch.setattr(sys, "stderr", stream())
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0 if long else 1000)
    small().fit([1, 2, 3], [0, 1], epochs=5, progress=wanted)
    assert ("5/5" in sys.stderr.getvalue()) if shown else not sys.stderr.getvalue()


@pytest.mark.parametrize("output_activation", ["identity", "sigmoid"])
def test_defaults_learn_xor(output_activation):
    solved = 0
    for seed in range(100):
        net = ng.Network(ng.topology.layered([2, 4, 1]), output_activation=output_activation, seed=seed)
        net.fit(XOR_X, XOR_Y)
        solved += abs(net.predict(XOR_X).ravel() - XOR_Y).max() < 0.2
    assert solved >= 95


@pytest.mark.parametrize("seed", range(3))
def test_defaults_learn_digits(seed):
    X, X_test, y, y_test = train_test_split(*load_digits(return_X_y=True), random_state=seed)
    net = ng.Network(ng.topology.layered([64, 64, 10]), output_activation="softmax", seed=seed)
    net.fit(X, y)
    assert np.mean(net.predict(X_test).argmax(axis=1) == y_test) >= 0.95


@pytest.mark.parametrize("activation", ["tanh", "relu"])
def test_defaults_train_a_small_world_400_deep(activation):
    G = nx.DiGraph(sorted(edge) for edge in nx.watts_strogatz_graph(500, 8, 0.2, seed=1).edges)
    G.add_edges_from(itertools.product("abcd", range(8)))
    G.add_edges_from(itertools.product(range(492, 500), "y"))
    assert nx.dag_longest_path_length(G) >= 400
    net = ng.Network(G, inputs=list("abcd"), outputs=["y"], hidden_activation=activation, seed=0)
    X = np.random.default_rng(0).normal(size=(1500, 4))
    y = np.sin(X[:, 0]) + X[:, 1] * X[:, 2]
    net.fit(X[:1000], y[:1000])
    assert net.evaluate(X[1000:], y[1000:]) < 0.1 * y.var() / 2
