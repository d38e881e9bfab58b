"""`learn correct`."""

import click

from terra_mem.cli.card_views import report_card, scope_option
from terra_mem.cli.context import open_memory
from terra_mem.cli.output import json_option, remark, text_or_stdin
from terra_mem.learning import corrections
from terra_mem.matching.corrections.rule import SUBTYPES
from terra_mem.store.people import person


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
    said, by = text_or_stdin(text), person(memory.project)
    card, outcome = corrections.correct(memory, scope, said, list(avoid), prefer, subtype or "", by)
    report_card(memory, card, outcome, as_json)
    if outcome == "created" and card.texts("supersedes"):
        remark(f"It supersedes {', '.join(card.texts('supersedes'))}.")
    if card.subtype == "tool_preference" and card.texts("avoid"):
        remark(f"A command that runs {' or '.join(card.texts('avoid'))} is now paused.")
