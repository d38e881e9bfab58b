"""Time the hooks, spawned and resident, on invented commands. None of the commands is run.

    python benchmarks/hook_speed.py [--cards 10000] [--events 0]

Each figure that ends in `_x_python` is a median, in empty Python processes. Those of the hook lines
include the shell that a host runs them in. Install from a wheel: an editable install starts slower.

There is one thesaurus file for each 50 cards. cc-safety-net is timed too if it is on PATH.
Memory is read from /proc, so this needs Linux.
"""

import argparse
import json
import os
import random
import re
import shlex
import shutil
import statistics
import subprocess
import time
from pathlib import Path

from workload import (
    PROGRAM,
    Words,
    percentiles,
    scratch_project,
    seconds,
    times_python,
    write_cards,
)

CALLS = 1000
SPAWNS = 60
EVENTS_A_SESSION = 500
# How often each is sent, the command, its exit code and its output.
TRAFFIC = (
    (25, "sed -n '1,{n}p' src/mod{n}.py", 0, "{text}"),
    (15, "grep -rn 'name{n}' src | head -20", 0, "{text}"),
    (12, "git status --short && git diff --stat", 0, " M src/mod{n}.py"),
    (12, "cd web && go test ./pkg{n}/... 2>&1 | tail -20", 0, "ok  \tshop/pkg{n}\t0.{n}s"),
    (10, "cat > repro{n}.py <<'EOF'\n{text}\nEOF\npython repro{n}.py", 0, "done"),
    (8, "git add -A && git commit -m 'Change {n}'", 0, "[main 1a2b3c4] Change {n}"),
    (5, "for f in src/*.py; do wc -l $f; done", 0, "{n} src/app.py"),
    (4, "rm -rf /tmp/scratch-{n} build", 0, ""),
    (2, "git checkout -- src/mod{n}.py", 0, ""),
    (6, "pytest tests/test_{n}.py -q", 1, "{text}\nFAILED tests/test_{n}.py::test_total\n1 failed"),
    (1, "jq .version package.json", 127, "bash: line 1: jq: command not found"),
)
CLIENT = {"name": "benchmark", "version": "1"}
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": CLIENT}
OPENING = [
    {"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": HELLO},
    {"jsonrpc": "2.0", "method": "notifications/initialized"},
]


def payload(event, session, **fields):
    return {"hook_event_name": event, "session_id": session, "cwd": os.getcwd(), **fields}


def traffic(session, words):
    """A before and an after payload for each call."""
    rng = random.Random(0)
    for number, (_, *call) in enumerate(rng.choices(TRAFFIC, [t[0] for t in TRAFFIC], k=CALLS)):
        blanks = {"n": rng.randrange(500), "text": "\n".join(words.take(8) for _ in range(15))}
        command, code, output = call[0].format(**blanks), call[1], call[2].format(**blanks)
        tool = {"tool_name": "Bash", "tool_use_id": str(number), "tool_input": {"command": command}}
        yield payload("PreToolUse", session, **tool)
        if code:
            yield payload(
                "PostToolUseFailure", session, error=f"Exit code {code}\n{output}", **tool
            )
        else:
            yield payload("PostToolUse", session, tool_response={"stdout": output}, **tool)


