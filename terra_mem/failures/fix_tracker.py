"""Follow a failure through the rest of its session, to see what makes it go away."""

import os
from collections.abc import Sequence

from terra_mem.commands.arguments import subcommand_words
from terra_mem.commands.errors.cause import signature_kind
from terra_mem.commands.errors.triggers import is_guessed_trigger
from terra_mem.commands.invocation import Invocation, source_text
from terra_mem.commands.layers import innermost_tool
from terra_mem.commands.parse import parse
from terra_mem.commands.purpose import is_read_only
from terra_mem.context import Context
from terra_mem.failures import lookup, setup_steps
from terra_mem.failures.drafts import save_fix
from terra_mem.failures.fixes import (
    MAX_FIX_CHARS,
    change_explains_fix,
    fix_text,
    is_corrected_form,
    is_same_command,
)
from terra_mem.failures.pitfall import Pitfall
from terra_mem.failures.pitfall_matcher import PitfallMatcher, failed_call, fix_replaces_command
from terra_mem.failures.rewording import is_corrected_line
from terra_mem.failures.side_effects import SideEffects, record_side_effects
from terra_mem.store.project import checksum
from terra_mem.store.session_state import OpenFailure

# How many later commands may hold the fix. A rewording follows at once; set-up takes longer.
MAX_COMMANDS_TO_FIX, MAX_COMMANDS_TO_REWORD = 12, 3
MAX_PART_CHARS = 2000


