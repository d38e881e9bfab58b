"""Time `mem_recall` through the SDK's client, and `terra-mem recall` as a process.

python benchmarks/recall_speed.py [--cards 10000]
"""

import argparse
import asyncio
import json
import os
import statistics
import time

from mcp import Client, StdioServerParameters
from workload import (
    PROGRAM,
    Words,
    percentiles,
    scratch_project,
    seconds,
    times_python,
    write_cards,
)

CALLS = 100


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
    write_cards(cards, words)
    figures = {"cards": cards, "first_index_s": round(seconds(PROGRAM, "recall", "first"), 1)}
    for length in (3, 8):
        times = asyncio.run(round_trips([words.take(length) for _ in range(CALLS)]))
        figures |= percentiles(f"mem_recall_{length}_words", times)
    ratios = [times_python(PROGRAM, "recall", words.take(3)) for _ in range(15)]
    return figures | {"recall_x_python": round(statistics.median(ratios), 1)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cards", type=int, default=10_000)
    cards = parser.parse_args().cards
    with scratch_project():
        print(json.dumps(measure(cards), indent=2))


if __name__ == "__main__":
    main()
