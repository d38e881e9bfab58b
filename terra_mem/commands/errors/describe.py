"""Describe a cause in full, once its message is set against the command that printed it."""

import re
from collections.abc import Sequence

from terra_mem.commands.arguments import subcommand_words
from terra_mem.commands.command import Command
from terra_mem.commands.errors.attribution import (
    ErrorAttribution,
    operands_in_error,
    script_as_typed,
)
from terra_mem.commands.errors.backticks import backticks_cause, quoted_backticks
from terra_mem.commands.errors.cause import MISUSE_KINDS, NO_GLOB_MATCH, Cause
from terra_mem.commands.errors.error_text import (
    error_excerpt,
    main_error_line,
    normalise_error,
    shorten_paths,
)
from terra_mem.commands.errors.messages import ErrorMessage
from terra_mem.commands.errors.signatures import (
    NAMING_KINDS,
    mask_numbers,
    message_family,
    message_subject,
)
from terra_mem.commands.errors.triggers import (
    flag_triggers,
    reach_triggers,
    shell_triggers,
    triggers_for,
)
from terra_mem.commands.errors.typed_words import flag_as_typed, refused_flags
from terra_mem.commands.invocation import Invocation, source_text
from terra_mem.commands.layers import env_wrappers, flag_owner, innermost_tool
from terra_mem.commands.purpose import is_shell_glue
from terra_mem.text.words import one_line

MAX_CAUSES = 4
MAX_TRIGGER_CHARS = 200
PROGRAM_SCOPED_KINDS = ("script", "permission", "network")  # whatever its subcommand
_BARE_CODE = (
    r"(?:npm (?:error|ERR!) )?(?:code|errno):? '?([A-Z_]+)'?,?"  # Node's, under its message
)


def describe_causes(
    messages: Sequence[ErrorMessage], command: Command, exit_code: int | None, output: str
) -> list[Cause]:
    """The causes behind those messages that some part of the command meant."""
    blame = ErrorAttribution(command, exit_code, output)
    backticks = quoted_backticks(command.text)
    causes: dict[str, Cause] = {}
    explained: set[str] = set()  # a line has one cause, however many patterns fit it
    for found in messages:
        if len(causes) >= MAX_CAUSES or found.line in explained:
            continue
        if (message := blame.settle(found)) is None:
            continue
        call = blame.find_culprit(message)
        cause = backticks_cause(message, call, command, backticks)
        if cause is None and call is not None:
            cause = _build_cause(message, call, command.calls, command.text, output)
        if cause:
            explained.add(message.line)
            causes.setdefault(cause.signature, cause)
    return list(causes.values())


def blamed_words(kind: str, subject: str, call: Invocation) -> tuple[str, ...]:
    """The program and subcommand that a cause is put down to."""
    if kind == "subcommand" and subject == call.typed and call.wrappers:
        return tuple(call.wrappers[-1].split())  # it took the program for a subcommand
    worker = flag_owner(call, subject) if kind == "flag" else innermost_tool(call)
    words = subcommand_words(call if kind in ("module", "program") else worker)
    if kind in ("subcommand", "script") and subject in words[1:]:
        return words[: words.index(subject, 1)]
    return words


def generic_cause(command: Command, error: str) -> Cause:
    """A cause of kind `error`, for a failure that a person reports and no pattern knows."""
    calls = [call for call in command.calls if not call.via]
    call = ([c for c in calls if not is_shell_glue(c)] or calls or [Invocation("")])[-1]
    program = one_line(" ".join(subcommand_words(innermost_tool(call))), 60)
    part = source_text(call) or command.text.strip()
    line = one_line(shorten_paths(main_error_line(error)), 300)
    words = normalise_error(line).split()[:12] or line.split()[:12]
    exact = len(part) <= MAX_TRIGGER_CHARS and "\n" not in part and "REDACTED" not in part
    trigger = part if exact else " ".join(subcommand_words(call))
    return Cause(
        "error",
        " ".join(words),
        program,
        f"{one_line(part, 60)}: {one_line(line, 120)}",
        line,
        part,
        f"error/{'-'.join(words)[:120]} in {program or 'shell'}",
        (trigger,) if trigger else (),
    )


