"""`remote add|list|remove|push|pull`."""

import os
from collections.abc import Callable
from typing import Any

import click

from terra_mem.cli.card_options import type_option
from terra_mem.cli.context import open_memory
from terra_mem.cli.output import json_option, print_json, print_line, print_note, print_table
from terra_mem.cli.transfer_views import MAX_ITEMS_SHOWN, print_transfer, transfer_json
from terra_mem.store.project import require_project
from terra_mem.team.remote import exchange, registry
from terra_mem.team.remote.route import TransferSelection
from terra_mem.team.transfer import TransferItem
from terra_mem.text.words import one_line


def _selection_options(command: Callable[..., None]) -> Callable[..., None]:
    overwriting = "Let the named cards and procedures replace the other side's, whatever changed."
    for option in (
        json_option,
        click.option("--overwrite", is_flag=True, help=overwriting),
        click.option(
            "--procedure", "procedures", multiple=True, metavar="NAME", help="A procedure."
        ),
        type_option(),
        click.option("--tag", "tags", multiple=True, help="What has this tag; may be repeated."),
        click.argument("ids", metavar="[ID]...", nargs=-1),
        click.argument("name", required=False),
        click.pass_context,
    ):
        command = option(command)
    return command


@click.command()
@click.argument("name")
@click.argument("url")
@json_option
def add(name: str, url: str, as_json: bool) -> None:
    """Name a git repository to share memory through. Nothing is contacted yet.

    \b
    Example:
      terra-mem remote add org git@example.com:org/memory.git
    """
    remote = registry.add(require_project(os.getcwd()), name, url)
    _print_remote(remote, "added", as_json)


@click.command()
@json_option
def list_remotes(as_json: bool) -> None:
    """List this clone's remotes.

    \b
    Example:
      terra-mem remote list
    """
    remotes = registry.read_remotes(require_project(os.getcwd()))
    if as_json:
        print_json([remote._asdict() for remote in remotes])
    elif remotes:
        print_table(("name", "url"), remotes)
    else:
        print_note("No remotes.")


@click.command()
@click.argument("name")
@json_option
def remove(name: str, as_json: bool) -> None:
    """Forget a remote. What was pushed or pulled stays where it is.

    \b
    Example:
      terra-mem remote remove org
    """
    remote = registry.remove(require_project(os.getcwd()), name)
    _print_remote(remote, "removed", as_json)


@click.command()
@_selection_options
@click.option("--dry-run", is_flag=True, help="Only say what would be sent.")
def push(ctx: click.Context, name: str | None, dry_run: bool, as_json: bool, **chosen: Any) -> None:
    """Send cards, healthy procedures and the evidence for them to a remote.

    Without ids or filters: the project's own active team cards and healthy procedures. Local and
    global cards never leave. Exits 1 when something changed on both sides.

    \b
    Example:
      terra-mem remote push org --tag postgres
    """
    selection, memory = _parse_selection(**chosen), open_memory()
    remote = registry.resolve_remote(memory.project, name)
    items = exchange.push(memory, remote, selection, dry_run=dry_run)
    _print_and_exit(ctx, remote, items, "Dry run, nothing sent to" if dry_run else "To", as_json)


@click.command()
@_selection_options
def pull(ctx: click.Context, name: str | None, as_json: bool, **chosen: Any) -> None:
    """Bring a remote's cards, healthy procedures and evidence into .memory/.

    Without ids or filters: all that is active there. What this project deleted comes back only if
    you name it. Exits 1 when something changed on both sides.

    \b
    Example:
      terra-mem remote pull org --type error_resolution
    """
    selection, memory = _parse_selection(**chosen), open_memory()
    remote = registry.resolve_remote(memory.project, name)
    items = exchange.pull(memory, remote, selection)
    if any(item.kind == "procedure" and item.outcome in ("created", "updated") for item in items):
        print_note("A pulled procedure is shown for your approval before it runs.")
    _note_left_out(remote, [item for item in items if item.outcome == "left_out"])
    _print_and_exit(ctx, remote, items, "From", as_json)


def _note_left_out(remote: registry.Remote, items: list[TransferItem]) -> None:
    for item in items[:MAX_ITEMS_SHOWN]:
        naming = f"--procedure {item.id}" if item.kind == "procedure" else item.id
        print_note(
            f"left out, as this project deleted it: {one_line(item.title or item.id, 80)}"
            f" (`terra-mem remote pull {remote.name} {naming}` brings it back)"
        )
    if len(items) > MAX_ITEMS_SHOWN:
        print_note(f"left out {len(items) - MAX_ITEMS_SHOWN:,} more; --json lists them")


def _print_remote(remote: registry.Remote, outcome: str, as_json: bool) -> None:
    if as_json:
        print_json(remote._asdict())
    else:
        print_line(f"{outcome} {remote.name}: {remote.url}")


def _parse_selection(kind: str | None, **chosen: Any) -> TransferSelection:
    selection = TransferSelection(type=kind or "", **chosen)
    if selection.overwrite and (selection.everything or selection.tags or selection.type):
        raise click.UsageError("--overwrite needs ids or --procedure, and no filter")
    return selection


def _print_and_exit(
    ctx: click.Context, remote: registry.Remote, items: list[TransferItem], lead: str, as_json: bool
) -> None:
    if as_json:
        print_json({"remote": remote.name, **transfer_json(items)})
    else:
        print_transfer(items, f"{lead} {remote.name}")
    named = ctx.params["procedures"]
    refused = any(item.outcome == "skipped" and item.id in named for item in items)
    ctx.exit(int(refused or any(item.outcome == "conflict" for item in items)))
