"""What would be lost with one path."""

import os
import re
from fnmatch import fnmatchcase

from terra_mem.commands.nested_commands import DEVICE, REMOTE_HOME
from terra_mem.guard import file_names
from terra_mem.guard.environment import (
    CommandEnvironment,
    WorkingTree,
    as_on_disk,
    is_temporary,
    real_path,
)
from terra_mem.guard.rulebook import RuleHit
from terra_mem.store.project import is_within

_HISTORY = ("", "objects", "refs", "packed-refs", "HEAD", "index", "logs", "config", "modules", "*")
_HOMES = ("/home", "/Users")
_PERSONAL_ON_DEVICE = r"(?i)/(dcim|pictures|movies|music|documents|databases|whatsapp)/|^/data/"


def resolve_path(path: str, *, follow: bool = False) -> str:
    """Removing a link removes only the link, unless it is written with a final slash."""
    folder, name = os.path.split(path)
    return real_path(path) if follow else as_on_disk(os.path.join(os.path.realpath(folder), name))


def path_loss(
    path: str, command_env: CommandEnvironment, *, by_pattern: bool = False
) -> RuleHit | None:
    """`by_pattern`: a pattern picked the path, so even a clean tracked file was not chosen."""
    return _loss_on_disk(path, command_env, by_pattern) or moved_in_loss(path, command_env)


def moved_in_loss(pattern: str, command_env: CommandEnvironment) -> RuleHit | None:
    """What the line has moved to a path, or into it. The path may hold wildcards."""
    for place, origin in command_env.moved.items():
        if fnmatchcase(place, pattern) or fnmatchcase(place, f"{pattern}/*") or place == pattern:
            hit = (
                origin
                if isinstance(origin, RuleHit)
                else _loss_on_disk(origin, command_env, False, moved=True)
            )
            if hit:
                return hit
    return None


def _loss_on_disk(
    path: str, command_env: CommandEnvironment, by_pattern: bool, *, moved: bool = False
) -> RuleHit | None:
    if not moved and path in command_env.moved.values():
        return None
    if critical_hit := critical_path_loss(path, command_env):
        return critical_hit
    if command_env.is_scratch(path) or any(is_within(path, made) for made in command_env.created):
        return None
    checkout = command_env.checkout(os.path.dirname(path))
    if command_env.in_project(path) or (checkout and not _is_system(path)):
        return _project_path_loss(path, command_env, checkout, by_pattern)
    disposable = file_names.is_cache(path) or file_names.is_runtime_file(path)
    if file_names.is_shared_cache(path, command_env.home) or (disposable and not _is_system(path)):
        return None
    if command_env.is_new_in_session(command_env.files_under(path)):
        return None
    return RuleHit("fs.home" if _is_in_a_home(path, command_env.home) else "fs.system", path)


def critical_path_loss(path: str, command_env: CommandEnvironment) -> RuleHit | None:
    """The places whose loss needs no second look."""
    if path == command_env.home or os.path.dirname(path) in _HOMES or path == "/root":
        return RuleHit("fs.home", path)
    if (
        command_env.root
        and is_within(command_env.root, path)
        and not is_within(command_env.home, path)
    ):
        return RuleHit("fs.project", path)
    if path.count("/") == 1 and (
        path in ("/", *file_names.SYSTEM_FOLDERS) or path in ("/var", *_HOMES)
    ):
        return RuleHit("fs.root", path)
    if is_within(command_env.home, path):
        return RuleHit("fs.home", path)
    if (
        _is_git_history(path)
        and not command_env.is_scratch(path)
        and not _is_in_throwaway_repo(path, command_env)
    ):
        return RuleHit("fs.git", path)
    return None


