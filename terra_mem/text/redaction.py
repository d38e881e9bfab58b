"""Take secrets and `<private>` spans out of text, and leave everything else as it was."""

import re
from collections.abc import Iterator
from functools import lru_cache

from terra_mem.text.secret_names import find_secrets_by_name
from terra_mem.text.secret_shapes import Span, find_secrets_by_shape

REDACTION_MARK = "[REDACTED]"

_PRIVATE_TAG = r"""(?i)<(/?)private(?:\s{1,8}[\w-]{1,40}=["'][^<>"']{0,200}["'])?\s{0,8}>"""
_COLOUR = r"\x1b\[[\d;]{0,40}m"
_MAX_PASSES = 8
_SHORT = 4000


def redact(text: str) -> str:
    """The text with each secret replaced by a mark. Redacting it again changes nothing."""
    return (_redact_short if len(text) <= _SHORT else _redact)(text) if text else text


def _redact(text: str) -> str:
    for _ in range(_MAX_PASSES):  # a cut can join or uncover what then reads as a secret
        safe = without_private(text)
        safe = _replace_spans(safe, _secret_spans(safe), REDACTION_MARK)
        if "\x1b[" in safe and _secret_spans(plain := re.sub(_COLOUR, "", safe)):
            safe = plain  # colour codes stood between a name and its value
        if safe == text:
            return text
        text = safe
    return REDACTION_MARK


# Ids, names and folders come in every record, and a prompt goes into several logs.
_redact_short = lru_cache(maxsize=512)(_redact)


def without_private(text: str) -> str:
    return _replace_spans(text, _private_spans(text), "")


def find_secrets(text: str) -> list[tuple[int, str]]:
    """The line and the kind of everything that `redact` would take out."""
    found, line, counted = [], 1, 0
    for start, _, kind in _merge_spans([*_private_spans(text), *_secret_spans(text)]):
        line += text.count("\n", counted, start)
        counted = start
        found.append((line, kind))
    return found


def _secret_spans(text: str) -> list[Span]:
    lowered = text.replace("İ", "i").lower()  # the one letter whose lower case is longer
    spans = [*find_secrets_by_shape(text, lowered), *find_secrets_by_name(text, lowered)]
    return _merge_spans(
        [span for span in spans if text[span[0] : span[1]] not in ("", REDACTION_MARK)]
    )


def _private_spans(text: str) -> list[Span]:
    return (
        list(_outermost_private_spans(text)) if "<" in text and "<private" in text.lower() else []
    )


def _outermost_private_spans(text: str) -> Iterator[Span]:
    depth = start = 0
    for tag in re.finditer(_PRIVATE_TAG, text):
        if not tag[1]:
            start = start if depth else tag.start()
            depth += 1
        elif depth:
            depth -= 1
            if not depth:
                yield start, tag.end(), "private span"
    if depth:
        yield start, len(text), "private span"


def _merge_spans(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end, kind in sorted(spans, key=lambda span: span[0]):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]), merged[-1][2])
        else:
            merged.append((start, end, kind))
    return merged


def _replace_spans(text: str, spans: list[Span], mark: str) -> str:
    kept, position = [], 0
    for start, end, _ in spans:
        kept.append(text[position:start])
        position = end
    return mark.join([*kept, text[position:]])
