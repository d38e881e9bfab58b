"""What importing and sharing have in common: other people's cards, and an account of each item."""

import re
from typing import Any, NamedTuple

from terra_mem.errors import BadFile, Refused
from terra_mem.matching.redaction import MARK
from terra_mem.procedures.secrets import is_secret
from terra_mem.store import front_matter
from terra_mem.store.files import read_text, redacted
from terra_mem.store.procedures import Procedure


class Item(NamedTuple):
    kind: str  # card, procedure, concept, prompt, evidence or file
    outcome: str  # created, updated, merged, unchanged, skipped or conflict
    id: str = ""  # or name
    title: str = ""
    scope: str = ""
    source: str = ""  # the file or record that it came from
    reason: str = ""


def skipped(source: str, reason: str, kind: str = "file") -> Item:
    return Item(kind, "skipped", source=redacted(source), reason=redacted(reason))


def reason_to_skip(error: Refused) -> str:
    """A full or read-only disk is no fault of one record, and ends the whole transfer."""
    if str(error).startswith("cannot write "):
        raise error
    return error.cause if isinstance(error, BadFile) else str(error)


def card_text(path: str) -> str:
    """A card's text to write another from. That redacts its values, and this its comments."""
    header, body = front_matter.split(path, read_text(path))
    header = re.sub(r"(?<!\S)#.*", lambda comment: redacted(comment[0]), header)
    return f"---\n{header.strip()}\n---\n\n{body}\n"


def with_safe_extras(procedure: Procedure) -> Procedure:
    """Among keys that we do not know, only its name may show that a value is a secret."""
    steps = [step._replace(extra=_safe("", dict(step.extra))) for step in procedure.steps]
    return procedure._replace(steps=steps, extra=_safe("", dict(procedure.extra)))


def _safe(name: str, value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _safe(key, item) for key, item in value.items()}
    if isinstance(value, list):
        return [_safe(name, item) for item in value]
    named = isinstance(value, str) and redacted(value) == value and is_secret(name, value)
    return MARK if named else value
