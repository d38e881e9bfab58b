"""How long `status` and `report` take with 10,000 cards and a year of sessions.

Usage: python benchmarks/status_speed.py
"""

import json
import os
import random
import statistics
import time
from pathlib import Path

from workload import PROGRAM, Words, scratch_project, seconds, write_cards

CARDS = 10_000
DAYS, SESSIONS_A_DAY, COMMANDS, REPLIES = 365, 4, 120, 6
KEPT_DAYS = 90
LOCAL = Path(".git/terra-mem")
TEMPLATES = (
    "git status --short",
    "git diff src/{}.py | head -80",
    "grep -rn {} src/",
    "sed -n 1,80p src/{}.py",
    "uv run pytest -q tests/test_{}.py 2>&1 | tail -20",
    "uv run ruff check src/{}.py && uv run mypy src",
    "git add -A && git commit -m 'Mend {}'",
    "make build",
)


def append(path, records):
    path.parent.mkdir(exist_ok=True)
    with path.open("a") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)


def write_session(name, start, words, chance):
    about = {"session": name, "host": "claude"}
    ran = {"kind": "finished", "cwd": os.getcwd(), "exit_code": 0, "output": words.take(60)}
    commands = [chance.choice(TEMPLATES).format(words.take(1)) for _ in range(COMMANDS)]
    journal = LOCAL / "sessions" / f"{name}.jsonl"
    append(journal, (about | ran | {"at": start + n, "text": c} for n, c in enumerate(commands)))
    os.utime(journal, (start, start))
    cards = [f"note-{chance.randrange(CARDS)}" for _ in range(REPLIES)]
    seen = ({"subject": card, "kind": "seen", "at": start, "session": name} for card in cards)
    append(LOCAL / "evidence.jsonl", seen)
    if start > time.time() - KEPT_DAYS * 86_400:
        said = about | {"at": start, "act": "make", "text": words.take(30), "fix": "make build"}
        kinds = ("blocked", "paused", "remedy", "recalled")
        replies = (said | {"kind": chance.choice(kinds), "subjects": [card]} for card in cards)
        append(LOCAL / "activity" / time.strftime("%Y-%m-%d.jsonl", time.gmtime(start)), replies)


def main():
    words, chance, sessions = Words(), random.Random(0), DAYS * SESSIONS_A_DAY
    with scratch_project():
        write_cards(CARDS, words)
        for number in range(sessions):
            start = time.time() - (sessions - number) * 86_400 / SESSIONS_A_DAY
            write_session(f"s{number}", start, words, chance)
        seconds(PROGRAM, "learn", "list")  # builds the index
        figures = {
            "first_status_s": seconds(PROGRAM, "status"),
            "report_s": seconds(PROGRAM, "report"),
        }
        after_a_session = []
        for number in range(5):
            write_session(f"new{number}", time.time() - COMMANDS, words, chance)
            after_a_session.append(seconds(PROGRAM, "status"))
        figures["status_s"] = statistics.median(after_a_session)
    print(json.dumps({name: round(value, 2) for name, value in figures.items()}, indent=2))


if __name__ == "__main__":
    main()
