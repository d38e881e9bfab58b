"""Drive terra-mem in a scratch checkout, as a user or a host would."""

import contextlib
import io
import json
import os
import subprocess
import sys
from pathlib import Path

from terra_mem.cli.main import run
from terra_mem.memory.memory import Memory
from terra_mem.store.project import require_project

REPOSITORY = Path(__file__).resolve().parent.parent
DATA = REPOSITORY / "tests" / "data"
PROGRAM = str(Path(sys.executable).with_name("terra-mem"))


class Checkout:
    def __init__(self, root):
        self.root = Path(root)
        self._calls = 0

    @classmethod
    def create(cls, root):
        checkout = cls(root)
        checkout.write("README.md", "# shop\n")
        checkout.write("src/app.py", "print('shop')\n")
        checkout.git("init", "-q", "-b", "main")
        checkout.commit()
        return checkout

    def clone(self, name):
        self.git("clone", "-q", ".", self.root.parent / name)
        return Checkout(self.root.parent / name)

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def git(self, *args):
        argv = ["git", *map(str, args)]
        done = subprocess.run(argv, cwd=self.root, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def commit(self, message="Change"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)

    def memory(self, **options):
        return Memory(require_project(str(self.root)), **options).refresh()

    def run(self, *args, stdin=""):
        """The CLI in this process. Use `spawn` where real streams or signals matter."""
        out, err, real_stdin = io.StringIO(), io.StringIO(), sys.stdin
        sys.stdin = io.StringIO(stdin)
        try:
            with (
                contextlib.chdir(self.root),
                contextlib.redirect_stdout(out),
                contextlib.redirect_stderr(err),
            ):
                status = run([str(arg) for arg in args])
        finally:
            sys.stdin = real_stdin
        return subprocess.CompletedProcess(args, status, out.getvalue(), err.getvalue())

    def spawn(self, *args, stdin="", env=None):
        """The installed program, as a process of its own."""
        return subprocess.run(
            [PROGRAM, *map(str, args)],
            cwd=self.root,
            env=os.environ | (env or {}),
            input=stdin,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )

    def ok(self, *args, stdin=""):
        done = self.run(*args, stdin=stdin)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def json(self, *args, stdin=""):
        done = self.run(*args, "--json", stdin=stdin)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    def hook(self, event, session="s1", **fields):
        """One Claude Code event through a spawned hook, and its reply."""
        payload = {"hook_event_name": event, "session_id": session, "cwd": str(self.root), **fields}
        done = self.spawn("hook", "claude", stdin=json.dumps(payload))
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout or "{}")

    def before(self, command, session="s1"):
        self._calls += 1
        return self.hook("PreToolUse", session, **self._bash(command))

    def after(self, command, exit_code=0, output="", session="s1"):
        if exit_code:
            error = f"Exit code {exit_code}\n{output}"
            return self.hook("PostToolUseFailure", session, error=error, **self._bash(command))
        response = {"stdout": output, "stderr": "", "interrupted": False}
        return self.hook("PostToolUse", session, tool_response=response, **self._bash(command))

    def _bash(self, command):
        call = f"toolu_{self._calls:04}"
        return {"tool_name": "Bash", "tool_use_id": call, "tool_input": {"command": command}}


def denied(reply):
    return reply.get("hookSpecificOutput", {}).get("permissionDecision") == "deny"


def told(reply):
    """The text of a Claude Code reply that reaches the model."""
    out = reply.get("hookSpecificOutput", {})
    return out.get("additionalContext", "") + out.get("permissionDecisionReason", "")
