"""What made a failure go away. A wrong fix is worse than none, so every test here is strict."""

import os
import re
import shlex
from collections.abc import Sequence

from terra_mem.commands.arguments import subcommand_words
from terra_mem.commands.errors.cause import TRANSIENT_KINDS, signature_kind, signature_subject
from terra_mem.commands.errors.triggers import references_module
from terra_mem.commands.invocation import Invocation, is_glob, is_option, source_text
from terra_mem.commands.layers import (
    env_wrappers,
    flag_owner,
    innermost_tool,
    interpreter_name,
    launch_words,
)
from terra_mem.commands.purpose import is_read_only
from terra_mem.commands.tools import are_alternatives, are_synonyms, find_tool
from terra_mem.failures.rewording import (
    changes_subcommand,
    changes_value,
    is_renamed,
    is_reworded,
    is_typo,
    operands,
    sole_change,
)
from terra_mem.store.project import is_within

MAX_FIX_CHARS = 400

_EVADING_FLAGS = ("--help", "--version", "--no-verify")
_USUAL_FOLDERS = ("src", "lib", "app", "test", "tests", "docs")
# Unrelated tools share these, so `bundle install` is no fix for a missing yarn.
_USUAL_WORDS = (
    "add all build check clean dev fmt format get help info init install lint list login ls run "
    "start status sync test up update upgrade version"
)
_COSMETIC = (
    r"-+(?:[vqxsh]+|verbose|quiet|silent|debug|help|(?:no-)?colou?r"
    r"|json|format|tb|count|run|k|filter|grep|timeout)"
)
PACKAGE_OPTIONS = ("--filter", "-F", "-w", "--workspace", "-C", "--prefix", "--cwd", "--dir")
_ABOUT_ACCESS = (
    r"(?i)user|offline|cache|prefix|proxy|cert|registry|index|host|port|url|home|dir|token"
)
# The flags that could fix a kind of cause. For the other kinds any could.
_FIXING_FLAGS = {
    **dict.fromkeys(TRANSIENT_KINDS, _ABOUT_ACCESS),
    "module": r"^-(?:cp$|[IL])|path$|features$|^--(?:with|extra|group)",
    "script": f"^(?:{'|'.join(PACKAGE_OPTIONS)}|-f|--file)$",
}


def is_same_command(failed: Invocation, later: Invocation) -> bool:
    def essence(call: Invocation) -> tuple[object, ...]:
        return call.words, [*map(is_glob, call.words)], call.assignments, call.cwd

    return essence(failed) == essence(later)


def is_corrected_form(signature: str, failed: Invocation, later: Invocation) -> bool:
    """Whether `later` attempts the same thing, changed in a way that bears on this cause."""
    kind, subject = signature_kind(signature), signature_subject(signature)
    if _is_same_work(kind, subject, failed, later):
        return True
    if not later.program or _evades_failure(failed, later):
        return False
    if kind == "shell":
        return _quotes_glob(failed, later)
    if kind in ("script", "setup", "usage") and changes_value(subject, failed, later):
        return True
    if kind in ("flag", "usage"):
        whole = flag_owner(failed, subject) is failed
        old, new = (failed, later) if whole else (innermost_tool(failed), innermost_tool(later))
        return is_reworded(subject, old, new)
    if kind in ("script", "subcommand"):
        return _finds_script(kind, subject, failed, later)
    if kind == "program" and _finds_program(subject, failed, later):
        return True
    if kind == "program" and subject in failed.args[:1] and is_renamed(subject, failed, later):
        return True  # pnpm takes a script that it lacks for a program
    if kind in ("module", "setup") and _finds_module(subject, failed, later):
        return True
    if _is_relaunch(kind, failed, later):
        return True
    if kind == "program" or (kind == "module" and failed.program != later.program):
        return _is_equivalent_tool(failed, later)
    return _is_extended(
        kind,
        *((failed, later) if kind == "module" else (innermost_tool(failed), innermost_tool(later))),
    )


def change_explains_fix(signature: str, failed: Invocation, later: Invocation) -> bool:
    """Whether a change is more than another folder or variable, which agents vary all the time."""
    subject = signature_subject(signature)
    if signature_kind(signature) == "subcommand" and changes_subcommand(subject, failed, later):
        return is_renamed(subject, innermost_tool(failed), innermost_tool(later))
    if (launch_words(failed)[-1:], env_wrappers(failed), failed.args) == (
        launch_words(later)[-1:],
        env_wrappers(later),
        later.args,
    ):
        bearing = rf"PATH$|{re.escape(subject)}|ENCODING|^LANG|^LC_|SETTINGS|CACHE|PROXY"
        if signature_kind(signature) == "setup":
            bearing = bearing.replace("|CACHE|PROXY", "")
        moved = signature_kind(signature) == "script" and failed.cwd != later.cwd
        return moved or any(re.search(bearing, name) for name in _new_variables(failed, later))
    return True


