"""Guess which name was meant, for a "did you mean"."""

from collections.abc import Iterable


def closest_name(
    typed: str, names: Iterable[str], *, cutoff: int = 70, partial: bool = False
) -> str | None:
    """Return the name most like the typed one, if it scores `cutoff` out of 100.

    With `partial`, a piece of a long name counts as like it.
    """
    from rapidfuzz import fuzz, process

    scorer = fuzz.WRatio if partial else fuzz.ratio
    found = process.extractOne(typed[:200], list(names), scorer=scorer, score_cutoff=cutoff)
    return found[0] if found else None
