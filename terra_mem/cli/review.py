"""`review`."""

import click

from terra_mem.cli.card_views import print_card, print_effect, written_effects
from terra_mem.cli.cards import edit_card
from terra_mem.cli.context import open_memory
from terra_mem.cli.output import (
    is_interactive,
    json_option,
    print_json,
    print_line,
    print_note,
    print_table,
)
from terra_mem.cli.skills import note_if_ignored
from terra_mem.curation import review as waiting
from terra_mem.curation.review import ReviewItem
from terra_mem.curation.skills.synthesis import CompiledSkill
from terra_mem.errors import Refused
from terra_mem.memory.describe import describe_cards
from terra_mem.memory.memory import Memory
from terra_mem.store.cards import Card
from terra_mem.store.files import Json
from terra_mem.store.people import current_person
from terra_mem.store.rule_format import avoid_rules, describe_rule

_ACCEPTED_LABELS = {"share": "shared", "procedure": "recorded"}


@click.command()
@click.option("--accept", multiple=True, metavar="ID", help="Share a draft, or take a proposal.")
@click.option("--reject", multiple=True, metavar="ID", help="Drop a draft or a proposal for good.")
@click.option("--private", multiple=True, metavar="ID", help="Keep a draft for this clone alone.")
@json_option
def review(as_json: bool, **chosen: tuple[str, ...]) -> None:
    """Decide on local drafts and proposed promotions, the most important first.

    On a terminal it walks through them; otherwise it lists them.

    \b
    Example:
      terra-mem review --accept k3x9 --reject m2ab
    """
    memory = open_memory()
    items = waiting.pending_items(memory)
    picked = [
        (action, waiting.find_item(items, given)) for action, ids in chosen.items() for given in ids
    ]
    decisions = {item.id: (action, item) for action, item in picked}
    if any(decisions[item.id][0] != action for action, item in picked):
        raise click.UsageError("one item was given two different decisions")
    if decisions:
        results = [
            _apply_decision(memory, item, action, quiet=as_json)
            for action, item in decisions.values()
        ]
        if as_json:
            print_json(results)
    elif as_json:
        print_json([_as_json(memory, item) for item in items])
    elif not items:
        print_note("Nothing waits for review.")
    elif is_interactive():
        _review_interactively(memory, items)
    else:
        rows = [
            (i.id, i.proposal, _as_json(memory, i)["title"], i.reason, " ".join(_effects(i)))
            for i in items
        ]
        print_table(("id", "proposal", "title", "why", "effect"), rows)


def _review_interactively(memory: Memory, items: list[ReviewItem]) -> None:
    dropped = set()
    for number, item in enumerate(items, 1):
        card = item.card and memory.index.get(item.id)  # an earlier answer may have moved it
        if item.id in dropped or (item.card and not card):
            continue
        print_line(f"\n{number} of {len(items)}: {item.reason}", dim=True)
        action, item = _ask_decision(memory, item._replace(card=card))
        if action == "quit":
            return
        if action != "later":
            _apply_decision(memory, item, action)
        if action == "reject":
            dropped.add(item.id)


def _ask_decision(memory: Memory, item: ReviewItem) -> tuple[str, ReviewItem]:
    if item.proposal == "share":
        question = "[s]hare with the team, [e]dit, keep [p]rivate, [d]rop for good"
        answers = {"s": "accept", "e": "edit", "p": "private", "d": "reject"}
    else:
        question, answers = (
            f"Make it a {item.proposal}? [y]es, [n]ever",
            {"y": "accept", "n": "reject"},
        )
    answers |= {"l": "later", "q": "quit"}
    while True:
        if item.card:
            print_card(memory, item.card)
        else:
            data = _as_json(memory, item)
            print_line(data["title"], bold=True)
            print_line(data["body"])
        choice = click.Choice(list(answers), case_sensitive=False)
        key = click.prompt(
            f"{question}, [l]ater, [q]uit", "l", type=choice, show_choices=False, err=True
        )
        if answers[key] != "edit" or item.card is None:
            return answers[key], item
        try:
            item = item._replace(card=edit_card(memory, item.card) or item.card)
        except (Refused, click.ClickException) as error:  # the other answers are still open
            print_note(f"terra-mem: {error}")


def _apply_decision(memory: Memory, item: ReviewItem, action: str, *, quiet: bool = False) -> Json:
    made: Card | CompiledSkill | None = None
    if action == "accept":
        made = waiting.accept(memory, item, current_person(memory.project))
        outcome = _ACCEPTED_LABELS.get(item.proposal, f"promoted to a {item.proposal}")
    elif action == "private":
        made, outcome = (
            waiting.keep_private(memory, item, current_person(memory.project)),
            "kept private",
        )
    else:
        waiting.reject(memory, item)
        outcome = "dropped"
    data = describe_cards(memory, [made])[0] if isinstance(made, Card) else _as_json(memory, item)
    if isinstance(made, CompiledSkill):
        note_if_ignored(memory, made)
    paths = made.paths if isinstance(made, CompiledSkill) else [made.path] if made else []
    if not quiet:
        where = f" ({', '.join(map(memory.project.relative, paths))})" if paths else ""
        print_line(f"{outcome}: {data['id']} {data['title']}{where}")
        if isinstance(made, Card):
            print_effect(memory, made)
    return data | {"outcome": outcome, "paths": paths}


def _effects(item: ReviewItem) -> list[str]:
    if item.card is None:
        return []
    return [*map(describe_rule, avoid_rules(item.card)), *written_effects(item.card)]


def _as_json(memory: Memory, item: ReviewItem) -> Json:
    about = {"proposal": item.proposal, "reason": item.reason, "effects": _effects(item)}
    if item.card or item.procedure is None:
        return describe_cards(memory, [item.card] if item.card else [])[0] | about
    procedure = item.procedure
    return about | {
        "id": item.id,
        "type": "success_playbook",
        "subtype": "procedure",
        "title": procedure.title or procedure.name,
        "body": "\n".join(step.command for step in procedure.steps),
        "scope": "team" if procedure.path else "local",
        "path": procedure.path or None,
        "sources": [],
    }
