"""Fit the weights that tell a lasting rule from other prompts, and measure them.

    python benchmarks/fit_corrections.py           # measure; change nothing
    python benchmarks/fit_corrections.py --write   # and rewrite weights.tsv

It is logistic regression in which a prompt scores as its best passage does.
"""

import json
import math
import random
import sys
from collections import Counter
from pathlib import Path

from terra_mem.matching.corrections.detect import ENOUGH, WEIGHTS_FILE, passages_in
from terra_mem.matching.human_text import human_text

DATA = Path(__file__).resolve().parent.parent / "tests" / "data" / "corrections"
EPOCHS, RATE, DECAY, FOLDS = 25, 0.05, 0.6, 5
SMALLEST_WEIGHT = 0.03


def read(name):
    cases = map(json.loads, (DATA / name).read_text(encoding="utf-8").splitlines())
    return [(list(passages_in(human_text(case["text"]))), case["correction"]) for case in cases]


def fit(prompts):
    prompts = [prompt for prompt in prompts if prompt[0]]
    seen = Counter(n for passages, _ in prompts for n in {n for p in passages for n in p.features})
    weights = {name: 0.0 for name, count in seen.items() if count > 1}
    order = random.Random(0)
    for epoch in range(EPOCHS):
        order.shuffle(prompts)
        rate = RATE / (1 + 0.3 * epoch)
        for passages, is_rule in prompts:
            best = max(passages, key=lambda passage: passage.odds(weights))
            error = is_rule - 1 / (1 + math.exp(-best.odds(weights)))
            for name, size in best.features.items():
                if name in weights:
                    weights[name] += rate * error * size
        for name in weights.keys() - {"bias"}:
            weights[name] *= 1 - DECAY * rate
    return {name: round(w, 2) for name, w in sorted(weights.items()) if abs(w) >= SMALLEST_WEIGHT}


def judge(prompts, weights):
    return Counter(
        (is_rule, any(passage.score(weights) >= ENOUGH for passage in passages))
        for passages, is_rule in prompts
    )


def report(name, counts):
    kept, missed = counts[True, True], counts[True, False]
    wrong, passed = counts[False, True], counts[False, False]
    print(f"{name}: kept {kept} of {kept + missed} rules, and {wrong} of {wrong + passed} others")


def main():
    prompts, crossed = read("fitted.jsonl"), Counter()
    for fold in range(FOLDS):
        rest = [prompt for at, prompt in enumerate(prompts) if at % FOLDS != fold]
        crossed += judge(prompts[fold::FOLDS], fit(rest))
    report("cross-validated", crossed)
    weights = fit(prompts)
    report("held out", judge(read("held-out.jsonl"), weights))
    if "--write" in sys.argv:
        lines = (f"{name}\t{weight:.2f}\n" for name, weight in weights.items())
        Path(WEIGHTS_FILE).write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
