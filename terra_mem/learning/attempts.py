"""Follow a failure through the rest of its session, to see what makes it go away."""

import os
import re
from collections.abc import Sequence
from typing import Any

from terra_mem.learning import known, steps
from terra_mem.learning.events import Event
from terra_mem.learning.fixes import fix_text, is_changed_form, same_command
from terra_mem.learning.standing import Standing
from terra_mem.matching.causes.cause import MISUSE, kind_of, subject_of
from terra_mem.matching.causes.jobs import job, source
from terra_mem.matching.causes.roles import is_plumbing
from terra_mem.matching.words import command_words
from terra_mem.recall.memory import Memory
from terra_mem.shell.invocation import Invocation
from terra_mem.shell.parse import parse
from terra_mem.store.marks import Marks

# How many later commands may hold the fix. A reworded command follows at once; set-up takes longer.
PATIENCE, PATIENCE_WITH_WORDS = 12, 3
MAX_FIX_CHARS = 400
MAX_PART_CHARS = 2000


class Attempts:
    """One command line, against what its session has failed at and done so far."""

    def __init__(self, memory: Memory, marks: Marks, event: Event) -> None:
        self.memory, self.marks, self.event = memory, marks, event
        self.calls = parse(event.text, event.cwd).invocations

    def failed(self, standing: Standing, part: str, asked: str) -> None:
        """Start to watch for a fix. `asked` holds the commands that the error suggests."""
        card = standing.card
        if standing.fix and self.has_fix(standing) and self.marks.first_time("fix_failed", card.id):
            self._witness(standing, "fix_failed", standing.fix)
        self.marks.put("cured", card.id, None)
        self.marks.put("failed_at_step", card.id, steps.step_count(self.marks))
        call = next((call for call in self.calls if source(call) == part), None)
        if call and len(part) <= MAX_PART_CHARS:
            in_words = kind_of(card.text("signature")) in ("flag", "usage", "shell")
            left = PATIENCE_WITH_WORDS if in_words else PATIENCE
            feeder = f"{source(call.piped_from)[:MAX_PART_CHARS]} | " if call.piped_from else ""
            watch = {"part": feeder + part, "cwd": call.cwd, "asked": asked, "left": left}
            self.marks.put("open", card.id, watch)

    def is_avoiding(self, standing: Standing, call: Invocation) -> bool:
        """Whether this line, or its session, has done something that may well avoid the pitfall."""
        card, signature = standing.card, standing.card.text("signature")
        before = self.calls[: self.calls.index(call)]
        if (
            self.marks.get("cured", card.id)
            or self.has_fix(standing)
            or self._asks_first(signature)
        ):
            return True
        if steps.curing(signature, card.text("error"), steps.steps_among(before)):
            return True
        watch = self.marks.get("open", card.id)
        if watch and is_changed_form(signature, _failed_call(watch), call):
            return True
        return bool(self._curing(standing, by_name=not watch))

    def has_fix(self, standing: Standing) -> bool:
        """Whether the fix is in this line, or was a step of this session since it last failed."""
        if not standing.fix:
            return False
        if self.is_replacement(standing):
            return _has_change(standing.card.text("command"), standing.fix, self.event.text)
        taken = {call.words for call in (*self._steps(standing), *self.calls)}
        return all(call.words in taken for call in _commands(standing.fix))

    def is_replacement(self, standing: Standing) -> bool:
        """Whether the fix is run instead of the failing command, rather than before it."""
        fix, card = _commands(standing.fix), standing.card
        return steps.steps_among(fix) != fix or any(
            is_changed_form(card.text("signature"), failed, changed)
            for failed in _commands(card.text("command"))
            for changed in fix[-1:]
        )

    def follow(self, standing: Standing, watch: dict[str, Any], worked: bool) -> None:
        """Look at a later command of the session in which this card's failure is still open."""
        failed = _failed_call(watch)
        watch = watch | {"left": watch["left"] - 1}
        if _rewrites(self.calls, job(failed).program):
            watch["edited"] = True
        settled = worked and self._is_certain() and self._settle(standing, watch, failed)
        self.marks.put("open", standing.card.id, None if settled or not watch["left"] else watch)

    def got_through(self, standing: Standing, call: Invocation) -> None:
        """A command that this card warns of has succeeded."""
        signature = standing.card.text("signature")
        if not self._is_certain() or self._asks_first(signature):
            return
        if self.has_fix(standing):
            self.confirm(standing)
        elif cure := self._curing(standing, by_name=True):
            self._found(standing, cure, call.cwd, lasting=True)
        elif not standing.quiet and not self.is_avoiding(standing, call):
            self._witness(standing, "passed")

    def confirm(self, standing: Standing) -> None:
        if self.marks.first_time("worked", standing.card.id) or standing.fix_broken:
            self._witness(standing, "worked", standing.fix)

    def _settle(self, standing: Standing, watch: dict[str, Any], failed: Invocation) -> bool:
        card, signature = standing.card, standing.card.text("signature")
        edited = bool(watch.get("edited"))
        hit = known.firing(card, self.calls)
        again = next((call for call in self.calls if same_command(failed, call)), None)
        changed = next((c for c in self.calls if is_changed_form(signature, failed, c)), None)
        if not (again or changed or (hit and hit[1].program == failed.program)):
            return False
        cure = self._curing(standing, by_name=edited or not again, asked=watch["asked"])
        cure = [step for step in cure if step.words != failed.words]
        if changed and not again and not edited:
            self._found(standing, [*cure, changed], failed.cwd, lasting=False)
        elif cure:
            self._found(standing, cure, failed.cwd, lasting=True)
        elif hit and not edited and not standing.quiet:
            self._witness(standing, "passed")
        return True

    def _found(
        self, standing: Standing, calls: Sequence[Invocation], start: str, *, lasting: bool
    ) -> None:
        """`lasting` is for a step, after which the session needs no warning."""
        from terra_mem.learning.drafts import link_fix

        moved = (
            any(call.cwd != start for call in calls)
            and kind_of(standing.card.text("signature")) not in MISUSE
        )
        root = self.memory.project.root
        sources = [(source(c), c.cwd if moved and _is_in(c.cwd, root) else "") for c in calls]
        fix = fix_text(sources, start if _is_in(start, root) else root)
        if lasting:
            self.marks.put("cured", standing.card.id)
        if len(fix) > MAX_FIX_CHARS or any(
            call.stdin and not call.piped_from for call in calls[:-1]
        ):
            return
        if fix != standing.fix and (not standing.fix or standing.fix_broken):
            link_fix(self.memory, standing, fix, self.event)
            self.marks.put("worked", standing.card.id)
            self._witness(standing, "worked", fix)
        elif fix == standing.fix or self.has_fix(standing):
            self.confirm(standing)

    def _curing(self, standing: Standing, *, by_name: bool, asked: str = "") -> list[Invocation]:
        card = standing.card
        error = f"{card.text('error')}\n{asked}"
        return steps.curing(card.text("signature"), error, self._steps(standing), by_name=by_name)

    def _steps(self, standing: Standing) -> list[Invocation]:
        return steps.steps_since(
            self.marks, self.marks.get("failed_at_step", standing.card.id) or 0
        )

    def _is_certain(self) -> bool:
        """Past `||` or `if`, a line's success does not say which of its commands ran."""
        branching = (
            re.search(r"(?:^|[;\n] *)if ", self.event.text) and "fi" in self.event.text.split()
        )
        return not branching and not any(call.joined == "||" for call in self.calls)

    def _asks_first(self, signature: str) -> bool:
        asking = (call for call in self.calls if call.program in ("which", "command", "type"))
        return any(subject_of(signature) in call.args for call in asking) and not self._is_certain()

    def _witness(self, standing: Standing, kind: str, detail: str = "") -> None:
        event = self.event
        self.memory.witness(standing.card.id, kind, event.at, event.session, event.host, detail)


