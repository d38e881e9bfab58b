"""How far a destructive step is trusted, from the replays that really ran it in this clone."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence

from terra_mem.procedures.health import HEALTHY, current_runs, health_from_runs
from terra_mem.store.procedures import Procedure, ProcedureCommand
from terra_mem.store.runs import Run
from terra_mem.store.trust import content_hash

CONFIRM_AT = 3
UNASKED_AT = 10


def trust_key(part: ProcedureCommand, rules: Iterable[str], env: Mapping[str, str]) -> str:
    """A key that changes with the command, the values it reads and the rules it breaks."""
    values = {word: env[word] for word in re.findall(r"\w+", part.command) if word in env}
    exact = [part.number, part.stage, part.command, sorted(set(rules)), values]
    return content_hash(json.dumps(exact))[:16]


def trusted_run_count(procedure: Procedure, runs: Sequence[Run], key: str) -> int:
    """One for each success. A failure here costs a rung, and poor health holds it at the lowest."""
    successes = 0
    for run in current_runs(procedure, runs):
        if run.local and not run.succeeded:
            successes = CONFIRM_AT if successes >= UNASKED_AT else 0
        elif run.local and run.source == "replay" and key in run.allowed:
            successes += 1
    return (
        successes
        if health_from_runs(procedure, runs).score >= HEALTHY
        else min(successes, CONFIRM_AT - 1)
    )
