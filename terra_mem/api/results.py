"""What the library returns. Attributes are named as the keys of the command line's JSON are."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, kw_only=True, repr=False)
class Card:
    """One memory, as it was when it was read."""

    id: str
    type: str
    subtype: str | None
    title: str
    body: str
    scope: str
    path: str
    sources: list[dict[str, Any]]
    state: str
    enabled: bool
    draft: bool
    tags: list[str]
    paths: list[str]
    pinned: bool
    entities: list[str]
    supersedes: list[str]
    superseded_by: str | None
    topic_key: str | None
    severity: str | None
    command: str | None
    error: str | None
    fix: str | None
    procedure: str | None
    promoted_from: str | None
    avoid: str | None
    prefer: str | None
    repetition: int
    last_seen: str
    updated: str

    # These tell of the call that gave the card, and are None from any other.
    outcome: str | None = field(default=None, compare=False)  # `add`
    chain: list[dict[str, str]] | None = field(default=None, compare=False)  # `get`
    age: dict[str, Any] | None = field(default=None, compare=False)  # `get` and `recall`
    score: float | None = field(default=None, compare=False)  # `recall`, as are those below
    matched_by: str | None = field(default=None, compare=False)
    trust: str | None = field(default=None, compare=False)

    def __hash__(self) -> int:
        return hash(self.id)

    def __repr__(self) -> str:
        return f"Card(id={self.id!r}, type={self.type!r}, title={self.title!r})"


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One objection to a command."""

    rule: str
    verdict: str
    message: str
    part: str  # of the command line
    catastrophic: bool
    memory: str  # the id of the card, for a project's rule


@dataclass(frozen=True, kw_only=True)
class CommandCheck:
    verdict: str  # allow, warn, pause or block: the strongest among the findings
    findings: list[Finding]


@dataclass(frozen=True, kw_only=True)
class Breach:
    """A place where a change breaks a rule, or a rule that a diff cannot show."""

    level: str  # error, warning or not_checked
    file: str
    line: int
    cause: str
    rule: str
    commit: str | None


@dataclass(frozen=True, kw_only=True)
class StepResult:
    number: int
    command: str
    status: str


@dataclass(frozen=True, kw_only=True)
class ReplayResult:
    name: str
    outcome: str
    ok: bool  # where `procedure replay` would exit with 0
    reason: str
    steps: list[StepResult]
    output: str  # the end of what the command would print on stderr
