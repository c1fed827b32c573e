"""The results file: a line of JSON for the header, and then one for each run as it finishes."""

import codecs
import contextlib
import json
import math
import os
from collections.abc import Hashable, Iterator
from io import BufferedRandom
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from neurograph.errors import FormatError, OptionError, listing
from neurograph.experiment.results_version_1 import recover_metric, recover_test_fraction
from neurograph.experiment.trial import Record

FORMAT = "neurograph.compare"
VERSION = 2
HEADER_TYPES: dict[str, Any] = {"metric": str, "test": float, "test_row_count": int, "settings": dict}
RECORD_TYPES: dict[str, Any] = {
    "name": str | int | float | list,
    "seed": int,
    "parameters": int,
    "edges": int,
    "depth": int,
    "score": int | float | None,
    "loss": int | float | None,
    "epochs": int | None,
    "diverged": bool,
    "seconds": int | float,
    "wiring": str,  # the fingerprint of the run's graph
}
INDEX_KEY = "topology_index"  # the position in `wirings`, since runs finish in any order; absent in version 1

_locked_files: set[BufferedRandom] = set()


class Header(NamedTuple):
    metric: str
    test: float
    test_row_count: int | None
    settings: dict[str, str]  # a fingerprint for the data and for each option


class ParsedFile(NamedTuple):
    version: int
    header: Header
    records: list[Record]
    valid_byte_count: int  # up to the end of the last complete line of JSON, without its line ending


class ResultsFile:
    """A locked results file that belongs to the current study. It is not modified before `prepare_to_append`."""

    def __init__(self, path: Path, file: BufferedRandom, header: Header) -> None:
        self._path = path
        self._file = file
        self._header_line = _encode_line({"format": FORMAT, "version": VERSION, **header._asdict()})
        self._valid_byte_count = 0
        self.records: list[Record] = []
        file.seek(0)
        content = file.read()
        if self._header_line[:-2].startswith(content):  # empty, or interrupted while writing the header
            return
        parsed = _parse_file(path, content)
        if parsed.version != VERSION:
            raise FormatError(
                f"{path} was written by neurograph 0.2.0, whose splits and initial weights differ, so new runs would "
                "not be comparable with its runs. Read it with Comparison.load, and pass another path as results."
            )
        saved_settings = parsed.header.settings
        keys = header.settings | saved_settings
        if changed_keys := [key for key in keys if header.settings.get(key) != saved_settings.get(key)]:
            raise self.create_mismatch_error(f"it had other {listing(changed_keys)}")
        self._valid_byte_count = parsed.valid_byte_count
        self.records = parsed.records

    def create_mismatch_error(self, difference: str) -> FormatError:
        return FormatError(
            f"{self._path} holds a different study: {difference}. Give another file, or delete that one."
        )

    def prepare_to_append(self) -> None:
        """Write the header of a new file, or remove the incomplete last line that a crash can leave."""
        self._file.seek(self._valid_byte_count)
        if not self._valid_byte_count:
            self._file.truncate(0)
            self._append_bytes(self._header_line)
        elif self._file.read() not in (b"\n", b"\r\n"):
            self._file.truncate(self._valid_byte_count)
            self._append_bytes(b"\n")

    def append_run(self, name: Hashable, topology_index: int, seed: int, record: Record, fingerprint: str) -> None:
        values = {key: None if value != value else value for key, value in record.items()}  # JSON has no NaN
        line = {"name": normalize_name(name), "seed": seed, **values, "wiring": fingerprint, INDEX_KEY: topology_index}
        self._append_bytes(_encode_line(line))

    def _append_bytes(self, data: bytes) -> None:
        self._file.write(data)
        self._file.flush()
        os.fsync(self._file.fileno())


@contextlib.contextmanager
def open_results(path: Any, header: Header) -> Iterator[ResultsFile]:
    """Open or create the results file at `path`, and lock it against every other process and thread.

    The lock is on the file itself, so it covers every path to the file, needs no second file, and is released by the
    operating system if the process is killed.
    """
    import filelock  # slow to import

    path = check_path("results", path)
    with path.open("a+b") as file:
        if not filelock.lock_descriptor(file.fileno(), blocking=False):
            raise OptionError(
                f"results={str(path)!r} is locked by another running study. Wait for it to finish, or pass another "
                "path."
            )
        _locked_files.add(file)
        try:
            yield ResultsFile(path, file, header)
        finally:
            _locked_files.discard(file)


