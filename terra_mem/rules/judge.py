"""Hold acts against rules, and word what is broken."""

import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from terra_mem.ageing.ages import age_of
from terra_mem.commands.command import Command
from terra_mem.commands.expansion import MAX_VALUE
from terra_mem.context import Context
from terra_mem.errors import Refused
from terra_mem.findings import Finding, allow_hint, notice
from terra_mem.memory.memory import Memory
from terra_mem.rules.acts import SEARCH_SECONDS, Act, Breach, Later, covered, find_breach
from terra_mem.rules.avoided import avoided_message, avoided_verdict, is_overruled
from terra_mem.rules.command_acts import CommandLine, act_of_change
from terra_mem.rules.held_rules import HeldRule, rules_of_cards, rules_of_synonyms
from terra_mem.rules.session_work import SessionWork
from terra_mem.rules.stated_in import lost_source
from terra_mem.rules.work_tree import WorkTree
from terra_mem.store import rule_keys
from terra_mem.store.cards import Card
from terra_mem.store.project import checksum
from terra_mem.store.rule_format import Rule, quoted
from terra_mem.store.rule_validation import rule_problems
from terra_mem.store.session_state import SessionState
from terra_mem.text.safe_patterns import OutOfTime
from terra_mem.text.thesaurus import ConceptMatch
from terra_mem.text.words import one_line

PREFERENCE_RULE_ID = "project.preference"
MAX_BODY_CHARS = 400


class Broken(NamedTuple):
    held: HeldRule
    act: Act
    breach: Breach


class Judge:
    """For one event. All its searches share one deadline."""

    def __init__(self, memory: Memory, session: SessionState | None) -> None:
        self.memory, self.session = memory, session
        self.tree = WorkTree(memory.project.root)
        self._work = SessionWork(session, self.tree) if session else None
        self.changed = Later(self._work.changed) if self._work else ()
        self.history = Later(self._work.history) if self._work else None
        self._unchecked: dict[tuple[str, Rule], tuple[HeldRule, Refused]] = {}
        self._deadline = time.monotonic() + SEARCH_SECONDS

    def command(self, command: Command, rules: list[HeldRule]) -> list[Broken]:
        moments = {moment for held in rules for moment in held.rule.when} - {"finish"}
        if len(command.text) > MAX_VALUE:  # the parser leaves so long a text out
            searching = (held for held in rules if held.rule.matches or held.rule.unless_matches)
            self._give_up(searching, OutOfTime("the command is too long"))
        line = CommandLine(command, self.tree, live=True)
        return self.acts(line.acts(moments, self.changed, self.history), rules)

    def acts(self, acts: Iterable[Act], rules: list[HeldRule]) -> list[Broken]:
        """Each broken rule, with the first act that breaks it."""
        found: dict[int, Broken] = {}
        for count, act in enumerate(acts):
            if count and time.monotonic() > self._deadline + 1:
                unbroken = (held for number, held in enumerate(rules) if number not in found)
                self._give_up(unbroken, OutOfTime("it does too much to follow in time"))
                break
            for number, held in enumerate(rules):
                if act.moment not in held.rule.when or number in found:
                    continue
                try:
                    breach = find_breach(held.rule, act, deadline=self._deadline)
                except Refused as error:
                    self._give_up([held], error)
                    continue
                if breach and self._holds(held):
                    found[number] = Broken(held, act, breach)
        return [found[number] for number in sorted(found)]

    def findings(self, broken: list[Broken]) -> list[Finding]:
        """A tool that several cards avoid is named once."""
        found: dict[object, Finding] = {}
        for one in broken:
            finding = self._finding(one)
            found.setdefault(one.held.avoided.lower() or finding, finding)
        return [*found.values(), *self._about_unchecked()]

    def last_change(self, held: HeldRule) -> float:
        """Of the files that a rule is about."""
        changes = self._work.changes if self._work else {}
        return max((max(changes[name]) for name in covered(held.rule, changes)), default=0)

    def _give_up(self, rules: Iterable[HeldRule], cause: Refused) -> None:
        for held in rules:
            self._unchecked.setdefault((held.memory, held.rule), (held, cause))

    def _holds(self, held: HeldRule) -> bool:
        if held.card and lost_source(held.card, self.tree.root):
            return False
        if held.avoided:
            return not is_overruled(self.memory, held)
        return not rule_problems(held.rule.as_json())

    def _finding(self, broken: Broken) -> Finding:
        held, part = broken.held, broken.act.call.text if broken.act.call else broken.breach.path
        if held.avoided or not held.card:
            verdict, message = avoided_verdict(self.memory, held), avoided_message(held)
        else:
            verdict, message = held.rule.verdict, _message(held.card, broken)
        if held.card and (note := age_of(self.memory, held.card, in_passing=True).note):
            message = f"{message} {note}"
        if verdict == "block" and broken.act.moment == "finish":
            verdict = "pause"
        if verdict == "block":
            message = f"{message} {allow_hint(held.memory)}"
        name = held.memory if verdict == "block" else PREFERENCE_RULE_ID
        return Finding(name, verdict, message, part, False, held.memory)

    def _about_unchecked(self) -> Iterator[Finding]:
        """Size is no way past a block, so what is too large to check against one is paused."""
        unchecked = [(held, error) for held, error in self._unchecked.values() if self._holds(held)]
        for held, error in unchecked:
            if held.card and held.rule.verdict == "block" and isinstance(error, OutOfTime):
                message = (
                    f"{one_line(held.card.title, 300).rstrip('.')}. This could not be checked"
                    f" against that rule: {error}. Fix: do it in smaller parts."
                )
                yield Finding(PREFERENCE_RULE_ID, "pause", message, memory=held.memory)
                break
        if unchecked and self.session:
            held, error = unchecked[0]
            others = len({each.memory for each, _ in unchecked}) - 1
            cards = one_line(held.memory) + f" and {others} more" * bool(others)
            told = notice(f"[terra-mem] A rule of {cards} was not checked: {one_line(str(error))}")
            once = self.session.warned, f"unchecked {held.memory}", True
            yield told if isinstance(error, OutOfTime) else told._replace(once=once)


