"""The rule that follows from a project's choice of package manager."""

from terra_mem.reading.plain_rule import RuleFields

LOCK_FILES = {
    "package-lock.json": "npm",
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "uv.lock": "uv",
    "poetry.lock": "poetry",
    "pdm.lock": "pdm",
    "Pipfile.lock": "pipenv",
}
# For each language, the subcommands with which a manager writes its own lock file.
_LOCKING = (
    {
        "npm": "install ci uninstall update",
        "pnpm": "install add remove update",
        "yarn": "install add remove upgrade",
        "bun": "install add remove update",
    },
    {
        "uv": "add remove lock sync",
        "poetry": "add remove lock install",
        "pdm": "add remove lock install",
        "pipenv": "install uninstall lock",
    },
)


def rivals_of(manager: str) -> dict[str, str]:
    group = next((group for group in _LOCKING if manager in group), {})
    return {other: words for other, words in group.items() if other != manager}


def rival_rules(manager: str, *, is_stated: bool = False) -> list[RuleFields]:
    """A rule against the other managers. Words go further than a lock file: to scripts, and pip."""
    rivals = rivals_of(manager)
    commands = [f"{other} {word}" for other, words in rivals.items() for word in words.split()]
    if is_stated and manager in _LOCKING[0]:
        commands += [f"{other} {word}" for other in rivals for word in ("run", "test")]
    elif is_stated and rivals:
        commands.append("pip install")
    allowed = r"\s(-g|--global)\b" if manager in _LOCKING[0] else rf"\b{manager} "
    rule = {"when": "run", "command": commands, "unless_matches": allowed}
    return [rule] if commands else []
