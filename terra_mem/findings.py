"""What a handler has to say about an event. `engine.policy` decides how much of it is said."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from terra_mem.store.events import memory_line
from terra_mem.store.session_state import Marks

# Weakest first. "ask" is a block that the configuration has turned into a question to the user.
VERDICTS = ("allow", "warn", "pause", "ask", "block")
BLOCKING_VERDICTS = ("ask", "block")

# Where a session notes that it has heard something: the marks, the key and the value.
Mark = tuple[Marks[Any], str, Any]


class Finding(NamedTuple):
    rule: str  # empty for advice, which is no verdict on the command
    verdict: str
    message: str
    part: str = ""  # the piece of the command line that matched
    catastrophic: bool = False  # root, home or a disk: no amount of earlier success excuses it
    memory: str = ""  # the card or concept that spoke, for a project rule
    once: Mark | None = None  # for advice that a session hears only once
    to_user: bool = False
    topic: str = ""  # for `status`, where the rest does not show it: failure, procedure, red check

    @property
    def line(self) -> str:
        """As a hook says it, with its tag."""
        if self.memory:
            return memory_line(self.memory, self.message)
        return f"[terra-mem guard {self.rule}] {self.message}" if self.rule else self.message

    @property
    def reason(self) -> str:
        """The message, for where `terra-mem allow` is no help."""
        return self.message.removesuffix(f" {allow_hint(self.rule)}")

    def as_json(self) -> dict[str, Any]:
        names = ("rule", "verdict", "message", "part", "catastrophic", "memory")
        return {name: getattr(self, name) for name in names}


def advice(text: str, once: Mark | None = None, topic: str = "") -> Finding:
    """Text for the model, which has its tags already."""
    return Finding("", "warn", text, once=once, topic=topic)


def notice(text: str) -> Finding:
    """Text for the user."""
    return Finding("", "allow", text, to_user=True)


def strongest_verdict(findings: Iterable[Finding]) -> str:
    return max((finding.verdict for finding in findings), key=VERDICTS.index, default="allow")


def allow_hint(rule: str) -> str:
    """The end of a block's message."""
    return (
        f"If the user really wants this, they can run `terra-mem allow {rule}` in their"
        " own terminal to let it through once."
    )
