"""`session import|list|show`."""

from collections.abc import Sequence

import click

from terra_mem.cli.context import open_memory
from terra_mem.cli.output import (
    ask_to_confirm,
    is_interactive,
    json_option,
    print_json,
    print_line,
    print_note,
    print_table,
)
from terra_mem.cli.progress import progress_bars
from terra_mem.curation.history.sessions import SessionInfo, all_sessions, find_session, read_events
from terra_mem.hosts.transcripts.discovery import checkout_roots, find_transcripts
from terra_mem.hosts.transcripts.formats import FORMAT_NAMES
from terra_mem.hosts.transcripts.importer import (
    TranscriptImportResult,
    expand_paths,
    find_unimported,
    import_transcripts,
)
from terra_mem.memory.memory import Memory
from terra_mem.store.cards import timestamp
from terra_mem.store.events import Event
from terra_mem.store.files import size_of
from terra_mem.store.project import Project
from terra_mem.text.words import one_line, pluralise

_MAX_FILES_NAMED = 20
_IMPORT_HELP = f"""Read agent transcripts, and learn from what is new in them.

A PATH is a file or folder of {FORMAT_NAMES}
transcripts. Without one, this project's transcripts are found where each host keeps them.

\b
Example:
  terra-mem session import ~/.codex/sessions/2026
"""


@click.command(help=_IMPORT_HELP)
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@json_option
@click.pass_context
def import_sessions(ctx: click.Context, paths: tuple[str, ...], as_json: bool) -> None:
    memory = open_memory()
    files = expand_paths(paths) if paths else find_transcripts(memory.project)
    result = _import_with_progress(memory, files, paths)
    found = result.files or result.unchanged_files
    if as_json:
        print_json(result._asdict())
    elif found:
        print_line(_import_summary(result))
    if not found and not result.problems:
        place = f"in {', '.join(paths)}" if paths else "for this project; name a file or folder"
        print_note(f"No transcripts of {FORMAT_NAMES} were found {place}.")
    if result.problems or (paths and not found):
        ctx.exit(1)


def offer_import(project: Project) -> None:
    """For `init`. All that it prints goes to stderr."""
    files = find_unimported(project, find_transcripts(project))
    if not files:
        return
    megabytes = max(sum(map(size_of, files)) / 1e6, 0.1)
    found = (
        f"Found {pluralise(len(files), 'agent transcript')} of this project ({megabytes:,.1f} MB)."
    )
    if is_interactive() and ask_to_confirm(f"{found} Learn from them now?"):
        print_note(_import_summary(_import_with_progress(Memory(project).refresh(), files, ())))
    else:
        print_note(f"{found} `terra-mem session import` learns from them.")


@click.command()
@click.option("--undistilled", is_flag=True, help="Only sessions that are not distilled yet.")
@json_option
def list_sessions(undistilled: bool, as_json: bool) -> None:
    """List the recorded and imported sessions, the latest first.

    \b
    Example:
      terra-mem session list --undistilled
    """
    sessions = [s for s in all_sessions(open_memory()) if not (undistilled and s.distilled)]
    if as_json:
        return print_json([session.summary() for session in sessions])
    if not sessions:
        print_note(
            "No undistilled sessions."
            if undistilled
            else "No sessions; try `terra-mem session import`."
        )
    rows = [
        (
            s.id,
            s.host,
            timestamp(s.ended)[:10],
            s.commands,
            s.failures,
            _distilled_label(s),
            s.title,
        )
        for s in sessions
    ]
    return print_table(("id", "host", "last", "commands", "failures", "distilled", "title"), rows)


@click.command()
@click.argument("session_id", metavar="ID")
@json_option
def show(session_id: str, as_json: bool) -> None:
    """Show what was said and run in a session, and the cards that came of it.

    \b
    Example:
      terra-mem session show 9f8fa2aa
    """
    memory = open_memory()
    session = find_session(memory, session_id)
    events = [event for event in read_events(memory.project, session.id) if event.text]
    cards = memory.index.by_key("source", session.id)
    if as_json:
        listed = [event._asdict() | {"at": timestamp(event.at)} for event in events]
        return print_json(session.summary() | {"events": listed, "cards": [c.id for c in cards]})
    print_line(f"{session.id} ({session.host}), {timestamp(session.started)}", bold=True)
    unknown = f", {session.unknown:,} with unknown outcome" if session.unknown else ""
    reason = f" ({session.skipped_reason})" if session.skipped_reason else ""
    counts = f"{pluralise(session.commands, 'command')}, {session.failures:,} failed{unknown}"
    print_line(f"{counts}; distilled: {_distilled_label(session)}{reason}\n")
    for event in events:
        _print_event(event)
    for card in cards:
        print_line(f"{'card':<12} {card.id}: {card.title}")
    return None


def _import_with_progress(
    memory: Memory, files: Sequence[str], named: Sequence[str]
) -> TranscriptImportResult:
    roots = None if named else checkout_roots(memory.project)
    with progress_bars() as progress:
        result = import_transcripts(memory, files, required=named, roots=roots, progress=progress)
    for problem in result.problems:
        print_note(f"terra-mem: {problem}")
    if named and result.other_paths:  # a host's own folder holds much else, as a matter of course
        _print_unknown_files(memory.project, result.other_paths)
    if result.broken_lines or result.unknown_records:
        broken = pluralise(result.broken_lines, "broken line")
        print_note(f"Skipped {broken} and {pluralise(result.unknown_records, 'unknown record')}.")
    return result


def _print_unknown_files(project: Project, paths: list[str]) -> None:
    print_note(f"Skipped {pluralise(len(paths), 'file')} of unknown format:")
    for path in paths[:_MAX_FILES_NAMED]:
        print_note(f"  {one_line(project.relative(path), 1000)}")
    if len(paths) > _MAX_FILES_NAMED:
        print_note(f"  and {len(paths) - _MAX_FILES_NAMED:,} more, which --json lists")


def _import_summary(result: TranscriptImportResult) -> str:
    files = pluralise(result.files + result.unchanged_files, "transcript")
    if not result.sessions:
        return f"Nothing new in {files}."
    commands = f"{pluralise(result.commands, 'command')} ({result.failures:,} failed)"
    said = f"{pluralise(result.sessions, 'session')} from {files}: {commands}"
    learned = f" Learned {pluralise(result.cards, 'draft card')}; `terra-mem review` shows them."
    return f"Imported {said}, {pluralise(result.prompts, 'prompt')}.{learned * bool(result.cards)}"


def _print_event(event: Event) -> None:
    if event.kind == "tool_failed":
        print_line(f"{'failed':<12} {one_line(f'{event.text}: {event.output}', 300)}", fg="red")
        return
    if event.kind != "finished":
        print_line(f"{event.kind:<12} {one_line(event.text, 300)}", fg="cyan")
        return
    code = "unknown" if event.exit_code is None else f"exit {event.exit_code}"
    by = "  (subagent)" if event.agent else ""
    print_line(
        f"{event.status or code:<12} $ {one_line(event.text, 300)}{by}",
        fg="red" if event.exit_code else None,
    )
    for line in event.output.strip().splitlines()[-3:] if event.exit_code else ():
        print_line(f"{'':<15}{one_line(line)}", dim=True)


def _distilled_label(session: SessionInfo) -> str:
    return "skipped" if session.skipped_reason else "yes" if session.distilled else "no"
