"""Time the end of a turn that leaves a check nothing to do, against a project without a check.

python benchmarks/check_speed.py [--files 2000] [--turns 30]
"""

import argparse
import json
import statistics
import subprocess
import time
from pathlib import Path

from hook_speed import payload
from rule_speed import write_project
from workload import PROGRAM, Words, scratch_project, seconds

HOOK = (PROGRAM, "hook", "claude")


def turn_ends(session, turns, *, changes):
    """The median, in milliseconds, of a spawned hook and of one that stays running."""
    seconds(*HOOK, stdin=json.dumps(payload("SessionStart", session, source="startup")))
    if changes:
        time.sleep(0.02)
        Path("src/pkg0/mod0.py").write_text(f"x = {session!r}\n")
    stop, pipe = json.dumps(payload("Stop", session, stop_hook_active=False)), subprocess.PIPE
    seconds(*HOOK, stdin=stop)
    spawned, resident = [seconds(*HOOK, stdin=stop) for _ in range(turns)], []
    with subprocess.Popen([*HOOK, "--stream"], stdin=pipe, stdout=pipe, text=True) as process:
        for _ in range(turns):
            began = time.perf_counter()
            print(stop, file=process.stdin, flush=True)
            process.stdout.readline()
            resident.append(time.perf_counter() - began)
    return {
        "spawned_ms": round(1000 * statistics.median(spawned), 1),
        "resident_ms": round(1000 * statistics.median(resident), 1),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--files", type=int, default=2000)
    parser.add_argument("--turns", type=int, default=30)
    options = parser.parse_args()
    with scratch_project():
        write_project(0, 0, options.files, Words())
        figures = {"no_check": turn_ends("a", options.turns, changes=True)}
        seconds(PROGRAM, "procedure", "record", "lint", "--step", "echo run >> .git/runs")
        seconds(PROGRAM, "rules", "require", "lint", "--yes")
        figures["nothing_changed"] = turn_ends("b", options.turns, changes=False)
        figures["has_passed"] = turn_ends("c", options.turns, changes=True)
        if Path(".git/runs").read_text() != "run\n":
            raise SystemExit("the hook is not working: the check should have run exactly once")
        print(json.dumps(vars(options) | figures, indent=2))


if __name__ == "__main__":
    main()
