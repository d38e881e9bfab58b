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
        return f'{name} {what} in {self.commit} "{subject}"'


class Age(NamedTuple):
    changes: tuple[Change, ...] = ()  # the gravest first
    silenced: bool = False  # what it depends on is gone, so no agent is told it unasked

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

    def as_json(self) -> dict[str, Any]:
        changes = [change._asdict() for change in self.changes]
        return {"stale": self.stale, "silenced": self.silenced, "changes": changes}
