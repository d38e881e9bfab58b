"""Time `mem_recall` through the SDK's client, and `terra-mem recall` as a process.

    python benchmarks/recall_speed.py [--cards 10000]

The cards' words follow Zipf's law, so that a query's words are in thousands of them.
"""

import argparse
import asyncio
import itertools
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from mcp import Client, StdioServerParameters

PROGRAM = str(Path(sys.executable).with_name("terra-mem"))
VOCABULARY = 20_000
CALLS = 100


class Words:
    def __init__(self):
        self._random = random.Random(0)
        syllables = ["".join(pair) for pair in itertools.product("bdfgklmnprstvz", "aeiou")]
        self._all = ["".join(self._random.choices(syllables, k=3)) for _ in range(VOCABULARY)]
        self._weights = list(itertools.accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))

    def take(self, count):
        return " ".join(self._random.choices(self._all, cum_weights=self._weights, k=count))


def seconds(*argv):
    began = time.perf_counter()
    subprocess.run(argv, check=True, capture_output=True)
    return time.perf_counter() - began


async def round_trips(queries):
    server = StdioServerParameters(command=PROGRAM, args=["mcp"], env=dict(os.environ))
    times = []
    async with Client(server) as client:
        for query in queries:
            began = time.perf_counter()
            result = await client.call_tool("mem_recall", {"query": query})
            times.append(1000 * (time.perf_counter() - began))
            if result.is_error or "\n1. obs:" not in result.content[0].text:
                raise SystemExit(f"no hit for {query!r}: {result.content[0].text}")
    return times


def measure(cards):
    words = Words()
    seconds(PROGRAM, "init")
    for number in range(cards):
        text = f"---\ntype: reference_doc\ntitle: {words.take(6)}\n---\n{words.take(80)}\n"
        Path(f".memory/learnings/note-{number}.md").write_text(text)
    figures = {"cards": cards, "first_index_s": round(seconds(PROGRAM, "recall", "first"), 1)}
    for length in (3, 8):
        times = asyncio.run(round_trips([words.take(length) for _ in range(CALLS)]))
        figures[f"mem_recall_{length}_words_p50_ms"] = round(statistics.median(times), 1)
        figures[f"mem_recall_{length}_words_p95_ms"] = round(
            statistics.quantiles(times, n=20)[-1], 1
        )
    ratios = [
        seconds(PROGRAM, "recall", words.take(3)) / seconds(sys.executable, "-c", "pass")
        for _ in range(15)
    ]
    return figures | {"recall_x_python": round(statistics.median(ratios), 1)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cards", type=int, default=10_000)
    cards = parser.parse_args().cards
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(HOME=folder, TERRA_MEM_HOME=f"{folder}/global")
        os.chdir(folder)
        seconds("git", "init", "shop")
        os.chdir("shop")
        print(json.dumps(measure(cards), indent=2))


if __name__ == "__main__":
    main()
