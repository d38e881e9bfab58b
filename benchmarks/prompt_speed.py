"""Time a prompt's hook, resident and spawned, in a committed store whose cards name files.

    python benchmarks/prompt_speed.py [--cards 10000] [--model FOLDER]

A third of the prompts name a card's function, and some of those cards' files have changed since.
With --model, meaning search is on.
"""

import argparse
import json
import random
import statistics
import subprocess
import time
from pathlib import Path

from hook_speed import payload
from workload import PROGRAM, Words, percentiles, scratch_project, seconds, times_python

PROMPTS = 600
PROMPTS_A_SESSION = 20
SPAWNS = 40
FILES = 500
GIT = ("git", "-c", "user.name=Dev", "-c", "user.email=dev@example.com", "-c", "gc.auto=0")
SHORT = ("yes", "commit and push", "run the tests", "that didn't work, try again", "looks good")
# How often each is sent, and what it says. A {topic} has the cards' own words, common and rare.
TRAFFIC = (
    (20, "{short}"),
    (25, "can you check why {topic} is so slow when {topic} runs"),
    (20, "{name} looks overcomplicated, make {topic} simpler"),
    (10, "Thanks, that works. Next, {name} drops {topic} now and then. Ask me before you commit."),
    (15, "Here is the plan for today.\n{plan}\nWork through it in small commits."),
    (10, "This fails since the merge, I think in {name}:\n{log}\nWhat is going on?"),
)


def write_store(count, words):
    """Returns the function that each card names."""
    names = [f"{words.take(2)} v{number}".replace(" ", "_") for number in range(count)]
    Path("src").mkdir()
    for number in range(FILES):
        source = "".join(f"def {name}():\n    pass\n" for name in names[number::FILES])
        Path(f"src/mod{number}.py").write_text(source)
    for number, name in enumerate(names):
        prose = " ".join(f"{words.take(14).capitalize()}." for _ in range(5))
        body = f"{prose}\nCall {name}() in src/mod{number % FILES}.py, never {words.take(3)}."
        text = f"---\ntype: reference_doc\ntitle: {words.take(6)}\n---\n{body}\n"
        Path(f".memory/learnings/note-{number}.md").write_text(text)
    seconds(*GIT, "add", "-A")
    seconds(*GIT, "commit", "-m", "Start")
    for number in range(0, FILES, 10):
        with open(f"src/mod{number}.py", "a") as file:
            file.write("# changed\n")
        seconds(*GIT, "commit", "-am", f"Change {number}")
    return names


def prompts(names, words):
    rng = random.Random(0)
    for _, text in rng.choices(TRAFFIC, [share for share, _ in TRAFFIC], k=PROMPTS):
        steps = (f"{n}. Move {words.take(3)} out of {words.take(4)}." for n in range(1, 13))
        frames = (
            f'  File "src/mod{rng.randrange(FILES)}.py", line {n}, in run\n    {words.take(5)}'
            for n in range(30)
        )
        yield text.format(
            short=rng.choice(SHORT),
            topic=words.take(3),
            name=rng.choice(names),
            plan="\n".join(steps),
            log="Traceback (most recent call last):\n" + "\n".join(frames),
        )


def resident(texts):
    pipe, times, told, aged = subprocess.PIPE, [], 0, 0
    argv = [PROGRAM, "hook", "claude", "--stream"]
    with subprocess.Popen(argv, stdin=pipe, stdout=pipe, text=True) as process:
        for number, text in enumerate(texts):
            message = payload("UserPromptSubmit", f"s{number // PROMPTS_A_SESSION}", prompt=text)
            began = time.perf_counter()
            print(json.dumps(message), file=process.stdin, flush=True)
            reply = process.stdout.readline()
            times.append(1000 * (time.perf_counter() - began))
            told += "[terra-mem memory " in reply
            aged += "changed since" in reply.lower()
    if not told:
        raise SystemExit("the hook is not working: no prompt got a card")
    return percentiles("resident_prompt", times) | {"with_cards": told, "with_changes": aged}


def measure(cards, model):
    words = Words()
    texts = list(prompts(write_store(cards, words), words))
    seconds(PROGRAM, "recall", "first")
    if model:
        seconds(PROGRAM, "semantic", "on", "--model", model)
    hook = [PROGRAM, "hook", "claude"]
    seconds(*hook, stdin=json.dumps(payload("SessionStart", "s0", source="startup")))
    while Path(".git/terra-mem/index/main.asked").exists():  # a detached check of a large store
        time.sleep(0.1)
    figures = {"cards": cards, "prompts": PROMPTS} | resident(texts)
    sent = (json.dumps(payload("UserPromptSubmit", "t", prompt=text)) for text in texts[:SPAWNS])
    spawned = statistics.median(times_python(*hook, stdin=message) for message in sent)
    return figures | {"spawned_prompt_x_python": round(spawned, 2)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cards", type=int, default=10_000)
    parser.add_argument("--model", type=lambda path: str(Path(path).resolve()))
    options = parser.parse_args()
    with scratch_project():
        print(json.dumps(measure(options.cards, options.model), indent=2))


if __name__ == "__main__":
    main()
