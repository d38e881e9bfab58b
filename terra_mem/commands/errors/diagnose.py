"""From a finished command to the cause of its failure."""

import re

from terra_mem.commands.errors.cause import NO_GLOB_MATCH, Cause
from terra_mem.commands.errors.error_text import (
    error_excerpt,
    main_error_line,
    normalise_error,
    shorten_paths,
)
from terra_mem.commands.errors.hidden_exit_codes import may_hide_exit_code
from terra_mem.commands.errors.messages import ErrorMessage, clip_output, find_error_messages
from terra_mem.commands.invocation import Invocation
from terra_mem.text.words import one_line

MAX_CAUSES = 4
MAX_MESSAGES = 24
MAX_TRIGGER_CHARS = 200
INTERRUPTED = (130, 143, -2, -15)
_NAMING = ("program", "module", "script", "flag", "subcommand")  # their subject is a name


def find_cause(command: str, exit_code: int | None, output: str) -> Cause | None:
    """None for a success, and for ordinary work such as red tests, which is never a lesson."""
    return next(iter(find_causes(command, exit_code, output)), None)


def find_causes(command: str, exit_code: int | None, output: str) -> list[Cause]:
    """Every cause that the output shows, the most telling first."""
    if (
        not output
        or exit_code in INTERRUPTED
        or (exit_code == 0 and not may_hide_exit_code(command))
    ):
        return []
    text = clip_output(output)
    if not (found := find_error_messages(text)):
        return []
    from terra_mem.commands.errors.attribution import ErrorAttribution

    blame = ErrorAttribution(command, exit_code, text)
    causes: dict[str, Cause] = {}
    for message in found[:MAX_MESSAGES]:
        if len(causes) < MAX_CAUSES and (call := blame.find_culprit(message)) is not None:
            cause = _build_cause(message, call, blame.calls, command, text)
            causes.setdefault(cause.signature, cause)
    return list(causes.values())


def find_signatures(text: str) -> list[str]:
    """The signatures of a pasted error. With no command to blame, they name no program."""
    found = find_error_messages(text)[:MAX_MESSAGES]
    return list(dict.fromkeys(_signature_family(message, _subject(message)) for message in found))


def generic_cause(command: str, error: str) -> Cause:
    """A cause of kind `error`, for a failure that a person reports and no pattern knows."""
    from terra_mem.commands.arguments import subcommand_words
    from terra_mem.commands.invocation import source_text
    from terra_mem.commands.layers import innermost_tool
    from terra_mem.commands.parse import parse
    from terra_mem.commands.purpose import is_shell_glue

    calls = [call for call in parse(command).invocations if not call.via]
    call = ([c for c in calls if not is_shell_glue(c)] or calls or [Invocation("")])[-1]
    program, part = (
        one_line(" ".join(subcommand_words(innermost_tool(call))), 60),
        source_text(call) or command.strip(),
    )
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
    from terra_mem.commands.arguments import subcommand_words
    from terra_mem.commands.errors.attribution import (
        flag_as_typed,
        operands_in_error,
        script_as_typed,
    )
    from terra_mem.commands.errors.triggers import shell_triggers, triggers_for
    from terra_mem.commands.invocation import source_text
    from terra_mem.commands.layers import env_wrappers, flag_owner, innermost_tool

    kind, subject = message.pattern.kind, _subject(message)
    if kind == "flag":
        subject = flag_as_typed(call, message.subject) or subject
    elif kind == "script":
        subject = script_as_typed(call, message.subject) or subject
    worker = flag_owner(call, subject) if kind == "flag" else innermost_tool(call)
    words = subcommand_words(call if kind in ("module", "program") else worker)
    if kind in ("subcommand", "script") and subject in words[1:]:
        words = words[: words.index(subject, 1)]
    program = " ".join(words)
    scope = {"flag": program, "usage": program, "subcommand": program}.get(kind, "")
    if kind in ("script", "permission", "network"):
        scope = words[0]
    scope = f"{scope} {_variant(message)}".strip()
    if kind == "setup" and "-m" not in call.args:  # seldom about the script that met it
        program = " ".join(subcommand_words(call))
    named = operands_in_error(innermost_tool(call).args, message.line, output)
    about = subject if kind in _NAMING else message.subject
    if kind == "shell":
        triggers = shell_triggers(
            about if message.pattern.name == NO_GLOB_MATCH else "", call, command
        )
    else:
        triggers = (
            () if message.pattern.is_one_off else triggers_for(kind, about, call, calls, named)
        )
    # `bundle exec` and `poetry run` complain of their own set-up before the program starts.
    speaker = " ".join([*env_wrappers(call), program]) if kind in ("setup", "module") else program
    return Cause(
        kind,
        subject,
        program,
        _title(message, "" if kind == "shell" or call.typed == message.subject else speaker),
        one_line(shorten_paths(message.line), 300),
        source_text(call) or command.strip(),
        _signature_family(message, subject)
        + (f" in {one_line(_mask_numbers(scope), 60)}" if scope else ""),
        tuple(t for t in triggers if len(t) <= MAX_TRIGGER_CHARS and "\n" not in t),
        message.pattern.hint,
    )


def _variant(message: ErrorMessage) -> str:
    """One message can stand for troubles with different cures."""
    if message.pattern.kind == "permission" and re.search(
        r"\b(?:listen|bind|socket)\b", message.line
    ):
        return "socket"
    if message.pattern.name == NO_GLOB_MATCH and message.subject.startswith("-"):
        return "option"
    return (
        "url"
        if message.pattern.name == NO_GLOB_MATCH and re.search(r"\?\w+=", message.subject)
        else ""
    )


def _subject(message: ErrorMessage) -> str:
    pattern, subject = message.pattern, message.subject
    if pattern.name or (pattern.kind == "shell" and subject == pattern.keyword):
        return pattern.name or subject
    if pattern.kind == "flag" and subject[0] != "-" and "field" not in pattern.keyword:
        return f"-{subject}" if len(subject) == 1 else f"--{subject}"
    if pattern.kind in _NAMING and subject.startswith(("/", "~", "../")):
        folder, name = subject.split("/")[-2:]
        return f"{folder}/{name}" if re.fullmatch(r"\.*[a-z_]*", folder) else name
    return subject


def _signature_family(message: ErrorMessage, subject: str) -> str:
    kind = message.pattern.kind
    is_name = kind in _NAMING or re.fullmatch(r"[A-Z][A-Z\d_]+|-[\w-]+", subject)
    words = _mask_numbers(subject).split() if is_name else normalise_error(subject).split()[:12]
    return f"{kind}/{'-'.join(words)[:120]}"


def _mask_numbers(name: str) -> str:
    """`job-1.sh` and `job-2.sh` are one script, but `s3` and `python3.12` keep their numbers."""
    numbered = re.search(r"\.(?:py|[cm]?[jt]s|rb|sh)(?: |$)", name)
    return re.sub(r"\d+", "N", name) if numbered else name


def _title(message: ErrorMessage, program: str) -> str:
    said = error_excerpt(message.line, message.line[slice(*message.span)])
    named = re.search(rf"(?<![\w-]){re.escape(program)}(?![\w-])", said)
    return said if named or not program else f"{one_line(program, 40)}: {said}"
