"""What rules would have stopped in this clone's sessions and recent commits. Nothing is run."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from terra_mem.commands.command import Command
from terra_mem.commands.errors.outcome import has_succeeded
from terra_mem.curation.history.sessions import SessionInfo, read_events
from terra_mem.curation.rules import git_changes
from terra_mem.curation.rules.git_changes import Commit
from terra_mem.curation.rules.in_changes import breaches_in_commit, breaches_in_work, needs_lines
from terra_mem.curation.rules.listing import ListedRule
from terra_mem.guard.added_rules import breaks_rule
from terra_mem.rules.acts import Act, Step, is_broken
from terra_mem.rules.command_acts import acts_of_command
from terra_mem.store.events import BY_PERSON, Event
from terra_mem.store.project import Project
from terra_mem.store.rule_format import Rule
from terra_mem.text.redaction import redact
from terra_mem.text.words import one_line


class Hit(NamedTuple):
    at: float
    verdict: str
    act: str  # in words
    session: str = ""
    commit: str = ""
    file: str = ""
    line: int = 0


def try_rules(
    project: Project,
    rules: Sequence[ListedRule],
    sessions: Sequence[SessionInfo],
    commits: Sequence[Commit],
    advance: Callable[[int], None],
) -> list[list[Hit]]:
    """The hits of each of the rules, newest first."""
    hits: list[list[Hit]] = [[] for _ in rules]
    for session in sessions:
        for event, words, acts in _session_acts(project.root, read_events(project, session.id)):
            for listed, found in zip(rules, hits, strict=True):
                if broken := _first_broken(listed, acts):
                    found.append(Hit(event.at, broken.verdict, words, session=session.id))
        advance(1)
    with_lines = needs_lines([rule for listed in rules for rule in listed.rules])
    for commit in commits:
        files = git_changes.files_of_commit(project.root, commit, with_lines=with_lines)
        for listed, found in zip(rules, hits, strict=True):
            found += _commit_hits(listed, commit, files)
        advance(1)
    return [sorted(found, key=lambda hit: -hit.at) for found in hits]


def blind_spots(rule: Rule) -> Iterator[str]:
    """What the past cannot show about a rule."""
    if rule.procedure:
        yield "its procedure is not replayed, so it finds nothing here"
    if "edit" in rule.when and (rule.matches or rule.unless_matches or rule.new is not None):
        yield "sessions do not keep what a file tool wrote, so those edits show only in commits"
    if "delete" in rule.when:
        yield "a file tool's deletions show only in commits"
    if rule.branches:
        yield "the branch is known only where the command names it"


def _first_broken(listed: ListedRule, acts: Sequence[Act]) -> Rule | None:
    if guard_rule := listed.guard_rule:
        calls = (act.call for act in acts if act.call)
        return listed.rules[0] if any(breaks_rule(guard_rule, call) for call in calls) else None
    broken = (rule for rule in listed.rules if any(is_broken(rule, act) for act in acts))
    return next(broken, None)


def _session_acts(root: str, events: list[Event]) -> Iterator[tuple[Event, str, list[Act]]]:
    """Each thing that the agent did, in words and as the acts that a hook would have judged."""
    history: list[Step] = []
    changed: dict[str, None] = {}
    turn_has_changed = False
    for event, following in zip(events, [*events[1:], None], strict=False):
        step = Step()
        if event.kind == "edited":
            step = Step([path for path in event.text.splitlines() if not path.startswith("/")])
            for path in step.changed:
                act = Act("edit", [path], new=None, changed=list(changed), history=history)
                yield event, f"edited {path}", [act]
        elif event.kind == "finished":
            command = Command(event.text, event.cwd)
            acts = acts_of_command(command, root, changed=list(changed), history=history)
            # Only the guard's patterns reach into ssh and containers.
            acts += [Act("", call=call) for call in command.calls if call.remote]
            if event.source != BY_PERSON:
                yield event, f"ran `{one_line(event.text, 160)}`", acts
            written = [p for act in acts if act.moment in ("edit", "delete") for p in act.paths]
            has_passed = has_succeeded(command, event.exit_code, event.output)
            step = Step(written, command.calls if has_passed else ())
        history.append(step)
        changed |= dict.fromkeys(step.changed)
        turn_has_changed = turn_has_changed or bool(step.changed)
        if turn_has_changed and (following is None or following.kind == "prompt"):
            turn_has_changed = False
            yield event, "ended its turn", [Act("finish", list(changed), history=history)]


def _commit_hits(
    listed: ListedRule, commit: Commit, files: list[git_changes.ChangedFile]
) -> list[Hit]:
    hits: dict[tuple[str, int], Hit] = {}
    for rule in listed.rules:
        in_work = breaches_in_work(rule, files)
        for breach in (*in_work, *breaches_in_commit(rule, files, commit.message)):
            if breach.path:
                words, line = f"{breach.path}:{breach.line} {breach.what}", breach.line
            else:
                words, line = f"its message: {one_line(redact(commit.message), 120)}", 0
            hit = Hit(commit.at, rule.verdict, words, "", commit.id, breach.path, line)
            hits.setdefault((breach.path, line), hit)
    return list(hits.values())
