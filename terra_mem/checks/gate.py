"""Which checks an event calls for, and what the agent hears of them."""

from terra_mem.checks.at_rest import tree_stamp
from terra_mem.checks.check import Check, required_checks
from terra_mem.checks.content import Content
from terra_mem.context import Context
from terra_mem.findings import Finding, allow_hint
from terra_mem.rules.acts import Act, Later
from terra_mem.rules.enforce import record_fired
from terra_mem.rules.held_rules import HeldRule
from terra_mem.rules.judge import PREFERENCE_RULE_ID, Broken, Judge
from terra_mem.rules.work_tree import WorkTree
from terra_mem.store.project import checksum

MAX_RETURNS = 2  # in one turn


def note_start(context: Context) -> None:
    """Note what the session found, so that a failure known from there is not laid on it."""
    if context.session.began != context.event.at:  # a subagent's start, or a compaction
        return
    content = Content(WorkTree(context.memory.project.root), context.session)
    for check in required_checks(context):
        context.session.check_start.set(check.key, check.key_of(content))
        check.rest(content.stamp)


def at_finish(context: Context) -> list[Finding]:
    session = context.session
    returns = session.returns.get("turn") or 0
    findings = _findings(context, may_send_back=returns < MAX_RETURNS)
    is_sent_back = session.sent_back_this_turn or any(f.verdict == "pause" for f in findings)
    # If the count cannot be kept, the agent could be sent back for ever.
    if is_sent_back and not session.returns.set("turn", returns + 1):
        return []
    return findings


def before_command(context: Context) -> list[Finding]:
    return _findings(context, may_send_back=True)


def _findings(context: Context, *, may_send_back: bool) -> list[Finding]:
    session, event = context.session, context.event
    judge = Judge(context.memory, session)
    occasion = "finish" if event.kind == "stopping" else event.text_key
    findings, content, runner = [], None, None
    stamp = tree_stamp(judge.tree, session) if occasion == "finish" else ""
    checks, unsettled = list(required_checks(context)), []
    # All are judged before any runs, since the judge's time runs on meanwhile.
    for check, due in [(check, _due(context, judge, check)) for check in checks]:
        if not due:
            continue
        content = content or Content(judge.tree, session)
        if not (due := [one for one in due if not check.has_passed(content, one.held)]):
            check.note_green()
            continue
        broken = max(due, key=lambda one: ("warn", "pause", "block").index(one.held.rule.verdict))
        verdict = _verdict(broken)
        mark = f"{check.key} {occasion}"
        if verdict != "block" and session.checked.get(mark) == check.key_of(content):
            continue
        from terra_mem.checks.running import CheckRunner

        runner = runner or CheckRunner(context, judge.changed)
        report = runner.run(check, broken, content)
        content = report.content
        if report.is_settled:
            session.checked.set(mark, check.key_of(content))
        else:
            unsettled.append(check)
        if not report.message:
            continue
        told = session.check_failures.get(check.key) or []
        identity = checksum(f"{occasion} {report.identity}")
        if identity in told and occasion == "finish":
            continue
        if not may_send_back:
            check.tell_user(f"has not passed, and the agent was sent back {MAX_RETURNS} times.")
            continue
        if identity not in told:
            session.check_failures.set(check.key, [*told, identity])
            session.paused.remove(occasion)  # insisting on a command covers only what was heard
        finding = _finding(broken.held, verdict, report.message)
        findings.append(finding._replace(topic="red check") if report.is_red else finding)
    for check in checks:
        if stamp and check not in unsettled:
            check.rest(stamp)
    record_fired(context, (finding.memory for finding in findings))
    return findings + judge.findings([])


def _due(context: Context, judge: Judge, check: Check) -> list[Broken]:
    """Those of its rules whose other keys all agree."""
    rules = [held._replace(rule=held.rule._replace(procedure="")) for held in check.rules]
    if context.event.kind == "stopping":
        branches = Later(lambda: [judge.tree.branch])
        finish = Act("finish", judge.changed, branches=branches, history=judge.history)
        return judge.acts([finish], rules)
    found = judge.command(context.command, rules)
    return [one for one in found if one.act.moment in ("commit", "push") and one.act.paths]


def _verdict(broken: Broken) -> str:
    verdict = broken.held.rule.verdict
    return "pause" if verdict == "block" and broken.act.moment == "finish" else verdict


def _finding(held: HeldRule, verdict: str, message: str) -> Finding:
    if verdict == "block":
        return Finding(
            held.memory, verdict, f"{message}\n{allow_hint(held.memory)}", memory=held.memory
        )
    return Finding(PREFERENCE_RULE_ID, verdict, message, memory=held.memory)
