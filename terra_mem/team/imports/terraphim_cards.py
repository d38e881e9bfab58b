"""Terraphim's markdown records.

The headers of learnings and corrections look like YAML, but are pasted together without quoting:
a command may span lines and hold `---`. So they are cut at the fixed lines around each value.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from terra_mem.commands.command import Command
from terra_mem.commands.errors.cause import Cause
from terra_mem.commands.errors.diagnose import find_cause
from terra_mem.errors import Refused
from terra_mem.store import front_matter
from terra_mem.store.cards import timestamp
from terra_mem.store.files import Json, redacted
from terra_mem.store.journal import truncate_middle
from terra_mem.team.imports.records import SourceCard, other_fields, text_field
from terra_mem.text.dates import parse_timestamp
from terra_mem.text.words import code_block, one_line

FROM_PROMPT = "Auto-captured from user prompt: "
MAX_OUTPUT_CHARS = 8_000
MAX_COMMAND_CHARS = 8_000
SOURCES_LISTED = 20

SharedLearning = tuple[float, SourceCard]

_GENERATED_BY = "terraphim/1"
_AFTER_COMMAND = r"\nexit_code: *(-?\d{1,10})[ \t]*\n(?=source:.*\ncaptured_at:)"
_FIX_SECTION = "```\n\n## Suggested Correction\n\n"
_MACHINE_KEYS = ("hostname", "working_dir")


class TerraphimFailure(NamedTuple):
    source: str
    header: Json
    command: str
    exit_code: int
    output: str
    cause: Cause | None
    chained: bool
    at: float


def parse_failure(text: str, source: str) -> TerraphimFailure:
    start = re.match(r"---\nid: *(.*)\ncommand: ", text)
    end = re.search(_AFTER_COMMAND, text)
    if not (start and end):
        raise Refused("not a learning: it needs id, command, exit_code, source and captured_at")
    fragment = text[start.end() : end.start()]
    rest, found, body = text[end.end() :].partition("\n---\n\n## Command\n\n")
    if not found:
        raise Refused("cut short: there is no `## Command` section")
    rest = rest.replace(f"\nfailing_subcommand: {fragment}", "", 1)
    header = {"id": start[1].strip()} | _parse_header(rest)
    before, _, output = body.removeprefix(f"`{fragment}`").partition("\n## Error Output\n")
    _, chained, chain = before.partition("### Full Chain\n")
    if header.get("correction") and _FIX_SECTION in output:
        output, _, fix = output.rpartition(_FIX_SECTION)
        header["correction"] = _unquoted(fix)
    elif output.rstrip().endswith("```"):
        output = output.rstrip().removesuffix("```")
    command = truncate_middle(redacted(_unquoted(chain) or fragment).strip(), MAX_COMMAND_CHARS)
    output = redacted(output.lstrip().removeprefix("```")).strip("\n")
    if chained:
        header["failing_subcommand"] = truncate_middle(redacted(fragment), MAX_COMMAND_CHARS)
    code, at = int(end[1]), parse_timestamp(text_field(header, "captured_at"))
    cause = find_cause(Command(command), code, output)
    output = truncate_middle(output, MAX_OUTPUT_CHARS)
    return TerraphimFailure(source, header, command, code, output, cause, bool(chained), at)


def pitfall_cards(failures: list[TerraphimFailure], rules: set[str]) -> Iterator[SourceCard]:
    """One local card for each command and cause, however often it was captured."""
    repeats: dict[str, list[TerraphimFailure]] = {}
    for one in sorted(failures, key=lambda one: one.at):
        key = f"terraphim:{one.command}\n{one.cause.signature if one.cause else ''}"
        repeats.setdefault(key, []).append(one)
    for key, same in repeats.items():
        yield _pitfall_card(key, same, rules)


def _pitfall_card(key: str, same: list[TerraphimFailure], rules: set[str]) -> SourceCard:
    corrected = [one for one in same if one.header.get("correction")]
    fixed = [one for one in corrected if _is_human_fix(one, rules)]
    one = (fixed or corrected or same)[-1]
    suggestion, cause = text_field(one.header, "correction"), one.cause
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
    return SourceCard(key, one.source, "local", fields, body, seen=[each.at for each in same])


def _is_human_fix(one: TerraphimFailure, rules: set[str]) -> bool:
    """Later builds fill `correction` in from a rule, while `learn correct` drops the chain."""
    if one.header.get("importance_has_correction") == "true":
        return True
    return not one.chained and one.header["correction"] not in rules


def parse_correction(text: str, source: str) -> SourceCard:
    head, found, body = text.removeprefix("---\n").partition("\n---\n")
    original, found, body = body.partition("## Original\n")[2].partition("\n## Corrected\n")
    if not found:
        raise Refused("not a correction: it needs `## Original` and `## Corrected`")
    corrected, _, context = body.partition("\n## Context\n")
    header = _parse_header(head)
    original, corrected = (_unquoted(v).replace("\\`", "`") for v in (original, corrected))
    if not corrected:
        raise Refused("it does not say what is correct")
    kind = text_field(header, "correction_type").lower().partition(":")[0].replace("-", "_")
    shared = text_field(header, "source").lower() == "project"
    sentence = f"Use {corrected} instead of {original}" if original else corrected
    if shared:
        header = other_fields(header, *_MACHINE_KEYS)
    fields: Json = {
        "type": "human_correction",
        "title": sentence,
        "subtype": kind,
        **_provenance(header, parse_timestamp(text_field(header, "captured_at"))),
        **({} if shared else {"status": "draft"}),
    }
    if kind == "tool_preference":
        fields |= {"avoid": original, "prefer": corrected}
    cut = one_line(sentence, 250) != sentence
    body = f"{sentence if cut else ''}\n\n{context.strip().removeprefix(FROM_PROMPT)}".strip()
    key = f"terraphim:{text_field(header, 'id') or source}"
    return SourceCard(key, source, "team" if shared else "local", fields, body)


def is_shared(text: str) -> bool:
    header = text.partition("\n---\n")[0]
    return text.startswith("---") and "\nagent_id:" in header and "\ncommand: " not in header


def parse_shared(text: str, source: str) -> SharedLearning:
    """A shared learning, which is real YAML, and when it last changed."""
    head, body = front_matter.split(source, text)
    header = front_matter.load(source, head)
    header = {k: v for k, v in header.items() if v not in ("null", "~")}
    review = [str(value).lower() for key, value in header.items() if key.endswith("status")]
    if "rejected" in review:
        raise Refused("rejected in Terraphim's review")
    command, error, fix = (
        text_field(header, key) for key in ("original_command", "error_context", "correction")
    )
    kind = "error_resolution" if fix else "failure_scenario"
    at = parse_timestamp(text_field(header, "updated_at") or text_field(header, "captured_at"))
    cause = find_cause(Command(command), 1, error) if command and error else None
    used = ("title", "keywords", "original_command", "error_context", "correction")
    fields: Json = {
        "type": kind if command or error else "reference_doc",
        "title": text_field(header, "title") or body.strip().partition("\n")[0],
        "command": command,
        "error": truncate_middle(redacted(error), MAX_OUTPUT_CHARS),
        "fix": fix,
        **({"signature": cause.signature, "trigger": [*cause.triggers]} if cause else {}),
        **_provenance(other_fields(header, *used), at),
        "tags": header.get("keywords", []),
        **({"status": "draft"} if "pending" in review else {}),
    }
    key = f"terraphim:{text_field(header, 'id') or source}"
    return at, SourceCard(key, source, "local" if "pending" in review else "team", fields, body)


def keep_newest(known: dict[str, SharedLearning], new: SharedLearning) -> None:
    """A promoted learning lies both in its agent's folder and in `shared/`."""
    known[new[1].key] = max(known.get(new[1].key, new), new, key=lambda pair: pair[0])


def _provenance(header: Json, at: float) -> Json:
    return {
        "tags": header.get("tags", []),
        "generated": {"by": _GENERATED_BY, "at": timestamp(at)},
        "sources": [_source(header)],
        "terraphim": other_fields(header, "id", "type", "tags", "correction"),
    }


def _source(header: Json) -> Json:
    return {"resource": f"terraphim:{text_field(header, 'id')}"}


def _parse_header(text: str) -> Json:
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
    return code_block(text.rstrip()) if text.strip() else ""
