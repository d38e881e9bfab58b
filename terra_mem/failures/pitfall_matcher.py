"""Tell whether a command line would meet a pitfall, or the session has already seen to it."""

import re
from collections.abc import Sequence

from terra_mem.commands.errors.cause import (
    MISUSE_KINDS,
    TRANSIENT_KINDS,
    is_missing_source,
    signature_kind,
    signature_subject,
)
from terra_mem.commands.errors.hidden_exit_codes import with_hidden_exit_code
from terra_mem.commands.errors.triggers import (
    is_guessed_trigger,
    is_verbatim_trigger,
    match_trigger,
)
from terra_mem.commands.invocation import Invocation, is_glob, source_text
from terra_mem.commands.parse import parse
from terra_mem.commands.purpose import is_shell_glue
from terra_mem.context import Context
from terra_mem.failures import lookup, setup_steps
from terra_mem.failures.lessons.explain import Retry, explain
from terra_mem.failures.lessons.lesson import is_shared, last_command, lesson_of
from terra_mem.failures.lessons.open_triggers import words_at_fault
from terra_mem.failures.pitfall import Pitfall
from terra_mem.store.cards import Card
from terra_mem.store.project import checksum, is_within
from terra_mem.store.session_state import OpenFailure
from terra_mem.text.words import command_words

# A trigger that does not hold the cause's subject is a guess, dropped once it is often wrong.
MAX_WRONG_GUESSES = 2
MAX_HITS = 8
PACKAGE_OPTIONS = ("--filter", "-F", "-w", "--workspace", "-C", "--prefix", "--cwd", "--dir")
# The signatures of what one folder lacks, and the next may have.
_FOLDER_SIGNATURES = (
    r"^script/|^setup/.*(?:(?:make|gem|rake)file|-toml|package-json|go-mod-file|main-module"
    r"|no-pom|gradle-build|not-a-git-repository|no-configuration-file)"
)


