"""What every file has in common: a limit of size, writing that is all or nothing, and errors that name it."""

import contextlib
import math
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from neurograph.errors import FormatError, TopologyError
from neurograph.io.atomic_write import write_atomically

FilePath = str | os.PathLike[str]
MOST_BYTES = 2**31 - 1  # which is also the most that an ONNX file can hold
# The least memory that reading a graph takes, for each byte of its file.
JSON_EXPANSION = 8
XML_EXPANSION = 15
GZIP_SIGNATURE = b"\x1f\x8b"


@contextlib.contextmanager
def explained(preface: str) -> Iterator[None]:
    """Say where a refusal arose. A graph that makes no network is a fault of its file."""
    try:
        yield
    except (FormatError, TopologyError) as error:
        raise FormatError(f"{preface}: {error}") from None


def check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise FormatError(f"It takes {size:,} bytes, and the limit is {MOST_BYTES:,}.")


def get_physical_memory() -> float:
    """Return the machine's memory in bytes, or infinity on Windows, which has no `sysconf`."""
    return math.inf if sys.platform == "win32" else os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def check_memory(byte_count: int) -> None:
    """Raise if a job that needs `byte_count` bytes cannot fit in the machine's memory."""
    if byte_count > (available := get_physical_memory()):
        raise FormatError(
            f"That needs about {byte_count / 1e9:.3g} GB of memory, and this machine has {available / 1e9:.3g} GB. "
            "Use a smaller graph, or .json, which needs a fifth of the memory of .graphml."
        )


def read(path: FilePath, expansion: int = JSON_EXPANSION) -> bytes:
    """Return the content of `path`, unless parsing it, at `expansion` bytes for each byte, would exhaust memory."""
    size = os.path.getsize(path)
    check_size(size)
    check_memory(expansion * size)
    content = Path(path).read_bytes()
    if content.startswith(GZIP_SIGNATURE):
        raise FormatError("The file is compressed with gzip, as yEd's .graphmlz is. Decompress it first.")
    return content


def write(path: FilePath, content: bytes) -> None:
    """Write `content` atomically, unless it exceeds the size that `read` accepts."""
    check_size(len(content))
    write_atomically(path, content)
