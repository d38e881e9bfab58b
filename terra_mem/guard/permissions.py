"""Changes of owner and mode that cannot be undone, since nothing records the old ones."""

import os
import re
from collections.abc import Iterator

from terra_mem.commands.invocation import Invocation, producer_of
from terra_mem.commands.nested_commands import REMOTE_HOME
from terra_mem.guard import file_names
from terra_mem.guard.environment import CommandEnvironment, is_temporary
from terra_mem.guard.find_expression import FindExpression
from terra_mem.guard.known_names import PROGRAMS
from terra_mem.guard.rulebook import RuleHit
from terra_mem.store.project import is_within

_MODE = r"[0-7]{1,4}|[ugoa]*[-+=][rwxXst]*(,[ugoa]*[-+=][rwxXst]*)*"
_TOP_FOLDERS = ("/", "/var", "/home", "/Users", "/root", "/opt", "/srv", "/tmp")
_SHARED_DATA = ("/var/lib", "/var/log", "/var/run")


def permission_hits(call: Invocation, command_env: CommandEnvironment) -> Iterator[RuleHit]:
    if call.program not in PROGRAMS["permissions"]:
        return
    if call.remote.startswith("new container"):
        return
    mode = next((arg for arg in call.args if re.fullmatch(_MODE, arg)), "")
    mode = mode if call.program == "chmod" else ""
    operands = call.positionals(("-m", "-x"))
    has_setting = call.program != "setfacl" and not mode.startswith("-")
    for target in operands[has_setting and not call.has_flag("--reference") :][:100]:
        recursive, source = call.has_flag("-R", "--recursive"), producer_of(target)
        paths = [call.path(target)]
        if source and source.program == "find":
            search = FindExpression(source)
            recursive, paths = not search.names, [source.path(root) for root in search.roots]
            if source.value("-type") == "f" and mode in ("644", "664", "640", "600"):
                mode = "u=rwX"  # files, unlike folders, are of use without the execute bit
        for path in filter(None, paths):
            whole = path.endswith("/*")
            path = os.path.dirname(path) if whole else path
            if rule := _permission_rule_id(path, mode, recursive, call, command_env):
                yield RuleHit(rule, path)


def _permission_rule_id(
    path: str, mode: str, recursive: bool, call: Invocation, command_env: CommandEnvironment
) -> str | None:
    home = REMOTE_HOME if call.remote else command_env.home
    disowns = call.program == "chown" and any(a.startswith("nobody") for a in call.args)
    reckless = _is_world_writable(mode) or _locks_out_owner(mode, recursive) or disowns
    if not call.remote and command_env.in_project(os.path.realpath(path)):
        relative = os.path.relpath(os.path.realpath(path), command_env.root)
        spared = file_names.is_build_output(relative) or not os.path.exists(path)
        return "perm.project" if recursive and reckless and not spared else None
    is_home = is_within(home, path) or os.path.dirname(path) in ("/home", "/Users")
    if is_home or path in _TOP_FOLDERS or path in file_names.SYSTEM_FOLDERS:
        restores = path == "/tmp" and mode == "1777"
        changes = recursive or reckless or (call.program != "chmod" and not is_home)
        return "perm.system" if changes and not restores else None
    if is_within(path, f"{home}/.ssh") or is_within(path, f"{home}/.gnupg"):
        return "perm.system" if reckless else None
    if (not call.remote and command_env.is_scratch(path)) or (call.remote and is_temporary(path)):
        return None
    system = any(is_within(path, folder) for folder in file_names.SYSTEM_FOLDERS)
    if path in _SHARED_DATA or (system and not path.startswith(("/usr/local", "/dev/"))):
        vital = file_names.is_critical_config(path, home) and call.program != "chmod"
        broad = recursive and path.count("/") < 3  # deeper lies one program's own folder
        return "perm.system" if broad or reckless or vital or "s" in mode or "-x" in mode else None
    spared = file_names.is_build_output(path.removeprefix(home))
    return "perm.project" if recursive and reckless and not spared else None


def _is_world_writable(mode: str) -> bool:
    """Whether everyone may then write."""
    if mode.isdigit():
        return mode[-1] in "2367"
    return re.search(r"[oa][ug]*[+=][rxX]*w", mode) is not None


def _locks_out_owner(mode: str, recursive: bool) -> bool:
    """Whether the owner may then not read, or not enter folders."""
    if mode.isdigit():
        owner = int(mode.zfill(3)[-3])
        return owner < 4 or (recursive and not owner & 1)
    taken = "[rx]" if recursive else "r"
    return re.search(rf"(^|,|[ua][go]*)(-[rwx]*{taken}|=$)", mode) is not None
