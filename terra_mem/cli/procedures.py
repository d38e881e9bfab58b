"""`procedure record|add-step|edit|show|list|enable|disable|delete`."""

import os
from contextlib import suppress
from typing import Any

import click

from terra_mem.cli.context import open_memory
from terra_mem.cli.editor import edit_until_valid
from terra_mem.cli.output import (
    json_option,
    print_json,
    print_line,
    print_note,
    print_table,
    require_confirmation,
    yes_option,
)
from terra_mem.cli.procedure_views import (
    load_procedure,
    load_procedures,
    name_argument,
    note_if_unapproved,
    print_procedure,
    print_saved,
    procedure_json,
)
from terra_mem.errors import BadFile
from terra_mem.memory.memory import Memory
from terra_mem.procedures import library
from terra_mem.procedures.guard_checks import check_part, default_values
from terra_mem.procedures.health import health_of
from terra_mem.store.files import read_text
from terra_mem.store.procedure_file import name_from_path, parse_parameters
from terra_mem.store.procedures import DEFAULT_TIMEOUT, SUFFIX, Procedure, Step
from terra_mem.team.remote.deletions import Deletions


@click.command()
@name_argument
@click.option("--title", default="", help="What it does, in a few words.")
@click.option("--description", default="", help="When to use it.")
@click.option("--step", "commands", multiple=True, metavar="CMD", help="A step; may be repeated.")
@click.option(
    "--param",
    "params",
    multiple=True,
    metavar="NAME[=DEFAULT]",
    help="A parameter, which steps read as $NAME; may be repeated.",
)
@click.option("--validate", default="", metavar="CMD", help="A check after the last step.")
@click.option("--rollback", default="", metavar="CMD", help="Offered after a failure.")
@click.option("--tag", "tags", multiple=True, help="A tag; may be repeated.")
@click.option(
    "--check", is_flag=True, help="It judges the code, so a red run is no fault of its own."
)
@json_option
def record(
    name: str, commands: tuple[str, ...], params: tuple[str, ...], as_json: bool, **given: Any
) -> None:
    """Record a new procedure. Nothing is run.

    \b
    Example:
      terra-mem procedure record deploy --param TARGET=staging --step './deploy.sh "$TARGET"'
    """
    memory = open_memory()
    steps = [Step(command) for command in commands]
    procedure = Procedure(name, steps, params=parse_parameters(params), **given)
    saved = library.create(memory, procedure, approved=True)
    print_saved(memory, saved, "recorded", as_json)
    _warn_blocked_steps(memory, saved.procedure)


@click.command("add-step")
@name_argument
@click.argument("command", metavar="CMD")
@click.option("--pre", default="", metavar="CMD", help="A check that must hold before it.")
@click.option("--post", default="", metavar="CMD", help="A check that must hold after it.")
@click.option("--cwd", default="", metavar="DIR", help="Where it runs, from the project's root.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    metavar="S",
    help=f"Seconds for it and for each check.  [default: {DEFAULT_TIMEOUT:g}]",
)
@click.option("--privileged", is_flag=True, help="Skip it unless a person allows it.")
@click.option(
    "--acknowledge",
    "acknowledged",
    default="",
    metavar="REASON",
    help="Why a destructive step is meant. `check` accepts it; replay still blocks it.",
)
@json_option
def add_step(name: str, cwd: str, timeout: float | None, as_json: bool, **given: Any) -> None:
    """Add a step at the end of a procedure.

    \b
    Example:
      terra-mem procedure add-step deploy 'make image' --pre 'docker info' --timeout 600
    """
    memory = open_memory()
    if os.path.isabs(cwd):  # a teammate's checkout is somewhere else
        cwd = memory.project.relative(os.path.realpath(cwd))
    step = Step(cwd=cwd, timeout=timeout or 0, **given)
    saved = library.update(memory, name, lambda found: found._replace(steps=[*found.steps, step]))
    print_saved(memory, saved, "updated", as_json)
    _warn_blocked_steps(memory, saved.procedure, only=len(saved.procedure.steps))


@click.command()
@name_argument
@json_option
def edit(name: str, as_json: bool) -> None:
    """Edit a procedure in your editor. It is checked and redacted before it is saved.

    \b
    Example:
      EDITOR=nano terra-mem procedure edit deploy
    """
    memory = open_memory()
    original = read_text(library.path_of(memory.project, name))
    saved = edit_until_valid(
        original, SUFFIX, lambda edited: library.rewrite(memory, name, original, edited)
    )
    unchanged = saved is None
    saved = saved or library.SavedProcedure(load_procedure(memory, name), [])
    print_saved(memory, saved, "unchanged" if unchanged else "updated", as_json)


@click.command()
@name_argument
@json_option
def show(name: str, as_json: bool) -> None:
    """Show a procedure's steps, checks and health.

    \b
    Example:
      terra-mem procedure show deploy
    """
    memory = open_memory()
    procedure = load_procedure(memory, name)
    if as_json:
        return print_json(procedure_json(memory, procedure))
    print_procedure(memory, procedure)
    note_if_unapproved(memory, procedure)
    return None


@click.command()
@json_option
def list_procedures(as_json: bool) -> None:
    """List the procedures.

    \b
    Example:
      terra-mem procedure list
    """
    memory = open_memory()
    procedures = load_procedures(memory, None)
    if as_json:
        return print_json([procedure_json(memory, procedure) for procedure in procedures])
    if not procedures:
        print_note("No procedures.")
    rows = [(p.name, len(p.steps), health_of(memory.project, p), p.title) for p in procedures]
    return print_table(("name", "steps", "health", "title"), rows)


@click.command()
@name_argument
@json_option
def enable(name: str, as_json: bool) -> None:
    """Let a disabled procedure run again. Its health starts afresh.

    \b
    Example:
      terra-mem procedure enable deploy
    """
    memory = open_memory()
    print_saved(memory, library.set_enabled(memory, name, True), "enabled", as_json)


@click.command()
@name_argument
@json_option
def disable(name: str, as_json: bool) -> None:
    """Keep a procedure on disk, but stop it from being replayed or suggested.

    \b
    Example:
      terra-mem procedure disable deploy
    """
    memory = open_memory()
    print_saved(memory, library.set_enabled(memory, name, False), "disabled", as_json)


@click.command()
@name_argument
@yes_option
@json_option
def delete(name: str, yes: bool, as_json: bool) -> None:
    """Delete a procedure's file and its published runs.

    \b
    Example:
      terra-mem procedure delete deploy --yes
    """
    memory = open_memory()
    path = library.path_of(memory.project, name)
    require_confirmation(f"Delete {memory.project.relative(path)} and its runs?", yes=yes)
    with suppress(BadFile):  # an unreadable file can be deleted too
        Deletions(memory.project).record(library.find(memory.project, name))
    library.delete(memory, name)
    if as_json:
        return print_json({"name": name_from_path(path), "path": path, "action": "deleted"})
    return print_line(f"Deleted {name_from_path(path)}: {memory.project.relative(path)}")


def _warn_blocked_steps(memory: Memory, procedure: Procedure, only: int = 0) -> None:
    for part in procedure.parts:
        if only in (0, part.number):
            for finding in check_part(memory, procedure, part, default_values(procedure)).blocks:
                print_note(f"Note: the guard will block {part.label} in a replay ({finding.rule}).")
