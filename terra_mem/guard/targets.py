"""What would be lost with an argument: a path, a pattern, a variable or another command's list."""

import glob
import os
import re
from collections.abc import Iterable
from itertools import islice

from terra_mem.guard import names
from terra_mem.guard.find_expression import Find, found_by
from terra_mem.guard.loss import landmark_at, loss_of, remote_loss, resolved
from terra_mem.guard.rulebook import Hit, built_in
from terra_mem.guard.scene import Scene, folders_of, is_temporary
from terra_mem.shell.invocation import Invocation, Word, is_glob, is_unknown, rewritten, source_of
from terra_mem.shell.outputs import output_of
from terra_mem.store.project import within

_MAX_MATCHES = 500
_PASSES_ON = ("sort", "uniq", "head", "tail", "tr", "cat", "tee", "grep", "egrep")
_KNOW_THEIR_CACHE = ("go", "npm", "yarn", "pip", "uv", "brew", "poetry", "composer")
_SEARCHES = ("grep", "egrep", "rg", "ag")


def worst(hits: Iterable[Hit | None]) -> Hit | None:
    """The first block, or else the first hit."""
    first = None
    for hit in filter(None, hits):
        if built_in()[hit.rule].verdict == "block":
            return hit
        first = first or hit
    return first


def target_loss(
    word: str, call: Invocation, scene: Scene, *, recursive: bool, sweeping: bool = False
) -> Hit | None:
    if not word or call.remote.startswith("new container"):
        return None
    if is_unknown(word):
        return _unknown_loss(word, call, scene, recursive)
    path = call.path(word)
    if call.remote:
        return remote_loss(path or word, call.remote, wholesale=recursive or is_glob(word))
    if path is None:
        harmless = names.is_output(word) or not (recursive or is_glob(word))
        return None if harmless else Hit("fs.unresolved", f"{word} in an unknown directory")
    if is_glob(word):
        return _pattern_loss(path, scene, recursive)
    path = resolved(path, follow=word.endswith(("/", "/.")))
    if not recursive and os.path.isdir(path) and not os.path.islink(path):
        return None  # it would refuse
    return loss_of(path, scene, sweeping=sweeping)


def find_loss(
    call: Invocation, scene: Scene, *, recursive: bool, filters: tuple[Invocation, ...] = ()
) -> Hit | None:
    search = Find(call)
    return worst(_root_loss(root, search, call, scene, recursive, filters) for root in search.roots)


def _pattern_loss(pattern: str, scene: Scene, recursive: bool) -> Hit | None:
    fixed = re.split(r"[*?\[(]", pattern)[0]
    folder, rest = os.path.dirname(fixed), pattern[len(os.path.dirname(fixed)) :].lstrip("/")
    folder = os.path.realpath(folder)
    everything = not rest.strip("*/.[!^]?") or rest.startswith("!(")
    if everything and recursive and not _is_temporary_root(folder):
        landmark = landmark_at(folder, scene)
        if landmark and not (rest.startswith(".") and scene.in_project(folder)):
            return landmark
    if not (scene.in_project(folder) or scene.is_scratch(folder) or _is_temporary_root(folder)):
        return loss_of(os.path.join(folder, rest), scene) or _matches_loss(
            folder, rest, scene, recursive
        )
    return _matches_loss(folder, "*" if everything and "(" in rest else rest, scene, recursive)


def _matches_loss(folder: str, pattern: str, scene: Scene, recursive: bool) -> Hit | None:
    if pattern.startswith("**/") and "/" not in pattern[3:] and scene.in_project(folder):
        search = Invocation("find", (folder, "-name", pattern[3:]))  # git knows the tree already
        return find_loss(search, scene, recursive=recursive)
    found = islice(glob.iglob(os.path.join(glob.escape(folder), pattern)), _MAX_MATCHES)
    paths = sorted(resolved(path.rstrip("/")) for path in found)
    return worst(
        loss_of(path, scene, sweeping=True)
        for path in paths
        if recursive or not os.path.isdir(path)
    )


def _unknown_loss(word: str, call: Invocation, scene: Scene, recursive: bool) -> Hit | None:
    source = source_of(word)
    start = min((word.index(mark) for mark in ("$", "`", "{", "%") if mark in word), default=0)
    if source and re.fullmatch(r"(\./)?(\$\(.*\)|`.*`|[^/]*)/?", word, re.DOTALL):
        return _listed_loss(source, scene, recursive) if not names.is_output(word) else None
    if re.fullmatch(r"(\$\w+|\$\{\w+\})/\*?", word) and recursive:
        return Hit("fs.empty-variable", word)
    if re.match(r"\$\{?\w*(TE?MP|CACHE)\w*\}?/\w", word) and ".." not in word:
        return None  # $RUNNER_TEMP/x
    ending = word.rstrip("/*").rpartition("/")[2]
    if "$" not in ending and names.is_output(ending):
        return None
    known = call.path(str(word[:start]) + "x") if start else None
    if known and ".." not in word[start:]:
        if call.remote:
            return remote_loss(known, call.remote, wholesale=recursive)
        named = not word[:start].endswith("/")
        if hit := loss_of(resolved(known), scene):
            return hit._replace(detail=word)
        if named or not scene.in_project(resolved(known)):
            return None
        if not loss_of(os.path.realpath(os.path.dirname(known)), scene):
            return None
    many = recursive or is_glob(word) or call.via == "xargs"
    return Hit("fs.unresolved", word) if many else None


