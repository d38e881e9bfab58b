"""The one way to read and to write the store: redacted, bounded, atomic, never through a link."""

import json
import os
import stat
import time
from _thread import get_ident  # `threading` is too slow an import for a hook
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from io import FileIO
from itertools import accumulate
from typing import Any

from terra_mem.errors import BadFile, CannotWrite
from terra_mem.store.project import TEAM_FOLDER, is_within

Json = dict[str, Any]
# By path: the lines, and the size that the file must still have, if that matters.
Appends = dict[str, tuple[bytes, int | None]]

MAX_FILE_BYTES = 1_000_000
ABANDONED_SECONDS = 60  # no write takes this long
_ENCODER = json.JSONEncoder(ensure_ascii=False)
_NON_SECRET_KEYS = ("", "session", "signature")  # elsewhere these would name a credential
_held: dict[int, Appends] = {}  # by thread; see `holding_appends`


class LogHasGrown(Exception):
    """Another process appended to a log after it was read."""


class MustWrite(BaseException):
    """The work cannot go on while appends are held. It is no fault, so no handler catches it."""


def redacted(value: Any, name: str = "") -> Any:
    """Redact every string inside a value. Done before serialising, so that syntax survives."""
    from terra_mem.text.redaction import REDACTION_MARK, redact

    if isinstance(value, str):
        named = f"{name}={value}"
        return (
            REDACTION_MARK
            if _could_name_a_secret(name) and redact(named) != named
            else redact(value)
        )
    if isinstance(value, dict):
        return {key: redacted(item, str(key)) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [redacted(item, name) for item in value]
    return value


@lru_cache(maxsize=256)
def _could_name_a_secret(name: str) -> bool:
    probe = f"{name}=Zx81kq93Lm27Pw45Rt60"
    return name not in _NON_SECRET_KEYS and redacted(probe) != probe


def escapes_store(path: str) -> bool:
    """Whether a link inside `.memory/` leads this path out of it."""
    root, found, rest = path.partition(f"{os.sep}{TEAM_FOLDER}{os.sep}")
    if not found:
        return False
    places = accumulate(rest.split(os.sep), os.path.join, initial=root + found)
    if ".." not in rest and not any(map(os.path.islink, places)):  # far cheaper than realpath
        return False
    return not is_within(os.path.realpath(path), os.path.realpath(root + found))


def refuse_escaping_links(path: str) -> None:
    if escapes_store(path):
        raise BadFile(path, 1, f"a link leads outside {TEAM_FOLDER}/, and is not followed")


def read_text(path: str, limit: int = MAX_FILE_BYTES) -> str:
    """A file that people edit, with its line ends as `\\n` and no byte order mark."""
    refuse_escaping_links(path)
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise BadFile(path, 1, "not a regular file")
        if status.st_size > limit:
            raise BadFile(path, 1, f"larger than the limit of {limit:,} bytes")
        with open(path, encoding="utf-8-sig") as file:
            text = file.read()
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise BadFile(path, line, "not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise BadFile(path, 1, f"cannot be read: {error.strerror}") from None
    if "\0" in text:
        raise BadFile(path, line_at(text, text.index("\0")), "holds NUL bytes; save it as UTF-8")
    # Markdown may quote the markers in fenced code, so its readers look for them.
    conflict = -1 if path.lower().endswith(".md") else f"\n{text}".find("\n<<<<<<< ")
    if conflict >= 0 and "\n>>>>>>> " in text:
        raise BadFile(path, line_at(text, conflict), "unresolved merge conflict markers")
    return text


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def no_break_space_hint(text: str) -> str:
    """For a syntax error's message: text pasted from a web page can look right and not be."""
    return "; replace its no-break spaces with plain ones" if "\xa0" in text else ""


def write_text(path: str, text: str) -> None:
    """Redact prose and put it in place."""
    replace_file(path, redacted(text))


def write_records(path: str, records: Iterable[Json]) -> None:
    replace_file(path, "".join(_line(redacted(record)) for record in records))


def replace_file(path: str, text: str) -> None:
    """Put text that is already redacted in place, whole or not at all, and on disk at return."""
    folder = os.path.dirname(path) or "."
    temporary = os.path.join(folder, f".{os.urandom(6).hex()}.tmp")
    refuse_escaping_links(path)
    with _as_cannot_write(path):
        os.makedirs(folder, exist_ok=True)
        _sweep_once(folder)
        try:
            with open(temporary, "xb") as file:
                file.write(text.encode(errors="replace"))
                file.flush()
                with suppress(FileNotFoundError):
                    os.fchmod(file.fileno(), stat.S_IMODE(os.stat(path).st_mode))
                os.fsync(file.fileno())
            os.replace(temporary, path)
        finally:
            with suppress(OSError):
                os.unlink(temporary)
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def sweep_temporary_files(folder: str) -> None:
    """Remove what a killed `replace_file` left, before git takes it for one of the team's files."""
    with suppress(OSError):
        for name in [] if escapes_store(folder + os.sep) else os.listdir(folder):
            if name[0] == "." and name[13:] == ".tmp" and not name[1:13].strip("0123456789abcdef"):
                path = os.path.join(folder, name)
                if os.lstat(path).st_mtime < time.time() - ABANDONED_SECONDS:
                    os.unlink(path)


_sweep_once = lru_cache(maxsize=64)(sweep_temporary_files)  # an import writes thousands of files


def append_records(path: str, records: Iterable[Json], *, durable: bool = False) -> int:
    """Redact and append in one write, so that writers need no lock. Returns the file's size."""
    return append_redacted(path, map(redacted, records), durable=durable)


def append_redacted(path: str, records: Iterable[Json], *, durable: bool = False) -> int:
    return append_lines(path, "".join(map(_line, records)), durable=durable)


def append_lines(path: str, text: str, *, durable: bool = False, only_at: int | None = None) -> int:
    """Append whole lines that are already redacted. Returns the file's size.

    With `only_at`, the file must still have that size. Every writer of such a log must pass it.
    """
    data = text.encode(errors="replace")
    if is_holding_appends() and not durable:
        return _hold(path, data, only_at)
    refuse_escaping_links(path)
    with _as_cannot_write(path), _open_log(path) as file:
        if only_at is not None:
            file.seek(0)
            os.lockf(file.fileno(), os.F_LOCK, 0)  # the whole file, until it is closed
        size = file.seek(0, os.SEEK_END)
        if only_at not in (None, size):
            raise LogHasGrown(path)
        if size and os.pread(file.fileno(), 1, size - 1) != b"\n":
            data = b"\n" + data  # a killed writer left half a line
        if file.write(data) != len(data):
            raise CannotWrite(path, "No space left on device")
        if durable:
            os.fsync(file.fileno())
        return size + len(data)


def _open_log(path: str) -> FileIO:
    try:
        return FileIO(path, "ab+")
    except FileNotFoundError:
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        return FileIO(path, "ab+")


@contextmanager
def holding_appends() -> Iterator[Appends]:
    """Meanwhile this thread's appends are only collected, for another process to make."""
    try:
        yield _held.setdefault(get_ident(), {})
    finally:
        del _held[get_ident()]


def is_holding_appends() -> bool:
    return get_ident() in _held


def require_written(path: str) -> None:
    """For a reader of a log, who would miss the lines that are held for it."""
    if path in _held.get(get_ident(), ()):
        raise MustWrite


def _hold(path: str, data: bytes, only_at: int | None) -> int:
    appends = _held[get_ident()]
    earlier, required_size = appends.get(path, (b"", only_at))
    refuse_escaping_links(path)
    if not (size := size_of(path)):
        with _as_cannot_write(path):
            os.makedirs(os.path.dirname(path), exist_ok=True)
    appends[path] = earlier + data, required_size
    return size + len(earlier + data)


def read_records(path: str, offset: int = 0) -> tuple[list[Json], int]:
    """The records of one of our logs from an offset, and where to go on. Torn ones are skipped."""
    data, end = read_whole_lines(path, offset)
    records = []
    for line in data.splitlines():
        with suppress(ValueError):
            if isinstance(record := json.loads(line), dict):
                records.append(record)
    return records, end


def read_whole_lines(path: str, offset: int = 0) -> tuple[bytes, int]:
    """Read a log from an offset to its last line end. Returns that, and where to go on."""
    try:
        with open(path, "rb", buffering=0) as file:
            file.seek(offset)
            data = file.read()
    except (FileNotFoundError, NotADirectoryError):
        return b"", 0
    end = data.rfind(b"\n") + 1
    return data[:end], offset + end


def read_rotated(path: str) -> list[Json]:
    """All the records of a log that moves to `PATH.1` when it is full."""
    return read_records(path + ".1")[0] + read_records(path)[0]


def remove_file(path: str) -> None:
    refuse_escaping_links(os.path.dirname(path))
    with _as_cannot_write(path), suppress(FileNotFoundError):
        os.unlink(path)


def size_of(path: str) -> int:
    try:
        return os.stat(path).st_size
    except OSError:
        return 0


def _line(record: Json) -> str:
    return _ENCODER.encode(record) + "\n"


@contextmanager
def _as_cannot_write(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CannotWrite(path, str(error.strerror)) from None
