"""`skill synthesize|list`."""

import os

import click

from terra_mem.cli.context import name_skipped, open_memory
from terra_mem.cli.output import json_option, print_json, print_table, say
from terra_mem.learning.agents import find_agent
from terra_mem.learning.growth import skills
from terra_mem.learning.growth.skill_files import sources_of
from terra_mem.learning.skill_catalogue import catalogue
from terra_mem.matching.words import one_line
from terra_mem.recall.memory import Memory
from terra_mem.store.project import require_project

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
    report_skill(
        memory, skills.synthesize(memory, wanted, name=name, force=force, author=author), as_json
    )


def report_skill(memory: Memory, skill: skills.Compiled, as_json: bool) -> None:
    if as_json:
        print_json(skill._asdict())
    else:
        say(
            f"wrote the skill {skill.name} ({', '.join(map(memory.project.relative, skill.paths))})"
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
    found, problems = catalogue(project, capability)
    name_skipped(project, problems)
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
