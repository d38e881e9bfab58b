"""What we need to know of an agent host. Each host's file fills in one `Host`.

Every hook loads this file and its own host's, so neither may import `setup/` or `transcripts/`.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, NamedTuple, Protocol

from terra_mem.store.events import Event, Reply
from terra_mem.store.files import Json

PROGRAM_NAME = "terra-mem"  # of the program, the server and the skill
RESIDENT_TOOL = "terra_mem_hook"  # the unlisted MCP tool that the `mcp_tool` hooks of 0.2.0 call
PROBE_SESSION = "terra-mem-doctor"
PROBE_REPLY = "terra-mem answered"
PROBE_SERVED = " from its server"  # follows it, if that is so
QUIET_ENV_VAR = "TERRA_MEM_QUIET"
LAUNCH_FOLDER_ENV_VAR = "CLAUDE_PROJECT_DIR"  # where the host was started; other hosts set it too
TIMEOUT_SECONDS = 10
CHECK_TIMEOUT_SECONDS = 310  # of a hook that may run a check: the largest budget, and a margin


class Subscription(NamedTuple):
    """One of a host's events that `install` puts a hook on."""

    event: str
    # What it gives, for `doctor`: names among `CAPABILITIES` in `host_health.py`.
    capability: str = ""
    matcher: str = ""
    seconds: int = TIMEOUT_SECONDS


class CommandOutcome(NamedTuple):
    """How a command ended, from the text that a host hands to its model."""

    exit_code: int | None = None
    output: str = ""
    status: str = ""
    source: str = ""
    process: str = ""  # the host's name for a command that is still running

    def to_event(self, call: Event, at: float) -> Event:
        return call._replace(
            at=at,
            seconds=round(call.seconds + max(at - call.at, 0), 2) if call.at else 0,
            exit_code=self.exit_code,
            output=self.output,
            status=self.status,
            source=self.source or call.source,
        )


class PendingApproval(NamedTuple):
    """Something that a host waits for a person to do."""

    cause: str
    action: str
    stops_hooks: bool = False  # and the host will not ask about it by itself


class HookRunner(NamedTuple):
    """A script that a host loads in place of hooks. It reads the hooks file, and runs them."""

    name: str  # relative to that file's folder
    source: str  # its file in this package
    leftovers: tuple[str, ...] = ()  # what the host writes into that folder, and git ignores


class HostSettings(Protocol):
    """What a host's own functions may look at. It only reads, and grants nothing."""

    root: str  # the project's folder
    repository: str  # the path by which the user's settings know the project
    hooks_path: str  # the file that holds our hooks
    hooks: list[tuple[list[Any], Json]]  # each of them, with its path in that file
    resident: bool
    plugin: str  # its name for our plugin, if the hooks are the plugin's
    server_in_project: bool

    def user_path(self, name: str) -> str:
        """The path of the user's own counterpart of a project's file."""

    def table(self, path: str, *keys: str) -> Json:
        """The table under some keys of a JSON or TOML file. Empty if it cannot be read."""


def grouped_hook(hook: Json, subscription: Subscription) -> Json:
    """The usual item of an event's list: a matcher, and the hooks that it selects."""
    matching = {"matcher": subscription.matcher} if subscription.matcher else {}
    return matching | {"hooks": [hook]}


class Host(NamedTuple):
    name: str  # of its file, and on the command line
    title: str

    # Its hooks.
    subscriptions: tuple[Subscription, ...]
    events: Callable[[Json], list[Event]]  # what a payload reports; nothing, if it is unknown
    render: Callable[[Json, Reply], Json]  # the answer; `doctor` looks for `to_user` in it
    probe: Json  # a payload that proposes the command `true`; `doctor` adds `session_id` and `cwd`

    # Its files, relative to a project.
    hooks_file: str
    server_file: str  # JSON, or TOML if it is named so
    personal_hooks_file: str = ""  # a second one, which the team does not commit
    second_server_file: str = ""  # read only where there is no `server_file`
    runner: HookRunner | None = None
    skills_folder: str = ".agents/skills"

    # The user's own files have the same names, relative to the home folder.
    user_files: Mapping[str, str] = {}  # those that do not, by the name of the project's file
    home_variable: str = ""  # stands in for the home folder
    folder_variable: str = ""  # stands in for the first folder in their names

    # The form of its files. By default: {"hooks": {EVENT: [...]}} and {"mcpServers": {...}}.
    hook_item: Callable[[Json, Subscription], Json] = grouped_hook
    timeout_key: str = "timeout"
    timeout_units: int = 1  # in a second
    hooks_file_header: Mapping[str, Any] = {}  # keys that the file must have
    server_arguments: tuple[str, ...] = ()  # after `mcp`
    server_fields: Mapping[str, Any] = {}  # beside `command` and `args`
    server_keys_of_host: tuple[str, ...] = ()  # what the host itself adds to our server's entry
    server_tools: Mapping[str, Json] = {}  # settings under `tools` there, unless a person's differ
    server_settings: Mapping[str, int] = {}  # top-level keys of a TOML file, unless a person's
    user_servers_by_repository: bool = False  # under `projects`, and not once for all
    approved_servers_key: str = ""  # the list, beside the hooks, of servers that may start
    rejects_comments: bool = False
    rejects_byte_order_mark: bool = False
    # Whose hooks run in a linked worktree. "both" adds the main checkout's personal ones.
    worktree_hooks: Literal["own", "main", "both"] = "own"
    unread_in_subfolders: tuple[str, ...] = ()  # files that it looks for only where it is started

    # Where it lists the plugins that are on, if it can install ours. The last file decides.
    plugin_lists: tuple[str, ...] = ()  # the user's own begin with `~/`
    plugins_key: str = "enabledPlugins"

    # What it can do.
    advises_before: bool = False  # advice given before a command reaches the model
    can_ask: bool = False  # a hook can have it ask the user
    starts_after_compaction: bool = True  # if not, the next reply brings the briefing
    limits: Mapping[str, str] = {}  # by capability: where it does less, for `doctor`
    # Whether the agent's commands run in a sandbox that hooks are outside of.
    is_sandboxed: Callable[[HostSettings], bool] = lambda settings: True

    # What only some hosts need.
    approvals: Callable[[HostSettings], Iterable[PendingApproval]] = lambda settings: ()
    directory: Callable[[Json], str] = lambda payload: ""  # finds the project if there is no `cwd`
    sender: Callable[[Json], str] = lambda payload: ""  # another host that ran this one's hook
    session_folder: Callable[[], str] = lambda: ""  # for a server that it started in a plugin's

    # Its past sessions.
    transcripts: str = ""  # the name of the module that finds and reads them
    # How a command ended, from its result and its text. None means that it never ran.
    parse_result: Callable[[str, str], CommandOutcome | None] | None = None

    def __hash__(self) -> int:
        return hash(self.name)  # some fields are dicts
