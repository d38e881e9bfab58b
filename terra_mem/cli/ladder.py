"""`learn promote`."""

import click

from terra_mem.cli.card_views import report_card
from terra_mem.cli.context import open_memory
from terra_mem.cli.output import json_option, print_json, remark
from terra_mem.cli.skills import force_option, report_skill
from terra_mem.errors import Refused
from terra_mem.learning.growth import ladder, skills
from terra_mem.recall.describe import described
from terra_mem.store.people import person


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
    card = ladder.highest(memory, memory.index.resolve(card_id))
    rung = ladder.rung_of(card)
    if card.state != "active":
        raise Refused(f"{card.id} is {card.state}, so it cannot be promoted")
    if not rung:
        raise Refused(
            f"a {card.type} is not on the ladder; `terra-mem skill synthesize` takes any card"
        )
    if rung != "error card" and (steps or pre or validate or rollback):
        raise Refused(
            f"{card.id} is already a {rung}; change its steps with `terra-mem procedure edit`"
        )
    if rung == "standard":
        skill = skills.synthesize(memory, [card.id], name=name, force=force)
        if as_json:
            return print_json(
                described(memory, [card])[0] | skill._asdict() | {"outcome": "promoted"}
            )
        return report_skill(memory, skill, as_json=False)
    if rung == "playbook":
        return report_card(
            memory, ladder.to_standard(memory, card, person(memory.project)), "promoted", as_json
        )
    recipe = ladder.Recipe(steps, name, pre, validate, rollback)
    playbook = ladder.to_playbook(memory, card, person(memory.project), recipe)
    report_card(memory, playbook, "promoted", as_json)
    return remark(f"Prove it with `terra-mem procedure replay {playbook.text('procedure')}`.")
