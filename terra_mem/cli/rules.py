"""`rules add|list|test`."""

import textwrap

import click

from terra_mem.cli.card_options import scope_option
from terra_mem.cli.card_views import print_card_outcome, print_effect, print_missing_hooks
from terra_mem.cli.context import open_memory
from terra_mem.cli.output import json_option, print_json, print_line, print_note, text_or_stdin
from terra_mem.cli.progress import progress_bars
from terra_mem.curation.history.sessions import all_sessions
from terra_mem.curation.instructions.found_rules import as_rules
from terra_mem.curation.rules.git_changes import recent_commits
from terra_mem.curation.rules.in_changes import shown_moments
from terra_mem.curation.rules.listing import ListedRule, find_rule, list_rules
from terra_mem.curation.rules.trial import Hit, blind_spots, try_rules
from terra_mem.errors import BadFile, Refused
from terra_mem.memory.card_writes import save_card
from terra_mem.memory.memory import Memory
from terra_mem.procedures.required import why_idle
from terra_mem.reading.forms import read_plain_rule
from terra_mem.store import front_matter
from terra_mem.store.cards import timestamp
from terra_mem.store.evidence import EvidenceTally
from terra_mem.store.files import Json
from terra_mem.store.people import current_person
from terra_mem.store.rule_format import Rule, rule_entries, rules_of
from terra_mem.store.rule_validation import validate_rules
from terra_mem.team.rule_checks import contradictions_with, invalid_rules
from terra_mem.text.words import one_line, pluralise

_HITS_SHOWN = 5
_RULE_HELP = "A rule in YAML or JSON, or a list of them; may be repeated. - reads it from stdin."


