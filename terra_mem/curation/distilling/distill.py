"""Turn a finished session, or a ticket or post-mortem, into a few lasting drafts."""

import os
import time
from collections.abc import Sequence
from typing import NamedTuple

from terra_mem.curation.agents import Agent
from terra_mem.curation.distilling import by_agent
from terra_mem.curation.distilling.document_rules import document_lessons
from terra_mem.curation.distilling.documents import find_ticket_ids, read_document
from terra_mem.curation.distilling.draft_writer import LessonOrigin, LessonResult, draft_transaction
from terra_mem.curation.distilling.instructions import choose_skills
from terra_mem.curation.distilling.lessons import MAX_LESSONS, Lesson, clean_lesson
from terra_mem.curation.distilling.session_rules import session_lessons
from terra_mem.curation.distilling.transients import strip_transients
from terra_mem.curation.history.sessions import SessionInfo, mark_distilled, read_events
from terra_mem.errors import Refused
from terra_mem.memory import card_writes
from terra_mem.memory.memory import Memory
from terra_mem.store.files import read_text, redacted


class DistillOptions(NamedTuple):
    agent: Agent | None = None  # None for the rules
    mode: str = "auto"
    skill: str = ""

    @property
    def actor(self) -> str:
        return f"{self.agent.name}/terra-mem" if self.agent else card_writes.MACHINE_AUTHOR


class DistillResult(NamedTuple):
    source: str
    skills: list[str]  # that an agent was, or would be, given
    verdicts: list[LessonResult]


def distill_session(memory: Memory, session: SessionInfo, method: DistillOptions) -> DistillResult:
    events = read_events(memory.project, session.id)
    record = by_agent.render_session(events)
    skills = choose_skills(memory, record, method.mode, method.skill)
    lessons = session_lessons(memory.project, events)
    if method.agent and record:
        signatures = filter(None, (lesson.fields.get("signature") for lesson in lessons))
        leads = memory.index.by_key("source", session.id)
        leads += memory.index.by_key("signature", *signatures)
        lessons = by_agent.ask_for_lessons(memory, method.agent, skills, record, leads)
    tags = find_ticket_ids(
        "\n".join(event.text[:2000] for event in events if event.kind == "prompt")
    )
    source = {"id": session.id, "resource": f"session:{session.host}/{session.id}"}
    with draft_transaction(memory, LessonOrigin(source, method.actor, session.ended)) as drafts:
        verdicts = [drafts.place(lesson) for lesson in _clean_lessons(lessons, tags[:3])]
        mark_distilled(memory, session)
    return DistillResult(session.id, [skill.name for skill in skills], verdicts)


def distill_file(memory: Memory, path: str, method: DistillOptions) -> DistillResult:
    text = redacted(read_text(path, by_agent.MAX_RECORD_CHARS).replace("\xa0", " "))
    if not text.strip():
        raise Refused(f"{path} is empty")
    document = read_document(text)
    skills = choose_skills(memory, text, method.mode, method.skill)
    # Outside the project a path would mean nothing to a teammate.
    name = memory.project.relative(os.path.realpath(path))
    name = os.path.basename(name) if os.path.isabs(name) else name
    if method.agent:
        leads = memory.index.by_key("source", name)
        lessons = by_agent.ask_for_lessons(
            memory, method.agent, skills, strip_transients(text), leads
        )
    else:
        lessons = document_lessons(document)
    source = {"id": document.ticket or name, "resource": name}
    with draft_transaction(memory, LessonOrigin(source, method.actor, time.time())) as drafts:
        verdicts = [drafts.place(lesson) for lesson in _clean_lessons(lessons, document.tags)]
    return DistillResult(name, [skill.name for skill in skills], verdicts)


def _clean_lessons(lessons: Sequence[Lesson], tags: Sequence[str]) -> list[Lesson]:
    done = (clean_lesson(lesson, tags) for lesson in lessons[:MAX_LESSONS])
    return [lesson for lesson in done if lesson.title.strip()]
