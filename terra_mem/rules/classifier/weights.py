"""The fitted weights, a table for each decision. `training/fit.py` writes them."""

import os
from collections.abc import Mapping
from functools import cache

Features = Mapping[str, float]


def weights_path(table: str) -> str:
    return os.path.join(os.path.dirname(__file__), "tables", f"{table}.tsv")


def score_features(table: str, features: Features) -> float:
    """The weighted sum of the features, in log-odds."""
    weights = _load_weights(table)
    return sum(float(weights[name]) * size for name, size in features.items() if name in weights)


@cache
def _load_weights(table: str) -> dict[str, str]:
    """The weights by feature, as text: a prompt needs few, and converting all is slow."""
    with open(weights_path(table), encoding="utf-8") as file:
        file.readline()  # the header
        fields = file.read().replace("\t", "\n").split("\n")
    return dict(zip(fields[::2], fields[1::2], strict=False))
