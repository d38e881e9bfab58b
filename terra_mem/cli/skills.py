"""`skill synthesize|list`."""

import os

import click

from terra_mem.cli.context import open_memory, warn_skipped_files
from terra_mem.cli.output import json_option, print_json, print_line, print_note, print_table
from terra_mem.curation.agents import find_agent
from terra_mem.curation.skills import synthesis
from terra_mem.curation.skills.catalogue import load_skills
from terra_mem.curation.skills.skill_files import ignoring_rule, sources_of
from terra_mem.memory.memory import Memory
from terra_mem.store.project import require_project
from terra_mem.text.words import one_line

force_option = click.option(
    "--force", is_flag=True, help="Make a skill even of an unproven procedure."
)


@click.command()
@click.argument("wanted", nargs=-1, required=True, metavar="ID|NAME...")
@click.option("--name", default="", help="The skill's name; by default the first procedure's.")
@click.option(
    "--agent", help="An agent marked `skiller = true` in your config, to write the prose."
)
@force_option
@json_option
def synthesize(
    wanted: tuple[str, ...], name: str, agent: str | None, force: bool, as_json: bool
) -> None:
    """Compile cards and procedures into a skill, where every host looks for one.

    \b
    Example:
      terra-mem skill synthesize deploy-staging k3x9
    """
    memory = open_memory()
    author = find_agent(memory, agent) if agent else None
    print_skill_written(
        memory,
        synthesis.synthesize_skill(memory, wanted, name=name, force=force, author=author),
        as_json,
    )


def print_skill_written(memory: Memory, skill: synthesis.CompiledSkill, as_json: bool) -> None:
    if as_json:
        print_json(skill._asdict())
    else:
        print_line(
            f"wrote the skill {skill.name} ({', '.join(map(memory.project.relative, skill.paths))})"
        )
    note_if_ignored(memory, skill)


def note_if_ignored(memory: Memory, skill: synthesis.CompiledSkill) -> None:
    for folder in skill.paths:
        if rule := ignoring_rule(memory.project, folder):
            place = memory.project.relative(folder)
            print_note(
                f"git ignores {place} ({rule}), so teammates will not get it;"
                f" `git add -f {place}` shares it."
            )


@click.command()
@click.option("--capability", default="", help="Only the skills that declare this capability.")
@json_option
def list_skills(capability: str, as_json: bool) -> None:
    """List the skills that terra-mem ships, and the project's.

    \b
    Example:
      terra-mem skill list --capability memory_distillation
    """
    project = require_project(os.getcwd())
    found, problems = load_skills(project, capability)
    warn_skipped_files(project, problems)
    if as_json:
        print_json(
            [
                {
                    key: getattr(skill, key)
                    for key in ("name", "description", "origin", "path", "capabilities")
                }
                | {"sources": [source.name for source in sources_of(skill)]}
                for skill in found
            ]
        )
    else:
        print_table(
            ("skill", "from", "for"),
            [(s.name, s.origin, one_line(s.description, 120)) for s in found],
        )
