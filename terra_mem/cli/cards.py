"""`learn add|list|show|edit|enable|disable|delete`."""

import os
from typing import Any

import click

from terra_mem.ageing import confirming
from terra_mem.api.adding import add_card
from terra_mem.api.reading import describe_in_full
from terra_mem.cli.card_options import scope_option, type_option
from terra_mem.cli.card_views import print_card, print_card_outcome, print_effect, print_path_doubts
from terra_mem.cli.context import open_memory
from terra_mem.cli.editor import edit_until_valid
from terra_mem.cli.output import (
    json_option,
    print_json,
    print_line,
    print_note,
    print_table,
    require_confirmation,
    text_or_stdin,
    yes_option,
)
from terra_mem.curation.fix_approval import approve_fix, is_own_fix
from terra_mem.engine.prose_cards import save_edited_card
from terra_mem.memory import card_writes
from terra_mem.memory.describe import count_occurrences, describe_cards
from terra_mem.memory.index import CardFilter
from terra_mem.memory.memory import Memory
from terra_mem.memory.supersession import supersession_chain
from terra_mem.store.cards import SEVERITIES, Card, timestamp
from terra_mem.store.files import read_text
from terra_mem.team.remote.deletions import Deletions

card_argument = click.argument("card_id", metavar="ID")


