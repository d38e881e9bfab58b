"""Measure how well corrections are found and read, on labelled prompts.

    python training/accuracy.py [FILE] [--show]

A line of the file has `text` and `correction` and, for a rule, `type`, `avoid` and `prefer`.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

from terra_mem.rules.classifier import find_corrections
from terra_mem.rules.command_names import leading_command
from terra_mem.text.human_text import extract_human_text

HELD_OUT = Path(__file__).resolve().parent / "data" / "held-out.jsonl"


def judge(case):
    """For each figure that the case counts in: whether it is a hit, and whether a hit is good."""
    kept = bool(find_corrections(extract_human_text(case["text"])))
    if not case["correction"]:
        yield "other prompts kept", kept, False
        return
    yield "rules kept", kept, True
    [rule] = find_corrections(case.get("rule", case["text"]), assume_rule=True)
    yield "subtype as labelled", rule.subtype == case.get("type"), True
    avoid = case.get("avoid", [])
    avoid = {phrase.lower() for phrase in ([avoid] if isinstance(avoid, str) else avoid)}
    paused = {phrase.lower() for phrase in rule.avoid if rule.subtype == "tool_preference"}
    for command in filter(leading_command, paused):
        yield "paused commands that the rule avoids", command in avoid, True
    for command in filter(leading_command, avoid if case.get("type") == "tool_preference" else ()):
        yield "avoided commands that are paused", command in paused, True
    if rule.prefer:
        named = case.get("prefer", "").lower()
        yield "`prefer` as labelled, where one is read", rule.prefer.lower() == named, True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, default=HELD_OUT)
    parser.add_argument("--show", action="store_true", help="print the misjudged prompts")
    args = parser.parse_args()
    hits, counts = Counter(), Counter()
    for case in map(json.loads, args.file.read_bytes().splitlines()):
        for figure, is_hit, is_good in judge(case):
            hits[figure] += is_hit
            counts[figure] += 1
            if args.show and is_hit != is_good:
                print(f"{figure}: {case['text']!r}")
    for figure in sorted(counts):
        print(f"{figure}: {hits[figure]} of {counts[figure]}")


if __name__ == "__main__":
    main()
