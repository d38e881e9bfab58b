"""What has become of the files that a card is about."""

import os
from collections.abc import Iterable
from itertools import islice

from terra_mem.ageing.age import Change, Fate
from terra_mem.ageing.history import ADDED, DELETED, MOVED_FROM, MOVED_TO, History
from terra_mem.ageing.since import Since
from terra_mem.ageing.subjects import Subject
from terra_mem.text.path_names import is_named, meant_by, without_root
from terra_mem.text.path_patterns import fits, fitting, plain_piece

MAX_FOLLOWED = 50  # of the files that one pattern or folder has lost
_SIMILARITY = "-M30%"
# Every package has one of these, so a new one is not the old one moved.
_COMMON_STEMS = ("__init__", "index", "main", "mod", "README", "package", "conftest", "utils")


def fate_of_files(since: Since, subject: Subject, exceptions: tuple[str, ...] = ()) -> Fate | None:
    """None if no such file is known to git. `exceptions` are the card's `!` patterns."""
    history, name = since.history, subject.name
    changed: Iterable[str]  # the last changed first
    if subject.kind == "path":
        name = without_root(name, history.root)
        changed, present = _named(since, name)
        is_watched = all(f"/{path}".endswith(f"/{name}") for path in present[:1])
    else:
        patterns, piece = (name, *exceptions), plain_piece(name)
        touched = history.touched.containing(piece)
        changed = (path for path in touched if since.has_changed(path) and fits(patterns, path))
        present = list(islice(fitting(patterns, history.files.containing(piece)), 2))
        is_watched = subject.kind == "patterns"
    if present:
        # A folder that is only mentioned, or that a rule guards, is expected to change.
        return Fate(_last_change(since, changed) if is_watched else None, tuple(present))
    if not (changed := list(islice(changed, MAX_FOLLOWED))):
        return None
    fates = [_follow(since, path) for path in changed]
    if living := [fate for fate in fates if not fate.is_gone]:
        return living[0]
    last = fates[0].change
    return Fate(last._replace(name=subject.name) if last and changed[1:] else last, tuple(changed))


def has_files(history: History, pattern: str) -> bool:
    return any(fitting((pattern,), history.files.containing(plain_piece(pattern))))


def new_name(history: History, number: int, path: str) -> str:
    """Where a file went in the commit that took it away; empty if nowhere."""
    commit = history.commits[number]
    if commit.files[path][0] == MOVED_TO:
        return commit.files[path][1:]

    def find_renames() -> dict[str, str]:
        # In the whole repository, since a file may move out of the project.
        asked = ("-r", "-z", "--no-commit-id", "--name-status", "--diff-filter=R", _SIMILARITY)
        words = history.git("diff-tree", *asked, commit.hash).split("\0")
        prefix = history.git("rev-parse", "--show-prefix").strip("\n") if words[1:] else ""
        names = [os.path.relpath(word or ".", prefix or ".") for word in words]
        return dict(zip(names[1::3], names[2::3], strict=True))

    renames: dict[str, str] = history.index.derived(f"renames/{commit.hash}", "", find_renames)
    return renames.get(path) or _namesake(history, number, path)


def _named(since: Since, name: str) -> tuple[list[str], list[str]]:
    """The files that a name in prose stood for: those that have changed, and those still there."""
    history, piece = since.history, name.strip("/")
    touched = (path for path in history.touched.containing(piece) if is_named(name, path))
    changed = {path: numbers for path in touched if (numbers := list(since.commits_of(path)))}
    present = [path for path in history.files.containing(piece) if is_named(name, path)]
    new = {
        p for p, ns in changed.items() if history.commits[ns[-1]].files[p][0] in (ADDED, MOVED_FROM)
    }
    known = {*present, *changed}
    meant = meant_by(name, known - new or known)
    return [path for path in changed if path in meant], [path for path in present if path in meant]


def _last_change(since: Since, changed: Iterable[str]) -> Change | None:
    """A file that has only come to be is what the card told of, and no change."""
    commits = since.history.commits
    for path in changed:
        numbers = list(since.commits_of(path))
        if numbers[1:] or commits[numbers[0]].files[path] != ADDED:
            return _change(since.history, "changed", path, numbers[0])
    return None


def _follow(since: Since, path: str) -> Fate:
    """Of a file that HEAD lacks."""
    history, name = since.history, path
    first = number = next(since.commits_of(path))
    while name not in history.blobs and not os.path.lexists(os.path.join(history.root, name)):
        ends = [
            n for n in history.touching.get(name, ()) if n <= number and _ends(history, n, name)
        ]
        if not ends:  # only a merge took it away, or it has left the project
            return Fate(None, ())
        number = ends[0]
        if not (moved := new_name(history, number, name)):
            if _is_ignored(history, name):
                return Fate(None, ())
            return Fate(_change(history, "removed", path, number), (path,))
        name, number = moved, number - 1
    renamed = _change(history, "renamed", path, first)._replace(new_name=name)
    return Fate(renamed if name != path else None, (name,))


def _ends(history: History, number: int, path: str) -> bool:
    return history.commits[number].files[path][0] in (DELETED, MOVED_TO)


def _namesake(history: History, number: int, path: str) -> str:
    """A file that git takes for another: rewritten as it moved, or made into a package."""
    stem = os.path.splitext(path)[0]
    added = [p for p, s in history.commits[number].files.items() if s == ADDED]
    same_place = (p for p in added if os.path.splitext(p)[0] == stem or p.startswith(f"{stem}/"))
    is_common = os.path.basename(stem) in _COMMON_STEMS
    same_name = (
        p for p in added if os.path.basename(p) == os.path.basename(path) and not is_common
    )
    return next(same_place, "") or next(same_name, "")


def _is_ignored(history: History, path: str) -> bool:
    """A file that is now generated, or each person's own, has only left git."""

    def ask() -> bool:
        return bool(history.git("check-ignore", "--stdin", "-z", stdin=path, may_find_nothing=True))

    return bool(history.index.derived(f"ignored/{path}", history.stamp, ask))


def _change(history: History, kind: str, name: str, number: int) -> Change:
    commit = history.commits[number]
    return Change(kind, name, commit.short_hash, commit.subject)
