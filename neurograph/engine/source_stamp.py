"""Identify the source code that this process imported, so that cached machine code always matches its source."""

import hashlib
from pathlib import Path
from typing import NamedTuple

PACKAGE_DIRECTORY = Path(__file__).parent.parent


class _FileVersion(NamedTuple):
    path: Path
    inode: int
    size: int
    modified_ns: int


def get_source_digest() -> bytes | None:
    """Return the SHA-256 of the package's source at import, or None if a file was written, added or removed since.

    After such a change a module may have loaded either version, even if the change has been reverted.
    """
    try:
        return _import_digest if _list_file_versions() == _import_versions else None
    except OSError:
        return None


def _list_file_versions() -> list[_FileVersion]:
    """Return the version of each module's file, sorted by path."""
    versions = []
    for directory, subdirectories, file_names in PACKAGE_DIRECTORY.walk():
        subdirectories[:] = [name for name in subdirectories if name != "__pycache__"]
        for file_name in file_names:
            if file_name.endswith(".py") and file_name.removesuffix(".py").isidentifier():  # not an editor's lock file
                path = directory / file_name
                status = path.stat()
                versions.append(_FileVersion(path, status.st_ino, status.st_size, status.st_mtime_ns))
    return sorted(versions, key=lambda version: str(version.path))


def _hash_files(versions: list[_FileVersion]) -> bytes | None:
    """Return one digest of the files' names and contents, or None if there are none, as in a zip archive."""
    digest = hashlib.sha256()
    for version in versions:
        digest.update(f"{version.path.name} {version.size}\n".encode())
        digest.update(version.path.read_bytes())
    return digest.digest() if versions else None


try:
    _import_versions = _list_file_versions()
    _import_digest = _hash_files(_import_versions)
except OSError:  # a file was removed after it was listed
    _import_versions = []
    _import_digest = None
