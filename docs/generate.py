"""Write the command reference and the plugin from the code: python docs/generate.py"""

from collections.abc import Iterator
from pathlib import Path

import click

from terra_mem.cli.main import LazyGroup, cli
from terra_mem.hosts.plugin import plugin_files

INTRODUCTION = """\
# Command reference

Generated from `--help` by `python docs/generate.py`.

Data goes to stdout and remarks to stderr. With `--json` a list is a JSON array. Output is plain
when piped, `NO_COLOR` is honoured, and nothing prompts without a terminal.

| Exit status | Means |
|---|---|
| 0 | done |
| 1 | the answer is no: denied, failed, refused, not found, or problems found |
| 2 | wrong usage |
| 3 | a bug of ours; the message names the log |
| 130 | interrupted |

`hook` always exits 0, and `run` passes on its command's status.
"""


def leaves(name: str, parent: click.Context) -> Iterator[click.Context]:
    """The context of each command that can be run, under a name."""
    assert isinstance(parent.command, click.Group)
    command = parent.command.get_command(parent, name)
    assert command is not None
    context = click.Context(command, parent, name)
    if isinstance(command, LazyGroup):
        for member in command.members:
            yield from leaves(member, context)
    else:
        yield context


def command_reference() -> str:
    root = click.Context(cli, info_name="terra-mem", terminal_width=100, **cli.context_settings)
    blocks = [INTRODUCTION]
    for task, members in cli.sections.items():
        blocks.append(f"## {task}\n")
        for context in (context for name in members for context in leaves(name, root)):
            lines = [line for line in context.get_help().splitlines() if "--help  " not in line]
            text = "\n".join(lines).removesuffix("Options:").rstrip()
            blocks.append(
                f"### {context.command_path.removeprefix('terra-mem ')}\n\n```text\n{text}\n```\n"
            )
    return "\n".join(blocks)


if __name__ == "__main__":
    Path(__file__).with_name("commands.md").write_text(command_reference(), encoding="utf-8")
    for name, text in plugin_files().items():
        path = Path(__file__).parent.parent / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