class PitfallMatcher:
    def __init__(self, context: Context) -> None:
        self.root, self.session = context.memory.project.root, context.session
        self.line, self.calls = context.command.text, context.command.calls

    def match_trigger(self, card: Card) -> tuple[str, Invocation] | None:
        """The trigger of this card that fires on this line, and the command that it fires on."""
        return next(iter(self._hits(card)), None)

    def would_meet(self, pitfall: Pitfall) -> list[Invocation]:
        """The commands of this line that are likely to meet the pitfall."""
        hits = self._hits(pitfall.card)
        calls = [call for trigger, call in hits if self._would_meet(pitfall, trigger, call)]
        return list(dict.fromkeys(calls))

    def _hits(self, card: Card) -> list[tuple[str, Invocation]]:
        signature, hits = card.text("signature"), []
        # What a launcher or another program fixes does not hang on the variables that are set.
        relaunched = {"drop launcher", "program"} >= {*card.texts("change")} > set()
        kind = (
            "error" if relaunched and signature.startswith("setup/") else signature_kind(signature)
        )
        for trigger in lookup.triggers_of(card):
            if trigger.startswith("@"):
                hits += [(trigger, call) for call in self._calls_at_fault(card)]
            elif trigger in self.line or not is_verbatim_trigger(trigger, signature):
                calls = list(self.calls)
                while len(hits) < MAX_HITS and (call := match_trigger(trigger, kind, calls)):
                    hits.append((trigger, call))
                    calls.remove(call)
        return hits

    def _calls_at_fault(self, card: Card) -> list[Invocation]:
        words = words_at_fault(card, self.line, self.root)
        if lookup.covers_project_tools(card):
            return [c for c in self.calls if c.typed in words and not c.wrappers and not c.remote]
        # A line that the shell would refuse may have no command that holds the whole word.
        holders = [call for call in self.calls if any(word in call.text for word in words)]
        return (holders or list(self.calls[:1])) if words else []

    def _would_meet(self, pitfall: Pitfall, trigger: str, call: Invocation) -> bool:
        if self.avoids(pitfall, call) or pitfall.is_quiet_for(call.program):
            return False
        signature, lesson = pitfall.card.text("signature"), lesson_of(pitfall)
        is_open, guessed = trigger.startswith("@"), is_guessed_trigger(trigger, signature)
        if lesson.alters_command and not pitfall.fix_broken:
            if lesson.applies_to(call, self.line):
                return is_open or not guessed or self._is_worth_a_guess(pitfall, call)
            if is_open or (guessed and pitfall.card.draft) or self.has_fix(pitfall):
                return False
        if pitfall.card.draft and is_missing_source(signature):
            return bool(pitfall.fix)
        if guessed:
            return self._is_good_guess(pitfall, call)
        if signature_kind(signature) == "shell":
            # It hangs on which shell runs, and shows afterwards.
            verbatim = is_verbatim_trigger(trigger, signature)
            same_word = any(is_glob(arg) and arg in pitfall.card.text("error") for arg in call.args)
            if verbatim or same_word:
                return not call.via
            return call not in with_hidden_exit_code(self.calls)
        # A flag or script of the project's own is often what the session went on to write.
        unwritten = signature_kind(signature) in (*MISUSE_KINDS, "script") and not pitfall.fix
        return not (unwritten and self._has_moved_on(pitfall))

    def avoids(self, pitfall: Pitfall, call: Invocation) -> bool:
        """Whether this line, or its session, has done something that may well avoid the pitfall."""
        card, signature = pitfall.card, pitfall.card.text("signature")
        position = self.calls.index(call)
        in_line = self._untried(pitfall, setup_steps.setup_calls(self.calls[:position]))
        pipeline_end = next((c for c in self.calls[position:] if c.separator != "|"), call)
        failure, lesson = self.session.open_failures.get(card.id), lesson_of(pitfall)
        # Where the fix is to the command itself, only a step that names the cause can stand in.
        known_otherwise = lesson.alters_command and not pitfall.fix_broken
        by_name = known_otherwise or not self._has_failed_here(pitfall)
        return bool(
            card.id in self.session.fixed
            or pipeline_end.separator == "||"  # it brings its own fallback
            or ("gitignore" in signature and call.has_flag("-f", "--force"))
            or self._checks_program_first(signature)
            or self._is_elsewhere(pitfall, call)
            or (self.has_fix(pitfall) and not lesson.applies_to(call, self.line))
            or _fixing_steps(pitfall, in_line, by_name=known_otherwise and not _activate(in_line))
            or (failure and explain(Retry(signature, "", _failed_call(failure), call)))
            or any(s != call for s in self.fixing_steps(pitfall, by_name=by_name))
        )

    def has_fix(self, pitfall: Pitfall, *, since: int | None = None, part: str = "") -> bool:
        """Whether the fix is in this line or part of it, or is a step since the last failure."""
        if not pitfall.fix:
            return False
        if signature_kind(pitfall.card.text("signature")) == "shell":
            return pitfall.fix in self.line
        if lesson_of(pitfall).alters_command:
            if pitfall.fix in ([part] if part else map(source_text, self.calls)):
                return True
            return _has_change(pitfall.card.text("command"), pitfall.fix, part or self.line)
        done = (
            self._steps(pitfall) if since is None else setup_steps.steps_since(self.session, since)
        )
        taken = {call.words for call in (*done, *self.calls)}
        return all(call.words in taken for call in _commands(pitfall.fix))

    def fixing_steps(self, pitfall: Pitfall, *, by_name: bool, asked: str = "") -> list[Invocation]:
        """The steps of this session, since the failure if it had one, that bear on it."""
        taken = self._untried(pitfall, self._steps(pitfall))
        return _fixing_steps(pitfall, taken, by_name=by_name, asked=asked)

    def settings(self, pitfall: Pitfall) -> list[Invocation]:
        """What this line activates or exports, and the line that failed did not."""
        in_words = signature_kind(pitfall.card.text("signature")) in MISUSE_KINDS
        return [] if in_words else self._untried(pitfall, setup_steps.line_settings(self.calls))

    def context_evidence(self, pitfall: Pitfall, call: Invocation) -> list[str]:
        """Kinds of evidence that say where a failure happened, and despite which steps."""
        before = setup_steps.setup_calls(self.calls[: self.calls.index(call)])
        kinds = [_despite_key(step) for step in before[-setup_steps.MAX_FIX_STEPS :]]
        if re.search(_FOLDER_SIGNATURES, pitfall.card.text("signature")):
            kinds.append(self.place(call))
        kinds = [kind for kind in kinds if kind and kind not in pitfall.tallies]
        if is_shared(pitfall) and pitfall.is_quiet_for(call.program):
            kinds.append(f"failed:{call.program}")
        return kinds

    def is_certain(self) -> bool:
        """Past `||` or `if`, a line's success does not say which of its commands ran."""
        branching = re.search(r"(?:^|[;\n] {0,20})if ", self.line) and "fi" in self.line.split()
        return not branching and not any(call.separator == "||" for call in self.calls)

    def _is_worth_a_guess(self, pitfall: Pitfall, call: Invocation) -> bool:
        """Whether to correct a command that only resembles the one that failed."""
        wrong = pitfall.wrong_guesses
        if wrong and checksum(source_text(call)) != pitfall.seen.detail:
            return pitfall.seen.sessions > 3 * wrong
        return not call.has_flag("--help", "--version")

    def _is_good_guess(self, pitfall: Pitfall, call: Invocation) -> bool:
        """A draft's guess covers the very command that failed, and more once it has earned it."""
        card, seen, wrong = pitfall.card, pitfall.seen, pitfall.wrong_guesses
        if wrong >= MAX_WRONG_GUESSES and seen.sessions <= 3 * wrong:
            return False
        if not card.draft:
            return True
        signature = card.text("signature")
        kind = signature_kind(signature)
        # These change unseen, and a session that tries again has mostly seen to them.
        changeable = kind in (*TRANSIENT_KINDS, "setup") or signature.startswith("module/.")
        tried = self._has_failed_here(pitfall) if changeable else self._has_moved_on(pitfall)
        hidden = call in with_hidden_exit_code(self.calls)
        if ((tried or hidden) and not pitfall.fix) or (hidden and wrong):
            return False  # if it does fail again, that is said afterwards
        if source_text(call) == card.text("command") or checksum(source_text(call)) == seen.detail:
            return True
        if kind in TRANSIENT_KINDS or wrong or hidden or call.has_flag("--help"):
            return False
        replaced = lesson_of(pitfall).alters_command
        if pitfall.fix and kind in (("setup", "usage") if replaced else ("module",)):
            return True
        return not changeable and seen.sessions > 1

    def _has_moved_on(self, pitfall: Pitfall) -> bool:
        """Whether this session has met the failure, and has done more than look around since."""
        failure = self.session.open_failures.get(pitfall.card.id)
        return self._has_failed_here(pitfall) and (not failure or failure.get("busy", False))

    def _has_failed_here(self, pitfall: Pitfall) -> bool:
        return pitfall.card.id in self.session.failed_at_step

    def _steps(self, pitfall: Pitfall) -> list[Invocation]:
        since = self.session.failed_at_step.get(pitfall.card.id) or 0
        return setup_steps.steps_since(self.session, since) + setup_steps.line_settings(self.calls)

    def _untried(self, pitfall: Pitfall, taken: list[Invocation]) -> list[Invocation]:
        return [step for step in taken if _despite_key(step) not in pitfall.tallies]

    def _is_elsewhere(self, pitfall: Pitfall, call: Invocation) -> bool:
        """A script that one package lacks says nothing of the next package."""
        places = [kind for kind in pitfall.tallies if kind.startswith("met_in:")]
        return bool(places) and self.place(call) not in ("", *places)

    def place(self, call: Invocation) -> str:
        """The kind of evidence that says in which folder and package a command ran."""
        if not is_within(call.cwd, self.root):
            return ""
        where = [call.cwd.removeprefix(self.root), *call.values(*PACKAGE_OPTIONS)]
        return f"met_in:{checksum(' '.join(where))}"

    def _checks_program_first(self, signature: str) -> bool:
        asking = (call for call in self.calls if call.program in ("which", "command", "type"))
        return (
            any(signature_subject(signature) in call.args for call in asking)
            and not self.is_certain()
        )


def match_card(
    card: Card, calls: Sequence[Invocation], among: Sequence[str] = ()
) -> tuple[str, Invocation] | None:
    """The trigger of this card that fires, and the command that it fires on."""
    kind = signature_kind(card.text("signature"))
    for trigger in among or lookup.triggers_of(card):
        if (call := match_trigger(trigger, kind, calls)) is not None:
            return trigger, call
    return None


def _activate(steps: list[Invocation]) -> bool:
    return any(map(setup_steps.activates, steps))


def _failed_call(failure: OpenFailure) -> Invocation:
    return last_command(failure["part"], failure["cwd"])


def _fixing_steps(
    pitfall: Pitfall, taken: list[Invocation], *, by_name: bool = False, asked: str = ""
) -> list[Invocation]:
    signature, error, command = map(pitfall.card.text, ("signature", "error", "command"))
    return setup_steps.fixing_steps(
        signature, f"{error}\n{asked}", taken, by_name=by_name, failed=command
    )


def _commands(line: str) -> list[Invocation]:
    return [call for call in parse(line).invocations if not is_shell_glue(call) and not call.via]


def _despite_key(step: Invocation) -> str:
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
