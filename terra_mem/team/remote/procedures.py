"""Carry procedures and their runs from one memory to another. None arrives approved."""

import time
from collections.abc import Iterator

from terra_mem.errors import Refused
from terra_mem.procedures import library
from terra_mem.procedures.health import health_of
from terra_mem.store import runs
from terra_mem.store.procedures import Procedure
from terra_mem.team.remote.lineage import Copy, digest_of, succeeding
from terra_mem.team.remote.route import Route
from terra_mem.team.transfer import Item, reason_to_skip

CLOCK_SLACK_SECONDS = 3600  # a run dated later would stay among the most recent for good


def carry_procedures(route: Route) -> Iterator[Item]:
    named = {library.find(route.source.project, name).name for name in route.choice.procedures}
    others = library.load(route.target.project)[0]
    for procedure in library.load(route.source.project)[0]:
        other = _counterpart(procedure, others)
        origin = None if other else procedure.extra.get("origin")
        if (
            procedure.name in named
            or route.choice.covers(procedure.tags)
            or route.by_default(origin)
        ):
            item = Item("procedure", "", procedure.name, procedure.title)
            try:
                yield from _carry(route, procedure, other, item)
            except Refused as error:
                yield item._replace(outcome="skipped", reason=reason_to_skip(error))


def _counterpart(procedure: Procedure, others: list[Procedure]) -> Procedure | None:
    """The same procedure, else one with the same steps, else one that has its name."""
    candidates = (
        *(other for other in others if other.id and other.id == procedure.id),
        *(other for other in others if other.version == procedure.version and other.steps),
        *(other for other in others if other.name.casefold() == procedure.name.casefold()),
    )
    return next(iter(candidates), None)


def _carry(route: Route, new: Procedure, old: Procedure | None, item: Item) -> Iterator[Item]:
    key = f"procedure/{new.name if route.pushing or not old else old.name}"
    if old is None:
        decision = "send"
    elif old.id != new.id and old.version == new.version:
        decision, item = "same", item._replace(reason=f"it has the steps of {old.name}")
    else:
        decision = route.decide(key, _copy(new), _copy(old))
    if decision == "send":
        item = item._replace(outcome="updated" if old else "created")
        old, notes = _write(route, new, old)
        item = item._replace(reason="; ".join(notes))
    elif decision == "same":
        item = item._replace(outcome="unchanged")
    else:
        yield route.unsettled(item, decision, f"--procedure {new.name}")
        return
    assert old is not None
    if route.pushing or decision == "send":
        route.settled(key, _copy(new).digest, _copy(old).digest)
    yield item
    if count := _carry_runs(route, new, old):
        yield Item("run file", "created", old.name, reason=f"{count} new")


def _write(route: Route, new: Procedure, old: Procedure | None) -> library.Saved:
    health = health_of(route.source.project, new)
    if health.status != "healthy" or not health.enabled:
        raise Refused(f"only a healthy procedure is shared, and this is {health}")
    origin = old.extra.get("origin") if old else route.origin
    extra = {**new.extra, "origin": origin, "revisions": succeeding(old and _copy(old), _copy(new))}
    copy = new._replace(extra={key: value for key, value in extra.items() if value is not None})
    if old is None:
        return library.create(route.target, copy, approved=False)
    copy = copy._replace(id=old.id, enabled=old.enabled)
    return library.change(route.target, old.name, lambda _: copy, foreign=True)


def _carry_runs(route: Route, new: Procedure, old: Procedure) -> int:
    """Failures travel too. Commits, files and output mean nothing in another project, and stay."""
    known = {run.id for run in runs.read_runs(route.target.project, old)}
    latest = time.time() + CLOCK_SLACK_SECONDS
    bare = [
        runs.Run(
            run.id, run.at, run.outcome, run.version, old.id, run.source, run.seconds, run.step
        )
        for run in runs.read_runs(route.source.project, new)
        if run.id not in known and run.version == old.version and run.at < latest
    ]
    return runs.add_published(runs.published_folder(route.target.project, old.name), bare)[1]


def _copy(procedure: Procedure) -> Copy:
    listed = procedure.extra.get("revisions")
    revisions = [str(digest) for digest in listed] if isinstance(listed, list) else []
    return Copy(digest_of(procedure.content), revisions)
