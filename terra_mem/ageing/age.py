"""What git shows about the things that a card names, and how that is said."""

from typing import Any, NamedTuple

from terra_mem.text.words import one_line

MAX_NAMED = 2  # in one note


class Change(NamedTuple):
    kind: str  # changed, renamed or removed
    name: str  # a file, script or identifier
    commit: str  # the short hash
    subject: str
    new_name: str = ""  # of a file that was renamed

    def describe(self) -> str:
        name, subject = one_line(self.name, 100), one_line(self.subject, 60)
        what = f"renamed to {one_line(self.new_name, 100)}" if self.new_name else self.kind
        text = f'{name} {what} in {self.commit} "{subject}"'
        return text.replace("[terra-mem", "(terra-mem")  # a subject cannot pose as our tag


class Fate(NamedTuple):
    """Of one thing that a card names."""

    change: Change | None
    files: tuple[str, ...]  # some that it is, or was, in

    @property
    def is_gone(self) -> bool:
        return bool(self.change and self.change.kind == "removed")


class Age(NamedTuple):
    changes: tuple[Change, ...] = ()  # the gravest first
    silenced: bool = False  # what it depends on is gone, so no agent is told it unasked
    problem: str = ""  # why git could not tell all of it

    @property
    def stale(self) -> bool:
        """Whether something that it names is gone, so that a person should look at it."""
        return any(change.kind == "removed" for change in self.changes)

    @property
    def note(self) -> str:
        """A sentence to follow the card, or nothing."""
        if not self.changes:
            return ""
        named = "; ".join(change.describe() for change in self.changes[:MAX_NAMED])
        return f"Code changed since this was written: {named}."

    @property
    def short_note(self) -> str:
        """The same, where room is scarce."""
        if not self.changes:
            return ""
        first = self.changes[0]
        what = f"{one_line(first.name, 40)} {first.kind} " if first.kind != "changed" else ""
        return f"(changed since: {what}in {first.commit})"

    def as_json(self) -> dict[str, Any]:
        changes = [change._asdict() for change in self.changes]
        return {"stale": self.stale, "silenced": self.silenced, "changes": changes}
