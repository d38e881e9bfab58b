"""One command line set against a pitfall: would it meet it, or has the session seen to that?"""

import re

from terra_mem.learning.events import Event
from terra_mem.learning.mistakes import known, steps
from terra_mem.learning.mistakes.fixes import CHOOSING_A_PACKAGE, is_changed_form
from terra_mem.learning.mistakes.standing import Standing
from terra_mem.matching.causes.cause import (
    MISUSE,
    TRANSIENT,
    is_missing_source,
    kind_of,
    subject_of,
)
from terra_mem.matching.causes.jobs import source
from terra_mem.matching.causes.masking import masked
from terra_mem.matching.causes.roles import is_plumbing
from terra_mem.matching.causes.triggers import is_guess, is_verbatim
from terra_mem.matching.words import command_words
from terra_mem.shell.invocation import Invocation
from terra_mem.shell.parse import parse
from terra_mem.store.cards import Card
from terra_mem.store.files import Json
from terra_mem.store.marks import Marks
from terra_mem.store.project import checksum, within

# A trigger that does not hold the cause's subject is a guess, dropped once it is often wrong.
MAX_WRONG_GUESSES = 2
# The signatures of what one folder lacks, and the next may have.
_OF_A_FOLDER = (
    r"^script/|^setup/.*(?:(?:make|gem|rake)file|-toml|package-json|go-mod-file|main-module"
    r"|no-pom|gradle-build|not-a-git-repository|no-configuration-file)"
)


class Situation:
    def __init__(self, root: str, marks: Marks, event: Event) -> None:
        self.root, self.marks, self.line = root, marks, event.text
        self.calls = parse(event.text, event.cwd).invocations

    def firing(self, card: Card) -> tuple[str, Invocation] | None:
        """The trigger of this card that fires on this line, and the command that it fires on."""
        signature, triggers = card.text("signature"), known.triggers_of(card)
        possible = [t for t in triggers if t in self.line or not is_verbatim(t, signature)]
        return known.firing(card, self.calls, possible) if possible else None

    def foresees(self, standing: Standing) -> bool:
        """Whether this line is likely to meet the pitfall."""
        hit = self.firing(standing.card)
        if hit is None or self.avoids(standing, hit[1]):
            return False
        signature = standing.card.text("signature")
        if standing.card.draft and is_missing_source(signature):
            return bool(standing.fix)
        if is_guess(hit[0], signature):
            return self._is_good_guess(standing, hit[1])
        if kind_of(signature) == "shell":  # it hangs on which shell runs, and shows afterwards
            verbatim = is_verbatim(hit[0], signature)
            return not hit[1].via if verbatim else hit[1] not in masked(self.calls)
        # A flag or script of the project's own is often what the session went on to write.
        unwritten = kind_of(signature) in (*MISUSE, "script") and not standing.fix
        return not (unwritten and self._has_moved_on(standing))

    def avoids(self, standing: Standing, call: Invocation) -> bool:
        """Whether this line, or its session, has done something that may well avoid the pitfall."""
        card, signature = standing.card, standing.card.text("signature")
        position = self.calls.index(call)
        in_line = self._untried(standing, steps.steps_among(self.calls[:position]))
        pipeline_end = next((c for c in self.calls[position:] if c.joined != "|"), call)
        watch = self.marks.get("open", card.id)
        return bool(
            self.marks.get("cured", card.id)
            or pipeline_end.joined == "||"  # it brings its own fallback
            or ("gitignore" in signature and call.has_flag("-f", "--force"))
            or self._asks_first(signature)
            or self._is_elsewhere(standing, call)
            or self.has_fix(standing)
            or _curing(standing, in_line)
            or (watch and is_changed_form(signature, failed_call(watch), call))
            or any(s != call for s in self.curing(standing, by_name=not self._has_met(standing)))
        )

    def has_fix(self, standing: Standing, *, since: int | None = None) -> bool:
        """Whether the fix is in this line, or a step since the last failure or a given step."""
        if not standing.fix:
            return False
        if kind_of(standing.card.text("signature")) == "shell":
            return standing.fix in self.line
        if is_replacement(standing):
            if standing.fix in map(source, self.calls):
                return True
            return _has_change(standing.card.text("command"), standing.fix, self.line)
        done = self._steps(standing) if since is None else steps.steps_since(self.marks, since)
        taken = {call.words for call in (*done, *self.calls)}
        return all(call.words in taken for call in _commands(standing.fix))

    def curing(self, standing: Standing, *, by_name: bool, asked: str = "") -> list[Invocation]:
        """The steps of this session, since the failure if it had one, that bear on it."""
        taken = self._untried(standing, self._steps(standing))
        return _curing(standing, taken, by_name=by_name, asked=asked)

    def settings(self, standing: Standing) -> list[Invocation]:
        """What this line activates or exports, and the line that failed did not."""
        in_words = kind_of(standing.card.text("signature")) in MISUSE
        return [] if in_words else self._untried(standing, steps.for_this_line(self.calls))

    def circumstances(self, standing: Standing, call: Invocation) -> list[str]:
        """Kinds of evidence that say where a failure happened, and despite which steps."""
        before = steps.steps_among(self.calls[: self.calls.index(call)])
        kinds = [_despite(step) for step in before[-steps.MAX_FIX_STEPS :]]
        if re.search(_OF_A_FOLDER, standing.card.text("signature")):
            kinds.append(self._place(call))
        return [kind for kind in kinds if kind and kind not in standing.tallies]

    def is_certain(self) -> bool:
        """Past `||` or `if`, a line's success does not say which of its commands ran."""
        branching = re.search(r"(?:^|[;\n] {0,20})if ", self.line) and "fi" in self.line.split()
        return not branching and not any(call.joined == "||" for call in self.calls)

    def _is_good_guess(self, standing: Standing, call: Invocation) -> bool:
        """A draft's guess covers the very command that failed, and more once it has earned it."""
        card, seen, wrong = standing.card, standing.seen, standing.passed.times
        if wrong >= MAX_WRONG_GUESSES and seen.sessions <= 3 * wrong:
            return False
        if not card.draft:
            return True
        kind = kind_of(card.text("signature"))
        # These change unseen, and a session that tries again has mostly seen to them.
        changeable = kind in (*TRANSIENT, "setup") or card.text("signature").startswith("module/.")
        tried = self._has_met(standing) if changeable else self._has_moved_on(standing)
        hidden = call in masked(self.calls)
        if ((tried or hidden) and not standing.fix) or (hidden and wrong):
            return False  # if it does fail again, that is said afterwards
        if source(call) == card.text("command") or checksum(source(call)) == seen.detail:
            return True
        if kind in TRANSIENT or wrong or hidden or call.has_flag("--help"):
            return False
        replaced = is_replacement(standing)
        if standing.fix and kind in (("setup", "usage") if replaced else ("module",)):
            return True
        return not changeable and seen.sessions > 1

    def _has_moved_on(self, standing: Standing) -> bool:
        """Whether this session has met the failure, and has done more than look around since."""
        watch = self.marks.get("open", standing.card.id)
        return self._has_met(standing) and (not watch or bool(watch.get("busy")))

    def _has_met(self, standing: Standing) -> bool:
        return self.marks.get("failed_at_step", standing.card.id) is not None

    def _steps(self, standing: Standing) -> list[Invocation]:
        since = self.marks.get("failed_at_step", standing.card.id) or 0
        return steps.steps_since(self.marks, since) + steps.for_this_line(self.calls)

    def _untried(self, standing: Standing, taken: list[Invocation]) -> list[Invocation]:
        return [step for step in taken if _despite(step) not in standing.tallies]

    def _is_elsewhere(self, standing: Standing, call: Invocation) -> bool:
        """A script that one package lacks says nothing of the next package."""
        places = [kind for kind in standing.tallies if kind.startswith("met_in:")]
        return bool(places) and self._place(call) not in ("", *places)

    def _place(self, call: Invocation) -> str:
        if not within(call.cwd, self.root):
            return ""
        where = [call.cwd.removeprefix(self.root), *call.values(*CHOOSING_A_PACKAGE)]
        return f"met_in:{checksum(' '.join(where))}"

    def _asks_first(self, signature: str) -> bool:
        asking = (call for call in self.calls if call.program in ("which", "command", "type"))
        return any(subject_of(signature) in call.args for call in asking) and not self.is_certain()


