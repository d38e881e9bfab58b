"""`check`."""

import os

import click

from terra_mem.cli.output import json_option, print_json, remark, say
from terra_mem.matching.redaction import redact
from terra_mem.matching.words import counted, one_line
from terra_mem.store.project import git_top, require_project
from terra_mem.team import check as checking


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
    problems, warnings = checking.check(project)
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
        say(f"{one_line(project.relative(item.path), 1000)}:{item.line}: {label}{cause}")
        if os.environ.get("GITHUB_ACTIONS") == "true":
            path = os.path.relpath(item.path, git_top(project.root) or project.root)
            say(f"::{level} file={_escaped(path, ':,')},line={item.line}::{_escaped(cause)}")
    remark(f"{counted(len(problems), 'problem')}, {counted(len(warnings), 'warning')}")
    ctx.exit(1 if problems else 0)


def _escaped(text: str, also: str = "") -> str:
    """As GitHub's workflow commands need it."""
    return "".join(f"%{ord(c):02X}" if c in f"%\r\n{also}" else c for c in text)
