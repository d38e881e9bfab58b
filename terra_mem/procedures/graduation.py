"""How far a destructive step is trusted, from the replays that really ran it in this clone."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence

from terra_mem.procedures.health import HEALTHY, current_runs, judged
from terra_mem.store.procedures import Part, Procedure
from terra_mem.store.runs import Run
from terra_mem.store.trust import content_hash

CONFIRM_AT = 3
UNASKED_AT = 10


def exact_step(part: Part, rules: Iterable[str], env: Mapping[str, str]) -> str:
    """A key that changes with the command, the values it reads and the rules it breaks."""
    values = {word: env[word] for word in re.findall(r"\w+", part.command) if word in env}
    exact = [part.number, part.stage, part.command, sorted(set(rules)), values]
    return content_hash(json.dumps(exact))[:16]


def confidence(procedure: Procedure, runs: Sequence[Run], key: str) -> int:
    """One for each success. A failure here costs a rung, and poor health holds it at the lowest."""
    wins = 0
    for run in current_runs(procedure, runs):
        if run.local and not run.succeeded:
            wins = CONFIRM_AT if wins >= UNASKED_AT else 0
        elif run.local and run.source == "replay" and key in run.allowed:
            wins += 1
    return wins if judged(procedure, runs).score >= HEALTHY else min(wins, CONFIRM_AT - 1)
