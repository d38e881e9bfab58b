"""One push or pull: from which memory to which, and what was chosen."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from terra_mem.memory.memory import Memory
from terra_mem.store.cards import Card
from terra_mem.store.files import Json
from terra_mem.store.procedures import Procedure
from terra_mem.team.remote.deletions import Deletions
from terra_mem.team.remote.lineage import ItemVersion, compare_versions
from terra_mem.team.transfer import TransferItem

REMOTE_ORIGIN_PREFIX = "remote "  # how the `origin` of what was pulled begins


class TransferSelection(NamedTuple):
    ids: Sequence[str] = ()
    tags: Sequence[str] = ()
    type: str = ""
    procedures: Sequence[str] = ()
    overwrite: bool = False

    @property
    def everything(self) -> bool:
        return not (self.ids or self.tags or self.type or self.procedures)

    def covers(self, tags: Sequence[str], kind: str = "") -> bool:
        """Whether the filters choose something that is not named."""
        wanted = {tag.casefold() for tag in self.tags}
        tagged = not wanted or not wanted.isdisjoint(tag.casefold() for tag in tags)
        return bool(self.tags or self.type) and tagged and self.type in ("", kind)


@dataclass
class Transfer:
    name: str  # of the remote
    source: Memory
    target: Memory
    pushing: bool
    selection: TransferSelection
    pushed: Json  # see `registry.read_pushed`
    notes: Json = field(default_factory=dict)  # changes to that, once this has succeeded

    @property
    def origin(self) -> str | None:
        return None if self.pushing else REMOTE_ORIGIN_PREFIX + self.name

    def includes_by_default(self, origin: object) -> bool:
        """What one remote gave is not passed on to another unasked."""
        relayed = self.pushing and str(origin).startswith(REMOTE_ORIGIN_PREFIX)
        return self.selection.everything and not relayed

    def stays_deleted(self, item: Card | Procedure, *, named: bool) -> bool:
        """For what the target lacks. A pull brings back what was deleted only if it is named."""
        return not (self.pushing or named) and self.deletions.has(item)

    @cached_property
    def deletions(self) -> Deletions:
        return Deletions(self.target.project)

    def decide(self, key: str, source: ItemVersion, target: ItemVersion) -> str:
        """`same`, `send`, `keep` (the target's is the later) or `conflict`."""
        here, there = (source, target) if self.pushing else (target, source)
        found = compare_versions(here, there, self.pushed.get(key, ()))
        if found != "same" and self.selection.overwrite:
            return "send"
        if found in ("ahead", "behind"):
            return "send" if (found == "ahead") == self.pushing else "keep"
        return found

    def record_synced(self, key: str, source: str, target: str) -> None:
        self.notes[key] = [source, target] if self.pushing else None

    def unsynced_item(self, item: TransferItem, decision: str, naming: str) -> TransferItem:
        if decision == "keep":
            later = "the remote's is later; pull it" if self.pushing else "yours is later; push it"
            return item._replace(outcome="unchanged", reason=later)
        ways = " or ".join(
            f"`terra-mem remote {way} {self.name} {naming} --overwrite`" for way in ("push", "pull")
        )
        return item._replace(
            outcome="conflict", reason=f"the two copies differ; choose with {ways}"
        )
