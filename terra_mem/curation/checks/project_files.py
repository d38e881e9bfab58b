"""Read a project's own task and settings files, each once, and keep what was wrong with them."""

import glob
import json
import os
import re
import tomllib
from collections.abc import Callable
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from terra_mem.errors import BadFile
from terra_mem.store import jsonc
from terra_mem.store.files import Json, read_text
from terra_mem.store.project import is_within


class NotACheck(Exception):
    """A command does more than judge the code, or we cannot tell what it does."""


class ProjectFiles:
    """Paths are absolute. A missing or bad file reads as an empty one."""

    def __init__(self, root: str) -> None:
        self.root = os.path.realpath(root)
        self.problems: dict[str, BadFile] = {}
        self._texts: dict[str, str] = {}
        self._parsed: dict[str, Json] = {}

    def has(self, path: str) -> bool:
        return os.path.isfile(path) and is_within(os.path.realpath(path), self.root)

    def find(self, folder: str, patterns: str) -> list[str]:
        """The files that fit these patterns, which have spaces between them."""
        names = (
            name
            for pattern in patterns.split()
            for name in sorted(glob.glob(pattern, root_dir=folder))
        )
        paths = (os.path.normpath(os.path.join(folder, name)) for name in names)
        return [path for path in dict.fromkeys(paths) if self.has(path)]

    def first(self, folder: str, patterns: str) -> str:
        return next(iter(self.find(folder, patterns)), "")

    def nearest(self, folder: str, patterns: str) -> str:
        """In this folder or one above it, within the project."""
        while is_within(folder, self.root):
            if (path := self.first(folder, patterns)) or folder == self.root:
                return path
            folder = os.path.dirname(folder)
        return ""

    def name(self, path: str) -> str:
        return os.path.relpath(path, self.root)

    def text(self, path: str) -> str:
        if path not in self._texts:
            try:
                self._texts[path] = read_text(path) if self.has(path) else ""
            except BadFile as problem:
                self.problems[path], self._texts[path] = problem, ""
        return self._texts[path]

    def json(self, path: str) -> Json:
        return self._load(path, jsonc.load, "JSON")

    def toml(self, path: str) -> Json:
        return self._load(path, tomllib.loads, "TOML")

    def yaml(self, path: str) -> Json:
        return self._load(path, YAML(typ="base", pure=True).load, "YAML")

    def _load(self, path: str, parse: Callable[[str], Any], language: str) -> Json:
        if path not in self._parsed:
            self._parsed[path] = {}
            try:
                self._parsed[path] = table(parse(self.text(path)))
            except (ValueError, YAMLError, RecursionError) as error:
                self.problems[path] = BadFile(path, _line_of(error), _cause_of(error, language))
        return self._parsed[path]


def table(value: Any, *keys: str) -> Json:
    """What lies under these keys, if it is a table."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def items(value: Any) -> list[Any]:
    """A list, where one item may stand for a list of itself."""
    return value if isinstance(value, list) else [] if value in (None, "") else [value]


def texts(value: Any) -> list[str]:
    return [item for item in items(value) if isinstance(item, str)]


def _line_of(error: Exception) -> int:
    if mark := getattr(error, "problem_mark", None):
        return int(mark.line) + 1
    found = re.search(r"line (\d+)", str(error))
    return int(found[1]) if found else 1


def _cause_of(error: Exception, language: str) -> str:
    said = error.msg if isinstance(error, json.JSONDecodeError) else getattr(error, "problem", "")
    return f"not valid {language}: {said or error}"
