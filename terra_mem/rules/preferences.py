"""Pause a command that runs a tool which the project, or a person, has said not to use."""

import os
from typing import NamedTuple

from terra_mem.commands.command import Command
from terra_mem.context import Context
from terra_mem.findings import Finding
from terra_mem.memory.memory import Memory
from terra_mem.store.cards import Card
from terra_mem.store.project import checksum
from terra_mem.text.words import command_words, one_line

PREFERENCE_RULE_ID = "project.preference"
OVERRIDES_TO_WARN = 2


class _Preference(NamedTuple):
    memory: str
    avoid: str
    prefer: list[str]
    card: Card | None = None  # None for a synonym in the thesaurus
    file: str = ""


def check(context: Context) -> list[Finding]:
    """The handler for a proposed command. Sent again after a pause, it overrides its rules."""
    event, session = context.event, context.session
    findings = check_preferences(context.memory, context.command)
    if any(_was_edited(context.memory, finding.memory, session.began) for finding in findings):
        context.memory.index.refresh(full=True)
        findings = check_preferences(context.memory, context.command)
    if findings and event.text_key in session.paused:
        for finding in findings:
            if session.overridden.once(finding.memory + checksum(event.text)):
                context.record_evidence(finding.memory, "overridden")
    return findings


def _was_edited(memory: Memory, card_id: str, since: float | None) -> bool:
    """Only a session's start notices a file changed in place, and a pause must not rest on one."""
    card = memory.index.get(card_id)
    try:
        return card is not None and os.stat(card.path).st_mtime >= (since or 0) - 1
    except OSError:
        return True


def check_preferences(memory: Memory, command: Command) -> list[Finding]:
    """One finding for each rule that the command breaks. Most commands are not even parsed."""
    preferences = _from_corrections(memory, command.text) + _from_synonyms(memory, command.text)
    if not preferences:
        return []
    from terra_mem.rules.matching import runs_command

    calls = [call for call in command.calls if not call.remote]
    found: dict[str, Finding] = {}
    for rule in preferences:
        call = next(
            (call for call in calls if runs_command(call, rule.avoid, unless=rule.prefer)), None
        )
        if call and rule.avoid.lower() not in found and not _is_overruled(memory, rule):
            verdict, message = _verdict(memory, rule), _message(rule)
            found[rule.avoid.lower()] = Finding(
                PREFERENCE_RULE_ID, verdict, message, call.text, False, rule.memory
            )
    return list(found.values())


def _from_corrections(memory: Memory, command: str) -> list[_Preference]:
    return [
        _Preference(card.id, avoid, card.texts("prefer"), card)
        for card in memory.index.mentioned_by(" ".join(_lookup_words(command)), "avoid")
        for avoid in card.paused_commands
    ]


def _from_synonyms(memory: Memory, command: str) -> list[_Preference]:
    return [
        _Preference(concept.name, synonym, [concept.name], file=concept.file)
        for synonym, concept in memory.thesaurus.synonyms_among(_lookup_words(command))
    ]


def _lookup_words(command: str) -> set[str]:
    """A command's words, and the other spellings that a rule may have used for them."""
    words = set(command_words(command))
    for word in list(words):
        if word == "i":
            words.add("install")
        elif word.startswith(("pip", "python")):
            words.add(word.rstrip("0123456789."))
        elif word[0] == "-" and word[1:].isalpha():
            words.update(f"-{letter}" for letter in word[1:])
    return words


def _is_overruled(memory: Memory, rule: _Preference) -> bool:
    """Of two rules that would send the agent to each other's avoided tool, the later speaks."""
    rivals = [
        rival
        for preferred in rule.prefer
        for rival in _from_corrections(memory, preferred) + _from_synonyms(memory, preferred)
        if rival.avoid.lower() == preferred.lower() and rival.memory != rule.memory
    ]
    if not rule.card:
        cards = memory.index.corrections_preferring(rule.avoid)
        cards += [rival.card for rival in rivals if rival.card]
        return any(card.is_about_tools and _outranks(memory, card, rule) for card in cards)
    return any(
        (rival.card.at, rival.card.id) > (rule.card.at, rule.card.id)
        if rival.card
        else not _outranks(memory, rule.card, rival)
        for rival in rivals
    )


def _outranks(memory: Memory, card: Card, synonym: _Preference) -> bool:
    """A file's time is that of the checkout, so it only counts against an unreviewed draft."""
    if not card.draft:
        return True
    try:
        return card.at + 1 > os.stat(memory.project.folder("team", "kg", synonym.file)).st_mtime
    except OSError:
        return True


def _verdict(memory: Memory, rule: _Preference) -> str:
    if not (rule.card and rule.card.draft):
        return "pause"
    overridden = memory.index.tally(rule.memory, "overridden")
    said_again = memory.index.tally(rule.memory, "repeated").last_seq > overridden.last_seq
    return "warn" if overridden.times >= OVERRIDES_TO_WARN and not said_again else "pause"


def _message(rule: _Preference) -> str:
    avoid, prefer = one_line(rule.avoid, 80), one_line(" or ".join(rule.prefer), 80)
    fact = f"this project uses {prefer}, not {avoid}" if prefer else f"this project avoids {avoid}"
    if not rule.card:
        return f"{fact} (.memory/kg/{one_line(rule.file)})"
    return f'{fact} (a recorded {rule.card.scope} note: "{one_line(rule.card.title)}")'
