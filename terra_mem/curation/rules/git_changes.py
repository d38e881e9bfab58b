"""What git says has changed: commits, files and added lines. Paths are from the project's root."""

import codecs
import os
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from terra_mem.errors import NotFound, Refused
from terra_mem.store.file_change import FileChange, plain_text
from terra_mem.store.git import git
from terra_mem.text.words import one_line

GIT_SECONDS = 300
STAGED, ON_DISK = ":0", ""
# Whatever a person's settings and the repository's attributes say, the output has one form.
_DIFF = (
    *("diff", "--relative", "--find-renames", "--no-ext-diff", "--no-textconv", "--no-color"),
    *("--submodule=short", "--ignore-submodules=dirty"),
)
_PATCH = ("--text", "--unified=0", "--inter-hunk-context=0", "--no-prefix", "--diff-filter=d")
_SHALLOW = (
    "this clone is shallow; run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`"
)

Lines = list[tuple[int, str]]  # each with its number


class Commit(NamedTuple):
    id: str
    parent: str  # empty for the first
    at: float
    message: str

    @property
    def name(self) -> str:
        subject = one_line(self.message.partition("\n")[0], 60)
        return f'commit {self.id[:8]} ("{subject}")'


class ChangedFile(NamedTuple):
    """A rename is two of these: the old name is `removed`, and the new one is `moved`."""

    path: str
    new: bool = False
    removed: bool = False
    moved: bool = False
    added: Sequence[tuple[int, str]] = ()
    read: Callable[[], str] = str  # its whole text, after the change


