"""A shell call in SpecStory's markdown, which is laid out differently for each host and version."""

import html
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from terra_mem.commands.errors.hidden_exit_codes import may_hide_exit_code
from terra_mem.hosts import HOST_NAMES, load_host
from terra_mem.hosts.base import CommandOutcome
from terra_mem.hosts.claude import parse_claude_refusal
from terra_mem.hosts.payloads import get_object, get_string
from terra_mem.hosts.transcripts import cursor
from terra_mem.hosts.transcripts.source import MALFORMED_ERRORS
from terra_mem.store.events import Event
from terra_mem.store.files import Json

TOOL_TAG = re.compile(r'<tool-use data-tool-type="(\w*)" data-tool-name="([^"]*)"')
TOOL_HEADING = re.compile(r"Tool use: \*\*(\w+)\*\*")
_COPILOT_TOOL = "run_in_terminal"
_SHELL_TOOLS = (
    *("Bash", "shell", "shell_command", "exec_command", "run_shell_command", _COPILOT_TOOL),
    *cursor.SHELL_TOOLS,
)
_NOT_COMMANDS = (  # though SpecStory gives them the type `shell`
    *("BashOutput", "KillShell", "KillBash", "TaskOutput", "write_stdin"),
    *("LS", "list_directory"),
)
_SHELLS = ("bash", "sh", "shell", "zsh")
_LISTED = re.compile(r"^- (?:command|cmd):(?: (`)|\n+(`{3,}).*\n)", re.MULTILINE)
_ARGV = re.compile(r"\[(?:\S*sh -l?c )?(.*)\]", re.DOTALL)
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|#39|#96);")
_CURSOR_RESULT = re.compile(r"Exit code: (-?\d{1,10})\n+Command output:\n+```\n")
_DECLINED = (0, 5)  # how VS Code numbers a call that was denied, or skipped


class MarkdownBlock(NamedTuple):
    """A line of prose, or a whole fence."""

    text: str
    language: str | None = None  # None for prose


def join_blocks(blocks: list[MarkdownBlock]) -> str:
    return "\n".join(
        block.text if block.language is None else f"```{block.language}\n{block.text}\n```"
        for block in blocks
    )


def parse_unmarked_call(
    base_event: Event, opening: str, blocks: list[MarkdownBlock]
) -> Iterator[Event]:
    """Until mid-2025 a command that ran opens a message, and nothing but its output follows it.

    Anywhere else, or with prose after it, the same fence is only a suggestion.
    """
    command, *rest = _non_empty(blocks) or [MarkdownBlock("")]
    printed = rest[0].text if rest and rest[0].language in ("", "text") else ""
    alone = not rest and opening in ("---", "_****_")
    if command.language == "bash" and (printed.strip() or alone):
        yield from _finished_events(base_event, command.text.strip(), printed)


def parse_marked_call(
    base_event: Event, opening: str, blocks: list[MarkdownBlock]
) -> Iterator[Event]:
    """The command of a tool call, or the reason that the person gave for refusing any call."""
    blocks = [MarkdownBlock(opening), *blocks]
    if tool := TOOL_TAG.match(opening):
        ends = (n for n, block in enumerate(blocks) if block.text.endswith("</tool-use>"))
        blocks, name = blocks[: next(ends, len(blocks)) + 1], tool[2]
    else:
        name = opening.split("**")[1]
    is_shell = name in _SHELL_TOOLS or bool(
        tool and tool[1] == "shell" and name not in _NOT_COMMANDS
    )
    command, rest = _split_command(blocks) if is_shell else ("", blocks)
    printed = _extract_output(rest, whole=bool(tool) and is_shell)
    if reason := parse_claude_refusal(printed):
        yield base_event._replace(kind="refusal", text=reason, output=command, agent="")
    elif is_shell and not command:
        with suppress(*MALFORMED_ERRORS):
            yield from _parse_json_call(base_event, blocks)
    elif command and MarkdownBlock("- isBackground: `true`") in blocks:
        yield base_event._replace(kind="finished", text=command, status="background")
    elif command:
        yield from _finished_events(base_event, command, printed)


def _non_empty(blocks: list[MarkdownBlock]) -> list[MarkdownBlock]:
    return [block for block in blocks if block.text.strip() or block.language is not None]


