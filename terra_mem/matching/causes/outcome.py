"""Whether a command really worked, which `| tail` and `|| true` keep its exit code from saying."""

import re

from terra_mem.matching.causes.diagnose import cause_of
from terra_mem.matching.causes.masking import drops_errors, masked, may_mask
from terra_mem.matching.causes.red import has_failure_signs
from terra_mem.matching.causes.roles import is_plumbing, only_looks
from terra_mem.matching.causes.sightings import bounded
from terra_mem.shell.invocation import Invocation
from terra_mem.shell.parse import parse


def failed(command: str, exit_code: int | None, output: str) -> bool:
    """A non-zero exit, or a failure that only the output shows. Red tests and lint count."""
    if exit_code:
        return True
    if not output or (exit_code == 0 and not may_mask(command)):
        return False
    if has_failure_signs(text := bounded(output)):
        calls = parse(command).invocations
        doubtful = masked(calls) if exit_code == 0 else calls
        if any(_could_have_printed(call, text) for call in doubtful):
            return True
    return cause_of(command, exit_code, output) is not None


def succeeded(command: str, exit_code: int | None, output: str) -> bool:
    """Exit 0 with nothing hidden. An unknown exit code, or errors thrown away, prove nothing."""
    if exit_code != 0 or failed(command, exit_code, output):
        return False
    if not may_mask(command):
        return True
    if not output.strip() and re.search(
        r"\| *(?:e?grep|rg) ", command
    ):  # it may have eaten the error
        return False
    if "/dev/null" not in command:
        return True
    unheard = [call for call in masked(parse(command).invocations) if drops_errors(call)]
    return not unheard or (bool(output.strip()) and all(call.joined == "|" for call in unheard))


def _could_have_printed(call: Invocation, text: str) -> bool:
    if is_plumbing(call):
        return False
    own_complaint = rf"(?:fatal|error|{re.escape(call.program)}): "
    speaks = call.program in ("git", "gh") or text.startswith(f"{call.program}: ")
    return not only_looks(call) or (speaks and re.match(own_complaint, text) is not None)
