"""Which tools a project has of its own, as its files show."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from glob import glob

from terra_mem.tables import load_table

TABLE = "failures/lessons/lessons.toml"
_MAX_BYTES = 200_000


def finds_project_tools(launcher: str) -> bool:
    return any(launcher in row["names"] for row in load_table(TABLE)["launchers"])


def launcher_in(command: str) -> str:
    """The launcher of a project's tools that a command has, if any."""
    names = (name for row in load_table(TABLE)["launchers"] for name in row["names"])
    return max((name for name in names if f" {name} " in f" {command} "), key=len, default="")


def needing_launcher(root: str, launcher: str, programs: Iterable[str]) -> list[str]:
    """The programs that a launcher such as `uv run` would find, and the shell would not."""
    folders = os.environ.get("PATH", "").split(os.pathsep)
    missing = [
        program
        for program in programs
        if program[0].isalpha()
        and "/" not in program
        and not any(os.path.exists(os.path.join(folder, program)) for folder in folders)
    ]
    for row in load_table(TABLE)["launchers"] if missing else ():
        if launcher in row["names"]:
            declared = _read(root, row["files"])
            return [
                program
                for program in missing
                if os.path.exists(os.path.join(root, row["folder"], program))
                or _is_dependency(program, declared)
            ]
    return []


def fetches_a_stranger(root: str, launcher: str, program: str) -> bool:
    """Whether a launcher would download a tool of which the project shows no sign."""
    table = load_table(TABLE)
    if not any(f"{launcher} ".startswith(f"{name} ") for name in table["fetching"]["launchers"]):
        return False
    installed = [os.path.join(row["folder"], program) for row in table["launchers"]]
    settings = [f".{program}*", f"{program}*.*"]  # .eslintrc, vite.config.ts, tsconfig.json
    if any(glob(pattern, root_dir=root) for pattern in installed + settings):
        return False
    return not re.search(rf"\b{re.escape(program)}\b", _read(root, table["fetching"]["files"]))


def _is_dependency(program: str, text: str) -> bool:
    """As `"ruff>=0.5"`, `ruff = "^0.5"`, `"mocha": "^10"` or `gem "rspec"`."""
    name = re.escape(program)
    listed = rf"""(?<!= )(?<!: )["']{name}(?:[\[<>=~]|["'](?!\s*:))"""
    return bool(re.search(rf"""(?m){listed}|(?:"{name}":|^{name} =) *"[\^~*\d>]""", text))


def _read(root: str, patterns: list[str]) -> str:
    texts = []
    for name in (name for pattern in patterns for name in glob(pattern, root_dir=root)):
        with suppress(OSError), open(os.path.join(root, name), errors="replace") as file:
            texts.append(file.read(_MAX_BYTES))
    return "\n".join(texts)
