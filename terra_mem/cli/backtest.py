"""`backtest`."""

import click

from terra_mem.cli.context import open_memory
from terra_mem.cli.output import json_option, print_json, print_line, print_note
from terra_mem.cli.progress import progress_bars
from terra_mem.curation.history.backtest import BacktestResult
from terra_mem.curation.history.backtest import run_backtest as play
from terra_mem.curation.history.sessions import all_sessions
from terra_mem.text.words import one_line, pluralise


@click.command()
@json_option
def backtest(as_json: bool) -> None:
    """Show what memory would have done over the imported history.

    The sessions are played in time order through an empty scratch memory. No command is run, and
    this project's memory is not changed.

    \b
    Example:
      terra-mem session import && terra-mem backtest
    """
    memory = open_memory()
    sessions = all_sessions(memory)
    with progress_bars() as progress:
        result = play(memory.project, sessions, progress("Playing", sum(s.size for s in sessions)))
    if not sessions:
        print_note("There is no history to play; `terra-mem session import` reads it.")
    if as_json:
        print_json(result._asdict() | {"top_causes": [c._asdict() for c in result.top_causes]})
    elif sessions:
        _print_totals(result)
        _print_causes(result)


def _print_totals(result: BacktestResult) -> None:
    played = pluralise(result.sessions, "session"), pluralise(result.commands, "command")
    print_line(f"Played {played[0]} and {played[1]}, of which {result.failures:,} failed.\n")
    print_line(f"Errors that came again in a later session: {result.repeats:,}", bold=True)
    if result.repeats:
        for label, part in (
            ("a fix had been given beforehand", result.remedied),
            ("  early enough to prevent it", result.remedied_in_time),
            ("spoken of at all, with a fix or not", result.caught),
            ("  in the session's briefing", result.briefed),
            ("  in a warning before the command", result.warned),
            ("  in a warning, or after the failure", result.recognised),
        ):
            print_line(f"  {label:<37}{part:>6,} {part / result.repeats:>5.0%}")
    successes = pluralise(result.successes, "successful command")
    share = result.needless_warnings / max(result.successes, 1)
    print_line(
        f"Needless warnings: {result.needless_warnings:,} in {successes} ({share:.2%})", bold=True
    )
    print_line(f"Corrections kept: {result.corrections:,}", bold=True)
    print_line(
        "Turns that ended with an unchecked change that a later run found red:"
        f" {result.red_turns:,} of {result.editing_turns:,} that changed files",
        bold=True,
    )
    if result.red_turns:
        print_line("  `terra-mem rules suggest` finds checks that send such a turn back.")


def _print_causes(result: BacktestResult) -> None:
    if result.top_causes:
        print_line("\nMost widespread errors", bold=True)
    for cause in result.top_causes:
        met = f"{pluralise(cause.times, 'time')} in {pluralise(cause.sessions, 'session')}"
        if cause.repeats:
            met += f"; a fix came before {cause.remedied} of {pluralise(cause.repeats, 'repeat')}"
        print_line(f"  {one_line(cause.title, 120)}")
        print_line(f"    {met}")
        print_line(f"    {cause.lesson or 'no fix was learned'}")
