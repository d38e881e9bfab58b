"""`check`."""

import json
import os
from collections import Counter

import click

from terra_mem.cli.output import json_option, print_json, print_line, print_note
from terra_mem.commands.git_root import find_git_root
from terra_mem.memory.memory import Memory
from terra_mem.store.project import Project, require_project
from terra_mem.team import check as checking
from terra_mem.team.check_since import RuleFinding, check_since
from terra_mem.text.redaction import redact
from terra_mem.text.words import one_line, pluralise

_LABELS = {"error": "", "warning": "warning: ", "not_checked": "not checked: "}


@click.command()
@click.option(
    "--since", metavar="REF", help="Also hold the commits and changes since REF against the rules."
)
@click.option("--staged", is_flag=True, help="Leave out what is not staged; REF defaults to HEAD.")
@click.option("--allow", multiple=True, metavar="ID", help="Only warn of this rule's breaches.")
@json_option
@click.pass_context
def check(
    ctx: click.Context, since: str | None, staged: bool, allow: tuple[str, ...], as_json: bool
) -> None:
    """Validate every file, scan for secrets and vet the procedures. Runs nothing.

    \b
    Example:
      terra-mem check
      terra-mem check --since origin/main
    """
    ref = "HEAD" if staged and since is None else since
    if allow and ref is None:
        raise click.UsageError("--allow needs --since or --staged")
    project = require_project(os.getcwd())
    problems, warnings = checking.check_project(project)
    found = [RuleFinding("error", problem) for problem in problems]
    found += [RuleFinding("warning", warning) for warning in warnings]
    if ref is not None:
        found += check_since(Memory(project).refresh(), ref, staged=staged, allowed=allow)
    if as_json:
        print_json([finding.as_json(project) for finding in found])
    else:
        for finding in found:
            _print_finding(project, finding)
    counts = Counter(finding.level for finding in found)
    totals = [pluralise(counts["error"], "problem"), pluralise(counts["warning"], "warning")]
    if counts["not_checked"]:
        totals.append(f"{pluralise(counts['not_checked'], 'rule')} not checked")
    print_note(", ".join(totals))
    ctx.exit(1 if counts["error"] else 0)


def _print_finding(project: Project, finding: RuleFinding) -> None:
    level, place = finding.level, finding.place
    cause = one_line(redact(place.cause), 1000)  # a cause can quote the line that it is about
    name = project.relative(place.path)
    # A name that starts with `::` would be a command to GitHub.
    name = name if name.isprintable() and not name.lstrip().startswith("::") else json.dumps(name)
    print_line(f"{name}:{place.line}: {_LABELS[level]}{cause}")
    if os.environ.get("GITHUB_ACTIONS") == "true" and level != "not_checked":
        path = os.path.relpath(place.path, find_git_root(project.root) or project.root)
        print_line(
            f"::{level} file={_escape_for_github(path, ':,')},line={place.line}"
            f"::{_escape_for_github(cause)}"
        )


def _escape_for_github(text: str, also: str = "") -> str:
    """As GitHub's workflow commands need it."""
    return "".join(f"%{ord(c):02X}" if c in f"%\r\n{also}" else c for c in text)
