"""Make one reply of the handlers' findings: block always, pause once, warn once."""

from contextlib import nullcontext

from terra_mem.findings import BLOCKING_VERDICTS, Finding, strongest_verdict
from terra_mem.guard.allow_once import use_allow_once
from terra_mem.store.events import BY_SHELL, Event, Reply
from terra_mem.store.project import Project, checksum
from terra_mem.store.session_state import SessionState

RETRY_NOTE = "If this is really intended, send the same command again and it will run."
EDIT_RETRY_NOTE = "If this is really intended, send the same edit again and it will be made."
# Ends the reason for sending an agent back. Some hosts feed that reason to the prompt hook.
SENT_BACK_NOTE = "[terra-mem end of turn] Put this right, or tell the user why you did not."


def decide(
    findings: list[Finding],
    event: Event,
    session: SessionState | None,
    said: list[Finding] | None = None,
) -> Reply:
    """The reply to an agent. Without a session to note it in, a pause could never end, so it warns.

    A denial comes alone. The advice that it displaces is not counted as heard. `said` gets the
    findings that the model is told, each with the verdict that it had in the end, and with "allow"
    those that were overridden.
    """
    said = [] if said is None else said
    broken = [finding for finding in findings if finding.rule]
    advice = [finding for finding in findings if not finding.rule]
    verdict = strongest_verdict(broken)
    strongest = _with_verdict(broken, verdict)
    if event.kind == "stopping" and verdict not in ("allow", "warn"):
        # The handler counts how often, since only it knows when a breach is a new one.
        said += broken
        return Reply("pause", f"{_text(broken)}\n{SENT_BACK_NOTE}")
    if verdict in BLOCKING_VERDICTS:
        if not (session and _is_allowed(broken, event, session)):
            said += strongest
            return Reply(verdict, _text(strongest))
        said += _ending_as("allow", strongest)
        warnings = []
    elif verdict == "pause" and not (session and act_key(event) in session.paused):
        if session and session.paused.add(act_key(event)):
            said += strongest
            note = EDIT_RETRY_NOTE if event.changes else RETRY_NOTE
            return Reply("pause", f"{_text(strongest)}\n{note}")
        warnings = _ending_as("warn", strongest)
    else:
        said += _ending_as("allow", _with_verdict(broken, "pause"))
        warnings = [f for f in _with_verdict(broken, "warn") if _is_new_warning(f, session)]
    news = warnings + _new_advice(advice, session)
    for_model = [finding for finding in news if not finding.to_user]
    said += for_model
    to_model, to_user = _text(for_model), _text([finding for finding in news if finding.to_user])
    is_before_act = event.kind in ("proposed", "editing")
    return Reply("warn" if to_model and is_before_act else "allow", to_model, to_user)


def decide_for_person(
    findings: list[Finding], project: Project | None, said: list[Finding]
) -> Reply:
    """The reply at a shell. A person can be asked, so nothing is noted about a pause."""
    verdict = strongest_verdict(findings)
    strongest = _with_verdict(findings, verdict)
    if project and use_allow_once(project, findings):
        said += _ending_as("allow", strongest)
        return Reply()
    said += _ending_as("pause", strongest) if verdict == "ask" else strongest
    return Reply(verdict, _text(strongest))


def _is_allowed(broken: list[Finding], event: Event, session: SessionState) -> bool:
    """Whether a person has let it through. One leave covers an edit that is reported twice."""
    if event.changes and event.source != BY_SHELL and act_key(event) in session.allowed:
        session.allowed.remove(act_key(event))
        return True
    if not use_allow_once(session.project, broken):
        return False
    if event.source == BY_SHELL:
        session.allowed.add(act_key(event))
    return True


def act_key(event: Event) -> str:
    """The same for an act that is sent again."""
    if not event.changes:
        return event.text_key
    return checksum("\0".join(f"{change.path}\0{change.after}" for change in event.changes))


def _is_new_warning(finding: Finding, session: SessionState | None) -> bool:
    return session is None or session.warned.once(finding.memory or finding.rule)


def _new_advice(advice: list[Finding], session: SessionState | None) -> list[Finding]:
    with session.batch_writes() if session and advice else nullcontext():
        return [finding for finding in advice if _is_new_advice(finding)]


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


def _ending_as(verdict: str, findings: list[Finding]) -> list[Finding]:
    return [finding._replace(verdict=verdict) for finding in findings]


def _text(findings: list[Finding]) -> str:
    return "\n".join(dict.fromkeys(finding.line for finding in findings))