def branch_point(root: str, ref: str) -> str:
    """Where HEAD left REF, so that what others have added to REF since is not held against it."""
    ask_git(root, "rev-parse", "--git-dir")
    if ref == "HEAD" and not has_commits(root):
        return empty_tree(root)
    found = git(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    if found.returncode:
        hint = "name a branch, tag or commit that has been fetched, such as origin/main"
        raise NotFound(f"git knows no commit {ref!r}: {_SHALLOW if _is_shallow(root) else hint}")
    base = git(root, "merge-base", found.stdout.strip(), "HEAD")
    if base.returncode:
        cause = _SHALLOW if _is_shallow(root) else "they have no commit in common"
        raise Refused(f"cannot compare HEAD with {ref!r}: {cause}")
    return base.stdout.strip()


def commits_since(root: str, base: str) -> list[Commit]:
    commits = _log(root, f"{base}..HEAD")
    if not all(commit.parent for commit in commits) and _is_shallow(root):
        raise Refused(f"some of the commits to check are missing: {_SHALLOW}")
    return commits


def recent_commits(root: str, count: int) -> list[Commit]:
    """The oldest commit of a shallow clone is left out: it seems to add every file."""
    commits = _log(root, f"--max-count={count}", "HEAD")
    return [commit for commit in commits if commit.parent] if _is_shallow(root) else commits


def files_of_commit(root: str, commit: Commit, *, with_lines: bool) -> list[ChangedFile]:
    return changed_files(root, commit.parent or empty_tree(root), commit.id, with_lines=with_lines)


def changed_files(root: str, old: str, new: str, *, with_lines: bool) -> list[ChangedFile]:
    """`new` is a commit, STAGED or ON_DISK. Without `with_lines`, no file's text is read."""
    sides = {STAGED: ("--cached", old), ON_DISK: (old,)}.get(new, (old, new))
    with tempfile.TemporaryDirectory(prefix="terra-mem-") as folder:
        # Through a file, since neither names nor lines need be UTF-8, and a lone CR ends no line.
        output = os.path.join(folder, "diff")
        added: dict[str, Lines] = {}
        if with_lines:
            ask_git(root, *_DIFF, *_PATCH, f"--output={output}", *sides, "--")
            with open(output, "rb") as file:
                added = _added_lines(file)
        ask_git(root, *_DIFF, "--name-status", "-z", f"--output={output}", *sides, "--")
        with open(output, "rb") as file:
            fields = iter(os.fsdecode(file.read()).split("\0")[:-1])
    files = []
    for status in fields:
        path, moved = next(fields), status.startswith("R")
        if moved or status == "D":
            files.append(ChangedFile(path, removed=True))
        if status != "D":
            path = next(fields) if moved else path
            is_new, read = moved or status == "A", partial(_text_at, root, new, path)
            files.append(ChangedFile(path, is_new, False, moved, added.get(path, []), read))
    return files


def untracked_files(root: str) -> list[ChangedFile]:
    listing = ("-c", "core.quotePath=true", "ls-files", "--others", "--exclude-standard")
    files = []
    for path in (_unquoted(name.encode()) for name in ask_git(root, *listing).splitlines()):
        read = partial(_text_at, root, ON_DISK, path)
        text = read()
        lines = text.removesuffix("\n").split("\n") if text and "\0" not in text else []
        files.append(ChangedFile(path, new=True, added=list(enumerate(lines, 1)), read=read))
    return files


def has_commits(root: str) -> bool:
    return git(root, "rev-parse", "--verify", "--quiet", "HEAD").returncode == 0


def is_merging(root: str) -> bool:
    return git(root, "rev-parse", "--verify", "--quiet", "MERGE_HEAD").returncode == 0


def empty_tree(root: str) -> str:
    return ask_git(root, "hash-object", "-t", "tree", "--stdin").strip()


def ask_git(root: str, *args: str) -> str:
    # `git commit -a` shows its hooks what it will take through an index of its own.
    done = git(root, *args, timeout=GIT_SECONDS, index_file=os.environ.get("GIT_INDEX_FILE", ""))
    if done.returncode:
        raise Refused(f"cannot ask git what has changed: {one_line(done.stderr, 400)}")
    return done.stdout


def _text_at(root: str, version: str, path: str) -> str:
    if version != ON_DISK:
        return plain_text(ask_git(root, "cat-file", "blob", f"{version}:./{path}"))
    full = os.path.join(root, path)
    return "" if os.path.islink(full) else FileChange(full).before


def _is_shallow(root: str) -> bool:
    return git(root, "rev-parse", "--is-shallow-repository").stdout.strip() == "true"


def _log(root: str, *which: str) -> list[Commit]:
    """Newest first. Merges are left out, as their messages and changes are not their author's."""
    if not has_commits(root):
        return []
    is_subfolder = ask_git(root, "rev-parse", "--show-prefix").strip()
    options = ("-z", "--no-merges", "--no-show-signature", "--encoding=UTF-8")
    paths = ("--", ".") if is_subfolder else ("--",)
    log = ask_git(root, "log", *options, "--format=%H%n%P%n%ct%n%B", *which, *paths)
    records = (record.split("\n", 3) for record in log.split("\0")[:-1])
    return [Commit(id_, parent, float(at), text.strip()) for id_, parent, at, text in records]


def _added_lines(patch: Iterable[bytes]) -> dict[str, Lines]:
    """As for an agent's edit, a line that only moved in its file or changed its ending is none."""
    added: dict[str, Lines] = {}
    removed: dict[str, Counter[str]] = {}
    path, number, in_header = "", 0, False
    for line in patch:
        if line.startswith(b"diff --"):
            in_header = True
        elif in_header and line.startswith(b"+++ "):
            path = _unquoted(line[4:].rstrip(b"\t\n"))
            added[path], removed[path] = [], Counter()
        elif hunk := re.match(rb"@@ \S+ \+(\d+)", line):
            number, in_header = int(hunk[1]), False
        elif not in_header and line.startswith(b"+"):
            added[path].append((number, _text_of(line)))
            number += 1
        elif not in_header and line.startswith(b"-"):
            removed[path][_text_of(line)] += 1
    return {path: _gained(lines, removed[path]) for path, lines in added.items()}


def _gained(added: Lines, removed: Counter[str]) -> Lines:
    gained = []
    for number, line in added:
        if "\0" in line:  # not text
            return []
        if removed[line]:
            removed[line] -= 1
        else:
            gained.append((number, line))
    return gained


def _text_of(line: bytes) -> str:
    return line[1:].decode(errors="replace").rstrip("\r\n").removeprefix("\ufeff")


def _unquoted(name: bytes) -> str:
    """Git writes a name with odd characters as a C string."""
    if name.startswith(b'"'):
        name = codecs.decode(name[1:-1], "unicode_escape").encode("latin-1")
    return os.fsdecode(name)
