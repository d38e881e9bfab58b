"""The set-up steps that a session has taken, and which of them bear on a cause."""

import os
import re
from collections.abc import Sequence

from terra_mem.commands.command import Command
from terra_mem.commands.errors.cause import Cause, signature_kind, signature_subject
from terra_mem.commands.errors.outcome import has_succeeded
from terra_mem.commands.invocation import Invocation
from terra_mem.commands.layers import innermost_tool, source_text, subcommand_words
from terra_mem.commands.parse import parse
from terra_mem.commands.purpose import is_setup, is_shell_glue
from terra_mem.store.events import Event
from terra_mem.store.session_state import SessionState

MAX_STEP_CHARS = 400
RECENT_STEPS = 40
MAX_FIX_STEPS = 3

_FILE_COMMANDS = ("mkdir", "touch", "cp", "rm", "ln", "chmod", "chown")
_SHELL_SETTINGS = ("source", ".", "export")
_CLEARING = ("cp", "rm", "kill", "pkill")  # set-up only for the errors that call for them
_INSTALLING = (
    r"\b(?:install|i|ci|add|sync|get|download|tidy|use|link"
    r"|develop|bootstrap|setup|deps)\b|^(?:yarn|bundle)$"
)
_ACTIVATING = r"\bactivate\b|\b(?:venv|virtualenv)\b|PATH=|^(?:source|\.) |^corepack "
_BUILDING = r"\b(?:build|build_ext|rebuild|generate|codegen|submodule)\b"
# An install or a build for one of these does nothing for another.
_ECOSYSTEMS = (
    "python pip uv poetry pdm pytest",
    "node npm npx pnpm yarn bun",
    "go",
    "cargo rustc",
    "ruby gem bundle rake",
    "java javac mvn gradle gradlew",
    "timeout",
)
# What could cure each kind of cause even without naming its subject.
_FIX_PATTERNS = {
    "program": f"{_INSTALLING}|{_ACTIVATING}",
    "module": f"{_INSTALLING}|{_ACTIVATING}|{_BUILDING}",
    "permission": r"^(?:chown|ssh-add) |\b(?:login|auth)\b|^export \w*(?:CACHE|HOME|DIR|TOKEN)",
    "network": r"\b(?:start|up)\b|(?i:^export \w*(?:proxy|cert|host|url|port))",
    "setup": r"^(?!kill|pkill|.*\bbuild$|.*\bbuild )",
    "error": r"^(?!kill|pkill)",
    "variable": r"^(?:source|\.|direnv) ",
}


def setup_calls(calls: Sequence[Invocation]) -> list[Invocation]:
    return [call for call in calls if is_setup(call) or call.program in _CLEARING]


def line_settings(calls: Sequence[Invocation]) -> list[Invocation]:
    """`source` and `export` ahead of other work. Agents get a new shell for every line."""
    settings = [call for call in calls if call.program in _SHELL_SETTINGS]
    work = (c for c in calls if c not in settings and not is_shell_glue(c) and not is_setup(c))
    return settings if settings and next(work, None) is not None else []


def step_records(calls: Sequence[Invocation]) -> list[list[str]]:
    own = [[source_text(call), call.cwd] for call in calls[:RECENT_STEPS] if not call.via]
    return [step for step in own if len(step[0]) <= MAX_STEP_CHARS]


def successful_steps(event: Event, command: Command, causes: list[Cause]) -> list[list[str]]:
    """The set-up steps of a line that worked, or those before what failed in it."""
    calls = command.calls
    if not setup_calls(calls):
        return []
    passing = line_settings(calls)
    if not has_succeeded(event.text, event.exit_code, event.output):
        sources = [source_text(call) for call in calls]
        blamed = causes and causes[0].part in sources
        calls = calls[: sources.index(causes[0].part)] if blamed else ()
    return step_records([step for step in setup_calls(calls) if step not in passing])


def steps_since(session: SessionState, count: int) -> list[Invocation]:
    noted = session.setup_steps.values()[count:][-RECENT_STEPS:]
    return [call for text, cwd in noted for call in parse(text, cwd).invocations if not call.via]


