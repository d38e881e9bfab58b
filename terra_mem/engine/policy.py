"""Make one reply of the handlers' findings: block always, pause once, warn once."""

from terra_mem.findings import BLOCKING_VERDICTS, Finding, strongest_verdict
from terra_mem.guard.allow_once import use_allow_once
from terra_mem.store.events import BY_SHELL, Event, Reply
from terra_mem.store.project import Project, checksum
from terra_mem.store.session_state import SessionState

RETRY_NOTE = "If this is really intended, send the same command again and it will run."
EDIT_RETRY_NOTE = "If this is really intended, send the same edit again and it will be made."
# Ends the reason for sending an agent back. Some hosts feed that reason to the prompt hook.
SENT_BACK_NOTE = "[terra-mem end of turn] Put this right, or tell the user why you did not."


def decide(findings: list[Finding], event: Event, session: SessionState | None) -> Reply:
    """The reply to an agent. Without a session to note it in, a pause could never end, so it warns.

    A denial comes alone. The advice that it displaces is not counted as heard.
    """
    broken = [finding for finding in findings if finding.rule]
    advice = [finding for finding in findings if not finding.rule]
    verdict = strongest_verdict(broken)
    if event.kind == "stopping" and verdict not in ("allow", "warn"):
        # The handler counts how often, since only it knows when a breach is a new one.
        return Reply("pause", f"{_text(broken)}\n{SENT_BACK_NOTE}")
    if verdict in BLOCKING_VERDICTS:
        if not (session and _is_allowed(broken, event, session)):
            return Reply(verdict, _text(_with_verdict(broken, verdict)))
        warnings = []
    elif verdict == "pause" and not (session and _act_key(event) in session.paused):
        warnings = _with_verdict(broken, "pause")
        if session and session.paused.add(_act_key(event)):
            note = EDIT_RETRY_NOTE if event.changes else RETRY_NOTE
            return Reply("pause", f"{_text(warnings)}\n{note}")
    else:
        warnings = [f for f in _with_verdict(broken, "warn") if _is_new_warning(f, session)]
    said = warnings + [finding for finding in advice if _is_new_advice(finding)]
    to_model = _text([finding for finding in said if not finding.to_user])
    to_user = _text([finding for finding in said if finding.to_user])
    is_before_act = event.kind in ("proposed", "editing")
    return Reply("warn" if to_model and is_before_act else "allow", to_model, to_user)


def decide_for_person(findings: list[Finding], project: Project | None) -> Reply:
    """The reply at a shell. A person can be asked, so nothing is noted about a pause."""
    if project and use_allow_once(project, findings):
        return Reply()
    verdict = strongest_verdict(findings)
    return Reply(verdict, _text(_with_verdict(findings, verdict)))


def _is_allowed(broken: list[Finding], event: Event, session: SessionState) -> bool:
    """Whether a person has let it through. One leave covers an edit that is reported twice."""
    if event.changes and event.source != BY_SHELL and _act_key(event) in session.allowed:
        session.allowed.remove(_act_key(event))
        return True
    if not use_allow_once(session.project, broken):
        return False
    if event.source == BY_SHELL:
        session.allowed.add(_act_key(event))
    return True


def _act_key(event: Event) -> str:
    """The same for an act that is sent again."""
    if not event.changes:
        return event.text_key
    return checksum("\0".join(f"{change.path}\0{change.after}" for change in event.changes))


def _is_new_warning(finding: Finding, session: SessionState | None) -> bool:
    return session is None or session.warned.once(finding.memory or finding.rule)


def _is_new_advice(finding: Finding) -> bool:
    if finding.once is None:
        return True
    marks, key, value = finding.once
    if key in marks:
        return False
    marks.set(key, value)
    return True


def _with_verdict(findings: list[Finding], verdict: str) -> list[Finding]:
    return [finding for finding in findings if finding.verdict == verdict]


def _text(findings: list[Finding]) -> str:
    return "\n".join(dict.fromkeys(finding.line for finding in findings))
