"""Run `backtest` on lists of commands, each file as one project. No command in them is run.

    python benchmarks/backtest_history.py FILE.jsonl[.gz]...

The lines of a file are in time order. Each has `session`, `command`, `exit_code` and `output`.
"""

import argparse
import gzip
import json
import subprocess
import time
from itertools import count, groupby
from pathlib import Path

from workload import PROGRAM, scratch_project


def messages(row, call):
    """One command as Claude Code's transcript has it."""
    use = {"type": "tool_use", "id": call, "name": "Bash", "input": {"command": row["command"]}}
    yield "assistant", use
    status = f"Exit code {row['exit_code']}\n" if row["exit_code"] else ""
    result = {"content": status + row["output"], "is_error": bool(status)}
    yield "user", {"type": "tool_result", "tool_use_id": call, **result}


def write_transcripts(rows):
    clock = count(1_780_000_000)
    for session, commands in groupby(rows, lambda row: row["session"]):
        with Path(f"transcripts/{session}.jsonl").open("a") as file:
            for row in commands:
                for kind, block in messages(row, f"toolu_{next(clock)}"):
                    stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(next(clock)))
                    place = {"sessionId": session, "cwd": str(Path.cwd()), "timestamp": stamp}
                    record = {"type": kind, "message": {"content": [block]}, **place}
                    print(json.dumps(record), file=file)


def measure(path):
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    with scratch_project():
        Path("transcripts").mkdir()
        write_transcripts(map(json.loads, data.splitlines()))
        subprocess.check_output([PROGRAM, "session", "import", "transcripts"])
        return json.loads(subprocess.check_output([PROGRAM, "backtest", "--json"]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--causes", action="store_true", help="keep the most widespread errors")
    args = parser.parse_args()
    for path in args.files:
        result = measure(path)
        if not args.causes:
            del result["top_causes"]
        print(json.dumps({"project": path.name.partition(".")[0], **result}), flush=True)


if __name__ == "__main__":
    main()
