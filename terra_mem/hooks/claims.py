"""Let one hook line handle each event, when a host runs several of ours.

A project's lines, the user's and the plugin's can all be installed, and which of them a host runs
depends on its folder, its trust and its approvals. So nothing is predicted: the first line to hear
of an event claims it, and the others find the claim.
"""

from contextlib import suppress

from terra_mem.errors import Refused
from terra_mem.hosts.base import CHECK_TIMEOUT_SECONDS
from terra_mem.hosts.installed import CLAIMS_SUFFIX
from terra_mem.store.events import Event
from terra_mem.store.files import LogHasGrown, append_lines, read_whole_lines, size_of
from terra_mem.store.project import Project, checksum, safe_name

_SEARCHED_BYTES = 64_000
_KINDS_WITH_OPTIONAL_TEXT = ("stopping", "compacted")  # some lines are not sent it


def claim_event(project: Project, event: Event, line: str) -> bool:
    """Whether this line is to handle the event. Where nothing can be written, every line does."""
    path = project.folder("local", "marks", safe_name(event.session) + CLAIMS_SUFFIX)
    key = _event_key(event)
    with suppress(OSError, Refused):
        while True:
            size = size_of(path)
            recent = read_whole_lines(path, max(size - _SEARCHED_BYTES, 0))[0]
            claimed_at = _claim_of_another(recent.decode(errors="replace"), key, line, event.at)
            with suppress(LogHasGrown):
                append_lines(path, f"{key} {claimed_at or event.at} {line}\n", only_at=size)
                return claimed_at is None
    return True


def _claim_of_another(log: str, key: str, line: str, now: float) -> float | None:
    """When such an event was claimed, if this line has not heard of that one yet."""
    heard_by: dict[float, set[str]] = {}
    for rest in log.split(f"{key} ")[1:]:
        at, _, hearer = rest.partition("\n")[0].partition(" ")
        with suppress(ValueError):  # torn by a killed writer
            heard_by.setdefault(float(at), set()).add(hearer)
    # A host that runs its hooks in turn starts the second when the first one's check has ended.
    is_recent = (at for at in heard_by if abs(now - at) < CHECK_TIMEOUT_SECONDS)
    return next((at for at in is_recent if line not in heard_by[at]), None)


def _event_key(event: Event) -> str:
    """The same for every line that reports the event, in whichever of a host's formats."""
    parts = [event.host, event.kind, event.agent, event.call_id]
    if event.kind not in _KINDS_WITH_OPTIONAL_TEXT:
        parts.append(event.text)
    if not event.call_id:  # two edits of one file may be under way together
        parts += [change.after for change in event.changes]
    return checksum("\0".join(parts))
