"""Counts from a tool that keeps no history of runs, as runs."""

from terra_mem.procedures.health import WINDOW
from terra_mem.store import runs
from terra_mem.store.procedures import Procedure
from terra_mem.store.project import Project
from terra_mem.store.trust import content_hash


def import_counts(
    project: Project, procedure: Procedure, successes: int, failures: int, at: float
) -> int:
    """Publish runs that give the same score, ending at `at`. The same counts again add none."""
    total = successes + failures
    if min(successes, failures) < 0 or not total:
        return 0
    kept = min(total, WINDOW)
    good = (2 * successes * kept + total) // (2 * total)
    # Their order is unknown, so the failures are spread evenly.
    outcomes = [
        "success" if (n + 1) * good // kept > n * good // kept else "failed" for n in range(kept)
    ]
    batch = content_hash(f"{procedure.id} {procedure.version} {successes} {failures}")[:12]
    first = max(at, 1) - kept / 1000
    made = [
        runs.new_run(procedure, outcome, "import", id=f"{batch}-{n:02}", at=first + n / 1000)
        for n, outcome in enumerate([runs.RESET, *outcomes])
    ]
    return runs.add_published(runs.published_folder(project, procedure.name), made)[1]
