"""Every writer leaves either the previous file or the complete new one, and no temporary file."""

import errno
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import neurograph as ng
from neurograph.io import atomic_write
from neurograph.io.atomic_write import write_atomically

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses signals, resource limits and pipes")

# It loads the module by path, since importing the package takes a second.
KILLED_WRITER = """
import os, runpy, signal, sys
module_path, path, function_name, file_kind = sys.argv[1:]
if file_kind == "named":
    vars(os).pop("O_TMPFILE", None)
setattr(os, function_name, lambda *args: os.kill(os.getpid(), signal.SIGKILL))
runpy.run_path(module_path)["write_atomically"](path, b"new")
"""


@pytest.fixture(params=["unnamed", "named"])
def file_kind(request, monkeypatch):
    if request.param == "named":
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    return request.param


def save_animation(net, path, **options):
    ng.plot.backprop(net, [1], [0]).save(path, dpi=10, **options)


def kill_writer(path, function_name, file_kind):
    command = [sys.executable, "-c", KILLED_WRITER, atomic_write.__file__, path, function_name, file_kind]
    assert subprocess.run(command).returncode == -signal.SIGKILL


def read_directory(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


@pytest.mark.parametrize(
    ("name", "save"),
    [("a.json", ng.save), ("a.graphml", ng.save), ("a.onnx", ng.to_onnx), ("a.gif", save_animation)],
)
def test_full_disk_preserves_previous_file(tmp_path, monkeypatch, name, save):
    def raise_disk_full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / name
    path.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(OSError, match=f"No space.*{name}"):
        save(ng.Network([("x", "y", 2.0)]), path)
    assert read_directory(tmp_path) == {name: b"old"}


def test_partial_write_leaves_no_temporary_file(tmp_path, file_kind):
    import resource

    path = tmp_path / "a"
    path.write_bytes(b"old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            write_atomically(path, bytes(2000))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert read_directory(tmp_path) == {"a": b"old"}


@pytest.mark.parametrize("name", ["a.gif", "a.html"])
def test_interrupted_animation_preserves_previous_file(tmp_path, name):
    def interrupt(frame_index, frame_count):
        if frame_index == 1:
            raise KeyboardInterrupt

    path = tmp_path / name
    path.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt):
        save_animation(ng.Network([("x", "y", 2.0)]), path, progress_callback=interrupt)
    assert read_directory(tmp_path) == {name: b"old"}


def skip_without_unnamed_files(directory):
    try:
        os.close(os.open(directory, os.O_TMPFILE | os.O_WRONLY))
    except AttributeError, OSError:
        pytest.skip("needs O_TMPFILE")


def test_sigkill_during_write_leaves_no_temporary_file(tmp_path):
    skip_without_unnamed_files(tmp_path)
    path = tmp_path / "a"
    path.write_bytes(b"old")
    kill_writer(path, "fsync", "unnamed")
    kill_writer(tmp_path / "b", "fsync", "unnamed")
    assert read_directory(tmp_path) == {"a": b"old"}


def test_new_file_is_not_given_a_temporary_name(tmp_path, monkeypatch):
    skip_without_unnamed_files(tmp_path)
    monkeypatch.delattr(os, "replace")
    write_atomically(tmp_path / "a", b"new")
    assert read_directory(tmp_path) == {"a": b"new"}


def test_next_write_deletes_temporary_file_of_killed_writer(tmp_path, file_kind):
    path = tmp_path / "a"
    path.write_bytes(b"old")
    kill_writer(path, "replace", file_kind)
    assert len(read_directory(tmp_path)) == 2
    write_atomically(tmp_path / "b", b"other")
    assert read_directory(tmp_path) == {"a": b"old", "b": b"other"}


def test_concurrent_writers_never_expose_mixed_content(tmp_path, file_kind):
    contents = {name: [name.encode() * 50_000 * size for size in (1, 2, 3)] for name in "ab"}

    def write_and_read(index):
        name = "ab"[index % 2]
        write_atomically(tmp_path / name, contents[name][index % 3])
        return (tmp_path / name).read_bytes() in contents[name]

    with ThreadPoolExecutor(6) as executor:
        assert all(executor.map(write_and_read, range(60)))
    assert sorted(os.listdir(tmp_path)) == ["a", "b"]


def test_new_file_has_default_mode(tmp_path, file_kind):
    (tmp_path / "expected").touch()
    write_atomically(tmp_path / "a", b"new")
    assert (tmp_path / "a").stat().st_mode == (tmp_path / "expected").stat().st_mode


def test_named_pipe_is_written_and_not_replaced(tmp_path):
    path = tmp_path / "pipe"
    os.mkfifo(path)
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_atomically(path, b"new")
        assert reader.read() == b"new"
    assert path.is_fifo()
