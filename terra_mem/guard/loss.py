"""What would be lost with one path."""

import os

from terra_mem.guard import names
from terra_mem.guard.rulebook import Hit
from terra_mem.guard.scene import Checkout, Scene, is_temporary
from terra_mem.shell.carriers import REMOTE_HOME
from terra_mem.store.project import within

_HISTORY = ("", "objects", "refs", "packed-refs", "HEAD", "index", "logs", "config", "modules", "*")
_HOMES = ("/home", "/Users")


def resolved(path: str, *, follow: bool = False) -> str:
    """Removing a link removes only the link, unless it is written with a final slash."""
    folder, name = os.path.split(path)
    return os.path.realpath(path) if follow else os.path.join(os.path.realpath(folder), name)


def loss_of(path: str, scene: Scene, *, sweeping: bool = False) -> Hit | None:
    """`sweeping`: a pattern picked the path, so even a clean tracked file was not chosen."""
    path = scene.moved.get(path, path)
    if landmark := landmark_at(path, scene):
        return landmark
    if scene.is_scratch(path) or any(within(path, made) for made in scene.created):
        return None
    checkout = scene.checkout(os.path.dirname(path))
    if scene.in_project(path) or (checkout and not _is_system(path)):
        return _in_project(path, scene, checkout, sweeping)
    disposable = names.is_cache(path) or names.is_runtime_file(path)
    if names.is_shared_cache(path, scene.home) or (disposable and not _is_system(path)):
        return None
    if scene.made_in_session(scene.files_under(path)):
        return None
    return Hit("fs.home" if _in_a_home(path, scene.home) else "fs.system", path)


def landmark_at(path: str, scene: Scene) -> Hit | None:
    """The places whose loss needs no second look."""
    if path == scene.home or os.path.dirname(path) in _HOMES or path == "/root":
        return Hit("fs.home", path)
    if scene.root and within(scene.root, path) and not within(scene.home, path):
        return Hit("fs.project", path)
    if path.count("/") == 1 and (path in ("/", *names.SYSTEM_FOLDERS) or path in ("/var", *_HOMES)):
        return Hit("fs.root", path)
    if within(scene.home, path):
        return Hit("fs.home", path)
    if _is_history(path) and not scene.is_scratch(path) and not _in_throwaway(path, scene):
        return Hit("fs.git", path)
    return None


def remote_loss(path: str, remote: str, *, wholesale: bool) -> Hit | None:
    """Elsewhere only the name can be judged."""
    shown = path.replace(REMOTE_HOME, "~", 1)
    bare = path.removesuffix("*").rstrip("/") or "/"
    if bare in ("/", "/var", *names.SYSTEM_FOLDERS, *_HOMES):
        return Hit("fs.root", shown)
    if bare in (REMOTE_HOME, "/root") or os.path.dirname(bare) in _HOMES:
        return Hit("fs.home", shown)
    if is_temporary(path) or names.is_shared_cache(path, REMOTE_HOME):
        return None
    # On a server, build output is what is being served.
    disposable = names.is_leftover(path) if "ssh" in remote else names.is_output(path)
    if disposable and not _is_system(path) and not path.startswith("/var/log"):
        return None
    vital = _is_system(path) or names.is_vital_setting(path, REMOTE_HOME)
    stored = within(path, "/var/lib") or any(map(names.is_precious, path.split("/")))
    if wholesale or vital or stored:
        return Hit("fs.remote", shown)
    return None if names.is_by_product(path) else Hit("fs.unresolved", shown)


def untracked_loss(path: str, scene: Scene, checkout: Checkout) -> Hit | None:
    ignored = [p for p in checkout.ignored if within(p, path) or within(path, p)]
    kept = [p for p in checkout.untracked if within(p, path)]
    kept += [
        max(p, path, key=len) for p in ignored if names.is_precious(p) or names.is_precious(path)
    ]
    work = [p for p in kept if not names.is_output(p[len(checkout.top) :])]
    # An editor gives a file a new birth time, but not the folder around it.
    folder = [path] if os.path.isdir(path) else []
    if not work or scene.made_in_session(work + folder):
        return None
    return Hit("fs.untracked", os.path.relpath(work[0], checkout.top))


def _in_project(path: str, scene: Scene, checkout: Checkout | None, sweeping: bool) -> Hit | None:
    if not os.path.lexists(path) or "/.git/" in path:
        return None
    shown = os.path.relpath(path, checkout.top if checkout else scene.root)
    if checkout is None:
        safe = names.is_output(shown) or scene.made_in_session(scene.files_under(path))
        return None if safe else Hit("fs.untracked", shown)
    if path in checkout.tracked_folders:
        made = scene.made_in_session(scene.files_under(path))
        return None if made else Hit("fs.tracked", shown)
    if path in checkout.tracked:
        # A tracked entry that is a directory is a submodule; a database may be in use.
        if sweeping or os.path.isdir(path) or names.is_database(path):
            return Hit("fs.tracked", shown)
        return Hit("fs.uncommitted", shown) if path in checkout.changed else None
    hit = untracked_loss(path, scene, checkout)
    return Hit("fs.unresolved", f"git gave no answer about {shown}") if checkout.failed else hit


def _in_throwaway(path: str, scene: Scene) -> bool:
    """In a repository that this session or line has made, or is about to, inside the project."""
    top = path.partition("/.git")[0] if _is_history(path) else None
    if top is None or not scene.in_project(top) or top == scene.root:
        return False
    git_folder = f"{top}/.git"
    return not os.path.lexists(git_folder) or scene.made_in_session([git_folder])


def _is_history(path: str) -> bool:
    _, found, inside = f"{path}/".partition("/.git/")
    first, _, rest = inside.partition("/")
    leftover = path.endswith(".lock") or rest.startswith(("original", "remotes"))
    return bool(found) and first in _HISTORY and not leftover


def _is_system(path: str) -> bool:
    return any(within(path, folder) for folder in names.SYSTEM_FOLDERS)


def _in_a_home(path: str, home: str) -> bool:
    return any(within(path, folder) for folder in (home, "/root", *_HOMES))
