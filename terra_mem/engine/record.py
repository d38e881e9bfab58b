"""Keep what a reply said, for `status`. Only hooks and shells call this, and only if they spoke."""

import re
from collections.abc import Iterator

from terra_mem.engine.policy import act_key
from terra_mem.findings import Finding
from terra_mem.store import activity
from terra_mem.store.activity import Kind, Said
from terra_mem.store.events import Event
from terra_mem.store.files import redacted
from terra_mem.store.project import Project, checksum
from terra_mem.text.human_text import extract_human_text
from terra_mem.text.words import one_line

MAX_ACT_CHARS = 160
MAX_TEXT_CHARS = 300
_REDACTED_CHARS = 20_000  # far more than is kept, so that no secret is cut in half first
_KINDS: dict[str, Kind] = {
    "block": "blocked",
    "ask": "asked",
    "pause": "paused",
    "warn": "warned",
    "allow": "let_through",
}
_ADVICE_KINDS: dict[str, Kind] = {"failure": "failure", "procedure": "procedure"}
_ITEM = r"(?m)^\[terra-mem memory ([^\]\n]+)\] (.*)"
_SPELLED_OUT_FIX = r"Fix: `(.+)`\.?(?: \([^`]*\))?$"


def record_said(project: Project, event: Event, said: list[Finding], *, is_held: bool) -> None:
    """`said` is as the policy gives it. Advice `is_held` if it waits for the host's next reply."""
    about = Said("briefed", event.at, event.session, event.host, event.kind)
    if event.kind == "started":
        is_new = not event.agent and event.source != "compact"
        activity.append(project, [about] if is_new else [])
        return
    about = about._replace(
        act=_shortened(_act_of(event), MAX_ACT_CHARS),
        act_id=act_key(event),
        is_held=is_held,
        call=event.call_id and checksum(event.call_id),
    )
    verdicts = _verdicts(about, [finding for finding in said if finding.rule])
    advice = _advice(about, [finding for finding in said if not finding.rule])
    activity.append(project, [*verdicts, *advice])


def _act_of(event: Event) -> str:
    if event.kind == "prompt":
        return extract_human_text(event.text)
    if event.kind in ("editing", "edited", "read"):
        return ", ".join(event.text.splitlines())
    return "" if event.kind == "stopping" else event.text


def _verdicts(about: Said, findings: list[Finding]) -> Iterator[Said]:
    """An act is stopped once, however many rules it breaks. Each red check counts by itself."""
    by_kind: dict[Kind, list[Finding]] = {}
    for finding in findings:
        kind = _KINDS[finding.verdict]
        if finding.topic == "red check" and kind != "let_through":
            text = _shortened(finding.message, MAX_TEXT_CHARS)
            yield about._replace(kind="check_failed", subjects=[finding.memory], text=text)
        else:
            is_sent_back = kind == "paused" and about.moment == "stopping"
            by_kind.setdefault("sent_back" if is_sent_back else kind, []).append(finding)
    for kind, alike in by_kind.items():
        subjects = list(dict.fromkeys(finding.memory or finding.rule for finding in alike))
        text = "" if kind == "let_through" else _shortened(alike[0].reason, MAX_TEXT_CHARS)
        yield about._replace(kind=kind, subjects=subjects, text=text)


def _advice(about: Said, findings: list[Finding]) -> Iterator[Said]:
    """One for each item with a memory's tag. A question to the agent has none."""
    for line, topic in {finding.line: finding.topic for finding in findings}.items():
        for subject, text in re.findall(_ITEM, line):
            fix = re.search(_SPELLED_OUT_FIX, text)
            kind = _ADVICE_KINDS.get(topic, "recalled")
            yield about._replace(
                kind="remedy" if kind == "failure" and "Fix: " in text else kind,
                subjects=[subject],
                text=_shortened(text, MAX_TEXT_CHARS),
                fix=fix[1] if fix else "",
            )


def _shortened(text: str, limit: int) -> str:
    return one_line(redacted(text[:_REDACTED_CHARS]), limit)
