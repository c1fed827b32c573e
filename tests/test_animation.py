"""`ng.plot.backprop`, frame by frame."""

import gc

import matplotlib.pyplot as plt
import pytest
from matplotlib.animation import HTMLWriter
from PIL import Image, ImageSequence

import neurograph as ng
from tests.pictures import edge_colors, haloed, texts, written_in_neurons


def forked():
    """With x = 1 and the target 20, o is 2, 6 and 12 and δ is 48, 8 and 8."""
    return ng.Network([("x", "g", 2.0), ("g", "h", 3.0), ("g", "y", 3.0), ("h", "y", 1.0)], hidden_activation="relu")


def test_each_frame_shows_what_is_known_by_then():
    net = forked()
    film = ng.plot.backprop(net, [1], [20], learning_rate=0.5)
    net.graph.edges["x", "g"]["weight"] = 100  # the animation is of the network as it was
    assert film.frames[1:-1] == [*(f"Forward: {h}" for h in "ghy"), "The error", *(f"Backward: {h}" for h in "yhg")]

    picture, panel = film.still(2).axes
    assert written_in_neurons(net, picture) == {"x": "1", "g": "2", "h": "6"}
    assert set(haloed(net, picture)) == {"g", "h"}
    assert "= 0 + 3·2" in "".join(texts(panel))

    film.still("The error")
    assert "oy = 12,  ty = 20E = ½·Σj∈outputs (tj − oj)²= ½·(20 − 12)²= 32" in "".join(texts(panel))

    film.still(6)
    assert written_in_neurons(net, picture) == {"h": "8", "y": "8"}

    film.still("Backward: g")
    halos = haloed(net, picture)
    assert halos["h"] == halos["y"] != halos["g"]
    assert {edge for edge, color in edge_colors(net, picture).items() if color[3] > 0.3} == {("g", "h"), ("g", "y")}
    assert "L = {h, y}" in texts(panel)
    assert "= 1·(3·8 + 3·8)= 48" in "".join(texts(panel))
    assert "= 0.5·48·1 = 24" in "".join(texts(panel))

    film.still(-1)
    assert "24" in texts(picture)  # Δw from x to g
    assert "Δb = 24" in texts(picture)
    assert "wx→g: 2 → 26bg: 0 → 24" in "".join(texts(panel))
    assert [bar.get_ylabel() for bar in picture.child_axes] == ["Δw", "δ"]


def test_the_last_frame_shows_a_small_step_and_keeps_to_bounds_at_the_font_size_it_was_made_with():
    net = ng.Network([("a", "y", 0.5), ("b", "y", {"weight": 0.5, "bounds": (0, 0.6)})])
    net["y"].bias_frozen = True
    with plt.rc_context({"font.size": 20}):
        film = ng.plot.backprop(net, [0.0002, 1], [1.5001], learning_rate=1)
    panel = film.still("The update").axes[1]
    assert "wa→y: 0.5 → 0.5002wb→y: 0.5 → 0.6by stays 0" in "".join(texts(panel))
    assert (panel.texts[0].get_size(), film.figure.get_figheight()) == (28, 8.4)


def test_it_saves_as_one_html_file_and_says_that_a_video_needs_ffmpeg(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    film = ng.plot.backprop(ng.Network([("x", "y", 2.0)]), [1], [0])
    with pytest.raises(ng.OptionError, match="needs ffmpeg"):
        film.save(tmp_path / "film.mp4")
    film.save(tmp_path / "film.html", dpi=20)
    (page,) = tmp_path.iterdir()
    assert page.read_text(encoding="utf-8").count("data:image/png") == 5


def test_notebook_player_has_every_frame_beyond_embed_limit():
    with plt.rc_context({"animation.embed_limit": 0.001, "savefig.dpi": 10}):
        html = ng.plot.backprop(ng.Network([("x", "y", 2.0)]), [1], [0])._repr_html_()
        assert plt.rcParams["animation.embed_limit"] == 0.001
    assert html.count("data:image/png") == 5


def test_custom_writer_keeps_its_separate_frame_files(tmp_path):
    ng.plot.backprop(ng.Network([("x", "y", 2.0)]), [1], [0]).save(tmp_path / "a.html", HTMLWriter(), dpi=10)
    assert "a_frames/frame" in (tmp_path / "a.html").read_text(encoding="utf-8")
    assert len(list(tmp_path.glob("a_frames/*.png"))) == 5


def test_it_saves_as_a_gif_with_no_other_program(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("PATH", "")
    ng.plot.backprop(ng.Network([("x", "y", 2.0)]), [1], [0], seconds=0.5).save(tmp_path / "film.gif", dpi=30)
    with Image.open(tmp_path / "film.gif") as gif:
        assert [frame.info["duration"] for frame in ImageSequence.Iterator(gif)] == [500] * 5
    assert not caplog.records


def test_awkward_names_and_long_sums_stay_plain_and_inside_the_panel():
    names = ["$a_{$", "<b>", ("t", 1), "o_k}", *(f"ENSG00000141510_TP53_{i}" for i in range(12))]
    net = ng.Network(ng.topology.layered([1, ["$^$"], names]), seed=0)
    film = ng.plot.backprop(net, [1], [0] * len(names))
    figure = film.still(-2)
    figure.draw_without_rendering()
    panel = figure.axes[1]
    assert "$^$→l" in texts(panel)
    assert "".join(texts(panel)).count(" + ") == len(names) - 1
    assert all(figure.bbox.count_contains(text.get_window_extent().corners()) == 4 for text in panel.texts)


def test_an_animation_that_is_never_played_is_dropped_quietly(recwarn):
    ng.plot.backprop(forked(), [1], [0])
    plt.close("all")
    gc.collect()
    assert not recwarn


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"target": None}, ng.DataError, "target"),
        ({"x": [1, 2]}, ng.DataError, "one example"),
        ({"seconds": 0}, ng.OptionError, "seconds"),
        ({"learning_rate": "fast"}, ng.OptionError, "learning_rate"),
        ({"learning_rate": None}, ng.OptionError, "learning_rate"),
        ({"digits": 0}, ng.OptionError, "digits"),
        ({"pos": {}}, ng.OptionError, "no position"),
        ({"net": ng.Network(ng.topology.layered([1, 90, 1]))}, ng.OptionError, "up to 80 neurons, not 92"),
    ],
)
def test_bad_input_is_named_and_opens_no_figure(change, error, message):
    with pytest.raises(error, match=message):
        ng.plot.backprop(**{"net": forked(), "x": [1], "target": [0]} | change)
    assert not plt.get_fignums()


def test_a_frame_that_does_not_exist_is_refused():
    film = ng.plot.backprop(forked(), [1], [0])
    for frame in 9, "Backward: x":
        with pytest.raises(ng.OptionError, match=r"below 9.*'Backward: g'"):
            film.still(frame)
