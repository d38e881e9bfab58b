"""What the benchmarks share: a scratch project, and invented cards to fill it."""

import itertools
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, contextmanager
from pathlib import Path

PROGRAM = str(Path(sys.executable).with_name("terra-mem"))
VOCABULARY = 20_000


class Words:
    """They follow Zipf's law, so that a query's words are in thousands of cards."""

    def __init__(self):
        self._random = random.Random(0)
        syllables = ["".join(pair) for pair in itertools.product("bdfgklmnprstvz", "aeiou")]
        self._all = ["".join(self._random.choices(syllables, k=3)) for _ in range(VOCABULARY)]
        self._weights = list(itertools.accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))

    def take(self, count):
        return " ".join(self._random.choices(self._all, cum_weights=self._weights, k=count))


@contextmanager
def scratch_project():
    """An initialised project as the working directory, under a home of its own."""
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(HOME=home, TERRA_MEM_HOME=f"{home}/global")
        seconds("git", "init", f"{home}/shop")
        with chdir(f"{home}/shop"):
            seconds(PROGRAM, "init")
            yield


def write_cards(count, words):
    for number in range(count):
        text = f"---\ntype: reference_doc\ntitle: {words.take(6)}\n---\n{words.take(80)}\n"
        Path(f".memory/learnings/note-{number}.md").write_text(text)


def seconds(*argv, stdin=""):
    began = time.perf_counter()
    subprocess.run(argv, input=stdin, text=True, check=True, capture_output=True)
    return time.perf_counter() - began


def times_python(*argv, stdin=""):
    """A process's time as a multiple of an empty Python's, taken in turn so that load cancels."""
    return seconds(*argv, stdin=stdin) / seconds(sys.executable, "-c", "pass")


def percentiles(name, milliseconds):
    return {
        f"{name}_p50_ms": round(statistics.median(milliseconds), 1),
        f"{name}_p95_ms": round(statistics.quantiles(milliseconds, n=20)[-1], 1),
    }
