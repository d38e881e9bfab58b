"""Measure how often recall finds the right session of LoCoMo, one card a session.

    python benchmarks/recall_locomo.py locomo10.json [--model FOLDER]

The data set is by Maharana and others, at github.com/snap-research/locomo. Each conversation is a
project, and a question is answered by any session that its evidence names.
"""

import argparse
import json
import math
import os
import re
import tempfile
from pathlib import Path

from terra_mem.memory import semantic
from terra_mem.memory.index import CardFilter
from terra_mem.memory.memory import Memory
from terra_mem.memory.searcher import Searcher
from terra_mem.store.project import project_at


def remembered(root, conversation):
    cards = root / ".memory" / "learnings"
    cards.mkdir(parents=True)
    for key, turns in conversation.items():
        if re.fullmatch(r"session_\d+", key):
            title = json.dumps(f"{key}, {conversation.get(f'{key}_date_time', '')}")
            body = "\n\n".join(f"{turn['speaker']}: {turn['text']}" for turn in turns)
            (cards / f"{key}.md").write_text(
                f"---\ntype: reference_doc\ntitle: {title}\n---\n{body}\n"
            )
    return Memory(project_at(str(root))).refresh()


def ranks(memory, questions):
    """The rank of each question's first right session; infinite beyond the fifth."""
    searcher = Searcher()
    if neighbours := searcher.load_vector_index():
        neighbours.catch_up(memory, math.inf)
    for question in questions:
        numbers = re.findall(r"D:?(\d+)", " ".join(question.get("evidence", ())))
        if right := {f"session_{int(number)}" for number in numbers}:
            hits = searcher.find(memory, question["question"], 5, CardFilter()).hits
            yield next((n for n, hit in enumerate(hits, 1) if hit.card.id in right), math.inf)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", help="also search by meaning, with this model or folder")
    options = parser.parse_args()
    found = []
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(TERRA_MEM_HOME=f"{folder}/global", XDG_STATE_HOME=f"{folder}/state")
        if options.model:
            semantic.turn_on(options.model)
        for number, sample in enumerate(json.loads(options.data.read_bytes())):
            found += ranks(
                remembered(Path(folder, str(number)), sample["conversation"]), sample["qa"]
            )
    shares = {f"top_{n}": round(100 * sum(r <= n for r in found) / len(found), 1) for n in (1, 5)}
    print(json.dumps({"questions": len(found), **shares}))


if __name__ == "__main__":
    main()
