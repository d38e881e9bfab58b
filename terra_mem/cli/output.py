"""How commands talk: data on stdout, remarks on stderr, and stored text only ever as text."""

import json
import os
import sys
import termios
import tty
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import click

from terra_mem.errors import Refused
from terra_mem.text.words import one_line, strip_controls

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Answer yes without asking.")

MAX_STDIN_CHARS = 16_000_000
DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}  # by the first character of a line


def print_json(data: Any) -> None:
    click.echo(json.dumps(data, indent=2))


def print_line(text: str = "", **style: Any) -> None:
    """A line of data. The style is click's, and applies only on a terminal."""
    click.echo(styled(text, **style))


def print_note(text: str, **style: Any) -> None:
    click.echo(styled(text, **style), err=True)


def styled(text: str, **style: Any) -> str:
    safe = strip_controls(text)
    return click.style(safe, **style) if style and not os.environ.get("NO_COLOR") else safe


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A table on a terminal; one tab-separated line a row when piped."""
    cells = [[one_line(str(cell), 300) for cell in row] for row in rows]
    if not sys.stdout.isatty():
        click.echo("".join("\t".join(row) + "\n" for row in cells), nl=False)
    elif cells:
        from terra_mem.cli.rich_table import print_rich_table

        print_rich_table(headings, cells)


def is_interactive() -> bool:
    """Whether there is a person to ask."""
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def ask_to_confirm(question: str, *, yes: bool = False) -> bool:
    """Without a terminal nothing is asked, and the answer is no."""
    return yes or (is_interactive() and click.confirm(strip_controls(question), err=True))


def ask_for_key(question: str, only: Collection[str] | None = None) -> str:
    """One key, with no Enter. `click.getchar` loses a key that is pressed as the question shows."""
    terminal = sys.stdin.fileno()
    before = termios.tcgetattr(terminal)
    try:
        tty.setcbreak(terminal, termios.TCSANOW)
        click.echo(question, err=True, nl=False)
        key = _read_key(terminal)
        while key and only is not None and key not in only:
            key = _read_key(terminal)
    finally:
        termios.tcsetattr(terminal, termios.TCSANOW, before)
    click.echo(key if key.isprintable() else "", err=True)
    return key


def _read_key(terminal: int) -> str:
    """Nothing at the end of input. The rest of an arrow's or a function key's code is no key."""
    key = os.read(terminal, 1).decode(errors="replace")
    if key == "\x1b":
        termios.tcflush(terminal, termios.TCIFLUSH)
    return key


def require_confirmation(question: str, *, yes: bool) -> None:
    if not ask_to_confirm(question, yes=yes):
        raise Refused(
            "nothing was changed" + ("" if is_interactive() else "; pass --yes to confirm")
        )


def text_or_stdin(value: str) -> str:
    return read_stdin() if value == "-" else value


def read_stdin() -> str:
    text = sys.stdin.read(MAX_STDIN_CHARS + 1) if sys.stdin else ""
    if len(text) > MAX_STDIN_CHARS:
        raise Refused(
            f"standard input is longer than {MAX_STDIN_CHARS:,} characters;"
            " pass only the part that matters, for example through `tail`"
        )
    return text


def report_bug(error: Exception, log: str) -> None:
    print_note(f"terra-mem: this is a bug of ours: {error!r}\nThe details are in {log}")
