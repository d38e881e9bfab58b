"""`kg list|match|add`."""

import click

from terra_mem.cli.context import open_memory
from terra_mem.cli.output import (
    json_option,
    print_json,
    print_line,
    print_note,
    print_table,
    text_or_stdin,
)
from terra_mem.rules.effects import describe_pauses
from terra_mem.store.concepts import add_concept
from terra_mem.store.files import Json
from terra_mem.text.thesaurus import Concept


@click.command()
@json_option
def list_concepts(as_json: bool) -> None:
    """List the project's concepts, then the starter vocabulary.

    \b
    Example:
      terra-mem kg list
    """
    concepts = sorted(
        open_memory().thesaurus.concepts, key=lambda c: (c.origin != "team", c.name.lower())
    )
    if as_json:
        print_json([_as_json(concept) for concept in concepts])
    else:
        rows = [(c.name, c.origin, ", ".join(c.synonyms), ", ".join(c.related)) for c in concepts]
        print_table(("concept", "from", "said instead of", "related"), rows)


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("text", nargs=-1, required=True)
@json_option
def match(text: tuple[str, ...], as_json: bool) -> None:
    """Show the concepts that a text mentions.

    \b
    Example:
      terra-mem kg match "cd web && npm install"
    """
    matches = open_memory().thesaurus.matches(text_or_stdin(" ".join(text)))
    found = list(dict.fromkeys((m.term, m.concept.name, m.kind) for m in matches))
    if as_json:
        print_json([{"term": term, "concept": name, "kind": kind} for term, name, kind in found])
    elif found:
        print_table(("term", "concept", "as"), found)
    else:
        print_note("No concept is mentioned.")


@click.command()
@click.argument("concept")
@click.option(
    "--synonym", "synonyms", multiple=True, help="A command that the concept replaces here."
)
@click.option("--related", multiple=True, help="A term that only tags text and widens searches.")
@json_option
def add(concept: str, synonyms: tuple[str, ...], related: tuple[str, ...], as_json: bool) -> None:
    """Add a concept, or add terms to one. A command that runs a synonym is paused.

    \b
    Example:
      terra-mem kg add bun --synonym npm --synonym yarn
    """
    memory = open_memory()
    with memory.locked():
        added = add_concept(memory.project, concept, list(synonyms), list(related))
    if as_json:
        print_json(_as_json(added))
    else:
        instead = f", used instead of {', '.join(added.synonyms)}" if added.synonyms else ""
        print_line(f"{added.name}{instead} (.memory/kg/{added.file})")
    for line in describe_pauses(added.synonyms, memory.project.root):
        print_note(line)


def _as_json(concept: Concept) -> Json:
    return {key: value for key, value in concept._asdict().items() if key != "file"}
