"""Procedures that a rule requires, and a person's leave for hooks to run them.

That leave is apart from the approval of a replay, which recording a procedure gives by itself:
an agent can record one, and a hook asks nobody.
"""

from collections.abc import Sequence

from terra_mem.errors import Refused
from terra_mem.memory.card_writes import SaveResult, enable_card, save_card
from terra_mem.memory.memory import Memory
from terra_mem.procedures import library
from terra_mem.procedures.guard_checks import check_part, default_values
from terra_mem.store import rule_keys, trust
from terra_mem.store.cards import Card
from terra_mem.store.people import current_person
from terra_mem.store.procedures import Procedure
from terra_mem.store.project import Project
from terra_mem.store.rule_format import KEY_MOMENTS, Rule, written_rules

CHECK_MOMENTS = KEY_MOMENTS["procedure"]
APPROVAL_WARNING = (
    "Hooks will run this without asking, with your rights, on code that an agent wrote."
)

_APPROVAL = "check"
_UNSANDBOXED = "unsandboxed-check"
_BEFORE = {"finish": "a turn ends", "commit": "a commit", "push": "a push"}


def required_names(memory: Memory) -> set[str]:
    """The procedures that a rule uses, with their names case-folded."""
    cards = memory.index.by_key(rule_keys.KIND, *CHECK_MOMENTS)
    return {name for card in cards for name in names_required_by(card)}


def is_required(memory: Memory, name: str) -> bool:
    return name.casefold() in required_names(memory)


def names_required_by(card: Card) -> set[str]:
    """A draft may repeat what a web page told an agent, so it can run nothing."""
    rules = [] if card.draft else written_rules(card)
    return {rule.procedure.casefold() for rule in rules if rule.procedure}


def require_check(
    memory: Memory,
    procedure: Procedure,
    *,
    at: Sequence[str] = ("finish",),
    paths: Sequence[str] = (),
    budget: int = 0,
    scope: str = "team",
    outside_sandbox: bool = False,
) -> SaveResult:
    """Make a procedure a check, and approve it. Show a person its steps and the warning first.

    Requiring it again changes the same card.
    """
    if cause := why_unfit(memory, procedure):
        raise Refused(f"{procedure.name} cannot be a check: {cause}")
    rule = Rule(tuple(dict.fromkeys(at)), paths=tuple(paths), procedure=procedure.name)
    before = " or ".join(_BEFORE[moment] for moment in rule.when)
    fields = {
        "type": "preference",
        "title": f"The {procedure.name} check must pass before {before}",
        "topic_key": f"check/{procedure.name}",
        "rules": [rule._replace(budget=budget).as_json()],
    }
    saved = save_card(memory, scope, fields, by=current_person(memory.project))
    approve_check(memory.project, procedure)
    if outside_sandbox:
        trust.approve(memory.project, _UNSANDBOXED, _approved_text(procedure))
    else:
        trust.withdraw(memory.project, _UNSANDBOXED, _approved_text(procedure))
    return saved._replace(card=enable_card(memory, saved.card))


def why_unfit(memory: Memory, procedure: Procedure) -> str:
    """What would keep a hook, which can ask nobody, from running all of a procedure."""
    values = default_values(procedure)
    if not procedure.steps:
        return "it has no steps"
    if unset := [name for name in procedure.params if name not in values]:
        return f"its parameter {unset[0]} has no default"
    for part in procedure.parts:
        if part.step.privileged:
            return f"step {part.number} is privileged"
        if part.stage != "rollback":
            checked = check_part(memory, procedure, part, values)
            if checked.need != "run":
                stop = next(f for f in checked.findings if f.verdict != "warn")
                return f"the guard stops {part.label} ({stop.memory or stop.rule})"
    return ""


def approve_check(project: Project, procedure: Procedure) -> None:
    library.approve(project, procedure)
    trust.approve(project, _APPROVAL, _approved_text(procedure))


def is_approved_check(project: Project, procedure: Procedure) -> bool:
    return trust.is_approved(project, _APPROVAL, _approved_text(procedure))


def may_leave_sandbox(project: Project, procedure: Procedure) -> bool:
    return trust.is_approved(project, _UNSANDBOXED, _approved_text(procedure))


def _approved_text(procedure: Procedure) -> str:
    return f"{procedure.name}\n{procedure.content}"
