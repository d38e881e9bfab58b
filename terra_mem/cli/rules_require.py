"""`rules require`."""

import click

from terra_mem.cli.card_options import scope_option
from terra_mem.cli.card_views import print_card_outcome
from terra_mem.cli.context import open_memory
from terra_mem.cli.output import json_option, print_note, require_confirmation, yes_option
from terra_mem.cli.procedure_views import load_procedure, print_procedure
from terra_mem.errors import Refused
from terra_mem.hosts.check_health import check_capability
from terra_mem.memory.memory import Memory
from terra_mem.procedures import required
from terra_mem.store.rule_format import DEFAULT_BUDGET, MAX_BUDGET, Rule, describe_rule
from terra_mem.store.rule_validation import validate_rules

_OUTSIDE = "They will do so outside the sandbox that holds the agent's own commands."


@click.command()
@click.argument("name", metavar="PROCEDURE")
@click.option(
    "--at",
    "moments",
    multiple=True,
    type=click.Choice(required.CHECK_MOMENTS, case_sensitive=False),
    help="When it must pass; may be repeated.  [default: finish]",
)
@click.option(
    "--path", "paths", multiple=True, metavar="GLOB", help="Only for these files; may be repeated."
)
@click.option(
    "--budget",
    type=click.IntRange(1, MAX_BUDGET),
    metavar="SECONDS",
    help=f"How long it may take.  [default: {DEFAULT_BUDGET}]",
)
@click.option(
    "--outside-sandbox/--inside-sandbox",
    default=None,
    help="Where the agent's commands are sandboxed, as in Codex: whether hooks run it, or the agent"
    " is sent back to.  [default: inside]",
)
@scope_option(default="team")
@yes_option
@json_option
def require(
    name: str,
    moments: tuple[str, ...],
    paths: tuple[str, ...],
    budget: int | None,
    outside_sandbox: bool | None,
    scope: str,
    yes: bool,
    as_json: bool,
) -> None:
    """Make a procedure a check, and approve it. The agent hears only of a failure.

    For a check that exists, this approves it as it is now and changes only what you name.

    \b
    Example:
      terra-mem procedure record lint --step 'ruff check .'
      terra-mem rules require lint --at finish --at commit --path '*.py'
    """
    memory = open_memory()
    procedure = load_procedure(memory, name)
    if cause := required.why_unfit(memory, procedure):
        raise Refused(f"{procedure.name} cannot be a check: {cause}")
    if outside_sandbox is None:
        outside_sandbox = required.may_leave_sandbox(memory.project, procedure)
    card, rule = required.requirement_of(memory, procedure)
    changed = rule._replace(
        when=tuple(dict.fromkeys(moments)) or rule.when,
        paths=paths or rule.paths,
        budget=budget or rule.budget,
    )
    validate_rules(changed.as_json())
    print_procedure(memory, procedure, to=print_note)
    print_note(f"\n{describe_rule(changed)}")
    print_note(required.APPROVAL_WARNING + f" {_OUTSIDE}" * outside_sandbox, bold=True)
    require_confirmation(f"Require {procedure.name}?", yes=yes)
    saved = required.save_requirement(memory, procedure, changed, card, scope)
    required.approve_check(memory.project, procedure)
    required.set_outside_sandbox(memory.project, procedure, outside_sandbox)
    print_card_outcome(memory, saved.card, saved.outcome, as_json)
    _note_what_is_missing(memory, changed)


def _note_what_is_missing(memory: Memory, rule: Rule) -> None:
    state = check_capability(memory, [rule])
    if not memory.trusted:
        print_note("It does not run in this clone until you run `terra-mem trust`.")
    elif state.state == "degraded":
        print_note(f"warning: {state.detail}; {state.recovery}")
