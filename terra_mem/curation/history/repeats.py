"""When a failure is "the same error again", for the backtest.

This uses none of the learner's patterns or signatures, so an error that the learner cannot name
still counts against it.
"""

import re

from terra_mem.store.events import Event

MAX_LINE_CHARS = 300
MIN_WORDS = 3  # "exit status 1" and "Error: failed" tell no error from another

_SHELL = r"(?:(?:\S*/)?(?:ba|da|fi|z)?sh|\(eval\))(?:: ?(?:line )?\d+)?: "
_COMPLAINT = re.compile(
    r"(?i)(?:error|exception|fatal)(?::|>)|^\W*error\b|cannot|can't|could not|couldn't|unable to"
    r"|\b(?:not found|not been|not exist|no such|no module|no matches|denied|refused|not permitted"
    r"|not allowed|not supported|unknown|unrecogni[sz]ed|unexpected|invalid|illegal|missing"
    r"|required|requires|must)\b"
)
# Behind a pipe the exit code is lost, and the output may quote any error. So only these count.
_OWN_COMPLAINT = re.compile(rf"{_SHELL}|(?:fatal|[Ee]rror): ")
_TRACEBACK_END = re.compile(r'(?m)^  File ".*\n(?:[ \t].*\n)*(\w.*)')
_RED_TESTS = re.compile(
    r"(?m)^\W*FAIL(?:ED)?\b(?! \(errors)|^AssertionError|\b[1-9]\d* (?:failed|fail|failing)\b"
)
_TESTS_DID_NOT_START = re.compile(r"\b0 pass")
# A compiler or a linter points at a line of source.
_DIAGNOSTIC = re.compile(r"\w\.[a-z]+(?::\d+:\d+:|\(\d+,\d+\):)|\berror\[E\d+\]")
_ORDINARY = re.compile(
    r"^(?:Assertion|Attribute|Indentation|Index|Key|Name|Reference|Syntax|Type|Value)Error\b"
    r"|^\S+\.\w+:\d+:|expect\(received\)|could not apply|^CONFLICT"
    r"|^(?:ls|cat|head|tail|sed|nl|wc|find|u?grep|rg|stat|diff|awk|rm):.*(?:No such|directory)"
)
# Quoted source, a test's name, and a runner that only says that something inside it failed.
_NO_MESSAGE = re.compile(
    r"(?i)\d+ \||\(pass\)|✓|^#"
    r"|exit(?:ed)?(?: with)? (?:code|status)|exited \(|\*\*\* \[|task failed"
)


def error_line(event: Event) -> str:
    """The line that says what went wrong. Empty for a success, red tests and ordinary work."""
    output = event.output
    if event.status or _DIAGNOSTIC.search(output):
        return ""
    if _RED_TESTS.search(output) and not _TESTS_DID_NOT_START.search(output):
        return ""
    lines = [line.strip()[:MAX_LINE_CHARS] for line in output.splitlines()]
    complaints = [line for line in lines if _COMPLAINT.search(line)]
    if event.kind == "tool_failed":
        complaints = complaints or lines
    elif event.exit_code:
        complaints = _TRACEBACK_END.findall(output)[-1:] or complaints
    elif event.exit_code is None or re.search(r"[|;\n]", event.text):
        complaints = [line for line in complaints if _OWN_COMPLAINT.match(line)]
    else:
        return ""
    line = next((line for line in complaints if not _NO_MESSAGE.search(line)), "")[:MAX_LINE_CHARS]
    words = re.findall(r"[^\W\d]{2,}", error_key(line))
    return line if len(words) >= MIN_WORDS and not _ORDINARY.search(line) else ""


def error_key(line: str) -> str:
    """The line without what varies: who passed it on, folders, globs and numbers."""
    line = re.sub(rf"^{_SHELL}|^.*: (?=error: )| from '/[^']*'$", "", line)
    line = re.sub(r"\S*\*\S*", "*", line)
    line = re.sub(r"(?<![\w@.~/-])[\w.~-]*/\S*/", "", line)
    return re.sub(r"\b(?:[0-9a-f]{7,}|\d+)\b", "0", line)
