"""`recall`, which is also `learn query`."""

import click

from terra_mem.ageing.age import Age
from terra_mem.ageing.ages import ages_of
from terra_mem.api.reading import describe_hits
from terra_mem.cli.card_options import scope_option, type_option
from terra_mem.cli.context import open_memory
from terra_mem.cli.free_text import QueryCommand
from terra_mem.cli.output import (
    json_option,
    print_json,
    print_line,
    print_note,
    styled,
    text_or_stdin,
)
from terra_mem.memory.index import CardFilter
from terra_mem.memory.search import SearchHit
from terra_mem.memory.searcher import Searcher
from terra_mem.memory.tokens import split_paragraphs
from terra_mem.text.plain_text import plain_line, plain_passage
from terra_mem.text.words import one_line

_GIST_CHARS = 160


@click.command(cls=QueryCommand)
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@click.option(
    "--limit",
    type=click.IntRange(1, 10**6),
    default=10,
    show_default=True,
    metavar="N",
    help="At most this many cards.",
)
@type_option()
@scope_option()
@json_option
def recall(
    words: tuple[str, ...], limit: int, kind: str | None, scope: str | None, as_json: bool
) -> None:
    """Search the cards. TEXT is a question or a pasted error, never syntax; - reads stdin.

    \b
    Example:
      terra-mem recall "connection refused on port 5432"
    """
    memory, text = open_memory(), text_or_stdin(" ".join(words))
    hits, *_, degraded = Searcher().find(memory, text, limit, CardFilter(type=kind, scope=scope))
    if degraded:
        print_note(f"terra-mem: {degraded}")
    if as_json:
        return print_json(describe_hits(memory, hits))
    ages = ages_of(memory, [hit.card for hit in hits])
    if not hits:
        print_note("No card matches.")
    for hit in hits:
        _print_hit(hit, ages[hit.card.id])
    return None


def _print_hit(hit: SearchHit, age: Age) -> None:
    card = hit.card
    # The title of a recorded failure is a program's own words, and no markdown.
    title = card.title if card.texts("signature") else plain_line(card.title)
    label = styled(f"({card.type}, {'draft' if card.draft else card.scope})", dim=True)
    click.echo(f"{styled(card.id, fg='cyan')}  {styled(one_line(title, 300), bold=True)}  {label}")
    if fix := card.text("fix") or plain_line(card.text("remedy")):
        gist = f"fix: {fix}"
    elif card.texts("signature") and (command := card.text("command")):
        gist = f"no fix yet for: {command}"
    else:
        gist = plain_passage(card.body, _passage_start(hit), _GIST_CHARS, title=title)
    if gist:
        print_line(f"    {one_line(gist, _GIST_CHARS)}")
    if age.note:
        print_line(f"    {age.note}", fg="yellow")


def _passage_start(hit: SearchHit) -> int:
    start = end = 0
    for paragraph in split_paragraphs(hit.card.body)[: hit.passage + 1]:
        for number, line in enumerate(paragraph.split("\n")):
            found = hit.card.body.index(line, end)
            start, end = start if number else found, found + len(line)
    return start
