"""A disk cache for kernels that can be trusted.

Numba's own cache fails at import where nothing is writable, misses edits to a callee in another file, and can
file code under the wrong signature when processes compile at once. This one keeps a file per signature, with no
index to race for. It leans on private parts of Numba, which tests/test_compilation.py pins.
"""

import contextlib
import hashlib
import pickle
import uuid
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, serialize

from neurograph.engine.source_stamp import get_source_digest


def keep_on_disk(compiled: Any) -> None:
    with contextlib.suppress(RuntimeError):  # nowhere to write: each process compiles for itself
        cache = caching.FunctionCache(compiled.py_func)
        cache._cache_file = _CacheFiles(Path(cache.cache_path), cache._impl.filename_base)
        compiled._cache = cache


def _compute_seal(code: bytes) -> bytes | None:
    """Return a digest of `code`, Numba's version and the package's source, or None if that source is unknown."""
    source_digest = get_source_digest()
    if source_digest is None:
        return None
    return hashlib.sha256(numba.__version__.encode() + source_digest + code).digest()


class _CacheFiles:
    """Each file is a seal and then the code. A stale or damaged one breaks the seal, and is a miss."""

    def __init__(self, folder: Path, kernel_name: str) -> None:
        self._folder, self._kernel_name = folder, kernel_name

    def _path(self, key: object) -> Path:
        digest = hashlib.sha256(repr((key, numba.config.BOUNDSCHECK)).encode()).hexdigest()
        return self._folder / f"{self._kernel_name}.{digest[:20]}.nbc"

    def load(self, key: object) -> Any:
        try:
            content = self._path(key).read_bytes()
        except OSError:
            return None
        seal, code = content[:32], content[32:]
        return pickle.loads(code) if seal == _compute_seal(code) else None

    def save(self, key: object, compiled: object) -> None:
        code, draft = serialize.dumps(compiled), self._folder / f"{uuid.uuid4().hex}.tmp"
        seal = _compute_seal(code)
        if seal is None:
            return
        with contextlib.suppress(OSError):
            try:
                draft.write_bytes(seal + code)
                draft.replace(self._path(key))
            finally:
                draft.unlink(missing_ok=True)
