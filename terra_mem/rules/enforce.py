"""The handlers that hold an agent to the rules. Most events end at one look-up in the index."""

import os
import time
from collections.abc import Callable, Iterable

from terra_mem.commands.command import Command
from terra_mem.context import Context
from terra_mem.findings import Finding, notice
from terra_mem.memory.memory import Memory
from terra_mem.store import rule_keys
from terra_mem.store.cards import Card
from terra_mem.text.thesaurus import ConceptMatch
from terra_mem.text.words import command_words, one_line

_LIVE_SECONDS = 60  # an older event comes from a transcript, and the disk has moved on


def check_rules(memory: Memory, command: Command) -> list[Finding]:
    """The rules that a command breaks, without a session. Most commands are not even parsed."""
    cards, synonyms = _candidates(memory, command)
    if not (cards or synonyms):
        return []
    from terra_mem.rules.judge import judge_command

    return judge_command(memory, command, cards, synonyms)


def check_command(context: Context) -> list[Finding]:
    def check() -> list[Finding]:
        cards, synonyms = _candidates(context.memory, context.command)
        if not (cards or synonyms):
            return []
        from terra_mem.rules.judge import judge_proposal

        return judge_proposal(context, cards, synonyms)

    return _confirmed(context, check)


def check_edit(context: Context) -> list[Finding]:
    def check() -> list[Finding]:
        if not (cards := context.memory.index.by_key(rule_keys.KIND, "edit", "delete")):
            return []
        from terra_mem.rules.judge import judge_edit

        return judge_edit(context, cards)

    return _confirmed(context, check)


def check_finish(context: Context) -> list[Finding]:
    memory, session = context.memory, context.session
    if not memory.index.has_key(rule_keys.KIND, values=[rule_keys.NEEDS_HISTORY]):
        return []
    session.absences.set("now", (context.event.at, 0))
    cards = memory.index.by_key(rule_keys.KIND, "finish")
    if any(_was_edited(card, session.began) for card in cards):
        memory.index.refresh(full=True, scopes={card.scope for card in cards})
        cards = memory.index.by_key(rule_keys.KIND, "finish")
    if not memory.index.has_key(rule_keys.KIND, values=[rule_keys.JUDGED_AT_FINISH]):
        session.sent_back_this_turn.clear()
        return []
    from terra_mem.rules.judge import judge_finish

    return _counted(context, judge_finish(context, cards))


def note_start(context: Context) -> list[Finding]:
    """Note which files are dirty already, and tell the user of rules that cannot hold."""
    index, session, event = context.memory.index, context.session, context.event
    if event.agent or not _is_live(context):
        return []
    is_tracked = index.has_key(rule_keys.KIND, values=[rule_keys.NEEDS_HISTORY])
    if is_tracked and session.began == event.at:
        from terra_mem.rules.session_work import note_dirty_files

        note_dirty_files(session)
    invalid = index.by_key(rule_keys.KIND, rule_keys.INVALID)
    if not invalid or not session.warned.once("invalid rules"):
        return []
    files = ", ".join(context.memory.project.relative(card.path) for card in invalid[:3])
    text = f"An invalid rule is not enforced, in {one_line(files, 400)}. Run `terra-mem check`."
    return [notice(f"[terra-mem] {text}")]


def note_prompt(context: Context) -> list[Finding]:
    """What changed since the last turn ended is a person's work."""
    session = context.session
    session.sent_back_this_turn.clear()
    session.returns.clear()
    if away := session.absences.get("now"):
        session.absences.remove("now")
        session.absences.set(str(away[0]), (away[0], context.event.at))
    return []


def note_edit(context: Context) -> list[Finding]:
    session = context.session
    if _is_live(context):
        for name in context.event.text.splitlines():
            if not os.path.isabs(name):
                session.tool_edits.set(name, context.event.at)
        # The next `git push` is not the one that was insisted on.
        for key, state in session.paused_for_changes.items():
            if state == "ran":
                session.paused.remove(key)
                session.paused_for_changes.remove(key)
    return []


def note_command(context: Context) -> list[Finding]:
    index, session, command = context.memory.index, context.session, context.command
    if not (_is_live(context) and index.has_key(rule_keys.KIND, values=[rule_keys.NEEDS_HISTORY])):
        return []
    if context.event.text_key in session.paused_for_changes:
        session.paused_for_changes.set(context.event.text_key, "ran")
    cards = index.by_key(rule_keys.KIND, *rule_keys.program_keys("ran", command.words))
    if cards or {"edit", "delete"} & rule_keys.possible_moments(command.text, command.words):
        from terra_mem.rules.session_work import note_finished

        note_finished(context, cards)
    return []


def _candidates(memory: Memory, command: Command) -> tuple[list[Card], list[ConceptMatch]]:
    """The cards and the thesaurus's synonyms that may have something to say about a command."""
    words, spellings = command.words, _other_spellings(command.words)
    cards = []
    if memory.index.has_key(rule_keys.KIND):
        keys = rule_keys.program_keys("run", words) | rule_keys.program_keys("ran", words)
        keys |= rule_keys.possible_moments(command.text, words)
        cards = memory.index.by_key(rule_keys.KIND, rule_keys.ANY_COMMAND, *keys)
    cards = [card for card in cards if "rules" in card.meta or _may_be_avoided(card, spellings)]
    return cards, memory.synonyms_among(spellings)


def _confirmed(context: Context, check: Callable[[], list[Finding]]) -> list[Finding]:
    """Only a session's start notices a file changed in place, and a pause must not rest on one."""
    index, findings = context.memory.index, check()
    cards = filter(None, (index.get(finding.memory) for finding in findings))
    if any(_was_edited(card, context.session.began) for card in cards):
        index.refresh(full=True)
        findings = check()
    return _counted(context, findings)


def _was_edited(card: Card, since: float | None) -> bool:
    try:
        return os.stat(card.path).st_mtime >= (since or 0) - 1
    except OSError:
        return True


def _counted(context: Context, findings: list[Finding]) -> list[Finding]:
    record_fired(context, (finding.memory for finding in findings if finding.rule))
    return findings


def record_fired(context: Context, subjects: Iterable[str]) -> None:
    """For `rules list`. The same act sent again does not count again."""
    event = context.event
    act = event.text_key if event.text and event.kind != "stopping" else event.at
    for subject in subjects:
        if context.session.fired.once(f"{subject} {act}"):
            context.record_evidence(subject, "fired")


def _is_live(context: Context) -> bool:
    return context.event.at > time.time() - _LIVE_SECONDS


def _may_be_avoided(card: Card, words: set[str]) -> bool:
    """Flags have many spellings, so only the other words are looked for."""
    return any(
        all(word in words or word[0] == "-" or word == "run" for word in command_words(phrase)[1:])
        for phrase in card.paused_commands
    )


def _other_spellings(typed: frozenset[str]) -> set[str]:
    """A command's words, and the other spellings that a rule may have used for them."""
    words = set(typed)
    for word in typed:
        if word in ("i", "install"):
            words.update(("i", "install"))
        elif word.startswith(("pip", "python")):
            words.add(word.rstrip("0123456789."))
        elif word[0] == "-" and word[1:].isalpha():
            words.update(f"-{letter}" for letter in word[1:])
    return words
