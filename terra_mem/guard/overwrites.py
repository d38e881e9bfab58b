"""Commands that replace a file or a folder's contents of which there is no other copy."""

import filecmp
import os
import re
from collections.abc import Iterator

from terra_mem.commands.command_patterns import matches_pattern
from terra_mem.commands.invocation import Invocation, is_glob, is_unknown
from terra_mem.guard import file_names
from terra_mem.guard.environment import CommandEnvironment, real_path
from terra_mem.guard.known_names import KNOWN
from terra_mem.guard.line_changes import has_kept, pipeline, reads
from terra_mem.guard.loss import path_loss, resolve_path
from terra_mem.guard.rulebook import RuleHit
from terra_mem.guard.written_paths import (
    MAX_PATHS,
    copied_over,
    copies,
    expanded,
    listed_paths,
    truncated_paths,
    unpacked_paths,
)
from terra_mem.store.project import is_within


def overwrite_hit(call: Invocation, command_env: CommandEnvironment) -> RuleHit | None:
    return None if call.remote else next(_hits(call, command_env), None)


def replaced_paths(call: Invocation, command_env: CommandEnvironment) -> list[str]:
    """What exists now, or was moved there by the line, and would be replaced."""
    words = truncated_paths(call) + listed_paths("replaces", call)
    files = [path for path in map(call.path, words) if path]
    files = [real_path(path) for path in files if os.path.isfile(path) or path in command_env.moved]
    if call.program == "sponge":  # it waits for the end of its input
        files = [
            path for path in files if not any(reads(p, path) for p in pipeline(call.piped_from))
        ]
    if not any(matches_pattern(pattern, call) for pattern in KNOWN["copies"]["careful"]):
        brought = unpacked_paths(call, command_env)
        for source, target in copies(call, command_env):
            if not _have_same_content(call.path(source), target):
                brought += copied_over(source, target, call)
        there = (path for path in brought if os.path.lexists(path) or path in command_env.moved)
        files += [resolve_path(os.path.normpath(p), follow=call.program == "cp") for p in there]
    return files[:MAX_PATHS]


def _hits(call: Invocation, command_env: CommandEnvironment) -> Iterator[RuleHit]:
    for word in truncated_paths(call):
        # In `for f in *.txt`, the variable stands for the pattern and so for any of its files.
        path, first = (real_path(call.path(w) or "/") for w in (word, expanded(word, call)[0]))
        if _has_content(first, command_env) and any(reads(part, path) for part in pipeline(call)):
            yield RuleHit("fs.own-input", word)
    if name := _one_name_for_many(call, command_env):
        yield RuleHit("fs.one-name", name)
    for word in listed_paths("empties", call):
        path = real_path(call.path(word) or "/dev/null")
        if len(command_env.files_under(path)) > 1 and path_loss(path, command_env):
            yield RuleHit("fs.scaffold", word)
    for path in replaced_paths(call, command_env):
        for file in _work_in(path, call, command_env) if os.path.isdir(path) else [path]:
            if _is_only_copy(file, call, command_env):
                inside = command_env.in_project(file)
                yield RuleHit(
                    "fs.overwrite", os.path.relpath(file, command_env.root) if inside else file
                )


def _is_only_copy(path: str, call: Invocation, command_env: CommandEnvironment) -> bool:
    """Git is asked last: a name or a stat settles nearly every redirection."""
    origin = command_env.moved.get(path, path)
    if isinstance(origin, RuleHit) or not _has_content(origin, command_env):
        return False
    if not file_names.is_irreplaceable(origin):
        inside = origin.removeprefix(command_env.root or command_env.home)
        installed = "/bin/" in inside and not command_env.in_project(origin)
        if installed or file_names.is_build_output(inside):
            return False
        # A session or a procedure may redo its own writing. Going back to a commit discards it.
        own = origin == path and (command_env.is_step or command_env.was_written_in_session(path))
        if own and not _is_from_git(call):
            return False
    checkout = command_env.checkout(os.path.dirname(origin))
    if checkout and origin in checkout.tracked:
        is_work = origin in checkout.changed
    else:
        is_work = path_loss(path, command_env) is not None
    return is_work and not has_kept(path, command_env)


def _has_content(path: str, command_env: CommandEnvironment) -> bool:
    if command_env.is_scratch(path) or path.startswith(("/proc/", "/sys/", "/dev/")):
        return False
    return os.path.isfile(path) and not os.path.islink(path) and os.path.getsize(path) > 0


def _have_same_content(source: str | None, target: str) -> bool:
    try:
        small = os.path.getsize(target) < 1_000_000
        return bool(source and small and filecmp.cmp(source, target, shallow=False))
    except (OSError, ValueError):
        return False


def _is_from_git(call: Invocation) -> bool:
    return any(
        part.program == "git" and not {"show", "cat-file", "archive"}.isdisjoint(part.args)
        for part in pipeline(call)
    )


def _work_in(folder: str, call: Invocation, command_env: CommandEnvironment) -> list[str]:
    """The files at risk when nothing tells what is poured into a folder."""
    checkout = None if command_env.is_scratch(folder) else command_env.checkout(folder)
    if checkout is None:
        return []
    files = checkout.changed + ([] if _is_from_git(call) else checkout.untracked)
    return [path for path in files if is_within(path, folder)][:MAX_PATHS]


def _one_name_for_many(call: Invocation, command_env: CommandEnvironment) -> str | None:
    """In a loop, `mv FILE sorted` renames each over the last if there is no such folder."""
    if call.program != "mv" or not call.repeated or len(operands := call.positionals()) != 2:
        return None
    source, name = operands
    path = call.path(name)
    # `part$i` changes from one turn to the next, although only its first value is known.
    varies = "*" in name or re.search(r"[^\s\"]\$\S*$|\$\{?\w++\}?[^\s\"}]\S*$", call.text)
    if path is None or varies or name.endswith("/") or command_env.is_folder(path):
        return None
    if call.has_flag("-n", "-i", "-t", "--no-clobber", "--backup") or command_env.is_scratch(
        call.cwd
    ):
        return None
    several = is_unknown(source) or (is_glob(source) and is_glob(expanded(source, call)[0]))
    several |= resolve_path(path) in command_env.moved
    return name if several or len(expanded(source, call)) > 1 else None
