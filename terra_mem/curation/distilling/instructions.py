"""Choose the skills that tell an agent how to distil a text."""

import re
from collections.abc import Sequence

from terra_mem.curation.skills.catalogue import DISTILLATION, Skill, load_skills
from terra_mem.errors import Refused
from terra_mem.memory.memory import Memory

MODES = ("auto", "general-only", "specialty")
MIN_CUES = 2  # different ones, before `auto` believes that a text is of a specialty
_ALWAYS = ("core", "general")


def choose_skills(memory: Memory, text: str, mode: str, name: str = "") -> list[Skill]:
    """`core`, `general`, and at most one specialty."""
    skills, problems = load_skills(memory.project, DISTILLATION)
    withheld = [skill.name for skill in skills if skill.origin == "project" and not memory.trusted]
    usable = {
        skill.name: skill
        for skill in skills  # the project's come later, and replace any shipped one but `core`
        if skill.origin == "shipped" or (memory.trusted and skill.name != "core")
    }
    always = [usable.pop(each) for each in _ALWAYS]
    if mode == "general-only":
        return always
    if mode == "auto":
        return always + _best_specialty(list(usable.values()), text)
    if found := _find_by_name(usable, name):
        return [*always, found]
    if name in withheld:
        raise Refused(f"the skill {name!r} came with this clone; run `terra-mem trust` to use it")
    unread = "".join(f"; skipped {problem}" for problem in problems[:3])
    raise Refused(f"no specialty is named {name!r}; choose from {', '.join(usable)}{unread}")


def _find_by_name(skills: dict[str, Skill], name: str) -> Skill | None:
    wanted = re.sub(r"[\s_]+", "-", name.strip().lower())
    found = [skill for skill in skills.values() if skill.name.lower() == wanted] or [
        skill for skill in skills.values() if f"-{wanted}" in f"-{skill.name.lower()}"
    ]
    return found[0] if len(found) == 1 else None


def _best_specialty(skills: Sequence[Skill], text: str) -> list[Skill]:
    words = f" {_normalise(text)} "

    def fit(skill: Skill) -> tuple[int, bool]:
        found = sum(f" {cue} " in words or f" {cue}s " in words for cue in _cues(skill))
        return found, skill.origin == "project"

    best = max(skills, key=fit, default=None)
    return [best] if best and fit(best)[0] >= min(MIN_CUES, len(_cues(best)) or 1) else []


def _cues(skill: Skill) -> set[str]:
    """The phrases under `cues`, or failing those the longer words of its name and description."""
    named = skill.metadata.get("cues", "").split(",")
    phrases = set(map(_normalise, named)) - {""}
    return phrases or set(re.findall(r"[^\W_]{6,}", f"{skill.name} {skill.description}".lower()))


def _normalise(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.lower()))
