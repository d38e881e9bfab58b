"""Follow a failure through the rest of its session, to see what makes it go away."""

import os
import re
from collections.abc import Sequence

from terra_mem.commands.arguments import subcommand_words
from terra_mem.commands.errors.cause import signature_kind
from terra_mem.commands.errors.messages import clip_output
from terra_mem.commands.errors.triggers import is_guessed_trigger
from terra_mem.commands.invocation import Invocation, source_text
from terra_mem.commands.layers import innermost_tool
from terra_mem.commands.parse import parse
from terra_mem.commands.purpose import is_read_only
from terra_mem.context import Context
from terra_mem.failures import drafts, lookup, setup_steps
from terra_mem.failures.lessons.changes import Change
from terra_mem.failures.lessons.explain import (
    Retry,
    explain,
    is_corrected_line,
    is_same_command,
    is_slip,
)
from terra_mem.failures.lessons.lesson import (
    MAX_FIX_CHARS,
    Lesson,
    is_shared,
    last_command,
    lesson_of,
    step_changes,
)
from terra_mem.failures.lessons.project_tools import fetches_a_stranger
from terra_mem.failures.lessons.quoting import find_quoting, quote_line
from terra_mem.failures.pitfall import Pitfall
from terra_mem.failures.pitfall_matcher import PitfallMatcher
from terra_mem.failures.side_effects import SideEffects, record_side_effects
from terra_mem.store.journal import truncate_middle
from terra_mem.store.project import checksum, is_within
from terra_mem.store.session_state import OpenFailure
from terra_mem.text.redaction import redact

# How many later commands may hold the fix. A rewording follows at once; set-up takes longer.
MAX_COMMANDS_TO_FIX, MAX_COMMANDS_TO_REWORD = 12, 4
MAX_PART_CHARS = 2000
MAX_SAID_CHARS = 1500
_SUGGESTION = r"(?im)(?:`|\b(?:run|try):? ['\"]?|^\t)([a-z][\w .-]{3,40})"


def open_failure(context: Context, call: Invocation, left: int) -> OpenFailure:
    """What is kept of a failed command while its fix is looked for."""
    output = clip_output(redact(context.event.output))
    feeder = f"{source_text(call.piped_from)} | " if call.piped_from else ""
    return OpenFailure(
        part=(feeder if len(feeder) <= MAX_PART_CHARS else "") + source_text(call),
        cwd=true_folder(call, context.event.cwd),
        asked="\n".join(re.findall(_SUGGESTION, output)[:8]),
        said=truncate_middle(output, MAX_SAID_CHARS),
        left=left,
    )


def find_change(context: Context, signature: str, failure: OpenFailure) -> list[Change]:
    """How a command of this line differs from the failed one, if that is why it passed."""
    failed, root = last_command(failure["part"], failure["cwd"]), context.memory.project.root
    for call in context.command.calls:
        folder = true_folder(call, context.event.cwd)
        # Which folder outside the project a command ran in teaches nobody else.
        inside = is_within(folder, root) and is_within(failed.cwd, root)
        later = call._replace(cwd=folder if inside else failed.cwd)
        retry = Retry(signature, failure.get("said", ""), failed, later, not failure.get("busy"))
        if not call.via and (changes := explain(retry)):
            launchers = (" ".join(c.new) for c in changes if c.kind in ("add launcher", "program"))
            if not any(fetches_a_stranger(root, words, failed.program) for words in launchers):
                return changes
    return []


def true_folder(call: Invocation, start: str) -> str:
    """Where a command ran. After `cd web && make`, a host may already report web as the start."""
    moved = call.cwd.removeprefix(start)
    return start if moved and start.endswith(moved) and not os.path.isdir(call.cwd) else call.cwd