class FixTracker:
    """Turns one finished command into evidence about pitfalls and their fixes."""

    def __init__(self, context: Context) -> None:
        self.context, self.matcher = context, PitfallMatcher(context)
        self.memory, self.session, self.event = context.memory, context.session, context.event
        self.calls = context.command.calls

    def record_failure(self, pitfall: Pitfall, part: str, asked: str) -> None:
        """Count a failure and watch for its fix. `asked` holds commands that the error suggests."""
        card = pitfall.card
        self.context.record_evidence(pitfall.card.id, "seen", checksum(part))
        # When the cause comes back after the fix worked, the fix has not been tried on it yet.
        spent = self.session.worked_at_step.get(card.id)
        self.session.worked_at_step.remove(card.id)
        if self.matcher.has_fix(pitfall, since=spent) and not pitfall.fix_broken:
            self.context.record_evidence(pitfall.card.id, "fix_failed", pitfall.fix)
        self.session.fixed.remove(card.id)
        self.session.failed_at_step.set(card.id, len(self.session.setup_steps))
        call = next((call for call in self.calls if source_text(call) == part), None)
        if len(part) > MAX_PART_CHARS:
            return
        if signature_kind(card.text("signature")) == "shell":
            self._watch_line(pitfall, part if call else "")
            return
        if call is None:
            return
        for kind in self.matcher.context_evidence(pitfall, call):
            self.context.record_evidence(pitfall.card.id, kind)
        in_words = signature_kind(card.text("signature")) in ("flag", "usage")
        left = MAX_COMMANDS_TO_REWORD if in_words else MAX_COMMANDS_TO_FIX
        feeder = f"{source_text(call.piped_from)} | " if call.piped_from else ""
        feeder = feeder if len(feeder) <= MAX_PART_CHARS else ""
        failure = OpenFailure(part=feeder + part, cwd=call.cwd, asked=asked, left=left)
        self.session.open_failures.set(card.id, failure)

    def follow(self, pitfall: Pitfall, failure: OpenFailure, worked: bool) -> None:
        """Look at a later command of the session in which this card's failure is still open."""
        failed = failed_call(failure)
        failure = failure | {"left": failure["left"] - 1}
        if _edits_script(self.calls, innermost_tool(failed).program):
            failure["edited"] = True
        settled = worked and (
            (self.matcher.is_certain() and self._resolve(pitfall, failure, failed))
            or self._resolve_line(pitfall, failure)
        )
        if ".lock: No such file" in self.event.output and "lock" in pitfall.card.text("signature"):
            settled = True  # its holder let go, so removing it now would fix nothing
        if not all(map(is_read_only, self.calls)):
            failure["busy"] = True
        if settled or not failure["left"]:
            self.session.open_failures.remove(pitfall.card.id)
        else:
            self.session.open_failures.set(pitfall.card.id, failure)

    def record_success(self, pitfall: Pitfall, call: Invocation) -> None:
        """A command that this card warns of has succeeded."""
        if not self.matcher.is_certain():
            return
        if self.matcher.has_fix(pitfall):
            self.confirm_fix(pitfall)
        elif fix_calls := self.matcher.fixing_steps(pitfall, by_name=True):
            self._record_fix(pitfall, fix_calls, call, lasting=True)
        elif not pitfall.quiet and not self.matcher.avoids(pitfall, call):
            self.context.record_evidence(pitfall.card.id, "passed")

    def record_fix_run(self, pitfall: Pitfall) -> None:
        """A replacement has thereby worked; a step has not until the command after it passes."""
        if not fix_replaces_command(pitfall):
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

    def _watch_line(self, pitfall: Pitfall, part: str) -> None:
        """One card stands for all errors of a sort, and a fix must fit the one in its title."""
        card, line = pitfall.card, self.event.text.strip()
        fits = "no-matches" in card.text("signature") or card.title in self.event.output
        if fits:
            failure = OpenFailure(
                part=part, cwd=self.event.cwd, asked="", left=MAX_COMMANDS_TO_REWORD
            )
            failure["line"] = line if len(line) <= MAX_FIX_CHARS else ""
            self.session.open_failures.set(card.id, failure)

    def _resolve_line(self, pitfall: Pitfall, failure: OpenFailure) -> bool:
        """Whether this is the line that the shell refused, put right."""
        card, line = pitfall.card, self.event.text.strip()
        if not failure.get("line") or len(line) > MAX_FIX_CHARS or "\n" in line:
            return False
        if found := is_corrected_line(card.text("signature"), card.title, failure["line"], line):
            self._save_fix(pitfall, line, failure["line"])
        return found

    def _resolve(self, pitfall: Pitfall, failure: OpenFailure, failed: Invocation) -> bool:
        """Whether this successful line is the end of the matter, with a fix or without."""
        signature, edited = pitfall.card.text("signature"), bool(failure.get("edited"))
        hit = self.matcher.match_trigger(pitfall.card)
        again = any(is_same_command(failed, call) for call in self.calls)
        changed = next((c for c in self.calls if is_corrected_form(signature, failed, c)), None)
        similar = hit is not None and hit[1].program == failed.program
        if signature_kind(signature) == "setup" and not lookup.triggers_of(pitfall.card):
            similar = subcommand_words(failed) in map(subcommand_words, self.calls)
        if signature_kind(signature) == "shell":
            again = similar = False  # the same words, quoted otherwise, are not a retry
        if not (again or changed or similar):
            return False
        if changed and failure.get("busy") and not change_explains_fix(signature, failed, changed):
            again, changed = True, None  # what was done meanwhile is the likelier fix
        # A program that is now run by its path may be there thanks to any install.
        loosely = not edited and (again or (changed is not None and "/" in changed.typed))
        fix_calls = self.matcher.fixing_steps(pitfall, by_name=not loosely, asked=failure["asked"])
        fix_calls = [step for step in fix_calls if step.words != failed.words and step != changed]
        if changed and not again and not edited:
            fix_calls += [step for step in self.matcher.settings(pitfall) if step not in fix_calls]
            self._record_fix(pitfall, [*fix_calls, changed], failed, lasting=False)
        elif fix_calls:
            self._record_fix(pitfall, fix_calls, failed, lasting=True)
        elif hit and not edited and (again or not is_guessed_trigger(hit[0], signature)):
            self.record_success(pitfall, hit[1])
        return True

    def _record_fix(
        self,
        pitfall: Pitfall,
        fix_calls: Sequence[Invocation],
        failed: Invocation,
        *,
        lasting: bool,
    ) -> None:
        """`lasting` is for a step, after which the session needs no warning."""
        if lasting and not any(step in fix_calls for step in setup_steps.line_settings(self.calls)):
            self.session.fixed.add(pitfall.card.id)
        self._save_fix(
            pitfall, fix_text(fix_calls, failed, self.memory.project.root), source_text(failed)
        )

    def _save_fix(self, pitfall: Pitfall, fix: str, failed: str) -> None:
        if fix and fix != pitfall.fix and (not pitfall.fix or pitfall.fix_broken):
            save_fix(self.memory, pitfall, fix, self.event, command=failed)
            self.session.fix_credited.add(pitfall.card.id)
            self.session.worked_at_step.set(pitfall.card.id, len(self.session.setup_steps))
            self.context.record_evidence(pitfall.card.id, "worked", fix)
        elif pitfall.fix and (fix == pitfall.fix or self.matcher.has_fix(pitfall)):
            self.confirm_fix(pitfall)


def _edits_script(calls: Sequence[Invocation], script: str) -> bool:
    for call in calls:
        targets = [r.target for r in call.redirects if r.writes]
        targets += call.args if call.program in ("sed", "perl") and call.has_flag("-i") else ()
        if script in map(os.path.basename, targets):
            return True
    return False
