"""The command line's entry and its one error boundary."""

import gc
import os
import sys
from collections.abc import Mapping
from importlib import import_module
from typing import Any

import click

from terra_mem import __version__
from terra_mem.cli.commands import COMMANDS_BY_TASK, HIDDEN, CommandGroup
from terra_mem.cli.output import print_note, report_bug
from terra_mem.errors import Refused
from terra_mem.store.log import log_fault
from terra_mem.store.project import find_project, user_folder
from terra_mem.text.spelling import closest_name

Members = Mapping[str, str | CommandGroup]


class LazyGroup(click.Group):
    def __init__(self, name: str, sections: Mapping[str, Members], **options: Any) -> None:
        super().__init__(name, **options)
        self.sections = sections
        self.members = {
            name: member for section in sections.values() for name, member in section.items()
        }

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for name in self.members if name not in self.sections.get(HIDDEN, ())]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        member = self.members.get(cmd_name)
        if member is None:
            return None
        if isinstance(member, CommandGroup):
            text = f"{member.summary}\n\n\b\nExample:\n  terra-mem {member.example}"
            return LazyGroup(cmd_name, {"Commands": member.members}, help=text)
        module, function = member.split(":")
        command: click.Command = getattr(import_module(f"terra_mem.cli.{module}"), function)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if (
            args[0] not in self.members
            and not args[0].startswith("-")
            and not ctx.resilient_parsing
        ):
            near = closest_name(args[0], self.list_commands(ctx), cutoff=60)
            hint = f" Did you mean {near!r}?" if near else ""
            ctx.fail(f"No such command {args[0]!r}.{hint}")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, members in self.sections.items():
            if heading == HIDDEN:
                continue
            commands = ((name, self.get_command(ctx, name)) for name in members)
            with formatter.section(heading):
                formatter.write_dl([(name, c.get_short_help_str(100)) for name, c in commands if c])


cli = LazyGroup(
    "terra-mem",
    COMMANDS_BY_TASK,
    help="A memory for coding agents and people at a shell.\n\n\b\nExample:"
    "\n  terra-mem init --host claude\n  terra-mem remember use uv, not pip",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
click.version_option(__version__, prog_name="terra-mem")(cli)


def main() -> None:
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if stream is not None:
            stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    status = run(sys.argv[1:])
    gc.freeze()  # or the interpreter spends milliseconds collecting on its way out
    sys.exit(status)


def run(arguments: list[str]) -> int:
    """The exit status. A command says no with `ctx.exit(1)`, or by raising `Refused`."""
    try:
        status = cli.main(arguments, "terra-mem", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except (click.Abort, KeyboardInterrupt):
        return 130
    except (Refused, OSError) as error:
        print_note(f"terra-mem: {error}")
        return 1
    except Exception as error:
        report_bug(error, _log_bug(error))
        return 3
    return status if isinstance(status, int) else 0


def _log_bug(error: Exception) -> str:
    project = find_project(os.getcwd())
    return log_fault(project.local if project else user_folder(), " ".join(sys.argv[1:3]), error)
