"""Faults of ours that must not reach a host. `doctor` shows them."""

import os
import time
from contextlib import suppress

from terra_mem.errors import Refused
from terra_mem.store.files import Json, append_records, read_rotated

LOG_NAME = "log.jsonl"
MAX_LOG_BYTES = 500_000


def log_fault(folder: str, where: str, error: BaseException) -> str:
    """Record a fault if that is possible at all, and return the log's path."""
    import traceback

    path = _path(folder)
    lines = "".join(traceback.format_tb(error.__traceback__, limit=-12))
    record = {"at": time.time(), "where": where, "error": f"{type(error).__name__}: {error}"}
    with suppress(Refused, OSError):
        if append_records(path, [record | {"traceback": lines}]) > MAX_LOG_BYTES:
            os.replace(path, path + ".1")
    return path


def read_faults(folder: str) -> list[Json]:
    return read_rotated(_path(folder))


def _path(folder: str) -> str:
    return os.path.join(folder, LOG_NAME)
