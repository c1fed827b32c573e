"""`history`, `boundary` and `matrix`."""

import tracemalloc
from io import BytesIO

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import neurograph as ng
from neurograph.plot import surfaces
from tests.pictures import complete, key, part

X = np.array([[3.0, 0], [0, 1], [-1, -2]])


def two_inputs(outputs=("y",), **options):
    return ng.Network(ng.topology.layered([["a", "b"], 2, list(outputs)], shortcuts=True), seed=0, **options)


def test_history_has_both_losses_and_marks_the_best_validation_epoch():
    ax = ng.plot.history(ng.History([4, 3, 2, 1], [5, 2, 3, 4], best_epoch=1))
    lines = {line.get_label(): line.get_xydata().tolist() for line in ax.lines}
    assert lines["training"] == [[0, 4], [1, 3], [2, 2], [3, 1]]
    assert lines["validation"] == [[0, 5], [1, 2], [2, 3], [3, 4]]
    assert lines["best: 2 at epoch 1"] == [[1, 2]]


@pytest.mark.parametrize(
    ("loss", "log", "scale"),
    [([1, 0.001, 0], None, "log"), ([1, 0.5], None, "linear"), ([1, 0.001], False, "linear"), ([0], True, "linear")],
)
def test_history_is_logarithmic_where_that_helps(loss, log, scale):
    ax = ng.plot.history(ng.History(loss, best_epoch=len(loss) - 1), log=log)
    ax.figure.canvas.draw()
    assert ax.get_yscale() == scale


def test_runs_are_compared_under_their_names():
    ax = ng.plot.history({"_slow": ng.History([4, 3], [5, 4], best_epoch=1), "$^$": ng.History([2, 0.01])})
    ax.figure.draw_without_rendering()
    assert (key(ax), ax.get_yscale()) == (["_slow", "$^$", "validation"], "log")
    slow, validation, best, fast = ax.lines
    assert [list(line.get_ydata()) for line in (slow, validation, best, fast)] == [[4, 3], [5, 4], [4], [2, 0.01]]
    assert tuple(slow.get_color()) == tuple(validation.get_color()) != tuple(fast.get_color())


@pytest.mark.parametrize(
    ("net", "y"), [(two_inputs(), [0, np.nan, 1]), (two_inputs("pq", output_activation="softmax"), ["p", None, "q"])]
)
def test_a_missing_target_is_a_cross_and_no_text_touches_the_edge(net, y):
    ax = ng.plot.boundary(net, X, y, resolution=4)
    assert_allclose(part(ax, "missing").get_offsets(), X[[1]])
    assert_allclose(part(ax, "data").get_offsets(), X[[0, 2]])
    ax.figure.draw_without_rendering()
    assert ax.figure.bbox.padded(-6).count_contains(ax.get_tightbbox().corners()) == 4


def test_standardised_targets_are_shown_in_raw_units():
    net, y = two_inputs(), [100, 300, 200]
    net.standardize(X, y)
    assert_allclose(ng.plot.boundary(net, X, y, resolution=4).images[0].get_clim(), (100, 300))


def test_the_surface_is_the_prediction_and_the_line_is_where_it_is_a_half():
    net = ng.Network([("a", "y", 1.0), ("b", "y", -2.0)], output_activation="sigmoid")
    ax = ng.plot.boundary(net, limits=[(0, 4), (-1, 1)], resolution=40)
    image, (a, b) = ax.images[0], np.meshgrid(np.linspace(0.05, 3.95, 40), np.linspace(-0.975, 0.975, 40))
    assert (image.origin, list(image.get_extent())) == ("lower", [0, 4, -1, 1])
    assert_allclose(image.get_array(), 1 / (1 + np.exp(2 * b - a)))
    line = ax.collections[0].get_paths()[0].vertices
    assert_allclose(line[:, 0], 2 * line[:, 1], atol=1e-3)


def test_the_data_are_matched_by_name_and_shown_in_raw_units():
    net, raw = two_inputs(), 100 + 10 * X
    net.standardize(raw)
    ax = ng.plot.boundary(net, pd.DataFrame({"b": raw[:, 1], "other": 0, "a": raw[:, 0]}), [0, 1, 0], resolution=9)
    assert_allclose(part(ax, "data").get_offsets(), raw)
    assert ax.viewLim.count_contains(raw) == 3
    first, second, third = part(ax, "data").get_facecolors().tolist()
    assert first == third != second


