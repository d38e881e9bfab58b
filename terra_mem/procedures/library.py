"""Find, create and change a project's procedures. Every change is validated and redacted here."""

import os
from collections.abc import Callable
from typing import NamedTuple

from terra_mem.errors import BadFile, NotFound, Refused
from terra_mem.memory.memory import Memory
from terra_mem.procedures.health import current_runs, health_from_runs
from terra_mem.procedures.secret_handling import without_secrets
from terra_mem.store import runs, trust
from terra_mem.store.cards import new_id
from terra_mem.store.files import MAX_FILE_BYTES, read_text, remove_file
from terra_mem.store.json_lines import write_json_lines
from terra_mem.store.procedure_file import (
    list_jsonl_files,
    name_from_path,
    parse_procedure,
    procedure_records,
    procedure_text,
    read_procedure,
    read_procedures,
)
from terra_mem.store.procedures import Procedure, procedure_path, procedures_folder
from terra_mem.store.project import Project
from terra_mem.text.spelling import closest_name


class SavedProcedure(NamedTuple):
    procedure: Procedure
    notes: list[str]  # what redaction changed; the user must be told


def load_all(project: Project) -> tuple[list[Procedure], list[BadFile]]:
    return read_procedures(procedures_folder(project))


def find(project: Project, name: str) -> Procedure:
    return read_procedure(path_of(project, name))


def path_of(project: Project, name: str) -> str:
    """By its whole name, in any letter case: a prefix could run the wrong one."""
    if path := _existing_path(project, name):
        return path
    names = [name_from_path(path) for path in list_jsonl_files(procedures_folder(project))]
    near = closest_name(name, names, partial=True)
    way_out = f"did you mean {near!r}?" if near else "`terra-mem procedure list` shows them"
    raise NotFound(f"no procedure is named {name[:80]!r}; {way_out}")


def exists(project: Project, name: str) -> bool:
    return bool(_existing_path(project, name))


def unused_name(project: Project, name: str) -> str:
    number, candidate = 1, name
    while exists(project, candidate):
        number += 1
        candidate = f"{name}-{number}"
    return candidate


def concepts_of(memory: Memory, procedure: Procedure) -> list[str]:
    words = [procedure.name, procedure.title, procedure.description]
    return memory.thesaurus.entities("\n".join([*words, *(p.command for p in procedure.parts)]))


def is_approved(project: Project, procedure: Procedure) -> bool:
    return trust.is_approved(project, "procedure", procedure.content)


def approve(project: Project, procedure: Procedure) -> None:
    trust.approve(project, "procedure", procedure.content)


def create(memory: Memory, procedure: Procedure, *, approved: bool) -> SavedProcedure:
    """Approve only what was written in this clone; what came from elsewhere is shown first."""
    path = procedure_path(memory.project, procedure.name)
    with memory.locked():
        if taken := _existing_path(memory.project, procedure.name):
            raise Refused(
                f"the procedure {name_from_path(taken)!r} exists; change it with"
                f" `terra-mem procedure edit {name_from_path(taken)}`, or choose another name"
            )
        return _save(memory, procedure._replace(id=procedure.id or new_id(), path=path), approved)


def update(
    memory: Memory, name: str, how: Callable[[Procedure], Procedure], *, foreign: bool = False
) -> SavedProcedure:
    """The result is approved only if the original was, and the change is not from elsewhere."""
    project = memory.project
    with memory.locked():
        before = find(project, name)
        after = how(before)._replace(name=before.name, path=before.path)
        saved = _save(memory, after, not foreign and is_approved(project, before))
        now = saved.procedure
        if now.version != before.version and current_runs(now, runs.read_runs(project, now)):
            _reset_health(project, now)  # the steps went back to an earlier form
        return saved


def rewrite(memory: Memory, name: str, original: str, edited: str) -> SavedProcedure:
    """Replace the text that a person opened in an editor, which may have been unreadable."""
    with memory.locked():
        path = path_of(memory.project, name)
        after = parse_procedure(edited, path)
        if read_text(path) != original:
            raise Refused(f"{memory.project.relative(path)} changed while you were editing it")
        try:
            parse_procedure(original, path)
        except BadFile:
            return _save(memory, after, approved=False)
        return update(memory, name, lambda before: after._replace(id=after.id or before.id))


def set_enabled(memory: Memory, name: str, enabled: bool) -> SavedProcedure:
    """Enabling a disabled procedure, whoever disabled it, starts its health afresh."""
    with memory.locked():
        saved = SavedProcedure(procedure := find(memory.project, name), [])
        health = health_from_runs(procedure, runs.read_runs(memory.project, procedure))
        if procedure.enabled != enabled:
            saved = update(memory, name, lambda found: found._replace(enabled=enabled))
        if enabled and not health.enabled:
            _reset_health(memory.project, saved.procedure)
        return saved


def delete(memory: Memory, name: str) -> None:
    with memory.locked():
        remove_file(path := path_of(memory.project, name))
        runs.remove_runs(memory.project, name_from_path(path))


def publish(memory: Memory, procedure: Procedure) -> tuple[str, int]:
    """Add one file with this clone's new runs. Returns its path, if any, and how many."""
    with memory.locked():
        own = [run for run in runs.read_runs(memory.project, procedure) if run.local]
        return runs.add_published(runs.published_folder(memory.project, procedure.name), own)


def _reset_health(project: Project, procedure: Procedure) -> None:
    earlier = runs.read_runs(project, procedure)
    reset = runs.new_run(procedure, runs.RESET, "manual")
    runs.log_run(project, procedure.name, reset)
    folder = runs.published_folder(project, procedure.name)
    if earlier and os.path.isdir(folder):  # or the team would go on counting the published runs
        runs.add_published(folder, [reset])


def _save(memory: Memory, procedure: Procedure, approved: bool) -> SavedProcedure:
    safe, notes = without_secrets(_validated(procedure))
    safe = _validated(safe._replace(entities=concepts_of(memory, safe)))
    write_json_lines(safe.path, procedure_records(safe))
    if approved:
        approve(memory.project, safe)
    return SavedProcedure(safe, notes)


def _validated(procedure: Procedure) -> Procedure:
    text = procedure_text(procedure)
    if len(text.encode(errors="replace")) > MAX_FILE_BYTES:
        raise Refused(f"{procedure.name} would be over the limit of {MAX_FILE_BYTES:,} bytes")
    try:
        return parse_procedure(text, procedure.path)
    except BadFile as problem:
        place = f"step {problem.line - 1}: " if problem.line > 1 else ""
        raise Refused(place + problem.cause) from None


def _existing_path(project: Project, name: str) -> str:
    paths = list_jsonl_files(procedures_folder(project))
    return next((path for path in paths if name_from_path(path).casefold() == name.casefold()), "")
