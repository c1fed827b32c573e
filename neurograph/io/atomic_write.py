"""Replace a file's content atomically."""

import contextlib
import os
import secrets
import stat
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    """Write `content` to `path`, which holds either its previous content or all of the new one at every instant.

    A symbolic link and the file mode are preserved. Of concurrent writers, the last to finish determines the content.

    Raises
    ------
    OSError
        With `path` as its file name. The previous content is intact and no temporary file remains.
    """
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            Path(path).write_bytes(content)  # a rename would replace the pipe or device itself
        else:
            _replace_file(Path(os.path.realpath(path)), content)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def _replace_file(target: Path, content: bytes) -> None:
    with contextlib.ExitStack() as stack:
        unnamed_file = _open_unnamed_file(target.parent)
        if unnamed_file is not None:
            _write_and_sync(stack.enter_context(unnamed_file), content, target)
        temporary_path = stack.enter_context(_reserve_temporary_path(target.parent))
        if unnamed_file is not None and _link_file(unnamed_file, target):
            return  # a new file needs no temporary name
        if unnamed_file is None or not _link_file(unnamed_file, temporary_path):
            with temporary_path.open("xb") as named_file:
                _write_and_sync(named_file, content, target)
        temporary_path.replace(target)


def _open_unnamed_file(directory: Path) -> BinaryIO | None:
    """Open a file that the kernel deletes if the process is killed. Return None where O_TMPFILE is unsupported."""
    if hasattr(os, "O_TMPFILE"):
        with contextlib.suppress(OSError):
            return os.fdopen(os.open(directory, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb")
    return None


def _link_file(unnamed_file: BinaryIO, path: Path) -> bool:
    """Give `unnamed_file` the name `path`. Return False on failure, as when /proc is not mounted."""
    try:
        os.link(f"/proc/self/fd/{unnamed_file.fileno()}", path, follow_symlinks=True)
    except OSError:
        return False
    return True


def _write_and_sync(file: BinaryIO, content: bytes, target: Path) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.fchmod(file.fileno(), stat.S_IMODE(target.stat().st_mode))
    file.write(content)
    file.flush()
    os.fsync(file.fileno())


@contextlib.contextmanager
def _reserve_temporary_path(directory: Path) -> Iterator[Path]:
    """Yield a path in `directory` that no concurrent writer uses, and delete it afterwards.

    The holder of the directory's lock uses a fixed name, so it deletes the file that a killed predecessor left.
    """
    with _try_lock_directory(directory) as is_locked:
        # On a network file system, the lock excludes only the processes of one host.
        token = zlib.crc32(ascii((os.uname().nodename, os.getuid())).encode()) if is_locked else secrets.randbits(64)
        path = directory / f".neurograph-{token:x}.part"
        path.unlink(missing_ok=True)
        try:
            yield path
        finally:
            with contextlib.suppress(OSError):
                path.unlink()


@contextlib.contextmanager
def _try_lock_directory(directory: Path) -> Iterator[bool]:
    """Yield whether an advisory lock on `directory` was acquired. It never blocks, and ends with the process."""
    is_locked = False
    with contextlib.ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            with contextlib.suppress(OSError):
                descriptor = os.open(directory, os.O_RDONLY)
                stack.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                is_locked = True
        yield is_locked
