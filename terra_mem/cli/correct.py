"""`learn correct`."""

import click

from terra_mem.cli.card_options import scope_option
from terra_mem.cli.card_views import print_card_outcome, print_effect
from terra_mem.cli.context import open_memory
from terra_mem.cli.output import json_option, print_note, text_or_stdin
from terra_mem.rules import corrections
from terra_mem.rules.classifier import SUBTYPES
from terra_mem.store.people import current_person


@click.command()
@click.argument("text", default="")
@click.option("--avoid", multiple=True, help="What not to use; may be repeated.")
@click.option("--prefer", default="", help="What to use in its place.")
@click.option(
    "--subtype",
    type=click.Choice(SUBTYPES, case_sensitive=False),
    help="The kind of rule, if it is misread. Only a tool_preference pauses commands.",
)
@scope_option(default="team")
@json_option
def correct(
    text: str, avoid: tuple[str, ...], prefer: str, subtype: str | None, scope: str, as_json: bool
) -> None:
    """Record a rule that agents should follow. A TEXT of - is read from stdin.

    \b
    Example:
      terra-mem learn correct "Run the linter before every commit"
      terra-mem learn correct --avoid npm --prefer bun
    """
    memory = open_memory()
    said, by = text_or_stdin(text), current_person(memory.project)
    card, outcome = corrections.save_correction(
        memory, scope, said, list(avoid), prefer, subtype or "", by
    )
    print_card_outcome(memory, card, outcome, as_json)
    if outcome == "created" and card.texts("supersedes"):
        print_note(f"It supersedes {', '.join(card.texts('supersedes'))}.")
    print_effect(memory, card)
