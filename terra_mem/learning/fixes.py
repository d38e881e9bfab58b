"""What made a failure go away. A wrong fix is worse than none, so every test here is strict."""

import os
import re
from collections.abc import Sequence

from terra_mem.matching.causes.cause import TRANSIENT, kind_of, subject_of
from terra_mem.matching.causes.jobs import head, interpreter, job, launcher, runners, source
from terra_mem.matching.causes.roles import only_looks
from terra_mem.shell.invocation import Invocation, is_glob, is_option, spells

MAX_FIX_CHARS = 400

_STAND_INS = (
    "npm pnpm yarn bun",
    "rg grep ag ack",
    "fd find tree",
    "wget curl",
    "docker podman nerdctl",
    "sha256sum shasum",
    "md5sum md5",
    "gradle gradlew",
    "mvn mvnw",
    "terraform tofu",
)
_COSMETIC = (
    r"-+(?:[vqxsh]+|verbose|quiet|silent|debug|help|(?:no-)?colou?r"
    r"|json|format|tb|count|run|k|filter|grep|timeout)"
)
_ABOUT_ACCESS = (
    r"(?i)user|offline|cache|prefix|proxy|cert|registry|index|host|port|url|home|dir|token"
)


def same_command(failed: Invocation, later: Invocation) -> bool:
    def essence(call: Invocation) -> tuple[object, ...]:
        return call.words, [*map(is_glob, call.words)], call.assignments, call.cwd

    return essence(failed) == essence(later)


def is_changed_form(signature: str, failed: Invocation, later: Invocation) -> bool:
    """Whether `later` attempts the same thing, changed in a way that bears on this cause."""
    asks = later.has_flag("--help", "--version") and not failed.has_flag("--help", "--version")
    if not later.program or asks or (only_looks(later) and not only_looks(failed)):
        return False
    kind, subject = kind_of(signature), subject_of(signature)
    if kind == "shell":
        return _quoted(failed, later)
    if kind in ("flag", "usage"):
        return _reworded(subject, job(failed), job(later))
    if kind in ("script", "subcommand"):
        moved = subject in later.words or later.program == failed.program == os.path.basename(
            subject
        )
        return _renamed(subject, job(failed), job(later)) or (
            moved and _relaunched(kind, failed, later)
        )
    if kind == "program" and _finds_program(subject, failed, later):
        return True
    if kind in ("program", "module"):
        return _relaunched(kind, failed, later) or _stands_in(failed, later)
    return _relaunched(kind, failed, later) or _extended(kind, job(failed), job(later))


def explains_itself(signature: str, failed: Invocation, later: Invocation) -> bool:
    """Whether a change is more than another folder or variable, which agents vary all the time."""
    if (launcher(failed)[-1:], runners(failed), failed.args) == (
        launcher(later)[-1:],
        runners(later),
        later.args,
    ):
        bearing = (
            rf"PATH$|{re.escape(subject_of(signature))}|ENCODING|^LANG|^LC_|SETTINGS|CACHE|PROXY"
        )
        if kind_of(signature) == "setup":
            bearing = bearing.replace("|CACHE|PROXY", "")
        moved = kind_of(signature) == "script" and failed.cwd != later.cwd
        return moved or any(re.search(bearing, name) for name in _new_settings(failed, later))
    return True


def fix_text(cure: Sequence[Invocation], failed: Invocation, root: str) -> str:
    """One line, with `cd` where the folder differs. Nothing, if a line cannot say it in full."""
    import shlex

    def inside(folder: str) -> bool:
        return (folder + os.sep).startswith(root + os.sep)

    parts, here = [], failed.cwd
    for text, folder in dict.fromkeys((source(call), call.cwd) for call in cure):
        if folder != here and inside(folder):
            start = here if inside(here) else root
            parts += [f"cd {shlex.quote(os.path.relpath(folder, start))}"] * (folder != start)
            here = folder
        parts.append(text.replace(root + os.sep, "./") if here == root else text)
    fix = " && ".join(parts)
    return "" if fix == source(failed) or len(fix) > MAX_FIX_CHARS else fix


def _finds_program(missing: str, failed: Invocation, later: Invocation) -> bool:
    """The missing program under another name or launcher, or the same work without it."""
    name, inner = os.path.basename(missing), job(later)
    if missing != failed.program and missing in launcher(failed)[:-1]:
        return (failed.program, failed.args) == (later.program, later.args) and (
            missing not in launcher(later)
        )
    if later.typed == missing and not runners(later) and not _new_settings(failed, later):
        return False
    spellings = (later.program, inner.program, "-".join(head(later)[:2]))
    wrapped = head(later)[1:2] == (name,)  # `uv pip install`
    return wrapped or any(re.fullmatch(rf"g?{re.escape(name)}[\d.]*", s) for s in spellings)


