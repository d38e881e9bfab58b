"""How a procedure and its health are shown."""

from collections.abc import Callable

import click

from terra_mem.cli.context import warn_skipped_files
from terra_mem.cli.output import print_json, print_line, print_note, styled
from terra_mem.memory.memory import Memory
from terra_mem.procedures import library
from terra_mem.procedures.health import RED, Health, health_of
from terra_mem.procedures.required import is_approved_check, is_required
from terra_mem.store.files import Json
from terra_mem.store.procedures import Procedure, Step
from terra_mem.store.runs import published_folder, read_published
from terra_mem.text.words import one_line

name_argument = click.argument("name")

_COLOURS = {"healthy": "green", "degraded": "yellow", "critical": "red", "insufficient": None}
_OUTCOME_SYMBOLS = {
    "success": ("✓", "green"),
    "partial": ("~", "green"),
    "failed": ("✗", "red"),
    RED: ("!", "yellow"),
}


def load_procedures(memory: Memory, name: str | None) -> list[Procedure]:
    """The one that is named or else all, with any skipped file named on stderr."""
    project = memory.project
    found, problems = ([library.find(project, name)], []) if name else library.load_all(project)
    for procedure in found:
        problems += read_published(published_folder(project, procedure.name))[1]
    warn_skipped_files(project, problems)
    return found


def load_procedure(memory: Memory, name: str) -> Procedure:
    return load_procedures(memory, name or " ")[0]


def procedure_json(memory: Memory, procedure: Procedure) -> Json:
    steps = [step._asdict() | {"extra": dict(step.extra)} for step in procedure.steps]
    return {
        **procedure._asdict(),
        "params": dict(procedure.params),
        "extra": dict(procedure.extra),
        "steps": steps,
        "entities": library.concepts_of(memory, procedure),
        "version": procedure.version,
        "approved": library.is_approved(memory.project, procedure),
        **health_of(memory.project, procedure).summary(),
    }


def print_saved(memory: Memory, saved: library.SavedProcedure, verb: str, as_json: bool) -> None:
    procedure = saved.procedure
    for note in saved.notes:
        print_note(f"terra-mem: {note}", fg="yellow")
    if as_json:
        print_json(procedure_json(memory, procedure) | {"action": verb, "notes": saved.notes})
    else:
        print_line(
            f"{verb.capitalize()} {procedure.name}: {memory.project.relative(procedure.path)}"
        )
    _note_if_check_waits(memory, procedure)


def health_line(procedure: Procedure, health: Health) -> str:
    """Styled already, so print it with `click.echo`."""
    title = f' "{one_line(procedure.title, 80)}"' if procedure.title else ""
    marks = (_OUTCOME_SYMBOLS[run.outcome] for run in health.recent)
    strip = "".join(styled(mark, fg=colour) for mark, colour in marks)
    figures = styled(str(health), fg=_COLOURS[health.status])
    return f"{styled(procedure.name, bold=True)}{title} {figures}  {strip}".rstrip()


def print_procedure(
    memory: Memory, procedure: Procedure, to: Callable[[str], None] = print_line
) -> None:
    """Everything that could run, in full: this is what a person approves."""
    health = health_of(memory.project, procedure)
    to(click.unstyle(health_line(procedure, health)))
    params = (name if v is None else f"{name}={v}" for name, v in procedure.params.items())
    for line in (
        _format_field("", procedure.description),
        _format_field("check", "only a failure of set-up counts against it" * procedure.check),
        _format_field("parameters", ", ".join(params)),
        *(_format_step(n, step, health) for n, step in enumerate(procedure.steps, 1)),
        _format_field("validate", procedure.validate),
        _format_field("rollback", procedure.rollback),
        _format_field("acknowledged", procedure.acknowledged),
        _format_field(
            "tags", ", ".join([*procedure.tags, *library.concepts_of(memory, procedure)])
        ),
        _format_field("source", procedure.source),
    ):
        if line:
            to(line)


def escape_command(command: str, indent: int = 7) -> str:
    """With hidden characters spelt out, since they would run too, and later lines marked."""
    shown = "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in command)
    return shown.replace("\n", f"\n{' ' * (indent - 2)}> ")


def _format_step(number: int, step: Step, health: Health) -> str:
    details = {
        "in": step.cwd,
        "requires": step.requires,
        "pre": step.pre,
        "post": step.post,
        "expects": step.expects,
        "timeout": f"{step.timeout:g} s" if step.timeout else "",
        "privileged": f"skipped without --allow-step {number}" if step.privileged else "",
        "acknowledged": step.acknowledged,
        "unverified": "not yet seen to succeed" if step.unverified and not health.successes else "",
    }
    lines = [_format_field(name, value, 5) for name, value in details.items() if value]
    return "\n".join([f"{number:>3}. {escape_command(step.command)}", *lines])


def _format_field(name: str, value: str, indent: int = 2) -> str:
    label = f"{name}: " if name else ""
    return f"{' ' * indent}{label}{escape_command(value, indent + 4)}" if value else ""


def note_if_unapproved(memory: Memory, procedure: Procedure) -> None:
    _note_if_check_waits(memory, procedure)
    if not library.is_approved(memory.project, procedure):
        print_note("It is not approved in this clone yet; a replay will ask.")


def _note_if_check_waits(memory: Memory, procedure: Procedure) -> None:
    name = procedure.name
    if is_required(memory, name) and not is_approved_check(memory.project, procedure):
        print_note(
            f"Hooks do not run this check until `terra-mem rules require {name}` approves it."
        )
