"""Agent Skills that we compiled: where hosts look for them, and what each was made from."""

import os
from typing import NamedTuple

from terra_mem.curation.skills.catalogue import Skill, load_skills, read_skill
from terra_mem.errors import BadFile, Refused
from terra_mem.store import front_matter
from terra_mem.store.files import redacted, replace_file
from terra_mem.store.git import git
from terra_mem.store.project import Project
from terra_mem.text.words import strip_controls

SKILL_FOLDERS = (".claude/skills", ".agents/skills")  # between them, every host's
SOURCES_KEY = "terra-mem-sources"


class SkillSource(NamedTuple):
    kind: str  # procedure, card, or own-card for one that teammates do not have
    name: str
    digest: str


def sources_of(skill: Skill) -> list[SkillSource]:
    sources = []
    for entry in filter(None, skill.metadata.get(SOURCES_KEY, "").split(", ")):
        kind, _, rest = entry.partition(":")
        name, _, digest = rest.rpartition("@")
        sources.append(SkillSource(kind, name, digest))
    return sources


def compiled_skills(project: Project) -> list[Skill]:
    return [skill for skill in load_skills(project)[0] if sources_of(skill)]


def write_skill(
    project: Project, name: str, description: str, sources: list[SkillSource], body: str
) -> list[str]:
    """Write a skill for every host, over an earlier form of it but never over another's."""
    folders = [os.path.join(project.root, folder, name) for folder in SKILL_FOLDERS]
    for folder in folders:
        if not os.path.realpath(folder).startswith(project.root + os.sep):
            raise Refused(f"a link leads {project.relative(folder)} outside the project")
        if _is_other_skill(os.path.join(folder, "SKILL.md"), sources):
            raise Refused(f"{project.relative(folder)} is another skill; choose a name with --name")
    description, body = (redacted(strip_controls(text)) for text in (description, body))
    # The reference validator takes `---` anywhere for the end of the front matter.
    summary = " ".join(description.split()).replace("---", "—")[:1024]
    metadata = {SOURCES_KEY: ", ".join(f"{s.kind}:{s.name}@{s.digest}" for s in sources)}
    fields = {"name": name, "description": summary, "metadata": metadata}
    text = front_matter.render(folders[0], "", fields, body)
    for folder in folders:
        replace_file(os.path.join(folder, "SKILL.md"), text)
    return folders


def ignoring_rule(project: Project, folder: str) -> str:
    """The rule by which git leaves this skill out of commits, as `file:line:pattern`, if any."""
    path = os.path.realpath(os.path.join(folder, "SKILL.md"))
    rule = git(project.root, "check-ignore", "--verbose", "--", path).stdout.partition("\t")[0]
    return "" if ":!" in rule else rule


def _is_other_skill(path: str, sources: list[SkillSource]) -> bool:
    try:
        earlier = {source.name for source in sources_of(read_skill(path, "project"))}
    except BadFile:
        return os.path.lexists(path)
    return earlier.isdisjoint(source.name for source in sources)
