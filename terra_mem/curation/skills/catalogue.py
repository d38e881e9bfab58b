"""The Agent Skills that terra-mem ships, and those of the project."""

import os
from glob import escape, glob
from typing import NamedTuple

from terra_mem.errors import BadFile
from terra_mem.store import front_matter
from terra_mem.store.files import read_text
from terra_mem.store.project import TEAM_FOLDER, Project

DISTILLATION = "memory_distillation"
PROJECT_FOLDERS = (f"{TEAM_FOLDER}/skills", ".agents/skills", ".claude/skills")
MAX_SKILL_BYTES = 200_000
_SHIPPED = os.path.join(os.path.dirname(__file__), "shipped")


class Skill(NamedTuple):
    name: str
    description: str
    origin: str  # shipped or project
    path: str  # of its SKILL.md
    metadata: dict[str, str]
    instructions: str

    @property
    def capabilities(self) -> list[str]:
        named = self.metadata.get("capability") or self.metadata.get("capabilities", "")
        return [capability_name(word) for word in named.replace(",", " ").split()]


def capability_name(text: str) -> str:
    return text.strip().lower().replace("-", "_")


def load_skills(project: Project, capability: str = "") -> tuple[list[Skill], list[BadFile]]:
    """The shipped skills, then the project's. A copy in a second host's folder is left out."""
    folders = [(_SHIPPED, "shipped")]
    folders += [(os.path.join(project.root, name), "project") for name in PROJECT_FOLDERS]
    skills: dict[tuple[str, str], Skill] = {}
    problems = []
    for folder, origin in folders:
        for path in sorted(glob(os.path.join(escape(folder), "*", "SKILL.md"))):
            try:
                skill = read_skill(path, origin)
                skills.setdefault((origin, skill.name), skill)
            except BadFile as problem:
                problems.append(problem)
    wanted = capability_name(capability)
    return [s for s in skills.values() if not wanted or wanted in s.capabilities], problems


def read_skill(path: str, origin: str) -> Skill:
    header, body = front_matter.split(path, read_text(path, MAX_SKILL_BYTES))
    fields = {key.lower(): value for key, value in front_matter.load(path, header).items()}
    metadata = fields.get("metadata") or {}
    if not isinstance(metadata, dict):
        raise BadFile(path, front_matter.line_of(header, "metadata"), "metadata must be a mapping")
    texts = {
        str(key).lower(): ", ".join(map(str, value)) if isinstance(value, list) else str(value)
        for key, value in metadata.items()
    }
    name = str(fields.get("name") or os.path.basename(os.path.dirname(path)))
    description = " ".join(str(fields.get("description") or "").split())
    return Skill(name, description, origin, path, texts, body.strip())
