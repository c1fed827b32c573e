"""The kernels give the same bits for a column of class indices as for one-hot targets."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import neurograph as ng
from neurograph.engine.runner import Examples
from neurograph.training import marquardt
from neurograph.training.first_order import FirstOrder
from neurograph.training.job import Job
from neurograph.training.settings import check_settings

EACH_DTYPE = pytest.mark.parametrize("dtype", ["float32", "float64"])
EACH_LOSS = pytest.mark.parametrize("loss", ["cross_entropy", "squared"])


def build_classifier(dtype, loss, class_count):
    topology = ng.topology.layered([3, 4, class_count])
    return ng.Network(topology, output_activation="softmax", loss=loss, dtype=dtype, seed=0)


def create_examples(dtype, row_count, class_count):
    """Return the same weighted examples with class indices and with one-hot targets. Every fourth label is missing."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(row_count, 3)).astype(dtype)
    weight = rng.uniform(0.5, 2, row_count).astype(dtype)
    labels = rng.integers(class_count, size=row_count)
    labels[0] = class_count - 1
    indices = labels[:, None].astype(dtype)
    one_hot = np.eye(class_count, dtype=dtype)[labels]
    indices[1::4] = np.nan
    one_hot[1::4] = np.nan
    return Examples(X, indices, weight), Examples(X, one_hot, weight)


@EACH_DTYPE
@EACH_LOSS
@pytest.mark.parametrize("row_count", [2, 131])
@pytest.mark.parametrize("class_count", [2, 19])
def test_error_and_gradient_match_one_hot(dtype, loss, row_count, class_count):
    model = build_classifier(dtype, loss, class_count)._model
    runner = model.plan.runner
    results = []
    for examples in create_examples(dtype, row_count, class_count):
        descent = np.zeros_like(model.values)
        results.append([runner.mean_error(model.values, examples, descent), *descent])
    assert np.isfinite(results).all()
    assert_array_equal(*results)


@EACH_DTYPE
@EACH_LOSS
@pytest.mark.parametrize("row", [0, 1], ids=["labelled", "missing"])
def test_inspect_matches_one_hot(dtype, loss, row):
    model = build_classifier(dtype, loss, 5)._model
    indexed, one_hot = (examples.take(slice(row, row + 1)) for examples in create_examples(dtype, 2, 5))
    work, descent, error = model.plan.runner.inspect(model.values, indexed)
    expected_work, expected_descent, expected_error = model.plan.runner.inspect(model.values, one_hot)
    assert_array_equal(work.target.array.T, one_hot.Y)
    assert_array_equal(work.delta.array, expected_work.delta.array)
    assert_array_equal(descent, expected_descent)
    assert error == expected_error


def train_on_examples(dtype, loss, examples, optimizer, batch_size):
    """Return the parameters after three epochs."""
    net = build_classifier(dtype, loss, 9)
    initial_parameters = net.parameters.copy()
    model = net._model
    settings = check_settings(
        optimizer,
        batch_size,
        reduction="mean",
        shuffle=True,
        target_loss=None,
        l1=0,
        l2=0,
        dropout=0,
        standardize=False,
    )
    job = Job(model.plan, model.graph.store, model.training, examples, settings, 0)
    if isinstance(optimizer, ng.LevenbergMarquardt):
        marquardt.run(job, 3, lambda losses: False)
    else:
        FirstOrder(job, optimizer).run(3, False, lambda losses: False)
    assert (net.parameters != initial_parameters).all()
    return net.parameters


@EACH_DTYPE
@pytest.mark.parametrize(
    ("loss", "optimizer", "batch_size"),
    [
        ("cross_entropy", ng.SGD(0.1), 1),
        ("cross_entropy", ng.Adam(), 32),
        ("cross_entropy", ng.Adam(), None),
        ("squared", ng.LevenbergMarquardt(), None),
    ],
)
def test_training_matches_one_hot(dtype, loss, optimizer, batch_size):
    indexed, one_hot = create_examples(dtype, 131, 9)
    expected = train_on_examples(dtype, loss, one_hot, optimizer, batch_size)
    assert_array_equal(train_on_examples(dtype, loss, indexed, optimizer, batch_size), expected)
