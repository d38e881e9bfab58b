"""Terraphim's markdown records.

The headers of learnings and corrections look like YAML, but are pasted together without quoting:
a command may span lines and hold `---`. So they are cut at the fixed lines around each value.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from terra_mem.errors import Refused
from terra_mem.matching.causes.cause import Cause
from terra_mem.matching.causes.diagnose import cause_of
from terra_mem.matching.dates import seconds_from
from terra_mem.matching.words import fenced, one_line
from terra_mem.store import front_matter
from terra_mem.store.cards import timestamp
from terra_mem.store.files import Json, redacted
from terra_mem.store.journal import shortened
from terra_mem.team.imports.found import FoundCard, others_in, text_in

FROM_PROMPT = "Auto-captured from user prompt: "
MAX_OUTPUT_CHARS = 8_000
MAX_COMMAND_CHARS = 8_000
SOURCES_LISTED = 20

Shared = tuple[float, FoundCard]

_BY = "terraphim/1"
_AFTER_COMMAND = r"\nexit_code: *(-?\d{1,10})[ \t]*\n(?=source:.*\ncaptured_at:)"
_FIX_SECTION = "```\n\n## Suggested Correction\n\n"
_OF_THE_MACHINE = ("hostname", "working_dir")


class Failure(NamedTuple):
    source: str
    header: Json
    command: str
    exit_code: int
    output: str
    cause: Cause | None
    chained: bool
    at: float


def failure(text: str, source: str) -> Failure:
    start = re.match(r"---\nid: *(.*)\ncommand: ", text)
    end = re.search(_AFTER_COMMAND, text)
    if not (start and end):
        raise Refused("not a learning: it needs id, command, exit_code, source and captured_at")
    fragment = text[start.end() : end.start()]
    rest, found, body = text[end.end() :].partition("\n---\n\n## Command\n\n")
    if not found:
        raise Refused("cut short: there is no `## Command` section")
    rest = rest.replace(f"\nfailing_subcommand: {fragment}", "", 1)
    header = {"id": start[1].strip()} | _header(rest)
    before, _, output = body.removeprefix(f"`{fragment}`").partition("\n## Error Output\n")
    _, chained, chain = before.partition("### Full Chain\n")
    if header.get("correction") and _FIX_SECTION in output:
        output, _, fix = output.rpartition(_FIX_SECTION)
        header["correction"] = _unquoted(fix)
    elif output.rstrip().endswith("```"):
        output = output.rstrip().removesuffix("```")
    command = shortened(redacted(_unquoted(chain) or fragment).strip(), MAX_COMMAND_CHARS)
    output = redacted(output.lstrip().removeprefix("```")).strip("\n")
    if chained:
        header["failing_subcommand"] = shortened(redacted(fragment), MAX_COMMAND_CHARS)
    code, at = int(end[1]), seconds_from(text_in(header, "captured_at"))
    cause = cause_of(command, code, output)
    output = shortened(output, MAX_OUTPUT_CHARS)
    return Failure(source, header, command, code, output, cause, bool(chained), at)


def pitfalls(failures: list[Failure], rules: set[str]) -> Iterator[FoundCard]:
    """One local card for each command and cause, however often it was captured."""
    repeats: dict[str, list[Failure]] = {}
    for one in sorted(failures, key=lambda one: one.at):
        key = f"terraphim:{one.command}\n{one.cause.signature if one.cause else ''}"
        repeats.setdefault(key, []).append(one)
    for key, same in repeats.items():
        yield _pitfall(key, same, rules)


def _pitfall(key: str, same: list[Failure], rules: set[str]) -> FoundCard:
    corrected = [one for one in same if one.header.get("correction")]
    fixed = [one for one in corrected if _by_a_person(one, rules)]
    one = (fixed or corrected or same)[-1]
    suggestion, cause = text_in(one.header, "correction"), one.cause
    body = f"{_fenced(one.command)}\n\nExit status {one.exit_code}.\n\n{_fenced(one.output)}"
    if suggestion:
        lead = "Fix" if fixed else "Terraphim suggested this, and nobody confirmed it"
        body = f"{body.rstrip()}\n\n{lead}:\n\n{_fenced(suggestion)}"
    outcome = one_line(cause.error, 100) if cause else f"exit status {one.exit_code}"
    fields: Json = {
        "type": "error_resolution" if fixed else "failure_scenario",
        "title": f"{one_line(one.command, 80)}: {outcome}",
        **_provenance(one.header, same[-1].at),
        "sources": [_source(each.header) for each in same[-SOURCES_LISTED:]],
    }
    if cause:
        fields |= {"signature": cause.signature, "trigger": [*cause.triggers], "error": cause.error}
    # A command alone would warn each time that it is run, and most failures are ordinary work.
    if cause or fixed:
        fields["command"] = one.command
    if fixed:
        fields |= {"fix": suggestion, "status": "draft"}
    return FoundCard(key, one.source, "local", fields, body, seen=[each.at for each in same])


def _by_a_person(one: Failure, rules: set[str]) -> bool:
    """Later builds fill `correction` in from a rule, while `learn correct` drops the chain."""
    if one.header.get("importance_has_correction") == "true":
        return True
    return not one.chained and one.header["correction"] not in rules


def correction(text: str, source: str) -> FoundCard:
    head, found, body = text.removeprefix("---\n").partition("\n---\n")
    original, found, body = body.partition("## Original\n")[2].partition("\n## Corrected\n")
    if not found:
        raise Refused("not a correction: it needs `## Original` and `## Corrected`")
    corrected, _, context = body.partition("\n## Context\n")
    header = _header(head)
    original, corrected = (_unquoted(v).replace("\\`", "`") for v in (original, corrected))
    if not corrected:
        raise Refused("it does not say what is correct")
    kind = text_in(header, "correction_type").lower().partition(":")[0].replace("-", "_")
    shared = text_in(header, "source").lower() == "project"
    sentence = f"Use {corrected} instead of {original}" if original else corrected
    if shared:
        header = others_in(header, *_OF_THE_MACHINE)
    fields: Json = {
        "type": "human_correction",
        "title": sentence,
        "subtype": kind,
        **_provenance(header, seconds_from(text_in(header, "captured_at"))),
        **({} if shared else {"status": "draft"}),
    }
    if kind == "tool_preference":
        fields |= {"avoid": original, "prefer": corrected}
    cut = one_line(sentence, 250) != sentence
    body = f"{sentence if cut else ''}\n\n{context.strip().removeprefix(FROM_PROMPT)}".strip()
    key = f"terraphim:{text_in(header, 'id') or source}"
    return FoundCard(key, source, "team" if shared else "local", fields, body)


def is_shared(text: str) -> bool:
    header = text.partition("\n---\n")[0]
    return text.startswith("---") and "\nagent_id:" in header and "\ncommand: " not in header


def shared(text: str, source: str) -> Shared:
    """A shared learning, which is real YAML, and when it last changed."""
    head, body = front_matter.split(source, text)
    header = front_matter.load(source, head)
    header = {k: v for k, v in header.items() if v not in ("null", "~")}
    review = [str(value).lower() for key, value in header.items() if key.endswith("status")]
    if "rejected" in review:
        raise Refused("rejected in Terraphim's review")
    command, error, fix = (
        text_in(header, key) for key in ("original_command", "error_context", "correction")
    )
    kind = "error_resolution" if fix else "failure_scenario"
    at = seconds_from(text_in(header, "updated_at") or text_in(header, "captured_at"))
    cause = cause_of(command, 1, error) if command and error else None
    used = ("title", "keywords", "original_command", "error_context", "correction")
    fields: Json = {
        "type": kind if command or error else "reference_doc",
        "title": text_in(header, "title") or body.strip().partition("\n")[0],
        "command": command,
        "error": shortened(redacted(error), MAX_OUTPUT_CHARS),
        "fix": fix,
        **({"signature": cause.signature, "trigger": [*cause.triggers]} if cause else {}),
        **_provenance(others_in(header, *used), at),
        "tags": header.get("keywords", []),
        **({"status": "draft"} if "pending" in review else {}),
    }
    key = f"terraphim:{text_in(header, 'id') or source}"
    return at, FoundCard(key, source, "local" if "pending" in review else "team", fields, body)


def keep_newest(known: dict[str, Shared], new: Shared) -> None:
    """A promoted learning lies both in its agent's folder and in `shared/`."""
    known[new[1].key] = max(known.get(new[1].key, new), new, key=lambda pair: pair[0])


def _provenance(header: Json, at: float) -> Json:
    return {
        "tags": header.get("tags", []),
        "generated": {"by": _BY, "at": timestamp(at)},
        "sources": [_source(header)],
        "terraphim": others_in(header, "id", "type", "tags", "correction"),
    }


def _source(header: Json) -> Json:
    return {"resource": f"terraphim:{text_in(header, 'id')}"}


def _header(text: str) -> Json:
    """`key: value` lines and their `  - item` lists. Any other line goes on with the value."""
    header: Json = {}
    key = ""
    for line in text.split("\n"):
        if found := re.fullmatch(r"([A-Za-z_]\w{0,60}):(?: (.*))?", line):
            key = found[1].lower()
            header[key] = (found[2] or "").strip() or []
        elif key and isinstance(header[key], list):
            header[key] += [line.strip().removeprefix("- ")] if line.strip() else []
        elif key:
            header[key] += f"\n{line}"
    return {key: value for key, value in header.items() if value}


def _unquoted(text: str) -> str:
    return text.strip().removeprefix("`").removesuffix("`")


def _fenced(text: str) -> str:
    return fenced(text.rstrip()) if text.strip() else ""
