"""`check`."""

import os

import click

from terra_mem.cli.output import json_option, print_json, print_line, print_note
from terra_mem.commands.git_root import find_git_root
from terra_mem.store.project import require_project
from terra_mem.team import check as checking
from terra_mem.text.redaction import redact
from terra_mem.text.words import one_line, pluralise


@click.command()
@json_option
@click.pass_context
def check(ctx: click.Context, as_json: bool) -> None:
    """Validate every file, scan for secrets and vet the procedures. Runs nothing.

    \b
    Example:
      terra-mem check
    """
    project = require_project(os.getcwd())
    problems, warnings = checking.check_project(project)
    found = [
        (level, item)
        for level, items in (("error", problems), ("warning", warnings))
        for item in items
    ]
    if as_json:
        print_json(
            [
                {
                    "level": level,
                    "file": project.relative(item.path),
                    "line": item.line,
                    "cause": redact(item.cause),
                }
                for level, item in found
            ]
        )
    for level, item in [] if as_json else found:
        cause = one_line(redact(item.cause), 1000)  # a cause can quote the line that it is about
        label = "warning: " if level == "warning" else ""
        print_line(f"{one_line(project.relative(item.path), 1000)}:{item.line}: {label}{cause}")
        if os.environ.get("GITHUB_ACTIONS") == "true":
            path = os.path.relpath(item.path, find_git_root(project.root) or project.root)
            print_line(
                f"::{level} file={_escape_for_github(path, ':,')},line={item.line}"
                f"::{_escape_for_github(cause)}"
            )
    print_note(f"{pluralise(len(problems), 'problem')}, {pluralise(len(warnings), 'warning')}")
    ctx.exit(1 if problems else 0)


def _escape_for_github(text: str, also: str = "") -> str:
    """As GitHub's workflow commands need it."""
    return "".join(f"%{ord(c):02X}" if c in f"%\r\n{also}" else c for c in text)
