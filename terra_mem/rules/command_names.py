"""Recognise a command among the words of a rule."""

import re

from terra_mem.commands.tools import are_alternatives
from terra_mem.text.tool_words import SUBCOMMANDS, TOOLS, WORDLIKE_TOOLS


def add_replaced_tool(reason: str, refused: str) -> str:
    """Complete "use bun instead", said of a refused command, with the tool that it replaces."""
    short = re.fullmatch(
        r"(?i)(?:no\W+)?(?:please )?(?:we )?use `?([\w-]+)`?(?: instead| here)?\W*", reason
    )
    rival = find_replaced_tool(refused, short[1].lower()) if short else ""
    return f"Use {short[1]} instead of {rival}" if short and rival else reason


def find_replaced_tool(refused: str, preferred: str) -> str:
    """The program of a refused command that another does the job of, or wraps."""
    ran, words = re.findall(r"(?:^|[;&|(]) ?([\w-]+)", refused), preferred.split()
    if not words or words[0] in ran:
        return ""
    rivals = [program for program in ran if are_alternatives(words[0], program)]
    wrapped = [program for program in ran if program == words[-1]]
    return next(iter(wrapped + rivals), "")


def leading_command(phrase: str) -> str:
    """The command that a phrase begins with, if it names one."""
    phrase = re.sub(r"(?i)^(?:(?:the|a|plain|bare|raw|system|global|use|run) )+", "", phrase)
    quoted = re.match(r"[`\"']([^`\"']+)[`\"']", phrase)
    first, *rest = (quoted[1] if quoted else phrase).split() or [""]
    known = first.lower() in TOOLS or first.lower() in WORDLIKE_TOOLS
    if not (known or re.fullmatch(r"\./\S+|[\w/-]+\.sh|[a-z]+(?:ctl|-cli)", first)):
        is_command = quoted and re.fullmatch(r"[a-z][\w-]*(?: [a-z-][\w:=-]*)+", quoted[1])
        return quoted[1] if quoted and is_command and phrase[0] == "`" else ""
    words = [first.lower() if known else first]
    for word in rest:
        if not (quoted or word in SUBCOMMANDS or word[0] in "-." or words[-1] in ("-m", "run")):
            break
        words.append(word)
    if len(words) == 1 and rest and rest[0] not in ("commands", "command", "cli", "either"):
        return ""  # "docker volumes", "make changes": not the program itself
    return " ".join(words)