def _build_cause(
    message: ErrorMessage,
    call: Invocation,
    calls: tuple[Invocation, ...],
    command: str,
    output: str,
) -> Cause:
    kind, subject = message.pattern.kind, message_subject(message)
    if kind == "flag":
        subject = flag_as_typed(call, message.subject) or subject
    elif kind == "script":
        subject = script_as_typed(call, message.subject) or subject
    words = blamed_words(kind, subject, call)
    program = " ".join(words)
    scope = {"flag": program, "usage": program, "subcommand": program}.get(kind, "")
    if kind in PROGRAM_SCOPED_KINDS:
        scope = words[0]
    scope = f"{scope} {_variant(message)}".strip()
    if kind == "setup" and "-m" not in call.args:  # seldom about the script that met it
        program = " ".join(subcommand_words(call))
    triggers = _triggers(message, subject, call, calls, command, output)
    if re.search(r"\$\{?PWD|[(`]pwd", command):
        triggers = tuple(_from_here(trigger, calls) for trigger in triggers)
    if wrapper := _refusing_wrapper(message, call, output):
        program = program if f"{program} ".startswith(f"{wrapper} ") else f"{wrapper} {program}"
        triggers = tuple(t if t.startswith(f"{wrapper} ") else f"{wrapper} {t}" for t in triggers)
    # `bundle exec` and `poetry run` complain of their own set-up before the program starts.
    speaker = " ".join([*env_wrappers(call), program]) if kind in ("setup", "module") else program
    is_named = kind == "shell" or (call.typed == message.subject and not wrapper)
    told = _with_fuller_line(message, output)
    return Cause(
        kind,
        subject,
        program,
        _title(told, "" if is_named else speaker),
        one_line(shorten_paths(told.line), 300),
        source_text(call) or command.strip(),
        message_family(message, subject)
        + (f" in {one_line(mask_numbers(scope), 60)}" if scope else ""),
        tuple(t for t in triggers if len(t) <= MAX_TRIGGER_CHARS and "\n" not in t),
        message.pattern.hint,
    )


def _triggers(
    message: ErrorMessage,
    subject: str,
    call: Invocation,
    calls: tuple[Invocation, ...],
    command: str,
    output: str,
) -> tuple[str, ...]:
    pattern, kind = message.pattern, message.pattern.kind
    about = subject if kind in NAMING_KINDS else message.subject
    if kind == "shell":
        return shell_triggers(about if pattern.name == NO_GLOB_MATCH else "", call, command)
    if pattern.is_one_off:
        return ()
    if kind == "permission" and "/" in call.typed and _is_not_executable(message, call):
        return reach_triggers("program", call)
    if pattern.affects:
        return reach_triggers(pattern.affects, call)
    by_flags = flag_triggers(kind, refused_flags(message, call), call)
    if pattern.flags and kind == "usage":
        return by_flags
    if by_flags and not (kind == "flag" and subject.strip("-") and flag_as_typed(call, subject)):
        return by_flags
    named = operands_in_error(innermost_tool(call).args, message.line, output)
    return (*triggers_for(kind, about, call, calls, named), *by_flags)


def _from_here(trigger: str, calls: Sequence[Invocation]) -> str:
    """With `.` for what $PWD stood for, as a card goes to other machines."""
    for folder in sorted({c.cwd for c in calls if c.cwd.startswith("/")} - {"/"}, reverse=True):
        trigger = re.sub(rf"{re.escape(folder)}(?![\w.-])", ".", trigger)
    return trigger


def _is_not_executable(message: ErrorMessage, call: Invocation) -> bool:
    return message.line.endswith((f"denied: {call.typed}", f": {call.typed}: Permission denied"))


def _refusing_wrapper(message: ErrorMessage, call: Invocation, output: str) -> str:
    """The wrapper that read the words meant for the program, and refused them."""
    if message.pattern.kind not in MISUSE_KINDS or not call.wrappers:
        return ""
    if message.pattern.kind == "subcommand" and message.subject == call.typed:
        return call.wrappers[-1]
    return next((w for w in env_wrappers(call) if f"usage: {w} " in output.lower()), "")


def _with_fuller_line(message: ErrorMessage, output: str) -> ErrorMessage:
    """With the line that says what happened, where its own holds only a code."""
    if not (code := re.fullmatch(_BARE_CODE, message.line)):
        return message
    line = main_error_line(output)
    line = line if code[1] in line else f"{line} ({code[1]})"
    start = line.index(code[1])
    return message._replace(line=line, span=(start, start + len(code[1])))


def _variant(message: ErrorMessage) -> str:
    """A word that tells apart causes which share a message but not a fix."""
    about_socket = re.search(r"\b(?:listen|bind|socket)\b", message.line)
    if message.pattern.kind == "permission" and about_socket:
        return "socket"
    if message.pattern.name == NO_GLOB_MATCH and message.subject.startswith("-"):
        return "option"
    if message.pattern.name == NO_GLOB_MATCH and re.search(r"\?\w+=", message.subject):
        return "url"
    return ""


def _title(message: ErrorMessage, program: str) -> str:
    said = error_excerpt(message.line, message.line[slice(*message.span)])
    named = re.search(rf"(?<![\w-]){re.escape(program)}(?![\w-])", said)
    return said if named or not program else f"{one_line(program, 40)}: {said}"
