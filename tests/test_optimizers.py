"""The whole-set optimisers, and the options of SGD and Adam."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import nnls
from sklearn.linear_model import ElasticNet

import neurograph as ng
from tests import oracle
from tests.samples import XOR_X, XOR_Y, data_for, linear, small, snapshot

SEARCHERS = pytest.mark.parametrize("optimizer", [ng.LBFGS(), ng.LevenbergMarquardt()], ids=["lbfgs", "lm"])
WHOLE_SET = pytest.mark.parametrize(
    "optimizer", [ng.Rprop(), ng.LBFGS(), ng.LevenbergMarquardt()], ids=["rprop", "lbfgs", "lm"]
)


@pytest.mark.parametrize("adam", [False, True])
@pytest.mark.parametrize("nesterov", [False, True])
def test_the_options_follow_their_formulas(adam, nesterov):
    net = small()
    X, Y = data_for(net, 9)
    G, names, w = net.graph.copy(), net.parameter_names, net.parameters
    is_weight, m, v, clipped = np.array([name[0] == "weight" for name in names]), 0, 0, set()
    for t in range(1, 31):
        for name, value in zip(names, w, strict=True):
            (G.edges[name[1:]] if name[0] == "weight" else G.nodes[name[1]])[name[0]] = value
        gradient, rate = oracle.batch(G, X, Y)[2], 0.1 / t**0.5
        g = np.array([gradient[name] for name in names]) + is_weight * (0.02 * w + 0.01 * np.sign(w))
        clipped.add(np.linalg.norm(g) > 0.8)
        g *= min(1, 0.8 / (np.linalg.norm(g) + 1e-6))
        if adam:
            m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g
            mean = 0.9 * m / (1 - 0.9 ** (t + 1)) + 0.1 * g / (1 - 0.9**t) if nesterov else m / (1 - 0.9**t)
            direction = mean / ((v / (1 - 0.999**t)) ** 0.5 + 1e-8)
        else:
            m = 0.7 * m + g
            direction = g + 0.7 * m if nesterov else m
        w = w * (1 - rate * 0.1 * is_weight) - rate * direction
    options = {"nesterov": nesterov, "weight_decay": 0.1, "clip": 0.8} | ({} if adam else {"momentum": 0.7})
    optimizer = (ng.Adam if adam else ng.SGD)(lambda epoch: 0.1 / (epoch + 1) ** 0.5, **options)
    for epochs in 1, 20, 9:
        net.fit(X, Y, optimizer=optimizer, epochs=epochs, l1=0.01, l2=0.02)
    assert clipped == {True, False}
    assert_allclose(net.parameters, w, atol=1e-10)


def test_clipping_counts_a_tie_once():
    net = linear([(x, "y", {"tie": 0, "weight": 0}) for x in "ab"])
    net.fit([1, 2], [100], optimizer=ng.SGD(1, clip=1), epochs=1)
    assert np.linalg.norm(net.parameters) == pytest.approx(1)


def test_a_schedule_starts_again_with_another_kind_of_optimizer():
    net, asked = small(), []
    X, Y = data_for(net, 5)
    for kind in ng.Adam, ng.Adam, ng.SGD:
        net.fit(X, Y, optimizer=kind(lambda epoch: asked.append(epoch) or 0.01), epochs=2)
    assert asked == [0, 1, 2, 3, 0, 1]


def test_ten_fits_of_rprop_are_one_of_ten():
    whole, parts = small(), small()
    X, Y = data_for(whole, 50)
    history = whole.fit(X, Y, optimizer=ng.Rprop(), epochs=10)
    assert [parts.fit(X, Y, optimizer=ng.Rprop(), epochs=1).loss[0] for _ in range(10)] == history.loss


def regression(inputs=6, outputs=1, **attributes):
    net = ng.Network(inputs=range(inputs), outputs=[f"y{i}" for i in range(outputs)], seed=0)
    net.connect(net.inputs, net.outputs, **attributes)
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, inputs)) @ rng.normal(size=(inputs, inputs))
    return net, X, X @ rng.normal(size=(inputs, outputs)) + rng.normal(size=(200, outputs))


def test_lm_reaches_a_known_optimum_to_ten_digits():
    teacher = ng.Network(ng.topology.cascade(3, 2, 2), output_activation="tanh", seed=1)
    teacher.connect("y0", "y1")
    X, student = data_for(teacher, 300)[0], teacher.copy()
    student.parameters += np.random.default_rng(0).normal(0, 0.1, len(teacher.parameters))
    history = student.fit(X, teacher.predict(X), optimizer=ng.LevenbergMarquardt())
    assert len(history.loss) < 300
    assert_allclose(student.parameters, teacher.parameters, rtol=0, atol=1e-10)


def test_lm_reaches_weighted_least_squares_to_ten_digits():
    net, X, Y = regression(outputs=2)
    weights, A = np.arange(200) % 4, np.c_[X, np.ones(200)]
    Y[::3, 1] = np.nan
    net.fit(X, Y, optimizer=ng.LevenbergMarquardt(), sample_weight=weights, missing="ignore", standardize=False)
    for h, y in zip(net.outputs, Y.T, strict=True):
        root = np.sqrt(weights) * ~np.isnan(y)
        expected = np.linalg.lstsq(A * root[:, None], np.nan_to_num(y) * root)[0]
        assert_allclose([*(net.graph[x][h]["weight"] for x in net.inputs), net[h].bias], expected, rtol=0, atol=1e-10)


@SEARCHERS
def test_l2_gives_ridge_regression(optimizer):
    net, X, Y = regression()
    net.fit(X, Y, optimizer=optimizer, l2=0.3)
    A = np.c_[X, np.ones(200)]
    assert_allclose(net.parameters, np.linalg.solve(A.T @ A + np.diag([60] * 6 + [0]), A.T @ Y[:, 0]), atol=1e-6)


def test_l1_gives_the_elastic_net_with_its_exact_zeros():
    net, X, Y = regression()
    net.fit(X, Y, optimizer=ng.LBFGS(), l1=1.5, l2=0.5)
    expected = ElasticNet(2, l1_ratio=0.75, tol=1e-12).fit(X, Y[:, 0])
    assert_allclose(net.parameters, [*expected.coef_, expected.intercept_], atol=1e-6)
    assert 0 < np.sum(net.parameters == 0) == np.sum(expected.coef_ == 0)


@SEARCHERS
def test_bounds_give_non_negative_least_squares(optimizer):
    net, X, Y = regression(bounds=(0, None))
    net["y0"].bias_frozen = True
    net.fit(X, Y, optimizer=optimizer)
    expected = nnls(X, Y[:, 0])[0]
    assert 0 < np.sum(expected == 0) < 6
    assert_allclose(net.parameters, expected, atol=1e-6)


def test_lm_solves_two_spirals_with_a_cascade_of_twelve():
    i = np.arange(97)
    spiral = (6.5 * (104 - i) / 104)[:, None] * np.c_[np.sin(i * np.pi / 16), np.cos(i * np.pi / 16)]
    X, y, solved = np.r_[spiral, -spiral], np.repeat([1, -1], 97), 0
    for seed in range(20):
        net = ng.Network(ng.topology.cascade(2, 12, 1), output_activation="tanh", seed=seed)
        net.fit(X, y, optimizer=ng.LevenbergMarquardt(), target_loss=1e-4)
        solved += (np.sign(net.predict(X).ravel()) == y).all()
    assert solved >= 14


@WHOLE_SET
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_softmax_outputs_learn_xor(optimizer, dtype):
    net = ng.Network(ng.topology.layered([2, 8, 2]), output_activation="softmax", loss="squared", dtype=dtype, seed=0)
    history = net.fit(XOR_X, XOR_Y, optimizer=optimizer, target_loss=1e-5)
    assert history.loss[-1] <= 1e-5 < history.loss[-2]
    assert_array_equal(net.predict(XOR_X).argmax(axis=1), XOR_Y)


@WHOLE_SET
def test_history_patience_and_callbacks_mean_the_same(optimizer):
    net = ng.Network(ng.topology.layered([3, 20, 2]), seed=0)
    training, validation = data_for(net, 40), data_for(net, 30, seed=1)
    seen = [net.evaluate(*training)]
    history = net.fit(
        *training,
        optimizer=optimizer,
        validation=validation,
        patience=4,
        callbacks=lambda net, history: seen.append(net.evaluate(*training)),
    )
    assert history.loss == pytest.approx(seen[:-1], rel=1e-12)
    assert history.best_epoch == len(history.loss) - 5
    assert net.evaluate(*validation) == min(history.validation_loss)


@SEARCHERS
def test_a_weight_set_by_a_callback_is_trained_on_from(optimizer):
    net = small()
    X, Y = data_for(net, 40)
    seen = []

    def reset(net, history):
        if len(history.loss) == 2:
            net["y0"].bias = 50
            seen.append(net.evaluate(X, Y))

    assert net.fit(X, Y, optimizer=optimizer, epochs=5, callbacks=reset).loss[2] == pytest.approx(seen[0])


@WHOLE_SET
@pytest.mark.parametrize("frozen", [False, True])
def test_there_may_be_nothing_to_learn(optimizer, frozen):
    net = linear([("x", "y", {"weight": 2, "frozen": frozen})])
    net["y"].bias_frozen = frozen
    assert set(net.fit([1, 2], [2, 4], optimizer=optimizer, epochs=3).loss) == {0}
    assert net.predict(1) == 2


@WHOLE_SET
def test_an_overflow_is_a_divergence(optimizer):
    net = linear([("x", "h", 1e200), ("h", "y", 1e200)])
    with pytest.raises(ng.DivergenceError):
        net.fit([1], [0], optimizer=optimizer)
    assert net.parameters.tolist() == [1e200, 1e200, 0, 0]


def test_lms_memory_does_not_grow_with_the_examples():
    def peak(rows):
        net = ng.Network(ng.topology.cascade(2, 8, 1), seed=0)
        X, Y = data_for(net, rows)
        tracemalloc.start()
        net.fit(X, Y, optimizer=ng.LevenbergMarquardt(), epochs=1)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(40_000)  # enough rows to use threads, so that one-time imports are not measured
    assert peak(400_000) < 1.1 * peak(40_000)


@pytest.mark.parametrize(
    ("make", "optimizer", "options", "message"),
    [
        (small, ng.Rprop(), {"batch_size": 2}, "Rprop works on the whole set"),
        (small, ng.LBFGS(), {"batch_size": 1}, "LBFGS works on the whole set"),
        (small, ng.LevenbergMarquardt(), {"batch_size": 2}, "whole set"),
        (small, ng.LBFGS(), {"dropout": 0.1}, "cannot take dropout"),
        (small, ng.LevenbergMarquardt(), {"l1": 0.1}, "cannot take l1"),
        (lambda: small(loss="huber"), ng.LevenbergMarquardt(), {}, "loss is 'huber'"),
        (lambda: small(output_activation="softmax"), ng.LevenbergMarquardt(), {}, "loss is 'cross_entropy'"),
        (lambda: ng.Network(ng.topology.layered([70, 72])), ng.LevenbergMarquardt(), {}, "up to 5,000.*has 5,112"),
        (small, ng.SGD(lambda epoch: 1 - epoch), {}, r"learning_rate\(2\)"),
        (small, None, {"dropout": 1}, "dropout"),
        (small, None, {"l2": -1}, "l2"),
        (small, None, {"missing": True}, "missing"),
    ],
)
def test_what_cannot_be_served_is_refused(make, optimizer, options, message):
    net = make()
    before = snapshot(net)
    with pytest.raises(ng.OptionError, match=message):
        net.fit(*data_for(net, 5), optimizer=optimizer, **options)
    assert snapshot(net) == before


@pytest.mark.parametrize("batch_size", [1, None])
def test_dropout_silences_hidden_neurons_independently(batch_size):
    # Four constants of 1, 2, 4 and 8 feed the output, so E shows the mean square of the survivors' sum.
    net = linear([("x", "y", 3), *((i, "y", 2**i) for i in range(4))], inputs=["x"], seed=0)
    for i in range(4):
        net[i].bias = 1
    history = net.fit(
        np.ones(50_000), np.full(50_000, 18), optimizer=ng.SGD(0), dropout=0.2, epochs=2, batch_size=batch_size
    )
    variance = (1 + 4 + 16 + 64) * 0.2 / 0.8
    assert history.loss == pytest.approx([variance / 2] * 2, rel=0.03)
    assert history.loss[0] != history.loss[1]
    assert net.predict(1) == 18


def test_a_dropped_neuron_learns_nothing_and_the_rest_are_scaled():
    changes = set()
    for seed in range(20):
        net = linear([("x", "h", 1), ("h", "y", 1)], seed=seed)
        net.fit([1], [10], optimizer=ng.SGD(0.125), dropout=0.5, epochs=1)
        changes.add(tuple(net.parameters - [1, 1, 0, 0]))
    assert changes == {(0, 0, 0, 1.25), (2, 2, 2, 1)}


def test_dropout_resumes_to_the_bit():
    whole, parts = small(), small()
    X, Y = data_for(whole, 50)
    history = whole.fit(X, Y, epochs=4, dropout=0.3)
    assert [parts.fit(X, Y, epochs=1, dropout=0.3).loss[0] for _ in range(4)] == history.loss
