"""Read every procedure and its runs, for the cache that `catalogue` keeps."""

from terra_mem.procedures.health import health_of
from terra_mem.procedures.library import is_approved, load_all
from terra_mem.procedures.secret_handling import redacted_parts
from terra_mem.store.files import Json
from terra_mem.store.procedures import Procedure
from terra_mem.store.project import Project


def summarise_all(project: Project) -> list[Json]:
    """Each as the fields of a `ProcedureSummary`."""
    return [_summarise(project, procedure) for procedure in load_all(project)[0]]


def _summarise(project: Project, procedure: Procedure) -> Json:
    health = health_of(project, procedure)
    return {
        "name": procedure.name,
        "title": procedure.title,
        "status": health.status,
        "score": health.score,
        "successes": health.successes,
        "runs": health.runs,
        "enabled": health.enabled,
        "auto_disabled": health.auto_disabled,
        "ready": is_approved(project, procedure) and not redacted_parts(procedure),
        "needs": [name for name, default in procedure.params.items() if default is None],
    }
