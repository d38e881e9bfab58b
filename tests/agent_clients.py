"""Run a real agent client against a scripted model, and see what the model was sent.

Clients are taken only from the folder that TERRA_MEM_TEST_CLIENTS names, never from PATH. Each runs
with the test's scratch HOME, a clean environment and a network namespace that holds only loopback.
The file system is not isolated: scripted commands really run.
"""

import fcntl
import json
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from scripted_model import SHELL_TOOLS, serve

UNSHARE = ["unshare", "-n" if os.geteuid() == 0 else "-rn"]
SECONDS = 120

_LIST_CODEX_HOOKS = """
import json, os, subprocess, sys
server = subprocess.Popen([sys.argv[1], "app-server"], stdin=-1, stdout=-1, stderr=-3, text=True)
for method, params in [
    ("initialize", {"clientInfo": {"name": "test", "version": "1"}}),
    ("hooks/list", {"cwds": [os.getcwd()]}),
]:
    print(json.dumps({"id": method, "method": method, "params": params}), file=server.stdin)
    server.stdin.flush()
    reply = next(r for r in map(json.loads, server.stdout) if r.get("id") == method)
print(json.dumps(reply["result"]["data"][0]["hooks"]))
"""


class Session(NamedTuple):
    exit_code: int
    output: str
    requests: list  # the bodies of the requests to the model

    @property
    def sent(self):
        """Every string of the last request, which holds the whole conversation."""
        return "\n".join(_strings(max(self.requests, key=lambda body: len(json.dumps(body)))))


def client(host):
    """The client's program. Skips the test when it cannot be run in isolation."""
    import pytest

    folder = os.environ.get("TERRA_MEM_TEST_CLIENTS")
    if not folder or not Path(folder, host).is_file():
        pytest.skip(f"TERRA_MEM_TEST_CLIENTS names no folder with a {host} client")
    if not _can_isolate():
        pytest.skip("no network namespace can be made here")
    return Path(folder, host).absolute()


def drive(host, project, prompt, *script, answer="Done.", flags=(), approve_hooks=True):
    """One headless session. A step is a shell command, or a tool's (name, arguments)."""
    argv = [str(client(host)), *_FLAGS[host], *flags]
    if host == "codex" and approve_hooks:
        argv.append("--dangerously-bypass-hook-trust")  # in place of a person at `/hooks`
    argv += [prompt] if host in ("codex", "opencode") else ["-p", prompt]
    return run_beside_model(host, project, argv, script, answer)


