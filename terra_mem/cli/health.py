"""`procedure health|success|failure|publish`."""

import os

import click

from terra_mem.cli.context import open_memory
from terra_mem.cli.mending import explain_disabling
from terra_mem.cli.output import json_option, print_json, remark, say
from terra_mem.cli.procedure_views import chosen, health_line, name_argument, named
from terra_mem.matching.words import counted, one_line
from terra_mem.procedures import library
from terra_mem.procedures.fingerprint import fingerprint
from terra_mem.procedures.health import Health, health_of
from terra_mem.procedures.vetting import defaults
from terra_mem.store.files import Json, redacted
from terra_mem.store.procedures import Procedure
from terra_mem.store.runs import log_run, new_run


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
    found = [(p, health_of(memory.project, p)) for p in chosen(memory, name)]
    if as_json:
        return print_json([_item(*pair) for pair in found])
    if not found:
        remark("No procedures.")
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
    _count(name, "success", "", as_json)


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
    _count(name, "failed", cause, as_json)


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
    for procedure in chosen(memory, name):
        path, runs = library.publish(memory, procedure)
        if path:
            added.append({"name": procedure.name, "runs": runs, "path": path})
        if path and not as_json:
            place = memory.project.relative(path)
            say(f"Published {counted(runs, 'run')} of {procedure.name}: {place}")
    if as_json:
        print_json(added)
    elif not added:
        remark("No new runs to publish.")


def _count(name: str, outcome: str, cause: str, as_json: bool) -> None:
    memory = open_memory()
    project, procedure = memory.project, named(memory, name)
    before = health_of(project, procedure)
    approved = library.is_approved(project, procedure)  # or it could choose what is started
    details = fingerprint(project, procedure, os.environ | defaults(procedure), versions=approved)
    run = new_run(procedure, outcome, "manual", cause=one_line(redacted(cause), 300), **details)
    log_run(project, procedure.name, run)
    after = health_of(project, procedure)
    if as_json:
        print_json(_item(procedure, after))
    else:
        click.echo(health_line(procedure, after))
    if after.auto_disabled and not before.auto_disabled:
        explain_disabling(memory, procedure, remark if as_json else say)


def _item(procedure: Procedure, health: Health) -> Json:
    return {"name": procedure.name, "title": procedure.title, **health.summary()}
