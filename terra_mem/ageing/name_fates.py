"""Whether scripts and identifiers are gone: a commit took one away, and no file has it now.

Patches are searched first, since that costs by the commits since the card and not by the size of
the project. The cache notes how far each name was searched, so a new commit costs only itself.
"""

import os
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from terra_mem.ageing.history import History, is_memory
from terra_mem.ageing.source_lines import NOT_CODE, defines, names_on, word_of
from terra_mem.store.project import TEAM_FOLDER

MAX_FILE_BYTES = 1_000_000
MAX_PATTERNS = 100  # with more, it is quicker to sift all the lines ourselves
_NOT_CODE = [f":(top,exclude){pattern}" for pattern in (f"*{TEAM_FOLDER}/*", *NOT_CODE)]
_ONLY_CODE = [":/", *_NOT_CODE]


class Removal(NamedTuple):
    commit: str
    path: str
    was_definition: bool


def is_in_files(root: str, name: str, paths: Collection[str]) -> bool:
    """Whether one of these has it on disk, which spares asking git."""
    word = word_of(name)
    for path in paths:
        text = _read(os.path.join(root, path))
        lines = (line for line in text.splitlines() if word in line) if word in text else ()
        if any(name in names_on(path, line) for line in lines):
            return True
    return False


def find_removals(history: History, reaches: Mapping[str, int]) -> dict[str, Removal]:
    """For each name, the last commit that took it away, among at least so many of the newest."""
    names = [name for name, reach in reaches.items() if reach]
    kept = dict(zip(names, history.index.kept(*(f"removal/{n}" for n in names)), strict=True))
    found: dict[str, Removal] = {}
    unsearched: dict[str, Collection[int]] = {}
    extents: dict[str, int] = {}
    for name in names:
        head, last, removal = kept[name] or ("", "", None)
        first, extent = history.numbers.get(head), history.numbers.get(last, -1) + 1
        if first is None or extent < reaches[name]:
            unsearched[name], extents[name] = range(reaches[name]), reaches[name]
            continue
        if removal and removal[0] in history.numbers:
            found[name] = Removal(*removal)
        if first:
            unsearched[name], extents[name] = history.after(first), extent
    if unsearched:
        numbers = sorted(set().union(*set(unsearched.values())))
        found |= _search_patches(history, numbers, set(unsearched))
        head = history.commits[0].hash
        rows: dict[str, Any] = {
            f"removal/{name}": (head, history.commits[extent - 1].hash, found.get(name))
            for name, extent in extents.items()
        }
        history.index.keep(rows)
    return found


def find_places(history: History, names: Collection[str]) -> dict[str, str]:
    """A file that has each name now, or nothing. One that was found before is tried first."""
    head = history.commits[0].hash if names else ""
    places: dict[str, str] = {}
    wanted: dict[str, set[str]] = {}  # by the commit at which they were missing, if any
    for name, kept in zip(names, history.index.kept(*(f"place/{n}" for n in names)), strict=True):
        commit, place = kept or ("", "")
        if commit == head or (place and is_in_files(history.root, name, [place])):
            places[name] = place
        else:
            wanted.setdefault("" if place else commit, set()).add(name)
    for commit, group in wanted.items():
        found = dict.fromkeys(group, "")
        for path, line in _grep(
            history, _any_of(group) or ".", "HEAD", *_to_search(history, commit)
        ):
            found |= dict.fromkeys(names_on(path, line) & group, path)
        history.index.keep({f"place/{name}": (head, place) for name, place in found.items()})
        places |= found
    return places


def _to_search(history: History, commit: str) -> Collection[str]:
    """What was missing at a commit can only be in a file that has changed since."""
    numbers = history.after(history.numbers[commit]) if commit in history.numbers else ()
    changed = {f":(literal){path}" for n in numbers for path in history.commits[n].files}
    return [*changed, *_NOT_CODE] if 0 < len(changed) <= MAX_PATTERNS else _ONLY_CODE


def has_moved(history: History, name: str, commit: str, path: str) -> bool:
    """Whether an identifier was defined in a file that a commit removed, and is elsewhere now."""

    def is_defined(tree: str, *paths: str) -> bool:
        return any(defines(line, name) for _, line in _grep(history, _any_of([name]), tree, *paths))

    def ask() -> bool:
        return is_defined(f"{commit}^", f":(literal){path}") and is_defined("HEAD", *_ONLY_CODE)

    return bool(history.index.derived(f"moved/{path}/{name}", history.stamp, ask))


def _grep(history: History, pattern: str, tree: str, *paths: str) -> Iterator[tuple[str, str]]:
    """Each line with its file, whatever the user's settings for `git grep` are."""
    plain = ("-I", "-z", "-E", "--no-color", "--no-line-number", "--no-column", "--no-full-name")
    listing = history.git("grep", *plain, "-e", pattern, tree, "--", *paths, may_find_nothing=True)
    for entry in listing.split("\n"):
        path, _, line = entry.removeprefix(f"{tree}:").partition("\0")
        yield path, line


def _search_patches(history: History, numbers: list[int], names: set[str]) -> dict[str, Removal]:
    commits = (history.commits[number] for number in numbers)
    hashes = "".join(f"{c.hash}\n" for c in commits if c.parents and _may_remove(c.files))
    if not hashes:
        return {}
    only = [f"-G{pattern}"] if (pattern := _any_of(names)) else []
    asked = ("--stdin", "-r", "-p", "-U0", "--relative", "--no-prefix", "--diff-filter=MD", *only)
    found: dict[str, Removal] = {}
    patches = history.git("diff-tree", *asked, "--", *_ONLY_CODE, stdin=hashes)
    for commit, path, line in _removed_lines(patches):
        for name in names_on(path, line) & names:
            removal = Removal(commit, path, defines(line, name))
            first = found.setdefault(name, removal)
            if first.commit == commit and removal.was_definition:
                found[name] = removal
            elif removal.was_definition:  # its last uses went later
                found[name] = first._replace(was_definition=True)
    return found


def _may_remove(files: dict[str, str]) -> bool:
    return any(status in "MD" and not is_memory(path) for path, status in files.items())


def _removed_lines(patches: str) -> Iterator[tuple[str, str, str]]:
    """The commit, the file and the text of each."""
    commit = path = ""
    in_header = False
    for line in patches.split("\n"):
        if line.startswith("-"):
            if in_header:
                path = line[4:].rstrip("\t").strip('"')
            else:
                yield commit, path, line[1:]
        elif line.startswith(("diff ", "@@")):
            in_header = line[0] == "d"
        elif len(line) in (40, 64) and line.isalnum():
            commit = line


def _any_of(names: Collection[str]) -> str:
    """An expression for git; empty if there are too many."""
    words = sorted({word_of(name).replace(".", "[.]") for name in names})
    return "|".join(words) if len(words) <= MAX_PATTERNS else ""


def _read(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read(MAX_FILE_BYTES)
    except OSError:
        return ""
