"""What a rule really stops, and where that may not be what its writer meant."""

import os
import re
import shlex
from collections.abc import Iterator

from terra_mem.commands.command import Command
from terra_mem.commands.tools import are_alternatives
from terra_mem.reading.forms import is_qualified, read_plain_rule
from terra_mem.rules.classifier import SUBTYPES, Correction, find_corrections
from terra_mem.rules.matching import runs_command
from terra_mem.store.card_rule import (
    contradicts,
    former_title,
    listed_commands,
    names,
    rule_lines,
    same_program,
    stated_rule,
    with_settled_rule,
)
from terra_mem.store.cards import RULE_TYPES, Card
from terra_mem.store.rule_format import Rule, describe_rule, quoted, written_rules
from terra_mem.text.spelling import closest_name
from terra_mem.text.term_lists import is_tool, program_of
from terra_mem.text.tool_words import SUBCOMMANDS, TOOLS
from terra_mem.text.words import one_line

_SHELL_SCRIPT = r"\.(?:sh|bash|exe|bat|cmd|ps1|phar)$"
_SOURCE_FILE = r"\.(?:py|[cm]?[jt]s|rb|pl|php)$"
_ALLOWED = r"(?i)\b(?:is|are) (?:now )?(?:fine|ok|okay|allowed)\b"
_GIVEN_UP = r"(?i)\b(?:no longer|not to|stopped) (?:use|using|run|running) `?"
_PROSE = (
    r"(?i) (?:the|an|and|or|not|but|is|are|for|with|without|when|because|instead|directly)\b(?!-)"
)
_OTHER_KEY_NAMES = ("never", "ban", "banned", "forbid", "forbidden", "dont_use", "instead_of")


def read_rule(text: str) -> Correction:
    """A text that is known to be a rule."""
    [rule] = find_corrections(text, assume_rule=True)
    return with_plain_reading(rule)


def with_plain_reading(rule: Correction) -> Correction:
    """The plain reading decides what is paused. The classifier's guess serves for looser words."""
    text, plain = rule.text, read_plain_rule(rule.text)
    if plain.avoid:
        prefer = plain.prefer or (rule.prefer if is_tool(program_of(rule.prefer)) else "")
        prefer = "" if prefer in plain.avoid else prefer
        return Correction(text, "tool_preference", plain.avoid, prefer)
    if rule.prefer and re.search(_GIVEN_UP + re.escape(rule.prefer), text):
        rule = rule._replace(prefer="")  # or it would overrule a ban on that very tool
    is_read_otherwise = plain.rules and not plain.prefer
    if (
        rule.subtype == "tool_preference"
        and rule.avoid
        and (is_read_otherwise or is_qualified(text))
    ):
        rule = rule._replace(subtype="workflow_step")  # which keeps `avoid`, and pauses none of it
    return rule._replace(avoid=()) if lifts_ban(text) and not rule.prefer else rule


def lifts_ban(text: str) -> bool:
    is_negated = re.search(r"(?i)\b(?:no|not|never|\w+n'?t)\b", text)
    return bool(re.search(_ALLOWED, text)) and not is_negated


def why_no_command(phrase: str, root: str) -> str:
    """Why a phrase pauses nothing, with what to write; empty if it can be a command."""
    program, *words = phrase.split()
    if not words and _is_file_or_name(program, root):
        return (
            "it names a file or code, not a command (write a script as `./NAME`);"
            " `terra-mem rules add` can stop an edit"
        )
    if not re.fullmatch(r"[\w.~/][\w./+@:-]*", program):
        return "start with the program's name, as in `git push --force`"
    if words and words[0] not in SUBCOMMANDS and are_alternatives(program, words[0]):
        return "put commas between commands"
    if re.search(_PROSE, phrase) or not any(runs_command(c, phrase) for c in Command(phrase).calls):
        return "write one command alone, as it is typed, with commas between commands"
    return ""


def _is_file_or_name(word: str, root: str) -> bool:
    if _is_program(word, root) or re.search(_SHELL_SCRIPT, word):
        return False
    if re.search(_SOURCE_FILE, word):  # `setup.py` is run, and `src/api.ts` is edited
        return "/" in word and not word.startswith("./")
    return os.path.exists(os.path.join(root, word)) or bool(re.search(r"\.[A-Za-z]+$|[/*]$", word))


def _is_program(word: str, root: str) -> bool:
    # Not `shutil.which`: every prompt's hook loads this module, and `shutil` is slow to import.
    paths = (os.path.join(folder, word) for folder in (root, *os.get_exec_path()))
    return is_tool(word) or any(os.path.isfile(p) and os.access(p, os.X_OK) for p in paths)


def describe_pauses(phrases: list[str], root: str) -> list[str]:
    """Sentences on what avoiding these phrases stops, and what it does not."""
    commands, lines = [], []
    for phrase in phrases:
        if fault := why_no_command(phrase, root):
            lines.append(f"Nothing is paused for {phrase!r}: {fault}.")
        elif _is_program(phrase.split()[0], root):
            commands.append(phrase)
        else:
            lines.append(
                f"{phrase!r} is no program found here, and pauses only if it is run as one."
            )
    if commands:
        lines.insert(0, f"A command that runs {' or '.join(commands)} is now paused.")
    return lines


