"""Fit the weights that find a lasting rule in a prompt, its subtype and its two sides.

    pip install -e '.[fit]'
    python benchmarks/fit_corrections.py [TABLE...]   # lasting, tone, subtype, avoid, prefer

Each table prices a choice among candidates, of which several may be right, and is fitted by
conditional logistic regression. `correction_accuracy.py` measures the result.
"""

import json
import sys
from collections import Counter
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_matrix

from terra_mem.rules.classifier.correction import opening_text, subtype_features
from terra_mem.rules.classifier.detect import find_passages
from terra_mem.rules.classifier.features import prompt_features
from terra_mem.rules.classifier.phrases import candidate_phrases
from terra_mem.rules.classifier.sentences import parse_prompt
from terra_mem.rules.classifier.weights import weights_path
from terra_mem.text.human_text import extract_human_text

DATA = Path(__file__).resolve().parent.parent / "tests" / "data" / "corrections"
EVERYDAY_WEIGHT = 3  # real prompts are like these, and are far more often no rule
NOTHING = {}  # the candidate that is always there, at a price of 0
# Rarer and lighter features would triple the tables, which a hook must read, and change little.
FEWEST_CASES, SMALLEST_WEIGHT = 6, 0.4  # the latter is divided by the pull


def read(name, weight_of_others=1):
    cases = map(json.loads, (DATA / name).read_bytes().splitlines())
    return [(case, 1 if case["correction"] else weight_of_others) for case in cases]


def lasting(case):
    passages = list(find_passages(parse_prompt(extract_human_text(case["text"]))))
    rule = case.get("rule", case["text"]) if case["correction"] else ""
    words = set(rule.split())
    right = [
        len(words & set(p.text.split())) * 2 > min(len(words), len(p.text.split()))
        for p in passages
    ]
    if passages and any(right) == case["correction"]:
        yield [
            (NOTHING, not rule),
            *((p.features, ok) for p, ok in zip(passages, right, strict=True)),
        ]


def tone(case):
    if sentences := parse_prompt(extract_human_text(case["text"])).sentences:
        yield [(NOTHING, not case["correction"]), (prompt_features(sentences), case["correction"])]


def subtype(case):
    if "type" in case:
        said = opening_text(case.get("rule", case["text"]))
        yield [
            (features, name == case["type"]) for name, features in subtype_features(said).items()
        ]


def side(key):
    def choices(case):
        """One for each phrase of the label, from which its other phrases are left out."""
        if not case["correction"]:
            return
        named = case.get(key, [])
        named = [named] if isinstance(named, str) else named
        phrases = list(candidate_phrases(opening_text(case.get("rule", case["text"]))))
        for name in named or [None]:
            offered = [
                (p.features, p.text == name)
                for p in phrases
                if p.text == name or p.text not in named
            ]
            if name is None or any(is_right for _, is_right in offered):
                yield [(NOTHING, name is None), *offered]

    return choices


# For each table: the choices that a case holds, and how hard its weights are pulled towards 0.
TABLES = {
    "lasting": (lasting, 10),
    "tone": (tone, 4),
    "subtype": (subtype, 4),
    "avoid": (side("avoid"), 3),
    "prefer": (side("prefer"), 3),
}


def as_matrix(choices):
    """A row for each candidate, and the features that its columns stand for."""
    columns, sizes, starts, numbers, cases = [], [], [0], {}, Counter()
    right, choice_of, counts = [], [], []
    for place, (choice, count) in enumerate(choices):
        counts.append(count)
        cases.update({name for features, _ in choice for name in features})
        for features, is_right in choice:
            columns += [numbers.setdefault(name, len(numbers)) for name in features]
            sizes += features.values()
            starts.append(len(columns))
            right.append(is_right)
            choice_of.append(place)
    names = sorted(name for name in numbers if cases[name] >= FEWEST_CASES)
    matrix = csr_matrix((sizes, columns, starts), dtype=float)[:, [numbers[name] for name in names]]
    return matrix, names, np.array(right), np.array(choice_of), np.array(counts)


def fit(choices, pull):
    matrix, names, right, choice_of, counts = as_matrix(choices)

    def loss(weights):
        odds = np.exp(matrix @ weights)
        of_all, of_right = np.bincount(choice_of, odds), np.bincount(choice_of, odds * right)
        errors = odds / of_all[choice_of] - odds * right / of_right[choice_of]
        slope = matrix.T @ (errors * counts[choice_of]) + pull * weights
        return counts @ np.log(of_all / of_right) + pull * weights @ weights / 2, slope

    found = minimize(
        loss, np.zeros(len(names)), jac=True, method="L-BFGS-B", options={"maxiter": 200}
    )
    return {n: w for n, w in zip(names, found.x, strict=True) if abs(w) * pull >= SMALLEST_WEIGHT}


def main():
    cases = read("fitted.jsonl") + read("fitted-everyday.jsonl", EVERYDAY_WEIGHT)
    for table in sys.argv[1:] or TABLES:
        choices_in, pull = TABLES[table]
        weights = fit(((c, weight) for case, weight in cases for c in choices_in(case)), pull)
        lines = (f"{name}\t{weight:.2f}\n" for name, weight in weights.items())
        Path(weights_path(table)).write_text("".join(lines), encoding="utf-8")
        print(f"{table}: {len(weights):,} weights")


if __name__ == "__main__":
    main()
