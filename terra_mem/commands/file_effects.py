"""The files that a plain shell command says it will write or remove. Scripts say nothing."""

import glob
import os
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from terra_mem.commands.invocation import Invocation, is_glob
from terra_mem.commands.predicted_output import predict_output
from terra_mem.commands.tools import find_tool

MAX_FILES = 2000  # of one pattern or folder
_REMOVING = ("rm", "unlink", "rmdir", "shred", "trash")
_INTO = ("-t", "--target-directory")
_SUBSTITUTION = r"s([/|#@,:!])((?:\\.|(?!\1)[^\\])*+)\1((?:\\.|(?!\1)[^\\])*+)\1"
_INSERTION = r"(?ms)^(?:\d+|\$|/(?:\\.|[^/\\\n])*+/) ?[aic](?:\\\n?| *)(.+)"


class FileEffect(NamedTuple):
    path: str  # absolute; a folder's ends in a slash
    removed: bool = False
    rewrite: Callable[[str], str] | None = None  # the new text from the old, if the line tells
    copy_of: str = ""


def file_effects(call: Invocation, *, on_disk: bool) -> Iterator[FileEffect]:
    """`call.cwd` is absolute, or unknown. Only `on_disk` are patterns and folders opened."""

    def paths(words: list[str]) -> list[str]:
        return [path for word in words for path in named_paths(word, call, on_disk=on_disk)]

    for redirect in call.redirects:
        if redirect.writes:
            output = None if redirect.operator.startswith("2") else predict_output(call, {})
            rewrite = _writing(output, appends=not redirect.overwrites)
            yield from (FileEffect(path, rewrite=rewrite) for path in paths([redirect.target]))
    program = find_tool(call.program).name
    if program == "tee":
        rewrite = _writing(call.stdin, appends=call.has_flag("-a", "--append"))
        yield from (FileEffect(path, rewrite=rewrite) for path in paths(call.positionals()))
    elif program == "touch":
        touched = paths(call.positionals(("-d", "-t", "-r", "--date", "--reference")))
        yield from (FileEffect(path, rewrite=str) for path in touched)
    elif program in ("sed", "gsed", "perl") and _edits_in_place(call):
        script, files = _script_and_files(call)
        yield from (FileEffect(p, rewrite=lambda old: _edited(script, old)) for p in paths(files))
    elif program in _REMOVING:
        is_deep = call.has_flag("-r", "-R", "--recursive") or program == "rmdir"
        for path in paths(call.positionals()):
            yield from _removal(path, on_disk, may_be_folder=is_deep)
    elif program in ("cp", "mv"):
        into = call.value(*_INTO)
        sources = call.positionals((*_INTO, "-S", "--suffix"))
        target = into or (sources.pop() if len(sources) > 1 else "")
        for source in paths(sources) if program == "mv" and target else ():
            yield from _removal(source, on_disk, may_be_folder=False)
        if target and (folder := call.path(target)):
            is_folder = bool(into or sources[1:]) or target.endswith("/")
            is_folder |= on_disk and os.path.isdir(folder) and not call.has_flag("-T")
            for word in sources:
                for source in paths([word]) or [""]:
                    name = "" if word.endswith("/.") else os.path.basename(source or word)
                    path = os.path.normpath(f"{folder}/{name}") if is_folder else folder
                    yield from _copy(source, path, on_disk)


def named_paths(word: str, call: Invocation, *, on_disk: bool) -> list[str]:
    """What a pattern matches, or else the word itself; nothing if the line does not tell."""
    if not word or (path := call.path(word)) is None:
        return []
    matched = islice(glob.iglob(path), MAX_FILES) if on_disk and is_glob(word) else ()
    return sorted(matched) or [path]


def _files_under(folder: str) -> Iterator[str]:
    """Level by level, so that one large folder does not hide those beside it."""
    pending = [folder]
    for current in islice(pending, MAX_FILES):
        _, folders, names = next(os.walk(current), ("", [], []))
        pending += [f"{current}/{name}" for name in folders if name != ".git"]
        yield from (f"{current}/{name}" for name in names)


def _is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def _removal(path: str, on_disk: bool, *, may_be_folder: bool) -> Iterator[FileEffect]:
    if on_disk and _is_folder(path):
        removed = [path + "/", *islice(_files_under(path), MAX_FILES)]
    elif may_be_folder and not (on_disk and os.path.lexists(path)):
        removed = [path + "/"]  # a pattern for a file fits this too
    else:
        removed = [path]
    return (FileEffect(name, removed=True) for name in removed)


def _copy(source: str, target: str, on_disk: bool) -> Iterator[FileEffect]:
    files = _files_under(source) if on_disk and _is_folder(source) else [source]
    for file in islice(files, MAX_FILES):
        yield FileEffect(target + file[len(source) :], copy_of=file)


def _writing(text: str | None, *, appends: bool) -> Callable[[str], str] | None:
    if text is None:
        return None
    return lambda old: old + text if appends else text


def _edits_in_place(call: Invocation) -> bool:
    return any(re.match(r"-[nErsuzpl0-9]*i|--in-place", arg) for arg in call.args)


def _script_and_files(call: Invocation) -> tuple[str, list[str]]:
    options = ("-e", "--expression", "-f", "--file")
    words = [word for word in call.positionals(options) if word]  # BSD's `-i ''`
    scripts = call.values(*options)
    return ("\n".join(scripts), words) if scripts else ("".join(words[:1]), words[1:])


def _edited(script: str, text: str) -> str:
    """Close to what sed would leave. What replaces a real pattern counts as a line of its own."""
    script, added = script[:5000], []
    for _, old, new in re.findall(_SUBSTITUTION, script):
        old, new = (re.sub(r"\\(\W)", r"\1", side.replace("\\n", "\n")) for side in (old, new))
        if old and old in text and text.count(old) * len(new) < 1_000_000:
            text = text.replace(old, new.replace("&", old))
        else:
            added.append(new)
    added += re.findall(_INSERTION, script)
    return "\n".join([text.removesuffix("\n"), *added])
