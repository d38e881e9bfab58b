"""Follow a failure through the rest of its session, to see what makes it go away."""

import os
from collections.abc import Sequence

from terra_mem.learning.events import Event
from terra_mem.learning.mistakes import known, steps
from terra_mem.learning.mistakes.doings import Doings, note, step_count
from terra_mem.learning.mistakes.fixes import (
    MAX_FIX_CHARS,
    explains_itself,
    fix_text,
    is_changed_form,
    same_command,
)
from terra_mem.learning.mistakes.rewording import respelled
from terra_mem.learning.mistakes.situation import Situation, failed_call, is_replacement
from terra_mem.learning.mistakes.standing import Standing
from terra_mem.matching.causes.cause import kind_of
from terra_mem.matching.causes.jobs import head, job, source
from terra_mem.matching.causes.roles import only_looks
from terra_mem.matching.causes.triggers import is_guess
from terra_mem.recall.memory import Memory
from terra_mem.shell.invocation import Invocation
from terra_mem.shell.parse import parse
from terra_mem.store.files import Json
from terra_mem.store.marks import Marks
from terra_mem.store.project import checksum

# How many later commands may hold the fix. A rewording follows at once; set-up takes longer.
PATIENCE, PATIENCE_WITH_WORDS = 12, 3
MAX_PART_CHARS = 2000


