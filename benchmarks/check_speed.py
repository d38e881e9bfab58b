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


def added_ms(stops, turns, answer):
    """The median time of the first payload beyond the second, in turn so that load cancels."""
    pairs = [[answer(stop) for stop in stops] for _ in range(turns)]
    return round(1000 * statistics.median(with_check - without for with_check, without in pairs), 1)


def turn_ends(session, turns, plain, *, changes):
    seconds(*HOOK, stdin=json.dumps(payload("SessionStart", session, source="startup")))
    if changes:
        time.sleep(0.02)
        Path("src/pkg0/mod0.py").write_text(f"x = {session!r}\n")
    stop, pipe = payload("Stop", session, stop_hook_active=False), subprocess.PIPE
    stops = [json.dumps(stop), json.dumps(stop | {"cwd": str(plain)})]
    with subprocess.Popen([*HOOK, "--stream"], stdin=pipe, stdout=pipe, text=True) as process:

        def streamed(line):
            began = time.perf_counter()
            print(line, file=process.stdin, flush=True)
            process.stdout.readline()
            return time.perf_counter() - began

        return {
            "resident_added_ms": added_ms(stops, turns, streamed),
            "spawned_added_ms": added_ms(stops, turns, lambda line: seconds(*HOOK, stdin=line)),
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--files", type=int, default=2000)
    parser.add_argument("--turns", type=int, default=30)
    options = parser.parse_args()
    with scratch_project():
        write_project(0, 0, options.files, Words())
        plain = Path(".git/plain").resolve()
        seconds("git", "clone", "-q", ".", plain)
        subprocess.run([PROGRAM, "init"], cwd=plain, input=b"", check=True, capture_output=True)
        seconds(PROGRAM, "procedure", "record", "lint", "--step", "echo run >> .git/runs")
        seconds(PROGRAM, "rules", "require", "lint", "--yes")
        time.sleep(1)  # a card as young as the session is read again at each turn's end
        figures = {
            "nothing_changed": turn_ends("a", options.turns, plain, changes=False),
            "has_passed": turn_ends("b", options.turns, plain, changes=True),
        }
        if Path(".git/runs").read_text() != "run\n":
            raise SystemExit("the hook is not working: the check should have run exactly once")
        print(json.dumps(vars(options) | figures, indent=2))


if __name__ == "__main__":
    main()
