"""`review`."""

import sys

import click

from terra_mem.cli.context import open_memory
from terra_mem.cli.output import (
    is_interactive,
    json_option,
    print_json,
    print_line,
    print_note,
    print_table,
)
from terra_mem.cli.review_dialogue import ReviewDialogue
from terra_mem.cli.review_items import apply_decision, item_json
from terra_mem.curation import like_drafts
from terra_mem.curation.review import ReviewItem, find_item, pending_items
from terra_mem.curation.review_groups import Entry, group_items
from terra_mem.memory.describe import describe_cards
from terra_mem.memory.memory import Memory
from terra_mem.store.files import Json


@click.command()
@click.option(
    "--accept",
    multiple=True,
    metavar="ID",
    help="Share a draft, take a proposal, or confirm a stale card.",
)
@click.option(
    "--reject",
    multiple=True,
    metavar="ID",
    help="Drop a draft or a proposal for good, or forget a stale card.",
)
@click.option("--private", multiple=True, metavar="ID", help="Keep a draft for this clone alone.")
@click.option("--merge", is_flag=True, help="Make one draft of those that say the same.")
@json_option
def review(merge: bool, as_json: bool, **chosen: tuple[str, ...]) -> None:
    """Share or drop what was learnt in this clone, and look at stale cards.

    On a terminal it shows the drafts in groups, and one key answers for a group. Otherwise it
    lists them.

    \b
    Example:
      terra-mem review
      terra-mem review --accept k3x9 --reject m2ab
    """
    if merge and any(chosen.values()):
        raise click.UsageError("give --merge alone, and then decide on the drafts that are left")
    memory = open_memory()
    items = pending_items(memory)
    if any(chosen.values()):
        _decide(memory, items, chosen, as_json)
    elif merge:
        _merge(memory, group_items(memory, items), as_json)
    elif as_json:
        described = {(data["id"], data["proposal"]): data for data in _listed(memory, items)}
        print_json([described[item.id, item.proposal] for item in items])
    elif not items:
        print_note("Nothing waits for review.")
    elif is_interactive() and sys.stdout.isatty():  # or the drafts would be answered unseen
        ReviewDialogue(memory).run(group_items(memory, items))
    else:
        _print_list(_listed(memory, items))


def _decide(
    memory: Memory, items: list[ReviewItem], chosen: dict[str, tuple[str, ...]], as_json: bool
) -> None:
    picked = [(action, find_item(items, given)) for action, ids in chosen.items() for given in ids]
    decisions = {item.id: (action, item) for action, item in picked}
    if any(decisions[item.id][0] != action for action, item in picked):
        raise click.UsageError("one item was given two different decisions")
    results = [
        apply_decision(memory, item, action, quiet=as_json) for action, item in decisions.values()
    ]
    if as_json:
        print_json(results)


def _merge(memory: Memory, entries: list[Entry], as_json: bool) -> None:
    results = []
    for first, *rest in (entry.cards for entry in entries if entry.like):
        card, ids = like_drafts.merge(memory, first, rest), [other.id for other in rest]
        results.append(describe_cards(memory, [card])[0] | {"outcome": "merged", "merged": ids})
        if not as_json:
            print_line(f"merged {', '.join(ids)} into {card.id} {card.title}")
    if as_json:
        print_json(results)
    elif not results:
        print_note("No two drafts say the same.")


def _listed(memory: Memory, items: list[ReviewItem]) -> list[Json]:
    """Every item under its own id, so that a flag decides on nothing but what it names."""
    return [
        item_json(memory, item)
        | {"group": entry.group, "like": None if item is entry.item else entry.item.id}
        | {"caution": entry.caution if entry.caution not in ("", item.reason) else None}
        for entry in group_items(memory, items)
        for item in (entry.item, *entry.like)
    ]


def _print_list(listed: list[Json]) -> None:
    rows = []
    for data in listed:
        like = f"like {data['like']}" if data["like"] else ""
        why = "; ".join(filter(None, (data["reason"], like, data["caution"])))
        effect = " ".join(data["effects"])
        rows.append((data["id"], data["proposal"], data["title"], why, effect, data["group"]))
    print_table(("id", "proposal", "title", "why", "effect", "group"), rows)
    merging = "; --merge joins like drafts" if any(data["like"] for data in listed) else ""
    print_note(f"Answer with --accept, --private or --reject ID{merging}.")
