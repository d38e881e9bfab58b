"""Passage vectors, kept by the content of their card in a disposable file beside the index."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from terra_mem.errors import Refused
from terra_mem.memory.cache import is_busy
from terra_mem.memory.memory import Memory
from terra_mem.store.project import Project

_SCHEMA = "CREATE TABLE IF NOT EXISTS vectors (content TEXT PRIMARY KEY, data BLOB)"


class VectorFile:
    def __init__(self, project: Project, model: str) -> None:
        self.path = project.folder("local", "index", f"{project.worktree}.vectors-{model}.sqlite")

    def contents(self) -> set[str]:
        with self._opened() as db:
            return {content for (content,) in db.execute("SELECT content FROM vectors")}

    def count_missing(self, memory: Memory) -> int:
        """How many cards have no vectors."""
        stored = self.contents()
        return sum(content not in stored for content in card_contents(memory).values())

    def read(self, contents: list[str]) -> dict[str, bytes]:
        sql = "SELECT content, data FROM vectors WHERE content IN (SELECT value FROM json_each(?))"
        with self._opened() as db:
            return dict(db.execute(sql, [json.dumps(contents)]))

    def write(self, vectors: dict[str, bytes]) -> None:
        with self._opened() as db:
            db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", vectors.items())

    def keep_only(self, contents: list[str]) -> None:
        sql = "DELETE FROM vectors WHERE content NOT IN (SELECT value FROM json_each(?))"
        with self._opened() as db:
            db.execute(sql, [json.dumps(contents)])

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path)) as db, db:
                db.execute(_SCHEMA)
                yield db
        except sqlite3.DatabaseError as error:
            if not is_busy(error):
                with suppress(OSError):
                    os.unlink(self.path)
            raise Refused(f"the stored vectors cannot be used ({error})") from None


def card_contents(memory: Memory) -> dict[int, str]:
    """Each card's content key, by file."""
    rows = memory.index.sql_rows("SELECT file, value FROM keys WHERE kind = 'content'")
    if memory.index.hide_team:
        shown = {
            file
            for (file,) in memory.index.sql_rows("SELECT file FROM files WHERE scope != 'team'")
        }
        return {file: content for file, content in rows if file in shown}
    return dict(rows)
