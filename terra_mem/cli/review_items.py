"""One item of `review`: as data, and carrying out a decision on it."""

from terra_mem.cli.card_views import print_effect, written_effects
from terra_mem.cli.forget import forget_card
from terra_mem.cli.output import print_line
from terra_mem.cli.skills import note_if_ignored
from terra_mem.curation import review as waiting
from terra_mem.curation.review import ReviewItem
from terra_mem.curation.skills.synthesis import CompiledSkill
from terra_mem.memory.describe import describe_cards
from terra_mem.memory.memory import Memory
from terra_mem.rules.effects import describe_avoided
from terra_mem.store.cards import Card
from terra_mem.store.files import Json
from terra_mem.store.people import current_person

_ACCEPTED_LABELS = {"share": "shared", "procedure": "recorded", "stale": "confirmed"}


def apply_decision(memory: Memory, item: ReviewItem, action: str, *, quiet: bool = False) -> Json:
    """The action is accept, private or reject."""
    made: Card | CompiledSkill | None = None
    if action == "accept":
        made = waiting.accept(memory, item, current_person(memory.project))
        outcome = _ACCEPTED_LABELS.get(item.proposal, f"promoted to a {item.proposal}")
    elif action == "private":
        made = waiting.keep_private(memory, item, current_person(memory.project))
        outcome = "kept private"
    elif item.card and item.proposal == "stale":
        made, outcome = forget_card(memory, item.card, quiet=quiet), "disabled"
        quiet = True
    else:
        waiting.reject(memory, item)
        outcome = "dropped"
    data = describe_cards(memory, [made])[0] if isinstance(made, Card) else item_json(memory, item)
    if isinstance(made, CompiledSkill):
        note_if_ignored(memory, made)
    paths = made.paths if isinstance(made, CompiledSkill) else [made.path] if made else []
    if not quiet:
        where = f" ({', '.join(map(memory.project.relative, paths))})" if paths else ""
        print_line(f"{outcome}: {data['id']} {data['title']}{where}")
        if isinstance(made, Card):
            print_effect(memory, made)
    return data | {"outcome": outcome, "paths": paths}


def effects_of(memory: Memory, card: Card | None) -> list[str]:
    return [*describe_avoided(card, memory.project.root), *written_effects(card)] if card else []


def item_json(memory: Memory, item: ReviewItem) -> Json:
    about: Json = {"proposal": item.proposal, "reason": item.reason}
    about["effects"] = effects_of(memory, item.card)
    if item.age.stale:
        about["age"] = item.age.as_json()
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
