"""Time a resident hook after a file is read, in a git repository with a history.

    python benchmarks/read_speed.py [--cards 10000] [--files 3000] [--commits 300]

Half of the cards are about files, by `paths` or by naming one. All of them are older than the
commits, which change files, drop functions and delete files. The cache starts with no history.
"""

import argparse
import json
import os
import random
import subprocess
import time
from pathlib import Path

from workload import PROGRAM, Words, percentiles, scratch_project, seconds

READS = 2000
READS_A_SESSION = 100
FILES_A_FOLDER = 10


def source(number):
    return f"src/pkg{number // FILES_A_FOLDER}/mod{number}.py"


def commit(message):
    person = ("-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0")
    seconds("git", *person, "commit", "-qam", message)


def write_project(options, rng):
    """Cards are about the first half of the files."""
    words = Words()
    for number in range(options.files):
        Path(source(number)).parent.mkdir(parents=True, exist_ok=True)
        functions = (f"def load_{number}_{n}():\n    return '{words.take(8)}'\n" for n in range(40))
        Path(source(number)).write_text("".join(functions))
    for number in range(options.cards):
        file = rng.randrange(options.files // 2)
        paths, text = "", words.take(80)
        if number % 10 < 2:
            paths = f"paths: [{source(file)}]\n"
        elif number % 10 == 2:
            paths = f"paths: ['{Path(source(file)).parent}/*{file % 10}.py']\n"
        elif number % 10 < 5:
            text += f" See load_{file}_39() in {source(file).removeprefix('src/')}."
        card = f"---\ntype: reference_doc\ntitle: {words.take(6)}\n{paths}---\n{text}\n"
        Path(f".memory/learnings/note-{number}.md").write_text(card)
    seconds("git", "add", "-A")
    commit("Start")
    for number in range(options.commits):
        for path in filter(
            Path.exists, (Path(source(n)) for n in rng.sample(range(options.files), 3))
        ):
            path.write_text(path.read_text().rpartition("def ")[0])
        if number % 20 == 0:
            Path(source(rng.randrange(options.files))).unlink(missing_ok=True)
        commit(f"Change {number}")


def measure(options):
    rng = random.Random(0)
    write_project(options, rng)
    seconds(PROGRAM, "recall", "first")
    times, told = [], []
    argv, pipe = [PROGRAM, "hook", "claude", "--stream"], subprocess.PIPE
    with subprocess.Popen(argv, stdin=pipe, stdout=pipe, text=True) as process:
        for number in range(READS):
            payload = {
                "hook_event_name": "PostToolUse",
                "session_id": f"s{number // READS_A_SESSION}",
                "cwd": os.getcwd(),
                "tool_name": "Read",
                "tool_input": {"file_path": os.path.abspath(source(rng.randrange(options.files)))},
            }
            began = time.perf_counter()
            print(json.dumps(payload), file=process.stdin, flush=True)
            told.append(process.stdout.readline())
            times.append(1000 * (time.perf_counter() - began))
    if not any("changed since" in reply for reply in told):
        raise SystemExit("the hook is not working: no card came with its age")
    with_cards = [took for took, reply in zip(times, told, strict=True) if "memory" in reply]
    return {
        **vars(options),
        "reads_with_cards_pct": round(100 * len(with_cards) / READS),
        "reads_with_ages_pct": round(100 * sum("changed since" in reply for reply in told) / READS),
        **percentiles("read", times),
        **percentiles("read_with_cards", with_cards),
        "slowest_read_ms": round(max(times)),
        "check_seconds": round(seconds(PROGRAM, "check"), 1),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cards", type=int, default=10_000)
    parser.add_argument("--files", type=int, default=3000)
    parser.add_argument("--commits", type=int, default=300)
    options = parser.parse_args()
    with scratch_project():
        print(json.dumps(measure(options), indent=2))


if __name__ == "__main__":
    main()
