"""`demo`: the whole loop, through the installed program, in a project that is thrown away."""

import json
import os
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import click

from terra_mem.cli.output import print_line
from terra_mem.commands.runner import ProcessResult, run_process
from terra_mem.errors import Refused
from terra_mem.store.files import Json
from terra_mem.store.project import TEAM_FOLDER, bundled_folder

FAILING_COMMAND = "python3 -m invoices --month 2026-11"
FIXED_COMMAND = f"PYTHONPATH=src {FAILING_COMMAND}"
MIGRATION = "migrations/001_invoices.sql"


@click.command()
def demo() -> None:
    """Play the whole loop for real, in a temporary copy of the example project.

    \b
    Example:
      terra-mem demo
    """
    with tempfile.TemporaryDirectory(prefix="terra-mem-demo-") as scratch:
        sandbox = DemoSandbox(os.path.realpath(scratch))
        for number, (title, play_step) in enumerate(_DEMO_STEPS, 1):
            print_line(f"\n{number}. {title}", bold=True)
            play_step(sandbox)
    print_line(
        "\nAll of that really ran, in a folder that is now gone. To start in your own project:",
        bold=True,
    )
    print_line("   terra-mem init --host claude")


class DemoSandbox:
    """A scratch home and project, and a stand-in for an agent's host."""

    def __init__(self, home: str) -> None:
        self.root, self.session, self._calls = os.path.join(home, "shop"), "monday", 0
        path = os.pathsep.join(
            [os.path.dirname(sys.executable), os.environ.get("PATH", os.defpath)]
        )
        self._env = {
            "HOME": home,
            "PATH": path,
            "GIT_CONFIG_NOSYSTEM": "1",
            "PYTHONDONTWRITEBYTECODE": "1",
        }
        self._env |= {"PYTHONPATH": os.environ["PYTHONPATH"]} if "PYTHONPATH" in os.environ else {}
        shutil.copytree(bundled_folder(".memory-example"), os.path.join(self.root, TEAM_FOLDER))
        self.shell(
            "git init -q && git config user.name demo && git config user.email demo@example.com"
            " && mkdir src && echo 'print(\"wrote 42 invoices\")' > src/invoices.py"
            f" && mkdir migrations && echo 'CREATE TABLE invoices (id int);' > {MIGRATION}"
            " && git add -A && git commit -qm 'Add the invoice job'"
        )
        self.terra_mem("trust --yes", shown=False)

    def shell(self, command: str) -> None:
        done = self._call(["bash", "-c", command])
        expect(done.exit_code == 0, f"`{command}` failed: {done.tail}")

    def terra_mem(self, arguments: str, *, shown: bool = True) -> str:
        output = self._program(shlex.split(arguments))
        if shown:
            _print_labelled("$", f"terra-mem {arguments}", "cyan")
            _print_labelled("", output)
        return output

    def run_as_agent(self, command: str) -> str:
        """Send a command through the hooks as Claude Code does, and return what they said."""
        self._calls += 1
        call = {
            "tool_name": "Bash",
            "tool_input": {"command": command},
            "tool_use_id": str(self._calls),
        }
        _print_labelled("agent $", command, "cyan")
        before = self.hook("PreToolUse", call)
        if "permissionDecision" in before:
            _print_labelled("denied", before["permissionDecisionReason"], "red")
            return str(before["permissionDecisionReason"])
        done = self._call(["bash", "-c", command])
        _print_labelled("", done.tail.replace(os.path.dirname(sys.executable) + os.sep, ""))
        if done.exit_code:
            after = self.hook(
                "PostToolUseFailure",
                call | {"error": f"Exit code {done.exit_code}\n{done.tail}"},
            )
        else:
            after = self.hook("PostToolUse", call | {"tool_response": {"stdout": done.tail}})
        told = "\n".join(reply["additionalContext"] for reply in (before, after) if reply)
        _print_labelled("advice", told, "yellow")
        return told

    def write_as_agent(self, name: str, line: str) -> bool:
        """Add a line to a file as Claude Code's Write tool does, unless the hook denies that."""
        self._calls += 1
        path = Path(self.root, name)
        text = f"{path.read_text() if path.exists() else ''}{line}\n"
        call = {
            "tool_name": "Write",
            "tool_input": {"file_path": str(path), "content": text},
            "tool_use_id": str(self._calls),
        }
        _print_labelled("agent", f"edits {name}: + {line}", "cyan")
        before = self.hook("PreToolUse", call)
        if "permissionDecision" in before:
            _print_labelled("denied", before["permissionDecisionReason"], "red")
            return False
        path.write_text(text)
        self.hook("PostToolUse", call | {"tool_response": {"filePath": str(path)}})
        _print_labelled("", "written")
        return True

    def hook(self, event: str, fields: Json) -> Json:
        payload = {"hook_event_name": event, "session_id": self.session, "cwd": self.root, **fields}
        reply: Json = json.loads(self._program(["hook", "claude"], json.dumps(payload)))
        inner: Json = reply.get("hookSpecificOutput", reply)
        return inner

    def _program(self, arguments: list[str], stdin: str = "") -> str:
        return self._call([sys.executable, "-P", "-m", "terra_mem", *arguments], stdin).tail

    def _call(self, argv: list[str], stdin: str = "") -> ProcessResult:
        done = run_process(argv, self.root, env=self._env, stdin=stdin)
        if done.status == "interrupted":
            raise KeyboardInterrupt
        return done


def expect(held: bool, otherwise: str) -> None:
    if not held:
        raise Refused(f"the demo went wrong: {otherwise}")


def _print_labelled(label: str, text: str, colour: str | None = None) -> None:
    for line in text.strip("\n").splitlines():
        print_line(f"{label:>10} {line}".rstrip(), fg=colour)
        label = ""


