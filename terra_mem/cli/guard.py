"""`guard` and `allow`."""

import os
import shlex
from dataclasses import asdict

import click

from terra_mem.api.results import CommandCheck
from terra_mem.api.verdicts import judge_command
from terra_mem.cli.context import open_memory
from terra_mem.cli.output import (
    is_interactive,
    json_option,
    print_json,
    print_line,
    print_note,
    print_table,
    read_stdin,
)
from terra_mem.errors import Refused
from terra_mem.guard.allow_once import ALLOW_ONCE_MINUTES, grant_allow_once
from terra_mem.guard.apply_rules import custom_rules
from terra_mem.guard.reference import render_rules_page
from terra_mem.guard.rulebook import GuardRule, built_in_rules
from terra_mem.guard.settings import find_config_problems, load_guard_settings
from terra_mem.memory.memory import Memory
from terra_mem.store.cards import timestamp
from terra_mem.store.project import find_project
from terra_mem.store.rule_format import rules_of
from terra_mem.text.spelling import closest_name

_COLOURS = {"allow": "green", "warn": "yellow", "pause": "yellow", "block": "red"}


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("words", metavar="[CMD]", nargs=-1, type=click.UNPROCESSED)
@click.option("--agent", is_flag=True, help="Judge it as an agent's, who may not approve itself.")
@click.option("--rules", "list_rules", is_flag=True, help="List the rules instead.")
@click.option("--markdown", is_flag=True, help="With --rules: the built-in ones, as a page.")
@json_option
@click.pass_context
def guard(
    ctx: click.Context,
    words: tuple[str, ...],
    agent: bool,
    list_rules: bool,
    markdown: bool,
    as_json: bool,
) -> None:
    """Give the verdict on a command, without running it.

    Reads the command from standard input when none is given. Exits 1 for pause and block.

    \b
    Example:
      terra-mem guard 'git push --force origin main'
    """
    memory = open_memory() if find_project(os.getcwd()) else None
    _warn_config_problems(memory)
    if list_rules and markdown:
        click.echo(render_rules_page(), nl=False)
        return
    if list_rules:
        _print_rules(list(_all_rules(memory).values()), as_json)
        return
    checked = judge_command(memory, _read_command(words), os.getcwd(), by_agent=agent)
    if as_json:
        print_json(asdict(checked))
    else:
        _print_findings(checked)
    ctx.exit(int(checked.verdict in ("pause", "block")))


@click.command()
@click.argument("rule")
@json_option
def allow(rule: str, as_json: bool) -> None:
    """Let the next command that RULE blocks through, within ten minutes.

    This is for a person: an agent that runs it is blocked.

    \b
    Example:
      terra-mem allow git.reset-hard
    """
    memory = open_memory()
    rules = _all_rules(memory)
    if rule.strip().lower() not in rules and (card := memory.index.get(rule.strip())):
        verdicts = {one.verdict for one in rules_of(card)}
        rule = card.id
        rules[rule] = GuardRule(rule, card.title, verdict="block" if "block" in verdicts else "")
    else:
        rule = rule.strip().lower()
    if rule not in rules:
        nearest = closest_name(rule, rules, partial=True)
        hint = f"did you mean {nearest}?" if nearest else "`terra-mem guard --rules` lists them"
        raise Refused(f"there is no rule {rule!r}; {hint}")
    if rules[rule].verdict != "block":
        raise Refused(f"{rule} never blocks; a paused command runs when it is sent again")
    until = grant_allow_once(memory.project, rule)
    if as_json:
        print_json({"rule": rule, "until": timestamp(until)})
    else:
        print_line(
            f"The next command that {rule} blocks will run, once, within {ALLOW_ONCE_MINUTES}"
            " minutes."
        )


def _read_command(words: tuple[str, ...]) -> str:
    if len(words) > 1:
        return shlex.join(words)
    if words and words != ("-",):
        return words[0]
    if is_interactive() and not words:
        raise click.UsageError("give a command, or pipe one in")
    return read_stdin().removeprefix("\ufeff")


def _all_rules(memory: Memory | None) -> dict[str, GuardRule]:
    return built_in_rules() | custom_rules(load_guard_settings(memory))


def _warn_config_problems(memory: Memory | None) -> None:
    settings = load_guard_settings(memory)
    configs = [memory.config, memory.user_config] if memory else [{"guard": settings.user}]
    for config in configs:
        for _, cause in find_config_problems(config):
            print_note(f"skipped in config.toml: {cause}")
    if settings.awaits_approval:
        print_note(
            "config.toml relaxes the guard, which takes effect once `terra-mem trust` has run"
        )


def _print_findings(checked: CommandCheck) -> None:
    print_line(checked.verdict, fg=_COLOURS[checked.verdict], bold=True)
    for finding in checked.findings:
        print_line(f"  {finding.verdict} {finding.memory or finding.rule}: {finding.message}")


def _print_rules(rules: list[GuardRule], as_json: bool) -> None:
    if as_json:
        print_json([rule._asdict() for rule in rules])
    else:
        print_table(
            ("rule", "verdict", "what it stops"), [(r.id, r.verdict, r.reason) for r in rules]
        )
