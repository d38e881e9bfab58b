"""What a run keeps of the command that failed."""

import re
from collections.abc import Mapping
from typing import Any

from terra_mem.matching.causes.diagnose import cause_of
from terra_mem.matching.words import one_line, printable
from terra_mem.procedures.secrets import masked
from terra_mem.store.journal import shortened
from terra_mem.store.procedures import Part
from terra_mem.store.runs import Run

MAX_OUTPUT_CHARS = 2000

_COMPLAINT = r"(?i)error|fatal|fail|denied|refused|not found|no such|cannot|missing|unknown|invalid"
# A task runner's last words say only that something before them went wrong.
_AFTERWORD = (
    r"(?i)make(\[\d+\])?: \*\*\* \[|npm (err!|error) a complete log|error: (recipe|script) "
)


def failure_details(
    part: Part, exit_code: int, output: str, values: Mapping[str, str]
) -> dict[str, Any]:
    output = masked(printable(output.replace("\r", "\n")), values)
    cause = cause_of(part.command, exit_code, output)
    return {
        "step": part.number,
        "stage": part.stage,
        "command": one_line(masked(part.command, values), 500),
        "exit_code": exit_code,
        "cause": one_line(cause.error if cause else _telling_line(output), 300),
        "signature": cause.signature if cause else "",
        "output": shortened(output.strip(), MAX_OUTPUT_CHARS),
    }


def names_a_cause(run: Run) -> bool:
    """Or else the run's `cause` is only the last thing that was printed."""
    return bool(run.signature or re.search(_COMPLAINT, run.cause))


def _telling_line(output: str) -> str:
    lines = [line for line in output.splitlines()[-60:] if line.strip()]
    own = [line for line in lines if not re.match(_AFTERWORD, line)] or lines
    return next((line for line in reversed(own) if re.search(_COMPLAINT, line)), "".join(own[-1:]))
