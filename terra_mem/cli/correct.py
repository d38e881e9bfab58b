"""`remember`, which is also `learn correct`."""

import click

from terra_mem.cli.card_options import scope_option
from terra_mem.cli.card_views import print_card_outcome
from terra_mem.cli.context import open_memory
from terra_mem.cli.free_text import SentenceCommand
from terra_mem.cli.output import json_option, print_note, text_or_stdin
from terra_mem.memory.memory import Memory
from terra_mem.rules import corrections
from terra_mem.rules.classifier import SUBTYPES
from terra_mem.rules.effects import describe_effect, forget_command, undo_command
from terra_mem.store.cards import Card
from terra_mem.store.people import current_person
from terra_mem.text.pointing import only_points
from terra_mem.text.words import one_line

_REACH = {
    "team": "Agents hear it from their next session on; commit .memory/ to share it.",
    "local": "Agents in this clone hear it from their next session on.",
    "global": "Agents in all your projects hear it from their next session on.",
}
_UNTRUSTED = "Agents hear nothing of .memory/ until you run `terra-mem trust`."


@click.command(cls=SentenceCommand)
@click.argument("words", metavar="[TEXT]", nargs=-1)
@click.option("--avoid", multiple=True, help="What not to use; may be repeated.")
@click.option("--prefer", default="", help="What to use in its place.")
@click.option(
    "--subtype",
    type=click.Choice(SUBTYPES, case_sensitive=False),
    help="The kind of rule, if it is misread. Only a tool_preference avoids a program.",
)
@scope_option(default="team")
@json_option
def correct(
    words: tuple[str, ...],
    avoid: tuple[str, ...],
    prefer: str,
    subtype: str | None,
    scope: str,
    as_json: bool,
) -> None:
    """Keep a rule, a fact or a decision for your agents.

    A plain rule, such as "use uv, not pip", also pauses the act that breaks it. TEXT needs quotes
    only where the shell does; - reads it from stdin.

    \b
    Example:
      terra-mem remember use uv, not pip
      terra-mem remember "Staging is reset every night" --scope local
      terra-mem remember --avoid npm --prefer bun
    """
    memory = open_memory()
    said, by = text_or_stdin(" ".join(words)), current_person(memory.project)
    card, outcome = corrections.save_correction(
        memory, scope, said, list(avoid), prefer, subtype or "", by
    )
    print_card_outcome(memory, card, outcome, as_json)
    reach = _REACH[card.scope] if memory.trusted or card.scope != "team" else _UNTRUSTED
    print_note(f"{describe_effect(card, memory.project.root)} {reach}")
    if outcome != "created":
        return print_note(f"To drop it: {forget_command(card)}")
    _print_remarks(memory, card, said)
    return print_note(f"To undo: {undo_command(card)}")


def _print_remarks(memory: Memory, card: Card, said: str) -> None:
    for old in filter(None, map(memory.index.get, card.texts("supersedes"))):
        print_note(f'It supersedes {old.id}, "{one_line(old.title, 100)}".')
    for other in corrections.perhaps_outdated(memory, card):
        title = one_line(other.title, 100)
        print_note(f'This still holds too: "{title}". If it should not: {forget_command(other)}')
    if "[REDACTED" in card.title + card.body and "[REDACTED" not in said:
        print_note("What looked like a secret was left out. Say where it is kept instead.")
    if only_points(said):
        print_note("A later session will not know what this points at; name the thing itself.")
