"""Which scripts and identifiers a line of a project's files has."""

import os
import re

from terra_mem.ageing.history import is_memory

# A changelog, a comment or a lock file goes on naming what is gone.
NOT_CODE = ("*.md", "*.mdc", "*.mdx", "*.rst", "*.adoc", "*.lock", "*-lock.*", "*.map", "*.min.js")
_NOT_CODE = r"(?i)(?:^|/)(?:change(?:log|s)|history|news|readme)(?:\.txt)?$"
_COMMENTS = ("# ", "//", "/*", "* ", "-- ", "<!--")
_KEYWORDS = "def|class|function|func|fn|fun|const|let|var|val|type|interface|struct|enum|trait"
MAX_LINE_CHARS = 2000


def names_on(path: str, line: str) -> set[str]:
    """Its words, and the scripts that it defines, as `code_names.find_scripts` spells them."""
    if line.lstrip().startswith(_COMMENTS) or is_memory(path) or re.search(_NOT_CODE, path):
        return set()
    file, names = os.path.basename(path).lower(), set(re.findall(r"\w+", line))
    if file == "package.json":
        names.update(f"npm run {key}" for key in re.findall(r'"([^"]+)"\s*:', line))
    elif file.endswith(("makefile", ".mk")):
        rule = re.match(r"(\w[^:=#]*):(?!:?=)", line)
        names.update(f"make {target}" for target in (rule[1].split() if rule else ()))
    elif file.endswith(("justfile", ".just")):
        recipe = re.match(r"alias ([\w-]+)|@?([\w-]+)[^:]*:(?!=)", line)
        names.update([f"just {recipe[1] or recipe[2]}"] if recipe else ())
    return names


def word_of(name: str) -> str:
    """The text that a line with this script or identifier holds."""
    return name.rpartition(" ")[2]


def defines(line: str, name: str) -> bool:
    return bool(
        re.search(
            rf"\b(?:{_KEYWORDS})\s+(?:\([^)]*\)\s*)?{re.escape(name)}\b", line[:MAX_LINE_CHARS]
        )
        or re.match(rf"{re.escape(name)}\s*(?::[^=]+)?=", line)
    )
