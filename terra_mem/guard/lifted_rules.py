"""An agent may not lift a rule of the team: which cards a command or an edit would weaken."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from terra_mem.commands.invocation import Invocation, is_unknown, producer_of
from terra_mem.commands.predicted_output import predict_output
from terra_mem.errors import Refused
from terra_mem.guard.environment import CommandEnvironment, real_path
from terra_mem.guard.find_expression import FindExpression
from terra_mem.guard.git_commands import GitCommand
from terra_mem.guard.known_names import KNOWN
from terra_mem.guard.own_files import read_start
from terra_mem.guard.prefilter import is_instructions
from terra_mem.guard.rulebook import RuleHit
from terra_mem.guard.self_approval import changed_paths
from terra_mem.guard.snippets import Snippet
from terra_mem.guard.targets import as_find
from terra_mem.guard.written_paths import copies, expanded
from terra_mem.memory.memory import Memory
from terra_mem.store import rule_keys
from terra_mem.store.card_file import parse_card
from terra_mem.store.cards import Card
from terra_mem.store.file_change import FileChange
from terra_mem.store.files import MAX_FILE_BYTES
from terra_mem.store.project import is_within
from terra_mem.store.rule_format import rules_of

_LIFTING = KNOWN["lifting"]
_REMOVES_TREES = r"rmtree|rmSync|rm_rf"


class RuleFile(NamedTuple):
    """A file without which a rule of the team no longer holds."""

    path: str
    name: str  # the card's id and title, or the concept
    blocks: bool = False
    card: Card | None = None
    is_source: bool = False  # the instructions that the card was imported from
    procedure: str = ""  # the name of the check that the card requires, in its file


class TeamRules:
    """Asks the index only once something points at one of its files."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._team = real_path(memory.project.team)

    def edit_hits(self, change: FileChange) -> Iterator[RuleHit]:
        path = real_path(change.path)
        lifted = [f for f in self._at(path) if not f.is_source or _loses_words(f, change)]
        if self._is_card(path):
            lifted += self._replaced_by(path, change.after)
        return _hits(lifted)

    def command_hits(
        self, call: Invocation, command_env: CommandEnvironment, code: Snippet | None
    ) -> Iterator[RuleHit]:
        if call.remote or call.program == "touch" or call.has_flag("--help"):
            lifted = []
        elif call.program == "terra-mem" and _takes_words(call):  # even `--dry-run` is one
            lifted = [*self._by_our_words(call), *self._by_our_command(call)]
        elif call.has_flag("--dry-run"):
            lifted = []
        elif call.program == "terra-mem":
            lifted = list(self._by_our_command(call))
        else:
            lifted = list(self._by_writing(call, command_env, code))
        if code and not call.remote and re.search(r"\bterra_mem\b", code.text):
            lifted += self._by_our_library(code)
        if call.program == "git" and not call.remote:
            lifted += self._by_git(GitCommand(call, command_env))
        if call.program == "patch" or (call.program == "git" and "apply" in call.args):
            lifted += self._by_patch(call)
        if call.program in ("find", "gfind") and "-delete" in call.args:
            lifted += self._listed_by(call)
        return _hits(lifted)

    @cached_property
    def _files(self) -> list[RuleFile]:
        index, project = self._memory.index, self._memory.project
        index.refresh(full=True)  # a card may have been edited in place
        files = []
        for card in index.by_key(rule_keys.KIND, *index.keys(rule_keys.KIND)):
            rules = rules_of(card)
            checks = [] if card.draft else [rule.procedure for rule in rules if rule.procedure]
            if checks or (rules and card.scope == "team"):
                blocks = any(rule.verdict == "block" for rule in rules)
                file = RuleFile(real_path(card.path), f"{card.id}: {card.title}", blocks, card)
                files.append(file)
                for name in checks:
                    path = real_path(project.folder("team", "procedures", f"{name}.jsonl"))
                    files.append(file._replace(path=path, procedure=name.casefold()))
                if source := card.text("stated_in"):
                    path = real_path(os.path.join(project.root, source))
                    files.append(file._replace(path=path, is_source=True))
        return files + [
            RuleFile(real_path(project.folder("team", "kg", concept.file)), f"use {concept.name}")
            for concept in self._memory.thesaurus.files("team")
            if concept.synonyms
        ]

    def _at(self, path: str) -> list[RuleFile]:
        """Those at a path, or in a folder of the team's memory."""
        if is_within(path, self._team):
            return [file for file in self._files if is_within(file.path, path)]
        return [file for file in self._files if file.path == path] if is_instructions(path) else []

    def _is_card(self, path: str) -> bool:
        scopes = ("team", "local", "global")
        folders = (real_path(self._memory.project.folder(s, "learnings")) for s in scopes)
        return path.endswith(".md") and any(is_within(path, folder) for folder in folders)

    def _replaced_by(self, path: str, text: str) -> list[RuleFile]:
        """A card in another file ends one by superseding it, or by taking its id."""
        try:
            new = parse_card(path, "team", text[:MAX_FILE_BYTES])
        except Refused:
            return []
        ids = {new.id, *new.texts("supersedes")}
        return [file for file in self._files if file.card and file.card.id in ids]

    def _by_our_words(self, call: Invocation) -> list[RuleFile]:
        from terra_mem.guard.lifting_words import would_forget, would_overrule  # the classifier

        if call.positionals()[0] == "forget":
            return [file for file in self._files if file.card and would_forget(call, file.card)]
        ids = would_overrule(call, self._memory) if self._files else set()
        return [file for file in self._files if file.card and file.card.id in ids]

    def _by_our_command(self, call: Invocation) -> Iterator[RuleFile]:
        operands = call.positionals()
        named = call.values("--supersedes")
        if operands[:1] == ["review"]:  # to reject a stale card is to forget it
            named += call.values("--reject")
        if " ".join(operands[:2]) in _LIFTING["commands"]:
            named += operands[2:]
        if " ".join(operands[:2]) in _LIFTING["procedure_commands"]:
            names = {word.casefold() for word in operands[2:]}
            is_any = any(map(is_unknown, operands[2:3]))
            yield from (f for f in self._files if f.procedure and (is_any or f.procedure in names))
        yield from self._replaced(named, call.values("--topic-key"), set(call.values("--prefer")))

    def _by_our_library(self, code: Snippet) -> Iterator[RuleFile]:
        named, topics = (
            code.strings_in(" ".join(re.findall(rf"\b{name}\s*=\s*([\[(][^\])]*|§\d+)", code.text)))
            for name in ("supersedes", "topic_key")
        )
        return self._replaced(named, topics, set())

    def _replaced(
        self, named: list[str], topics: list[str], preferred: set[str]
    ) -> Iterator[RuleFile]:
        for file in self._files if named or topics or preferred else ():
            if file.card and (
                any(is_unknown(word) or (word and file.card.id.startswith(word)) for word in named)
                or file.card.text("topic_key") in topics
                or not preferred.isdisjoint(file.card.paused_commands)
            ):
                yield file

    def _by_writing(
        self, call: Invocation, command_env: CommandEnvironment, code: Snippet | None
    ) -> Iterator[RuleFile]:
        appended = {r.target for r in call.redirects if r.writes and not r.overwrites}
        if call.program == "tee" and call.has_flag("-a", "--append"):
            appended.update(call.positionals())
        copied = {target: source for source, target in copies(call, command_env)}
        words = changed_paths(call, code) + list(copied)
        if call.program == "git":  # `_by_git` knows better what its operands stand for
            words = [redirect.target for redirect in call.redirects if redirect.writes]
        empties = call.has_flag("--delete") or (code and re.search(_REMOVES_TREES, code.text))
        for word in words:
            if source := producer_of(word):
                yield from self._listed_by(source)
            for path in (real_path(p) for w in expanded(word, call) if (p := call.path(w))):
                if os.path.isdir(path) and (path in copied or code) and not empties:
                    continue  # what is put into a folder leaves the rest of it alone
                yield from (f for f in self._at(path) if not (f.is_source and word in appended))
                if self._is_card(path):
                    original = call.path(copied.get(word, "")) or ""
                    text = call.stdin or predict_output(call, {}) or read_start(original)
                    yield from self._replaced_by(path, text)

    def _listed_by(self, source: Invocation) -> Iterator[RuleFile]:
        """Those that a search would find. One through the whole project's text may find none."""
        while source.piped_from and not as_find(source):
            source = source.piped_from
        if source.program == "git" and source.args[:1] == ("ls-files",):
            paths = map(source.path, source.positionals()[1:])
            yield from (file for path in paths if path for file in self._at(real_path(path)))
            return
        if not (find := as_find(source)):
            return
        search = FindExpression(find)
        for root in (path for word in search.roots for path in expanded(word, find)):
            base = real_path(find.path(root) or "/dev/null")
            if is_within(base, self._team) or (find is source and is_within(self._team, base)):
                inside = [file for file in self._files if is_within(file.path, base)]
                known = dict.fromkeys((file.path for file in inside), False)
                folders = (self._team, *map(os.path.dirname, known))  # for `-prune`
                known |= {folder: True for folder in folders if is_within(folder, base)}
                chosen = search.select(root, base, known)
                yield from (file for file in inside if file.path in chosen)

    def _by_git(self, git: GitCommand) -> Iterator[RuleFile]:
        """Taking named paths from elsewhere. Going to another commit brings that commit's rules."""
        call, checkout = git.call, git.checkout
        if not checkout or git.name not in ("rm", "mv", "checkout", "restore", "stash"):
            return
        words = call.positionals(("-s", "--source", "-b", "-B", "-m", "--message"))
        revision = call.values("-s", "--source")[:1] if git.name == "restore" else []
        if git.name == "checkout" and words and not any(map(is_unknown, words[:1])):
            is_revision = checkout.run_git("rev-parse", "-q", "--verify", f"{words[0]}^{{tree}}")
            revision, words = (words[:1], words[1:]) if is_revision else ([], words)
        only_index = call.has_flag("--staged", "-S") and not call.has_flag("--worktree", "-W")
        if git.name == "stash":
            words = words[1:] if words[:1] == ["push"] else words if "--" in call.args else []
            revision = ["HEAD"]
        if not words or only_index or call.has_flag("-n"):
            return
        asked = ["ls-files", "--full-name", "-z"]
        if git.name not in ("rm", "mv"):
            asked = ["diff", "--name-only", "--no-renames", "-z", "--end-of-options", *revision]
        specs = words[:-1] if git.name == "mv" else words
        listed = checkout.run_git("-C", git.folder or ".", *asked, "--", *specs)
        for name in filter(None, (listed or "").split("\0")):
            yield from (f for f in self._at(f"{checkout.top}/{name}") if not f.is_source)

    def _by_patch(self, call: Invocation) -> list[RuleFile]:
        if call.has_flag("--check", "--stat", "--dry-run"):
            return []
        names = [*call.positionals(), *(r.target for r in call.redirects if not r.writes)]
        texts = [call.stdin or "", *(read_start(call.path(name) or "") for name in names[:20])]
        headers = re.findall(r"(?m)^(?:--- |rename from )(.*\.md)\b", "\n".join(texts))
        ours = {os.path.basename(name) for name in headers if ".memory/" in name}
        return [f for f in self._files if os.path.basename(f.path) in ours] if ours else []


def _takes_words(call: Invocation) -> bool:
    operands = call.positionals()
    return operands[:1] in (["forget"], ["remember"]) or operands[:2] == ["learn", "correct"]


def _loses_words(file: RuleFile, change: FileChange) -> bool:
    """Whether instructions would no longer say what a card was read from."""
    before, after = (" ".join(text.split()) for text in (change.before, change.after))
    passages = file.card.texts("stated_as") if file.card else []
    return change.removed or any(words in before and words not in after for words in passages)


def _hits(lifted: Iterable[RuleFile]) -> Iterator[RuleHit]:
    """One hit, for the strictest of the rules."""
    files = sorted(lifted, key=lambda file: not file.blocks)
    if names := list(dict.fromkeys(file.name for file in files)):
        detail = names[0] + (f", and {len(names) - 1} more" if names[1:] else "")
        yield RuleHit("self.lift-block" if files[0].blocks else "self.lift-rule", detail)
