"""Hook payloads recorded from real clients, and the files that `install` writes for each."""

import json
import subprocess

from support import DATA, PROGRAM

HOSTS = ("claude", "codex", "gemini", "cursor")  # those that have payloads below
PERSONAL_HOOKS = {
    "claude": ".claude/settings.local.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "cursor": ".cursor/hooks.json",
}


def install_as(project, manner):
    """Install "HOST FLAG...". With `mcp_tool`, its hooks are those that `--resident` once wrote."""
    host, *flags = manner.split()
    project.ok("install", host, *(flag for flag in flags if flag != "mcp_tool"))
    if "mcp_tool" in flags:
        hooks = (DATA / "mcp-tool-hooks" / f"{host}.json").read_text()
        project.write(PERSONAL_HOOKS[host], hooks.replace("@PROGRAM@", PROGRAM))
    return host


def recorded(host, name, root="/home/dev/project", /, **changed):
    """The payload as if the session had run in `root`."""
    text = (DATA / "hosts" / host / f"{name}.json").read_text()
    return json.loads(text.replace("/home/dev/project", str(root))) | changed


def cursor(event, root, **fields):
    """Cursor cannot be run here, so its payloads follow its documentation."""
    common = {"conversation_id": "c1", "cursor_version": "2.4", "transcript_path": None}
    return {"hook_event_name": event, "workspace_roots": [str(root)], **common, **fields}


def before(host, root, command):
    if host == "cursor":
        return cursor("beforeShellExecution", root, command=command, cwd="")
    if host == "copilot":
        call = {"toolName": "bash", "toolArgs": {"command": command}}
        return {"sessionId": "c1", "timestamp": 1798710343138, "cwd": str(root), **call}
    if host == "opencode":
        args = {"args": {"command": command}}
        return recorded(host, "tool.execute.before", root, output=args, cwd=str(root))
    name = "BeforeTool" if host == "gemini" else "PreToolUse"
    return recorded(host, name, root, tool_input={"command": command})


def is_denial(reply):
    decision = reply.get("hookSpecificOutput", reply).get("permissionDecision")
    return "deny" in (decision, reply.get("decision"), reply.get("permission"))


def command_lines(path):
    """The distinct shell lines among the hooks of a file, but for that of a session's start."""
    groups = [g for groups in json.loads(path.read_text())["hooks"].values() for g in groups]
    hooks = [hook for group in groups for hook in group.get("hooks", [group])]
    lines = {hook[key] for hook in hooks for key in ("command", "bash") if key in hook}
    return sorted(line for line in lines if "[terra-mem fault]" not in line)


def through_sh(line, payload, **options):
    done = subprocess.run(
        ["/bin/sh", "-c", line],
        input=json.dumps(payload, ensure_ascii=False).encode(),
        capture_output=True,
        check=False,
        **options,
    )
    assert (done.returncode, done.stderr) == (0, b"")
    return json.loads(done.stdout)
