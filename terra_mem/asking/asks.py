"""One ask: whether it may be put, how it reads, and how its answer finds it again."""

from typing import Literal, NamedTuple

from terra_mem.context import Context
from terra_mem.errors import Refused
from terra_mem.findings import Finding, advice
from terra_mem.memory import queries
from terra_mem.memory.memory import Memory
from terra_mem.store.cards import id_from
from terra_mem.store.events import AT_SHELL, BY_PERSON
from terra_mem.store.files import Json, append_records, read_records
from terra_mem.store.project import Project, checksum
from terra_mem.text.words import one_line

MAX_SESSIONS_A_SUBJECT = 2
MAX_ASKS_A_SESSION = 2  # about errors and requests

Sort = Literal["error", "request", "rule"]


class Ask(NamedTuple):
    id: str
    sort: Sort
    session: str
    host: str
    about: Json  # what its answer needs to know


def count_sessions(context: Context, subject: str) -> int:
    """Count this event towards a subject that has no card. In how many sessions has it come?"""
    index = context.memory.index
    # Read first: a server cannot answer an event that reads back what it wrote.
    is_counted = "met" in queries.last_evidence_in_session(index, subject, context.event.session)
    sessions = index.tally(subject, "met").sessions + (not is_counted)
    context.record_evidence(subject, "met")
    return sessions


def can_ask(context: Context) -> bool:
    """Whether an agent is there to read a question."""
    event = context.event
    return context.live and event.host != AT_SHELL and event.source != BY_PERSON


def put(context: Context, sort: Sort, subject: str, question: str, about: Json) -> list[Finding]:
    """The ask, unless a cap forbids it. `answers=ID` in the question gets its id."""
    memory, event, asked = context.memory, context.event, context.session.asked
    ask_id = id_from(bytes.fromhex(checksum(subject)))
    if not can_ask(context) or ask_id in asked:
        return []
    if sort != "rule" and not _is_within_caps(context, ask_id):
        return []
    try:
        ask = Ask(ask_id, sort, event.session, event.host, about)
        append_records(_path(memory.project), [ask._asdict()])
    except Refused:  # its answer could not be saved either
        return []
    asked.set(ask_id, sort)
    if sort != "rule":
        context.record_evidence(_evidence_subject(ask_id), "asked")
    # The question quotes errors and prompts, which can neither start a line nor pose as our tag.
    text = one_line(question, 1500).replace("[terra-mem", "(terra-mem")
    return [
        advice(f"[terra-mem ask {ask_id}] " + text.replace("answers=ID", f'answers="{ask_id}"'))
    ]


def find_ask(project: Project, ask_id: str) -> Ask:
    wanted = ask_id.strip("[] ").rpartition(" ")[2]
    for record in reversed(read_records(_path(project))[0]):
        if record.get("id") == wanted and record.keys() == set(Ask._fields):
            return Ask(**record)
    raise Refused(
        f"answers: no ask has the id {one_line(ask_id, 40)!r}; give the ID of an ask"
        " that a hook put to you, or leave `answers` out; nothing was saved"
    )


def record_answer(memory: Memory, ask: Ask, card_id: str) -> None:
    memory.record_evidence(_evidence_subject(ask.id), "answered", 0, ask.session, ask.host, card_id)


def _is_within_caps(context: Context, ask_id: str) -> bool:
    if sum(sort != "rule" for sort in context.session.asked.values()) >= MAX_ASKS_A_SESSION:
        return False
    subject = _evidence_subject(ask_id)
    known = context.memory.index.tallies(subject)[subject]
    if "answered" in known:
        return False
    return "asked" not in known or known["asked"].sessions < MAX_SESSIONS_A_SUBJECT


def _evidence_subject(ask_id: str) -> str:
    return f"ask:{ask_id}"


def _path(project: Project) -> str:
    return project.folder("local", "asks.jsonl")
