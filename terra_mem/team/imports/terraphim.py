"""Terraphim's folders: learnings, corrections, procedures and knowledge graphs."""

import glob
import json
import os
import re
from collections.abc import Iterator

from terra_mem.errors import Refused
from terra_mem.store.files import Json, redacted
from terra_mem.store.procedures import Procedure, Step, name_from_title
from terra_mem.team.imports import terraphim_cards as cards
from terra_mem.team.imports.records import (
    ImportBatch,
    SourceCard,
    SourceConcept,
    SourceProcedure,
    files_under,
    other_fields,
    read_source,
    text_field,
)
from terra_mem.text.dates import parse_timestamp
from terra_mem.text.words import strip_controls

_TERMS = r"(?im)^[ \t]*(synonyms|related)::(.*)\n?"
_STEP_KEYS = ("ordinal", "command", "precondition", "postcondition", "working_dir", "privileged")
_PROCEDURE_KEYS = ("id", "title", "description", "steps", "confidence", "tags", "disabled")


def read(path: str, root: str) -> ImportBatch:
    found, failures = ImportBatch(), []
    shared: dict[str, cards.SharedLearning] = {}
    for file, name in _files(path, found):
        base = os.path.basename(name).lower()
        try:
            if base == "procedures.jsonl":
                _read_procedures(read_source(file), name, root, found)
            elif base.startswith("thesaurus") and base.endswith(".json"):
                found.concepts += _parse_thesaurus(read_source(file), name)
            elif not base.endswith(".md"):
                raise Refused(_skip_reason(base))
            elif not (text := _clean_text(read_source(file))):
                raise Refused("the file is empty")
            elif cards.is_shared(text):
                cards.keep_newest(shared, cards.parse_shared(text, name))
            elif base.startswith("learning-") and not _is_in_graph(file):
                failures.append(cards.parse_failure(text, name))
            elif base.startswith("correction-") and not _is_in_graph(file):
                found.cards.append(cards.parse_correction(text, name))
            else:
                found.concepts.append(_parse_concept(text, name, file))
        except Refused as error:
            found.skip(name, error)
    rules = {str(card.fields.get("prefer")) for card in found.cards}
    rules |= {concept.name for concept in found.concepts if concept.synonyms}
    _drop_reversed(found)
    found.cards += [*cards.pitfall_cards(failures, rules), *(card for _, card in shared.values())]
    return found


def _files(path: str, found: ImportBatch) -> Iterator[tuple[str, str]]:
    """Given a project or a data directory, only the places where Terraphim keeps things."""
    places = [
        place
        for name in (".terraphim", "terraphim", "docs/src/kg")
        for place in glob.glob(os.path.join(glob.escape(path), name, ""))
    ]
    if any(os.path.exists(os.path.join(path, name)) for name in ("learnings", "kg")):
        places = []
    for place in places or [path]:
        yield from files_under(place, path, found)


def _clean_text(text: str) -> str:
    """Without colour codes, which could hide a secret, and without spaces at the ends of lines."""
    return "\n".join(line.rstrip(" \t") for line in strip_controls(text).split("\n")).lstrip()


def _drop_reversed(found: ImportBatch) -> None:
    """Terraphim keeps a preference beside its later opposite, and both would pause a command."""
    last_avoided = {
        card.fields["avoid"]: card
        for card in sorted(found.cards, key=_time_of)
        if card.fields.get("avoid")
    }
    for card in list(found.cards):
        later = last_avoided.get(card.fields.get("prefer"))
        if later and _time_of(later) > _time_of(card):
            found.cards.remove(card)
            found.skip(card.source, f"overruled by the later {later.source}")


def _time_of(card: SourceCard) -> str:
    return str(card.fields["generated"]["at"])


def _skip_reason(name: str) -> str:
    if name == "compiled-corrections.json":
        return "compiled from the correction files, which are imported instead"
    if name.startswith("session"):
        return "a session log; `terra-mem session import` reads the transcripts themselves"
    return "not a learning, correction, procedure list or concept"


def _is_in_graph(path: str) -> bool:
    return any(re.fullmatch(r"kg(-.*)?", part) for part in path.lower().split(os.sep)[-4:-1])