def _close_inherited_files() -> None:
    """Close the locked files in a forked child, which would otherwise hold the locks after its parent exits."""
    while _locked_files:
        _locked_files.pop().raw.close()


if hasattr(os, "register_at_fork"):  # Windows has no fork
    os.register_at_fork(after_in_child=_close_inherited_files)


def read_results(path: Any) -> tuple[Header, list[Record]]:
    """Return the header of the results file at `path`, and its records as `compare` returns them."""
    path = check_path("path", path)
    parsed = _parse_file(path, path.read_bytes())
    if not parsed.records:
        raise FormatError(f"{path} has no finished run. Pass it to compare as results to resume the study.")
    indices = {record["name"]: record.get(INDEX_KEY, 0) for record in parsed.records}
    positions = {name: (index, position) for position, (name, index) in enumerate(indices.items())}
    records = sorted(parsed.records, key=lambda record: (positions[record["name"]], record["seed"]))
    return parsed.header, list(map(strip_file_fields, records))


def strip_file_fields(record: Record) -> Record:
    """Return `record` without the fields that only the file has."""
    return {key: value for key, value in record.items() if key not in ("wiring", INDEX_KEY)}


def check_path(parameter: str, path: Any) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise OptionError(f"{parameter} must be the path of a file, not {path!r:.80}.")
    return Path(path)


def normalize_name(name: Any) -> Hashable:
    """Return a topology's name as the file stores it: a string, a number, or a tuple of those."""
    if isinstance(name, np.generic):
        name = name.item()
    if type(name) in (tuple, list):
        items = tuple(map(normalize_name, name))
        return items if type(name) is list or items == name else str(name)
    return name if type(name) in (int, bool) or (type(name) is float and math.isfinite(name)) else str(name)


def _encode_line(values: dict[str, Any]) -> bytes:
    return json.dumps(values).encode() + b"\n"


def _decode_line(line: bytes) -> Any:
    try:
        return json.loads(line)
    except ValueError, RecursionError:
        return None


def _has_types(values: Any, types: dict[str, Any]) -> bool:
    return isinstance(values, dict) and all(key in values and isinstance(values[key], types[key]) for key in types)


def _parse_file(path: Path, content: bytes) -> ParsedFile:
    content = content.rstrip()
    header_line, *lines = content.removeprefix(codecs.BOM_UTF8).split(b"\n")
    header = _decode_line(header_line)
    if not _has_types(header, {"format": str, "version": int, "settings": dict}) or header["format"] != FORMAT:
        raise FormatError(f"{path} is not a results file of compare. Give another file.")
    if header["version"] not in (1, VERSION):
        raise FormatError(f"{path} is a results file of version {header['version']}. Upgrade neurograph to read it.")
    if lines and lines[-1].startswith((b"{", b"\0")) and _decode_line(lines[-1]) is None:  # cut short by a crash
        content = content.removesuffix(lines.pop()).rstrip()

    records_by_run: dict[tuple[Hashable, int], Record] = {}
    for line_number, line in enumerate(lines, 2):
        if line.strip():
            record = _parse_record(path, line, line_number)
            records_by_run.setdefault((record["name"], record["seed"]), record)  # version 1 had no lock
    records = list(records_by_run.values())

    settings = header["settings"]
    if header["version"] == 1:
        metric = recover_metric(settings.get("metric"), records)
        return ParsedFile(1, Header(metric, recover_test_fraction(settings.get("test")), None, settings), records, 0)
    if not _has_types(header, HEADER_TYPES) or not 0 < header["test"] < 1 or not 0 < header["test_row_count"] < 2**63:
        raise FormatError(f"Line 1 of {path} is corrupt: it must have valid {listing(HEADER_TYPES)}.")
    return ParsedFile(VERSION, Header(**{key: header[key] for key in HEADER_TYPES}), records, len(content))


def _parse_record(path: Path, line: bytes, line_number: int) -> Record:
    record = _decode_line(line)
    with contextlib.suppress(OverflowError, RecursionError):
        if _has_types(record, RECORD_TYPES) and isinstance(record.get(INDEX_KEY, 0), int):
            record |= {key: math.nan if record[key] is None else float(record[key]) for key in ("score", "loss")}
            if record["diverged"] or math.isfinite(record["score"]):
                return record | {"name": normalize_name(record["name"])}
    raise FormatError(f"Line {line_number} of {path} is corrupt. Delete that line; compare then repeats its run.")
