"""Where the frozen classifier and its training look for their vocabulary."""

from terra_mem.text.tool_words import SUBCOMMANDS, TOOLS, WORDLIKE_TOOLS

__all__ = ["SUBCOMMANDS", "TOOLS", "WORDLIKE_TOOLS"]
