"""Carry procedures and their runs from one memory to another. None arrives approved."""

import time
from collections.abc import Iterator

from terra_mem.errors import Refused
from terra_mem.procedures import library
from terra_mem.procedures.health import health_of
from terra_mem.store import runs
from terra_mem.store.procedures import Procedure
from terra_mem.team.remote.lineage import ItemVersion, digest_of, merge_revisions
from terra_mem.team.remote.route import Transfer
from terra_mem.team.transfer import TransferItem, reason_to_skip

CLOCK_SLACK_SECONDS = 3600  # a run dated later would stay among the most recent for good


def transfer_procedures(transfer: Transfer) -> Iterator[TransferItem]:
    named = {
        library.find(transfer.source.project, name).name for name in transfer.selection.procedures
    }
    others = library.load_all(transfer.target.project)[0]
    for procedure in library.load_all(transfer.source.project)[0]:
        other = _counterpart(procedure, others)
        origin = None if other else procedure.extra.get("origin")
        if (
            procedure.name in named
            or transfer.selection.covers(procedure.tags)
            or transfer.includes_by_default(origin)
        ):
            item = TransferItem("procedure", "", procedure.name, procedure.title)
            if not other and transfer.stays_deleted(procedure, named=procedure.name in named):
                yield item._replace(outcome="left_out", reason="it was deleted in this project")
                continue
            try:
                yield from _transfer(transfer, procedure, other, item)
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


def _transfer(
    transfer: Transfer, new: Procedure, old: Procedure | None, item: TransferItem
) -> Iterator[TransferItem]:
    key = f"procedure/{new.name if transfer.pushing or not old else old.name}"
    if old is None:
        decision = "send"
    elif old.id != new.id and old.version == new.version:
        decision, item = "same", item._replace(reason=f"it has the steps of {old.name}")
    else:
        decision = transfer.decide(key, _version_of(new), _version_of(old))
    if decision == "send":
        item = item._replace(outcome="updated" if old else "created")
        old, notes = _write(transfer, new, old)
        item = item._replace(reason="; ".join(notes))
    elif decision == "same":
        item = item._replace(outcome="unchanged")
    else:
        yield transfer.unsynced_item(item, decision, f"--procedure {new.name}")
        return
    assert old is not None
    if transfer.pushing or decision == "send":
        transfer.record_synced(key, _version_of(new).digest, _version_of(old).digest)
    yield item
    if count := _transfer_runs(transfer, new, old):
        yield TransferItem("run file", "created", old.name, reason=f"{count} new")


def _write(transfer: Transfer, new: Procedure, old: Procedure | None) -> library.SavedProcedure:
    health = health_of(transfer.source.project, new)
    if health.status != "healthy" or not health.enabled:
        raise Refused(f"only a healthy procedure is shared, and this is {health}")
    origin = old.extra.get("origin") if old else transfer.origin
    extra = {
        **new.extra,
        "origin": origin,
        "revisions": merge_revisions(old and _version_of(old), _version_of(new)),
    }
    copy = new._replace(extra={key: value for key, value in extra.items() if value is not None})
    if old is None:
        saved = library.create(transfer.target, copy, approved=False)
        transfer.deletions.forget(new)
        return saved
    copy = copy._replace(id=old.id, enabled=old.enabled)
    return library.update(transfer.target, old.name, lambda _: copy, foreign=True)


def _transfer_runs(transfer: Transfer, new: Procedure, old: Procedure) -> int:
    """Failures travel too. Commits, files and output mean nothing in another project, and stay."""
    known = {run.id for run in runs.read_runs(transfer.target.project, old)}
    latest = time.time() + CLOCK_SLACK_SECONDS
    bare = [
        runs.Run(
            run.id, run.at, run.outcome, run.version, old.id, run.source, run.seconds, run.step
        )
        for run in runs.read_runs(transfer.source.project, new)
        if run.id not in known and run.version == old.version and run.at < latest
    ]
    return runs.add_published(runs.published_folder(transfer.target.project, old.name), bare)[1]


def _version_of(procedure: Procedure) -> ItemVersion:
    listed = procedure.extra.get("revisions")
    revisions = [str(digest) for digest in listed] if isinstance(listed, list) else []
    return ItemVersion(digest_of(procedure.content), revisions)
