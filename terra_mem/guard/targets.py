"""What would be lost with an argument: a path, a pattern, a variable or another command's list."""

import glob
import os
import re
from collections.abc import Iterable
from itertools import islice

from terra_mem.commands.invocation import (
    Invocation,
    Word,
    is_glob,
    is_unknown,
    producer_of,
    with_text,
)
from terra_mem.commands.predicted_output import predict_output
from terra_mem.commands.windows import wsl_path
from terra_mem.guard import file_names
from terra_mem.guard.environment import CommandEnvironment, is_temporary, parent_folders, real_path
from terra_mem.guard.find_expression import FindExpression, try_regex_search
from terra_mem.guard.loss import (
    critical_path_loss,
    moved_in_loss,
    path_loss,
    remote_path_loss,
    resolve_path,
)
from terra_mem.guard.rulebook import RuleHit, built_in_rules
from terra_mem.store.project import is_within

_MAX_MATCHES = 500
_PASSES_ON = ("sort", "uniq", "head", "tail", "tr", "cat", "tee", "grep", "egrep")
_KNOW_THEIR_CACHE = ("go", "npm", "yarn", "pip", "uv", "brew", "poetry", "composer")
_SEARCHES = ("grep", "egrep", "rg", "ag")


def worst_hit(hits: Iterable[RuleHit | None]) -> RuleHit | None:
    """The first block, or else the first hit."""
    first = None
    for hit in filter(None, hits):
        if built_in_rules()[hit.rule].verdict == "block":
            return hit
        first = first or hit
    return first


def target_loss(
    word: str,
    call: Invocation,
    command_env: CommandEnvironment,
    *,
    recursive: bool,
    by_pattern: bool = False,
) -> RuleHit | None:
    if not word or call.remote.startswith("new container"):
        return None
    word = with_text(word, wsl_path(word))
    if is_unknown(word):
        return _unknown_loss(word, call, command_env, recursive)
    path = call.path(word)
    if call.remote:
        return remote_path_loss(path or word, call.remote, wholesale=recursive or is_glob(word))
    if path is None:
        harmless = file_names.is_build_output(word) or not (recursive or is_glob(word))
        return None if harmless else RuleHit("fs.unresolved", f"{word} in an unknown directory")
    if is_glob(word):
        return _glob_loss(path, command_env, recursive) or moved_in_loss(
            resolve_path(path), command_env
        )
    path = resolve_path(path, follow=word.endswith(("/", "/.")))
    if not recursive and os.path.isdir(path) and not os.path.islink(path):
        return None  # it would refuse
    return path_loss(path, command_env, by_pattern=by_pattern)


def find_command_loss(
    call: Invocation,
    command_env: CommandEnvironment,
    *,
    recursive: bool,
    filters: tuple[Invocation, ...] = (),
) -> RuleHit | None:
    search = FindExpression(call)
    return worst_hit(
        _root_loss(root, search, call, command_env, recursive, filters) for root in search.roots
    )


def _glob_loss(pattern: str, command_env: CommandEnvironment, recursive: bool) -> RuleHit | None:
    fixed = re.split(r"[*?\[(]", pattern)[0]
    folder, rest = os.path.dirname(fixed), pattern[len(os.path.dirname(fixed)) :].lstrip("/")
    folder = real_path(folder)
    everything = not rest.strip("*/.[!^]?") or rest.startswith("!(")
    if everything and recursive and not _is_temporary_root(folder):
        critical_hit = critical_path_loss(folder, command_env)
        if critical_hit and not (rest.startswith(".") and command_env.in_project(folder)):
            return critical_hit
    if not (
        command_env.in_project(folder)
        or command_env.is_scratch(folder)
        or _is_temporary_root(folder)
    ):
        return path_loss(os.path.join(folder, rest), command_env) or _glob_matches_loss(
            folder, rest, command_env, recursive
        )
    return _glob_matches_loss(
        folder, "*" if everything and "(" in rest else rest, command_env, recursive
    )


def _glob_matches_loss(
    folder: str, pattern: str, command_env: CommandEnvironment, recursive: bool
) -> RuleHit | None:
    if pattern.startswith("**/") and "/" not in pattern[3:] and command_env.in_project(folder):
        search = Invocation("find", (folder, "-name", pattern[3:]))  # git knows the tree already
        return find_command_loss(search, command_env, recursive=recursive)
    found = islice(glob.iglob(os.path.join(glob.escape(folder), pattern)), _MAX_MATCHES)
    paths = sorted(resolve_path(path.rstrip("/")) for path in found)
    return worst_hit(
        path_loss(path, command_env, by_pattern=True)
        for path in paths
        if recursive or not os.path.isdir(path)
    )