@pytest.mark.parametrize(
    "y", [[0, 1, 2], ["p", "q", "r"], np.eye(3), pd.DataFrame({"r": [0, 0, 1], "p": [1, 0, 0], "q": [0, 1, 0]})]
)
def test_each_class_has_one_colour_for_its_region_its_points_and_the_key(y):
    edges = [("a", "p", 1.0), ("b", "q", 1.0), ("a", "r", -1.0), ("b", "r", -1.0)]
    ax = ng.plot.boundary(ng.Network(edges, outputs=list("pqr"), output_activation="softmax"), X, y, resolution=20)
    columns, rows = (20 * (X - ax.viewLim.min) / ax.viewLim.size).astype(int).T
    hues = [symbol.get_markerfacecolor() for symbol in ax.get_legend().legend_handles]
    assert key(ax) == ["p", "q", "r"]
    assert_allclose(part(ax, "data").get_facecolors(), hues)
    assert_allclose(ax.images[0].get_array()[rows, columns, :3], np.array(hues)[:, :3])


def test_class_boundaries_join_across_chunks_and_subsampling_keeps_regions(monkeypatch):
    monkeypatch.setattr(surfaces, "CHUNK_VALUE_COUNT", 500)
    monkeypatch.setattr(surfaces, "MAX_IMAGE_SIZE", 20)
    net = ng.Network([("a", "p", 1.0), ("b", "q", 1.0), ("a", "r", 0.0)], outputs=list("pqr"))
    ax = ng.plot.boundary(net, limits=[(-1, 1), (-1, 1.01)], resolution=100)
    lines = part(ax, "boundary").get_segments()
    _, second, first = np.sort(net.predict(np.concatenate(lines))).T
    assert (first - second).max() < 0.02  # one pixel
    heights = np.sort([[line[:, 1].min(), line[:, 1].max()] for line in lines], axis=0)
    assert (heights[1:, 0] <= heights[:-1, 1]).all()
    assert np.ptp(heights) > 1.95
    image = ax.images[0].get_array()
    colors = np.array([symbol.get_markerfacecolor() for symbol in ax.get_legend().legend_handles])
    assert image.shape == (20, 20, 4)
    assert_allclose(image[[0, -1, 0], [-1, 0, 0], :3], colors[:, :3])


@pytest.mark.parametrize(("class_count", "has_legend"), [(40, True), (300, False)])
def test_class_legend_fits_the_figure_or_is_omitted(class_count, has_legend):
    ax = ng.plot.boundary(ng.Network(ng.topology.layered([2, class_count]), seed=0), resolution=5)
    ax.figure.draw_without_rendering()
    assert (ax.get_legend() is not None) == has_legend
    assert not has_legend or ax.figure.bbox.count_contains(ax.get_legend().get_window_extent().corners()) == 4


def test_scaled_sigmoid_has_its_boundary_at_the_middle_of_its_range():
    net = ng.Network([("a", "y", 1.0), ("b", "y", 0.0)], output_activation="sigmoid")
    net.graph.nodes["y"].update(shift=20, scale=50)
    ax = ng.plot.boundary(net, resolution=20)
    assert ax.images[0].get_clim() == (20, 70)
    assert_allclose(np.concatenate(part(ax, "boundary").get_segments())[:, 0], 0, atol=1e-12)


def test_boundary_memory_is_independent_of_class_count():
    net = ng.Network(ng.topology.layered([2, 200]), seed=0)
    plane = surfaces.Plane(np.array([[-1, 1], [-1, 1]]), 400)
    net.predict(np.zeros((10_000, 2)))  # compile first
    tracemalloc.start()
    try:
        plane.predict_classes(net)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < 400 * 400 * 200 * 8 / 5


def test_tiles_show_hidden_neurons_within_the_room_of_the_axes():
    net = ng.Network([("a", "g", 1.0), ("b", "h", 1.0), ("g", "y", 1.0), ("h", "y", 1.0)], hidden_activation="relu")
    ax, neighbour = Figure().subplots(2)
    room, before = ax.get_position().padded(1e-9), neighbour.get_position().bounds
    ng.plot.boundary(net, hidden=True, ax=ax, resolution=4)
    panel = ax.figure.axes[-1]
    tiles = {tile.get_title(): tile.images[0].get_array() for tile in panel.child_axes}
    assert_allclose(tiles["g"], np.tile([0, 0, 0.5, 1.5], (4, 1)))
    assert_allclose(tiles["h"], tiles["g"].T)
    assert room.count_contains(panel.get_position().corners()) == 4
    assert not panel.get_position().overlaps(ax.get_position())
    assert neighbour.get_position().bounds == before