def _listed_loss(source: Invocation, scene: Scene, recursive: bool) -> Hit | None:
    """The loss of whatever a command, or the pipeline that it ends, lists."""
    filters: tuple[Invocation, ...] = ()
    while source.program in _PASSES_ON and source.piped_from and not source.has_flag("-l"):
        filters += (source,) * ("grep" in source.program)
        source = source.piped_from
    if (printed := output_of(source, {})) and not is_unknown(printed):
        listed = printed.replace("\0", " ").split()[:_MAX_MATCHES]
        kept = (word for word in listed if _passes(word, filters))
        return worst(target_loss(word, source, scene, recursive=recursive) for word in kept)
    if source.program in _KNOW_THEIR_CACHE and "cache" in " ".join(source.args).lower():
        return None
    if search := _as_find(source):
        return find_loss(search, scene, recursive=recursive, filters=filters)
    if source.program == "git" and {"ls-files", "ls-tree"} & set(source.args):
        if source.has_flag("-o", "--others"):
            return None if source.has_flag("-i", "--ignored") else Hit("git.clean")
        if source.has_flag("-d", "--deleted"):
            return None
        tests = [part for spec in source.positionals()[1:] for part in ("-o", "-path", f"*{spec}*")]
        search = source._replace(args=(".", "-type", "f", "(", *(tests[1:] or ["-true"]), ")"))
        return find_loss(search, scene, recursive=False, filters=filters)
    return Hit("fs.unresolved", f"whatever `{source.text}` prints")


def _as_find(source: Invocation) -> Invocation | None:
    """The find command that lists the same files, or more."""
    if source.program in ("find", "gfind"):
        return source
    args: list[str]
    if source.program == "ls":
        roots = source.positionals() or ["."]
        itself = source.has_flag("-d") or any(map(is_glob, roots))
        args = [*roots, *(["-maxdepth", "0"] if itself else ["-mindepth", "1", "-maxdepth", "1"])]
        args += [] if source.has_flag("-a", "-A") or itself else ["!", "-name", ".*"]
    elif source.program in _SEARCHES and source.has_flag("-l", "-L", "--files-with-matches"):
        args = [*(source.positionals()[1:] or ["."]), "-type", "f"]
        args += [part for name in source.values("--include", "-g")[:1] for part in ("-name", name)]
    elif source.program in ("fd", "fdfind"):
        ends = [source.args.index(a) for a in source.args if a.lower().startswith(("-x", "--exec"))]
        own = source._replace(args=source.args[: min(ends, default=None)])
        pattern, *roots = own.positionals(("-e", "--extension", "-t", "--type", "-d", "-E")) or [
            "."
        ]
        test = (
            ["-name", pattern]
            if own.has_flag("-g", "--glob")
            else ["-regex", f".*{pattern.lstrip('^')}.*"]
        )
        args = [*(roots or ["."]), "-mindepth", "1", *test]
        args += [
            part for end in own.values("-e", "--extension")[:1] for part in ("-name", f"*.{end}")
        ]
    else:
        return None
    return source._replace(args=tuple(args))


def _root_loss(
    root: str,
    search: Find,
    call: Invocation,
    scene: Scene,
    recursive: bool,
    filters: tuple[Invocation, ...],
) -> Hit | None:
    path = call.path(root)
    if is_glob(root) and path and not call.remote and scene.in_project(os.path.realpath(path)):
        matches = islice(glob.iglob(path), _MAX_MATCHES)
        return worst(_root_loss(m, search, call, scene, recursive, filters) for m in matches)
    base = os.path.realpath(path) if path and not call.remote else None
    checkout = scene.checkout(base) if base and scene.in_project(base) else None
    if base is None or checkout is None or "/.git/" in f"{base}/":
        return _unlisted_loss(root, search, call, scene)
    listed = [*checkout.tracked, *checkout.untracked, *checkout.ignored]
    known = dict.fromkeys(folders_of(listed, checkout.top), True)
    known |= dict.fromkeys(listed, False) | {p: os.path.isdir(p) for p in checkout.ignored}
    known[f"{checkout.top}/.git"] = True
    chosen = search.select(root, base, {p: kind for p, kind in known.items() if within(p, base)})
    kept = [
        path
        for path in chosen
        if (recursive or not known[path]) and _passes(path[len(base) + 1 :], filters)
    ]
    if checkout.failed:
        return Hit("fs.unresolved", f"git gave no answer about {root}")
    kept.sort(key=lambda path: path not in checkout.tracked and not known[path])
    return worst(loss_of(path, scene, sweeping=True) for path in kept[:_MAX_MATCHES])


def _unlisted_loss(root: str, search: Find, call: Invocation, scene: Scene) -> Hit | None:
    """Where git cannot list the files, the tests and the starting point decide."""
    if search.only_empty or (search.names and all(map(names.is_cache, search.names))):
        return None
    if search.filtered and _is_temporary_root(call.path(root) or ""):
        return None
    path = call.path(root)
    ours = not call.remote and (path is None or scene.in_project(os.path.realpath(path)))
    if (
        ours
        and search.names
        and all(names.is_output(n) or n.endswith(".lock") for n in search.names)
    ):
        return None
    folder = rewritten(root, root if is_unknown(root) or is_glob(root) else f"{root}/")
    if not search.filtered and _is_temporary_root(path or ""):
        folder = Word(f"{path}/*", glob=True)
    return target_loss(folder, call, scene, recursive=True)


def _passes(shown: str, filters: tuple[Invocation, ...]) -> bool:
    for grep in filters:
        patterns = grep.values("-e") or grep.positionals()[:1]
        found = found_by("|".join(patterns), shown)
        if found is not None and found == grep.has_flag("-v", "--invert-match"):
            return False
    return True


def _is_temporary_root(folder: str) -> bool:
    return is_temporary(f"{folder}/x") and not is_temporary(folder)