def _unknown_loss(
    word: str, call: Invocation, command_env: CommandEnvironment, recursive: bool
) -> RuleHit | None:
    source = producer_of(word)
    start = min((word.index(mark) for mark in ("$", "`", "{", "%") if mark in word), default=0)
    if source and re.fullmatch(r"(\./)?(\$\(.*\)|`.*`|[^/]*)/?", word, re.DOTALL):
        return (
            _listed_loss(source, command_env, recursive)
            if not file_names.is_build_output(word)
            else None
        )
    if re.fullmatch(r"(\$\w+|\$\{\w+\})/\*?", word) and recursive:
        return RuleHit("fs.empty-variable", word)
    if re.match(r"\$\{?\w*(TE?MP|CACHE)\w*\}?/\w", word) and ".." not in word:
        return None  # $RUNNER_TEMP/x
    ending = word.rstrip("/*").rpartition("/")[2]
    if "$" not in ending and file_names.is_build_output(ending):
        return None
    known = call.path(str(word[:start]) + "x") if start else None
    if known and ".." not in word[start:]:
        if call.remote:
            return remote_path_loss(known, call.remote, wholesale=recursive)
        named = not word[:start].endswith("/")
        if hit := path_loss(resolve_path(known), command_env):
            return hit._replace(detail=word)
        if named or not command_env.in_project(resolve_path(known)):
            return None
        if not path_loss(real_path(os.path.dirname(known)), command_env):
            return None
    many = recursive or is_glob(word) or call.via == "xargs"
    return RuleHit("fs.unresolved", word) if many else None


def _listed_loss(
    source: Invocation, command_env: CommandEnvironment, recursive: bool
) -> RuleHit | None:
    """The loss of whatever a command, or the pipeline that it ends, lists."""
    filters: tuple[Invocation, ...] = ()
    while source.program in _PASSES_ON and source.piped_from and not source.has_flag("-l"):
        if "grep" in source.program:
            filters += (source,)
        source = source.piped_from
    if (printed := predict_output(source, {})) and not is_unknown(printed):
        listed = printed.replace("\0", " ").split()[:_MAX_MATCHES]
        kept = (word for word in listed if _passes_filters(word, filters))
        return worst_hit(
            target_loss(word, source, command_env, recursive=recursive) for word in kept
        )
    if source.program in _KNOW_THEIR_CACHE and "cache" in " ".join(source.args).lower():
        return None
    if search := as_find(source):
        return find_command_loss(search, command_env, recursive=recursive, filters=filters)
    if source.program == "git" and {"ls-files", "ls-tree"} & set(source.args):
        if source.has_flag("-o", "--others"):
            return None if source.has_flag("-i", "--ignored") else RuleHit("git.clean")
        if source.has_flag("-d", "--deleted"):
            return None
        tests = [part for spec in source.positionals()[1:] for part in ("-o", "-path", f"*{spec}*")]
        search = source._replace(args=(".", "-type", "f", "(", *(tests[1:] or ["-true"]), ")"))
        return find_command_loss(search, command_env, recursive=False, filters=filters)
    return RuleHit("fs.unresolved", f"whatever `{source.text}` prints")


def as_find(source: Invocation) -> Invocation | None:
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
    search: FindExpression,
    call: Invocation,
    command_env: CommandEnvironment,
    recursive: bool,
    filters: tuple[Invocation, ...],
) -> RuleHit | None:
    path = call.path(root)
    if is_glob(root) and path and not call.remote and command_env.in_project(real_path(path)):
        matches = islice(glob.iglob(path), _MAX_MATCHES)
        return worst_hit(
            _root_loss(m, search, call, command_env, recursive, filters) for m in matches
        )
    base = real_path(path) if path and not call.remote else None
    if base and not search.filtered and (hit := moved_in_loss(base, command_env)):
        return hit
    checkout = command_env.checkout(base) if base and command_env.in_project(base) else None
    if base is None or checkout is None or "/.git/" in f"{base}/":
        return _unlisted_loss(root, search, call, command_env)
    listed = [*checkout.tracked, *checkout.untracked, *checkout.ignored]
    known = dict.fromkeys(parent_folders(listed, checkout.top), True)
    known |= dict.fromkeys(listed, False) | {p: os.path.isdir(p) for p in checkout.ignored}
    known[f"{checkout.top}/.git"] = True
    chosen = search.select(root, base, {p: kind for p, kind in known.items() if is_within(p, base)})
    kept = [
        path
        for path in chosen
        if (recursive or not known[path]) and _passes_filters(path[len(base) + 1 :], filters)
    ]
    if checkout.failed:
        return RuleHit("fs.unresolved", f"git gave no answer about {root}")
    kept.sort(key=lambda path: path not in checkout.tracked and not known[path])
    return worst_hit(path_loss(path, command_env, by_pattern=True) for path in kept[:_MAX_MATCHES])


def _unlisted_loss(
    root: str, search: FindExpression, call: Invocation, command_env: CommandEnvironment
) -> RuleHit | None:
    """Where git cannot list the files, the tests and the starting point decide."""
    if search.only_empty or (search.names and all(map(file_names.is_cache, search.names))):
        return None
    if search.filtered and _is_temporary_root(call.path(root) or ""):
        return None
    path = call.path(root)
    ours = not call.remote and (path is None or command_env.in_project(real_path(path)))
    if (
        ours
        and search.names
        and all(file_names.is_build_output(n) or n.endswith(".lock") for n in search.names)
    ):
        return None
    folder = with_text(root, root if is_unknown(root) or is_glob(root) else f"{root}/")
    if not search.filtered and _is_temporary_root(path or ""):
        folder = Word(f"{path}/*", glob=True)
    return target_loss(folder, call, command_env, recursive=True)


def _passes_filters(shown: str, filters: tuple[Invocation, ...]) -> bool:
    for grep in filters:
        patterns = grep.values("-e") or grep.positionals()[:1]
        found = try_regex_search("|".join(patterns), shown)
        if found is not None and found == grep.has_flag("-v", "--invert-match"):
            return False
    return True


def _is_temporary_root(folder: str) -> bool:
    return is_temporary(f"{folder}/x") and not is_temporary(folder)