def fixing_steps(
    signature: str,
    error: str,
    steps: Sequence[Invocation],
    *,
    by_name: bool = False,
    failed: str = "",
) -> list[Invocation]:
    """The steps that name what was wrong or, failing that, are of the sort that cures it."""
    kind = signature_kind(signature)
    named = [step for step in steps if _addresses_cause(signature, error, step)]
    if named and kind in ("program", "module"):
        named = [s for s in steps if s in named or re.search(_ACTIVATING, _leading_words(s))]
    if kind in ("", "error") or (kind == "setup" and signature_subject(signature).isupper()):
        kind = "variable" if kind == "setup" else "error"
    built = kind in ("program", "script") and "/" in signature_subject(signature)
    pattern = _FIX_PATTERNS.get("module" if built else kind)
    if named or by_name or not pattern:
        return named[-MAX_FIX_STEPS:]
    likely = [s for s in steps if re.search(pattern, _leading_words(s))]
    if likely and kind in ("program", "module"):
        last = parse(failed).invocations[-1:]
        ours = _ecosystem(signature_subject(signature)) if kind == "program" else None
        ours = ours or (_ecosystem(last[0].program) if last else None)
        likely = [s for s in likely if not ours or _ecosystem(s.program) in (None, ours)]
    likely = [s for s in likely if s.program not in _FILE_COMMANDS or kind == "permission"]
    return likely[-MAX_FIX_STEPS:]


def _ecosystem(program: str) -> str | None:
    name = program.rstrip("0123456789.")
    return next((names for names in _ECOSYSTEMS if name in names.split()), None)


def _addresses_cause(signature: str, error: str, step: Invocation) -> bool:
    kind, subject, words = (
        signature_kind(signature),
        signature_subject(signature),
        subcommand_words(innermost_tool(step)),
    )
    if kind == "shell":
        return False
    if len(words) > 1 and kind not in ("flag", "usage") and " ".join(words) in error:
        return kind not in ("subcommand", "script")  # it was asked for; there it is only listed
    if step.program in ("kill", "pkill"):
        return "in-use" in subject or "allocated" in subject
    if step.program in _FILE_COMMANDS:
        return _fixes_file(kind, subject, error, step)
    if kind in ("flag", "usage"):  # a plug-in or a newer release
        tool = signature.partition(" in ")[2].partition(" ")[0]
        return bool(re.search(_INSTALLING + "|upgrade", _leading_words(step))) and _names_subject(
            tool, step
        )
    if kind in ("subcommand", "script") and not re.search(_INSTALLING, _leading_words(step)):
        return False
    return kind not in ("permission", "network") and _names_subject(subject, step)


def _fixes_file(kind: str, subject: str, error: str, step: Invocation) -> bool:
    paths = [path.rstrip("/") for path in step.positionals()]
    target = os.path.basename(paths[-1]) if paths else ""
    if step.program in ("chmod", "chown"):
        return kind == "permission" and bool(target) and target in error
    if step.program == "rm":
        return target.endswith((".lock", ".pid")) and target in error
    if step.program == "cp":
        return kind in ("setup", "error", "") and (
            target.startswith(".env") or (len(target) > 3 and target in error)
        )
    package = subject.partition(".")[0]
    makes = any(p.removesuffix("/__init__.py").rpartition("/")[2] == package for p in paths)
    return makes and (kind == "module" or step.program == "ln")


def _names_subject(subject: str, step: Invocation) -> bool:
    """`psycopg2-binary` names psycopg2 and `pyyaml` names yaml, but `cargo` does not name go."""
    name = subject if "/" in subject else subject.partition(".")[0]
    name = re.escape(name.lower().replace("_", "-"))
    operands = (
        " ".join(innermost_tool(step).args[len(subcommand_words(innermost_tool(step))) - 1 :])
        .lower()
        .replace("_", "-")
    )
    return bool(name and re.search(rf"(?<![a-z])(?:py|lib)?{name}(?![a-z])", operands))


def _leading_words(step: Invocation) -> str:
    inner = innermost_tool(step)
    return " ".join([inner.program, *inner.args[:4]])
