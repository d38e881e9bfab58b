"""The set-up steps that a session has taken, and which of them bear on a cause."""

import os
import re
from collections.abc import Sequence

from terra_mem.matching.causes.cause import kind_of, subject_of
from terra_mem.matching.causes.jobs import head, job, source
from terra_mem.matching.causes.roles import is_plumbing, prepares
from terra_mem.shell.invocation import Invocation
from terra_mem.shell.parse import parse
from terra_mem.store.marks import Marks

MAX_STEP_CHARS = 400
RECENT_STEPS = 40
MAX_FIX_STEPS = 3

_ON_FILES = ("mkdir", "touch", "cp", "rm", "ln", "chmod", "chown")
_ON_THE_SHELL = ("source", ".", "export")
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
_CURES = {
    "program": f"{_INSTALLING}|{_ACTIVATING}",
    "module": f"{_INSTALLING}|{_ACTIVATING}|{_BUILDING}",
    "permission": r"^(?:chown|ssh-add) |\b(?:login|auth)\b|^export \w*(?:CACHE|HOME|DIR|TOKEN)",
    "network": r"\b(?:start|up)\b|(?i:^export \w*(?:proxy|cert|host|url|port))",
    "setup": r"^(?!kill|pkill|.*\bbuild$|.*\bbuild )",
    "error": r"^(?!kill|pkill)",
    "variable": r"^(?:source|\.|direnv) ",
}


def steps_among(calls: Sequence[Invocation]) -> list[Invocation]:
    return [call for call in calls if prepares(call) or call.program in _CLEARING]


def for_this_line(calls: Sequence[Invocation]) -> list[Invocation]:
    """`source` and `export` ahead of other work. Agents get a new shell for every line."""
    settings = [call for call in calls if call.program in _ON_THE_SHELL]
    work = (c for c in calls if c not in settings and not is_plumbing(c) and not prepares(c))
    return settings if settings and next(work, None) is not None else []


def worth_noting(calls: Sequence[Invocation]) -> list[list[str]]:
    own = [[source(call), call.cwd] for call in calls[:RECENT_STEPS] if not call.via]
    return [step for step in own if len(step[0]) <= MAX_STEP_CHARS]


def steps_since(marks: Marks, count: int) -> list[Invocation]:
    noted = list(marks.all("step").values())[count:][-RECENT_STEPS:]
    return [call for text, cwd in noted for call in parse(text, cwd).invocations if not call.via]


def curing(
    signature: str,
    error: str,
    steps: Sequence[Invocation],
    *,
    by_name: bool = False,
    failed: str = "",
) -> list[Invocation]:
    """The steps that name what was wrong or, failing that, are of the sort that cures it."""
    kind = kind_of(signature)
    named = [step for step in steps if _addresses(signature, error, step)]
    if named and kind in ("program", "module"):
        named = [s for s in steps if s in named or re.search(_ACTIVATING, _words(s))]
    if kind in ("", "error") or (kind == "setup" and subject_of(signature).isupper()):
        kind = "variable" if kind == "setup" else "error"
    built = kind in ("program", "script") and "/" in subject_of(signature)
    cures = _CURES.get("module" if built else kind)
    if named or by_name or not cures:
        return named[-MAX_FIX_STEPS:]
    likely = [s for s in steps if re.search(cures, _words(s))]
    if likely and kind in ("program", "module"):
        last = parse(failed).invocations[-1:]
        ours = _ecosystem(subject_of(signature)) if kind == "program" else None
        ours = ours or (_ecosystem(last[0].program) if last else None)
        likely = [s for s in likely if not ours or _ecosystem(s.program) in (None, ours)]
    likely = [s for s in likely if s.program not in _ON_FILES or kind == "permission"]
    return likely[-MAX_FIX_STEPS:]


def _ecosystem(program: str) -> str | None:
    name = program.rstrip("0123456789.")
    return next((names for names in _ECOSYSTEMS if name in names.split()), None)


def _addresses(signature: str, error: str, step: Invocation) -> bool:
    kind, subject, words = kind_of(signature), subject_of(signature), head(job(step))
    if kind == "shell":
        return False
    if len(words) > 1 and kind not in ("flag", "usage") and " ".join(words) in error:
        return kind not in ("subcommand", "script")  # it was asked for; there it is only listed
    if step.program in ("kill", "pkill"):
        return "in-use" in subject or "allocated" in subject
    if step.program in _ON_FILES:
        return _mends_file(kind, subject, error, step)
    if kind in ("flag", "usage"):  # a plug-in or a newer release
        tool = signature.partition(" in ")[2].partition(" ")[0]
        return bool(re.search(_INSTALLING + "|upgrade", _words(step))) and _names(tool, step)
    if kind in ("subcommand", "script") and not re.search(_INSTALLING, _words(step)):
        return False
    return kind not in ("permission", "network") and _names(subject, step)


def _mends_file(kind: str, subject: str, error: str, step: Invocation) -> bool:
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


def _names(subject: str, step: Invocation) -> bool:
    """`psycopg2-binary` names psycopg2 and `pyyaml` names yaml, but `cargo` does not name go."""
    name = subject if "/" in subject else subject.partition(".")[0]
    name = re.escape(name.lower().replace("_", "-"))
    operands = " ".join(job(step).args[len(head(job(step))) - 1 :]).lower().replace("_", "-")
    return bool(name and re.search(rf"(?<![a-z])(?:py|lib)?{name}(?![a-z])", operands))


def _words(step: Invocation) -> str:
    inner = job(step)
    return " ".join([inner.program, *inner.args[:4]])
