"""The pieces that the report is made of. Stored text enters the page only through `safe_html`."""

import shlex
from html import escape
from typing import NamedTuple

from terra_mem.store.files import redacted
from terra_mem.text.words import strip_controls

MAX_BODY_CHARS = 2_000


class ReportSection(NamedTuple):
    """A section with neither items nor a lead is left out."""

    title: str
    items: list[str]  # HTML
    total: int = 0
    layout: str = "list"
    lead: str = ""  # HTML that comes before the items


def article(title: str, inner: str) -> str:
    return f'<article class="item"><h3>{safe_html(title)}</h3>{inner}</article>'


def quiet(*facts: str, classes: str = "") -> str:
    text = safe_html(" · ".join(filter(None, facts)))
    return f'<p class="quiet {classes}">{text}</p>' if text else ""


def labelled(label: str, value: str) -> str:
    return f'<p class="labelled"><b>{label}</b><code>{safe_html(value)}</code></p>' if value else ""


def action(purpose: str, command: str, argument: str) -> str:
    """People paste these, and an id or a name comes from the repository."""
    return to_type(purpose, f"terra-mem {command} {shlex.quote(argument)}")


def to_type(purpose: str, text: str) -> str:
    return f'<p class="do"><span class="quiet">{purpose}</span> <code>{safe_html(text)}</code></p>'


def safe_html(text: str) -> str:
    """Redacted again, since a card written by hand never passed the write path."""
    safe = redacted(strip_controls(text))
    if len(safe) > MAX_BODY_CHARS:
        safe = safe[:MAX_BODY_CHARS] + "…"
    return escape(safe)
