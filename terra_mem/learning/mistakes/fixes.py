"""What made a failure go away. A wrong fix is worse than none, so every test here is strict."""

import os
import re
from collections.abc import Sequence

from terra_mem.matching.causes.cause import TRANSIENT, kind_of, subject_of
from terra_mem.matching.causes.jobs import (
    head,
    interpreter,
    job,
    launcher,
    runners,
    source,
    spelling,
)
from terra_mem.matching.causes.roles import only_looks
from terra_mem.shell.invocation import Invocation, is_glob, is_option, spells
from terra_mem.store.project import within

MAX_FIX_CHARS = 400

_STAND_INS = (
    "npm pnpm yarn bun",
    "rg grep ag ack",
    "fd fdfind find tree",
    "bat batcat cat",
    "wget curl",
    "docker podman nerdctl",
    "sha256sum shasum",
    "md5sum md5",
    "gradle gradlew",
    "mvn mvnw",
    "terraform tofu",
)
# Scripts, subcommands and programs that do one job.
_SYNONYMS = (
    "test tests spec unit nextest vitest jest mocha pytest rspec",
    "start dev serve",
    "fmt format prettier",
    "lint eslint clippy",
    "typecheck type-check check-types types tsc",
    "build compile",
    "ci install",
    "ls list",
    "rm remove delete",
)
_USUAL_FOLDERS = ("src", "lib", "app", "test", "tests", "docs")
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
    kind, subject = kind_of(signature), subject_of(signature)
    if kind == "program" and subject == failed.typed and _swapped(failed, later):
        return True
    if not later.program or asks or (only_looks(later) and not only_looks(failed)):
        return False
    if kind == "shell":
        return _quoted(failed, later)
    if kind in ("flag", "usage"):
        return _reworded(subject, job(failed), job(later))
    if kind in ("script", "subcommand"):
        name = os.path.basename(subject)
        moved = subject in later.words or job(later).program == job(failed).program == name
        if moved and job(failed) is not failed and subject in failed.args:  # a script's path
            return subject not in later.args or failed.cwd != later.cwd
        if kind == "subcommand" and _other_subcommand(subject, failed, later):
            return True
        return _renamed(subject, job(failed), job(later)) or (
            moved and _relaunched(kind, failed, later)
        )
    if kind == "program" and _finds_program(subject, failed, later):
        return True
    if kind == "program" and subject in failed.args[:1] and _renamed(subject, failed, later):
        return True  # pnpm takes a script that it lacks for a program
    if kind in ("program", "module"):
        return _relaunched(kind, failed, later) or _stands_in(failed, later)
    return _relaunched(kind, failed, later) or _extended(kind, job(failed), job(later))


def explains_itself(signature: str, failed: Invocation, later: Invocation) -> bool:
    """Whether a change is more than another folder or variable, which agents vary all the time."""
    subject = subject_of(signature)
    if kind_of(signature) == "subcommand" and _other_subcommand(subject, failed, later):
        return _renamed(subject, job(failed), job(later))
    if (launcher(failed)[-1:], runners(failed), failed.args) == (
        launcher(later)[-1:],
        runners(later),
        later.args,
    ):
        bearing = rf"PATH$|{re.escape(subject)}|ENCODING|^LANG|^LC_|SETTINGS|CACHE|PROXY"
        if kind_of(signature) == "setup":
            bearing = bearing.replace("|CACHE|PROXY", "")
        moved = kind_of(signature) == "script" and failed.cwd != later.cwd
        return moved or any(re.search(bearing, name) for name in _new_settings(failed, later))
    return True


def fix_text(cure: Sequence[Invocation], failed: Invocation, root: str) -> str:
    """One line, with `cd` where the folder differs. Nothing, if a line cannot say it in full."""
    import shlex

    parts, here = [], failed.cwd
    for text, folder in dict.fromkeys((source(call), call.cwd) for call in cure):
        if folder != here and within(folder, root):
            start = here if within(here, root) else root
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


def _swapped(failed: Invocation, later: Invocation) -> bool:
    """Another program with the very same arguments. Tools can share a path by chance."""
    if failed.program == later.program or failed.args != later.args or not later.program:
        return False
    words = [arg for arg in failed.args if arg.isalpha() and arg not in _USUAL_FOLDERS]
    telling = (words or len(failed.args) > 2) and only_looks(failed) == only_looks(later)
    return bool(telling) or _is_typo(failed.program, later.program)


def _is_typo(wrong: str, right: str) -> bool:
    from difflib import SequenceMatcher

    return sorted(wrong) == sorted(right) or SequenceMatcher(None, wrong, right).ratio() >= 0.75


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
    if spelling(later, subject) in ((subject,), spelling(failed, subject) or None):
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
    if later.program in (subject, f"{failed.program}-{subject}"):
        return later.typed != failed.typed
    if subject not in failed.args:
        return False
    if later.program != failed.program:  # `npm test`, then `npx vitest`
        return _are_synonyms(subject, later.program)
    if subject in later.args:  # `npm build`, then `npm run build`
        return head(later) != head(failed) and head(later)[-1] == subject
    return any(
        subject.startswith(word + ":")
        or word.startswith(subject + ":")
        or (len(subject) > 3 and word.isalpha() and word.endswith(subject))
        or _are_synonyms(subject, word)
        or _is_typo(subject, word)
        for word in later.positionals()[:3]
        if word not in failed.args
    )


def _other_subcommand(subject: str, failed: Invocation, later: Invocation) -> bool:
    """The same line, with another word in place of the wrong one."""
    if len(failed.words) != len(later.words):
        return False
    changes = [(old, new) for old, new in zip(failed.words, later.words, strict=True) if old != new]
    return len(changes) == 1 and changes[0][0] == subject and not is_option(changes[0][1])


def _are_synonyms(one: str, other: str) -> bool:
    return any({one, other} <= set(names.split()) for names in _SYNONYMS)


def _extended(kind: str, failed: Invocation, later: Invocation) -> bool:
    """The same command with a flag more, or handed to another tool."""
    if failed.program != later.program:
        size = len(failed.args)
        handed = size > 1 and later.args[-size:] == failed.args
        return kind not in TRANSIENT and (handed or _stands_in(failed, later))
    if kind == "setup" and head(failed) != head(later):  # `npm ci`, then `npm install`
        return _are_synonyms(head(failed)[-1], head(later)[-1]) and not _operands(later)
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
