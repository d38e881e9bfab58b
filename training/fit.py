"""Fit the weights that find a lasting rule in a prompt, its subtype and its two sides.

Each table scores a choice among candidates, of which several may be right, and is fitted by
conditional logistic regression. README.md says how to run this.
"""

from collections import Counter
from pathlib import Path

import numpy as np
from choices import TABLES, read_cases, weights_header
from scipy.optimize import minimize
from scipy.sparse import csr_matrix

from terra_mem.rules.classifier.weights import weights_path

# Rarer and lighter features would triple the tables, which a hook must read, and change little.
FEWEST_CASES, SMALLEST_WEIGHT = 6, 0.4  # the latter is divided by the pull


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
    cases = read_cases()
    header = weights_header(cases)
    for table, (choices_in, pull) in TABLES.items():
        weights = fit(((c, weight) for case, weight in cases for c in choices_in(case)), pull)
        lines = (f"{name}\t{weight:.2f}\n" for name, weight in weights.items())
        Path(weights_path(table)).write_text(header + "".join(lines), encoding="utf-8")
        print(f"{table}: {len(weights):,} weights")


if __name__ == "__main__":
    main()
