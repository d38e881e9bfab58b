"""`install` and `uninstall`."""

import os

import click

from terra_mem.cli.output import DIFF_COLOURS, json_option, print_json, print_line, print_note
from terra_mem.commands.git_root import find_git_root
from terra_mem.hosts import HOST_NAMES, load_host
from terra_mem.hosts import install as installer
from terra_mem.hosts.setup.approvals import pending_approvals
from terra_mem.hosts.setup.installation import read_installation
from terra_mem.store.files import Json
from terra_mem.store.project import Project, find_project, project_at, require_project

host_argument = click.argument("host", type=click.Choice(HOST_NAMES, case_sensitive=False))
dry_run_option = click.option("--dry-run", is_flag=True, help="Show the diff; change nothing.")

_PAST_TENSE = {"create": "created", "update": "updated", "remove": "removed"}


@click.command()
@host_argument
@click.option("--shared", is_flag=True, help="Write files that the team commits.")
@click.option(
    "--resident",
    is_flag=True,
    expose_value=False,
    help="Not needed: every hook uses the MCP server while that runs.",
)
@dry_run_option
@json_option
def install(host: str, as_json: bool, **options: bool) -> None:
    """Give an agent host the hooks, the MCP server and the usage skill.

    It is for you alone, and leaves `git status` as it was, unless you pass --shared.

    \b
    Example:
      terra-mem install claude --dry-run
    """
    report = install_and_report(require_project(os.getcwd()), host, as_json, **options)
    if as_json:
        print_json(report)


@click.command()
@host_argument
@dry_run_option
@json_option
def uninstall(host: str, dry_run: bool, as_json: bool) -> None:
    """Undo `install`. The memory itself stays.

    \b
    Example:
      terra-mem uninstall claude
    """
    here = os.getcwd()  # `.memory/` may have been deleted first
    project = find_project(here) or project_at(find_git_root(here) or here)
    result = installer.uninstall(project, load_host(host), dry_run=dry_run)
    report = _result_json(project, host, result, dry_run)
    if as_json:
        print_json(report)
    else:
        _print_result(report, "Uninstalled from", "Nothing to remove for")


def install_and_report(project: Project, name: str, as_json: bool, **options: bool) -> Json:
    host, dry_run = load_host(name), options.get("dry_run", False)
    report = _result_json(project, name, installer.install(project, host, **options), dry_run)
    if not dry_run:
        pending = pending_approvals(project, read_installation(project, host))
        report["notes"] += [f"Still to do: {action} ({cause})." for cause, action, _ in pending]
    if not as_json:
        _print_result(report, "Installed for", "Already installed for")
    return report


def _result_json(
    project: Project, host: str, outcome: installer.InstallResult, dry_run: bool
) -> Json:
    changes = []
    for change in outcome.changes:
        name = project.relative(change.path)
        diff = {"diff": change.diff(name)} if dry_run else {}
        changes.append({"path": name, "action": change.action, **diff})
    return {"host": host, "dry_run": dry_run, "changes": changes, "notes": outcome.notes}


def _print_result(report: Json, changed: str, unchanged: str) -> None:
    title = load_host(report["host"]).title
    if not report["changes"]:
        print_line(f"{unchanged} {title}.")
    elif report["dry_run"]:
        for line in "\n".join(change["diff"] for change in report["changes"]).splitlines():
            print_line(line, fg=DIFF_COLOURS.get(line[:1]))
        print_note("Nothing was changed.")
    else:
        print_line(f"{changed} {title}, from its next session on.")
        for change in report["changes"]:
            print_line(f"  {_PAST_TENSE[change['action']]} {change['path']}")
    for note in report["notes"]:
        print_note(note)