def _split_command(blocks: list[MarkdownBlock]) -> tuple[str, list[MarkdownBlock]]:
    """The command, and the blocks that may hold its output."""
    first = next((n for n, block in enumerate(blocks) if block.language is not None), len(blocks))
    if MarkdownBlock("**Input:**") in blocks[:first]:
        ends = (n for n, b in enumerate(blocks) if b.text in ("**Result:**", "**Error:**"))
        end = next(ends, len(blocks))
        return _command_in_arguments(join_blocks(blocks[:end])), blocks[end:]
    if first < len(blocks) and blocks[first].language in _SHELLS:
        return blocks[first].text.strip(), blocks[first + 1 :]
    summary = join_blocks(blocks[:first]).partition("</summary>")[0]
    if "\n" in (quoted := summary.partition("** `")[2]) and quoted.endswith("`"):
        return quoted[:-1].strip(), blocks[first:]
    for line in reversed([b.text.removesuffix("</summary>").strip() for b in blocks[:first]]):
        if line.endswith("`") and line.count("`") > 1:
            return line[line.index("`") :].strip("`").strip(), blocks[first:]
    return html.unescape(summary.partition("Run command: ")[2]).strip(), blocks[first:]


def _command_in_arguments(arguments: str) -> str:
    """The command in a list of arguments. Codex's is an argv, printed without its quotes."""
    if not (item := _LISTED.search(arguments)):
        return ""
    closing = r"`(?=\n- \w+:|\n*</details>|\n*\Z)" if item[1] else rf"\n{item[2]}$"
    command = re.split(closing, arguments[item.end() :], maxsplit=1, flags=re.MULTILINE)[0]
    argv = None if command.startswith(("[ ", "[[")) else _ARGV.fullmatch(command)
    return (argv[1] if argv else command).strip()


def _extract_output(blocks: list[MarkdownBlock], *, whole: bool) -> str:
    """`whole` puts together again an output that had fences of its own."""
    fences = [n for n, b in enumerate(blocks) if b.language not in (None, "json", *_SHELLS)]
    if not fences:  # Gemini's result has no fence when it is one line
        return next((b.text[8:] for b in blocks if b.text.startswith("Result: ")), "")
    if whole and len(fences) > 1:
        return (
            join_blocks(blocks[fences[0] : fences[-1] + 1]).partition("\n")[2].removesuffix("\n```")
        )
    return blocks[fences[0]].text


def _parse_json_call(base_event: Event, blocks: list[MarkdownBlock]) -> Iterator[Event]:
    """A tool that SpecStory does not know, such as Copilot's terminal, is dumped as JSON."""
    dumps: dict[str, Json] = {
        label.text: json.loads(_unescape_entities(dump.text))
        for label, dump in pairwise(_non_empty(blocks))
        if dump.language == "json"
    }
    call, answer = dumps["Parameters:"], dumps.get("Result:", {}).get("isConfirmed")
    if answer is False or (isinstance(answer, dict) and answer.get("type") in _DECLINED):
        return
    lines = get_object(call, "commandLine")
    command = (
        get_string(lines, "userEdited")
        or get_string(lines, "original")
        or get_string(call, "command")
    )
    code = get_object(call, "terminalCommandState").get("exitCode")
    output = get_string(get_object(call, "terminalCommandOutput"), "text")
    if type(code) is not int or (code == 0 and not output and may_hide_exit_code(command)):
        code = None  # without the output, a pipe's 0 says nothing
    yield base_event._replace(kind="finished", text=command.strip(), exit_code=code, output=output)


def _finished_events(base_event: Event, command: str, printed: str) -> Iterator[Event]:
    if outcome := _parse_outcome(base_event.host, command, printed):
        yield outcome.to_event(base_event._replace(kind="finished", text=command), base_event.at)


def _parse_outcome(host: str, command: str, printed: str) -> CommandOutcome | None:
    """How a command ended, or None if it never ran. Only the text can give an exit code."""
    if host in HOST_NAMES and (parse_result := load_host(host).parse_result):
        return parse_result(printed, command)
    if result := _CURSOR_RESULT.match(printed):
        return CommandOutcome(int(result[1]), printed[result.end() :].rsplit("```", 1)[0].strip())
    printed = _unescape_entities(printed)
    first, _, rest = printed.partition("\n")
    is_echoed_prompt = first.rstrip().endswith(command)
    return CommandOutcome(output=rest if is_echoed_prompt else printed)


def _unescape_entities(text: str) -> str:
    """Only what SpecStory escapes: `html.unescape` would also rewrite the `&copy=1` of a URL."""
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
