"""Cards on the terminal, for every command that shows one."""

from contextlib import suppress

from terra_mem.ageing.ages import age_of
from terra_mem.cli.output import print_json, print_line, print_note
from terra_mem.errors import Refused
from terra_mem.hosts import all_hosts
from terra_mem.hosts.host_health import missing_hooks
from terra_mem.memory.describe import describe_cards
from terra_mem.memory.memory import Memory
from terra_mem.rules.effects import describe_effect, find_doubts, why_no_command
from terra_mem.rules.work_tree import WorkTree
from terra_mem.store.card_file import parse_as_written
from terra_mem.store.cards import RULE_TYPES, Card
from terra_mem.store.files import read_text
from terra_mem.store.rule_format import Rule, describe_rule, written_rules
from terra_mem.text.path_patterns import fitting


def print_card_outcome(memory: Memory, card: Card, outcome: str, as_json: bool) -> None:
    """Say what became of a card: created, duplicate, updated, disabled..."""
    if as_json:
        print_json(describe_cards(memory, [card])[0] | {"outcome": outcome})
    else:
        word = "already known as" if outcome == "duplicate" else outcome
        print_line(f"{word} {card.id}: {card.title} ({memory.project.relative(card.path)})")


def print_effect(memory: Memory, card: Card) -> None:
    """Say what a rule that was just saved will stop, and what `check` would say of it."""
    if card.state == "active" and (card.type in RULE_TYPES or written_rules(card)):
        print_note(describe_effect(card, memory.project.root))
        for _, cause in find_doubts(parse_as_written(card.path, card.scope, read_text(card.path))):
            print_note(f"warning: {cause}")


def print_path_doubts(memory: Memory, card: Card) -> None:
    """Say what would keep a card from being told at its files."""
    if not (patterns := card.texts("paths")):
        return
    tree = WorkTree(memory.project.root)
    with suppress(Refused):
        files = [*tree.indexed, *tree.status] if card.scope != "global" else []
        for pattern in patterns if files else ():
            if pattern[0] != "!" and not any(fitting((pattern,), files)):
                print_note(
                    f"warning: `{pattern}` fits no file yet; it starts at the project's root"
                )
    _print_gaps(memory, {"reads"})


def print_missing_hooks(memory: Memory, rules: list[Rule]) -> None:
    """An install by an earlier release hears of no edit, and perhaps of no end of a turn."""
    needs = {"edit": "files", "delete": "files", "finish": "turns"}
    wanted = {needs[moment] for rule in rules for moment in rule.when if moment in needs}
    _print_gaps(memory, wanted)


def _print_gaps(memory: Memory, wanted: set[str]) -> None:
    for host in all_hosts() if wanted else ():
        for gap in missing_hooks(memory.project, host, wanted):
            print_note(f"warning: {host.title} has {gap.detail}; run `{gap.recovery}`")


def written_effects(card: Card) -> list[str]:
    """What a card's `rules` stop. Of a draft, also what accepting it would add."""
    effects = []
    for rule in written_rules(card) if card.state == "active" or card.draft else []:
        note = " Until it is reviewed, it only pauses." * (card.draft and rule.verdict == "block")
        effects.append(describe_rule(rule) + note)
    return effects


def print_card(memory: Memory, card: Card, *, in_review: bool = False) -> None:
    data = describe_cards(memory, [card])[0]
    print_line(card.title, bold=True)
    facts = {
        "id": card.id,
        "type": card.type + (f" ({card.subtype})" if card.subtype else ""),
        "scope": card.scope + (", not yet reviewed" if card.draft else ""),
        "state": "" if card.state == "active" else card.state,
        **{key: data[key] for key in ("topic_key", "severity", "avoid", "prefer", "procedure")},
        **{
            key: data[key]
            for key in ("command", "error", "fix")
            if (data[key] or "") not in card.body
        },
        **{key: ", ".join(data[key]) for key in ("tags", "entities", "paths")},
        "pinned": "yes" * card.pinned,
        "pauses": ", ".join(
            command
            for command in card.paused_commands
            if card.state == "active" and not why_no_command(command, memory.project.root)
        ),
        "effect": "\n".ljust(14).join(written_effects(card)),
        "grew from": data["promoted_from"],
        "sources": ", ".join(str(s.get("resource") or s.get("id")) for s in data["sources"]),
        "seen": f"{data['repetition']}x, last on {data['last_seen'][:10]}",
        "file": memory.project.relative(card.path),
    }
    for name, value in facts.items():
        if value:
            print_line(f"  {name + ':':<11}{value}")
    if card.body:
        print_line("\n" + card.body)
    _print_age(memory, card, in_review=in_review)


def _print_age(memory: Memory, card: Card, *, in_review: bool) -> None:
    """A review has its own key for confirming."""
    age = age_of(memory, card)
    if age.problem:
        print_note(f"warning: not compared with the code: {age.problem}")
    if age.changes and card.state == "active":
        print_line("\nCode changed since this was written:")
        for change in age.changes:
            print_line(f"  {change.describe()}")
        if age.silenced:
            print_line("Agents are no longer told this card.")
        if not in_review:
            print_line(f"If it is still true, run `terra-mem learn confirm {card.id}`.")
