"""Take secrets and `<private>` spans out of text, and leave everything else as it was."""

import re
from collections.abc import Iterator

from terra_mem.matching.secret_names import named_secrets
from terra_mem.matching.secret_shapes import Span, shaped_secrets

MARK = "[REDACTED]"

_PRIVATE_TAG = r"""(?i)<(/?)private(?:\s{1,8}[\w-]{1,40}=["'][^<>"']{0,200}["'])?\s{0,8}>"""
_COLOUR = r"\x1b\[[\d;]{0,40}m"
_MOST_PASSES = 8


def redact(text: str) -> str:
    """The text with each secret replaced by a mark. Redacting it again changes nothing."""
    if not text:
        return text
    for _ in range(_MOST_PASSES):  # a cut can join or uncover what then reads as a secret
        safe = without_private(text)
        safe = _replaced(safe, _secrets(safe), MARK)
        if "\x1b[" in safe and _secrets(plain := re.sub(_COLOUR, "", safe)):
            safe = plain  # colour codes stood between a name and its value
        if safe == text:
            return text
        text = safe
    return MARK


def without_private(text: str) -> str:
    return _replaced(text, _private_spans(text), "")


def secrets_in(text: str) -> list[tuple[int, str]]:
    """The line and the kind of everything that `redact` would take out."""
    found, line, counted = [], 1, 0
    for start, _, kind in _merged([*_private_spans(text), *_secrets(text)]):
        line += text.count("\n", counted, start)
        counted = start
        found.append((line, kind))
    return found


def _secrets(text: str) -> list[Span]:
    lowered = text.replace("İ", "i").lower()  # the one letter whose lower case is longer
    spans = [*shaped_secrets(text, lowered), *named_secrets(text, lowered)]
    return _merged([span for span in spans if text[span[0] : span[1]] not in ("", MARK)])


def _private_spans(text: str) -> list[Span]:
    return list(_outermost(text)) if "<" in text and "<private" in text.lower() else []


def _outermost(text: str) -> Iterator[Span]:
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


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end, kind in sorted(spans, key=lambda span: span[0]):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]), merged[-1][2])
        else:
            merged.append((start, end, kind))
    return merged


def _replaced(text: str, spans: list[Span], mark: str) -> str:
    kept, position = [], 0
    for start, end, _ in spans:
        kept.append(text[position:start])
        position = end
    return mark.join([*kept, text[position:]])