class FixTracker:
    """Turns one finished command into evidence about pitfalls and their fixes."""

    def __init__(self, context: Context) -> None:
        self.context, self.matcher = context, PitfallMatcher(context)
        self.memory, self.session, self.event = context.memory, context.session, context.event
        self.calls = context.command.calls

    def record_failure(self, pitfall: Pitfall, part: str) -> None:
        """Count a failure, and watch for its fix."""
        card, session = pitfall.card, self.session
        self.context.record_evidence(card.id, "seen", checksum(part))
        # When the cause comes back after the fix worked, the fix has not been tried on it yet.
        spent = session.worked_at_step.get(card.id)
        session.worked_at_step.remove(card.id)
        if self.matcher.has_fix(pitfall, since=spent, part=part) and not pitfall.fix_broken:
            self.context.record_evidence(card.id, "fix_failed", pitfall.fix)
        session.fixed.remove(card.id)
        session.edited_after.remove(card.id)
        session.failed_at_step.set(card.id, len(session.setup_steps))
        call = next((call for call in self.calls if source_text(call) == part), None)
        kind = signature_kind(card.text("signature"))
        if len(part) > MAX_PART_CHARS:
            return
        if kind == "shell":
            self._watch_line(pitfall, call)
        elif call is not None:
            for evidence in self.matcher.context_evidence(pitfall, call):
                self.context.record_evidence(card.id, evidence)
            left = MAX_COMMANDS_TO_REWORD if kind in ("flag", "usage") else MAX_COMMANDS_TO_FIX
            session.open_failures.set(card.id, open_failure(self.context, call, left))

    def follow(self, pitfall: Pitfall, failure: OpenFailure, worked: bool) -> None:
        """Look at a later command of the session in which this card's failure is still open."""
        failed = last_command(failure["part"], failure["cwd"])
        failure = failure | {"left": failure["left"] - 1}
        if _edits_script(self.calls, innermost_tool(failed).program):
            failure["edited"] = True
        settled = worked and (
            self._resolve_line(pitfall, failure)
            or (self.matcher.is_certain() and self._resolve(pitfall, failure, failed))
        )
        if ".lock: No such file" in self.event.output and "lock" in pitfall.card.text("signature"):
            settled = True  # its holder let go, so removing it now would fix nothing
        if worked and not all(map(is_read_only, self.calls)):
            failure["busy"] = True
        if settled or not failure["left"]:
            self.session.open_failures.remove(pitfall.card.id)
        else:
            self.session.open_failures.set(pitfall.card.id, failure)

    def record_success(self, pitfall: Pitfall, trigger: str, call: Invocation) -> None:
        """A command that this card warns of has succeeded."""
        card, lesson = pitfall.card, lesson_of(pitfall)
        if not self.matcher.is_certain() or card.id in self.session.edited_after:
            return
        if self.matcher.has_fix(pitfall) and not lesson.applies_to(call, self.event.text):
            self.confirm_fix(pitfall)
        elif steps := self.matcher.fixing_steps(pitfall, by_name=True):
            self._record_fix(pitfall, call, steps, [])
        elif not pitfall.quiet and not self.matcher.avoids(pitfall, call):
            self._record_pass(pitfall, trigger, call)

    def record_fix_run(self, pitfall: Pitfall) -> None:
        """A replacement has thereby worked; a step has not until the command after it passes."""
        if not lesson_of(pitfall).alters_command:
            fix = {call.words for call in parse(pitfall.fix).invocations}
            ours = [call for call in self.calls if call.words in fix]
            unnoted = [call for call in ours if not setup_steps.setup_calls([call])]
            record_side_effects(self.session, SideEffects([], setup_steps.step_records(unnoted)))
        elif self.matcher.has_fix(pitfall):
            self.confirm_fix(pitfall)

    def confirm_fix(self, pitfall: Pitfall) -> None:
        self.session.worked_at_step.set(pitfall.card.id, len(self.session.setup_steps))
        if self.session.fix_credited.once(pitfall.card.id) or pitfall.fix_broken:
            self.context.record_evidence(pitfall.card.id, "worked", pitfall.fix)

    def _record_pass(self, pitfall: Pitfall, trigger: str, call: Invocation) -> None:
        """Only a command that the pitfall is about can quiet it, by passing unchanged."""
        card, lesson = pitfall.card, lesson_of(pitfall)
        if pitfall.remedy and card.id in self.session.failed_at_step:
            return  # the remedy may be what made it pass
        text = source_text(call)
        failed_before = text == card.text("command") or checksum(text) == pitfall.seen.detail
        names_the_cause = not is_guessed_trigger(trigger, card.text("signature"))
        missing = signature_kind(card.text("signature")) == "program"
        if call.has_flag("--help", "--version") and not (missing or failed_before):
            return
        if is_shared(pitfall) and lookup.programs_of(card) != [call.program]:
            self.context.record_evidence(card.id, f"passed:{call.program}")
        elif failed_before or names_the_cause:
            self.context.record_evidence(card.id, "passed")
        elif lesson.applies_to(call, self.event.text) or not lesson.alters_command:
            self.context.record_evidence(card.id, "wrong_guess")

    def _watch_line(self, pitfall: Pitfall, call: Invocation | None) -> None:
        """One card stands for all errors of a sort, and a fix must fit the one in its title."""
        card, line = pitfall.card, self.event.text.strip()
        if "syntax" not in card.text("signature") or card.title in self.event.output:
            failure = open_failure(self.context, call or Invocation(""), MAX_COMMANDS_TO_REWORD)
            failure["line"] = line if len(line) <= MAX_PART_CHARS else ""
            self.session.open_failures.set(card.id, failure)

    def _resolve_line(self, pitfall: Pitfall, failure: OpenFailure) -> bool:
        """Whether this is the line that the shell refused, put right."""
        failed, later, card = failure.get("line", ""), self.event.text.strip(), pitfall.card
        if not failed:
            return False
        if (quoting := find_quoting(failed, later)) and failed.split()[0] in later.split():
            part = (
                failure["part"]
                if quote_line(failure["part"], *quoting) != failure["part"]
                else failed
            )
            part = part if len(part) <= MAX_FIX_CHARS and "\n" not in part else ""
            lesson = Lesson(Invocation(""), [Change("quote", quoting[:1], quoting[1:])])
            self._save_fix(pitfall, lesson, part, quote_line(part, *quoting), failure)
            return True
        # A glob that matches another time was only a look for other files.
        if "no-matches" in card.text("signature") or "\n" in failed + later:
            return False
        if corrected := is_corrected_line(card.title, failed, later):
            self._save_fix(
                pitfall, Lesson(Invocation(""), [Change("line")]), failed, later, failure
            )
        return corrected

    def _resolve(self, pitfall: Pitfall, failure: OpenFailure, failed: Invocation) -> bool:
        """Whether this successful line is the end of the matter, with a fix or without."""
        signature, edited = pitfall.card.text("signature"), failure.get("edited", False)
        kind, hit = signature_kind(signature), self.matcher.match_trigger(pitfall.card)
        changes = find_change(self.context, signature, failure)
        same_job = (
            call._replace(cwd=failed.cwd, assignments=failed.assignments) for call in self.calls
        )
        again = not changes and any(is_same_command(failed, call) for call in same_job)
        similar = hit is not None and hit[1].program == failed.program
        if kind == "setup" and not lookup.triggers_of(pitfall.card):
            similar = subcommand_words(failed) in map(subcommand_words, self.calls)
        if kind == "shell":
            again = similar = False  # the same words, quoted otherwise, are not a retry
        if not (again or changes or similar):
            return False
        # A program that is now run by its path may be there thanks to any install.
        by_path = any(change.kind == "program" and "/" in change.new[0] for change in changes)
        loosely = not edited and (again or by_path)
        steps = self.matcher.fixing_steps(pitfall, by_name=not loosely, asked=failure["asked"])
        steps = [step for step in steps if step.words != failed.words]
        if changes and not edited:
            steps = [step for step in steps if step not in self.calls or step.separator == "&&"]
            steps += [step for step in self.matcher.settings(pitfall) if step not in steps]
            self._record_fix(pitfall, failed, steps, changes, failure)
        elif steps:
            self._record_fix(pitfall, failed, steps, [], failure)
        elif hit and not edited and (again or not is_guessed_trigger(hit[0], signature)):
            self.record_success(pitfall, *hit)
        return True

    def _record_fix(
        self,
        pitfall: Pitfall,
        failed: Invocation,
        steps: Sequence[Invocation],
        changes: list[Change],
        failure: OpenFailure | None = None,
    ) -> None:
        card = pitfall.card
        if is_slip(changes) and card.draft and pitfall.seen.sessions <= 1:
            drafts.discard(self.memory, card)
            return
        if not changes and not any(s in steps for s in setup_steps.line_settings(self.calls)):
            self.session.fixed.add(card.id)  # the step lasts, so the session needs no warning
        lesson = Lesson(failed, step_changes(steps, failed, self.memory.project.root) + changes)
        if "folder" in lesson.kinds and (place := self.matcher.place(failed)):
            self.context.record_evidence(card.id, place)
        self._save_fix(pitfall, lesson, *lesson.stored_form(), failure)

    def _save_fix(
        self, pitfall: Pitfall, lesson: Lesson, command: str, fix: str, failure: OpenFailure | None
    ) -> None:
        if not fix or fix == command or len(fix) > MAX_FIX_CHARS:
            return
        if fix != pitfall.fix and (not pitfall.fix or pitfall.fix_broken):
            said = failure.get("said", "") if failure else ""
            card = drafts.save_fix(self.context, pitfall, lesson, command, fix, said)
            self.session.fix_credited.add(card.id)
            self.session.worked_at_step.set(card.id, len(self.session.setup_steps))
            self.context.record_evidence(card.id, "worked", fix)
        elif fix == pitfall.fix or self.matcher.has_fix(pitfall):
            self.confirm_fix(pitfall)


def _edits_script(calls: Sequence[Invocation], script: str) -> bool:
    for call in calls:
        targets = [r.target for r in call.redirects if r.writes]
        targets += call.args if call.program in ("sed", "perl") and call.has_flag("-i") else ()
        if script in map(os.path.basename, targets):
            return True
    return False
