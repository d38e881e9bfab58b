"""The SQLite file behind the index. It may be deleted, damaged or unwritable at any moment."""

import _sqlite3 as sqlite3  # without the adapters for dates, which a hook has no time to import
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from terra_mem.store.files import MustWrite, is_holding_appends, size_of

# Part of the file's name, so that releases with different tables never share a cache.
VERSION = 7
BLOCKING_TIMEOUT = 30.0
NONBLOCKING_TIMEOUT = 0.1
MAX_WAL_BYTES = 250_000

TOKENIZER = "porter unicode61 remove_diacritics 2"
_STEMMED = f"content = '', tokenize = '{TOKENIZER}'"
SCHEMA = f"""
CREATE TABLE files (
    file INTEGER PRIMARY KEY, scope TEXT, name TEXT, stamp INTEGER, line INTEGER, cause TEXT,
    UNIQUE (scope, name));
CREATE INDEX bad_files ON files (scope) WHERE cause IS NOT NULL;
CREATE TABLE cards (
    file INTEGER PRIMARY KEY, id TEXT, scope TEXT, type TEXT, subtype TEXT, status TEXT,
    enabled INTEGER, stale_at REAL, at REAL, name TEXT, title TEXT, meta TEXT, body TEXT);
CREATE INDEX cards_by_id ON cards (id, scope, subtype, enabled, stale_at);  -- covers counting
CREATE INDEX cards_by_type ON cards (type, at);
CREATE INDEX cards_by_scope ON cards (scope, at);
CREATE INDEX cards_left_out ON cards (subtype, enabled)
    WHERE subtype = 'session_summary' OR NOT enabled;
CREATE TABLE keys (
    kind TEXT, value TEXT, file INTEGER, PRIMARY KEY (kind, value, file)) WITHOUT ROWID;
CREATE INDEX keys_by_file ON keys (file);
CREATE TABLE evidence (
    subject TEXT, kind TEXT, session TEXT, agent TEXT, times INTEGER, last_at REAL,
    last_seq INTEGER, detail TEXT, PRIMARY KEY (subject, kind, session, agent)) WITHOUT ROWID;
CREATE TABLE derived (name TEXT PRIMARY KEY, stamp TEXT, value TEXT);
CREATE VIRTUAL TABLE words USING fts5(title, body, {_STEMMED});
CREATE VIRTUAL TABLE passages USING fts5(title, body, {_STEMMED});
CREATE VIRTUAL TABLE corrections USING fts5(title, body, {_STEMMED});
CREATE VIRTUAL TABLE spelt USING fts5(title, body, content = '', detail = none, columnsize = 0);
CREATE VIRTUAL TABLE spellings USING fts5vocab(spelt, row);
"""


