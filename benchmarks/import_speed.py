"""Time `session import`, learning included, on invented Claude Code transcripts.

    python benchmarks/import_speed.py [--megabytes 200] [--kb-per-command 45 7]

The work is mostly per command, so the rate depends on how much else a transcript holds. 45 kB a
command is about what public Claude Code sessions have; the rest is files that were read. 7 kB is a
session that does little but run commands.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path

from workload import PROGRAM, scratch_project

SOURCE = "".join(p.read_text() for p in sorted(Path(json.__file__).parent.glob("*.py")))
COMMANDS_A_SESSION = 30
WORKING = (
    "git status --short",
    "git diff -- src/mod{n}.py",
    "grep -rn 'name{n}' src | head -20",
    "cd web && npm run build 2>&1 | tail -20",
    "pytest tests/test_mod{n}.py -q 2>&1 | tail -30",
    "git add -A && git commit -m 'Change {n}'",
)
FAILING = (
    *[("pytest tests/test_mod{n}.py", "FAILED tests/test_mod{n}.py::test_a\n1 failed")] * 6,
    ("tool{few} check src", "bash: tool{few}: command not found"),
)


def write_session(path, number, padding, rng):
    def text(size):
        start = rng.randrange(len(SOURCE) - size)
        return SOURCE[start : start + size]

    def call(tool, arguments, output, failed=False):
        name = f"toolu_{rng.getrandbits(96):x}"
        yield "assistant", [{"type": "tool_use", "id": name, "name": tool, "input": arguments}]
        result = {"type": "tool_result", "tool_use_id": name, "content": output, "is_error": failed}
        yield "user", [result]

    def messages():
        for _ in range(COMMANDS_A_SESSION):
            if rng.random() < 0.1:
                yield "user", f"Now make the handler for case {rng.randrange(999)} return early."
            reads = padding // 4000
            for _ in range(reads):
                yield from call(
                    "Read", {"file_path": "src/app.py"}, text((padding - 1800) // reads - 550)
                )
            names = {"n": rng.randrange(999), "few": rng.randrange(20)}
            if rng.random() < 0.07:
                command, error = (part.format(**names) for part in rng.choice(FAILING))
                yield from call("Bash", {"command": command}, f"Exit code 1\n{error}", failed=True)
            else:
                command = rng.choice(WORKING).format(**names)
                yield from call("Bash", {"command": command}, text(rng.randrange(1, 2400)))

    with path.open("w") as file:
        for at, (kind, content) in enumerate(messages(), 1_780_000_000 + number * 100_000):
            stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(at))
            place = {"sessionId": f"s{number}", "cwd": "/srv/shop", "timestamp": stamp}
            print(json.dumps({"type": kind, "message": {"content": content}, **place}), file=file)


def measure(megabytes, kb_per_command):
    rng = random.Random(0)
    with scratch_project():
        for number in range(max(megabytes * 1000 // kb_per_command // COMMANDS_A_SESSION, 1)):
            path = Path(f"{number}.jsonl")
            write_session(path, number, kb_per_command * 1000, rng)
        files, started = sorted(Path().glob("*.jsonl")), time.perf_counter()
        argv = [PROGRAM, "session", "import", "--json", *files]
        with subprocess.Popen(argv, stdout=subprocess.PIPE) as process:
            result, usage = json.load(process.stdout), os.wait4(process.pid, 0)[2]
        seconds = time.perf_counter() - started
    return {
        "kb_per_command": round(result["bytes"] / 1000 / result["commands"], 1),
        "megabytes": round(result["bytes"] / 1e6),
        "commands": result["commands"],
        "megabytes_per_second": round(result["bytes"] / 1e6 / seconds, 1),
        "cpu_ms_per_command": round(
            (usage.ru_utime + usage.ru_stime) * 1e3 / result["commands"], 2
        ),
        "peak_megabytes": round(usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=200)
    parser.add_argument("--kb-per-command", type=int, nargs="+", default=[45, 7])
    args = parser.parse_args()
    for kb_per_command in args.kb_per_command:
        print(json.dumps(measure(args.megabytes, kb_per_command)), flush=True)


if __name__ == "__main__":
    main()
