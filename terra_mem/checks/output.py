"""The part of a failing step's output that matters, and what makes two failures the same."""

import re
from collections.abc import Collection

from terra_mem.checks.results import Failure
from terra_mem.store.procedures import ProcedureCommand
from terra_mem.store.project import checksum
from terra_mem.text.redaction import redact
from terra_mem.text.words import one_line, strip_controls

EXCERPT_BYTES = 3000

_MAX_LINE_CHARS = 300
_MAX_COMPARED_LINES = 500
_LAST_LINES = 4  # most tools end with a summary
_AROUND = (0, 1, -1, 2, 3)
_PLACE = re.compile(r"\w\.\w+(?::\d+|\(\d+,|\", line \d)|^\s+\d+:\d+\s")
_FAULT = re.compile(
    r"(?i)(?<!\b0 )(?<!\bno )(?:error|\bfail|\bpanic|\bfatal|\bassert|\bexpected\b|\bwould\b)"
    r"|^E\s|^not ok\b|[✗✖✕●]"
)
_PASSED = re.compile(r"(?i)^\W*(?:ok|pass|passed)\b|\b(?:ok|passed|skipped)\W*(?:\d+%\])?$|[✓✔]")
_PROGRESS = re.compile(r"^\S*\s*[.FEsx]*\s*\[\s*\d+%\]$")
_VARYING = re.compile(
    r"\d[\d.,]* ?(?:[mµn]?s|sec\w*|m|min\w*)\b|\(cached\)|\d{4}-\d\d-\d\dT?|\d+(?::\d+)+(?:\.\d+)?"
    r"|(?<=:)\d+|\(\d+,\d+\)|\bline \d+|^[\s>]*\d+ *(?=[|│])|0x[0-9a-f]+|\b\d{5,}(?:\.\d+)?\b"
    r"|(?:/tmp|/var/folders)/\S+|[_-]{3,}|^=+ | =+$"
    r"|(?:, )?\d+ (?:passed|total|tests?|(?:source )?files?|items?)"
)


def failure_from(
    part: ProcedureCommand, exit_code: int, output: str, changed: Collection[str]
) -> Failure:
    plain = re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", output).replace("\r\n", "\n")
    shown = (line.rpartition("\r")[2] for line in plain.split("\n"))  # as a progress bar ends up
    text = redact(strip_controls("\n".join(shown))).replace("[terra-mem", "(terra-mem")
    lines = [line.rstrip()[:_MAX_LINE_CHARS] for line in text.split("\n") if line.strip()]
    telling = (line for line in lines if not (_is_pass(line) or _PROGRESS.match(line)))
    sums = sorted(checksum(" ".join(_VARYING.sub("", line).split())) for line in telling)
    if len(sums) > _MAX_COMPARED_LINES:
        sums = [checksum(" ".join(sums))]
    command = one_line(redact(part.command), 300)
    return Failure(part.number, part.label, command, exit_code, _excerpt(lines, changed), sums)


def _is_pass(line: str) -> bool:
    return bool(_PASSED.search(line)) and not re.search(r"(?i)\b(?:fail(?:ed)?|errors?)\b", line)


def _excerpt(lines: list[str], changed: Collection[str]) -> str:
    """The summary; then faults in the session's files, other faults, and the rest from the end."""
    names = {name.rpartition("/")[2] for name in changed}
    ranks = {}
    for number, line in enumerate(lines):
        is_fault, has_place = bool(_FAULT.search(line)), bool(_PLACE.search(line))
        is_ours = not names.isdisjoint(re.findall(r"[\w.-]*\w", line))
        if (is_fault or has_place or is_ours) and not _is_pass(line):
            ranks[number] = -(2 * is_fault + has_place + 3 * is_ours)
    wanted = [
        *range(len(lines) - 1, len(lines) - 1 - _LAST_LINES, -1),
        *(number + step for number in sorted(ranks, key=ranks.__getitem__) for step in _AROUND),
        *reversed(range(len(lines))),
    ]
    kept, room = set(), EXCERPT_BYTES
    for number in dict.fromkeys(n for n in wanted if 0 <= n < len(lines)):
        if (room := room - len(lines[number].encode(errors="replace")) - 8) < 0:
            break
        kept.add(number)
    shown = []
    for number in sorted(kept):
        shown += ["[...]"] * (number > 0 and number - 1 not in kept) + [lines[number]]
    return "\n".join(shown)
