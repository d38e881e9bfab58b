"""Which paths a command writes over, as far as its words and the disk tell."""

import glob
import os
import re
from itertools import islice

from terra_mem.commands.command_patterns import matches_pattern
from terra_mem.commands.invocation import Invocation, is_glob, is_unknown, with_text
from terra_mem.commands.tools import common_options, find_tool
from terra_mem.guard.environment import CommandEnvironment, ask_program
from terra_mem.guard.known_names import KNOWN

MAX_PATHS = 400
RSYNC_VALUED = (
    "-e --rsh --exclude --include -f --filter --exclude-from --include-from --files-from "
    "--chmod --chown --port --bwlimit --rsync-path --log-file --link-dest --timeout"
)
_MAX_FOLLOWED = 200  # commands of one line; a hook that runs out of time stops nothing
_INTO = ("-t", "--target-directory")
_COREUTILS = ("cp", "mv", "install", "ln")


def truncated_paths(call: Invocation) -> list[str]:
    """What is emptied as the command starts, before it has read anything."""
    targets = [redirect.target for redirect in call.redirects if redirect.overwrites]
    if call.program == "tee" and not call.has_flag("-a", "--append"):
        targets += call.positionals()
    return targets


def listed_paths(table: str, call: Invocation) -> list[str]:
    """The paths that a table of `known_names.toml` finds in a command."""
    call = call._replace(args=tuple(arg for arg in call.args if arg != "--"))
    found: list[str] = []
    for pattern, places in KNOWN[table].items():
        if matches_pattern(pattern, call):
            named, _, default = places.partition("else ")
            words = [word for place in named.split() for word in _words_at(place, call)]
            found += words or default.split()
    return found[:MAX_PATHS]


def copies(call: Invocation, command_env: CommandEnvironment) -> list[tuple[str, str]]:
    """Each source of a copy or move, with the path that it will have."""
    if len(command_env.earlier) > _MAX_FOLLOWED:
        return []
    pattern = next((p for p in KNOWN["copies"]["commands"] if matches_pattern(p, call)), None)
    if pattern is None:
        return []
    valued = RSYNC_VALUED.split() if call.program == "rsync" else [*common_options()]
    into = call.value(*_INTO) if call.program in _COREUTILS else None
    subcommands = sum(term[0] not in "-!" for term in pattern.split()[1:])
    sources = call.positionals([*valued, *(_INTO if into else ())])[subcommands:]
    destination = into or (sources.pop() if len(sources) > 1 else "")
    path = call.path(destination)
    if not destination or path is None or is_glob(destination):
        return []
    is_folder = command_env.is_folder(path) or destination.endswith("/")
    if not is_folder or (call.program in _COREUTILS and call.has_flag("-T")):
        return [(source, path) for word in sources[-1:] for source in expanded(word, call)]
    pairs = []
    for source in (source for word in sources[:MAX_PATHS] for source in expanded(word, call)):
        pours = call.program not in ("scp", *_COREUTILS) and source.endswith("/")
        name = "" if pours else os.path.basename(source.rstrip("/").rpartition(":")[2])
        pairs.append((source, with_text(source, os.path.normpath(f"{path}/{name}"))))
    return pairs[:MAX_PATHS]


def copied_over(source: str, target: str, call: Invocation) -> list[str]:
    """The files that one copy replaces. A folder stands for any that it may hold."""
    path = call.path(source)
    if path and os.path.isdir(path):
        if call.program in ("mv", "ln"):
            return []
        inside = (f"{folder}/{name}" for folder, _, names in os.walk(path) for name in names)
        return [target + file[len(path) :] for file in islice(inside, 5 * MAX_PATHS)]
    if is_glob(source) and path and os.path.isdir(os.path.dirname(path)):
        return [target] if not is_glob(target) and os.path.isfile(target) else []
    return [] if is_unknown(target) else expanded(target, call)


def unpacked_paths(call: Invocation, command_env: CommandEnvironment) -> list[str]:
    """What tar or unzip would write. A folder stands for an archive that cannot be listed."""
    if call.program == "unzip" and call.has_flag("-o") and not call.has_flag("-l", "-p", "-t"):
        folder, operands = call.value("-d"), call.positionals(("-d", "-P"))
        archive, members, lister = "".join(operands[:1]), operands[1:], ["unzip", "-Z1"]
    elif call.program == "tar" and call.args:
        call = call._replace(args=("-" * (call.args[0][:1] != "-") + call.args[0], *call.args[1:]))
        if not call.has_flag("-x", "--extract", "--get") or call.has_flag("-O", "--to-stdout"):
            return []
        folder, archive = call.value("-C", "--directory"), call.value("-f", "--file") or ""
        valued = ("-C", "--directory", "-f", "--file", "--strip-components", "--exclude")
        members, lister = call.positionals(valued), ["tar", "-tf"]
    else:
        return []
    if (top := call.path(folder or ".")) is None or not os.path.isdir(top):
        return []
    strip = call.value("--strip-components", "--strip") or "0"
    path = call.path(archive) or ""
    makers = (c for c in command_env.earlier if archive in (c.value("-o"), *truncated_paths(c)))
    maker = next(makers, call.piped_from)
    if members:
        names = members
    elif os.path.isfile(path) and (listing := ask_program(*lister, path)):
        names = [name for name in listing.splitlines() if not name.endswith("/")]
    elif maker and maker.program == "git" and "archive" in maker.args:
        specs = maker.positionals(("--format", "-o", *find_tool("git").options))[2:]
        names = [] if maker.has_flag("--prefix") else specs or ["."]
    else:
        # Most archives bring a folder of their own, unless the command says otherwise.
        spreads = call.program == "unzip" or call.has_flag("--overwrite") or top != call.cwd
        return [top] if spreads or strip != "0" else []
    depth = int(strip) if strip[:9].isdecimal() else 0
    kept = filter(None, ("/".join(name.split("/")[depth:]) for name in names[: 25 * MAX_PATHS]))
    return [f"{top}/{name}" for name in kept]


def expanded(word: str, call: Invocation) -> list[str]:
    """The paths that a pattern matches, or else the word itself."""
    path = call.path(word) if is_glob(word) else None
    return (sorted(islice(glob.iglob(path), MAX_PATHS)) if path else []) or [word]


def _words_at(place: str, call: Invocation) -> list[str]:
    operands = call.positionals(KNOWN["copies"]["valued"])
    if place.startswith("-"):
        return call.values(place)
    if place == "urls":
        urls = (re.sub(r"[?#].*", "", word) for word in operands if "://" in word)
        return [url.rpartition("/")[2] for url in urls if not url.endswith("/")]
    if place.endswith("="):
        return [with_text(arg, arg[len(place) :]) for arg in call.args if arg.startswith(place)]
    first = int(place.rstrip("+")) - 1
    return operands[first:] if place.endswith("+") else operands[first : first + 1]
