"""What a run keeps of the command that failed."""

import re
from collections.abc import Mapping
from typing import Any

from terra_mem.commands.command import Command
from terra_mem.commands.errors.diagnose import find_cause
from terra_mem.procedures.faults import SETUP, fault_of, find_fault
from terra_mem.procedures.secret_handling import mask_secrets
from terra_mem.store.journal import truncate_middle
from terra_mem.store.procedures import ProcedureCommand
from terra_mem.store.runs import Run
from terra_mem.text.words import one_line, strip_controls

MAX_OUTPUT_CHARS = 2000

_ERROR_WORDS = (
    r"(?i)error|fatal|fail|denied|refused|not found|no such|cannot|missing|unknown|invalid"
)
# A task runner's last words say only that something before them went wrong.
_RUNNER_SUMMARY = (
    r"(?i)make(\[\d+\])?: \*\*\* \[|npm (err!|error) a complete log|error: (recipe|script) "
)


def failure_details(
    part: ProcedureCommand, exit_code: int, output: str, values: Mapping[str, str]
) -> dict[str, Any]:
    output = mask_secrets(strip_controls(output.replace("\r", "\n")), values)
    cause = find_cause(Command(part.command), exit_code, output)
    signature = cause.signature if cause else ""
    return {
        "step": part.number,
        "stage": part.stage,
        "command": one_line(mask_secrets(part.command, values), 500),
        "exit_code": exit_code,
        "cause": one_line(cause.error if cause else _error_line(output), 300),
        "signature": signature,
        "fault": find_fault(part.command, exit_code, output, signature),
        "output": truncate_middle(output.strip(), MAX_OUTPUT_CHARS),
    }


def is_setup_failure(run: Run) -> bool:
    """Whether it never came to judge the code, as when a program or script is missing."""
    return run.outcome == "failed" and fault_of(run) == SETUP


def has_known_cause(run: Run) -> bool:
    """Or else the run's `cause` is only the last thing that was printed."""
    return bool(run.signature or re.search(_ERROR_WORDS, run.cause))


def _error_line(output: str) -> str:
    lines = [line for line in output.splitlines()[-60:] if line.strip()]
    own = [line for line in lines if not re.match(_RUNNER_SUMMARY, line)] or lines
    return next(
        (line for line in reversed(own) if re.search(_ERROR_WORDS, line)), "".join(own[-1:])
    )
