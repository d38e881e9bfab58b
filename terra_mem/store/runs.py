"""What happened to each procedure: a local log, and published files that never change."""

import os
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from types import MappingProxyType
from typing import Any, NamedTuple

from terra_mem.errors import BadFile, Refused
from terra_mem.store.cards import new_id
from terra_mem.store.files import (
    Json,
    append_lines,
    read_text,
    read_whole_lines,
    redacted,
    remove_file,
)
from terra_mem.store.json_lines import format_json_lines, read_json_lines, write_json_lines
from terra_mem.store.procedure_file import list_jsonl_files
from terra_mem.store.procedures import SUFFIX, Procedure
from terra_mem.store.project import Project
from terra_mem.text.dates import parse_timestamp

SUCCESS_OUTCOMES = ("success", "partial")
COUNTED_OUTCOMES = (*SUCCESS_OUTCOMES, "failed")
RESET = "reset"  # not a run: health starts afresh from here
OUTCOMES = (
    *COUNTED_OUTCOMES,
    "precondition_failed",
    "blocked",
    "cancelled",
    "dry_run",
    "refused",
    RESET,
)
MAX_PUBLISHED_BYTES = 50_000_000

_EMPTY: Mapping[str, str] = MappingProxyType({})
_NEVER_PUBLISHED = ("ignored", "output", "params", "allowed", "session")


class Run(NamedTuple):
    id: str
    at: float
    outcome: str
    version: str
    procedure: str = ""  # its id
    source: str = "replay"  # or manual, session, import
    seconds: float = 0.0
    step: int = 0  # where it stopped, with the stage
    stage: str = ""
    command: str = ""
    exit_code: int = 0
    cause: str = ""
    signature: str = ""
    commit: str = ""
    programs: Mapping[str, str] = _EMPTY  # the version of each
    files: Mapping[str, str] = _EMPTY  # the hash of each
    ignored: Mapping[str, str] = _EMPTY  # likewise, for those that git ignores
    output: str = ""
    params: Mapping[str, str] = _EMPTY
    allowed: Sequence[str] = ()  # a key for each destructive command that ran
    session: str = ""
    fault: str = ""  # of a failure: code, setup or other. Version 0.2.0 did not say
    check: bool = False  # the procedure was a check at the time
    local: bool = False  # recorded in this clone; no file can claim that

    @property
    def succeeded(self) -> bool:
        return self.outcome in SUCCESS_OUTCOMES

    def record(self, *, shared: bool = False) -> Json:
        left_out = ("local", *(_NEVER_PUBLISHED if shared else ()))
        record = {k: v for k, v in self._asdict().items() if v and k not in left_out}
        at = datetime.fromtimestamp(self.at, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        return record | {"at": at}


def new_run(procedure: Procedure, outcome: str, source: str, **details: Any) -> Run:
    run = Run(new_id() + new_id(), time.time(), outcome, procedure.version, procedure.id, source)
    return run._replace(local=True, **details)


def log_run(project: Project, name: str, run: Run) -> None:
    line = format_json_lines([redacted(run.record())])
    append_lines(local_log_path(project, name), line, durable=True)


def read_runs(project: Project, procedure: Procedure) -> list[Run]:
    """This clone's runs and the published ones, each once, oldest first."""
    published = read_published(published_folder(project, procedure.name))[0]
    runs = {run.id: run for run in (*published, *_read_local(project, procedure.name))}
    own = (run for run in runs.values() if run.procedure == procedure.id)
    return sorted(own, key=lambda run: (run.at, run.id))


def read_published(folder: str) -> tuple[list[Run], list[BadFile]]:
    """The runs in a folder, and the first fault of each file. A bad line costs no other."""
    try:
        files = [_read_file(path) for path in list_jsonl_files(folder)]
    except BadFile as problem:
        return [], [problem]
    return [run for runs, _ in files for run in runs], [bad[0] for _, bad in files if bad]


def add_published(folder: str, runs: Iterable[Run]) -> tuple[str, int]:
    """Put the runs that a folder lacks in one new file. Returns its path, if any, and how many."""
    known = {run.id for run in read_published(folder)[0]}
    new = [run for run in runs if run.id not in known and run.outcome in (*COUNTED_OUTCOMES, RESET)]
    if not new:
        return "", 0
    path = os.path.join(folder, new_id() + new_id() + SUFFIX)
    write_json_lines(path, (run.record(shared=True) for run in new))
    return path, sum(run.outcome != RESET for run in new)


def remove_runs(project: Project, name: str) -> None:
    """The published runs. The local log stays, as another branch may still have the procedure."""
    folder = published_folder(project, name)
    for path in list_jsonl_files(folder):
        remove_file(path)
    with suppress(OSError):
        os.rmdir(folder)


def local_log_path(project: Project, name: str) -> str:
    return project.folder("local", "runs", name + SUFFIX)


def published_folder(project: Project, name: str) -> str:
    return project.folder("team", "runs", name)


def _read_file(path: str) -> tuple[list[Run], list[BadFile]]:
    try:
        text = read_text(path, MAX_PUBLISHED_BYTES)
    except BadFile as problem:
        return [], [problem]
    runs, problems = [], []
    for number, found in read_json_lines(text, path):
        if isinstance(found, BadFile):
            problems.append(found)
            continue
        try:
            runs.append(_parse_run({key.strip().lower(): value for key, value in found.items()}))
        except Refused as error:
            problems.append(BadFile(path, number, str(error)))
    return runs, problems


def _read_local(project: Project, name: str) -> list[Run]:
    """Read this clone's log, without the lines that a killed writer tore."""
    path = local_log_path(project, name)
    text = read_whole_lines(path)[0].decode(errors="replace")
    runs = []
    for _, found in read_json_lines(text, path):
        if not isinstance(found, BadFile):
            with suppress(Refused):
                runs.append(_parse_run(found)._replace(local=True))
    return runs


def _parse_run(record: Json) -> Run:
    for key in ("id", "at", "outcome", "version"):
        if not isinstance(record.get(key), str) or not record[key].strip():
            raise Refused(f'a run needs "{key}", a string')
    outcome = record["outcome"].strip().lower()
    if outcome not in OUTCOMES:
        raise Refused(f"the outcome {outcome!r} is none of {', '.join(OUTCOMES)}")
    if not 0 <= (at := parse_timestamp(record["at"])) < 1e11:
        raise Refused(f"{record['at']!r} is not the time of a run")
    details = {  # a detail that makes no sense is not worth losing the run for
        key: record[key]
        for key, default in Run._field_defaults.items()
        if key != "local" and _has_same_type(record.get(key), default)
    }
    return Run(record["id"].strip(), at, outcome, record["version"].strip(), **details)


def _has_same_type(value: Any, default: Any) -> bool:
    if isinstance(default, Mapping):
        return isinstance(value, dict) and all(type(item) is str for item in value.values())
    if isinstance(default, tuple):
        return isinstance(value, list) and all(type(item) is str for item in value)
    return type(value) in ((int, float) if type(default) is float else (type(default),))
