"""What a run depended on: the commit, its programs' versions, lock files and the files it names."""

import glob
import hashlib
import os
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any

from terra_mem.commands.invocation import Invocation, is_glob
from terra_mem.commands.parse import parse
from terra_mem.commands.tools import find_tool
from terra_mem.procedures.program_versions import program_version
from terra_mem.store.git import git
from terra_mem.store.procedures import Procedure, step_directory
from terra_mem.store.project import Project

MAX_FILES = 100
MAX_PROGRAMS = 12
HASHED_BYTES = 20_000_000
FOLDER = "folder"  # in place of a hash; git knows what changed inside

LOCK_FILES = """
    .nvmrc .python-version .terraform.lock.hcl .tool-versions Cargo.lock Chart.lock Gemfile.lock
    Package.resolved Pipfile.lock Podfile.lock bun.lock bun.lockb composer.lock conda-lock.yml
    deno.lock flake.lock go.sum gradle.lockfile mise.toml mix.lock npm-shrinkwrap.json
    package-lock.json packages.lock.json pdm.lock pixi.lock pnpm-lock.yaml poetry.lock pubspec.lock
    pylock.toml requirements.txt rust-toolchain.toml uv.lock yarn.lock
"""


def fingerprint(
    project: Project, procedure: Procedure, env: Mapping[str, str], *, versions: bool = True
) -> dict[str, Any]:
    """Fields of a run. With `versions`, well-known programs are started to ask for theirs."""
    calls = [
        call
        for part in procedure.parts
        if part.stage != "rollback"
        for call in parse(part.command, step_directory(project, part.step), env).invocations
        if not call.remote
    ]
    files = _file_hashes(project, calls)
    ignored = git(project.root, "check-ignore", "-z", "--stdin", stdin="\0".join(files), timeout=5)
    private = {name: files.pop(name) for name in ignored.stdout.split("\0") if name in files}
    return {
        "commit": git(
            project.root, "rev-parse", "-q", "--verify", "HEAD", timeout=5
        ).stdout.strip(),
        "programs": _program_versions(project, calls, env) if versions else {},
        "files": files,
        "ignored": {name: digest for name, digest in private.items() if digest != FOLDER},
    }


def _program_versions(
    project: Project, calls: list[Invocation], env: Mapping[str, str]
) -> dict[str, str]:
    places: dict[str, str] = {}
    for call in calls:
        # Behind `uv run` or `npx` the program may not be on PATH; lock files tell its version.
        names = [wrapper.split()[0] for wrapper in call.wrappers]
        for name in (*names, call.typed):
            if name and "/" not in name and "$" not in name:
                places.setdefault(name, call.cwd if os.path.isdir(call.cwd) else project.root)
    names = list(places)[:MAX_PROGRAMS]
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda name: program_version(name, places[name], env), names)
        return {name: version for name, version in zip(names, found, strict=True) if version}


def _file_hashes(project: Project, calls: list[Invocation]) -> dict[str, str]:
    folders = dict.fromkeys([project.root, *(call.cwd for call in calls if call.cwd)])
    paths = [os.path.join(folder, name) for folder in folders for name in LOCK_FILES.split()]
    written = {call.path(r.target) for call in calls for r in call.redirects if r.writes}
    paths += [path for call in calls for path in _named_paths(call) if path not in written]
    found: dict[str, str] = {}
    for path in dict.fromkeys(paths):
        if len(found) < MAX_FILES and (digest := _hash_file(project, path)):
            found[project.relative(path)] = digest
    return found


def _named_paths(call: Invocation) -> Iterator[str]:
    words = [call.typed] if "/" in call.typed else []
    words += [*call.args, *(redirect.target for redirect in call.redirects)]
    patterns = [word for word in words if is_glob(word) and "**" not in word]
    programs = {call.program, *(wrapper.split()[0] for wrapper in call.wrappers)}
    patterns += [name for program in sorted(programs) for name in find_tool(program).reads]
    for pattern in patterns if call.cwd else ():
        words += islice(glob.iglob(pattern, root_dir=call.cwd), MAX_FILES)
    words += [f"{module.replace('.', '/')}.py" for module in call.values("-m")]
    for word in words[: 10 * MAX_FILES]:
        # `--config=a.toml`, `@body.json`, `tests/test_a.py::test_b`
        for name in (word, word.rpartition("=")[2].lstrip("@").partition(":")[0]):
            if name and (path := call.path(name)):
                yield path


def _hash_file(project: Project, path: str) -> str:
    if not os.path.exists(path) or not path.startswith(project.root + os.sep):
        return ""
    if not os.path.realpath(path).startswith(project.root + os.sep):
        return ""
    if not os.path.isfile(path):
        return FOLDER if os.path.isdir(path) else ""
    try:
        with open(path, "rb") as file:
            status = os.fstat(file.fileno())
            facts = f"{status.st_size} {status.st_mode & 0o100}".encode()  # as git, only the x bit
            return hashlib.sha256(facts + file.read(HASHED_BYTES)).hexdigest()[:12]
    except OSError:
        return "unreadable"