@click.command()
@click.argument("title")
@click.option("--rule", "given", multiple=True, metavar="YAML", help=_RULE_HELP)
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
      terra-mem rules add "Never push to main"  # a plain form needs no --rule
      terra-mem rules add "Do not edit vendor/" --rule '{when: edit, paths: [vendor/]}'
      terra-mem rules add "Lint before you commit" --rule '{when: commit, unless_ran: [make lint]}'
    """
    memory = open_memory()
    rules = [rule.as_json() for rule in (_read_rules(given) if given else _stated_rules(title))]
    fields = {"type": "preference", "title": title, "rules": rules}
    text = None if body is None else text_or_stdin(body)
    card, outcome = save_card(memory, scope, fields, text, by=current_person(memory.project))
    print_card_outcome(memory, card, outcome, as_json)
    print_effect(memory, card)
    print_missing_hooks(memory, rules_of(card))
    for cause in contradictions_with(memory, card):
        print_note(f"warning: {cause}")
    for name in {rule["procedure"] for rule in rules if "procedure" in rule}:
        if idle := why_idle(memory.project, name):
            print_note(f"warning: the check {name} does not run yet: {idle}")


@click.command()
@json_option
def list_command(as_json: bool) -> None:
    """List every rule, with its source and when it last fired.

    \b
    Example:
      terra-mem rules list
    """
    memory = open_memory()
    listed = list_rules(memory)
    tallies = memory.index.tallies(*(each.id for each in listed))
    fired = [tallies[each.id].get("fired", EvidenceTally()) for each in listed]
    items: list[Json] = [
        _as_json(each)
        | {"last_fired": timestamp(tally.last_at) if tally.times else None, "fired": tally.times}
        for each, tally in zip(listed, fired, strict=True)
    ]
    if as_json:
        print_json(items)
    else:
        for item in items:
            _print_rule(item)
            last = f"fired {pluralise(item['fired'], 'time')}, last on {item['last_fired']}"
            print_line(f"  {item['source']}; {last if item['fired'] else 'never fired'}", dim=True)
    if not listed:
        print_note("No rules; `terra-mem rules add` or `terra-mem rules import` makes some.")
    _note_what_does_not_hold(memory, listed)


@click.command()
@click.argument("rule_id", metavar="[ID]", required=False)
@click.option(
    "--rule", "given", multiple=True, metavar="YAML", help="Try a rule without saving it."
)
@click.option(
    "--commits",
    "count",
    type=click.IntRange(0, 10**6),
    default=100,
    show_default=True,
    help="How many recent commits to try.",
)
@click.option("--all", "show_all", is_flag=True, help="Show every hit, and not only the latest.")
@json_option
def test(
    rule_id: str | None, given: tuple[str, ...], count: int, show_all: bool, as_json: bool
) -> None:
    """Show what a rule would have stopped in past sessions and commits.

    Without an ID or --rule, every rule is tried. Nothing is run or changed.

    \b
    Example:
      terra-mem rules test k3x9
      terra-mem rules test --rule '{when: run, command: [git push]}'
    """
    if rule_id and given:
        raise click.UsageError("give an ID or --rule, not both")
    memory = open_memory()
    if given:
        listed = [ListedRule("", "The given rule", _read_rules(given), "", "", "--rule")]
    else:
        listed = [find_rule(memory, rule_id)] if rule_id else list_rules(memory)
    sessions = all_sessions(memory) if listed else []
    commits = recent_commits(memory.project.root, count) if listed else []
    with progress_bars() as progress:
        advance = progress("Trying", len(sessions) + len(commits))
        found = try_rules(memory.project, listed, sessions, commits, advance)
    results = [
        _as_json(each) | _trial_as_json(each, hits, len(sessions), len(commits))
        for each, hits in zip(listed, found, strict=True)
    ]
    if as_json:
        print_json(results)
    else:
        for result in results:
            _print_trial(result, None if show_all else _HITS_SHOWN)
    if not listed:
        print_note("No rules; try one with --rule.")
    elif not sessions:
        print_note("This clone has no sessions yet; `terra-mem session import` reads past ones.")
    if not given:
        _note_what_does_not_hold(memory, listed)


def _as_json(listed: ListedRule) -> Json:
    return {
        "id": listed.id or None,
        "title": listed.title,
        "rules": [rule.as_json() for rule in listed.rules],
        "effects": listed.effects,
        "source": listed.source,
        "scope": listed.scope or None,
        "draft": bool(listed.card and listed.card.draft),
        "idle": listed.idle or None,
    }


def _trial_as_json(listed: ListedRule, hits: list[Hit], sessions: int, commits: int) -> Json:
    unseen = dict.fromkeys(spot for rule in listed.rules for spot in blind_spots(rule))
    known = [{key: value or None for key, value in hit._asdict().items()} for hit in hits]
    dated = [data | {"at": timestamp(hit.at)} for data, hit in zip(known, hits, strict=True)]
    tried = {"sessions": sessions, "commits": commits * any(map(shown_moments, listed.rules))}
    return tried | {"hits": dated, "not_seen": list(unseen)}


def _print_rule(item: Json) -> None:
    name = "  ".join(filter(None, (item["id"], item["title"], "(draft)" * item["draft"])))
    print_line(one_line(name, 400), bold=True)
    for effect in item["effects"]:
        print_line(f"  {effect}")
    if item["idle"]:
        print_line(f"  It does not fire: {item['idle']}.", fg="yellow")


def _print_trial(result: Json, most: int | None) -> None:
    _print_rule(result)
    hits = result["hits"]
    for kind, total in (("session", result["sessions"]), ("commit", result["commits"])):
        if not total:
            continue
        own = [hit for hit in hits if hit[kind]]
        share = f"{len({hit[kind] for hit in own})} of {pluralise(total, kind)}"
        print_line(f"  Would have fired in {share}{':' if own else '.'}")
        for hit in own[:most]:
            print_line(f"    {hit['at'][:10]}  {hit[kind][:8]}  {one_line(hit['act'], 240)}")
        if left_out := len(own) - len(own[:most]):
            print_line(f"    and {left_out:,} more; --all shows them")
    if not (result["sessions"] or result["commits"]):
        print_line("  There is nothing to try it on.")
    for spot in result["not_seen"]:
        print_line(f"  Note: {spot}.", dim=True)


def _note_what_does_not_hold(memory: Memory, listed: list[ListedRule]) -> None:
    for problem in invalid_rules(memory):
        print_note(f"skipped {memory.project.format_problem(problem)}")
    if not memory.trusted and any(each.scope == "team" for each in listed):
        print_note("The team's rules reach no agent in this clone until you run `terra-mem trust`.")
    print_missing_hooks(memory, [rule for each in listed for rule in each.rules])


def _stated_rules(title: str) -> list[Rule]:
    said = read_plain_rule(title)
    if not said.stops_something:
        raise Refused(
            "the title is in no plain form, so say what it stops, as in"
            " --rule '{when: edit, paths: [vendor/]}'; `terra-mem remember` keeps advice"
        )
    return validate_rules(as_rules(said))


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
