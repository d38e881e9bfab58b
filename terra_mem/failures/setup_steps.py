"""The set-up steps that a session has taken, and which of them bear on a cause."""

import os
import re
from collections.abc import Sequence

from terra_mem.commands.arguments import subcommand_words
from terra_mem.commands.command import Command
from terra_mem.commands.errors.cause import Cause, signature_kind, signature_subject
from terra_mem.commands.errors.outcome import has_succeeded
from terra_mem.commands.invocation import Invocation, source_text
from terra_mem.commands.layers import innermost_tool
from terra_mem.commands.parse import parse
from terra_mem.commands.purpose import FILE_ACTIVITIES, activity, is_setup, is_shell_glue
from terra_mem.commands.tools import CLEARING_ACTIVITIES, find_tool
from terra_mem.failures.lessons.explain import switches_off_a_safeguard
from terra_mem.store.events import Event
from terra_mem.store.session_state import SessionState

MAX_STEP_CHARS = 400
RECENT_STEPS = 40
MAX_FIX_STEPS = 3

_NAMES_A_SETTING = r"(?i:\benv|not set|secret|credential)|\b(?!ERROR)[A-Z_]{4,}\b"
_INSTALLING = ("install", "add", "bootstrap")


def setup_calls(calls: Sequence[Invocation]) -> list[Invocation]:
    return [call for call in calls if is_setup(call) or activity(call) in CLEARING_ACTIVITIES]


def line_settings(calls: Sequence[Invocation]) -> list[Invocation]:
    """`source` and `export` ahead of other work. Agents get a new shell for every line."""
    settings = [call for call in calls if activity(call) == "set"]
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
    if not has_succeeded(command, event.exit_code, event.output):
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
    """The steps that name what was wrong or, failing that, are of the sort that fixes it."""
    kind = signature_kind(signature)
    steps = [step for step in steps if not switches_off_a_safeguard(step, step.args)]
    named = [step for step in steps if _addresses_cause(signature, error, step)]
    if named and kind in ("program", "module"):
        named = [s for s in steps if s in named or activates(s)]
    if kind in ("", "error") or (kind == "setup" and signature_subject(signature).isupper()):
        kind = "variable" if kind == "setup" else "error"
    built = kind in ("program", "script") and "/" in signature_subject(signature)
    if named or by_name:
        return named[-MAX_FIX_STEPS:]
    likely = [s for s in steps if _may_cure("module" if built else kind, s)]
    if likely and kind in ("program", "module"):
        last = parse(failed).invocations[-1:]
        ours = _ecosystem(signature_subject(signature)) if kind == "program" else ""
        ours = ours or (_ecosystem(last[0].program) if last else "")
        likely = [s for s in likely if not ours or _ecosystem(s.program) in ("", ours)]
    return likely[-MAX_FIX_STEPS:]


def _may_cure(kind: str, step: Invocation) -> bool:
    """Whether a step is of the sort that fixes this kind of cause, without naming its subject."""
    does = activity(step)
    if kind == "permission":
        exports_access = _exports(step, r"\w*(?:CACHE|HOME|DIR|TOKEN)")
        return does == "login" or step.program == "chown" or exports_access
    if does in FILE_ACTIVITIES or does == "stop":
        return False
    if kind == "program":
        return does in _INSTALLING or activates(step)
    if kind == "module":
        return does in (*_INSTALLING, "build", "generate") or activates(step)
    if kind == "network":
        return does == "start" or _exports(step, r"(?i)\w*(?:proxy|cert|host|url|port)")
    if kind == "setup":
        return "build" not in subcommand_words(innermost_tool(step))
    if kind == "variable":
        return step.program in ("source", ".", "direnv")
    return kind == "error"


def activates(step: Invocation) -> bool:
    """Whether it changes which programs and modules are found."""
    if step.program == "export":
        return any("PATH=" in arg for arg in step.args)
    return activity(step) in ("activate", "set")


def _exports(step: Invocation, name: str) -> bool:
    return step.program == "export" and any(re.match(name, arg) for arg in step.args)


def _ecosystem(program: str) -> str:
    return find_tool(program).ecosystem


def _addresses_cause(signature: str, error: str, step: Invocation) -> bool:
    kind, subject = signature_kind(signature), signature_subject(signature)
    words = subcommand_words(innermost_tool(step))
    if kind == "shell":
        return False
    if len(words) > 1 and kind not in ("flag", "usage") and " ".join(words) in error:
        return kind not in ("subcommand", "script")  # it was asked for; there it is only listed
    does = activity(step)
    if does == "stop":
        return "in-use" in subject or "allocated" in subject
    if does in FILE_ACTIVITIES:
        return _fixes_file(kind, subject, error, step)
    if kind in ("flag", "usage"):  # a plug-in or a newer release
        tool = signature.partition(" in ")[2].partition(" ")[0]
        return (does in _INSTALLING or "upgrade" in words) and _names_subject(tool, step)
    if kind in ("subcommand", "script") and does not in _INSTALLING:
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
        lacks_setting = target.startswith(".env") and re.search(_NAMES_A_SETTING, error)
        named = len(target) > 3 and target in error
        return kind in ("setup", "error", "") and bool(lacks_setting or named)
    package = subject.partition(".")[0]
    makes = any(p.removesuffix("/__init__.py").rpartition("/")[2] == package for p in paths)
    return makes and (kind == "module" or step.program == "ln")


def _names_subject(subject: str, step: Invocation) -> bool:
    """`psycopg2-binary` names psycopg2 and `pyyaml` names yaml, but `cargo` does not name go."""
    name = subject if "/" in subject else subject.partition(".")[0]
    name = re.escape(name.lower().replace("_", "-"))
    tool = innermost_tool(step)
    operands = " ".join(tool.args[len(subcommand_words(tool)) - 1 :]).lower().replace("_", "-")
    return bool(name and re.search(rf"(?<![a-z])(?:py|lib)?{name}(?![a-z])", operands))
