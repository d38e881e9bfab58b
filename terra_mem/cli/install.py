"""`install` and `uninstall`."""

import os

import click

from terra_mem.cli.output import DIFF_COLOURS, json_option, print_json, print_line, print_note
from terra_mem.commands.git_root import find_git_root
from terra_mem.errors import BadFile, NotFound
from terra_mem.hosts import HOST_NAMES, all_hosts, load_host
from terra_mem.hosts import install as installer
from terra_mem.hosts.base import Host, PendingApproval
from terra_mem.hosts.setup.approvals import pending_approvals
from terra_mem.hosts.setup.installation import (
    Installation,
    read_installation,
    read_installations_everywhere,
)
from terra_mem.hosts.setup.plan import InstallResult
from terra_mem.hosts.setup.targets import no_project
from terra_mem.hosts.user_install import install_for_user, uninstall_for_user
from terra_mem.store.files import Json
from terra_mem.store.project import TEAM_FOLDER, Project, find_project, project_at

host_argument = click.argument("host", type=click.Choice(HOST_NAMES, case_sensitive=False))
dry_run_option = click.option("--dry-run", is_flag=True, help="Show the diff; change nothing.")

_PAST_TENSE = {"create": "created", "update": "updated", "remove": "removed"}


@click.command()
@host_argument
@click.option("--user", is_flag=True, help="Once for all the projects that you initialise.")
@click.option("--shared", is_flag=True, help="Write files that the team commits.")
@click.option(
    "--resident",
    is_flag=True,
    expose_value=False,
    help="Not needed: every hook uses the MCP server while that runs.",
)
@dry_run_option
@json_option
def install(host: str, user: bool, shared: bool, dry_run: bool, as_json: bool) -> None:
    """Give an agent host the hooks, the MCP server and the usage skill.

    It is for you alone in this project, and leaves `git status` as it was, unless you pass --user
    or --shared.

    \b
    Example:
      terra-mem install claude --user
    """
    if user and shared:
        raise click.UsageError(
            "choose --user (your own settings) or --shared (the team's files), not both"
        )
    if user:
        report = _install_for_user(load_host(host), dry_run)
        if not as_json:
            _print_result(report, "Installed for", "Already installed for")
    elif project := find_project(os.getcwd()):
        report = install_and_report(project, host, as_json, shared=shared, dry_run=dry_run)
    else:
        raise NotFound(
            f"no {TEAM_FOLDER}/config.toml in or above {os.getcwd()}; run `terra-mem init` first,"
            f" or `terra-mem install {host} --user` for all your projects"
        )
    if as_json:
        print_json(report)


@click.command()
@host_argument
@click.option("--user", is_flag=True, help="Undo `install --user`.")
@dry_run_option
@json_option
def uninstall(host: str, user: bool, dry_run: bool, as_json: bool) -> None:
    """Undo `install`. The memory itself stays.

    \b
    Example:
      terra-mem uninstall claude
    """
    chosen = load_host(host)
    if user:
        project, result = no_project(), uninstall_for_user(chosen, dry_run=dry_run)
    else:
        here = os.getcwd()  # `.memory/` may have been deleted first
        project = find_project(here) or project_at(find_git_root(here) or here)
        result = installer.uninstall(project, chosen, dry_run=dry_run)
    report = _result_json(project, host, result, dry_run, user=user)
    for left in _installations_everywhere(project, chosen):
        if left.plugin:
            report["notes"].append(f"The plugin {left.plugin} stays on; {chosen.title} removes it.")
        elif not user:
            report["notes"].append(
                f"The install for all your projects stays: `terra-mem uninstall {host} --user`."
            )
    if as_json:
        print_json(report)
    else:
        _print_result(report, "Uninstalled from", "Nothing to remove for")


def install_and_report(project: Project, name: str, as_json: bool, **options: bool) -> Json:
    host, dry_run = load_host(name), options.get("dry_run", False)
    report = _result_json(project, name, installer.install(project, host, **options), dry_run)
    if not dry_run:
        report["notes"] += _to_do(pending_approvals(project, read_installation(project, host)))
    if not as_json:
        _print_result(report, "Installed for", "Already installed for")
    return report


def hosts_wired_everywhere(project: Project) -> list[Host]:
    """Those that a user's install or the plugin serves in this project."""
    return [host for host in all_hosts() if _installations_everywhere(project, host)]


def _installations_everywhere(project: Project, host: Host) -> list[Installation]:
    try:
        return [found for found in read_installations_everywhere(project, host) if found.hooks]
    except BadFile:  # `doctor` names it
        return []


def _install_for_user(host: Host, dry_run: bool) -> Json:
    result = install_for_user(host, dry_run=dry_run)
    report = _result_json(no_project(), host.name, result, dry_run, user=True)
    if dry_run:
        return report
    for found in _installations_everywhere(no_project(), host):
        if found.plugin:
            report["notes"].append(f"The plugin {found.plugin} does the same; one is enough.")
        else:
            pending = pending_approvals(no_project(), found)
            report["notes"] += _to_do([each for each in pending if each.stops_hooks])
    report["notes"].append("It acts in each project where you have run `terra-mem init`.")
    return report


def _to_do(pending: list[PendingApproval]) -> list[str]:
    return [f"Still to do: {action} ({cause})." for cause, action, _ in pending]


def _result_json(
    project: Project, host: str, outcome: InstallResult, dry_run: bool, *, user: bool = False
) -> Json:
    changes = []
    for change in outcome.changes:
        name = project.relative(change.path)
        diff = {"diff": change.diff(name)} if dry_run else {}
        changes.append({"path": name, "action": change.action, **diff})
    return {
        "host": host,
        "user": user,
        "dry_run": dry_run,
        "changed": bool(changes) or outcome.reach_changed,
        "changes": changes,
        "notes": outcome.notes,
    }


def _print_result(report: Json, changed: str, unchanged: str) -> None:
    title = load_host(report["host"]).title + (" in all your projects" if report["user"] else "")
    if not report["changed"]:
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