class IndexCache:
    def __init__(self, stem: str, *, nonblocking: bool) -> None:
        self.path = f"{stem}.v{VERSION}.sqlite"
        self.in_memory = False
        self._wait = NONBLOCKING_TIMEOUT if nonblocking else BLOCKING_TIMEOUT
        self._inode, self._gave_up = 0, False
        self.db = self._open()

    def was_replaced(self) -> bool:
        return not self.in_memory and _inode(self.path) != self._inode

    def reopen(self) -> None:
        self.db.close()
        self.db = self._open()

    def recover(self, error: sqlite3.DatabaseError) -> None:
        """Start again after damage, or go on in memory when the file cannot be written."""
        self.db.close()
        if _is_unwritable(error):
            self.db = self._copy_in_memory()
        else:
            self._discard()
            self.db = self._open()

    def truncate_wal(self) -> None:
        """Hooks exit without closing, and each new process would read a long log from its start."""
        if not self.in_memory and size_of(self.path + "-wal") > MAX_WAL_BYTES:
            self.db.execute("PRAGMA busy_timeout = 0")  # with a reader about, leave it to the next
            try:
                self.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
            finally:
                self.db.execute(f"PRAGMA busy_timeout = {int(1000 * self._wait)}")

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        # One event may write many times. After a wait in vain, the next tries do not wait.
        self.db.execute(f"PRAGMA busy_timeout = {0 if self._gave_up else int(self._wait * 1000)}")
        self._gave_up = self._wait == NONBLOCKING_TIMEOUT
        self.db.execute("BEGIN IMMEDIATE")
        self._gave_up = False
        with self.db:
            yield self.db

    def _open(self) -> sqlite3.Connection:
        for _ in range(2):
            try:
                return self._connect()
            except OSError:
                break
            except sqlite3.DatabaseError as error:
                if _is_unwritable(error) or is_busy(error):
                    break
                self._discard()
        return self._copy_in_memory()

    def _connect(self) -> sqlite3.Connection:
        if not _inode(self.path):
            self._create()
        self._inode, self.in_memory = _inode(self.path), False
        db = _connection(self.path, self._wait)
        try:
            db.execute("PRAGMA synchronous = OFF")
            db.execute("SELECT 1 FROM derived LIMIT 1")
        except sqlite3.DatabaseError:
            db.close()
            raise
        return db

    def _create(self) -> None:
        """Built aside and linked into place, so that no process sees half a schema."""
        os.makedirs(os.path.dirname(self.path), exist_ok=True)
        aside = f"{self.path}.{os.urandom(6).hex()}.tmp"
        try:
            with closing(_connection(aside, self._wait)) as db:
                db.execute("PRAGMA synchronous = OFF")
                _create_tables(db)
                db.execute("PRAGMA journal_mode = WAL")
            if not _inode(self.path):
                self._remove("-wal", "-shm")  # of a deleted cache
            try:
                os.link(aside, self.path)
            except OSError:  # another process was first, or the disk has no hard links
                if not _inode(self.path):
                    os.rename(aside, self.path)
        finally:
            with suppress(OSError):
                os.unlink(aside)

    def _copy_in_memory(self) -> sqlite3.Connection:
        if is_holding_appends():
            raise MustWrite  # a copy would fall behind, and the hook may be able to write the file
        self.in_memory = True
        copy = _connection(":memory:", 0)
        address = "file:" + "".join(f"%{byte:02x}" for byte in os.fsencode(self.path))
        address += "?immutable=1"
        with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(address, uri=True)) as stored:
            stored.backup(copy)
            if copy.execute("PRAGMA quick_check(1)").fetchone() == ("ok",):
                copy.execute("SELECT 1 FROM derived LIMIT 1")
                return copy
        copy.close()
        return _create_tables(_connection(":memory:", 0))

    def _discard(self) -> None:
        self._remove("-wal", "-shm", "")

    def _remove(self, *suffixes: str) -> None:
        for suffix in suffixes:
            with suppress(OSError):
                os.unlink(self.path + suffix)


def is_busy(error: sqlite3.DatabaseError) -> bool:
    return _error_code(error) in (
        sqlite3.SQLITE_BUSY,
        sqlite3.SQLITE_LOCKED,
        sqlite3.SQLITE_PROTOCOL,
    )


def _is_unwritable(error: sqlite3.DatabaseError) -> bool:
    return _error_code(error) in (
        sqlite3.SQLITE_READONLY,
        sqlite3.SQLITE_CANTOPEN,
        sqlite3.SQLITE_FULL,
        sqlite3.SQLITE_IOERR,
        sqlite3.SQLITE_PERM,
    )


def _error_code(error: sqlite3.DatabaseError) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def _connection(path: str, wait: float) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=wait, isolation_level=None, check_same_thread=False)


def _create_tables(db: sqlite3.Connection) -> sqlite3.Connection:
    db.executescript(f"BEGIN; {SCHEMA} COMMIT;")
    return db


def _inode(path: str) -> int:
    try:
        return os.stat(path).st_ino
    except OSError:
        return 0
