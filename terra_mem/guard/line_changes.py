"""What the earlier parts of a line have made, moved, copied and failed to enter."""

import os
from collections.abc import Iterator

from terra_mem.commands.invocation import Invocation, is_glob, is_unknown, producer_of
from terra_mem.commands.predicted_output import TEMPORARY_NAME
from terra_mem.commands.tools import find_tool
from terra_mem.guard.environment import CommandEnvironment, real_path
from terra_mem.guard.loss import resolve_path
from terra_mem.guard.targets import target_loss
from terra_mem.guard.written_paths import MAX_PATHS, copies, truncated_paths
from terra_mem.store.project import is_within

_TESTS = ("test", "[", "[[")
_READ_NO_FILE = ("print", "list", "probe", "shell", "remove", "create", "adjust")
_UNPACKERS = ("tar", "unzip", "7z")
_MAX_EARLIER = 60
_MAX_MISSING = 10


def track_file_changes(call: Invocation, command_env: CommandEnvironment) -> None:
    """What a line makes is its own to remove, and what it moves keeps its worth."""
    command_env.earlier.append(call)
    if call.remote:
        return
    if call.program == "mkdir":
        for path in filter(None, map(call.path, call.positionals()[:MAX_PATHS])):
            if not os.path.lexists(path):
                command_env.created.add(resolve_path(path))
    elif call.program == "mv" or (call.program, *call.args[:1]) == ("git", "mv"):
        for source, target in copies(call, command_env):
            _track_move(source, resolve_path(target), call, command_env)


def _track_move(
    source: str, target: str, call: Invocation, command_env: CommandEnvironment
) -> None:
    moved = command_env.moved
    if path := call.path(source):
        path = resolve_path(path)
        for inside in [place for place in moved if place.startswith(f"{path}/")]:
            moved[target + inside[len(path) :]] = moved.pop(inside)
        origin = moved.pop(path, path)
        if origin != target and (origin != path or os.path.lexists(path)):
            moved[target] = origin
    elif producer_of(source) and (hit := target_loss(source, call, command_env, recursive=True)):
        moved[target] = hit


def has_kept(path: str, command_env: CommandEnvironment) -> bool:
    """Whether the line has put a file's content elsewhere, or made sure that there is none."""
    if path in command_env.moved:
        return False
    earlier = command_env.earlier[-_MAX_EARLIER:]
    for number, call in enumerate(earlier):
        if call.program in _TESTS or call.separator == "||":
            goes_on_if_there = "!" not in call.args and all(
                later.separator == "&&" for later in earlier[number:]
            )
            if _names(call, path) and not goes_on_if_there:
                return True
        if _stores_in_git(call, path, command_env) or _copies_out(call, path):
            return True
    return False


def reads(call: Invocation, path: str) -> bool:
    fed = [redirect.target for redirect in call.redirects if redirect.operator in ("<", "0<")]
    tool = find_tool(call.program)
    takes_files = not (tool.subcommands or tool.does in _READ_NO_FILE or call.program == "tee")
    return _names(call, path, fed) or (takes_files and _names(call, path))


def pipeline(call: Invocation | None) -> Iterator[Invocation]:
    """A command and those that feed it, the nearest first."""
    while call:
        yield call
        call = call.piped_from


def missing_folders(calls: tuple[Invocation, ...]) -> frozenset[str]:
    """The folders that the line enters although they are not there, and it does not make them."""
    missing: set[str] = set()
    for number, call in enumerate(calls):
        if call.program in ("cd", "pushd") and not call.remote and len(missing) < _MAX_MISSING:
            word = "".join(call.positionals()[:1])
            path = call.path(word)
            if path is None or word == "-" or is_glob(word) or TEMPORARY_NAME in path:
                continue
            before = calls[max(number - _MAX_EARLIER, 0) : number]
            if not os.path.isdir(path) and not any(_may_make(other, path) for other in before):
                missing.add(path)
    return frozenset(missing)


def _may_make(call: Invocation, folder: str) -> bool:
    if call.program in _TESTS:  # `if [ -d x ]; then cd x` asks first; `[ -d x ] && cd x;` goes on
        return call.separator != "&&" and _names(call, folder)
    if call.program == "mkdir":
        words = call.positionals()
        return any(map(is_unknown, words)) or any(
            is_within(path, folder) for path in _paths(words, call)
        )
    if find_tool(call.program).does in (*_READ_NO_FILE, "show"):
        return False
    # `git clone URL/tool.git; cd tool/src` makes what it names, with all that is inside.
    while not os.path.isdir(os.path.dirname(folder)) and folder.count("/") > 1:
        folder = os.path.dirname(folder)
    named = any(os.path.basename(folder) in arg and " " not in arg for arg in call.args)
    return named or call.program in _UNPACKERS


def _copies_out(call: Invocation, path: str) -> bool:
    sinks = [target for target in truncated_paths(call) if not target.startswith("/dev/")]
    if sinks or call.via == "$()":
        return any(
            reads(part, path) or (part.program == "git" and _diffs(part, path))
            for part in pipeline(call)
        )
    if call.program in ("cp", "mv", "rsync", "tar", "zip"):
        operands = call.positionals()
        sources = operands[1:] if call.program in ("tar", "zip") else operands[:-1]
        return _covers(call, path, sources)
    # `convert a.png small.png && mv small.png a.png` is an edit.
    return find_tool(call.program).does != "show" and len(call.args) > 2 and reads(call, path)


def _diffs(call: Invocation, path: str) -> bool:
    return call.args[:1] == ("diff",) and (len(call.args) == 1 or _names(call, path))


def _stores_in_git(call: Invocation, path: str, command_env: CommandEnvironment) -> bool:
    name, *rest = (call.positionals(("-m", "--message")) if call.program == "git" else []) or [""]
    stashes = name == "stash" and rest[:1] in ([], ["push"], ["save"])
    if not (stashes or name in ("add", "commit")) or not (checkout := command_env.checkout(path)):
        return False
    if _covers(call, path, rest):
        return path not in checkout.ignored
    if call.has_flag("-A", "--all", "--include-untracked") or (stashes and call.has_flag("-u")):
        return path not in checkout.ignored
    return (call.has_flag("-a", "-u") or (stashes and "--" not in call.args)) and (
        path in checkout.tracked
    )


def _names(call: Invocation, path: str, words: list[str] | None = None) -> bool:
    """Whether an operand is this path. Links are slow to follow, so the name is compared first."""
    name = os.path.basename(path)
    paths = _paths(call.positionals() if words is None else words, call)
    return any(p == path or (p.endswith(f"/{name}") and real_path(p) == path) for p in paths)


def _covers(call: Invocation, path: str, words: list[str]) -> bool:
    """Whether one of the words is this path, or a folder around it."""
    return any(is_within(path, p) for p in _paths(words, call)) or _names(call, path, words)


def _paths(words: list[str], call: Invocation) -> list[str]:
    return [path for word in words[:50] if len(word) < 300 and (path := call.path(word))]
