"""What Tab offers: commands and options from click, ids and names from the memory."""

import os

import click
from click.shell_completion import ShellComplete

from terra_mem.cli.main import cli
from terra_mem.curation.history.sessions import all_sessions
from terra_mem.memory import queries
from terra_mem.memory.memory import Memory
from terra_mem.procedures.library import load_all
from terra_mem.store.project import find_project
from terra_mem.team.remote.registry import read_remotes

MAX_COMPLETIONS = 200

_CARD_OPTIONS = ("--supersedes", "--accept", "--reject")
_CREATING_COMMANDS = ("add", "record", "from-session")


def find_completions(words: list[str], start: str) -> list[tuple[str, str]]:
    """The words that may follow, each with its meaning."""
    offered = ShellComplete(cli, {}, "terra-mem", "").get_completions(words, start)
    plain = [(item.value, item.help or "") for item in offered if item.type == "plain"]
    project = find_project(os.getcwd())
    if plain or start.startswith("-") or not project or not (kinds := _expected_kinds(words)):
        return plain
    memory = Memory(project, nonblocking=True).refresh(full=False)
    found = [pair for kind in kinds for pair in _stored_names(memory, kind, start)]
    return [pair for pair in found if pair[0].startswith(start)][:MAX_COMPLETIONS]


def _expected_kinds(words: list[str]) -> tuple[str, ...]:
    if words and words[-1] in _CARD_OPTIONS:
        return ("card",)
    if words == ["forget"]:
        return ("card",)
    if words[-1:] == ["--procedure"]:
        return ("procedure",)
    family, name, *rest = [*words, "", ""]
    given = [word for word in rest if word and not word.startswith("-")]
    group = cli.get_command(click.Context(cli), family)
    command = (
        group.get_command(click.Context(group), name) if isinstance(group, click.Group) else None
    )
    if command is None or name in _CREATING_COMMANDS or _takes_value(command, words[-1]):
        return ()
    arguments = [p.human_readable_name for p in command.params if isinstance(p, click.Argument)]
    if family == "skill" and arguments:
        return ("card", "procedure")
    if family == "remote" and arguments:
        return ("card",) if given else ("remote",)
    if given or not arguments:
        return ()
    if family == "learn":
        return ("card",) if arguments[0].startswith("ID") else ()
    return (family,) if family in ("procedure", "session") and name != "import" else ()


def _takes_value(command: click.Command, word: str) -> bool:
    return any(
        isinstance(p, click.Option) and word in p.opts and not p.is_flag for p in command.params
    )


def _stored_names(memory: Memory, kind: str, start: str) -> list[tuple[str, str]]:
    if kind == "card":
        return queries.titles_by_id_prefix(memory.index, start)
    if kind == "procedure":
        return [(procedure.name, procedure.title) for procedure in load_all(memory.project)[0]]
    if kind == "session":
        return [(session.id, session.title) for session in all_sessions(memory)]
    return [(remote.name, remote.url) for remote in read_remotes(memory.project)]
