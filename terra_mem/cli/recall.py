"""`recall`, which is also `learn query`."""

import click

from terra_mem.cli.card_views import scope_option, type_option
from terra_mem.cli.context import open_memory
from terra_mem.cli.output import json_option, print_json, remark, say, styled, text_or_stdin
from terra_mem.matching.words import one_line
from terra_mem.recall.describe import described
from terra_mem.recall.index import CardFilter
from terra_mem.recall.search import Hit
from terra_mem.recall.searcher import Searcher
from terra_mem.recall.trust_level import trust_level


class _PastedText(click.Command):
    """Whatever is not exactly one of our options is text, even `--force` or `-rf`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = [p for p in self.get_params(ctx) if isinstance(p, click.Option)]
        takes_value = {name: not option.is_flag for option in options for name in option.opts}
        ours: list[str] = []
        text: list[str] = []
        rest = iter(args)
        for word in rest:
            if word == "--":
                text += rest
            elif word in takes_value:
                ours += [word, next(rest, "")] if takes_value[word] else [word]
            elif takes_value.get(word.partition("=")[0]) and " " not in word:
                ours.append(word)
            else:
                text.append(word)
        # `recall -- --force --json` means the flag: a query is one argument once it needs `--`.
        if "--" in args and len(text) > 1 and text[-1] == "--json":
            ours.append(text.pop())
        return super().parse_args(ctx, [*ours, "--", *text])


@click.command(cls=_PastedText)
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
        remark(f"terra-mem: {degraded}")
    if as_json:
        cards = [hit.card for hit in hits]
        tallies = memory.index.tallies(*(card.id for card in cards))
        found = zip(hits, described(memory, cards), strict=True)
        return print_json(
            [
                data | _ranking(hit, trust_level(hit.card, tallies[hit.card.id]))
                for hit, data in found
            ]
        )
    if not hits:
        remark("No card matches.")
    for hit in hits:
        _print_hit(hit)
    return None


def _ranking(hit: Hit, trust: str) -> dict[str, object]:
    return {"score": round(hit.score, 4), "matched_by": hit.lane, "trust": trust}


def _print_hit(hit: Hit) -> None:
    card = hit.card
    standing = styled(f"({card.type}, {'draft' if card.draft else card.scope})", dim=True)
    click.echo(
        f"{styled(card.id, fg='cyan')}  {styled(one_line(card.title, 300), bold=True)}  {standing}"
    )
    if gist := f"fix: {card.text('fix')}" if card.text("fix") else hit.text:
        say(f"    {one_line(gist, 160)}")
