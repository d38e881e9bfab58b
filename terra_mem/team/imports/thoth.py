"""thoth-mem 0.4: an export, its database, or the chunks of its git sync."""

import glob
import gzip
import json
import os
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from terra_mem.errors import Refused
from terra_mem.memory.continuity import summary_topic
from terra_mem.store.cards import timestamp
from terra_mem.store.events import Event
from terra_mem.store.files import Json, redacted
from terra_mem.team.imports.records import (
    MAX_SOURCE_BYTES,
    ImportBatch,
    SourceCard,
    other_fields,
    read_source,
    text_field,
)
from terra_mem.text.dates import parse_timestamp

Rows = dict[str, list[Json]]

_TABLES = {"sessions": "sessions", "observations": "observations", "prompts": "user_prompts"}
_NOT_AN_EXPORT = "not a thoth-mem export; write one with `thoth-mem export FILE`"
# The hash is of the text before redaction, and would let a short secret be guessed.
_DROPPED_KEYS = (
    "id",
    "sync_id",
    "type",
    "title",
    "content",
    "topic_key",
    "scope",
    "normalized_hash",
)


def read(path: str, project: str, here: str) -> ImportBatch:
    """Of several projects, the one asked for, else the one named as `here` is, else all."""
    found = ImportBatch()
    try:
        rows = _read_rows(path, found)
    except Refused as error:
        raise Refused(f"{path}: {error}") from None
    names = sorted({str(row.get("project") or "") for kind in rows.values() for row in kind} - {""})
    if project and project not in names:
        raise Refused(f"{path} has no project {project!r}; it has {', '.join(names) or 'none'}")
    project = project or (here if here in names else "")
    summarised = {
        str(row.get("session_id"))
        for row in rows["observations"]
        if row.get("type") == "session_summary"
    }
    for kind, row in [(table, row) for table in rows for row in rows[table]]:
        source = f"{kind[:-1]} {row.get('id')}"
        try:
            if project and row.get("project") not in (project, None, ""):
                raise Refused(f"of the project {row['project']!r}; choose it with --project")
            if row.get("deleted_at"):
                raise Refused("deleted in thoth-mem")
            if kind == "observations":
                found.cards.append(_observation_card(row, source))
            elif kind == "prompts":
                found.prompts.append(_prompt_event(row))
            elif text_field(row, "summary") and str(row.get("id")) not in summarised:
                found.cards.append(_observation_card(_as_observation(row), source))
        except Refused as error:
            found.skip(source, error)
    return found


def _observation_card(row: Json, source: str) -> SourceCard:
    kind, content = (
        text_field(row, "type").lower() or "manual",
        redacted(text_field(row, "content")),
    )
    title = redacted(text_field(row, "title")).strip() or content.strip().partition("\n")[0][:80]
    personal = text_field(row, "scope").lower() not in ("", "project") or kind == "session_summary"
    changed = text_field(row, "updated_at") or text_field(row, "created_at")
    key = _key(row, "title")
    kept = other_fields(row, *_DROPPED_KEYS)
    fields = {
        "type": "error_resolution" if kind == "bugfix" else "reference_doc",
        "title": title,
        "subtype": kind,
        "topic_key": text_field(row, "topic_key"),
        "generated": {"by": "thoth-mem/0.4"} | ({"at": _utc(changed)} if changed else {}),
        "sources": [{"resource": f"thoth-mem:{text_field(row, 'sync_id') or source}"}],
        "thoth": {k: _utc(str(v)) if k.endswith("_at") else v for k, v in kept.items()},
    }
    return SourceCard(f"thoth:{key}", source, "local" if personal else "team", fields, content)


def _as_observation(session: Json) -> Json:
    name = text_field(session, "id")
    return other_fields(session, "summary") | {
        "sync_id": f"session/{name}",
        "session_id": name,
        "type": "session_summary",
        "title": f"Session summary: {text_field(session, 'project') or name}",
        "content": session["summary"],
        "topic_key": summary_topic(name),
        "created_at": session.get("ended_at") or session.get("started_at"),
    }


