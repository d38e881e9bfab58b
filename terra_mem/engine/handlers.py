"""The one learner: hooks, shells, imports and the backtest all feed it the same events."""

from terra_mem.findings import BLOCKING_VERDICTS, Finding, strongest_verdict
from terra_mem.guard.check import check_command, record_session_start
from terra_mem.memory.memory import Memory
from terra_mem.procedures import manual_runs, replay_hints
from terra_mem.store import journal
from terra_mem.store.events import Event, Reply, memory_line
from terra_mem.store.project import checksum
from terra_mem.store.session_state import SessionState, prune_session_state

RETRY_NOTE = "If this is really intended, send the same command again and it will run."


def handle_event(memory: Memory, event: Event, *, journaled: bool = False) -> Reply:
    """Learn from an event and say what there is to say. Refresh the memory first.

    `journaled` is for an event that comes from the journal, and so is not added to it.
    """
    marks = memory.marks(event.session)
    if not journaled:
        resumed = event.kind == "started" and event.source != "compact" and not event.agent
        record_session_start(marks, event.at, anew=resumed)
    if event.kind == "proposed":
        return _before(memory, marks, event)
    if event.kind in ("prompt", "refusal"):
        from terra_mem.text.human_text import extract_human_text

        event = event._replace(text="" if event.agent else extract_human_text(event.text))
        if not event.text:
            return Reply()
    if not journaled and not (event.agent and event.kind != "finished"):
        journal.append(memory.project, event.session, [event.record()])
    return _HANDLERS[event.kind](memory, marks, event)


def verdict_on(findings: list[Finding], marks: SessionState | None, command: str) -> Reply:
    """The guard's reply to an agent. Without marks a pause could never end, so it only warns."""
    verdict = strongest_verdict(findings)
    said = list(dict.fromkeys(_line(finding) for finding in findings if finding.verdict == verdict))
    if verdict == "pause":
        if marks is None or not marks.put("paused", checksum(command.strip())):
            return Reply("warn", "\n".join(said))
        said.append(RETRY_NOTE)
    return Reply(verdict, "\n".join(said))


def _line(finding: Finding) -> str:
    if finding.memory:
        return memory_line(finding.memory, finding.message)
    return f"[terra-mem guard {finding.rule}] {finding.message}"


def _before(memory: Memory, marks: SessionState, event: Event) -> Reply:
    from terra_mem.failures import pitfall_warnings

    findings = check_command(memory, event.text, event.cwd, marks=marks, by_agent=True)
    if strongest_verdict(findings) in BLOCKING_VERDICTS:
        from terra_mem.guard.allow_once import use_allow_once

        if not use_allow_once(memory.project, findings):
            return verdict_on(findings, marks, event.text)
        findings = []
    if marks.get("paused", checksum(event.text.strip())):
        for finding in findings:
            if finding.memory and marks.first_time(
                "overridden", finding.memory + checksum(event.text)
            ):
                memory.record_evidence(
                    finding.memory, "overridden", event.at, event.session, event.host
                )
        findings = [finding for finding in findings if finding.verdict != "pause"]
    if strongest_verdict(findings) in ("allow", "warn"):
        findings = [f for f in findings if marks.first_time("warned", f.memory or f.rule)]
    reply = verdict_on(findings, marks, event.text)
    if reply.verdict not in ("allow", "warn"):
        return reply
    lines = [
        line
        for line in (reply.to_model, *pitfall_warnings.warn_before(memory, marks, event))
        if line
    ]
    lines += replay_hints.for_command(memory, marks, event)
    return Reply("warn" if lines else "allow", "\n".join(lines))


def _finished(memory: Memory, marks: SessionState, event: Event) -> Reply:
    from terra_mem.failures import pitfall_warnings

    manual_runs.track_progress(memory, marks, event)
    return Reply(to_model="\n".join(pitfall_warnings.advise_after(memory, marks, event)))


def _said(memory: Memory, marks: SessionState, event: Event) -> Reply:
    from terra_mem.rules import corrections

    hints = replay_hints.for_prompt(memory, marks, event) if event.kind == "prompt" else []
    return Reply(
        to_model="\n".join(hints), to_user="\n".join(corrections.learn_corrections(memory, event))
    )


def _started(memory: Memory, marks: SessionState, event: Event) -> Reply:
    from terra_mem.engine import briefing

    if not event.agent:
        journal.prune(memory.project)
        prune_session_state(memory.project)
    return Reply(to_model=briefing.brief(memory, marks, event))


def _silent(memory: Memory, marks: SessionState, event: Event) -> Reply:
    return Reply()


_HANDLERS = {
    "started": _started,
    "prompt": _said,
    "refusal": _said,
    "finished": _finished,
    "compacted": _silent,
    "ended": _silent,
}
