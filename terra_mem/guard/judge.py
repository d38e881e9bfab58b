"""Hold every program that a command line would run against every rule."""

import re
from collections.abc import Iterator, Mapping
from functools import cache

from terra_mem.guard.databases import database_hits
from terra_mem.guard.filesystem import as_if_cd_failed, file_hits, note_changes, write_hits
from terra_mem.guard.git_commands import Git, git_hit
from terra_mem.guard.one_liners import code_hits, commands_in
from terra_mem.guard.patterns import holds, matches, only_pretends
from terra_mem.guard.permissions import permission_hits
from terra_mem.guard.prefilter import key_of, names_a_danger
from terra_mem.guard.rulebook import Hit, Rule, built_in
from terra_mem.guard.scene import Scene
from terra_mem.guard.self_approval import commands_handed_over, self_hits
from terra_mem.guard.settings import Settings, listed, with_bare_program
from terra_mem.guard.snippets import snippet_of
from terra_mem.guard.tools import tools_run_by
from terra_mem.guard.verdict import BLOCKING, VERDICTS, Finding, allow_hint
from terra_mem.guard.wording import wording_hit
from terra_mem.matching.words import one_line
from terra_mem.shell.invocation import Invocation
from terra_mem.shell.parse import parse

_MAX_NESTING = 3


def judge(
    command: str, scene: Scene, settings: Settings, env: Mapping[str, str] | None = None
) -> list[Finding]:
    """One finding a rule, the strongest first."""
    added = added_rules(settings)
    rules = added | built_in()
    first: dict[str, tuple[Hit, str]] = {}
    for hit, part in _Reading(scene, list(added.values()), env).line(command):
        first.setdefault(hit.rule, (hit, part))
    if not first:
        return []
    relaxed, asks = settings.in_force()
    findings = []
    for hit, part in first.values():
        rule = rules[hit.rule]
        verdict = rule.verdict
        if rule.relaxable:
            verdict = min(verdict, relaxed.get(rule.id, verdict), key=VERDICTS.index)
            verdict = "ask" if asks and verdict == "block" else verdict
        if verdict != "allow":
            findings.append(_finding(rule, verdict, hit, part))
    return sorted(findings, key=lambda finding: -VERDICTS.index(finding.verdict))


def added_rules(settings: Settings) -> dict[str, Rule]:
    rules = [
        Rule(
            id=entry["id"].strip().lower(),
            reason="is against a rule in config.toml: " + _sentence(entry["reason"]),
            safer=_sentence(entry.get("safer", "")),
            verdict=entry.get("verdict", "block").strip().lower(),
            match=tuple(map(with_bare_program, listed(entry["match"]))),
            unless=tuple(listed(entry.get("unless", []))),
            domain="Added in config.toml",
        )
        for entry in settings.added
    ]
    return {rule.id: rule for rule in rules if rule.id not in built_in()}


def _sentence(text: object) -> str:
    return one_line(str(text), 300).rstrip(".")


def _finding(rule: Rule, verdict: str, hit: Hit, part: str) -> Finding:
    from terra_mem.matching.redaction import redact

    part = one_line(redact(part[:4000]), 160)
    detail = one_line(redact(hit.detail[:4000]), 120)
    sentences = [f"`{part}` {rule.reason}" + (f" ({detail})." if detail else ".")]
    if rule.safer:
        sentences.append(f"Safer: {rule.safer}.")
    if verdict in BLOCKING:
        sentences.append(allow_hint(rule.id))
    return Finding(rule.id, verdict, " ".join(sentences), part, rule.catastrophic)


class _Reading:
    def __init__(self, scene: Scene, added: list[Rule], env: Mapping[str, str] | None) -> None:
        self._scene, self._added, self._env = scene, added, env
        self._seen: set[object] = set()

    def line(self, command: str) -> Iterator[tuple[Hit, str]]:
        script = parse(command, self._scene.cwd, self._env)
        for call in as_if_cd_failed(script.invocations, self._scene):
            yield from ((hit, call.text) for hit in self._hits(call, 0))
        if not script.complete:
            yield from self._cautiously(command, script.cut_short)

    def _cautiously(self, command: str, cut_short: bool) -> Iterator[tuple[Hit, str]]:
        """Without a parse, anything between two separators may be a command."""
        pieces = dict.fromkeys(re.split(r"[;&|\n(){}`]+", re.sub(r"['\"]", "", command)))
        suspects = [piece for piece in _ends(list(pieces), 10_000) if names_a_danger(piece)]
        for piece in _ends(suspects):
            words = _ends(list(dict.fromkeys(piece.split())))
            for call in parse(" ".join(words), self._scene.cwd, self._env).invocations:
                yield from ((hit, call.text) for hit in self._hits(call, _MAX_NESTING))
        if cut_short and names_a_danger(command):
            yield Hit("shell.unreadable"), command

    def _hits(self, call: Invocation, depth: int) -> Iterator[Hit]:
        key = (call.words, call.cwd, call.stdin, call.remote, call.redirects, call.environment)
        sources = (call.piped_from.text if call.piped_from else "", call.via, self._scene.branch)
        if (key, sources) in self._seen:
            return
        self._seen.add((key, sources))
        for tool in tools_run_by(call):
            yield from filter(None, self._tool_hits(tool, depth))
        note_changes(call, self._scene)

    def _tool_hits(self, call: Invocation, depth: int) -> Iterator[Hit | None]:
        scene, code = self._scene, snippet_of(call)
        yield from write_hits(call, scene)
        if scene.by_agent:
            yield from self_hits(call, scene, code)
        now, later = commands_handed_over(call)
        for command in now + (commands_in(code, scene.home) if code else []):
            yield from self._nested(command, call, depth)
        for command in later:
            yield from (h for h in self._nested(command, call, depth) if h.rule.startswith("self."))
        if only_pretends(call):
            return
        yield from _matched(self._added, call)
        if call.program == "git":
            git = Git(call, scene)
            if git.in_scratch:
                return
            yield git_hit(git)
        yield from _matched(_rules_by_program().get(key_of(call.program), []), call)
        yield from file_hits(call, scene)
        yield from permission_hits(call, scene)
        yield from database_hits(call, scene)
        yield wording_hit(call)
        if code:
            yield from code_hits(code, call, scene)

    def _nested(self, command: str, outer: Invocation, depth: int) -> Iterator[Hit]:
        if depth < _MAX_NESTING:
            for call in parse(command, outer.cwd or "/").invocations:
                cwd = call.cwd if outer.cwd else ""
                inner = call._replace(remote=call.remote or outer.remote, cwd=cwd)
                yield from self._hits(inner, depth + 1)


def _ends(items: list[str], count: int = 150) -> list[str]:
    """The first and the last few, of more than can be read in time."""
    return items[:count] + items[count:][-count:]


def _matched(rules: list[Rule], call: Invocation) -> Iterator[Hit]:
    for rule in rules:
        if any(matches(pattern, call) for pattern in rule.match) and not any(
            holds(term, call) for term in rule.unless
        ):
            yield Hit(rule.id)


@cache
def _rules_by_program() -> dict[str, list[Rule]]:
    found: dict[str, list[Rule]] = {}
    for rule in built_in().values():
        names = {name for pattern in rule.match for name in pattern.split()[0].split("|")}
        for key in {key_of(name) for name in names}:
            found.setdefault(key, []).append(rule)
    return found
