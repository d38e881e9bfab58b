"""`forget`."""

import shlex
from typing import NoReturn

import click

from terra_mem.cli.card_views import print_card_outcome
from terra_mem.cli.context import open_memory
from terra_mem.cli.free_text import SentenceCommand
from terra_mem.cli.output import json_option, print_note
from terra_mem.errors import Refused
from terra_mem.memory import card_writes
from terra_mem.memory.memory import Memory
from terra_mem.memory.naming import find_named
from terra_mem.memory.search import search
from terra_mem.rules.effects import forget_command, undo_command
from terra_mem.store.cards import Card
from terra_mem.text.words import one_line

_MAX_LISTED = 10
_MAX_GUESSES = 5
_REACH = {
    "team": " Commit .memory/ to tell the team.",
    "global": " This holds in all your projects.",
}


@click.command(cls=SentenceCommand)
@click.argument("words", metavar="ID|TEXT", nargs=-1, required=True)
@click.option("--restore", is_flag=True, help="Also bring back the cards that it replaced.")
@json_option
def forget(words: tuple[str, ...], restore: bool, as_json: bool) -> None:
    """Stop a card from reaching agents. Its file stays, so this can be undone.

    TEXT is the card's title, or words of it that no other card has. If it fits several cards, or
    none well, they are listed and nothing is changed.

    \b
    Example:
      terra-mem forget k3x9
      terra-mem forget use uv, not pip
    """
    text = " ".join(" ".join(words).split())
    if not text:
        raise click.UsageError("name a card, by its id or by words of its title")
    memory = open_memory(card_id=text)
    with memory.locked():
        card, candidates = find_named(memory, text)
        if card is None:
            _refuse(memory, text, candidates)
        forget_card(memory, card, restore=restore, as_json=as_json)


def forget_card(
    memory: Memory, card: Card, *, restore: bool = False, as_json: bool = False, quiet: bool = False
) -> Card:
    """Disable a card, and say how to undo that. `quiet` leaves stdout to the caller."""
    changes = {"enabled": False, **({"supersedes": None} if restore else {})}
    forgotten = card_writes.update_card(memory, card, changes) if card.enabled or restore else card
    forgotten = forgotten._replace(superseded_by=card.superseded_by)
    replaced = list(filter(None, map(memory.index.get, card.texts("supersedes"))))
    restored = [old for old in replaced if restore and _bring_back(memory, old)]
    if not quiet:
        print_card_outcome(memory, forgotten, "disabled", as_json)
    _print_consequences(card, [] if restore else replaced, restored)
    return forgotten


def _print_consequences(card: Card, still_replaced: list[Card], restored: list[Card]) -> None:
    if card.superseded_by:
        print_note(f"It was superseded already, by {card.superseded_by}.")
        return
    said = f"Agents no longer hear it, and it stops nothing.{_REACH.get(card.scope, '')}"
    print_note(said if card.enabled else "It was forgotten already.")
    for old in still_replaced:
        title = one_line(old.title, 100)
        print_note(f'It replaced "{title}". To bring that back: {undo_command(card)}')
    for old in restored:
        print_note(f'This holds again: {old.id}, "{one_line(old.title, 100)}".')
    # A local card replaced a team's in this clone alone, so its undo must not forget that for all.
    own = [old for old in restored if old.scope == card.scope]
    undo = [f"terra-mem learn enable {shlex.quote(card.id)}", *map(forget_command, own)]
    print_note(f"To undo: {' && '.join(undo)}")
    if others := [old.id for old in restored if old not in own]:
        print_note(f"That leaves {', '.join(others)} in force beside it.")


def _bring_back(memory: Memory, replaced: Card) -> bool:
    """Unless a person has disabled it, or yet another card replaces it."""
    card = memory.index.resolve(replaced.id)
    if card.state == "deprecated":
        card = card_writes.update_card(memory, card, {"status": None})
    return card.state == "active"


def _refuse(memory: Memory, text: str, candidates: list[Card]) -> NoReturn:
    shown = one_line(text, 80)
    cause = f"fits {len(candidates):,} cards" if candidates[1:] else "names no card for certain"
    cards = candidates or [hit.card for hit in search(memory, text, _MAX_GUESSES)]
    if not cards:
        raise Refused(f"no card fits {shown!r}; `terra-mem learn list` shows them all")
    lines = [_list_line(card) for card in cards[:_MAX_LISTED]]
    if len(cards) > _MAX_LISTED:
        lines.append(f"  and {len(cards) - _MAX_LISTED:,} more")
    opening = f"{shown!r} {cause}, so nothing was forgotten."
    raise Refused("\n".join([opening, *lines, "Choose with `terra-mem forget ID`."]))


def _list_line(card: Card) -> str:
    where = card.state if card.state != "active" else "draft" if card.draft else card.scope
    return f"  {card.id}  {one_line(card.title, 100)} ({where})"
