"""`rules suggest`, and the offer of it that `init` makes."""

import click

from terra_mem.cli.context import open_memory
from terra_mem.cli.output import (
    ask_for_key,
    is_interactive,
    json_option,
    print_json,
    print_line,
    print_note,
)
from terra_mem.cli.procedure_views import escape_command
from terra_mem.curation.checks.suggestions import Suggestion, suggest_checks
from terra_mem.memory.memory import Memory
from terra_mem.procedures import library
from terra_mem.procedures.required import APPROVAL_WARNING, require_check
from terra_mem.store.files import Json
from terra_mem.store.procedures import Procedure
from terra_mem.store.project import Project
from terra_mem.store.rule_format import DEFAULT_BUDGET, MAX_BUDGET
from terra_mem.store.trust import is_trusted
from terra_mem.text.words import one_line, pluralise

_KEYS = "123456789"


@click.command()
@click.option("--all", "show_all", is_flag=True, help="List more than the first nine.")
@json_option
def suggest(show_all: bool, as_json: bool) -> None:
    """Find lint, format, type and test commands that are worth requiring as checks.

    They come from this clone's sessions and the project's files. None is run. At a terminal, the
    key of one records and requires it.

    \b
    Example:
      terra-mem rules suggest
    """
    memory = open_memory()
    found, problems = suggest_checks(memory)
    for problem in problems:
        print_note(f"skipped {memory.project.format_problem(problem)}")
    if as_json:
        print_json([_as_json(each) for each in found])
    elif not found:
        print_note("No further check was found. Record one with `terra-mem procedure record`.")
    else:
        _print_list(found, None if show_all else len(_KEYS))
        if is_interactive():
            _ask_which(memory, found)
        else:
            print_note("At a terminal, `terra-mem rules suggest` requires one of them at a key.")


def offer_checks(project: Project) -> None:
    """For `init`. A clone that is not trusted yet has first to be read."""
    if not is_trusted(project):
        return
    memory = Memory(project).refresh()
    if not (found := suggest_checks(memory).suggestions):
        return
    if is_interactive():
        print_line("A check sends an agent back when it ends a turn with red work:")
        _print_list(found, len(_KEYS))
        _ask_which(memory, found)
    else:
        count = pluralise(len(found), "check")
        print_note(
            f"`terra-mem rules suggest` lists {count} that an agent's work could be held to."
        )


def _print_list(found: list[Suggestion], most: int | None) -> None:
    for number, each in enumerate(found[:most], 1):
        print_line(f"{number:>3}. {escape_command(each.command)}", bold=True)
        print_line(f"     {_reason(each)}", dim=True)
    if left_out := len(found) - len(found[:most]):
        print_line(f"     and {left_out} more; `terra-mem rules suggest --all` lists them")


def _ask_which(memory: Memory, found: list[Suggestion]) -> None:
    waiting = dict(zip(_KEYS, found, strict=False))
    print_note(APPROVAL_WARNING)
    while waiting:
        key = ask_for_key(f"Press {', '.join(waiting)} to require one, or Enter to go on: ")
        if key in waiting:
            _require(memory, waiting.pop(key))
        elif not key.isdigit():
            return


def _require(memory: Memory, chosen: Suggestion) -> None:
    procedure = _recorded(memory, chosen.as_procedure())
    # One that outlasts the budget would never give a verdict, and is too slow for every turn.
    at, budget = ("push", MAX_BUDGET) if chosen.is_slow else ("finish", 0)
    paths = [f"/{chosen.step.cwd}/"] if chosen.step.cwd else []
    card = require_check(memory, procedure, at=[at], paths=paths, budget=budget).card
    print_line(f"{card.title}. To undo: terra-mem forget {card.id}")
    if chosen.reads_cards:
        print_note("It may read terra-mem's cards too: add .memory/ to the tool's ignore file.")
    print_line(f"Try it now with `terra-mem procedure replay {procedure.name}`.", dim=True)


def _recorded(memory: Memory, wanted: Procedure) -> Procedure:
    """A procedure that does just this, or else a new one."""
    for procedure in library.load_all(memory.project)[0]:
        if procedure.version == wanted.version and not procedure.rollback:
            library.set_enabled(memory, procedure.name, True)
            return procedure
    name = library.unused_name(memory.project, wanted.name)
    return library.create(memory, wanted._replace(name=name), approved=True).procedure


def _reason(each: Suggestion) -> str:
    facts = []
    if each.runs:
        ran = f"agents ran it {pluralise(len(each.runs), 'time')}, {each.red} red"
        if each.seconds is not None:
            ran += f", in about {each.seconds:.{0 if each.seconds >= 10 else 1}f} s"
        facts.append(ran)
    if each.is_slow:
        facts.append(f"over {DEFAULT_BUDGET} s, so for before a push")
    if each.sources:
        facts.append(f"from {', '.join(each.sources[:3])}")
    tools = list(dict.fromkeys(checker.program for checker in each.checkers))
    unseen = f" ({', '.join(tools[:5])})" if any(t not in each.command for t in tools) else ""
    return one_line(f"{', '.join(each.kinds)}{unseen}: {'; '.join(facts)}", 400)


def _as_json(each: Suggestion) -> Json:
    return {
        "command": each.command,
        "reason": _reason(each),
        "kinds": each.kinds,
        "sources": each.sources,
        "runs": len(each.runs),
        "red": each.red,
        "seconds": each.seconds,
    }
