"""Import transcript files into a project's memory."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from terra_mem.curation.history.ledger import ImportLedger, file_version
from terra_mem.curation.history.session_import import SessionImport, open_import
from terra_mem.errors import Refused
from terra_mem.hosts.transcripts.folders import files_under
from terra_mem.hosts.transcripts.formats import FORMAT_NAMES, detect_format, is_database
from terra_mem.hosts.transcripts.source import TranscriptFile
from terra_mem.memory.memory import Memory
from terra_mem.store.files import size_of
from terra_mem.store.project import Project

# Called with the name of a stage and its size; what it returns is told of each further part.
Progress = Callable[[str, int], Callable[[int], None]]


class TranscriptImportResult(NamedTuple):
    """Sessions, commands, failures, prompts and cards count only what was new."""

    files: int
    unchanged_files: int
    other_files: int  # in a folder, and not transcripts
    bytes: int
    sessions: int
    commands: int
    failures: int
    prompts: int
    cards: int
    broken_lines: int
    unknown_records: int
    session_ids: list[str]  # of every file that was read
    problems: list[str]
    other_paths: list[str]


def no_progress(stage: str, size: int) -> Callable[[int], None]:
    return lambda part: None


def expand_paths(paths: Iterable[str]) -> list[str]:
    """The files themselves, and all that are in the folders."""
    found = []
    for path in map(os.path.abspath, paths):
        if not os.path.isfile(path) and not os.path.isdir(path):
            cause = "is not a file or folder" if os.path.lexists(path) else "does not exist"
            raise Refused(f"{path} {cause}; nothing was imported")
        found += files_under(path) if os.path.isdir(path) else [path]
    return list(dict.fromkeys(found))


def find_unimported(project: Project, files: Iterable[str]) -> list[str]:
    """The transcripts among some files that are new, or have changed."""
    ledger, found = ImportLedger(project), []
    for path in files:
        with suppress(Refused, OSError):
            if not ledger.has_file(file_version(path)) and detect_format(path):
                found.append(path)
    return found


def import_transcripts(
    memory: Memory,
    files: Sequence[str],
    *,
    required: Iterable[str] = (),
    again: bool = False,
    roots: Sequence[str] | None = None,
    progress: Progress = no_progress,
) -> TranscriptImportResult:
    """A file that is no transcript is a problem only if `required`.

    `again` reads files that have not changed, too. That adds nothing, but names their sessions.
    With `roots`, a database gives only the sessions that were held there.
    """
    with open_import(memory, lambda: progress("Waiting for another import", 1)) as work:
        cards = memory.refresh(full=False).index.count()
        reading = _TranscriptLoader(work, set(map(os.path.abspath, required)), again, roots)
        advance = progress("Reading", sum(map(size_of, files)))
        for path in files:
            reading.load_file(path, advance)
        learned = work.learn(progress("Learning", work.select_new()))
        work.ledger.note(files=reading.versions)
        session_ids = work.sessions()
    return TranscriptImportResult(
        *(len(reading.sources), reading.unchanged, len(reading.others)),
        sum(size_of(source.path) for source in reading.sources),
        *learned,
        cards=max(memory.index.count() - cards, 0),
        broken_lines=sum(source.broken for source in reading.sources),
        unknown_records=sum(source.unknown for source in reading.sources),
        session_ids=session_ids,
        problems=reading.problems,
        other_paths=reading.others,
    )


class _TranscriptLoader:
    def __init__(
        self, work: SessionImport, required: set[str], again: bool, roots: Sequence[str] | None
    ) -> None:
        self._work, self._required, self._again = work, required, again
        self._roots = roots
        self.sources: list[TranscriptFile] = []
        self.versions: list[str] = []
        self.problems: list[str] = []
        self.others: list[str] = []
        self.unchanged = 0

    def load_file(self, path: str, advance: Callable[[int], None]) -> None:
        source = TranscriptFile(path, advance, self._roots)
        try:
            self._read(source)
        except Refused as error:
            self.problems.append(str(error))
        except OSError as error:
            self.problems.append(f"{path} cannot be read: {error.strerror}")
        advance(size_of(path) - source.reported)

    def _read(self, source: TranscriptFile) -> None:
        version = file_version(source.path)
        known = self._work.ledger.has_file(version)
        # An earlier import may have taken only this project's part of a database.
        if known and not self._again and (self._roots or not is_database(source.path)):
            self.unchanged += 1
        elif found := detect_format(source.path):
            self._work.add(found.read(source), found.name, mirror=found.mirror)
            self.sources.append(source)
            self.versions += [] if known else [version]
        elif source.path in self._required:
            cause = (
                f"is not a UTF-8 transcript of {FORMAT_NAMES}"
                if size_of(source.path)
                else "is empty"
            )
            raise Refused(f"{source.path} {cause}")
        else:
            self.others.append(source.path)