def _parse_concept(text: str, source: str, path: str) -> SourceConcept:
    """Most graphs are topic vocabularies, so only a learned rule may pause a command."""
    terms: dict[str, list[str]] = {"synonyms": [], "related": []}
    for directive, values in re.findall(_TERMS, text):
        listed = (term.strip().lower() for term in values.split(","))
        terms[directive.lower()] += [term for term in listed if len(term.encode()) > 1]
    if not terms["synonyms"] and not _is_in_graph(path):
        raise Refused("not a learning or correction, and has no `synonyms::`")
    if os.path.basename(path).lower() == "readme.md":
        raise Refused("describes the folder, and is no concept")
    heading = re.search(r"(?m)^#[ \t]+(\S.*)\n?", text)
    name = heading[1].strip("` \t") if heading else os.path.splitext(os.path.basename(path))[0]
    notes = re.sub(_TERMS, "", text.replace(heading[0], "", 1) if heading else text).strip()
    notes = re.sub(r"\n{3,}", "\n\n", notes)
    if re.search(r"(?im)^source:[ \t]*learned[ \t]*$", text):
        # A prompt that a hook captured is its writer's own.
        notes = re.sub(rf"(?m)^.*{cards.FROM_PROMPT}.*\n?", "", notes)
        notes = re.sub(r"\n*## Context\s*(?=\n## |\Z)", "\n", notes).strip()
        return SourceConcept(source, name, terms["synonyms"], terms["related"], notes)
    return SourceConcept(source, name, [], terms["synonyms"] + terms["related"], notes)


def _parse_thesaurus(text: str, source: str) -> list[SourceConcept]:
    terms: dict[str, list[str]] = {}
    try:
        for term, entry in json.loads(text)["data"].items():
            if " " in (entry.get("url") or "").strip():
                raise Refused("a guard list, whose terms are no concepts; see docs/guard.md")
            terms.setdefault(entry.get("display_value") or entry["nterm"], []).append(term)
        return [
            SourceConcept(source, name, [], [t for t in related if t.lower() != name.lower()])
            for name, related in terms.items()
        ]
    except (ValueError, RecursionError, KeyError, TypeError, AttributeError):
        raise Refused("not a thesaurus: `data` must map each term to its `nterm`") from None


def _read_procedures(text: str, name: str, root: str, found: ImportBatch) -> None:
    seen = set()
    for number, line in enumerate(text.split("\n"), 1):
        source = f"{name}:{number}"
        try:
            if not line.strip():
                continue
            procedure = _parse_procedure(json.loads(line), source, root)
            if procedure.procedure.id in seen:
                raise Refused("an earlier line has the same id")
            seen.add(procedure.procedure.id)
            found.procedures.append(procedure)
        except Refused as error:
            found.skip(source, error)
        except (json.JSONDecodeError, RecursionError) as error:
            found.skip(source, f"not valid JSON: {error}")
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            found.skip(source, f"not a procedure as Terraphim writes one: {error!r}")


def _parse_procedure(record: Json, source: str, root: str) -> SourceProcedure:
    title, counts = text_field(record, "title"), record.get("confidence") or {}
    steps = sorted(record["steps"], key=lambda step: int(step.get("ordinal") or 0))
    kept = other_fields(record, *_PROCEDURE_KEYS, "updated_at", "source_session")
    kept |= other_fields({"recorded_in": record.get("source_session")})
    procedure = Procedure(
        name_from_title(redacted(title)),
        [_parse_step(step, root) for step in steps],
        id=str(record["id"]).strip(),
        title=title,
        description=text_field(record, "description"),
        tags=record.get("tags") or (),
        source=f"terraphim:{record['id']}",
        enabled=str(record.get("disabled")).lower() != "true",
        extra={"terraphim": kept} if kept else {},
    )
    when = text_field(record, "updated_at") or text_field(record, "created_at")
    successes, failures = (int(counts.get(f"{kind}_count", 0)) for kind in ("success", "failure"))
    return SourceProcedure(
        source, procedure, successes, failures, parse_timestamp(when) if when else 0
    )


def _parse_step(record: Json, root: str) -> Step:
    """Its conditions are prose. They go where they are shown, and never into a check."""
    folder, kept = text_field(record, "working_dir"), other_fields(record, *_STEP_KEYS)
    return Step(
        text_field(record, "command"),
        cwd="" if folder == root else folder.removeprefix(root + os.sep),
        privileged=str(record.get("privileged")).lower() == "true",
        requires=text_field(record, "precondition"),
        expects=text_field(record, "postcondition"),
        extra={"terraphim": kept} if kept else {},
    )