def test_a_matrix_is_in_topological_order_and_tells_a_zero_from_no_edge():
    edges = [("late", "y", 4.0), ("early", "late", 0.0), ("b", "early", 2.0), ("a", "y", -1.0)]
    ax = ng.plot.matrix(ng.Network(edges, inputs=["a", "b"]))
    assert [label.get_text() for label in ax.get_yticklabels()] == ["a", "b", "early", "late"]
    assert [label.get_text() for label in ax.get_xticklabels()] == ["early", "late", "y"]
    image = ax.images[0]
    assert image.get_array().tolist() == [[None, None, -1], [2, None, None], [None, 0, None], [None, None, 4]]
    colors = image.to_rgba(image.get_array())
    assert (colors[0, 0, 3], colors[2, 1, 3]) == (0, 1)


def test_a_large_matrix_keeps_the_strongest_weight_of_each_cell():
    net = ng.Network([(h, h + 1, -9.0 if h == 1234 else 1.0) for h in range(3000)])
    cells = ng.plot.matrix(net).images[0].get_array()
    assert cells.shape == (300, 300)
    assert (cells[123, 123], cells.count(), cells.sum()) == (-9, 300, 290)


def test_both_axes_of_a_numbered_matrix_count_from_the_first_input():
    net = ng.Network([*((h, 30, 1.0) for h in range(30)), *((h, h + 1, 1.0) for h in range(30, 90))])
    image = ng.plot.matrix(net).images[0]
    left, _, _, top = image.get_extent()
    places = np.argwhere(~image.get_array().mask) + np.array([top, left]) + 0.5
    assert set(map(tuple, places.tolist())) == set(net.graph.edges)


def test_names_are_plain_text_and_no_setting_changes():
    net = ng.Network(ng.topology.layered([["$a_{$", "$x^$"], ["$^$"], ["$_$", "_b"]]), seed=0)
    with plt.style.context("dark_background"):
        settings = dict(mpl.rcParams.copy())
        surface, cells = ng.plot.boundary(net, hidden=True, resolution=5), ng.plot.matrix(net)
        for ax in surface, cells:
            ax.figure.savefig(BytesIO(), dpi=30)  # as mathematics, none of these could be parsed
        assert dict(mpl.rcParams.copy()) == settings
    assert (surface.get_xlabel(), key(surface)) == ("$a_{$", ["$_$", "_b"])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: ng.plot.history([1, 2]), ng.OptionError, "what net.fit returns"),
        (lambda: ng.plot.history({"a": [1]}), ng.OptionError, r"history\['a'\] must be"),
        (lambda: ng.plot.history({}), ng.OptionError, "no epochs"),
        (lambda: ng.plot.boundary(two_inputs(), resolution=10**5), ng.OptionError, "up to 5,000"),
        (lambda: ng.plot.history(ng.History()), ng.OptionError, "no epochs"),
        (lambda: ng.plot.history(ng.History([1]), ax=3), ng.OptionError, "one matplotlib Axes"),
        (lambda: ng.plot.matrix(ng.Network(inputs=["x"], outputs=["y"])), ng.TopologyError, "no edges"),
        (lambda: ng.plot.boundary(complete(3)), ng.TopologyError, "two inputs, but the network has 1"),
        (lambda: ng.plot.boundary(two_inputs(), y=[1]), ng.DataError, "without X"),
        (lambda: ng.plot.boundary(two_inputs(), X, [1, 2]), ng.DataError, "y has shape"),
        (lambda: ng.plot.boundary(two_inputs(), [[1, np.nan]]), ng.DataError, "row 0, column 1"),
        (lambda: ng.plot.boundary(two_inputs(), limits=(0, 1)), ng.OptionError, "limits"),
        (lambda: ng.plot.boundary(two_inputs(), limits=[(1, 0), (0, 1)]), ng.OptionError, "rising"),
        (lambda: ng.plot.boundary(two_inputs(), resolution=1), ng.OptionError, "resolution"),
        (lambda: ng.plot.boundary(two_inputs(), hidden=["nobody"]), ng.OptionError, "'nobody'"),
        (lambda: ng.plot.boundary(two_inputs(), hidden="h0"), ng.OptionError, "list of neurons"),
        (lambda: ng.plot.boundary(two_inputs(), hidden=["h0"] * 65), ng.OptionError, "64 tiles"),
        (
            lambda: ng.plot.boundary(two_inputs(), hidden=True, ax=Figure().add_axes((0, 0, 1, 1))),
            ng.OptionError,
            "subplot",
        ),
    ],
)
def test_bad_input_is_named_and_opens_no_figure(call, error, message):
    with pytest.raises(error, match=message):
        call()
    assert not plt.get_fignums()