def fix_text(fix_calls: Sequence[Invocation], failed: Invocation, root: str) -> str:
    """One line, with `cd` where the folder differs. Nothing, if a line cannot say it in full."""
    parts, here = [], failed.cwd
    for text, folder in dict.fromkeys((source_text(call), call.cwd) for call in fix_calls):
        if folder != here and is_within(folder, root):
            start = here if is_within(here, root) else root
            if folder != start:
                parts.append(f"cd {shlex.quote(os.path.relpath(folder, start))}")
            here = folder
        parts.append(text.replace(root + os.sep, "./") if here == root else text)
    fix = " && ".join(parts)
    return "" if fix == source_text(failed) or len(fix) > MAX_FIX_CHARS else fix


def _evades_failure(failed: Invocation, later: Invocation) -> bool:
    """Whether it passes by asking for help, by only looking or by skipping a project's checks."""
    dodges = any(later.has_flag(flag) and not failed.has_flag(flag) for flag in _EVADING_FLAGS)
    looks = is_read_only(later) or (later.args[-1:] == ("-h",) and "-h" not in failed.args)
    return dodges or (looks and not is_read_only(failed))


def _is_same_work(kind: str, subject: str, failed: Invocation, later: Invocation) -> bool:
    """Changes that leave no doubt, even where the later command only looks."""
    if kind == "program" and subject == failed.typed and _is_program_swap(failed, later):
        return True
    if failed.program != later.program and "-".join(failed.words) == "-".join(later.words):
        return True  # `docker compose` and `docker-compose`
    _, old, new = sole_change(failed, later) or ("", "", "")
    if kind in ("flag", "subcommand") and old == subject and is_typo(old, new):
        return True
    return (old, new) == ("sh", "bash") and kind not in TRANSIENT_KINDS


def _finds_script(kind: str, missing: str, failed: Invocation, later: Invocation) -> bool:
    """The script or subcommand under another name, or in another place."""
    old, new = innermost_tool(failed), innermost_tool(later)
    moved = missing in later.words or new.program == old.program == os.path.basename(missing)
    if moved and old is not failed and missing in failed.args:  # a script's path
        return missing not in later.args or failed.cwd != later.cwd
    if kind == "subcommand" and changes_subcommand(missing, failed, later):
        return True
    if missing == failed.typed and _is_equivalent_tool(failed, later):  # `./mvnw`, then `mvn`
        return True
    elsewhere = kind == "script" and _is_extended(kind, old, new)
    return is_renamed(missing, old, new) or (
        moved and (elsewhere or _is_relaunch(kind, failed, later))
    )


def _finds_module(missing: str, failed: Invocation, later: Invocation) -> bool:
    """The same code, started in a way that lets it find what it lacked."""
    old, new = innermost_tool(failed), innermost_tool(later)
    if not interpreter_name(failed.program) or interpreter_name(failed.program) != interpreter_name(
        later.program
    ):
        return False
    if old is failed:  # code on the command line is seldom sent twice alike
        imports = (
            references_module(later, (), missing) and "except" not in f"{later.args}{later.stdin}"
        )
        alike = later._replace(args=old.args, stdin=old.stdin)
        return imports and _is_relaunch("module", failed, alike)
    script = failed.before(old.args).args[-1]
    if later.value("-m") == new.program:  # `python shop/cli.py`, then `python -m shop.cli`
        return f"/{script}".endswith(f"/{new.program.replace('.', '/')}.py")
    return old.program == new.program == os.path.basename(missing) and script not in later.args


def _finds_program(missing: str, failed: Invocation, later: Invocation) -> bool:
    """The missing program under another name or launcher, or the same work without it."""
    name, inner = os.path.basename(missing), innermost_tool(later)
    if missing != failed.program and missing in launch_words(failed)[:-1]:
        return (failed.program, failed.args) == (later.program, later.args) and (
            missing not in launch_words(later)
        )
    if later.typed == missing and not env_wrappers(later) and not _new_variables(failed, later):
        return False
    spellings = (later.program, inner.program, "-".join(subcommand_words(later)[:2]))
    wrapped = subcommand_words(later)[1:2] == (name,)  # `uv pip install`
    return wrapped or any(re.fullmatch(rf"g?{re.escape(name)}[\d.]*", s) for s in spellings)


