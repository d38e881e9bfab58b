"""Read and write a card's markdown file. YAML is slow to import, so it is loaded on first use."""

import os
import re
from collections.abc import Callable
from typing import Any

from terra_mem.errors import BadFile, BadValue, InvalidInput, Refused
from terra_mem.store.card_rule import title_slug, with_settled_rule
from terra_mem.store.cards import SEVERITIES, TYPES, Card, timestamp
from terra_mem.store.config import FORMAT
from terra_mem.store.files import MAX_FILE_BYTES, Json, read_text, redacted, replace_file
from terra_mem.text.dates import parse_timestamp
from terra_mem.text.markdown import first_heading, indent_conflict_markers

_YES = ("true", "yes", "on", "1")


def read_card(path: str, scope: str) -> Card:
    text = read_text(path)
    return parse_card(path, scope, text, os.path.getmtime(path))


def parse_card(path: str, scope: str, text: str, modified: float = 0.0) -> Card:
    return with_settled_rule(parse_as_written(path, scope, text, modified))


def parse_as_written(path: str, scope: str, text: str, modified: float = 0.0) -> Card:
    """A card with only the keys that its file has."""
    from terra_mem.store import front_matter

    header, body = front_matter.split(path, text)
    meta: Json = {}
    for key, value in front_matter.load(path, header).items():
        known = front_matter.usual_key(key)
        if known not in _READERS:
            meta[key] = value
        elif known in ("avoid", "prefer") and meta.get(known):
            line = front_matter.line_of(header, key)
            raise BadValue(path, line, key, f"`{known}` is there twice; write one list")
        elif known in ("avoid", "paths") and value == []:  # none is to be read from its words
            meta[known] = []
        elif value not in ("", "~", "null", None, []):
            try:
                meta[known] = _READERS[known](value)
            except Refused as error:
                raise BadValue(path, front_matter.line_of(header, key), key, str(error)) from None
    if "type" not in meta:
        raise BadFile(path, 2, f"no `type`; add one of {', '.join(TYPES)}")
    kind, subtype = _keyword(meta["type"]), meta.get("subtype", "")
    if kind not in TYPES:
        kind, subtype = "reference_doc", subtype or meta["type"]
    elif kind == "human_correction" or _keyword(subtype) == "tool_preference":
        subtype = _keyword(subtype)
    stem = os.path.splitext(os.path.basename(path))[0]
    title = " ".join((meta.get("title") or first_heading(body) or stem).split())
    changed = meta.get("generated", {}).get("at") or meta.get("timestamp")
    at = parse_timestamp(changed) if changed else modified
    return Card(meta.get("id", stem), kind, subtype, title, body, scope, path, at, meta)


def write_card(
    path: str, scope: str, changes: Json, body: str | None = None, *, based_on: str = ""
) -> Card:
    """Write a card from nothing, or from the text of one, whose other keys and comments stay."""
    from terra_mem.store import front_matter

    header, old_body = front_matter.split(path, based_on) if based_on else ("", "")
    kept = front_matter.load(path, header) if header else {}
    changes = {k: safe for k, safe in redacted(kept).items() if safe != kept[k]} | redacted(changes)
    header = re.sub(r"(?<!\S)#.*", lambda comment: redacted(comment[0]), header)
    body = redacted(old_body if body is None else body)
    body = body.replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")
    body = indent_conflict_markers(body).strip("\n").rstrip()
    text = front_matter.render(path, header, changes, body).encode(errors="replace")
    if len(text) > MAX_FILE_BYTES:
        raise InvalidInput(f"a card holds at most {MAX_FILE_BYTES:,} bytes; this has {len(text):,}")
    parse_card(path, scope, text.decode())
    replace_file(path, text.decode())
    return parse_card(path, scope, text.decode(), os.path.getmtime(path))


def card_file_name(title: str, card_id: str) -> str:
    return f"{title_slug(redacted(title))}-{card_id}.md"


def _keyword(text: str) -> str:
    return re.sub(r"[\s-]+", "_", text.strip().lower())


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise Refused("must be text; put it in quotes")
    return value.strip()


def _texts(value: Any) -> str | list[str]:
    return [_text(item) for item in value] if isinstance(value, list) else _text(value)


def _list(value: Any) -> list[str]:
    items = value if isinstance(value, list) else re.split("[,;]", _text(value))
    return [item for item in map(_text, items) if item]


def _mappings(default_key: str) -> Callable[[Any], list[Json]]:
    def read(value: Any) -> list[Json]:
        items = value if isinstance(value, list) else [value]
        return [item if isinstance(item, dict) else {default_key: _text(item)} for item in items]

    return read


def _one_of(*choices: str) -> Callable[[Any], str]:
    def read(value: Any) -> str:
        if (word := _text(value).lower()) not in choices:
            raise Refused(f"{value!r} is not one of {', '.join(choices)}")
        return word

    return read


def _flag(value: Any) -> bool:
    return _one_of(*_YES, "false", "no", "off", "0")(value) in _YES


def _patterns(value: Any) -> list[str]:
    """Never refused: earlier releases kept whatever stood under this key."""
    items = re.split(r"\n|,(?![^{]*\})", value) if isinstance(value, str) else value
    texts = (item.strip() for item in items if isinstance(item, str))
    return [text for text in texts if text]


def _time(value: Any) -> str:
    return timestamp(parse_timestamp(_text(value)))


def _generated(value: Any) -> Json:
    generated = value if isinstance(value, dict) else {"by": _text(value)}
    return generated | ({"at": _time(generated["at"])} if generated.get("at") else {})


def _format(value: Any) -> str:
    if _text(value).isdecimal() and float(value) > FORMAT:
        raise Refused(f"{value} is newer than this terra-mem reads; upgrade it")
    return _text(value)


_READERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("type", "id", "title", "subtype", "description", "topic_key"), _text),
    **dict.fromkeys(("command", "error", "fix", "remedy", "procedure", "promoted_from"), _text),
    **dict.fromkeys(("avoid", "prefer", "trigger", "signature"), _texts),
    **dict.fromkeys(("tags", "entities", "supersedes"), _list),
    **dict.fromkeys(("stale_after", "timestamp"), _time),
    "status": lambda value: _text(value).lower(),
    "severity": _one_of(*SEVERITIES),
    "enabled": _flag,
    "pinned": lambda value: str(value).strip().lower() in _YES,
    "paths": _patterns,
    "generated": _generated,
    "verified": _mappings("by"),
    "sources": _mappings("resource"),
    "format": _format,
    "rules": lambda value: value,  # a bad rule costs only itself, so `rule_format` reads them
}
