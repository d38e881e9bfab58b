"""Find the instruction files of a project, and the part of the project that each speaks of."""

import os
import posixpath
import re
from typing import NamedTuple

from terra_mem.errors import BadFile
from terra_mem.reading.passages import Passage, split_passages
from terra_mem.reading.plain_rule import RuleFields
from terra_mem.store.files import read_text
from terra_mem.store.git import git
from terra_mem.text.markdown import conflict_line

# The group is the folder whose files it governs.
_INSTRUCTIONS = (
    r"(?i)((?:.*?/)??)(?:(?:\.claude/|\.gemini/)?(?:AGENTS|CLAUDE|GEMINI)(?:\.local|\.override)?\.md"
    r"|\.cursorrules|\.(?:cursor|claude)/rules/.+\.mdc?|\.github/copilot-instructions\.md"
    r"|\.github/instructions/.+\.instructions\.md)"
)
_SOMEONE_ELSES = r"(?:^|/)(?:node_modules|vendor|third[_-]party|\.venv|\.memory\w*|fixtures)/"
_EVERYTHING = {"*", "**", "**/*", "**/*.*", "*.*"}


class InstructionFile(NamedTuple):
    path: str  # from the project's root
    passages: list[Passage]
    folder: str  # "web/", or empty at the root
    globs: list[str]  # Cursor's `globs` or Copilot's `applyTo`
    is_on_request: bool  # Cursor applies it only when it is asked for

    def confine(self, rule: RuleFields) -> RuleFields | None:
        """The rule for the files that this one governs, or None if that cannot be said."""
        if not (self.folder or self.globs):
            return rule
        if own := rule.get("paths"):
            is_language = all(re.fullmatch(r"\*\.\w+", path) for path in own) and "matches" in rule
            patterns = self.globs if self.globs and is_language else own
        elif rule["when"] == "run":  # its `paths` are folders
            patterns = [re.sub(r"[^/]*(?:[*?[].*)?$", "", glob) for glob in self.globs] or [""]
        else:
            patterns = self.globs or [""]
        paths = list(dict.fromkeys(map(self._from_root, patterns)))
        return rule | {"paths": paths} if all(paths) and rule["when"] != "branch" else None

    def _from_root(self, pattern: str) -> str:
        if not self.folder or pattern.lstrip("/").startswith(self.folder):
            return pattern
        is_anchored = not pattern or "/" in pattern.rstrip("/")
        return f"/{self.folder}{'' if is_anchored else '**/'}{pattern.lstrip('/')}"


def project_files(root: str) -> list[str]:
    """What git does not ignore, and all at the root, such as CLAUDE.local.md. Shallowest first."""
    listed = git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    names = {*listed.stdout.split("\0"), *os.listdir(root)}
    if listed.returncode:
        for folder, folders, files in os.walk(root):
            folders[:] = [name for name in folders if not re.search(_SOMEONE_ELSES, f"{name}/")]
            names.update(os.path.relpath(os.path.join(folder, name), root) for name in files)
    own = (name for name in names if not re.search(_SOMEONE_ELSES, name))
    return sorted(own, key=lambda name: (name.count("/"), name))


def instruction_paths(root: str, files: list[str]) -> list[str]:
    named = (name for name in files if re.fullmatch(_INSTRUCTIONS, name))
    return [name for name in named if os.path.isfile(os.path.join(root, name))]


def read_instructions(root: str, path: str) -> InstructionFile:
    text = read_text(os.path.join(root, path))
    if line := conflict_line(text):
        raise BadFile(os.path.join(root, path), line, "unresolved merge conflict markers")
    header = re.match(r"(?s)\s*---[ \t]*\n(?:(?=[#\w]).*?\n)??---[ \t]*(?:\n|$)", text)
    keys = header[0] if header else ""
    body = "\n" * keys.count("\n") + text[len(keys) :]
    place = re.fullmatch(_INSTRUCTIONS, path)
    always = "".join(_values(keys, "alwaysApply")).lower()
    globs = [] if always == "true" else _values(keys, "globs|applyTo|paths")
    return InstructionFile(
        path,
        split_passages(body),
        place[1] if place else "",
        [] if _EVERYTHING.intersection(globs) else [posixpath.normpath(g) for g in globs],
        is_on_request=always == "false" and not globs,
    )


def _values(header: str, key: str) -> list[str]:
    """Not through YAML: Cursor writes `globs: *.ts,*.tsx`, which is none."""
    found = re.search(rf"(?im)^(?:{key}) *:(.*(?:\n\s*- .*)*)", header)
    said = re.sub(r"(?m)^\s*- | #.*", " ", found[1]) if found else ""
    values = []
    for item in re.findall(r"(?:\{[^{}]*\}|[^\s,\"'\[\]])+", said):
        start, choices, end = re.split(r"\{([^{}]*)\}|$", item, maxsplit=1)
        values += [f"{start}{choice.strip()}{end}" for choice in (choices or "").split(",")]
    return [value for value in values if value not in ("null", "~")]
