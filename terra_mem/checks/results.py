"""What a check has said of a work tree's contents. Every session in that tree shares it."""

import time
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from terra_mem.errors import Refused
from terra_mem.store.files import Json, append_records, read_records, size_of, write_records
from terra_mem.store.project import Project, safe_name

_MAX_BYTES = 400_000
_MAX_OUTPUTS = 2000


class Failure(NamedTuple):
    step: int  # 0 for the validation, or when it is not known
    label: str
    command: str
    exit_code: int
    excerpt: str
    lines: list[str]  # a checksum for each line of the output, without what varies by itself
    at: float = 0

    def is_part_of(self, other: "Failure") -> bool:
        """Whether it reports nothing that the other did not."""
        rest = list(other.lines)
        for line in self.lines:
            if line not in rest:
                return False
            rest.remove(line)
        return self.step == other.step or not other.step


class Results:
    """For one version of a procedure. Losing them costs only another run."""

    def __init__(self, project: Project, name: str, version: str) -> None:
        self._path = project.folder("local", "checks", project.worktree, safe_name(name) + ".jsonl")
        self._version = version
        self._records = [r for r in read_records(self._path)[0] if r.get("version") == version]

    @property
    def outputs(self) -> set[str]:
        """Untracked files that the check itself writes."""
        return {name for record in self._records for name in record.get("outputs", ())}

    def has_passed(self, content: str) -> bool:
        return any(content in record.get("passed", ()) for record in self._records)

    def failure_of(self, content: str) -> Failure | None:
        """The last word on this content, if that was a failure."""
        for record in reversed(self._records):
            if record.get("content") == content:
                return Failure(*record["failure"]) if "failure" in record else None
        return None

    def add_outputs(self, names: Iterable[str]) -> None:
        if new := sorted(set(names) - self.outputs)[:_MAX_OUTPUTS]:
            self._add({"outputs": new})

    def add_pass(self, content: str, parts: Iterable[str]) -> None:
        """`parts` name the files that each of the check's rules is about."""
        self._add({"content": content, "passed": sorted({content, *parts})})

    def add_failure(self, content: str, failure: Failure) -> None:
        self._add({"content": content, "failure": list(failure._replace(at=time.time()))})

    def _add(self, record: Json) -> None:
        self._records.append(record | {"version": self._version})
        with suppress(Refused):
            if size_of(self._path) > _MAX_BYTES:
                outputs = {"version": self._version, "outputs": sorted(self.outputs)[:_MAX_OUTPUTS]}
                recent = [r for r in self._records[-10:] if "outputs" not in r]
                write_records(self._path, [outputs, *recent])
            else:
                append_records(self._path, self._records[-1:])
