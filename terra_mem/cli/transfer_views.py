"""The account of an import, a push or a pull."""

from collections import Counter
from collections.abc import Sequence

from terra_mem.cli.output import print_line, print_note
from terra_mem.store.files import Json
from terra_mem.team.transfer import TransferItem
from terra_mem.text.words import one_line, pluralise

MAX_ITEMS_SHOWN = 20
_CHANGES = ("created", "updated", "merged")


def transfer_json(items: Sequence[TransferItem]) -> Json:
    outcomes = Counter(item.outcome for item in items)
    return {
        **{outcome: outcomes[outcome] for outcome in (*_CHANGES, "unchanged")},
        "items": [item._asdict() for item in items if item.outcome not in ("skipped", "conflict")],
        "skipped": [item._asdict() for item in items if item.outcome == "skipped"],
        "conflicts": [item._asdict() for item in items if item.outcome == "conflict"],
    }


def print_transfer(items: Sequence[TransferItem], lead: str) -> None:
    changed = [item for item in items if item.outcome in _CHANGES and item.kind != "prompt"]
    for number, item in enumerate(changed):
        if number < MAX_ITEMS_SHOWN or item.reason:
            title, notes = (
                one_line(item.title, 120),
                "; ".join(filter(None, (item.scope, item.reason))),
            )
            text = f"{item.outcome} {item.kind} {item.id}"
            if title:
                text += f": {title}"
            print_line(one_line(f"{text} ({notes})" if notes else text, 600))
    for item in items:
        if item.outcome in ("skipped", "conflict"):
            word = "skipped" if item.outcome == "skipped" else "conflict in"
            print_note(one_line(f"{word} {item.source or item.id}: {item.reason}", 600))
    print_line(f"{lead}: {_format_totals(items)}.")


def _format_totals(items: Sequence[TransferItem]) -> str:
    totals = []
    for outcome in _CHANGES:
        kinds = Counter(item.kind for item in items if item.outcome == outcome)
        if kinds:
            totals.append(f"{outcome} {', '.join(pluralise(n, kind) for kind, n in kinds.items())}")
    outcomes = Counter(item.outcome for item in items)
    rest = {"unchanged": "unchanged", "skipped": "skipped", "conflict": "in conflict"}
    others = [f"{outcomes[key]:,} {word}" for key, word in rest.items() if outcomes[key]]
    return "; ".join([*(totals or ["nothing new"]), *others])