def write_history(events, words):
    """Old sessions in the journal's own format, with evidence from one event in a hundred."""
    local = Path(".git/terra-mem")
    (local / "sessions").mkdir(exist_ok=True)
    done = {"kind": "finished", "host": "claude", "at": 1.0, "text": "make", "exit_code": 0}
    for number in range(events // EVENTS_A_SESSION):
        line = json.dumps(done | {"session": f"old{number}", "output": words.take(60)}) + "\n"
        (local / f"sessions/old{number}.jsonl").write_text(line * EVENTS_A_SESSION)
    seen = ({"subject": f"note-{n}", "kind": "seen", "at": 1.0} for n in range(events // 100))
    (local / "evidence.jsonl").write_text("".join(json.dumps(record) + "\n" for record in seen))


def resident(name, arguments, messages, opening=()):
    """Round trips to a process that stays: one JSON line in, one out. The last must be denied."""
    pipe, times = subprocess.PIPE, []
    with subprocess.Popen([PROGRAM, *arguments], stdin=pipe, stdout=pipe, text=True) as process:
        for message in opening:
            print(json.dumps(message), file=process.stdin, flush=True)
            if "id" in message:
                process.stdout.readline()
        for message in messages:
            began = time.perf_counter()
            print(json.dumps(message), file=process.stdin, flush=True)
            reply = process.stdout.readline()
            times.append(1000 * (time.perf_counter() - began))
        if "deny" not in reply:
            raise SystemExit(f"the hook is not working: it answered {reply}")
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
        return percentiles(name, times) | {f"{name}_peak_mb": int(peak[1]) // 1000}


def through_mcp(payloads):
    """By hand, since the SDK's client lists the tools again after each call of an unlisted one."""
    tools = ({"name": "terra_mem_hook", "arguments": p | {"host": "claude"}} for p in payloads)
    calls = [
        {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": tool}
        for number, tool in enumerate(tools, 1)
    ]
    return resident("mcp", ["mcp"], calls, OPENING)


def spawned(argv, payloads):
    return round(statistics.median(times_python(*argv, stdin=json.dumps(p)) for p in payloads), 2)


def hook_lines():
    """As `install` writes it now, and as 0.2.0 did."""
    seconds(PROGRAM, "install", "claude")
    hooks = json.loads(Path(".claude/settings.local.json").read_text())["hooks"]
    return {
        "personal_line": hooks["PreToolUse"][0]["hooks"][0]["command"],
        "old_line": f"{shlex.quote(PROGRAM)} hook claude 2>/dev/null || echo '{{}}'",
    }


def through_lines(lines, state, words):
    figures = {}
    for name, line in lines.items():
        argv, session = ["/bin/sh", "-c", line], f"{name}-{state}"
        sample = list(traffic(session, words))[: 2 * SPAWNS]
        ratios = [times_python(*argv, stdin=json.dumps(p)) for p in sample]
        figures[f"{name}_{state}_before_x_python"] = round(statistics.median(ratios[::2]), 2)
        figures[f"{name}_{state}_after_x_python"] = round(statistics.median(ratios[1::2]), 2)
        blocked = {"tool_name": "Bash", "tool_input": {"command": "git push --force origin main"}}
        stdin = json.dumps(payload("PreToolUse", session, **blocked))
        if "deny" not in subprocess.check_output(argv, input=stdin, text=True):
            raise SystemExit(f"the guard did not deny through {line}")
    return figures


def beside_a_server(words):
    """The hook lines while an MCP server is up, and after it is killed."""
    lines, pipe = hook_lines(), subprocess.PIPE
    with subprocess.Popen([PROGRAM, "mcp"], stdin=pipe, stdout=pipe, text=True) as server:
        print(json.dumps(OPENING[0]), file=server.stdin, flush=True)
        server.stdout.readline()
        figures = through_lines(lines, "server_up", words)
        if not Path(".git/terra-mem/heard/claude.served").exists():
            raise SystemExit("the server answered no hook")
        server.kill()
    return figures | through_lines(lines, "server_killed", words)


def measure(cards, events):
    words = Words()
    write_cards(cards, words)
    for number in range(cards // 50 + 1):
        Path(f".memory/kg/tool{number}.md").write_text(f"synonyms:: old{number}, legacy{number}\n")
    write_history(events, words)
    seconds(PROGRAM, "recall", "first")
    hook, start = [PROGRAM, "hook", "claude"], payload("SessionStart", "a", source="startup")
    figures = {"cards": cards, "events": events}
    figures["session_start_ms"] = round(1000 * seconds(*hook, stdin=json.dumps(start)))
    while Path(".git/terra-mem/index/main.asked").exists():  # a detached check of a large store
        time.sleep(0.1)
    journal = Path(".git/terra-mem/sessions").iterdir()
    figures["journal_mb"] = sum(path.stat().st_size for path in journal) // 10**6

    def ending_in_a_pause(session):
        paused = {"tool_name": "Bash", "tool_input": {"command": "old0 install"}}
        return [*traffic(session, words), payload("PreToolUse", session, **paused)]

    figures |= resident("stream", ["hook", "claude", "--stream"], ending_in_a_pause("a"))
    figures |= through_mcp(ending_in_a_pause("b"))
    sample = list(traffic("c", words))[: 2 * SPAWNS]
    figures["spawned_before_x_python"] = spawned(hook, sample[::2])
    figures["spawned_after_x_python"] = spawned(hook, sample[1::2])
    if peer := shutil.which("cc-safety-net"):
        figures["cc_safety_net_x_python"] = spawned([peer, "hook", "--coding-cli"], sample[::2])
    return figures | beside_a_server(words)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cards", type=int, default=10_000)
    parser.add_argument("--events", type=int, default=0, help="journal events written beforehand")
    options = parser.parse_args()
    with scratch_project():
        print(json.dumps(measure(options.cards, options.events), indent=2))


if __name__ == "__main__":
    main()
