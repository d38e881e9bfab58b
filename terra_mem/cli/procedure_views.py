"""How a procedure and its health are shown."""

from collections.abc import Callable

import click

from terra_mem.cli.context import name_skipped
from terra_mem.cli.output import print_json, remark, say, styled
from terra_mem.matching.words import one_line
from terra_mem.procedures import library
from terra_mem.procedures.health import Health, health_of
from terra_mem.recall.memory import Memory
from terra_mem.store.files import Json
from terra_mem.store.procedures import Procedure, Step
from terra_mem.store.runs import published_folder, read_published

name_argument = click.argument("name")

_COLOURS = {"healthy": "green", "degraded": "yellow", "critical": "red", "insufficient": None}
_STRIP = {"success": ("✓", "green"), "partial": ("~", "green"), "failed": ("✗", "red")}


def chosen(memory: Memory, name: str | None) -> list[Procedure]:
    """The one that is named or else all, with any skipped file named on stderr."""
    project = memory.project
    found, problems = ([library.find(project, name)], []) if name else library.load(project)
    for procedure in found:
        problems += read_published(published_folder(project, procedure.name))[1]
    name_skipped(project, problems)
    return found


def named(memory: Memory, name: str) -> Procedure:
    return chosen(memory, name or " ")[0]


def described(memory: Memory, procedure: Procedure) -> Json:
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


def report_saved(memory: Memory, saved: library.Saved, verb: str, as_json: bool) -> None:
    procedure = saved.procedure
    for note in saved.notes:
        remark(f"terra-mem: {note}", fg="yellow")
    if as_json:
        print_json(described(memory, procedure) | {"action": verb, "notes": saved.notes})
    else:
        say(f"{verb.capitalize()} {procedure.name}: {memory.project.relative(procedure.path)}")


def health_line(procedure: Procedure, health: Health) -> str:
    """Styled already, so print it with `click.echo`."""
    title = f' "{one_line(procedure.title, 80)}"' if procedure.title else ""
    marks = (_STRIP[run.outcome] for run in health.recent)
    strip = "".join(styled(mark, fg=colour) for mark, colour in marks)
    figures = styled(str(health), fg=_COLOURS[health.status])
    return f"{styled(procedure.name, bold=True)}{title} {figures}  {strip}".rstrip()


def print_procedure(memory: Memory, procedure: Procedure, to: Callable[[str], None] = say) -> None:
    """Everything that could run, in full: this is what a person approves."""
    health = health_of(memory.project, procedure)
    to(click.unstyle(health_line(procedure, health)))
    params = (name if v is None else f"{name}={v}" for name, v in procedure.params.items())
    for line in (
        _field("", procedure.description),
        _field("parameters", ", ".join(params)),
        *(_step_text(n, step, health) for n, step in enumerate(procedure.steps, 1)),
        _field("validate", procedure.validate),
        _field("rollback", procedure.rollback),
        _field("acknowledged", procedure.acknowledged),
        _field("tags", ", ".join([*procedure.tags, *library.concepts_of(memory, procedure)])),
        _field("source", procedure.source),
    ):
        if line:
            to(line)


def visible(command: str, indent: int = 7) -> str:
    """With hidden characters spelt out, since they would run too, and later lines marked."""
    shown = "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in command)
    return shown.replace("\n", f"\n{' ' * (indent - 2)}> ")


def _step_text(number: int, step: Step, health: Health) -> str:
    details = {
        "in": step.cwd,
        "requires": step.requires,
        "pre": step.pre,
        "post": step.post,
        "expects": step.expects,
        "timeout": f"{step.timeout:g} s" * bool(step.timeout),
        "privileged": f"skipped without --allow-step {number}" * step.privileged,
        "acknowledged": step.acknowledged,
        "unverified": "not yet seen to succeed" * (step.unverified and not health.successes),
    }
    lines = [_field(name, value, 5) for name, value in details.items() if value]
    return "\n".join([f"{number:>3}. {visible(step.command)}", *lines])


def _field(name: str, value: str, indent: int = 2) -> str:
    label = f"{name}: " if name else ""
    return f"{' ' * indent}{label}{visible(value, indent + 4)}" if value else ""
