"""Time a resident hook in a large repository with many rules. None of the commands is run.

python benchmarks/rule_speed.py [--rules 200] [--cards 10000] [--files 50000]
"""

import argparse
import json
import subprocess
import time
from collections import defaultdict
from pathlib import Path

from hook_speed import payload, traffic
from workload import PROGRAM, Words, percentiles, scratch_project, seconds, write_cards

WRITES = 100
TURNS = 20
# In about the proportions of real instruction files. `N` becomes the rule's number.
RULES = (
    {"when": "run", "command": ["oldtoolN", "npm run legacyN"]},
    {"when": "run", "command": ["git stashN", "makeN clean"], "unless_matches": "--dry-run"},
    {"when": ["edit", "delete"], "paths": ["generatedN/", "*.lockN"]},
    {"when": "edit", "paths": ["*.py"], "matches": r"\blegacyN\s*\(", "skip_comments": True},
    {"when": "edit", "paths": ["*.ts", "*.tsx"], "matches": r"(:|\bas)\s*anyN\b"},
    {"when": "edit", "paths": ["src/"], "matches": r"(?i)^\s*(from|import) oldN\b"},
    {"when": "commit", "matches": "(?im)^signed-by-botN:"},
    {"when": "push", "branches": ["release-N"]},
    {"when": "finish", "paths": ["src/"], "unless_ran": ["just checkN"]},
    {"when": ["commit", "finish"], "paths": ["apiN/*.proto"], "unless_changed": ["clientN/"]},
)


def write_project(rules, cards, files, words):
    write_cards(cards, words)
    for number in range(rules):
        rule = json.dumps([RULES[number % len(RULES)]]).replace("N", str(number))
        text = f"---\ntype: preference\ntitle: {words.take(6)}\nrules: {rule}\n---\n"
        Path(f".memory/learnings/rule-{number}.md").write_text(text)
    for number in range(max(files - cards, 1)):
        path = Path(f"src/pkg{number // 50}/mod{number}.py")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("x = 1\n")
    time.sleep(1)  # git reads a file again while it is as young as the index
    seconds("git", "add", "-A")
    settings = ("-c", "user.name=A", "-c", "user.email=a@example.com", "-c", "gc.auto=0")
    seconds("git", *settings, "commit", "-qm", "Start")
    seconds(PROGRAM, "recall", "first")


def measure(words):
    times, pipe = defaultdict(list), subprocess.PIPE
    argv = [PROGRAM, "hook", "claude", "--stream"]
    with subprocess.Popen(argv, stdin=pipe, stdout=pipe, text=True) as process:

        def send(name, message):
            line, began = json.dumps(message), time.perf_counter()
            print(line, file=process.stdin, flush=True)
            reply = process.stdout.readline()
            times[name].append(1000 * (time.perf_counter() - began))
            return reply

        def write(text):
            given = {"file_path": str(Path("src/new.py").absolute()), "content": text}
            return send("write", payload("PreToolUse", "a", tool_name="Write", tool_input=given))

        send("start", payload("SessionStart", "a", source="startup"))
        while list(Path(".git/terra-mem/index").glob("*.asked")):  # a detached check of the store
            time.sleep(0.1)
        for message in traffic("a", words):
            is_before = message["hook_event_name"] == "PreToolUse"
            is_commit = is_before and "git commit" in message["tool_input"]["command"]
            # A rule about a commit's files has to ask git, so commits are timed by themselves.
            send("commit" if is_commit else "command", message)
        for _ in range(WRITES):
            write("".join(f"    value = call({words.take(4)!r})\n" for _ in range(1000)))
        if "deny" not in write("legacy3()\n"):
            raise SystemExit("the hook is not working: a write that breaks a rule was let through")
        for turn in range(TURNS):
            send("prompt", payload("UserPromptSubmit", "a", prompt="Go on"))
            time.sleep(0.02)
            Path("src/pkg0/mod0.py").write_text(f"x = {turn + 2}\n")
            if "block" not in send("turn_end", payload("Stop", "a", stop_hook_active=False)):
                raise SystemExit("the hook is not working: the agent was not sent back")
    figures = {"session_start_ms": round(times["start"][0])}
    for name in ("command", "commit", "write", "turn_end"):
        figures |= percentiles(name, times[name])
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rules", type=int, default=200)
    parser.add_argument("--cards", type=int, default=10_000)
    parser.add_argument("--files", type=int, default=50_000, help="in git, the cards included")
    options, words = parser.parse_args(), Words()
    with scratch_project():
        write_project(options.rules, options.cards, options.files, words)
        print(json.dumps(vars(options) | measure(words), indent=2))


if __name__ == "__main__":
    main()
