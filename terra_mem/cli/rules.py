"""`rules add|list|test`."""

import textwrap

import click

from terra_mem.cli.card_views import print_card_outcome, print_effect, scope_option
from terra_mem.cli.context import open_memory
from terra_mem.cli.output import json_option, text_or_stdin
from terra_mem.errors import BadFile, Refused
from terra_mem.memory.card_writes import save_card
from terra_mem.store import front_matter
from terra_mem.store.people import current_person
from terra_mem.store.rule_format import Rule, rule_entries
from terra_mem.store.rule_validation import validate_rules
from terra_mem.text.words import one_line

_RULE_HELP = "A rule in YAML or JSON, or a list of them; may be repeated. - reads it from stdin."


@click.command()
@click.argument("title")
@click.option("--rule", "given", multiple=True, required=True, metavar="YAML", help=_RULE_HELP)
@click.option("--body", help="Why, and what to do instead; - reads it from stdin.")
@scope_option(default="team")
@json_option
def add(title: str, given: tuple[str, ...], body: str | None, scope: str, as_json: bool) -> None:
    """Add a rule. An agent that breaks it is told TITLE, so say there what to do instead.

    A rule has `when` (run, edit, delete, commit, push, branch or finish), and any of: command,
    paths, except_paths, new, branches, matches, unless_matches, skip_comments, unless_ran,
    unless_changed, and verdict (warn, pause or block).

    \b
    Example:
      terra-mem rules add "Do not edit vendor/" --rule '{when: edit, paths: [vendor/]}'
      terra-mem rules add "Lint before you commit" --rule '{when: commit, unless_ran: [make lint]}'
    """
    memory = open_memory()
    rules = [rule.as_json() for rule in _read_rules(given)]
    fields = {"type": "preference", "title": title, "rules": rules}
    text = None if body is None else text_or_stdin(body)
    card, outcome = save_card(memory, scope, fields, text, by=current_person(memory.project))
    print_card_outcome(memory, card, outcome, as_json)
    print_effect(memory, card)


def _read_rules(given: tuple[str, ...]) -> list[Rule]:
    return validate_rules([entry for text in given for entry in _read_yaml(text_or_stdin(text))])


def _read_yaml(text: str) -> list[object]:
    """The rules in a text: one, a list, or a card's whole `rules:` key."""
    text = textwrap.dedent(text.removeprefix("\ufeff").replace("\r\n", "\n")).strip()
    if len(text) > front_matter.MAX_HEADER_CHARS:
        raise Refused(f"--rule is longer than {front_matter.MAX_HEADER_CHARS:,} characters")
    is_bare = "\n" not in text and not text.startswith(("{", "[", "-")) and "," in text
    yaml = f"{{{text}}}" if is_bare else text
    try:
        value = front_matter.load("--rule", "rules:\n" + textwrap.indent(yaml, "  ")).get("rules")
    except BadFile as error:
        raise Refused(
            f"--rule {one_line(text, 80)!r} is {error.cause}. Put each pattern in single quotes,"
            " as in {when: edit, paths: ['*.py'], matches: 'print\\('}"
        ) from None
    if isinstance(value, dict) and list(value) == ["rules"]:
        value = value["rules"]
    if not (entries := rule_entries(value)):
        raise Refused("--rule is empty; write one such as '{when: edit, paths: [web/client/]}'")
    return entries