def run_beside_model(host, project, argv, script=(), answer="Done."):
    """Run any program in the environment in which the host's client finds the scripted model."""
    client(host)
    job = {"host": host, "argv": list(map(str, argv)), "script": script, "answer": answer}
    done = subprocess.run(
        [*UNSHARE, sys.executable, __file__],
        input=json.dumps(job),
        cwd=project,
        env={name: os.environ[name] for name in ("HOME", "PATH")},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return Session(**json.loads(done.stdout))


def approve_codex_hooks(project):
    """Write what Codex does when a person approves every hook in `/hooks`."""
    argv = [sys.executable, "-c", _LIST_CODEX_HOOKS, client("codex")]
    hooks = json.loads(run_beside_model("codex", project, argv).output)
    with (Path.home() / ".codex/config.toml").open("a") as config:
        for hook in hooks:
            line, _, files = hook["currentHash"].partition("/")  # a plugin's files count too
            config.write(f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{line}"\n')
            config.write(f'trusted_content_hash = "{files}"\n' if files else "")


@cache
def _can_isolate():
    return shutil.which("unshare") and not subprocess.run([*UNSHARE, "true"]).returncode


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _claude_setup(home, url):
    off = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER")
    return {"ANTHROPIC_API_KEY": "dummy", "ANTHROPIC_BASE_URL": url, **dict.fromkeys(off, "1")}


def _codex_setup(home, url):
    import tomlkit

    path = home / ".codex/config.toml"
    config = tomlkit.parse(path.read_text()).unwrap() if path.exists() else {}
    provider = {"name": "mock", "base_url": f"{url}/v1", "env_key": "OPENAI_API_KEY"}
    config |= {
        "model": "mock",
        "model_provider": "mock",
        "check_for_update_on_startup": False,
        "analytics": {"enabled": False},
        "feedback": {"enabled": False},
        "model_providers": {"mock": provider},
        "projects": {os.getcwd(): {"trust_level": "trusted"}},
    }
    _write(path, tomlkit.dumps(config))
    return {"OPENAI_API_KEY": "dummy"}


def _gemini_setup(home, url):
    path = home / ".gemini/settings.json"
    settings = (json.loads(path.read_text()) if path.exists() else {}) | {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
    }
    _write(path, json.dumps(settings))
    _write(path.with_name("trustedFolders.json"), json.dumps({os.getcwd(): "TRUST_FOLDER"}))
    _write(
        path.parent / "policies/shell.toml",
        '[[rule]]\ntoolName = "run_shell_command"\ndecision = "allow"\npriority = 100\n'
        "allowRedirection = true\nallowCommandSubstitution = true\n",
    )
    return {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": url}


def _copilot_setup(home, url):
    path = home / ".copilot/config.json"
    if not path.exists():
        _write(path, json.dumps({"trustedFolders": [os.getcwd()]}))
    provider = {"COPILOT_PROVIDER_BASE_URL": f"{url}/v1", "COPILOT_MODEL": "mock"}
    return provider | {"COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false"}


def _opencode_setup(home, url):
    options = {"baseURL": f"{url}/v1", "apiKey": "dummy"}
    provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"mock": {}}}
    config = {"provider": {"mock": provider}, "model": "mock/mock", "share": "disabled"}
    off = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
    return {
        "OPENCODE_CONFIG_CONTENT": json.dumps(config),
        "npm_config_offline": "true",  # it would try to install a package for over a minute
        **{f"OPENCODE_DISABLE_{name}": "1" for name in off},
    }


def _write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


_SETUP = {
    "claude": _claude_setup,
    "codex": _codex_setup,
    "gemini": _gemini_setup,
    "copilot": _copilot_setup,
    "opencode": _opencode_setup,
}
_FLAGS = {
    "claude": ["--allowedTools", "Bash,mcp__terra-mem", "--permission-mode", "default"],
    "codex": ["exec", "--skip-git-repo-check", "--sandbox", "workspace-write"],
    "gemini": ["-m", "gemini-2.5-flash"],
    "copilot": ["--allow-tool=shell", "--allow-tool=write", "--allow-tool=terra-mem"],
    "opencode": ["run"],
}


def _inside_the_namespace(host, argv, script, answer):
    with socket.socket() as sock:
        fcntl.ioctl(sock, 0x8914, struct.pack("16sH22x", b"lo", 1))  # SIOCSIFFLAGS, IFF_UP
    tool, key = SHELL_TOOLS[host]
    calls = [(tool, {key: step}) if isinstance(step, str) else step for step in script]
    url, requests = serve(host, calls, answer)
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        tempfile.TemporaryFile("w+", errors="replace") as out,
    ):
        env = os.environ | _SETUP[host](Path.home(), url)
        env |= {"TMPDIR": scratch, "XDG_RUNTIME_DIR": scratch}
        child = subprocess.Popen(
            argv, env=env, stdin=subprocess.DEVNULL, stdout=out, stderr=out, start_new_session=True
        )
        with suppress(subprocess.TimeoutExpired):
            child.wait(SECONDS)
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
        out.seek(0)
        session = Session(child.wait(), out.read(), requests)
    assert not calls, f"the client never asked for {calls}:\n{session.output}"
    return session


if __name__ == "__main__":
    print(json.dumps(_inside_the_namespace(**json.load(sys.stdin))._asdict()))
