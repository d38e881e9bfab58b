"""`learn promote`."""

import click

from terra_mem.cli.card_views import print_card_outcome
from terra_mem.cli.context import open_memory
from terra_mem.cli.output import json_option, print_json, print_note
from terra_mem.cli.skills import force_option, note_if_ignored, print_skill_written
from terra_mem.curation import ladder
from terra_mem.curation.skills import synthesis
from terra_mem.errors import Refused
from terra_mem.memory.describe import describe_cards
from terra_mem.store.people import current_person


@click.command()
@click.argument("card_id", metavar="ID")
@click.option(
    "--step", "steps", multiple=True, help="A playbook's step, in place of the card's fix."
)
@click.option("--name", default="", help="The name of the new procedure or skill.")
@click.option("--pre", default="", help="A check that must hold before a playbook's steps.")
@click.option("--validate", default="", help="A check that must hold after them.")
@click.option("--rollback", default="", help="The command that undoes them.")
@force_option
@click.option("--yes", "-y", is_flag=True, hidden=True, expose_value=False)
@json_option
def promote(
    card_id: str,
    steps: tuple[str, ...],
    name: str,
    pre: str,
    validate: str,
    rollback: str,
    force: bool,
    as_json: bool,
) -> None:
    """Move a memory up one rung: error card, playbook, team standard, skill.

    Running this is your confirmation, and a standard records it under your git name.

    \b
    Example:
      terra-mem learn promote k3x9 --validate "make test"
    """
    memory = open_memory()
    card = ladder.card_to_promote(memory, card_id)
    rung = ladder.rung_of(card)
    if rung != "error card" and (steps or pre or validate or rollback):
        raise Refused(
            f"{card.id} is already a {rung}; change its steps with `terra-mem procedure edit`"
        )
    if rung == "standard":
        skill = synthesis.synthesize_skill(memory, [card.id], name=name, force=force)
        if as_json:
            note_if_ignored(memory, skill)
            return print_json(
                describe_cards(memory, [card])[0] | skill._asdict() | {"outcome": "promoted"}
            )
        return print_skill_written(memory, skill, as_json=False)
    if rung == "playbook":
        return print_card_outcome(
            memory,
            ladder.promote_to_standard(memory, card, current_person(memory.project)),
            "promoted",
            as_json,
        )
    options = ladder.PlaybookOptions(steps, name, pre, validate, rollback)
    playbook = ladder.promote_to_playbook(memory, card, current_person(memory.project), options)
    print_card_outcome(memory, playbook, "promoted", as_json)
    return print_note(f"Prove it with `terra-mem procedure replay {playbook.text('procedure')}`.")