def judge_command(
    memory: Memory, command: Command, cards: list[Card], synonyms: list[ConceptMatch]
) -> list[Finding]:
    judge = Judge(memory, None)
    rules = rules_of_cards(cards) + rules_of_synonyms(synonyms)
    return judge.findings(judge.command(command, rules))


def judge_proposal(
    context: Context, cards: list[Card], synonyms: list[ConceptMatch]
) -> list[Finding]:
    """Sent again after a pause, a command overrides its rules."""
    event, session = context.event, context.session
    rules = rules_of_cards(cards) + rules_of_synonyms(synonyms)
    asked = (name for held in rules for group in held.rule.unless_ran for name in group)
    programs = rule_keys.program_keys("ran", context.command.words)
    if any(f"ran:{rule_keys.program_word(name)}" in programs for name in asked):
        session.command_starts.set(event.text_key, event.at)
    judge = Judge(context.memory, session)
    broken = judge.command(context.command, rules)
    if any(one.held.rule.unless_ran or one.held.rule.unless_changed for one in broken):
        session.paused_for_changes.set(event.text_key, "paused")
    findings = judge.findings(broken)
    for finding in findings if event.text_key in session.paused else ():
        if finding.rule and session.overridden.once(finding.memory + checksum(event.text)):
            context.record_evidence(finding.memory, "overridden")
    return findings


def judge_edit(context: Context, cards: list[Card]) -> list[Finding]:
    rules, judge = rules_of_cards(cards), Judge(context.memory, context.session)
    with_text = any(held.rule.matches or held.rule.unless_matches for held in rules)
    changes = context.event.changes
    acts = [act for one in changes if (act := act_of_change(one, judge.tree, with_text=with_text))]
    changed = Later(lambda: [*judge.changed, *(path for act in acts for path in act.paths)])
    branches = Later(lambda: [judge.tree.branch])
    known = [a._replace(branches=branches, changed=changed, history=judge.history) for a in acts]
    return judge.findings(judge.acts(known, rules))


def judge_finish(context: Context, cards: list[Card]) -> list[Finding]:
    """A rule sends the agent back once a turn, and in a later turn only for a new change."""
    session, judge = context.session, Judge(context.memory, context.session)
    branches = Later(lambda: [judge.tree.branch])
    act = Act("finish", judge.changed, branches=branches, history=judge.history)
    new = []
    for broken in judge.acts([act], rules_of_cards(cards)):
        held = broken.held
        key, changed_at = checksum(f"{held.memory} {held.rule}"), judge.last_change(held)
        if changed_at > (session.sent_back_for.get(key) or 0):
            # If the count cannot be kept, the agent could be sent back for ever.
            is_noted = session.sent_back_for.set(key, changed_at)
            if is_noted and key not in session.sent_back_this_turn:
                new.append((key, broken))
    sending = [key for key, broken in new if broken.held.rule.verdict != "warn"]
    for key in sending:
        session.sent_back_this_turn.add(key)
    if not sending:
        session.sent_back_this_turn.clear()
    return judge.findings([broken for _, broken in new])


def _message(card: Card, broken: Broken) -> str:
    """The card's words, then what in the act goes against them."""
    rule, act, breach = broken.held.rule, broken.act, broken.breach
    body = card.body.strip().removeprefix(f"# {card.title}").strip().removeprefix(card.title)
    sentences = [one_line(card.title, 300), one_line(body.lstrip(". \n"), MAX_BODY_CHARS)]
    path = quoted((breach.path,))
    if breach.lines:
        line = f"Line {act.line_numbers[breach.lines[0]]}" if act.line_numbers else "A line"
        sentences.append(f"{line} of {path} would go against this")
    elif act.moment in ("edit", "delete"):
        verb = "removes" if act.moment == "delete" else "creates" if act.new else "changes"
        sentences.append(f"This {verb} {path}")
    elif breach.path and act.moment != "run":
        subject = "This commit takes" if act.moment == "commit" else "This session changed"
        sentences.append(f"{subject} {path}")
    if rule.unless_matches and not rule.matches:
        sentences.append(f"It must match {quoted(rule.unless_matches)}")
    if breach.missing:
        commands = " and ".join(quoted((command,)) for command in breach.missing)
        sentences.append(f"Fix: run {commands} first; that has not passed since the last change")
    elif rule.unless_changed:
        sentences.append(f"Fix: change {quoted(rule.unless_changed)} too")
    return " ".join(s if s[-1] in ".!?…" else f"{s}." for s in sentences if s)