def _prompt_event(row: Json) -> Event:
    if not (text := redacted(text_field(row, "content")).strip()):
        raise Refused("nothing is left once private text is removed")
    at = parse_timestamp(text_field(row, "created_at"))
    session = text_field(row, "session_id") or "thoth"
    return Event("prompt", session, "thoth", "", at, text, call_id=redacted(_key(row, "id")))


def _key(row: Json, last_resort: str) -> str:
    parts = ("project", "session_id", "created_at", "id", last_resort)
    return text_field(row, "sync_id") or "/".join(
        text_field(row, part) for part in dict.fromkeys(parts)
    )


def _utc(text: str) -> str:
    return timestamp(parse_timestamp(text))


def _read_rows(path: str, found: ImportBatch) -> Rows:
    for inside in (".thoth-sync", "thoth.db"):
        if os.path.exists(os.path.join(path, inside)):
            return _read_rows(os.path.join(path, inside), found)
    if os.path.isdir(path):
        return _read_sync_folder(path, found)
    if path.lower().endswith(".db"):
        return _read_database(path)
    export = _parse_object(read_source(path))
    if export.get("version", 1) not in (1, "1"):
        raise Refused(f"export version {export['version']} is not the one that is read, 1")
    if not export.keys() & _TABLES:
        raise Refused(_NOT_AN_EXPORT)
    return {kind: [*_rows_in(export, kind, found)] for kind in _TABLES}


def _read_database(path: str) -> Rows:
    try:
        with closing(sqlite3.connect(f"{Path(path).as_uri()}?mode=ro", uri=True)) as db:
            db.row_factory = sqlite3.Row
            return {
                kind: [dict(row) for row in db.execute(f"SELECT * FROM {table}")]
                for kind, table in _TABLES.items()
            }
    except sqlite3.Error as error:
        raise Refused(f"{error}; {_NOT_AN_EXPORT}") from None


def _read_sync_folder(folder: str, found: ImportBatch) -> Rows:
    """The rows that are left when the chunks are played in the order of their writing."""
    names = sorted(glob.glob("chunks/*.json.gz", root_dir=folder))
    if not names:
        raise Refused(_NOT_AN_EXPORT)
    chunks = []
    for name in names:
        try:
            chunks.append(_read_chunk(os.path.join(folder, name)))
        except Refused as error:
            found.skip(name, error)
    rows: dict[str, dict[str, Json]] = {kind: {} for kind in _TABLES}
    for chunk in sorted(chunks, key=lambda c: str(c.get("created_at") or c.get("exported_at", ""))):
        for kind in _TABLES:
            for row in _rows_in(chunk, kind, found):
                rows[kind][str(row.get("sync_id") or row.get("id"))] = row
        for change in _rows_in(chunk, "mutations", found):
            table = rows.get(f"{change.get('entity_type')}s", {})
            key = str(change.get("sync_id") or change.get("entity_id"))
            if change.get("operation") == "delete":
                table.pop(key, None)
            elif isinstance(change.get("data"), dict):
                table[key] = change["data"]
    return {kind: list(table.values()) for kind, table in rows.items()}


def _read_chunk(path: str) -> Json:
    try:
        with gzip.open(path, "rt", encoding="utf-8") as file:
            text = file.read(MAX_SOURCE_BYTES + 1)
    except (OSError, EOFError, zlib.error, UnicodeDecodeError) as error:
        raise Refused(f"cannot be read: {error}") from None
    if len(text) > MAX_SOURCE_BYTES:
        raise Refused(f"larger than the limit of {MAX_SOURCE_BYTES:,} bytes")
    chunk = _parse_object(text)
    if chunk.get("version", 1) not in (1, 2):
        raise Refused(f"chunk version {chunk['version']} is newer than those that are read")
    return chunk


def _parse_object(text: str) -> Json:
    try:
        loaded = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Refused(f"not valid JSON: {error}") from None
    if not isinstance(loaded, dict):
        raise Refused(_NOT_AN_EXPORT)
    return loaded


def _rows_in(container: Json, key: str, found: ImportBatch) -> Iterator[Json]:
    rows = container.get(key) or []
    for number, row in enumerate(rows if isinstance(rows, list) else [None], 1):
        if isinstance(row, dict):
            yield row
        else:
            found.skip(f"{key}, entry {number}", "not a JSON object in a list")
