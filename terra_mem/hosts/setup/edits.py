"""Plan and make changes to other programs' files, so that they can be undone to the byte.

No copy of a settings file is kept, since it may hold secrets. A receipt has only what taking our
entries out does not bring back: white space, empty brackets, and whether the file was there.
"""

import difflib
import json
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from terra_mem.errors import BadFile, Refused
from terra_mem.hosts.setup.parts import SettingsPart
from terra_mem.store import jsonc
from terra_mem.store.files import Json, read_records, replace_file
from terra_mem.store.project import checksum

MAX_SETTINGS_BYTES = 20_000_000


class SettingsFile(NamedTuple):
    path: str
    base: str  # the checkout or home that it lies in, which is never removed
    receipt: str


class SettingsChange(NamedTuple):
    """None stands for no file."""

    path: str
    before: str | None
    after: str | None
    kept: str  # removing the file also removes the empty folders below this one

    @property
    def action(self) -> str:
        return "create" if self.before is None else "remove" if self.after is None else "update"

    def diff(self, name: str) -> str:
        before, after = ((text or "").splitlines() for text in (self.before, self.after))
        return "\n".join(difflib.unified_diff(before, after, name, name, n=1, lineterm=""))


class PlannedEdit(NamedTuple):
    change: SettingsChange
    receipt: SettingsChange
    is_all_ours: bool  # the file exists only for our entries


def read_verbatim(path: str) -> str | None:
    """With its line ends and byte order mark, and through any link."""
    if not os.path.exists(path):
        return None
    if not os.path.isfile(path) or os.path.getsize(path) > MAX_SETTINGS_BYTES:
        raise BadFile(path, 1, f"not a regular file of at most {MAX_SETTINGS_BYTES:,} bytes")
    with as_bad_file(path), open(path, encoding="utf-8", newline="") as file:
        return file.read()


def read_part(file: SettingsFile, part: SettingsPart) -> Any:
    with as_bad_file(file.path):
        return part.read(read_verbatim(file.path) or "")


def load_settings(path: str) -> object:
    """A JSON or TOML file. One that cannot be read counts as empty, so it turns nothing on."""
    try:
        text = (read_verbatim(path) or "").removeprefix("\ufeff")
        return tomllib.loads(text) if path.endswith(".toml") else jsonc.load(text)
    except (BadFile, ValueError):
        return {}


@contextmanager
def as_bad_file(path: str) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        raise BadFile(path, 1, "not UTF-8 text; save it as UTF-8") from None
    except json.JSONDecodeError as error:
        raise BadFile(path, error.lineno, f"not valid JSON ({error.msg}); mend it first") from None
    except (ValueError, RecursionError) as error:
        line = re.search(r"at line (\d+)", str(error))
        raise BadFile(path, int(line[1]) if line else 1, f"{error}; mend it first") from None
    except OSError as error:
        raise BadFile(path, 1, f"cannot be read: {error.strerror}") from None


def plan_edit(file: SettingsFile, wanted: Mapping[SettingsPart, Any]) -> PlannedEdit:
    """Make each part hold its wanted value, where None takes it out."""
    current, stored = read_verbatim(file.path), read_verbatim(file.receipt)
    receipt = next(iter(read_records(file.receipt)[0]), {})
    kept = os.path.normpath(os.path.join(file.base, receipt.get("kept", "")))
    if current is None:
        kept = nearest_existing_folder(file.path)
    with as_bad_file(file.path):
        stripped = _remove_parts(current or "", wanted)
        original = _restore_original(current, stripped, receipt)
        after, record = current, stored
        if any(part.read(current or "") != value for part, value in wanted.items()):
            after = original
            for part, value in wanted.items():
                after = after if value is None else part.add(after or "", value)
            if after == original and receipt.get("sum") == checksum(stripped):
                record = None
            elif after != original:
                left = _remove_parts(after or "", wanted)
                if left != original or _is_empty_settings(left):
                    record = _make_receipt(left, original, os.path.relpath(kept, file.base))
    return PlannedEdit(
        SettingsChange(file.path, current, after, kept),
        SettingsChange(
            file.receipt, stored, record, os.path.dirname(os.path.dirname(file.receipt))
        ),
        original is None and after is not None,
    )


def apply_changes(changes: list[SettingsChange]) -> None:
    """All of them or, if one cannot be written, none."""
    done = []
    try:
        for change in changes:
            if read_verbatim(change.path) != change.before:  # a running host saves its settings
                raise Refused(f"{change.path} changed meanwhile, so nothing was done; try again")
            _write_or_delete(change.path, change.after)
            done.append(change)
    except (Refused, OSError, KeyboardInterrupt):
        for change in reversed(done):
            _write_or_delete(change.path, change.before)
        raise
    finally:
        for change in sorted(changes, key=lambda change: -change.path.count(os.sep)):
            _remove_empty_folders(os.path.dirname(change.path), change.kept)


def _restore_original(current: str | None, stripped: str, receipt: Json) -> str | None:
    """The file without us: exactly as it was, if nobody else has changed it since."""
    if stripped == (current or ""):
        return current
    if receipt.get("sum") != checksum(stripped):
        return None if _is_empty_settings(stripped) else stripped
    if receipt["patch"] is None:
        return None
    for start, end, text in reversed(receipt["patch"]):
        stripped = stripped[:start] + text + stripped[end:]
    return stripped


def _remove_parts(text: str, parts: Mapping[SettingsPart, Any]) -> str:
    for part in parts:
        text = part.remove(text)
    return text


def _is_empty_settings(text: str) -> bool:
    return not text.strip("{} \t\r\n")


def _make_receipt(stripped: str, original: str | None, kept: str) -> str:
    patch = None if original is None else _make_patch(stripped, original)
    return json.dumps({"sum": checksum(stripped), "patch": patch, "kept": kept}) + "\n"


def _make_patch(old: str, new: str) -> list[tuple[int, int, str]]:
    skipped = _common_prefix_length(old, new)
    alike = _common_prefix_length(old[skipped:][::-1], new[skipped:][::-1])
    a, b = (re.findall(r"\w+|\W", text[skipped : len(text) - alike]) for text in (old, new))
    return [
        (skipped + len("".join(a[:i])), skipped + len("".join(a[:j])), "".join(b[k:m]))
        for verb, i, j, k, m in difflib.SequenceMatcher(None, a, b).get_opcodes()
        if verb != "equal"
    ]


def _common_prefix_length(one: str, other: str) -> int:
    differing = (n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _write_or_delete(path: str, text: str | None) -> None:
    real = os.path.realpath(path)  # a link stays a link
    if os.path.exists(real) and not os.access(real, os.W_OK):
        raise Refused(f"cannot write {real}: it is read-only")
    if text is not None:
        replace_file(real, text)
    else:
        os.unlink(real)


def nearest_existing_folder(path: str) -> str:
    while not os.path.isdir(path := os.path.dirname(path)):
        pass
    return path


def _remove_empty_folders(folder: str, kept: str) -> None:
    with suppress(OSError):
        while folder.startswith(kept + os.sep):
            with suppress(FileNotFoundError):
                os.rmdir(folder)
            folder = os.path.dirname(folder)
