"""`guard` and `allow`."""

import os
import sys

import click

from terra_mem.cli.context import open_memory
from terra_mem.cli.output import at_terminal, json_option, print_json, print_table, remark, say
from terra_mem.errors import Refused
from terra_mem.guard.allowance import MINUTES, grant
from terra_mem.guard.judge import added_rules
from terra_mem.guard.reference import rules_page
from terra_mem.guard.rulebook import Rule, built_in
from terra_mem.guard.settings import problems, settings_of
from terra_mem.guard.verdict import Finding, strongest
from terra_mem.guard.vet import vet
from terra_mem.recall.memory import Memory
from terra_mem.store.cards import timestamp
from terra_mem.store.project import find_project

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
    _name_faults(memory)
    if list_rules and markdown:
        click.echo(rules_page(), nl=False)
        return
    if list_rules:
        _print_rules(list(_rules(memory).values()), as_json)
        return
    findings = [
        finding._replace(verdict="block") if finding.verdict == "ask" else finding
        for finding in vet(memory, _command(words), os.getcwd(), by_agent=agent)
    ]
    verdict = strongest(findings)
    if as_json:
        print_json({"verdict": verdict, "findings": [finding._asdict() for finding in findings]})
    else:
        _print_findings(verdict, findings)
    ctx.exit(int(verdict in ("pause", "block")))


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
    memory, rule = open_memory(), rule.strip().lower()
    rules = _rules(memory)
    if rule not in rules:
        from rapidfuzz import process

        nearest = process.extractOne(rule, list(rules), score_cutoff=70)
        hint = f"did you mean {nearest[0]}?" if nearest else "`terra-mem guard --rules` lists them"
        raise Refused(f"there is no rule {rule!r}; {hint}")
    if rules[rule].verdict != "block":
        raise Refused(f"{rule} never blocks; a paused command runs when it is sent again")
    until = grant(memory.project, rule)
    if as_json:
        print_json({"rule": rule, "until": timestamp(until)})
    else:
        say(f"The next command that {rule} blocks will run, once, within {MINUTES} minutes.")


def _command(words: tuple[str, ...]) -> str:
    if len(words) > 1:
        import shlex

        return shlex.join(words)
    if words and words != ("-",):
        return words[0]
    if at_terminal() and not words:
        raise click.UsageError("give a command, or pipe one in")
    return sys.stdin.read().removeprefix("\ufeff")


def _rules(memory: Memory | None) -> dict[str, Rule]:
    return built_in() | added_rules(settings_of(memory))


def _name_faults(memory: Memory | None) -> None:
    settings = settings_of(memory)
    configs = [memory.config, memory.user_config] if memory else [{"guard": settings.user}]
    for config in configs:
        for _, cause in problems(config):
            remark(f"skipped in config.toml: {cause}")
    if settings.awaits_approval:
        remark("config.toml relaxes the guard, which takes effect once `terra-mem trust` has run")


def _print_findings(verdict: str, findings: list[Finding]) -> None:
    say(verdict, fg=_COLOURS[verdict], bold=True)
    for finding in findings:
        say(f"  {finding.verdict} {finding.memory or finding.rule}: {finding.message}")


def _print_rules(rules: list[Rule], as_json: bool) -> None:
    if as_json:
        print_json([rule._asdict() for rule in rules])
    else:
        print_table(
            ("rule", "verdict", "what it stops"), [(r.id, r.verdict, r.reason) for r in rules]
        )