def describe_effect(card: Card, root: str) -> str:
    """What a card of a rule's type stops."""
    lines = describe_pauses(card.paused_commands, root)
    lines += map(describe_rule, written_rules(card))
    return one_line(" ".join(lines), 600) or "It is advice for agents, and pauses no command."


def describe_avoided(card: Card, root: str) -> list[str]:
    """What a card's `avoid` stops, for a list. Code and file names there stop nothing."""
    phrases = [phrase for phrase in card.paused_commands if not why_no_command(phrase, root)]
    known = tuple(phrase for phrase in phrases if _is_program(phrase.split()[0], root))
    lines = [describe_rule(Rule(("run",), known))] if known else []
    if unknown := tuple(phrase for phrase in phrases if phrase not in known):
        lines.append(f"Pauses {quoted(unknown)} only when run as a command, not in code.")
    return lines


def forget_command(card: Card) -> str:
    return f"terra-mem forget {shlex.quote(card.id)}"


def undo_command(card: Card) -> str:
    """What takes back the saving of a card. It asks nothing, so it works without a terminal."""
    return forget_command(card) + " --restore" * bool(card.texts("supersedes"))


def find_contradiction(written: Card) -> str:
    """How the keys in a card's file ban what its words ask for, if they do."""
    said = stated_rule(written.title, written.body)
    for command in listed_commands(written, "avoid") if written.is_about_tools else ():
        if contradicts(said, command):
            return f"the card says to use {said.prefer}, but `avoid` has {command}"
    return ""


def find_doubts(written: Card) -> Iterator[tuple[str, str]]:
    """Each way in which a card, as its file has it, may not do what it seems to: key and cause."""
    card = with_settled_rule(written)
    if card.is_about_tools:
        yield from _misplaced_keys(card)
        for phrase in card.paused_commands:
            if phrase.lower() in map(str.lower, card.texts("prefer")):
                yield "prefer", f"{phrase!r} is both avoided and preferred; remove one"
        if cause := _disagreement(written, card):
            yield "avoid" if "avoid" in written.meta else "title", cause
    elif card.type not in RULE_TYPES:
        if card.texts("avoid"):
            yield "avoid", f"a {card.type} pauses nothing; write `type: preference`"
    elif "generated" not in card.meta or card.subtype not in SUBTYPES or former_title(card):
        meant = [*listed_commands(card, "avoid"), *stated_rule(card.title, card.body).avoid]
        if tools := [command for command in meant if program_of(command) in TOOLS]:
            yield "subtype", f"{tools[0]} is not paused; write `subtype: tool_preference`"


def _misplaced_keys(card: Card) -> Iterator[tuple[str, str]]:
    if "avoid" not in card.meta:
        for key in card.meta:
            if key.lower() in _OTHER_KEY_NAMES or closest_name(key.lower(), ["avoid"], cutoff=75):
                yield key, f"`{key}` is not read; write `avoid`"
        if found := re.search(r"(?im)^(avoid):+ ?\S", card.body):
            yield found[1], "keys are read only between the `---` lines; move `avoid` there"


def _disagreement(written: Card, card: Card) -> str:
    """Between the words and the keys. Only a person hears of it, so the classifier may guess."""
    paused, said = card.paused_commands, stated_rule(card.title, card.body)
    keys = [listed_commands(written, key) for key in ("avoid", "prefer")]
    if "avoid" in written.meta and keys != [paused, card.texts("prefer")]:
        mend = f"write `avoid: [{', '.join(paused)}]`"
        mend += f" and `prefer: {said.prefer}`" if said.prefer else " and remove `prefer`"
        cause = find_contradiction(written) or "the title was changed without the keys"
        return f"{cause}, so its words are followed; {mend}, or reword it"
    if card.meta.get("rules"):  # they say what it stops
        return ""
    lines = [line for line in rule_lines(card.title, card.body) if line]
    guesses = [read_rule(line) for line in lines]
    if "avoid" not in card.meta and not said.stops_something:  # perhaps for its condition
        limited = [line for line in lines if is_qualified(line) and not re.search(_ALLOWED, line)]
        guesses += [find_corrections(line, assume_rule=True)[0] for line in limited]
    guessed = [c for rule in guesses if rule.subtype == "tool_preference" for c in rule.avoid]
    if "avoid" not in card.meta:
        tools = [c for c in guessed if is_tool(program_of(c)) or f"`{c}`" in card.title]
        if tools := list(said.avoid) or tools:
            mend = f"add `avoid: {', '.join(tools)}`, or `avoid: []` if it is only advice"
            return f"this reads like a rule about a tool, but pauses nothing; {mend}"
    if missing := [command for command in said.avoid if not same_program(command, paused)]:
        return (
            f"the card bans {missing[0]}, which is not paused; add it to `avoid`" if paused else ""
        )
    for command in paused:
        if same_program(command, [*guessed, *said.avoid]):
            continue
        if any(rule.prefer.lower() == command.lower() for rule in guesses):
            return (
                f"the card seems to ask for {command}, but pauses it; change `avoid` or the words"
            )
        if names(former_title(card), command):
            mend = f'remove it from `avoid`, or begin the text with "Do not use {command}."'
            return f"the title was changed, but {command} is still paused; {mend}"
    return ""
