"""How often a card's fix worked in other clones: files that are added and never changed.

Each record holds a running total, so the largest for a clone and agent is the one that counts,
and a record that arrives twice, or by two ways, is counted once.
"""

import os
from collections.abc import Mapping

from terra_mem.errors import BadFile, Refused
from terra_mem.store.cards import new_id
from terra_mem.store.files import read_records, read_text, write_records
from terra_mem.store.json_lines import (
    numbered_lines,
    parse_json_line,
)
from terra_mem.store.project import Project, safe_name
from terra_mem.store.stamps import stamps_in

FOLDER = "evidence"
MAX_TIMES = 1_000_000
MAX_NAME_CHARS = 64

Counts = Mapping[tuple[str, str], int]  # by clone and agent


def card_folder(team: str, card_id: str) -> str:
    return os.path.join(team, FOLDER, safe_name(card_id))


def read_counts(folder: str) -> tuple[Counts, list[BadFile]]:
    counts: dict[tuple[str, str], int] = {}
    problems = []
    for name in sorted(stamps_in(folder, ".jsonl")[0]):
        path = os.path.join(folder, name)
        try:
            # Without `jsonlines`: the briefing and `recall` rank by these, and cannot wait for it.
            for number, line in numbered_lines(read_text(path)).items():
                clone_agent, times = _parse_count(line, path, number)
                counts[clone_agent] = max(counts.get(clone_agent, 0), times)
        except BadFile as problem:
            problems.append(problem)
    return counts, problems


def add_counts(folder: str, counts: Counts) -> bool:
    """Put what a folder does not know yet in one new file. False when that is nothing."""
    known = read_counts(folder)[0]
    news = [
        {"clone": clone, "agent": agent, "worked": times}
        for (clone, agent), times in sorted(counts.items())
        if times > known.get((clone, agent), 0)
    ]
    if news:
        write_records(os.path.join(folder, f"{new_id()}{new_id()}.jsonl"), news)
    return bool(news)


def find_problems(project: Project) -> list[BadFile]:
    return read_counts(project.folder("team", FOLDER))[1]


def clone_name(project: Project) -> str:
    """Random, so that it says nothing of the person or the machine. Empty before the first push."""
    records = read_records(_name_path(project))[0]
    return str(records[0].get("clone", "")) if records else ""


def ensure_clone_name(project: Project) -> str:
    if not clone_name(project):
        write_records(_name_path(project), [{"clone": new_id() + new_id()}])
    return clone_name(project)


def _name_path(project: Project) -> str:
    return project.folder("local", "clone.jsonl")


def _parse_count(text: str, path: str, line: int) -> tuple[tuple[str, str], int]:
    try:
        record = parse_json_line(text)
    except Refused as error:
        raise BadFile(path, line, str(error)) from None
    clone, agent, times = record.get("clone"), record.get("agent", ""), record.get("worked")
    if not (isinstance(clone, str) and isinstance(agent, str) and clone):
        raise BadFile(path, line, 'evidence needs "clone" and "agent" as strings')
    if type(times) is not int or not 0 <= times <= MAX_TIMES:
        raise BadFile(path, line, f'"worked" must be a whole number up to {MAX_TIMES:,}')
    return (clone[:MAX_NAME_CHARS], agent[:MAX_NAME_CHARS]), times