def _relaunched(kind: str, failed: Invocation, later: Invocation) -> bool:
    """The same work with another interpreter, runner, variable or folder."""
    old, new = job(failed), job(later)
    inline = bool(interpreter(old.program))
    if inline and (interpreter(new.program), new.args, new.stdin) != (
        interpreter(old.program),
        old.args,
        old.stdin,
    ):
        return False
    if not inline and (head(old) != head(new) or not _keeps_operands(old, new)):
        return False
    settings = _new_settings(failed, later)
    if kind in TRANSIENT and any(re.search(_ABOUT_ACCESS, name) for name in settings):
        return True
    if kind == "network":
        return False
    elsewhere = set(runners(later)) - set(runners(failed)) or later.remote != failed.remote
    if kind == "permission":
        return bool(elsewhere) or (later.program != failed.program and not inline)
    moved = bool(failed.cwd and later.cwd) and failed.cwd != later.cwd
    retyped = os.path.normpath(failed.typed) != os.path.normpath(later.typed)
    return bool(elsewhere or settings or moved or retyped)


def _stands_in(failed: Invocation, later: Invocation) -> bool:
    pair = {failed.program, later.program}
    kin = len(pair) == 2 and any(pair <= set(names.split()) for names in _STAND_INS)
    wanted = set(failed.positionals()) - {"run"}
    given = set(later.positionals()) - {"run"}
    return kin and (wanted == given or (only_looks(failed) and bool(wanted & given - {"."})))


def _reworded(subject: str, failed: Invocation, later: Invocation) -> bool:
    if later.program == f"g{failed.program}":  # GNU's version of a BSD tool
        return later.args == failed.args
    if head(failed) != head(later) or later.args == failed.args:
        return False
    if later.has_flag(subject) or any(subject in arg.split(",") for arg in later.args):
        return False
    if failed.piped_from and later.piped_from:
        return failed.piped_from.words == later.piped_from.words
    rest = [a for a in failed.args[len(head(failed)) - 1 :] if subject not in re.split("[=,]", a)]
    kept = [arg for arg in rest if arg in later.args]
    old = set(_operands(failed))
    if subject.startswith("-") or any(subject in arg for arg in failed.args):
        return len(kept) >= 0.6 * len(rest) or (
            len(rest) - len(kept) == 1 and _drops_value(subject, failed, later)
        )
    return bool(old & set(_operands(later)))


def _drops_value(flag: str, failed: Invocation, later: Invocation) -> bool:
    """Whether the one other word that went was the flag's value, or the flag's own cluster."""
    value = failed.value(flag)
    if value is not None and value not in later.args:
        return set(_operands(later)) <= set(failed.args)
    return any(spells(arg, flag) and arg != flag and "=" not in arg for arg in failed.args)


def _renamed(subject: str, failed: Invocation, later: Invocation) -> bool:
    from difflib import SequenceMatcher

    if later.program in (subject, f"{failed.program}-{subject}"):
        return later.typed != failed.typed
    if later.program != failed.program or subject not in failed.args:
        return False
    if subject in later.args:  # `npm build`, then `npm run build`
        return head(later) != head(failed) and head(later)[-1] == subject
    return any(
        subject.startswith(word + ":")
        or word.startswith(subject + ":")
        or SequenceMatcher(None, subject, word).ratio() >= 0.75
        for word in later.positionals()[:3]
        if word not in failed.args
    )


def _extended(kind: str, failed: Invocation, later: Invocation) -> bool:
    """The same command with a flag more, or handed to another tool."""
    if failed.program != later.program:
        size = len(failed.args)
        handed = size > 1 and later.args[-size:] == failed.args
        return kind not in TRANSIENT and (handed or _stands_in(failed, later))
    if head(failed) != head(later) or not set(_operands(failed)) <= set(_operands(later)):
        return False
    added = [flag for flag in _flags(later) - _flags(failed) if not re.fullmatch(_COSMETIC, flag)]
    return any(kind not in TRANSIENT or re.search(_ABOUT_ACCESS, flag) for flag in added)


def _quoted(failed: Invocation, later: Invocation) -> bool:
    globs = {arg for arg in failed.args if is_glob(arg)}
    plain = {arg for arg in later.args if not is_glob(arg)}
    return head(failed) == head(later) and bool(globs & plain)


def _new_settings(failed: Invocation, later: Invocation) -> list[str]:
    return [name for name, value in later.assignments if (name, value) not in failed.assignments]


def _keeps_operands(failed: Invocation, later: Invocation) -> bool:
    old, new = ({os.path.basename(o) for o in _operands(call)} for call in (failed, later))
    return not old or bool(old & new)


def _operands(call: Invocation) -> list[str]:
    subcommand = head(call)[1:]
    return [word for word in call.positionals() if word not in subcommand]


def _flags(call: Invocation) -> set[str]:
    return {arg.partition("=")[0] for arg in call.args if is_option(arg) and arg != "--"}
