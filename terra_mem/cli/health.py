"""`procedure health|success|failure|publish`."""

import click

from terra_mem.cli.context import open_memory
from terra_mem.cli.output import json_option, print_json, print_line, print_note
from terra_mem.cli.procedure_repair import explain_auto_disable
from terra_mem.cli.procedure_views import (
    health_line,
    load_procedure,
    load_procedures,
    name_argument,
)
from terra_mem.procedures import library
from terra_mem.procedures.health import Health, health_of
from terra_mem.procedures.reported_runs import record_reported_run
from terra_mem.store.files import Json
from terra_mem.store.procedures import Procedure
from terra_mem.text.words import pluralise


@click.command()
@click.argument("name", required=False)
@json_option
def health(name: str | None, as_json: bool) -> None:
    """Show how well each procedure works, with its recent outcomes, oldest first.

    \b
    Example:
      terra-mem procedure health
    """
    memory = open_memory()
    found = [(p, health_of(memory.project, p)) for p in load_procedures(memory, name)]
    if as_json:
        return print_json([_health_json(*pair) for pair in found])
    if not found:
        print_note("No procedures.")
    for pair in found:
        click.echo(health_line(*pair))
    return None


@click.command()
@name_argument
@json_option
def success(name: str, as_json: bool) -> None:
    """Count a run that you did yourself, and that worked.

    \b
    Example:
      terra-mem procedure success deploy
    """
    _record_manual_run(name, "success", "", as_json)


@click.command()
@name_argument
@click.option("--cause", default="", help="What went wrong, for `procedure why`.")
@json_option
def failure(name: str, cause: str, as_json: bool) -> None:
    """Count a run that you did yourself, and that failed.

    \b
    Example:
      terra-mem procedure failure deploy --cause 'The registry refused the image'
    """
    _record_manual_run(name, "failed", cause, as_json)


@click.command()
@click.argument("name", required=False)
@json_option
def publish(name: str | None, as_json: bool) -> None:
    """Copy this clone's new runs into .memory/runs/, for you to commit.

    \b
    Example:
      terra-mem procedure publish && git add .memory/runs
    """
    memory = open_memory()
    added = []
    for procedure in load_procedures(memory, name):
        path, runs = library.publish(memory, procedure)
        if path:
            added.append({"name": procedure.name, "runs": runs, "path": path})
        if path and not as_json:
            place = memory.project.relative(path)
            print_line(f"Published {pluralise(runs, 'run')} of {procedure.name}: {place}")
    if as_json:
        print_json(added)
    elif not added:
        print_note("No new runs to publish.")


def _record_manual_run(name: str, outcome: str, cause: str, as_json: bool) -> None:
    memory = open_memory()
    project, procedure = memory.project, load_procedure(memory, name)
    before = health_of(project, procedure)
    record_reported_run(project, procedure, outcome, cause)
    after = health_of(project, procedure)
    if as_json:
        print_json(_health_json(procedure, after))
    else:
        click.echo(health_line(procedure, after))
    if after.auto_disabled and not before.auto_disabled:
        explain_auto_disable(memory, procedure, print_note if as_json else print_line)


def _health_json(procedure: Procedure, health: Health) -> Json:
    return {"name": procedure.name, "title": procedure.title, **health.summary()}