@click.command()
@click.argument("title")
@type_option(required=True)
@click.option("--body", help="The card's text, in markdown; - reads it from stdin.")
@click.option("--tag", "tags", multiple=True, help="A tag; may be repeated.")
@click.option("--topic-key", help="Update the card that has this key, if there is one.")
@click.option("--supersedes", multiple=True, metavar="ID", help="A card that this one replaces.")
@click.option(
    "--severity", type=click.Choice(SEVERITIES, case_sensitive=False), help="Weighs in ranking."
)
@click.option(
    "--path",
    "paths",
    multiple=True,
    metavar="GLOB",
    help="Tell the card when an agent comes to such a file, as in .gitignore; may be repeated.",
)
@click.option("--pin", is_flag=True, help="Put the card first in every session's briefing.")
@scope_option(default="team")
@json_option
def add(title: str, body: str | None, paths: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Add a card.

    \b
    Example:
      terra-mem learn add "Local Postgres listens on 5433" --type environment_fact
      terra-mem learn add "Amounts are integer cents" --type reference_doc --path 'shop/*.py'
    """
    memory = open_memory()
    patterns = [_from_root(pattern, memory.project.root) for pattern in paths]
    text = None if body is None else text_or_stdin(body)
    card, outcome = add_card(memory, title, body=text, paths=patterns, **given)
    print_card_outcome(memory, card, outcome, as_json)
    print_effect(memory, card)
    print_path_doubts(memory, card)


@click.command()
@type_option()
@scope_option()
@click.option(
    "--all", "inactive", is_flag=True, help="Also superseded, disabled and expired cards."
)
@click.option("--page", type=click.IntRange(1, 10**9), help="Show only this page.")
@click.option("--per-page", type=click.IntRange(1, 10**9), help="Cards a page.  [default: 20]")
@json_option
def list_cards(
    kind: str | None,
    scope: str | None,
    inactive: bool,
    page: int | None,
    per_page: int | None,
    as_json: bool,
) -> None:
    """List the active cards of every scope, newest first.

    \b
    Example:
      terra-mem learn list --type human_correction
    """
    memory = open_memory()
    size = per_page or (20 if page else -1)
    cards = memory.index.cards(
        CardFilter(type=kind, scope=scope),
        limit=size,
        offset=((page or 1) - 1) * size,
        inactive=inactive,
    )
    if as_json:
        return print_json(describe_cards(memory, cards))
    if not cards:
        print_note("No cards.")
    tallies = memory.index.tallies(*(card.id for card in cards))
    rows = [_table_row(card, *count_occurrences(card, tallies[card.id])) for card in cards]
    return print_table(("id", "type", "scope", "seen", "last", "title"), rows)


@click.command()
@card_argument
@json_option
def show(card_id: str, as_json: bool) -> None:
    """Show a card, and the chain of cards that it replaced or was replaced by.

    \b
    Example:
      terra-mem learn show k3x9
    """
    memory = open_memory()
    card = memory.index.resolve(card_id)
    if as_json:
        return print_json(describe_in_full(memory, card))
    print_card(memory, card)
    chain = supersession_chain(memory, card)
    if len(chain) > 1:
        print_line("\nChain, oldest first:")
        for link in chain:
            print_line(
                f"  {'*' if link.id == card.id else ' '} {link.id}  {link.title} ({link.state})"
            )
    return None


@click.command()
@card_argument
@json_option
def edit(card_id: str, as_json: bool) -> None:
    """Edit a card in your editor. It is checked and redacted before it is saved.

    \b
    Example:
      EDITOR=nano terra-mem learn edit k3x9
    """
    memory = open_memory()
    card = memory.index.resolve(card_id)
    edited = edit_card(memory, card)
    print_card_outcome(memory, edited or card, "updated" if edited else "unchanged", as_json)
    if edited:
        print_effect(memory, edited._replace(superseded_by=card.superseded_by))


def edit_card(memory: Memory, card: Card) -> Card | None:
    original, own = read_text(card.path), is_own_fix(memory, card)
    edited = edit_until_valid(
        original, ".md", lambda text: save_edited_card(memory, card, original, text)
    )
    if edited and own:
        approve_fix(memory, edited)
    return edited


@click.command()
@card_argument
@json_option
def enable(card_id: str, as_json: bool) -> None:
    """Let a disabled card give advice again.

    \b
    Example:
      terra-mem learn enable k3x9
    """
    memory = open_memory()
    card = memory.index.resolve(card_id)
    print_card_outcome(memory, card_writes.enable_card(memory, card), "enabled", as_json)


@click.command()
@card_argument
@json_option
def disable(card_id: str, as_json: bool) -> None:
    """Keep a card on disk, but stop it from giving advice.

    \b
    Example:
      terra-mem learn disable k3x9
    """
    memory = open_memory()
    card = memory.index.resolve(card_id)
    disabled = card_writes.update_card(memory, card, {"enabled": False})
    print_card_outcome(
        memory, disabled._replace(superseded_by=card.superseded_by), "disabled", as_json
    )


@click.command()
@card_argument
@json_option
def confirm(card_id: str, as_json: bool) -> None:
    """Say that a card is still true, though the code that it names has changed or gone.

    \b
    Example:
      terra-mem learn confirm k3x9
    """
    memory = open_memory()
    card = confirming.confirm(memory, memory.index.resolve(card_id))
    print_card_outcome(memory, card, "confirmed", as_json)


@click.command()
@card_argument
@yes_option
@json_option
def delete(card_id: str, yes: bool, as_json: bool) -> None:
    """Delete a card's file.

    \b
    Example:
      terra-mem learn delete k3x9 --yes
    """
    memory = open_memory()
    card = memory.index.resolve(card_id)
    require_confirmation(f"Delete {card.id}, {card.title!r}?", yes=yes)
    Deletions(memory.project).record(card)
    card_writes.delete_card(memory, card)
    print_card_outcome(memory, card, "deleted", as_json)


def _from_root(pattern: str, root: str) -> str:
    """In a subfolder, a path that the shell completed starts there."""
    here = os.path.realpath(pattern.replace("\0", ""))
    is_from_here = pattern.startswith(("./", "../")) or (
        os.path.lexists(here) and not os.path.lexists(os.path.join(root, pattern))
    )
    if pattern.strip() and is_from_here and here.startswith(root + os.sep):
        return here + "/" * pattern.endswith("/")
    return pattern


def _table_row(card: Card, times: int, last_seen: float) -> tuple[str, ...]:
    scope = "draft" if card.draft else card.scope
    label = scope if card.state == "active" else f"{scope}, {card.state}"
    return card.id, card.type, label, f"{times}x", timestamp(last_seen)[:10], card.title
