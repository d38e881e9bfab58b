"""Hold every program that a command line would run against every rule."""

import os
import re
from collections.abc import Iterator
from functools import cache

from terra_mem.commands.command import Command
from terra_mem.commands.command_patterns import is_dry_run_or_help, matches_pattern, matches_term
from terra_mem.commands.invocation import Invocation, ParsedScript
from terra_mem.commands.parse import parse
from terra_mem.commands.plain_tools import tools_run_by
from terra_mem.findings import BLOCKING_VERDICTS, VERDICTS, Finding, allow_hint
from terra_mem.guard.added_rules import breaks_rule
from terra_mem.guard.added_rules import custom_rules as custom_rules
from terra_mem.guard.crontab import crontab_hit
from terra_mem.guard.databases import database_hits
from terra_mem.guard.environment import CommandEnvironment, SessionStart
from terra_mem.guard.filesystem import file_hits, write_hits
from terra_mem.guard.git_commands import GitCommand, git_hit
from terra_mem.guard.lifted_rules import TeamRules
from terra_mem.guard.line_changes import missing_folders, track_file_changes
from terra_mem.guard.one_liners import find_shell_commands, snippet_hits
from terra_mem.guard.overwrites import overwrite_hit
from terra_mem.guard.permissions import permission_hits
from terra_mem.guard.prefilter import has_dangerous_words
from terra_mem.guard.processes import process_hit
from terra_mem.guard.rulebook import GuardRule, RuleHit, built_in_rules
from terra_mem.guard.self_approval import delegated_commands, self_approval_hits
from terra_mem.guard.settings import GuardSettings
from terra_mem.guard.snippets import extract_snippet
from terra_mem.guard.triggers import program_key
from terra_mem.guard.unknown_tools import unknown_tool_hit
from terra_mem.store.session_state import SessionState
from terra_mem.text.redaction import redact
from terra_mem.text.words import one_line

_MAX_NESTING = 3


def apply_rules(
    command: Command,
    settings: GuardSettings,
    session: SessionState | None,
    *,
    by_agent: bool,
    is_step: bool = False,
) -> list[Finding]:
    """Find the rules that a command breaks: one finding a rule, the strongest first."""
    project = settings.memory.project if settings.memory else None
    start = SessionStart(session.id, session.began) if session and session.began else None
    added = custom_rules(settings)
    rules = added | built_in_rules()
    team_rules = TeamRules(settings.memory) if settings.memory and by_agent else None

    def new_finder() -> _HitFinder:
        command_env = CommandEnvironment(command.cwd, project, start, by_agent, is_step)
        return _HitFinder(command, command_env, list(added.values()), team_rules)

    first: dict[str, tuple[RuleHit, str]] = {}
    for hit, part in new_finder().find_hits(command.script):
        first.setdefault(hit.rule, (hit, part))
    if missing := missing_folders(command.calls):
        cause = f"there is no folder {os.path.basename(min(missing))} to enter"
        script = parse(command.text, command.cwd, command.env, missing)
        for hit, part in new_finder().find_hits(script):
            first.setdefault(
                hit.rule, (hit._replace(detail=f"{cause}: {hit.detail}".rstrip(": ")), part)
            )
    if not first:
        return []
    relaxed, asks = settings.active_overrides()
    findings = []
    for hit, part in first.values():
        rule = rules[hit.rule]
        verdict = rule.verdict
        if rule.relaxable:
            verdict = min(verdict, relaxed.get(rule.id, verdict), key=VERDICTS.index)
            verdict = "ask" if asks and verdict == "block" else verdict
        if verdict != "allow":
            findings.append(make_finding(rule, verdict, hit, part))
    return sorted(findings, key=lambda finding: -VERDICTS.index(finding.verdict))


def make_finding(rule: GuardRule, verdict: str, hit: RuleHit, part: str) -> Finding:
    part = one_line(redact(part[:4000]), 160)
    detail = one_line(redact(hit.detail[:4000]), 120)
    sentences = [f"`{part}` {hit.reason or rule.reason}" + (f" ({detail})." if detail else ".")]
    if rule.safer:
        sentences.append(f"Safer: {rule.safer}.")
    if verdict in BLOCKING_VERDICTS:
        sentences.append(allow_hint(rule.id))
    return Finding(rule.id, verdict, " ".join(sentences), part, rule.catastrophic)


