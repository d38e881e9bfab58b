"""The folders that a session's own commands made, as its journal tells."""

import os
from collections.abc import Iterator

from terra_mem.commands.invocation import Invocation
from terra_mem.commands.parse import parse
from terra_mem.store import journal
from terra_mem.store.project import Project

_MAX_LINES = 50
_CLONE_VALUED = ("-b", "--branch", "--depth", "-c", "-o", "--filter", "--reference")


def find_created_folders(project: Project, session: str, began: float) -> Iterator[str]:
    records = [
        record
        for record in journal.read(project, session)
        if record.get("exit_code") == 0 and record.get("at", 0) >= began
        if "mkdir" in record.get("text", "") or "git clone" in record.get("text", "")
    ]
    for record in records[-_MAX_LINES:]:
        calls = parse(record["text"], record.get("cwd") or project.root).invocations
        for call in reversed(calls):
            if call.separator not in ("&&", ""):
                break  # the line's success says nothing of what is earlier
            yield from _folders_created_by(call) if not call.remote else ()


def _folders_created_by(call: Invocation) -> Iterator[str]:
    words = call.positionals(("-m", "--mode")) if call.program == "mkdir" else []
    if call.program == "git" and call.args[:1] == ("clone",):
        words = call.positionals(_CLONE_VALUED)[2:3]
    for path in filter(None, map(call.path, words)):
        # `mkdir -p` also succeeds on a folder that was there before.
        if not (call.has_flag("-p", "--parents") and os.path.lexists(path)):
            yield os.path.realpath(path)
