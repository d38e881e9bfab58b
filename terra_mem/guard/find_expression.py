"""Which of some known paths a `find` command would act on."""

import os
import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from itertools import takewhile

from terra_mem.commands.invocation import Invocation

# True, False, or None for a test such as -mtime that is not worked out.
FindPredicate = Callable[["FindEntry"], bool | None]

_NAMES = ("-name", "-iname")
_PATHS = ("-path", "-ipath", "-wholename", "-iwholename")
_RUNS = ("-exec", "-execdir", "-ok", "-okdir")
_ACTS = ("-delete", "-print", "-print0")
_SETTINGS = ("-depth", "-xdev", "-mount", "-follow", "-daystart", "-true", "-ls", "-noleaf")
_WITHOUT_VALUE = ("-readable", "-writable", "-executable", "-nouser", "-nogroup")
_MAX_TERMS = 200


class FindEntry:
    def __init__(self, shown: str, path: str, is_folder: bool) -> None:
        self.shown, self.path, self.is_folder = shown, path, is_folder
        self.acted = self.pruned = False

    def act(self) -> bool:
        self.acted = True
        return True

    def prune(self) -> bool:
        self.pruned = True
        return True


class FindExpression:
    def __init__(self, call: Invocation) -> None:
        args = [arg for arg in call.args if arg not in ("-H", "-L", "-P", "-E", "-x", "--")]
        roots = list(takewhile(lambda arg: not arg.startswith(("-", "(", "!")), args))
        self.roots = roots or ["."]
        self.names: list[str] = []  # the patterns that a name or path should match
        self.filtered = self.only_empty = False
        self._depths = {"-mindepth": 0, "-maxdepth": 1 << 30}
        self._terms = args[len(roots) :][:_MAX_TERMS][::-1]
        self._acts = any(term in _ACTS + _RUNS for term in self._terms)
        self._negated = False
        self._test = self._parse_or()

    def select(self, root: str, base: str, paths: dict[str, bool]) -> list[str]:
        """`base` is where `root` points; `paths` tells of each whether it is a folder."""
        chosen, pruned = [], "\0"
        for path in sorted(paths, key=lambda path: path.split("/")):
            inside = path[len(base) :]
            if path.startswith(pruned) or not (
                self._depths["-mindepth"] <= inside.count("/") <= self._depths["-maxdepth"]
            ):
                continue
            visit = FindEntry(root.rstrip("/") + inside, path, paths[path])
            result = self._test(visit)
            if visit.acted or (not self._acts and result is not False):
                chosen.append(path)
            if visit.pruned:
                pruned = path + "/"
        return chosen

    def _parse_or(self) -> FindPredicate:
        tests = [self._parse_and()]
        while self._terms and self._terms[-1] in ("-o", "-or", ","):
            self._terms.pop()
            tests.append(self._parse_and())
        return lambda visit: _short_circuit(True, tests, visit)

    def _parse_and(self) -> FindPredicate:
        tests = []
        while self._terms and self._terms[-1] not in ("-o", "-or", ",", ")"):
            tests.append(self._parse_term())
        return lambda visit: _short_circuit(False, tests, visit)

    def _parse_term(self) -> FindPredicate:
        term = self._next()
        if term in ("!", "-not"):
            self._negated = not self._negated
            inner = self._parse_term()
            self._negated = not self._negated
            return lambda visit: None if (result := inner(visit)) is None else not result
        if term == "(":
            group = self._parse_or()
            self._next()
            return group
        if term in _RUNS:
            while self._next() not in (";", "+", ""):
                pass
        if term in _ACTS + _RUNS or term == "-prune":
            return FindEntry.prune if term == "-prune" else FindEntry.act
        if term in ("-a", "-and", *_SETTINGS):
            return lambda _: True
        if term in self._depths:
            depth = self._next()
            self._depths[term] = int(depth) if depth[:9].isdecimal() else self._depths[term]
            return lambda _: True
        return self._condition(term)

    def _condition(self, term: str) -> FindPredicate:
        value = "" if term in ("-empty", *_WITHOUT_VALUE) else self._next()
        if term in ("-type", "-xtype"):
            return lambda visit: ("d" if visit.is_folder else "f") in value
        self.filtered |= not self._negated and value != "*"
        if term == "-empty" or (term, value) == ("-size", "0"):
            self.only_empty |= not self._negated
            return lambda _: False  # nothing is lost with an empty file
        if term in _NAMES + _PATHS:
            self.names += [] if self._negated else [value]
            fold = str.lower if term.startswith("-i") else str
            part = os.path.basename if term in _NAMES else str
            return lambda visit: fnmatchcase(fold(part(visit.shown)), fold(value))
        if term in ("-regex", "-iregex"):
            return lambda visit: try_regex_search(f"^(?:{value})$", visit.shown)
        return lambda _: None

    def _next(self) -> str:
        return self._terms.pop() if self._terms else ""


def try_regex_search(pattern: str, text: str) -> bool | None:
    """A basic or extended regular expression. None for one that is invalid or could run long."""
    pattern = re.sub(r"\\([|()])", r"\1", pattern)
    if len(re.findall(r"[*+{]", pattern)) > 3 or re.search(r"\)[*+{]|\[\[|\[:", pattern):
        return None
    try:
        return re.search(pattern, text) is not None
    except re.error:
        return None


def _short_circuit(decisive: bool, tests: list[FindPredicate], visit: FindEntry) -> bool | None:
    unsure = False
    for test in tests:
        result = test(visit)
        if result is decisive:
            return decisive
        unsure |= result is None
    return None if unsure else not decisive
