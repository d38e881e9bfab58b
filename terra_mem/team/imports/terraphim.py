"""Terraphim's folders: learnings, corrections, procedures and knowledge graphs."""

import glob
import json
import os
import re
from collections.abc import Iterator

from terra_mem.errors import Refused
from terra_mem.matching.dates import seconds_from
from terra_mem.matching.words import printable
from terra_mem.store.files import Json, redacted
from terra_mem.store.procedures import Procedure, Step, name_from
from terra_mem.team.imports import terraphim_cards as cards
from terra_mem.team.imports.found import (
    Found,
    FoundCard,
    FoundConcept,
    FoundProcedure,
    files_under,
    others_in,
    read_source,
    text_in,
)

_TERMS = r"(?im)^[ \t]*(synonyms|related)::(.*)\n?"
_STEP_KEYS = ("ordinal", "command", "precondition", "postcondition", "working_dir", "privileged")
_PROCEDURE_KEYS = ("id", "title", "description", "steps", "confidence", "tags", "disabled")


def read(path: str, root: str) -> Found:
    found, failures = Found(), []
    shared: dict[str, cards.Shared] = {}
    for file, name in _files(path, found):
        base = os.path.basename(name).lower()
        try:
            if base == "procedures.jsonl":
                _procedures(read_source(file), name, root, found)
            elif base.startswith("thesaurus") and base.endswith(".json"):
                found.concepts += _thesaurus(read_source(file), name)
            elif not base.endswith(".md"):
                raise Refused(_why_not(base))
            elif not (text := _cleaned(read_source(file))):
                raise Refused("the file is empty")
            elif cards.is_shared(text):
                cards.keep_newest(shared, cards.shared(text, name))
            elif base.startswith("learning-") and not _in_graph(file):
                failures.append(cards.failure(text, name))
            elif base.startswith("correction-") and not _in_graph(file):
                found.cards.append(cards.correction(text, name))
            else:
                found.concepts.append(_concept(text, name, file))
        except Refused as error:
            found.skip(name, error)
    rules = {str(card.fields.get("prefer")) for card in found.cards}
    rules |= {concept.name for concept in found.concepts if concept.synonyms}
    _drop_reversed(found)
    found.cards += [*cards.pitfalls(failures, rules), *(card for _, card in shared.values())]
    return found


def _files(path: str, found: Found) -> Iterator[tuple[str, str]]:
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


def _cleaned(text: str) -> str:
    """Without colour codes, which could hide a secret, and without spaces at the ends of lines."""
    return "\n".join(line.rstrip(" \t") for line in printable(text).split("\n")).lstrip()


def _drop_reversed(found: Found) -> None:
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


def _time_of(card: FoundCard) -> str:
    return str(card.fields["generated"]["at"])


def _why_not(name: str) -> str:
    if name == "compiled-corrections.json":
        return "compiled from the correction files, which are imported instead"
    if name.startswith("session"):
        return "a session log; `terra-mem session import` reads the transcripts themselves"
    return "not a learning, correction, procedure list or concept"


def _in_graph(path: str) -> bool:
    return any(re.fullmatch(r"kg(-.*)?", part) for part in path.lower().split(os.sep)[-4:-1])


def _concept(text: str, source: str, path: str) -> FoundConcept:
    """Most graphs are topic vocabularies, so only a learned rule may pause a command."""
    terms: dict[str, list[str]] = {"synonyms": [], "related": []}
    for directive, values in re.findall(_TERMS, text):
        listed = (term.strip().lower() for term in values.split(","))
        terms[directive.lower()] += [term for term in listed if len(term.encode()) > 1]
    if not terms["synonyms"] and not _in_graph(path):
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
        return FoundConcept(source, name, terms["synonyms"], terms["related"], notes)
    return FoundConcept(source, name, [], terms["synonyms"] + terms["related"], notes)


def _thesaurus(text: str, source: str) -> list[FoundConcept]:
    terms: dict[str, list[str]] = {}
    try:
        for term, entry in json.loads(text)["data"].items():
            if " " in (entry.get("url") or "").strip():
                raise Refused("a guard list, whose terms are no concepts; see docs/guard.md")
            terms.setdefault(entry.get("display_value") or entry["nterm"], []).append(term)
        return [
            FoundConcept(source, name, [], [t for t in related if t.lower() != name.lower()])
            for name, related in terms.items()
        ]
    except (ValueError, RecursionError, KeyError, TypeError, AttributeError):
        raise Refused("not a thesaurus: `data` must map each term to its `nterm`") from None


def _procedures(text: str, name: str, root: str, found: Found) -> None:
    seen = set()
    for number, line in enumerate(text.split("\n"), 1):
        source = f"{name}:{number}"
        try:
            if not line.strip():
                continue
            procedure = _procedure(json.loads(line), source, root)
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


def _procedure(record: Json, source: str, root: str) -> FoundProcedure:
    title, counts = text_in(record, "title"), record.get("confidence") or {}
    steps = sorted(record["steps"], key=lambda step: int(step.get("ordinal") or 0))
    kept = others_in(record, *_PROCEDURE_KEYS, "updated_at", "source_session")
    kept |= others_in({"recorded_in": record.get("source_session")})
    procedure = Procedure(
        name_from(redacted(title)),
        [_step(step, root) for step in steps],
        id=str(record["id"]).strip(),
        title=title,
        description=text_in(record, "description"),
        tags=record.get("tags") or (),
        source=f"terraphim:{record['id']}",
        enabled=str(record.get("disabled")).lower() != "true",
        extra={"terraphim": kept} if kept else {},
    )
    when = text_in(record, "updated_at") or text_in(record, "created_at")
    successes, failures = (int(counts.get(f"{kind}_count", 0)) for kind in ("success", "failure"))
    return FoundProcedure(source, procedure, successes, failures, seconds_from(when) if when else 0)


def _step(record: Json, root: str) -> Step:
    """Its conditions are prose. They go where they are shown, and never into a check."""
    folder, kept = text_in(record, "working_dir"), others_in(record, *_STEP_KEYS)
    return Step(
        text_in(record, "command"),
        cwd="" if folder == root else folder.removeprefix(root + os.sep),
        privileged=str(record.get("privileged")).lower() == "true",
        requires=text_in(record, "precondition"),
        expects=text_in(record, "postcondition"),
        extra={"terraphim": kept} if kept else {},
    )