def is_replacement(standing: Standing) -> bool:
    """Whether the fix is run instead of the failing command, rather than before it."""
    fix, signature = _commands(standing.fix), standing.card.text("signature")
    failed = _commands(standing.card.text("command"))
    if kind_of(signature) == "shell":
        return True
    return not fix or any(is_changed_form(signature, call, fix[-1]) for call in failed)


def failed_call(watch: Json) -> Invocation:
    calls = [call for call in parse(watch["part"], watch["cwd"]).invocations if not call.via]
    return calls[-1] if calls else Invocation("")


def _curing(
    standing: Standing, taken: list[Invocation], *, by_name: bool = False, asked: str = ""
) -> list[Invocation]:
    signature, error, command = map(standing.card.text, ("signature", "error", "command"))
    return steps.curing(signature, f"{error}\n{asked}", taken, by_name=by_name, failed=command)


def _commands(line: str) -> list[Invocation]:
    return [call for call in parse(line).invocations if not is_plumbing(call) and not call.via]


def _despite(step: Invocation) -> str:
    return f"despite:{checksum(' '.join(step.words))}"


def _has_change(failed: str, fix: str, line: str) -> bool:
    """Whether a line differs from the failed command in the way that the fix does."""
    old, new, words = (set(command_words(text)) for text in (failed, fix, line))
    added, dropped = new - old, {word for word in old - new if word.startswith("-")}
    variables = {name.lower() for name in re.findall(r"\b([A-Z][A-Z\d_]+)=", fix)}
    marked = {word for word in added if word.startswith("-") or word in variables}
    if dropped & words:
        return False
    return (new <= words and bool(added or dropped)) or (bool(marked) and marked <= words)
