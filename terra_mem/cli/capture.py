"""`learn capture`."""

import click

from terra_mem.cli.card_options import scope_option
from terra_mem.cli.card_views import print_card_outcome
from terra_mem.cli.context import open_memory
from terra_mem.cli.output import json_option, text_or_stdin
from terra_mem.curation.fix_approval import approve_fix, fix_of
from terra_mem.failures import drafts
from terra_mem.store.people import current_person


@click.command()
@click.argument("command", metavar="CMD")
@click.option("--error", required=True, help="What it printed; - reads it from stdin.")
@click.option("--exit-code", type=int, default=1, show_default=True, help="Its exit status.")
@click.option("--fix", default="", metavar="CMD", help="The command that made it go away.")
@scope_option(default="team")
@json_option
def capture(command: str, error: str, exit_code: int, fix: str, scope: str, as_json: bool) -> None:
    """Keep a failure, to be advised before that command and after that error.

    The command is only read, never run. The same failure twice is one card.

    \b
    Example:
      terra-mem learn capture "make docs" --error "mkdocs: command not found" --fix "uv sync"
    """
    memory = open_memory()
    text, by = text_or_stdin(error), current_person(memory.project)
    card, outcome = drafts.capture_failure(
        memory, command, text, exit_code, fix, scope=scope, by=by
    )
    # A card that was there already may hold commands that this person never saw.
    if (card.text("command"), fix_of(memory, card)) == (command.strip(), fix.strip()):
        approve_fix(memory, card)
    print_card_outcome(memory, card, outcome, as_json)