def _show_failure_and_fix(sandbox: DemoSandbox) -> None:
    sandbox.run_as_agent(FAILING_COMMAND)
    sandbox.run_as_agent(FIXED_COMMAND)
    expect("error_resolution" in sandbox.terra_mem("learn list --scope local"), "no fix was kept")


def _show_advice(sandbox: DemoSandbox) -> None:
    sandbox.session = "tuesday"
    briefing = sandbox.hook("SessionStart", {"source": "startup"}).get("additionalContext", "")
    _print_labelled("briefing", briefing, "yellow")
    expect("PYTHONPATH=src" in briefing, "the briefing left the fix out")
    expect("PYTHONPATH=src" in sandbox.run_as_agent(FAILING_COMMAND), "the fix was not advised")


def _show_pause(sandbox: DemoSandbox) -> None:
    prompt = "from now on use rg instead of grep"
    _print_labelled("you say", prompt, "cyan")
    _print_labelled(
        "", sandbox.hook("UserPromptSubmit", {"prompt": prompt}).get("systemMessage", "")
    )
    expect(
        "rg" in sandbox.run_as_agent("grep -rn invoices src"), "the correction did not pause grep"
    )
    expect("bun" in sandbox.run_as_agent("npm --version"), "the thesaurus did not pause npm")


def _show_recall(sandbox: DemoSandbox) -> None:
    sandbox.terra_mem("learn add 'Finance reads what src/invoices.py prints' --type reference_doc")
    prompt = "move the sessions out of Redis and back into Postgres"
    _print_labelled("you say", prompt, "cyan")
    told = sandbox.hook("UserPromptSubmit", {"prompt": prompt}).get("additionalContext", "")
    _print_labelled("advice", told, "yellow")
    expect("kept in Redis" in told, "the prompt did not recall the decision")
    expect("Finance" in sandbox.run_as_agent("cat src/invoices.py"), "the file brought no card")


def _show_stopped_edit(sandbox: DemoSandbox) -> None:
    line = "ALTER TABLE invoices ADD due date;"
    expect(not sandbox.write_as_agent(MIGRATION, line), "the rule did not stop the edit")
    expect(sandbox.write_as_agent("migrations/002_due.sql", line), "a new migration was stopped")
    sandbox.shell("git add migrations && git commit -qm 'Add a due date'")
    by_hand = f"echo 'DROP INDEX by_date;' >> {MIGRATION}"
    _print_labelled("", "(a change that passes no hook is found in CI)")
    _print_labelled("$", by_hand, "cyan")
    sandbox.shell(by_hand)
    expect(f"{MIGRATION}:2" in sandbox.terra_mem("check --since HEAD~"), "check missed the edit")
    sandbox.shell(f"git checkout -q -- {MIGRATION}")


def _show_red_check(sandbox: DemoSandbox) -> None:
    def end_turn() -> str:
        _print_labelled("agent", "ends its turn", "cyan")
        reason = str(sandbox.hook("Stop", {}).get("reason", ""))
        _print_labelled("sent back", reason, "red")
        return reason

    sandbox.terra_mem("procedure record syntax --step 'python3 -m compileall -q src'")
    sandbox.terra_mem("rules require syntax --path '*.py' --yes")
    sandbox.write_as_agent("src/tax.py", "RATES = [0.07, 0.19")
    expect("tax.py" in end_turn(), "the red check did not send the agent back")
    sandbox.write_as_agent("src/tax.py", "]")
    expect(not end_turn(), "the green check sent the agent back")
    _print_labelled("", "(the check passes, and nothing is said)")


def _show_replay(sandbox: DemoSandbox) -> None:
    sandbox.terra_mem(
        "procedure record invoices --title 'Write invoices' --step 'python3 src/invoices.py'"
    )
    expect(
        "success" in sandbox.terra_mem("procedure replay invoices"), "the replay did not succeed"
    )


def _show_block(sandbox: DemoSandbox) -> None:
    sandbox.terra_mem("procedure record tidy --step 'rm -rf src'")
    sandbox.terra_mem("procedure replay tidy")
    expect(os.path.isdir(os.path.join(sandbox.root, "src")), "the guard let the step run")


def _show_auto_disable(sandbox: DemoSandbox) -> None:
    change = "git mv src/invoices.py src/billing.py && git commit -qm 'Rename the invoice job'"
    _print_labelled("$", change, "cyan")
    sandbox.shell(change)
    for _ in range(3):
        sandbox.terra_mem("procedure replay invoices", shown=False)
    _print_labelled("", "(three replays fail, and then a fourth)")
    sandbox.terra_mem("procedure replay invoices")
    health = sandbox.terra_mem("procedure health").splitlines()
    expect(
        any("invoices" in line and "AUTO-DISABLED" in line for line in health),
        "it was not disabled",
    )


def _show_status(sandbox: DemoSandbox) -> None:
    expect("paused" in sandbox.terra_mem("status"), "status left out the pauses")


_DEMO_STEPS = (
    ("A command fails, and the agent finds the fix", _show_failure_and_fix),
    ("The next session is told", _show_advice),
    ("Your corrections and the project's rules pause a command", _show_pause),
    ("A card comes with the prompt or the file that it bears on", _show_recall),
    ("A rule stops an edit before it is made", _show_stopped_edit),
    ("A red check sends the agent back", _show_red_check),
    ("A procedure is recorded and replayed", _show_replay),
    ("A destructive step is blocked", _show_block),
    ("A commit breaks the procedure, which disables itself and says why", _show_auto_disable),
    ("What memory did, and what waits for you", _show_status),
)
