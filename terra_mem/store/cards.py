"""What a card is. Reading and writing its file is in `card_file`, which few hooks load."""

import os
import time
from typing import Any, NamedTuple

from terra_mem.store.project import checksum

TYPES = (
    "failure_scenario",
    "error_resolution",
    "success_playbook",
    "environment_fact",
    "human_correction",
    "preference",
    "reference_doc",
)
PITFALL_TYPES = ("failure_scenario", "error_resolution")
RULE_TYPES = ("human_correction", "preference")
SEVERITIES = ("low", "medium", "high", "critical")
RESERVED_NAMES = ("index.md", "log.md")  # OKF gives these another meaning
ID_ALPHABET = "abcdefghjkmnpqrstuvwxyz23456789"  # without the characters that look alike


class Card(NamedTuple):
    id: str
    type: str
    subtype: str
    title: str
    body: str
    scope: str
    path: str
    at: float  # its last meaningful change
    meta: dict[str, Any]  # the front matter; scalars are strings, except `enabled` and `pinned`
    superseded_by: str = ""  # known to the index alone

    def text(self, key: str) -> str:
        value = self.meta.get(key)
        return value if isinstance(value, str) else ""

    def texts(self, key: str) -> list[str]:
        """A key that holds one string or a list of them."""
        value = self.meta.get(key)
        return [v for v in (value if isinstance(value, list) else [value]) if v and type(v) is str]

    @property
    def enabled(self) -> bool:
        return self.meta.get("enabled") is not False

    @property
    def pinned(self) -> bool:
        """A person wants it at the head of every briefing."""
        return self.meta.get("pinned") is True

    @property
    def is_about_tools(self) -> bool:
        """Whether its `avoid` and `prefer` are commands."""
        return self.type in RULE_TYPES and self.subtype in ("", "tool_preference")

    @property
    def paused_commands(self) -> list[str]:
        return self.texts("avoid") if self.is_about_tools else []

    @property
    def draft(self) -> bool:
        """Recorded in this clone, and not yet reviewed."""
        return self.scope == "local" and self.text("status") == "draft"

    @property
    def state(self) -> str:
        """`active`, or why the card gives no advice."""
        if self.superseded_by:
            return "superseded"
        if not self.enabled:
            return "disabled"
        if self.text("status") == "deprecated":
            return "deprecated"
        return "stale" if "" < self.text("stale_after") <= timestamp(time.time()) else "active"


def new_id() -> str:
    return id_from(os.urandom(8))


def id_from(seed: bytes) -> str:
    """Eight characters, the first a letter, so that no reader takes an id for a number."""
    first, *rest = seed[:8]
    return ID_ALPHABET[first % 23] + "".join(ID_ALPHABET[b % len(ID_ALPHABET)] for b in rest)


def timestamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def content_key(kind: str, title: str, body: str) -> str:
    """A checksum that cards share when they differ only in letter case and spacing."""
    return checksum(" ".join(f"{kind} {title} {body}".lower().split()))
