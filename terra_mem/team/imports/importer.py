"""Read another tool's memory, and store what is new."""

import os
from collections.abc import Callable, Iterator
from typing import TypeVar

from terra_mem.errors import Refused
from terra_mem.memory.memory import Memory
from terra_mem.procedures import library
from terra_mem.procedures.imported_counts import import_counts
from terra_mem.procedures.secret_handling import without_secrets
from terra_mem.store import journal
from terra_mem.store.concepts import add_concept
from terra_mem.store.events import Event
from terra_mem.store.files import read_text, redacted, write_text
from terra_mem.store.procedure_file import procedure_text
from terra_mem.store.procedures import SUFFIX, Procedure
from terra_mem.store.project import checksum
from terra_mem.store.stamps import stamps_in
from terra_mem.team.imports import okf, terraphim, thoth
from terra_mem.team.imports.cards import CardImporter
from terra_mem.team.imports.records import SourceCard, SourceConcept, SourceProcedure
from terra_mem.team.transfer import TransferItem, reason_to_skip, skipped_item

T = TypeVar("T", SourceCard, SourceConcept, SourceProcedure)


def import_from(memory: Memory, tool: str, path: str, project: str = "") -> list[TransferItem]:
    """What became of each record. One that cannot be used never stops the others."""
    path = os.path.abspath(path)
    if not os.path.exists(path):
        raise Refused(f"{path} does not exist")
    if tool == "thoth":
        found = thoth.read(path, project, memory.project.name)
    else:
        found = okf.read(path) if tool == "okf" else terraphim.read(path, memory.project.root)
    with memory.locked():
        items = [*_store_each("concept", found.concepts, lambda c: _store_concept(memory, c))]
        memory.refresh()  # so that the cards are tagged with the new concepts
        items += _store_each("card", found.cards, CardImporter(memory).store)
        items += _store_each("procedure", found.procedures, lambda p: _store_procedure(memory, p))
        items += _store_prompts(memory, found.prompts)
        memory.refresh()
    return items + found.skipped


def _store_each(
    kind: str, records: list[T], store: Callable[[T], TransferItem]
) -> Iterator[TransferItem]:
    for record in records:
        try:
            yield store(record)
        except Refused as error:
            yield skipped_item(record.source, reason_to_skip(error), kind)


def _store_concept(memory: Memory, found: SourceConcept) -> TransferItem:
    folder = memory.project.folder("team", "kg")
    files = stamps_in(folder, ".md")[0]
    known = [c for c in memory.thesaurus.concepts if c.name.lower() == found.name.lower()]
    concept = add_concept(memory.project, found.name, found.synonyms, found.related)
    path = os.path.join(folder, concept.file)
    text = read_text(path)
    # Quoted, so that nothing in it reads as a directive of ours.
    notes = "".join(f"> {line}".rstrip() + "\n" for line in redacted(found.notes).splitlines())
    if noted := notes not in text:
        write_text(path, f"{text}\n{notes}")
    same = not noted and any(set(concept.terms) <= set(old.terms) for old in known)
    outcome = "created" if concept.file not in files else "unchanged" if same else "updated"
    return TransferItem(
        "concept", outcome, concept.name, scope="team", source=redacted(found.source)
    )


def _store_procedure(memory: Memory, found: SourceProcedure) -> TransferItem:
    project, new = memory.project, found.procedure
    known = next((p for p in library.load_all(project)[0] if p.id == new.id), None)
    version = checksum(procedure_text(new))
    notes: list[str] = []
    if known is None:
        new = _with_import_version(
            new._replace(name=library.unused_name(project, new.name)), version
        )
        outcome, (procedure, notes) = "created", library.create(memory, new, approved=False)
    elif known.extra.get("imported") == version:
        outcome, procedure = "unchanged", known
    elif known.extra.get("imported_steps") != known.version:
        raise Refused(f"it changed at the source, but {known.name} was edited here and is kept")
    else:
        saved = library.update(
            memory, known.name, lambda _: _with_import_version(new, version), foreign=True
        )
        outcome, (procedure, notes) = "updated", saved
    if procedure.extra.get("imported_steps") == procedure.version:
        added = import_counts(project, procedure, found.successes, found.failures, found.at)
        outcome = "updated" if added and outcome == "unchanged" else outcome
    source = redacted(found.source)
    return TransferItem(
        "procedure", outcome, procedure.name, procedure.title, "team", source, "; ".join(notes)
    )


def _with_import_version(procedure: Procedure, version: str) -> Procedure:
    steps = without_secrets(procedure._replace(path=procedure.name + SUFFIX))[0].version
    return procedure._replace(
        extra={**procedure.extra, "imported": version, "imported_steps": steps}
    )


def _store_prompts(memory: Memory, prompts: list[Event]) -> Iterator[TransferItem]:
    """Into the local journal alone: old prompts are history, and are not taken for rules."""
    known: dict[str, set[str]] = {}
    for prompt in prompts:
        if prompt.session not in known:
            records = journal.read(memory.project, prompt.session)
            known[prompt.session] = {record.get("call_id", "") for record in records}
        if new := prompt.call_id not in known[prompt.session]:
            known[prompt.session].add(prompt.call_id)
            journal.append(memory.project, prompt.session, [prompt.record()])
        yield TransferItem(
            "prompt", "created" if new else "unchanged", prompt.call_id, scope="local"
        )
