"""Ask an agent command for text. Only the user's own config can name one, never a repository."""

import json
import os
import re
import shlex
import tempfile
import tomllib
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from terra_mem.commands.runner import run_process
from terra_mem.errors import Refused
from terra_mem.memory.memory import Memory
from terra_mem.store.config import read_config
from terra_mem.store.files import read_text, redacted, replace_file
from terra_mem.text.words import one_line

OWN_RUN_MARKER = "[terra-mem agent run]"  # opens each prompt, so that no import learns from the run
DEFAULT_TIMEOUT = 300.0
MAX_ANSWER_BYTES = 1_000_000

# Even with no tools, a client attaches the file that an `@path` in its prompt names.
_MENTION, _INERT_AT = r"(?<![A-Za-z0-9])@", "\uff20"
_KEYS = ("command", "preset", "args", "timeout", "skiller")
_CODEX_FEATURES = """
    shell_tool unified_exec multi_agent apps plugins hooks view_image image_generation browser_use
    computer_use goals sleep_tool tool_suggest"""


class Agent(NamedTuple):
    name: str
    preset: str  # empty for a command of the user's own
    args: tuple[str, ...]  # that command, or what is added to the preset's
    timeout: float = DEFAULT_TIMEOUT
    skiller: bool = False  # may write the prose of a skill


def find_agent(memory: Memory, name: str) -> Agent:
    path = memory.project.folder("global", "config.toml")
    configured = read_config(path).get("agents", {})
    if not isinstance(configured, dict):
        raise Refused(f"{path}: `agents` must hold one [agents.NAME] table for each agent")
    by_name = {key.lower(): value for key, value in configured.items()}
    if (name := name.strip().lower()) not in by_name and name not in PRESETS:
        known = ", ".join(dict.fromkeys([*by_name, *PRESETS]))
        raise Refused(
            f"no agent is named {name!r}; choose from {known}, or add [agents.{name}] with a"
            f" `command` to {path} (a project's config cannot name one)"
        )
    try:
        return _parse_agent(name, by_name.get(name, {}))
    except (TypeError, ValueError) as error:
        raise Refused(f"{path}: [agents.{name}] {error}") from None


def ask_agent(agent: Agent, prompt: str) -> str:
    """The answer to a prompt, which is redacted first. It runs in an empty scratch directory."""
    answer, errors = bytearray(), bytearray()

    def take(chunk: bytes) -> None:
        answer.extend(chunk)
        if len(answer) > MAX_ANSWER_BYTES:
            raise Refused(f"the agent {agent.name!r} wrote over {MAX_ANSWER_BYTES:,} bytes")

    def take_error(chunk: bytes) -> None:
        errors[:] = (errors + chunk)[-20_000:]

    with tempfile.TemporaryDirectory(prefix="terra-mem-", ignore_cleanup_errors=True) as scratch:
        os.mkdir(cwd := os.path.join(scratch, "empty"))
        argv = [*(PRESETS[agent.preset](scratch) if agent.preset else ()), *agent.args]
        env = os.environ | {"TERRA_MEM_QUIET": "1", "PWD": cwd}
        stdin = f"{OWN_RUN_MARKER}\n\n{re.sub(_MENTION, _INERT_AT, redacted(prompt))}"
        ended = run_process(
            argv, cwd, env=env, timeout=agent.timeout, stdin=stdin, out=take, err=take_error
        )
    text = answer.decode(errors="replace").replace(_INERT_AT, "@")
    if ended.status == "interrupted":
        raise KeyboardInterrupt
    if ended.status == "timeout":
        raise Refused(
            f"the agent {agent.name!r} timed out after {agent.timeout:g} s; raise `timeout` under"
            f" [agents.{agent.name}] in your config"
        )
    if ended.status:
        raise Refused(f"the agent {agent.name!r} could not be started: {one_line(ended.tail)}")
    if ended.exit_code:
        said = redacted(errors.decode(errors="replace").strip() or text).strip().splitlines()[-3:]
        words = one_line(" ".join(said), 400) or "it gave no reason"
        raise Refused(f"the agent {agent.name!r} exited with status {ended.exit_code}: {words}")
    return text


def extract_json(answer: str) -> Any:
    """The JSON that an answer is, or holds in a fence or among prose."""
    start = re.search(r'\{\s*"|\[\s*\{|^\[ ?\]\r?$', answer, re.MULTILINE)
    if not start:
        raise Refused(f"the agent's answer holds no JSON: {one_line(redacted(answer), 120)!r}")
    try:
        return json.JSONDecoder(strict=False).raw_decode(answer[start.start() :].lstrip())[0]
    except (ValueError, RecursionError) as error:
        raise Refused(f"the agent's answer is not valid JSON: {error}") from None


def _parse_agent(name: str, table: object) -> Agent:
    if not isinstance(table, dict):
        raise TypeError("must be a table")
    settings = {key.lower(): value for key, value in table.items()}
    if unknown := settings.keys() - set(_KEYS):
        raise ValueError(f"has no setting {min(unknown)!r}; there are {', '.join(_KEYS)}")
    command = _parse_argv(settings.get("command", []))
    preset = "" if command else str(settings.get("preset", name)).lower()
    if not command and preset not in PRESETS:
        raise ValueError(f"needs a `command`, or a `preset` from {', '.join(PRESETS)}")
    timeout, skiller = settings.get("timeout", DEFAULT_TIMEOUT), settings.get("skiller", False)
    if type(timeout) not in (int, float) or not timeout > 0:
        raise ValueError("`timeout` must be a number of seconds above 0")
    if not isinstance(skiller, bool):
        raise TypeError("`skiller` must be true or false, without quotes")
    return Agent(name, preset, (*command, *_parse_argv(settings.get("args", []))), timeout, skiller)


def _parse_argv(value: object) -> list[str]:
    words = shlex.split(value) if isinstance(value, str) else value
    if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
        raise TypeError("`command` and `args` must be a string or a list of strings")
    return [os.path.expanduser(word) for word in words]


def _claude_argv(scratch: str) -> list[str]:
    closed = ["--strict-mcp-config", "--disable-slash-commands", "--no-session-persistence"]
    return ["claude", "-p", "--tools", "", *closed]


def _codex_argv(scratch: str) -> list[str]:
    """Settings, unlike `--disable`, are accepted by versions that lack the feature."""
    settings = [f"features.{name}=false" for name in _CODEX_FEATURES.split()]
    settings += ['web_search="disabled"', 'approval_policy="never"']
    home = os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex")
    with suppress(Refused, tomllib.TOMLDecodeError):
        servers = tomllib.loads(read_text(os.path.join(home, "config.toml"))).get("mcp_servers", ())
        settings += [f"mcp_servers.{name}.enabled=false" for name in servers]
    closed = ["--sandbox", "read-only", "--ephemeral", "--skip-git-repo-check"]
    return ["codex", "exec", *closed, *(word for setting in settings for word in ("-c", setting))]


def _gemini_argv(scratch: str) -> list[str]:
    policy = os.path.join(scratch, "no-tools.toml")
    replace_file(policy, '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n')
    closed = ["--policy", policy, "--extensions", "none", "--allowed-mcp-server-names", "none"]
    return ["gemini", *closed, "--skip-trust", "-p", "Answer as the text above asks."]


PRESETS: dict[str, Callable[[str], list[str]]] = {
    "claude": _claude_argv,
    "codex": _codex_argv,
    "gemini": _gemini_argv,
}
