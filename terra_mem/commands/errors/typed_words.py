"""The word of a command that a message complains of."""

import re
from collections.abc import Sequence

from terra_mem.commands.arguments import DASHES, flag_spelling
from terra_mem.commands.errors.messages import ErrorMessage
from terra_mem.commands.invocation import Invocation, is_option
from terra_mem.commands.layers import innermost_tool
from terra_mem.commands.purpose import is_shell_glue, prints_existing_text

_QUOTED_NAME = r"['\"`‘“]([\w:.@/-]+)['\"`’”]"
_FLAG = r"(?<![\w-])--?[A-Za-z][\w-]*"


def flag_as_typed(call: Invocation, subject: str) -> str:
    """A flag as this command spells it: messages print `Z`, `quick` or `--quick`."""
    if subject == "--" and flag_spelling(call, DASHES):  # all that bash's printf says of `--- text`
        return DASHES
    name = subject.lstrip("-") or subject
    forms = sorted((subject, f"--{name}", f"-{name}"), key=lambda form: not is_option(form))
    return next((flag for flag in forms if flag_spelling(call, flag)), "")


def with_typed_subject(message: ErrorMessage, calls: Sequence[Invocation]) -> ErrorMessage | None:
    """A loosely worded message, with the word that it names as subject, if a command has it."""
    line = message.line
    quoted = re.findall(_QUOTED_NAME, line)
    for call in calls:
        quoting = is_shell_glue(call) or prints_existing_text(call)
        if quoting and not line.startswith(f"{call.program}: "):
            continue
        if message.pattern.kind == "flag":
            names = [*re.findall(_FLAG, line), *(f"--{name}" for name in quoted)]
            typed = [name for name in names if flag_spelling(call, name)]
        else:
            following = re.findall(r"[\w@][\w:.@/-]*\w", line[message.span[1] :])[:1]
            args = [arg for arg in innermost_tool(call).args[:6] if not is_option(arg)]
            typed = [name for name in (message.subject, *quoted, *following) if name in args]
        if typed:
            return message._replace(subject=typed[0])
    return None


def refused_flags(message: ErrorMessage, call: Invocation) -> list[str]:
    """The flags of a command that a message refuses, beyond the one that is its subject."""
    pattern, subject = message.pattern, message.subject
    if pattern.flags:
        return [flag for flag in pattern.flags if flag_spelling(call, flag)][:1]
    if pattern.kind == "usage":
        short = re.findall(r" -- '?(\w)'?$", message.line)
        return [f"-{letter}" for letter in short if flag_spelling(call, f"-{letter}")]
    if pattern.kind != "flag":
        return []
    if subject == "-":  # BSD getopt reads `--sort` as the option `-`
        return [arg.partition("=")[0] for arg in call.args if re.match(r"--\w", arg)][:1]
    listed = message.line.partition(" arguments: ")[2]
    flags = [*re.findall(_FLAG, listed)[1:], f"--no-{subject}"]
    return [flag for flag in flags if flag_spelling(call, flag)]
