"""The words under which the index is asked for the pitfalls of a command."""

from terra_mem.text.words import lookup_words

# Triggers that stand for commands which no words can list.
ANY_PROJECT_TOOL = "@project-tool"  # a tool that only the fix's launcher finds
ANY_UNQUOTED = "@unquoted"  # a command with an argument of the sort that the fix quotes


def trigger_words(command: str) -> set[str]:
    return lookup_words(command) | {ANY_PROJECT_TOOL, ANY_UNQUOTED}
