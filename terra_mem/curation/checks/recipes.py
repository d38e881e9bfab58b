"""Read a Makefile or a justfile as text. Asking the tool itself would run parts of it."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from terra_mem.curation.checks.project_files import NotACheck, ProjectFiles

MAKEFILES = "GNUmakefile makefile Makefile"
JUSTFILES = "justfile Justfile JUSTFILE .justfile"
MAX_EXPANSIONS = 500
MAX_VALUES = 10
MAX_LINE_CHARS = 20_000

_UNKNOWN = "$UNKNOWN"
_DOLLAR, _OPEN, _CLOSE = "\x01", "\x02", "\x03"  # the shell's, while make's own are expanded
_MAKE_VARIABLE = r"(?:(?:export|override)\s+)*([\w.-]+)\s*(\?|\+|!|:{1,3})?=\s*(.*)"
_MAKE_RULE = r"([^\s:=#][^:=#]*?)\s*::?([^=;#]*)(?:;(.*)|#.*)?"
_JUST_VARIABLE = r"(?:export\s+)?([\w-]+)\s*:=\s*(.*)"
_JUST_RECIPE = r"""@?([A-Za-z_][\w-]*)((?:\s+(?:"[^"]*"|'[^']*'|[^\s:'"])++)*)\s*:(?!=)([^#]*).*"""
_JUST_PARAMETER = r"""([*+]?)\$?([\w-]+)(?:=("[^"]*"|'[^']*'|\S+))?"""
_QUOTED = r"""(?:"([^"]*)"|'([^']*)')\s*(?:#.*)?"""


@dataclass
class Recipe:
    needs: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    parameters: dict[str, str | None] = field(default_factory=dict)  # with their defaults
    attributes: str = ""


class Makefile:
    def __init__(self, files: ProjectFiles, path: str) -> None:
        self.recipes: dict[str, Recipe] = defaultdict(Recipe)
        # A variable that is set under a condition has several possible values.
        self._values: dict[str, list[str]] = {"MAKE": ["make"], "CURDIR": [os.path.dirname(path)]}
        self._files, self._read = files, {path}
        self._parse(path, os.path.dirname(path))

    def scripts(self, target: str, given: dict[str, str]) -> list[str]:
        """Each line that a target may run, with `make` for each target that it needs."""
        if target not in self.recipes:
            raise NotACheck
        recipe, found = self.recipes[target], []
        settings = " ".join(f"'{name}={value}'" for name, value in given.items())
        for choice in range(max(map(len, self._values.values()))):
            values = {name: each[: choice + 1][-1] for name, each in self._values.items()} | given
            needs = _expand(" ".join(recipe.needs), values).replace("|", " ").split()
            found += [f"make {need} {settings}" for need in needs if need in self.recipes]
            found += [_shell_line(_expand(line, values | {"@": target})) for line in recipe.lines]
        return list(dict.fromkeys(found))

    def _parse(self, path: str, folder: str) -> None:
        current: list[Recipe] = []
        conditions = 0
        text = re.sub(
            r"(?ms)^define\s+(\S+).*?^endef\b", rf"\1 = ${_UNKNOWN}", self._files.text(path)
        )
        for line in _joined_lines(text):
            word = line.split()[0]
            if line.startswith("\t") and current:
                for recipe in current:
                    recipe.lines.append(line.strip())
            elif word in ("ifeq", "ifneq", "ifdef", "ifndef", "endif"):
                conditions += -1 if word == "endif" else 1
            elif word in ("include", "-include", "sinclude"):
                for included in self._files.find(folder, self._now(line).split(None, 1)[-1]):
                    if included not in self._read:
                        self._read.add(included)
                        self._parse(included, folder)
            elif word in ("$(info", "$(warning", "$(error"):
                continue
            elif found := re.fullmatch(_MAKE_VARIABLE, line.strip()):
                self._assign(found[1], found[2], found[3].partition("#")[0].strip(), conditions > 0)
            elif found := re.fullmatch(_MAKE_RULE, line.strip()):
                current = [self.recipes[name] for name in self._now(found[1]).split()]
                for recipe in current:
                    recipe.needs.append(found[2])
                    recipe.lines += [found[3].strip()] if found[3] else []
            elif found := re.fullmatch(rf"[^:=#]+:\s*{_MAKE_VARIABLE}", line.strip()):
                self._assign(found[1], found[2], found[3], conditional=True)  # for one target

    def _assign(self, name: str, how: str | None, value: str, conditional: bool) -> None:
        before = self._values.get(name, [])
        if how == "?" and before and not conditional:
            return
        if how == "!":
            value = f"$(shell {value})"
        last = "".join(before[-1:])
        value = f"{last} {value}" if how == "+" else value.replace(f"$({name})", last)
        others = (before or ([] if how == "?" else [""])) if conditional else []
        self._values[name] = [*others[:MAX_VALUES], value[:MAX_LINE_CHARS]]

    def _now(self, text: str) -> str:
        try:
            return _expand(text, {name: each[-1] for name, each in self._values.items()})
        except NotACheck:
            return _UNKNOWN


class Justfile:
    def __init__(self, files: ProjectFiles, path: str) -> None:
        self.recipes: dict[str, Recipe] = {}
        self._values: dict[str, str] = {}
        current, attributes = Recipe(), ""
        for line in _joined_lines(files.text(path)):
            if line[0] in " \t":
                current.lines.append(line.strip())
            elif line[0] == "[":
                attributes += line
            elif found := re.fullmatch(_JUST_VARIABLE, line):
                self._values[found[1]], current = _just_value(found[2]), Recipe()
            elif found := re.fullmatch(_JUST_RECIPE, line):
                # One name may have a recipe for each system.
                current = self.recipes.setdefault(found[1], Recipe())
                current.attributes, attributes = current.attributes + attributes, ""
                current.needs += re.findall(r"\([^)]*\)|[\w:-]+", found[3])
                for many, name, default in re.findall(_JUST_PARAMETER, found[2]):
                    unset = "" if many == "*" else None
                    current.parameters[name] = _just_value(default) if default else unset

    def scripts(self, name: str, arguments: list[str]) -> list[str]:
        recipe = self.recipes.get(name)
        if not recipe or re.search(r"\b(confirm|working-directory)\b", recipe.attributes):
            raise NotACheck
        given = dict(zip(recipe.parameters, arguments, strict=False))
        if given:  # the last parameter may take all that is left
            given[list(given)[-1]] = " ".join(arguments[len(given) - 1 :])
        values = self._values | recipe.parameters | given
        if None in values.values():
            raise NotACheck

        def fill(found: re.Match[str]) -> str:
            if re.search(r"""["']-""", value := values.get(found[1].strip(), found[1]) or ""):
                raise NotACheck  # an expression that may yield a flag
            return value if found[1].strip() in values else _UNKNOWN

        lines = [re.sub(r"\{\{(.*?)\}\}", fill, line) for line in recipe.lines]
        found = [f"just {need.strip('()')}" for need in recipe.needs]
        if not lines or not lines[0].startswith("#!"):
            return [*found, *map(_shell_line, lines)]
        if not re.search(r"\b(ba|z)?sh\b", lines[0]):
            raise NotACheck
        return [*found, "\n".join(lines)]


def _joined_lines(text: str) -> Iterator[str]:
    lines = re.sub(r"\\\n[ \t]*", " ", text).split("\n")
    return (line[:MAX_LINE_CHARS].rstrip() for line in lines if line.strip())


def _shell_line(line: str) -> str:
    """Without the marks at its start, of which `-` hides a failure."""
    command = line.lstrip("@+- \t")
    return f"{command} || true" if "-" in line[: len(line) - len(command)] else command


def _just_value(text: str) -> str:
    if found := re.fullmatch(_QUOTED, text):
        return found[1] or found[2] or ""
    return text if re.search(r"""["']-""", text) else _UNKNOWN


def _expand(text: str, values: dict[str, str]) -> str:
    """Make's variables, the innermost first. `$(shell X)` becomes the shell's `$(X)`."""
    for _ in range(MAX_EXPANSIONS):
        text = text.replace("$$", _DOLLAR)
        found = re.search(r"\$\(((?:[^$()]|\([^$()]*\))*)\)|\$\{([^${}]*)\}|\$([^({])", text)
        if not found:
            return text.translate(str.maketrans(_DOLLAR + _OPEN + _CLOSE, "$()"))
        name = found[1] or found[2] or found[3] or ""
        if name.startswith("shell "):
            value = f"{_DOLLAR}{_OPEN}{name.removeprefix('shell ')}{_CLOSE}"
        elif name.startswith(("info ", "warning ")):
            value = ""
        elif re.search(r"[, ]-", name):  # a function that may yield a flag
            break
        else:
            value = values.get(name, "" if name.isidentifier() else f"${_UNKNOWN}")
        if len(text := text[: found.start()] + value + text[found.end() :]) > MAX_LINE_CHARS:
            break
    raise NotACheck
