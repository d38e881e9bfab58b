"""Turn a finished session, or a ticket or post-mortem, into a few lasting drafts."""

import os
import time
from collections.abc import Sequence
from typing import NamedTuple

from terra_mem.errors import Refused
from terra_mem.learning import keep
from terra_mem.learning.agents import Agent
from terra_mem.learning.distilling import by_agent
from terra_mem.learning.distilling.document_rules import document_lessons
from terra_mem.learning.distilling.documents import read_document, tickets_in
from terra_mem.learning.distilling.instructions import chosen_skills
from terra_mem.learning.distilling.lessons import MAX_LESSONS, Lesson, finished
from terra_mem.learning.distilling.session_rules import session_lessons
from terra_mem.learning.distilling.storing import Origin, Verdict, drafting
from terra_mem.learning.distilling.transients import lasting
from terra_mem.learning.history.sessions import Session, events_of, mark_distilled
from terra_mem.recall.memory import Memory
from terra_mem.store.files import read_text, redacted


class Method(NamedTuple):
    agent: Agent | None = None  # None for the rules
    mode: str = "auto"
    skill: str = ""

    @property
    def actor(self) -> str:
        return f"{self.agent.name}/terra-mem" if self.agent else keep.MACHINE


class Distilled(NamedTuple):
    source: str
    skills: list[str]  # that an agent was, or would be, given
    verdicts: list[Verdict]


def distill_session(memory: Memory, session: Session, method: Method) -> Distilled:
    events = events_of(memory.project, session.id)
    record = by_agent.session_record(events)
    skills = chosen_skills(memory, record, method.mode, method.skill)
    lessons = session_lessons(memory.project, events)
    if method.agent and record:
        signatures = filter(None, (lesson.fields.get("signature") for lesson in lessons))
        leads = memory.index.by_key("source", session.id)
        leads += memory.index.by_key("signature", *signatures)
        lessons = by_agent.lessons_by(memory, method.agent, skills, record, leads)
    tags = tickets_in("\n".join(event.text[:2000] for event in events if event.kind == "prompt"))
    source = {"id": session.id, "resource": f"session:{session.host}/{session.id}"}
    with drafting(memory, Origin(source, method.actor, session.ended)) as drafts:
        verdicts = [drafts.place(lesson) for lesson in _finished(lessons, tags[:3])]
        mark_distilled(memory, session)
    return Distilled(session.id, [skill.name for skill in skills], verdicts)


def distill_file(memory: Memory, path: str, method: Method) -> Distilled:
    text = redacted(read_text(path, by_agent.MAX_RECORD_CHARS).replace("\xa0", " "))
    if not text.strip():
        raise Refused(f"{path} is empty")
    document = read_document(text)
    skills = chosen_skills(memory, text, method.mode, method.skill)
    # Outside the project a path would mean nothing to a teammate.
    name = memory.project.relative(os.path.realpath(path))
    name = os.path.basename(name) if os.path.isabs(name) else name
    if method.agent:
        leads = memory.index.by_key("source", name)
        lessons = by_agent.lessons_by(memory, method.agent, skills, lasting(text), leads)
    else:
        lessons = document_lessons(document)
    source = {"id": document.ticket or name, "resource": name}
    with drafting(memory, Origin(source, method.actor, time.time())) as drafts:
        verdicts = [drafts.place(lesson) for lesson in _finished(lessons, document.tags)]
    return Distilled(name, [skill.name for skill in skills], verdicts)


def _finished(lessons: Sequence[Lesson], tags: Sequence[str]) -> list[Lesson]:
    done = (finished(lesson, tags) for lesson in lessons[:MAX_LESSONS])
    return [lesson for lesson in done if lesson.title.strip()]