class Attempts:
    """Turns one finished command into evidence about pitfalls and their fixes."""

    def __init__(self, memory: Memory, marks: Marks, event: Event) -> None:
        self.memory, self.marks, self.event = memory, marks, event
        self.situation = Situation(memory.project.root, marks, event)
        self.calls = self.situation.calls

    def failed(self, standing: Standing, part: str, asked: str) -> None:
        """Count a failure and watch for its fix. `asked` holds commands that the error suggests."""
        card = standing.card
        self._witness(standing, "seen", checksum(part))
        # When the cause comes back after the fix worked, the fix has not been tried on it yet.
        spent = self.marks.get("worked_at_step", card.id)
        self.marks.put("worked_at_step", card.id, None)
        if self.situation.has_fix(standing, since=spent) and not standing.fix_broken:
            self._witness(standing, "fix_failed", standing.fix)
        self.marks.put("cured", card.id, None)
        self.marks.put("failed_at_step", card.id, step_count(self.marks))
        call = next((call for call in self.calls if source(call) == part), None)
        if len(part) > MAX_PART_CHARS:
            return
        if kind_of(card.text("signature")) == "shell":
            self._watch_line(standing, part if call else "")
            return
        if call is None:
            return
        for kind in self.situation.circumstances(standing, call):
            self._witness(standing, kind)
        in_words = kind_of(card.text("signature")) in ("flag", "usage")
        left = PATIENCE_WITH_WORDS if in_words else PATIENCE
        feeder = f"{source(call.piped_from)} | " if call.piped_from else ""
        feeder = feeder if len(feeder) <= MAX_PART_CHARS else ""
        watch = {"part": feeder + part, "cwd": call.cwd, "asked": asked, "left": left}
        self.marks.put("open", card.id, watch)

    def follow(self, standing: Standing, watch: Json, worked: bool) -> None:
        """Look at a later command of the session in which this card's failure is still open."""
        failed = failed_call(watch)
        watch = watch | {"left": watch["left"] - 1}
        if _rewrites(self.calls, job(failed).program):
            watch["edited"] = True
        settled = worked and (
            (self.situation.is_certain() and self._settle(standing, watch, failed))
            or self._settle_line(standing, watch)
        )
        if ".lock: No such file" in self.event.output and "lock" in standing.card.text("signature"):
            settled = True  # its holder let go, so removing it now would cure nothing
        if not all(map(only_looks, self.calls)):
            watch["busy"] = True
        self.marks.put("open", standing.card.id, None if settled or not watch["left"] else watch)

    def got_through(self, standing: Standing, call: Invocation) -> None:
        """A command that this card warns of has succeeded."""
        if not self.situation.is_certain():
            return
        if self.situation.has_fix(standing):
            self.confirm(standing)
        elif cure := self.situation.curing(standing, by_name=True):
            self._found(standing, cure, call, lasting=True)
        elif not standing.quiet and not self.situation.avoids(standing, call):
            self._witness(standing, "passed")

    def ran_fix(self, standing: Standing) -> None:
        """A replacement has thereby worked; a step has not until the command after it passes."""
        if not is_replacement(standing):
            fix = {call.words for call in parse(standing.fix).invocations}
            ours = [call for call in self.calls if call.words in fix]
            unnoted = [call for call in ours if not steps.steps_among([call])]
            note(self.marks, Doings([], steps.worth_noting(unnoted)))
        elif self.situation.has_fix(standing):
            self.confirm(standing)

    def confirm(self, standing: Standing) -> None:
        self.marks.put("worked_at_step", standing.card.id, step_count(self.marks))
        if self.marks.first_time("worked", standing.card.id) or standing.fix_broken:
            self._witness(standing, "worked", standing.fix)

    def _watch_line(self, standing: Standing, part: str) -> None:
        """One card stands for all errors of a sort, and a fix must fit the one in its title."""
        card, line = standing.card, self.event.text.strip()
        fits = "no-matches" in card.text("signature") or card.title in self.event.output
        watch = {"part": part, "cwd": self.event.cwd, "asked": "", "left": PATIENCE_WITH_WORDS}
        if fits:
            short = len(line) <= MAX_FIX_CHARS
            self.marks.put("open", card.id, watch | {"line": line if short else ""})

    def _settle_line(self, standing: Standing, watch: Json) -> bool:
        """Whether this is the line that the shell refused, put right."""
        card, line = standing.card, self.event.text.strip()
        if not watch.get("line") or len(line) > MAX_FIX_CHARS or "\n" in line:
            return False
        if found := respelled(card.text("signature"), card.title, watch["line"], line):
            self._keep(standing, line, watch["line"])
        return found

    def _settle(self, standing: Standing, watch: Json, failed: Invocation) -> bool:
        """Whether this successful line is the end of the matter, with a fix or without."""
        signature, edited = standing.card.text("signature"), bool(watch.get("edited"))
        hit = self.situation.firing(standing.card)
        again = any(same_command(failed, call) for call in self.calls)
        changed = next((c for c in self.calls if is_changed_form(signature, failed, c)), None)
        similar = hit is not None and hit[1].program == failed.program
        if kind_of(signature) == "setup" and not known.triggers_of(standing.card):
            similar = head(failed) in map(head, self.calls)
        if kind_of(signature) == "shell":  # the same words, quoted otherwise, are not a retry
            again = similar = False
        if not (again or changed or similar):
            return False
        if changed and watch.get("busy") and not explains_itself(signature, failed, changed):
            again, changed = True, None  # what was done meanwhile is the likelier cure
        # A program that is now run by its path may be there thanks to any install.
        loosely = not edited and (again or (changed is not None and "/" in changed.typed))
        cure = self.situation.curing(standing, by_name=not loosely, asked=watch["asked"])
        cure = [step for step in cure if step.words != failed.words and step != changed]
        if changed and not again and not edited:
            cure += [step for step in self.situation.settings(standing) if step not in cure]
            self._found(standing, [*cure, changed], failed, lasting=False)
        elif cure:
            self._found(standing, cure, failed, lasting=True)
        elif hit and not edited and (again or not is_guess(hit[0], signature)):
            self.got_through(standing, hit[1])
        return True

    def _found(
        self, standing: Standing, cure: Sequence[Invocation], failed: Invocation, *, lasting: bool
    ) -> None:
        """`lasting` is for a step, after which the session needs no warning."""
        if lasting and not any(step in cure for step in steps.for_this_line(self.calls)):
            self.marks.put("cured", standing.card.id)
        self._keep(standing, fix_text(cure, failed, self.memory.project.root), source(failed))

    def _keep(self, standing: Standing, fix: str, failed: str) -> None:
        from terra_mem.learning.mistakes.drafts import link_fix

        if fix and fix != standing.fix and (not standing.fix or standing.fix_broken):
            link_fix(self.memory, standing, fix, self.event, command=failed)
            self.marks.put("worked", standing.card.id)
            self.marks.put("worked_at_step", standing.card.id, step_count(self.marks))
            self._witness(standing, "worked", fix)
        elif standing.fix and (fix == standing.fix or self.situation.has_fix(standing)):
            self.confirm(standing)

    def _witness(self, standing: Standing, kind: str, detail: str = "") -> None:
        event = self.event
        self.memory.witness(standing.card.id, kind, event.at, event.session, event.host, detail)


def _rewrites(calls: Sequence[Invocation], script: str) -> bool:
    for call in calls:
        targets = [r.target for r in call.redirects if r.writes]
        targets += call.args if call.program in ("sed", "perl") and call.has_flag("-i") else ()
        if script in map(os.path.basename, targets):
            return True
    return False
