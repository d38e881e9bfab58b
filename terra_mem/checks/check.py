"""One required procedure, as a session sees it."""

import time
from collections.abc import Iterator

from terra_mem.checks.at_rest import note_at_rest, requirements
from terra_mem.checks.content import Content
from terra_mem.checks.results import Failure, Results
from terra_mem.context import Context
from terra_mem.procedures.shapes import ProcedureShape
from terra_mem.rules.held_rules import HeldRule
from terra_mem.store import activity
from terra_mem.store.session_state import leave_notice


class Check:
    def __init__(self, context: Context, rules: list[HeldRule], shape: ProcedureShape | None):
        self.context, self.rules, self.shape = context, rules, shape
        self.name = shape.name if shape else rules[0].rule.procedure
        self.key = shape.key if shape else self.name
        self.read_results()

    def read_results(self) -> None:
        version = self.shape.version if self.shape else ""
        self.results = Results(self.context.memory.project, self.name, version)

    def key_of(self, content: Content) -> str:
        return content.key(self.results.outputs)

    def has_passed(self, content: Content, held: HeldRule) -> bool:
        if self.results.failure_of(self.key_of(content)):
            return False
        return self.results.has_passed(content.key(self.results.outputs, held.rule))

    def add_pass(self, content: Content) -> None:
        parts = [content.key(self.results.outputs, held.rule) for held in self.rules]
        self.results.add_pass(self.key_of(content), parts)
        self.note_green()
        self.rest(content.stamp)

    def rest(self, stamp: str) -> None:
        """While the tree has this stamp, the end of a turn has nothing to do for it."""
        note_at_rest(self.context.session, (self.rules, self.shape), stamp)

    def note_green(self) -> None:
        """From here on any failure is a new one, and the session's own."""
        session, event = self.context.session, self.context.event
        if self.key in session.check_failures:
            cards = [held.memory for held in self.rules]
            passed = activity.Said(
                "check_passed", time.time(), session.id, event.host, subjects=cards
            )
            activity.append(session.project, [passed])
        session.check_start.remove(self.key)
        session.check_failures.remove(self.key)

    def was_failing(self, failure: Failure) -> bool:
        """Whether it is known to have failed like this on the files that the session found."""
        start = self.context.session.check_start.get(self.key)
        earlier = self.results.failure_of(start) if start else None
        return earlier is not None and failure.is_part_of(earlier)

    def tell_user(self, text: str) -> None:
        """Once a session. It goes with the next reply that the host shows."""
        if self.context.session.warned.once(f"check {self.key} {text[:40]}"):
            leave_notice(self.context.memory.project, f"[terra-mem] The check {self.name} {text}")


def required_checks(context: Context) -> Iterator[Check]:
    return (Check(context, rules, shape) for rules, shape in requirements(context))
