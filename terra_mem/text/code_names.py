"""The files, scripts and identifiers that prose names. Whether they exist is not asked here."""

import re
from functools import lru_cache

MAX_CHARS = 20_000  # of a text that are read

_WITHOUT_EXTENSION = {
    *("Makefile", "Dockerfile", "Containerfile", "Justfile", "justfile", "Gemfile", "Rakefile"),
    *("Procfile", "Jenkinsfile", "Vagrantfile", "Pipfile", "Caddyfile", "CODEOWNERS"),
}
# Some web frameworks name folders `(shop)` and `[id]`.
_PATH_LIKE = r"(?:[\w.@~$+*/-]|(?<=/)\([\w-]+\)(?=/)|(?<=/)\[{1,2}[\w.-]+\]{1,2})++"
_FILE_NAME = r"(?!e\.g$|i\.e$)[^.]+(?:\.[^.]+)*\.[a-z][a-z0-9]{0,7}|\.[a-z][\w.-]+|Dockerfile\.\w+"
_SCRIPT = (
    r"(?<![\w-])(?:(make|just)|npm|pnpm|yarn|bun)"
    r"(?: (?:-C|--filter|-F|--prefix|-w|workspace) \S+| -\S+){0,3}(?: run(?:-script)?)?"
    r" (\w(?:[\w:./-]{0,80}\w)?)"
)
_NO_SCRIPTS = {
    *("sure", "it", "a", "an", "the", "this", "that", "them", "and", "or", "is", "to", "for"),
    *("in", "as", "not", "instead", "one", "no", "any", "of", "with", "on", "run", "add", "i"),
}
# snake_case, camelCase or PascalCase, a call, or a word that is set as code.
_IDENTIFIER = r"\b(?:\w*[^\W_]_\w+|_\w+|\w*[a-z0-9][A-Z]\w*|\w+(?=\((?!s\)))|(?<=`)\w+(?=`))"
_NO_IDENTIFIER = r"\S*/\S*::|[\w-]+\.(?:py|[cm]?[jt]sx?|go|rs|rb|sh|md|json|ya?ml|toml)\b"
_MIN_IDENTIFIER, _MAX_NAME = 4, 200


def find_paths(text: str) -> list[str]:
    """Names that may be files or folders, as written. A folder keeps its closing slash."""
    words = " ".join(_unusual_words(text))
    found = (token.strip("*").rstrip(".") for token in re.findall(_PATH_LIKE, words))
    names = (re.sub(r"^(?:\.\.?/)+", "", name) for name in found if _is_path(name))
    return list(dict.fromkeys(filter(None, names)))


def find_scripts(text: str) -> list[str]:
    """Each as its usual command: `make seed`, `just seed`, or `npm run seed` for any runner."""
    text = text[:MAX_CHARS]
    if not any(runner in text for runner in ("make", "just", "npm", "yarn", "bun")):
        return []
    found = re.findall(_SCRIPT, text)
    named = (f"{tool or 'npm run'} {name}" for tool, name in found if name not in _NO_SCRIPTS)
    return list(dict.fromkeys(named))


def find_identifiers(text: str) -> list[str]:
    """Words that look like code. The parts of a path are none."""
    words = " ".join(word for word in _unusual_words(text) if "/" not in word or "::" in word)
    found = re.findall(f"{_NO_IDENTIFIER}|({_IDENTIFIER})", words)
    return list(dict.fromkeys(n for n in found if len(n) >= _MIN_IDENTIFIER and not n[0].isdigit()))


@lru_cache(maxsize=16)  # a text is asked for each sort of name in turn
def _unusual_words(text: str) -> list[str]:
    """Those that are not plain English, an address, or too long to be a name."""
    words = (w for w in text[:MAX_CHARS].split() if not (w.isalpha() and w.islower()))
    return [word for word in words if len(word) <= _MAX_NAME and "://" not in word]


def _is_path(name: str) -> bool:
    if "*" in name or name.startswith(("~", "$")) or not name.strip("./"):
        return False
    return "/" in name or name in _WITHOUT_EXTENSION or bool(re.fullmatch(_FILE_NAME, name))
