"""Tables drawn by rich, which is slow to import and so loaded only on a terminal."""

import os
from collections.abc import Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text


def print_rich_table(headings: Sequence[str], cells: list[list[str]]) -> None:
    table = Table(box=None, pad_edge=False, header_style="dim")
    for number, heading in enumerate(headings):
        short = max(len(row[number]) for row in cells) <= 20
        table.add_column(heading, no_wrap=short, overflow="fold")
    for row in cells:
        table.add_row(*map(Text, row))
    Console(color_system=None if os.environ.get("NO_COLOR") else "auto").print(table)