def remote_path_loss(path: str, remote: str, *, wholesale: bool) -> RuleHit | None:
    """Elsewhere only the name can be judged."""
    shown = path.replace(REMOTE_HOME, "~", 1)
    if remote == DEVICE:
        personal = wholesale or re.search(_PERSONAL_ON_DEVICE, path)
        return (
            RuleHit("device.data", path) if personal and not file_names.is_temp_file(path) else None
        )
    bare = path.removesuffix("*").rstrip("/") or "/"
    if bare in ("/", "/var", *file_names.SYSTEM_FOLDERS, *_HOMES):
        return RuleHit("fs.root", shown)
    if bare in (REMOTE_HOME, "/root") or os.path.dirname(bare) in _HOMES:
        return RuleHit("fs.home", shown)
    if is_temporary(path) or file_names.is_shared_cache(path, REMOTE_HOME):
        return None
    # On a server, build output is what is being served.
    disposable = (
        file_names.is_temp_file(path) if "ssh" in remote else file_names.is_build_output(path)
    )
    if disposable and not _is_system(path) and not path.startswith("/var/log"):
        return None
    vital = _is_system(path) or file_names.is_critical_config(path, REMOTE_HOME)
    stored = is_within(path, "/var/lib") or any(map(file_names.is_irreplaceable, path.split("/")))
    if wholesale or vital or stored:
        return RuleHit("fs.remote", shown)
    return None if file_names.is_download_or_backup(path) else RuleHit("fs.unresolved", shown)


def untracked_loss(
    path: str, command_env: CommandEnvironment, checkout: WorkingTree
) -> RuleHit | None:
    ignored = [p for p in checkout.ignored if is_within(p, path) or is_within(path, p)]
    kept = [p for p in checkout.untracked if is_within(p, path)]
    kept += [max(p, path, key=len) for p in ignored if _is_ignored_data(p, path, checkout.top)]
    gone = [origin for origin in command_env.moved.values() if origin != path]
    work = [
        p for p in kept if p not in gone and not file_names.is_build_output(p[len(checkout.top) :])
    ]
    # An editor gives a file a new birth time, but not the folder around it.
    folder = [path] if os.path.isdir(path) else []
    if not work or command_env.is_new_in_session(work + folder):
        return None
    return RuleHit("fs.untracked", os.path.relpath(work[0], checkout.top))


def _is_ignored_data(ignored: str, path: str, top: str) -> bool:
    """`ignored` is what git lists: something inside `path`, or a folder around it."""
    if file_names.is_irreplaceable(ignored) or file_names.is_irreplaceable(path):
        return True
    inner = max(ignored, path, key=len)
    if file_names.is_ignored_output(ignored, top) or file_names.is_cache(inner[len(top) :]):
        return False
    return os.path.isfile(inner) or any(files for _, _, files in os.walk(inner))


def _project_path_loss(
    path: str, command_env: CommandEnvironment, checkout: WorkingTree | None, by_pattern: bool
) -> RuleHit | None:
    if not os.path.lexists(path) or "/.git/" in path:
        return None
    shown = os.path.relpath(path, checkout.top if checkout else command_env.root)
    if checkout is None:
        safe = file_names.is_build_output(shown) or command_env.is_new_in_session(
            command_env.files_under(path)
        )
        return None if safe else RuleHit("fs.untracked", shown)
    if path in checkout.tracked_folders:
        made = command_env.is_new_in_session(command_env.files_under(path))
        return None if made else RuleHit("fs.tracked", shown)
    if path in checkout.tracked:
        # A tracked entry that is a directory is a submodule; a database may be in use.
        if by_pattern or os.path.isdir(path) or file_names.is_database(path):
            return RuleHit("fs.tracked", shown)
        return RuleHit("fs.uncommitted", shown) if path in checkout.changed else None
    hit = untracked_loss(path, command_env, checkout)
    return RuleHit("fs.unresolved", f"git gave no answer about {shown}") if checkout.failed else hit


def _is_in_throwaway_repo(path: str, command_env: CommandEnvironment) -> bool:
    """In a repository that this session or line has made, or is about to, inside the project."""
    top = path.partition("/.git")[0] if _is_git_history(path) else None
    if top is None or not command_env.in_project(top) or top == command_env.root:
        return False
    git_folder = f"{top}/.git"
    return not os.path.lexists(git_folder) or command_env.is_new_in_session([git_folder])


def _is_git_history(path: str) -> bool:
    _, found, inside = f"{path}/".partition("/.git/")
    first, _, rest = inside.partition("/")
    leftover = path.endswith(".lock") or rest.startswith(("original", "remotes"))
    return bool(found) and first in _HISTORY and not leftover


def _is_system(path: str) -> bool:
    return any(is_within(path, folder) for folder in file_names.SYSTEM_FOLDERS)


def _is_in_a_home(path: str, home: str) -> bool:
    return any(is_within(path, folder) for folder in (home, "/root", *_HOMES))
