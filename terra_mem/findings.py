"""What the guard has to say about a command."""

from collections.abc import Iterable
from typing import NamedTuple

# Weakest first. "ask" is a block that the configuration has turned into a question to the user.
VERDICTS = ("allow", "warn", "pause", "ask", "block")
BLOCKING_VERDICTS = ("ask", "block")


class Finding(NamedTuple):
    rule: str
    verdict: str
    message: str
    part: str = ""  # the piece of the command line that matched
    catastrophic: bool = False  # root, home or a disk: no amount of earlier success excuses it
    memory: str = ""  # the card or concept that spoke, for a project rule

    @property
    def reason(self) -> str:
        """The message, for where `terra-mem allow` is no help."""
        return self.message.removesuffix(f" {allow_hint(self.rule)}")


def strongest_verdict(findings: Iterable[Finding]) -> str:
    return max((finding.verdict for finding in findings), key=VERDICTS.index, default="allow")


def allow_hint(rule: str) -> str:
    """The end of a block's message."""
    return (
        f"If the user really wants this, they can run `terra-mem allow {rule}` in their"
        " own terminal to let it through once."
    )
