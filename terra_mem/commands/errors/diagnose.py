"""From a finished command to the cause of its failure."""

from terra_mem.commands.command import Command
from terra_mem.commands.errors.cause import Cause
from terra_mem.commands.errors.hidden_exit_codes import may_hide_exit_code
from terra_mem.commands.errors.messages import clip_output, find_error_messages
from terra_mem.commands.errors.signatures import message_family, message_subject

MAX_MESSAGES = 24
INTERRUPTED = (130, 143, -2, -15)


def find_cause(command: Command, exit_code: int | None, output: str) -> Cause | None:
    """The most telling cause; none for a success, or for ordinary work such as red tests."""
    return next(iter(find_causes(command, exit_code, output)), None)


def find_causes(command: Command, exit_code: int | None, output: str) -> list[Cause]:
    """Every cause that the output shows, the most telling first."""
    plainly_passed = exit_code == 0 and not may_hide_exit_code(command.text)
    if plainly_passed or not output or exit_code in INTERRUPTED:
        return []
    text = clip_output(output)
    if not (found := find_error_messages(text)):
        return []
    from terra_mem.commands.errors.describe import describe_causes

    return describe_causes(found[:MAX_MESSAGES], command, exit_code, text)


def find_signatures(text: str) -> list[str]:
    """The signatures of a pasted error. With no command to blame, they name no program."""
    found = [m for m in find_error_messages(text) if not m.pattern.if_typed][:MAX_MESSAGES]
    return list(
        dict.fromkeys(message_family(message, message_subject(message)) for message in found)
    )