def _commands(line: str) -> list[Invocation]:
    return [call for call in parse(line).invocations if not is_plumbing(call) and not call.via]


def _failed_call(watch: dict[str, Any]) -> Invocation:
    calls = [call for call in parse(watch["part"], watch["cwd"]).invocations if not call.via]
    return calls[-1] if calls else Invocation("")


def _has_change(failed: str, fix: str, line: str) -> bool:
    """Whether a line differs from the failed command in the way that the fix does."""
    old, new, words = (set(command_words(text)) for text in (failed, fix, line))
    added, dropped = new - old, {word for word in old - new if word.startswith("-")}
    variables = {name.lower() for name in re.findall(r"\b([A-Z][A-Z\d_]+)=", fix)}
    marked = {word for word in added if word.startswith("-") or word in variables}
    return (
        bool(added) and not dropped & words and (new <= words or bool(marked and marked <= words))
    )


def _rewrites(calls: Sequence[Invocation], script: str) -> bool:
    for call in calls:
        targets = [r.target for r in call.redirects if r.writes]
        targets += call.args if call.program in ("sed", "perl") and call.has_flag("-i") else ()
        if script in map(os.path.basename, targets):
            return True
    return False


def _is_in(folder: str, root: str) -> bool:
    return folder == root or folder.startswith(root + os.sep)
