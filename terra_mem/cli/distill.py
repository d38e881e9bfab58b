"""`session distill` and `session mark-distilled`."""

import os

import click

from terra_mem.cli.context import open_memory
from terra_mem.cli.output import json_option, print_json, print_line, print_note
from terra_mem.curation.agents import find_agent
from terra_mem.curation.distilling.distill import (
    DistillOptions,
    DistillResult,
    distill_file,
    distill_session,
)
from terra_mem.curation.distilling.instructions import MODES
from terra_mem.curation.history import sessions
from terra_mem.errors import Refused
from terra_mem.hosts.transcripts.formats import detect_format
from terra_mem.hosts.transcripts.importer import import_transcripts
from terra_mem.memory.describe import describe_cards
from terra_mem.memory.memory import Memory
from terra_mem.text.words import pluralise

NO_MODEL_NOTE = (
    "No model was used. The rules find known kinds of error, their fixes, stated rules and what a"
    " document's headings name. They cannot find reasons or decisions in a conversation, or follow"
    " a skill's instructions; for that, pass --agent."
)


@click.command()
@click.argument("source", metavar="ID|FILE")
@click.option(
    "--mode",
    type=click.Choice(MODES, case_sensitive=False),
    help="auto picks at most one specialty, general-only none, specialty the one named by --skill."
    "  [default: auto]",
)
@click.option("--skill", metavar="NAME", help="The specialty to use.")
@click.option("--agent", metavar="NAME", help="claude, codex, gemini, or one in your own config.")
@click.option("--force", is_flag=True, help="Distil a session again.")
@json_option
def distill(
    source: str, mode: str | None, skill: str | None, agent: str | None, force: bool, as_json: bool
) -> None:
    """Turn a session, a ticket or a post-mortem into a few lasting draft cards.

    \b
    Example:
      terra-mem session distill 9f8fa2aa
      terra-mem session distill postmortem.md --agent claude
    """
    mode = mode or ("specialty" if skill else "auto")
    if (mode == "specialty") != bool(skill):
        raise click.UsageError("--mode specialty and --skill go together.")
    memory = open_memory()
    method = DistillOptions(None if agent is None else find_agent(memory, agent), mode, skill or "")
    if os.path.isfile(source) and not detect_format(source):
        result = distill_file(memory, source, method)
    else:
        session = _find_or_import_session(memory, source)
        if session.distilled and not force:
            raise Refused(f"{session.id} is already distilled; pass --force to do it again")
        result = distill_session(memory, session, method)
    _print_result(memory, result, method, as_json)


@click.command()
@click.argument("session_id", metavar="ID")
@click.option("--skipped-reason", metavar="TEXT", default="", help="Why it gave no cards.")
@json_option
def mark_distilled(session_id: str, skipped_reason: str, as_json: bool) -> None:
    """Take a session off the undistilled list without distilling it.

    \b
    Example:
      terra-mem session mark-distilled 9f8fa2aa --skipped-reason "only read the code"
    """
    memory = open_memory()
    session = sessions.find_session(memory, session_id)
    session = sessions.mark_distilled(memory, session, skipped_reason.strip())
    if as_json:
        print_json(session.summary())
    else:
        print_line(
            f"Marked {session.id} as {'skipped' if session.skipped_reason else 'distilled'}."
        )


def _find_or_import_session(memory: Memory, source: str) -> sessions.SessionInfo:
    """By its id, or by its transcript, which is imported first."""
    if os.path.isdir(source) or (os.sep in source and not os.path.isfile(source)):
        raise Refused(f"{source} is not a file; give a session's id or one text file")
    if not os.path.isfile(source):
        return sessions.find_session(memory, source)
    ids = import_transcripts(memory, [os.path.abspath(source)], again=True).session_ids
    if len(ids) != 1:
        way_out = ", now imported; choose from `terra-mem session list`" if ids else ""
        raise Refused(f"{source} holds {pluralise(len(ids), 'session')}{way_out}")
    return sessions.find_session(memory, ids[0])


def _print_result(
    memory: Memory, result: DistillResult, method: DistillOptions, as_json: bool
) -> None:
    if as_json:
        cards = [
            (describe_cards(memory, [v.card])[0] if v.card else {"title": v.title})
            | {"action": v.action, "reason": v.reason or None}
            for v in result.verdicts
        ]
        agent = method.agent.name if method.agent else None
        print_json(
            {"source": result.source, "agent": agent, "skills": result.skills, "cards": cards}
        )
    else:
        for v in result.verdicts:
            name = f" {v.card.id} ({v.card.type})" if v.card else ""
            reason = f" [{v.reason}]" if v.reason else ""
            print_line(f"{v.action}{name}: {v.title}{reason}")
        if not result.verdicts:
            print_line(f"Nothing lasting was found in {result.source}.")
    if any(v.card and v.card.draft for v in result.verdicts):
        print_note("They are local drafts until `terra-mem review`.")
    used = method.agent and f"Distilled by {method.agent.name}, with {', '.join(result.skills)}."
    print_note(used or NO_MODEL_NOTE)
