"""`shell-init bash|zsh|fish`."""

import os
import shlex
import sys
from importlib.resources import files

import click

from terra_mem.cli.completion import find_completions
from terra_mem.cli.output import print_line
from terra_mem.text.words import one_line


@click.command()
@click.argument("shell", type=click.Choice(("bash", "zsh", "fish"), case_sensitive=False))
@click.option("--guard", is_flag=True, help="Also check each command when Enter is pressed.")
@click.option("--complete", is_flag=True, hidden=True)
@click.argument("words", nargs=-1, metavar="")
def shell_init(shell: str, guard: bool, complete: bool, words: tuple[str, ...]) -> None:
    """Print a script that shows known fixes at your prompt, and learns new ones.

    Save it once and source the file, so that starting a shell never starts Python.

    \b
    Example:
      terra-mem shell-init bash > ~/.terra-mem.bash
      echo 'source ~/.terra-mem.bash' >> ~/.bashrc
    """
    if complete:
        for word, meaning in find_completions(list(words[:-1]), words[-1] if words else ""):
            print_line(f"{one_line(word)}\t{one_line(meaning, 70)}")
    elif words:
        raise click.UsageError(f"Got unexpected extra argument ({words[0]})")
    else:
        click.echo(build_script(shell, guard=guard), nl=False)


def build_script(shell: str, *, guard: bool) -> str:
    parts = ("init", "guard") if guard else ("init",)
    folder = files("terra_mem.cli") / "scripts"
    text = "".join((folder / f"{part}.{shell}").read_text(encoding="utf-8") for part in parts)
    return text.replace("@PROGRAM@", _shell_quote(_program_path(), shell))


def _program_path() -> str:
    """Where this installation's command is, for a shell that does not have it on its PATH."""
    called = os.path.abspath(sys.argv[0])
    beside_python = os.path.join(os.path.dirname(sys.executable), "terra-mem")
    return called if os.path.basename(called) == "terra-mem" else beside_python


def _shell_quote(path: str, shell: str) -> str:
    if shell == "fish":  # the one shell in which a backslash acts between single quotes
        return "'" + path.replace("\\", "\\\\").replace("'", "\\'") + "'"
    return shlex.quote(path)
