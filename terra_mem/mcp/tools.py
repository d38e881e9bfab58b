"""The six tools, and the error boundary around a call of one."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

from terra_mem.errors import Refused
from terra_mem.mcp import parameters
from terra_mem.mcp.context import mem_context
from terra_mem.mcp.get import mem_get
from terra_mem.mcp.overview import mem_project
from terra_mem.mcp.parameters import ToolParams
from terra_mem.mcp.recall import mem_recall
from terra_mem.mcp.replies import safe_echo
from terra_mem.mcp.save import mem_save
from terra_mem.mcp.session import mem_session
from terra_mem.mcp.workspace import McpCall, Workspace
from terra_mem.memory.memory import Memory
from terra_mem.store.files import Json
from terra_mem.store.log import log_fault
from terra_mem.store.project import Project, find_project


class McpTool(NamedTuple):
    run: Callable[[McpCall, Any], str]
    params_model: type[ToolParams]
    description: str
    writes: bool = False
    replaces: bool = False  # a call can overwrite what an earlier one saved


TOOLS = {
    "mem_save": McpTool(
        mem_save,
        parameters.SaveParams,
        "Remember a decision, fix, discovery or a rule of the user's, or answer a [terra-mem ask]."
        " Saving to a topic_key again updates that card. Secrets and <private> text are removed.",
        writes=True,
        replaces=True,
    ),
    "mem_recall": McpTool(
        mem_recall,
        parameters.RecallParams,
        "Search this project's memory before starting work or after an error. Begin with compact"
        " mode, use context mode for the matching text, then mem_get for one whole card.",
    ),
    "mem_context": McpTool(
        mem_context,
        parameters.ContextParams,
        "Catch up: the recent sessions with their summaries, prompts and cards.",
    ),
    "mem_get": McpTool(mem_get, parameters.GetParams, "Read one whole card or prompt by its id."),
    "mem_project": McpTool(
        mem_project,
        parameters.ProjectParams,
        "Survey the memory: its projects, a summary, its topics, one topic, the graph of cards,"
        " procedures and concepts, or the health of each capability.",
    ),
    "mem_session": McpTool(
        mem_session,
        parameters.SessionParams,
        "Start, checkpoint or summarise the root session, under the id that the host gave it."
        " Safe to retry. A subagent must not call this.",
        writes=True,
        replaces=True,  # the session's summary
    ),
}


def handle_tool_call(workspace: Workspace, name: str, arguments: Json) -> tuple[str, bool]:
    """The reply's text, and whether it is an error. It never raises."""
    try:
        return _run_tool(workspace, name, arguments), False
    except (Refused, OSError) as error:
        return safe_echo(str(error), 1000), True
    except Exception as error:
        workspace.reset()
        cause = f"this is a bug of terra-mem: {safe_echo(repr(error))}"
        if project := find_project(workspace.location.directory()):
            cause += f"; the details are in {log_fault(project.local, f'mcp {name}', error)}"
        return cause, True


def _run_tool(workspace: Workspace, name: str, arguments: Json) -> str:
    if name not in TOOLS:
        raise Refused(f"there is no tool {name!r}; the tools are {', '.join(TOOLS)}")
    tool = TOOLS[name]
    given = parameters.parse_arguments(tool.params_model, arguments)
    memory = workspace.memory()
    notes = _argument_notes(given, arguments) + _project_notes(memory.project, given)
    notes += [] if tool.writes else _store_notes(memory)
    return tool.run(McpCall(workspace, memory, [f"note: {note}" for note in notes]), given)


def _argument_notes(given: ToolParams, arguments: Json) -> list[str]:
    unknown = arguments.keys() - type(given).model_fields.keys()
    unused = given.unused() & given.model_fields_set
    return [
        f"{what}: {safe_echo(', '.join(sorted(names)))}"
        for what, names in (("unknown, so ignored", unknown), ("not used by this call", unused))
        if names
    ]


def _project_notes(project: Project, given: ToolParams) -> list[str]:
    name = getattr(given, "project", "")
    # A worktree also goes by the name of the checkout that holds the git directory.
    checkout = os.path.basename(project.local.partition(f"{os.sep}.git{os.sep}")[0])
    known = ("", project.name.lower(), checkout.lower(), project.root.lower())
    if name.lower().rstrip("/") in known:
        return []
    return [f"{safe_echo(name, 80)!r} is not this project; {project.name!r} is, and was used"]


def _store_notes(memory: Memory) -> list[str]:
    if memory.index.hide_team:
        return [
            "team cards are hidden: this clone is untrusted until a person runs `terra-mem trust`"
        ]
    skipped = len(memory.problems())
    if not skipped:
        return []
    return [f"files skipped as unreadable: {skipped}; `terra-mem check` names them"]
