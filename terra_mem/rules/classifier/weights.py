"""The fitted weights, a table for each decision. `benchmarks/fit_corrections.py` writes them."""

import os
from collections.abc import Mapping
from functools import cache

Features = Mapping[str, float]


def weights_path(table: str) -> str:
    return os.path.join(os.path.dirname(__file__), "tables", f"{table}.tsv")


def score_features(table: str, features: Features) -> float:
    """Log-odds."""
    weights = _load_weights(table)
    return sum(float(weights[name]) * size for name, size in features.items() if name in weights)


@cache
def _load_weights(table: str) -> dict[str, str]:
    """As text: a prompt needs few of them, and a hook has no time to convert all."""
    with open(weights_path(table), encoding="utf-8") as file:
        fields = file.read().replace("\t", "\n").split("\n")
    return dict(zip(fields[::2], fields[1::2], strict=False))
