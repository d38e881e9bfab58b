"""What a command is for: to look, set up, test, edit or work. `tools.toml` decides."""

import re
from collections.abc import Iterable

from terra_mem.commands.arguments import subcommand_words, tool_operands
from terra_mem.commands.invocation import Invocation, is_option
from terra_mem.commands.layers import innermost_tool, layers
from terra_mem.commands.tools import activity_purposes, find_tool, verb_activities

LOOK, SET_UP, TEST, EDIT, WORK = "look", "set up", "test", "edit", "work"
FILE_ACTIVITIES = ("create", "adjust", "copy", "move", "remove")


def purpose(call: Invocation) -> str:
    """LOOK, SET_UP, TEST, EDIT or WORK."""
    found = activity_purposes()[activity(call)]
    if found == LOOK or call.has_flag("--help", "--version") or "-help" in call.args:
        return WORK if _writes(call) else LOOK
    if found == SET_UP and call.has_flag("--dry-run"):
        return WORK
    return found


def activity(call: Invocation) -> str:
    """What a command's words say that it does, more finely than its purpose: `install`, `show`."""
    tool = innermost_tool(call)
    found = _own_activity(tool)
    if not found and find_tool(tool.program).launches:
        launched = _own_activity(layers(call)[-1]) or WORK
        # `pnpm type` is likelier to be the project's script than the shell's command.
        return WORK if activity_purposes()[launched] == LOOK else launched
    return found or WORK


def activities_named(words: Iterable[str]) -> set[str]:
    """The activities that the parts of some names suggest: `deploy` for `deploy-staging.sh`."""
    verbs = verb_activities()
    parts = (part for word in words for part in re.split(r"[-_:./ ]", word))
    return {verbs[part] for part in parts if part in verbs}


def is_read_only(call: Invocation) -> bool:
    return purpose(call) == LOOK


def is_setup(call: Invocation) -> bool:
    return purpose(call) == SET_UP


def is_test_or_lint(call: Invocation) -> bool:
    return purpose(call) == TEST


def is_shell_glue(call: Invocation) -> bool:
    """Whether it only joins the commands that matter, as a filter at the end of a pipe does."""
    if not call.program or find_tool(call.program).glue:
        return True
    return call.piped_from is not None and not call.via and is_read_only(call)


def prints_existing_text(call: Invocation) -> bool:
    """Whether it prints text from elsewhere, in which an error is only a quotation."""
    return activity(call) == "show"


def _own_activity(call: Invocation) -> str:
    """By the tool's patterns, by its row, or by the verbs in its subcommand; "" if none tells."""
    if match := _matching_activity(call):
        return match
    tool, words = find_tool(call.program), subcommand_words(call)
    verbs = [verb_activities().get(word, "") for word in words[1:]]
    runs_script = words[1:2] == ("run",) and "run" in tool.groups
    if verbs[-1:] == ["list"] and not runs_script:
        return "list"
    if tool.does:
        return tool.does
    if setup := [verb for verb in verbs if activity_purposes().get(verb) == SET_UP]:
        return setup[-1]
    first = "".join(call.args[:1])  # of a tool that we do not know: `buf generate`
    if not (tool.subcommands or tool.code) and activity_purposes().get(first) == SET_UP:
        return first if verb_activities().get(first) == first else ""
    if "test" in activities_named(words):
        return "test"
    asks_version = call.args in (("-v",), ("-V",)) and (tool.code or tool.subcommands)
    if asks_version or (not tool.code and not any(verbs) and _lists_a_group(call)):
        return "list"
    return next((verb for verb in verbs if verb not in ("", "list")), "")


def _lists_a_group(call: Invocation) -> bool:
    """`conda env list`, but not the script in `npm run list`."""
    named = len(call.args) == 2 and call.args[0] not in ("run", "exec")
    return named and verb_activities().get(call.args[1]) == "list"


def _matching_activity(call: Invocation) -> str:
    when = find_tool(call.program).when
    operands = tool_operands(call) if when else []
    for name, patterns in when.items():
        if any(fits_pattern(pattern, call, operands) for pattern in patterns):
            return name
    return ""


def fits_pattern(pattern: list[str], call: Invocation, operands: list[str]) -> bool:
    rest = iter(operands)
    for word in pattern:
        if is_option(word):  # also with something attached: `-i.bak`, `--data-raw`
            fits = call.has_flag(word) or any(arg.startswith(word) for arg in call.args)
        elif (operand := next(rest, None)) is None:
            fits = word == "$"
        else:
            fits = word in ("*", operand)
        if not fits:
            return False
    return True


def _writes(call: Invocation) -> bool:
    if any(r.writes and not r.target.startswith("/dev/") for r in call.redirects):
        return True
    patterns = find_tool(call.program).writes
    operands = tool_operands(call) if patterns else []
    return any(fits_pattern(pattern, call, operands) for pattern in patterns)