def _is_program_swap(failed: Invocation, later: Invocation) -> bool:
    """Another program with the very same arguments. Tools can share a path or verb by chance."""
    if failed.program == later.program or failed.args != later.args or not later.program:
        return False
    usual = (*_USUAL_FOLDERS, *_USUAL_WORDS.split())
    words = [arg for arg in failed.args if arg.isalpha() and arg not in usual]
    telling = (words or len(failed.args) > 2) and is_read_only(failed) == is_read_only(later)
    return bool(telling) or is_typo(failed.program, later.program)


def _is_relaunch(kind: str, failed: Invocation, later: Invocation) -> bool:
    """The same work with another interpreter, runner, variable or folder."""
    old, new = innermost_tool(failed), innermost_tool(later)
    inline = bool(interpreter_name(old.program))
    if inline and (interpreter_name(new.program), new.args, new.stdin) != (
        interpreter_name(old.program),
        old.args,
        old.stdin,
    ):
        return False
    if not inline and (
        subcommand_words(old) != subcommand_words(new) or not _keeps_operands(old, new)
    ):
        return False
    settings = _new_variables(failed, later)
    if kind in TRANSIENT_KINDS and any(re.search(_ABOUT_ACCESS, name) for name in settings):
        return True
    if kind == "network":
        return False
    elsewhere = (
        set(env_wrappers(later)) - set(env_wrappers(failed)) or later.remote != failed.remote
    )
    if kind == "permission":
        return bool(elsewhere) or (later.program != failed.program and not inline)
    moved = bool(failed.cwd and later.cwd) and failed.cwd != later.cwd
    retyped = os.path.normpath(failed.typed) != os.path.normpath(later.typed)
    return bool(elsewhere or settings or moved or retyped)


def _is_equivalent_tool(failed: Invocation, later: Invocation) -> bool:
    pair = {failed.program, later.program}
    kin = len(pair) == 2 and are_alternatives(*pair) and all(find_tool(p).drop_in for p in pair)
    wanted = set(failed.positionals()) - {"run"}
    given = set(later.positionals()) - {"run"}
    return kin and (wanted == given or (is_read_only(failed) and bool(wanted & given - {"."})))


def _is_extended(kind: str, failed: Invocation, later: Invocation) -> bool:
    """The same command with a flag more, or handed to another tool."""
    if failed.program != later.program:
        size = len(failed.args)
        handed = size > 1 and later.args[-size:] == failed.args
        return kind not in TRANSIENT_KINDS and (handed or _is_equivalent_tool(failed, later))
    if kind == "setup" and subcommand_words(failed) != subcommand_words(later):
        # `npm ci`, then `npm install`
        return are_synonyms(
            subcommand_words(failed)[-1], subcommand_words(later)[-1]
        ) and not operands(later)
    if subcommand_words(failed) != subcommand_words(later) or not set(operands(failed)) <= set(
        operands(later)
    ):
        return False
    names_remote = (
        subcommand_words(failed) in (("git", "pull"), ("git", "push")) and kind == "setup"
    )
    if names_remote and len(operands(later)) > len(operands(failed)):
        return True
    fixing = _FIXING_FLAGS.get(kind, rf"^(?!{_COSMETIC}$)")
    return any(re.search(fixing, flag) for flag in _flags(later) - _flags(failed))


def _quotes_glob(failed: Invocation, later: Invocation) -> bool:
    def name(arg: str) -> str:
        return arg.partition("=")[0] if is_option(arg) else arg

    globs = {name(arg) for arg in failed.args if is_glob(arg)}
    plain = {name(arg) for arg in later.args if not is_glob(arg)}
    return subcommand_words(failed) == subcommand_words(later) and bool(globs & plain)


def _new_variables(failed: Invocation, later: Invocation) -> list[str]:
    return [name for name, value in later.assignments if (name, value) not in failed.assignments]


def _keeps_operands(failed: Invocation, later: Invocation) -> bool:
    old, new = (
        {os.path.basename(o.removesuffix("/...")) for o in operands(call)}
        for call in (failed, later)
    )
    return not old or bool(old & new)


def _flags(call: Invocation) -> set[str]:
    return {arg.partition("=")[0] for arg in call.args if is_option(arg) and arg != "--"}