class _HitFinder:
    def __init__(
        self,
        command: Command,
        command_env: CommandEnvironment,
        added: list[GuardRule],
        team_rules: TeamRules | None,
    ) -> None:
        self._command, self._command_env, self._added = command, command_env, added
        self._team_rules = team_rules
        self._seen: set[object] = set()

    def find_hits(self, script: ParsedScript) -> Iterator[tuple[RuleHit, str]]:
        """Each hit, with the part of the line that caused it."""
        for call in script.invocations:
            yield from ((hit, call.text) for hit in self._hits(call, 0))
        if not script.complete:
            yield from self._scan_unparsed(self._command.text, script.truncated)

    def _scan_unparsed(self, command: str, truncated: bool) -> Iterator[tuple[RuleHit, str]]:
        """Without a parse, anything between two separators may be a command."""
        pieces = dict.fromkeys(re.split(r"[;&|\n(){}`]+", re.sub(r"['\"]", "", command)))
        suspects = [
            piece for piece in _first_and_last(list(pieces), 10_000) if has_dangerous_words(piece)
        ]
        for piece in _first_and_last(suspects):
            words = _first_and_last(list(dict.fromkeys(piece.split())))
            for call in parse(" ".join(words), self._command.cwd, self._command.env).invocations:
                yield from ((hit, call.text) for hit in self._hits(call, _MAX_NESTING))
        if truncated and has_dangerous_words(command):
            yield RuleHit("shell.unreadable"), command

    def _hits(self, call: Invocation, depth: int) -> Iterator[RuleHit]:
        key = (call.words, call.cwd, call.stdin, call.remote, call.redirects, call.environment)
        sources = (
            call.piped_from.text if call.piped_from else "",
            call.via,
            self._command_env.branch,
        )
        if (key, sources) in self._seen:
            return
        self._seen.add((key, sources))
        if not is_dry_run_or_help(call):
            yield from (RuleHit(rule.id) for rule in self._added if breaks_rule(rule, call))
        tools = tools_run_by(call)
        for tool in tools:
            hits = list(filter(None, self._tool_hits(tool, depth)))
            yield from hits
            # One reason is enough, and any other is the graver.
            if not hits and not is_dry_run_or_help(tool):
                yield from filter(None, [overwrite_hit(tool, self._command_env)])
        track_file_changes(tools[0], self._command_env)

    def _tool_hits(self, call: Invocation, depth: int) -> Iterator[RuleHit | None]:
        command_env, code = self._command_env, extract_snippet(call)
        yield from write_hits(call, command_env)
        if command_env.by_agent:
            yield from self_approval_hits(call, command_env, code)
        if self._team_rules:
            yield from self._team_rules.command_hits(call, command_env, code)
        now, later = delegated_commands(call)
        for command in now + (find_shell_commands(code, command_env.home) if code else []):
            yield from self._nested(command, call, depth)
        for command in later:
            yield from (h for h in self._nested(command, call, depth) if h.rule.startswith("self."))
        if is_dry_run_or_help(call):
            return
        if call.program == "patch":  # it undoes a diff as `git apply` does
            call = call._replace(program="git", args=("apply", *call.args))
        if call.program == "git":
            git = GitCommand(call, command_env)
            if git.is_in_scratch:
                return
            yield git_hit(git)
        yield from _pattern_hits(_rules_by_program().get(program_key(call.program), []), call)
        yield from file_hits(call, command_env)
        yield from permission_hits(call, command_env)
        yield from database_hits(call, command_env)
        yield crontab_hit(call, command_env)
        yield process_hit(call)
        yield unknown_tool_hit(call)
        if code:
            yield from snippet_hits(code, call, command_env)

    def _nested(self, command: str, outer: Invocation, depth: int) -> Iterator[RuleHit]:
        if depth < _MAX_NESTING:
            for call in parse(command, outer.cwd or "/").invocations:
                cwd = call.cwd if outer.cwd else ""
                inner = call._replace(remote=call.remote or outer.remote, cwd=cwd)
                yield from self._hits(inner, depth + 1)


def _first_and_last(items: list[str], count: int = 150) -> list[str]:
    """The first and the last few, of more than can be read in time."""
    return items[:count] + items[count:][-count:]


def _pattern_hits(rules: list[GuardRule], call: Invocation) -> Iterator[RuleHit]:
    for rule in rules:
        if any(matches_pattern(pattern, call) for pattern in rule.match) and not any(
            matches_term(term, call) for term in rule.unless
        ):
            yield RuleHit(rule.id)


@cache
def _rules_by_program() -> dict[str, list[GuardRule]]:
    found: dict[str, list[GuardRule]] = {}
    for rule in built_in_rules().values():
        names = {name for pattern in rule.match for name in pattern.split()[0].split("|")}
        for key in {program_key(name) for name in names}:
            found.setdefault(key, []).append(rule)
    return found
