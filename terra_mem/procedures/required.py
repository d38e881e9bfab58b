"""Procedures that a rule requires, and a person's leave for hooks to run them.

That leave is apart from the approval of a replay, which recording a procedure gives by itself:
an agent can record one, and a hook asks nobody.
"""

from collections.abc import Sequence

from terra_mem.errors import Refused
from terra_mem.memory.card_writes import SaveResult, enable_card, save_card, update_card
from terra_mem.memory.memory import Memory
from terra_mem.procedures import library
from terra_mem.procedures.guard_checks import check_part, default_values
from terra_mem.procedures.health import health_of
from terra_mem.store import rule_keys, trust
from terra_mem.store.cards import Card
from terra_mem.store.files import Json
from terra_mem.store.people import current_person
from terra_mem.store.procedures import Procedure
from terra_mem.store.project import Project
from terra_mem.store.rule_format import KEY_MOMENTS, Rule, written_rules
from terra_mem.text.words import one_line

CHECK_MOMENTS = KEY_MOMENTS["procedure"]
APPROVAL_WARNING = (
    "Hooks will run this without asking, with your rights, on code that an agent wrote."
)

_APPROVAL = "check"
_UNSANDBOXED = "unsandboxed-check"
_BEFORE = {"finish": "a turn ends", "commit": "a commit", "push": "a push"}


def required_rules(memory: Memory) -> dict[str, list[Rule]]:
    """The rules that use a procedure, by its name case-folded."""
    found: dict[str, list[Rule]] = {}
    for card in memory.index.by_key(rule_keys.KIND, rule_keys.CHECK):
        for rule in _check_rules(card):
            found.setdefault(rule.procedure.casefold(), []).append(rule)
    return found


def required_names(memory: Memory) -> set[str]:
    return set(required_rules(memory))


def is_required(memory: Memory, name: str) -> bool:
    return name.casefold() in required_rules(memory)


def require_check(
    memory: Memory,
    procedure: Procedure,
    *,
    at: Sequence[str] = ("finish",),
    paths: Sequence[str] = (),
    budget: int = 0,
    scope: str = "team",
) -> SaveResult:
    """Make a procedure a check, and approve it. Show a person its steps and the warning first."""
    if cause := why_unfit(memory, procedure):
        raise Refused(f"{procedure.name} cannot be a check: {cause}")
    card, rule = requirement_of(memory, procedure)
    rule = rule._replace(when=tuple(at), paths=tuple(paths), budget=budget)
    saved = save_requirement(memory, procedure, rule, card, scope)
    approve_check(memory.project, procedure)
    return saved


def requirement_of(memory: Memory, procedure: Procedure) -> tuple[Card | None, Rule]:
    """The card and rule that require a procedure; without them, the rule that would by default."""
    for card in memory.index.by_key(rule_keys.KIND, rule_keys.CHECK):
        for rule in _check_rules(card):
            if rule.procedure.casefold() == procedure.name.casefold():
                return card, rule
    return None, Rule(("finish",), procedure=procedure.name)


def save_requirement(
    memory: Memory, procedure: Procedure, rule: Rule, card: Card | None, scope: str
) -> SaveResult:
    """`card` is from `requirement_of`. Its other rules stay, and so do words of a person's own."""
    title = _title(procedure, rule)
    if card is None:
        fields = {"type": "preference", "title": title, "rules": [rule.as_json()]}
        saved = save_card(memory, scope, fields, by=current_person(memory.project))
        return saved._replace(card=enable_card(memory, saved.card))
    before = requirement_of(memory, procedure)[1]
    if rule == before:
        return SaveResult(card, "duplicate")
    changes: Json = {"rules": [(rule if r == before else r).as_json() for r in written_rules(card)]}
    if card.title == _title(procedure, before):
        changes["title"] = title
    return SaveResult(update_card(memory, card, changes), "updated")


def why_idle(project: Project, name: str) -> str:
    """Why hooks do not run a required procedure, and after a semicolon the way out."""
    if not library.exists(project, name):
        return "there is no such procedure; record it, or delete the rule"
    try:
        procedure = library.find(project, name)
    except Refused as error:
        return f"its file cannot be read ({one_line(str(error))}); run `terra-mem check`"
    if not is_approved_check(project, procedure):
        way = f"read and approve it with `terra-mem rules require {procedure.name}`"
        return f"it is not approved in this clone, or has changed since; {way}"
    if not health_of(project, procedure).enabled:
        return f"it is disabled; `terra-mem procedure enable {procedure.name}` turns it on"
    return ""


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


def set_outside_sandbox(project: Project, procedure: Procedure, allowed: bool) -> None:
    (trust.approve if allowed else trust.withdraw)(project, _UNSANDBOXED, _approved_text(procedure))


def may_leave_sandbox(project: Project, procedure: Procedure) -> bool:
    return trust.is_approved(project, _UNSANDBOXED, _approved_text(procedure))


def _approved_text(procedure: Procedure) -> str:
    return f"{procedure.name}\n{procedure.content}"


def _check_rules(card: Card) -> list[Rule]:
    """A draft may repeat what a web page told an agent, so it can run nothing."""
    return [] if card.draft else [rule for rule in written_rules(card) if rule.procedure]


def _title(procedure: Procedure, rule: Rule) -> str:
    before = " or ".join(_BEFORE[moment] for moment in rule.when if moment in _BEFORE)
    return f"The {procedure.name} check must pass before {before}"
