"""`procedure why|refine`."""

from collections.abc import Callable, Iterator

import click

from terra_mem.cli.context import open_memory
from terra_mem.cli.output import (
    DIFF_COLOURS,
    ask_to_confirm,
    is_interactive,
    json_option,
    print_json,
    print_line,
    print_note,
    yes_option,
)
from terra_mem.cli.procedure_views import (
    load_procedure,
    load_procedures,
    name_argument,
    print_procedure,
)
from terra_mem.curation import refinement, routines
from terra_mem.failures.advice import describe_fix
from terra_mem.failures.pitfall import load_pitfalls
from terra_mem.memory.memory import Memory
from terra_mem.procedures import library
from terra_mem.procedures.diagnosis import (
    ProcedureDiagnosis,
    RunDifference,
    diagnose_procedure,
    repeats_failed_step,
)
from terra_mem.procedures.health import health_of
from terra_mem.procedures.run_failure import has_known_cause
from terra_mem.store.cards import timestamp
from terra_mem.store.files import Json
from terra_mem.store.procedures import Procedure, command_label
from terra_mem.store.runs import Run
from terra_mem.text.words import one_line, pluralise

_SOURCE_LABELS = {"manual": "reported", "session": "by hand in a session", "import": "imported"}


@click.command()
@name_argument
@json_option
def why(name: str, as_json: bool) -> None:
    """Compare a procedure's last good run with its first bad one.

    \b
    Example:
      terra-mem procedure why deploy
    """
    memory = open_memory()
    procedure = load_procedure(memory, name)
    found = diagnose_procedure(memory, procedure)
    if as_json:
        return print_json(_why_json(memory, procedure, found))
    print_line(f"{procedure.name}: {health_of(memory.project, procedure)}")
    for line in _diagnosis_lines(memory, procedure, found):
        print_line(line)
    return None


def explain_auto_disable(memory: Memory, procedure: Procedure, to: Callable[[str], None]) -> None:
    to(f"\n{procedure.name} is now disabled. Why it broke:")
    for line in _diagnosis_lines(memory, procedure, diagnose_procedure(memory, procedure)):
        to(line)


@click.command()
@click.argument("name", required=False)
@click.option("--session", metavar="ID", help="Learn from this session, not the latest that fits.")
@yes_option
@json_option
def refine(name: str | None, session: str | None, yes: bool, as_json: bool) -> None:
    """Show how a session got through a procedure otherwise, as a diff to accept.

    Without NAME it does so for every procedure, and also proposes a new one for each sequence of
    commands that three sessions ran.

    \b
    Example:
      terra-mem procedure refine deploy --yes
    """
    memory = open_memory()
    sessions = refinement.recent_sessions(memory, session)
    unknown = not (name and library.exists(memory.project, name))
    new = routines.propose_routines(memory, sessions) if unknown else []
    new = [routine for routine in new if name in (None, routine.procedure.name)]
    known = [] if name and new else load_procedures(memory, name)
    changes = (refinement.propose_refinement(memory, procedure, sessions) for procedure in known)
    offers = [_offer_refinement(memory, change, yes, as_json) for change in changes if change]
    offers += [_offer_routine(memory, routine, yes, as_json) for routine in new]
    if as_json:
        nothing: Json = {"name": name, "changes": [], "diff": "", "accepted": False}
        print_json(offers if name is None else next(iter(offers), nothing))
    if not offers:
        print_note("Nothing to propose: no recent session got through by other steps.")
    elif not yes and not is_interactive():
        print_note("Nothing was changed; pass --yes to accept.")


def _offer_refinement(
    memory: Memory, change: refinement.Refinement, yes: bool, as_json: bool
) -> Json:
    name, to = change.before.name, print_note if as_json else print_line
    for line in change.diff:
        to(line, fg=DIFF_COLOURS.get(line[0]))
    if accepted := ask_to_confirm(f"Change {name} so?", yes=yes):
        saved = refinement.apply_refinement(memory, change)
        to("\n".join([*saved.notes, f"Refined {name}. Its health starts afresh."]))
    changes = [edit._asdict() for edit in change.edits]
    found = {"session": change.session, "changes": changes, "diff": "\n".join(change.diff)}
    return {"name": name, **found, "accepted": accepted}


def _offer_routine(memory: Memory, routine: routines.Routine, yes: bool, as_json: bool) -> Json:
    name, to = routine.procedure.name, print_note if as_json else print_line
    to(f"{len(routine.sessions)} sessions ran these commands. As a new procedure:")
    print_procedure(memory, routine.procedure, to)
    if accepted := ask_to_confirm(f"Record {name}?", yes=yes):
        to("\n".join([*routines.accept(memory, routine).notes, f"Recorded {name}."]))
    steps = [{"command": step.command, "cwd": step.cwd} for step in routine.procedure.steps]
    found = {"new": True, "sessions": routine.sessions, "steps": steps}
    return {"name": name, **found, "accepted": accepted}


def _diagnosis_lines(
    memory: Memory, procedure: Procedure, found: ProcedureDiagnosis
) -> Iterator[str]:
    good, bad, latest = found.good, found.bad, found.latest
    if not bad or not latest:
        yield "It has never failed." if latest else "It has no runs that count yet."
        return
    if latest.succeeded:
        yield "Its latest run succeeded. This is how it last broke."
    elif latest.version != procedure.version:
        yield "Its steps have changed since these runs."
    yield f"Last good run: {_describe_run(good)}" if good else "It had never succeeded before."
    yield f"First bad run: {_describe_run(bad, found.between)}"
    yield from _failure_lines(bad)
    if not latest.succeeded and (latest.step, latest.cause) != (bad.step, bad.cause):
        yield f"Latest run:    {timestamp(latest.at)}"
        yield from _failure_lines(latest)
    if good and "import" not in (good.source, bad.source):
        yield from _difference_lines(found, good, bad)
    for pitfall in load_pitfalls(memory, found.cards):
        card = pitfall.card
        yield f"Card {card.id}: {one_line(card.title, 120)}"
        advice = describe_fix(pitfall, 300)
        if repeats_failed_step(found, pitfall.fix):
            advice = "Its fix is the step that failed, so it does not help here."
        elif not advice and not card.text("signature"):
            advice = one_line(card.body)
        if advice:
            yield f"  {advice}"
    if not latest.succeeded:
        command = f"terra-mem procedure refine {procedure.name}"
        yield f"Edit its steps, or get through them by hand in a session and run `{command}`."


def _describe_run(run: Run, commits_later: int | None = None) -> str:
    place = f"at commit {run.commit[:7]}" if run.commit else ""
    facts = [
        timestamp(run.at),
        f"{pluralise(commits_later, 'commit')} later" if commits_later else place,
    ]
    facts += [_SOURCE_LABELS.get(run.source, ""), "" if run.local else "published"]
    return ", ".join(filter(None, facts))


def _failure_lines(run: Run) -> Iterator[str]:
    if run.command:
        place = command_label(run.step, run.stage).capitalize() if run.stage else "Its steps"
        code = f" with exit code {run.exit_code}" if run.exit_code else ""
        yield f"  {place} failed{code}: {one_line(run.command)}"
    if run.cause:
        yield f"  {'Cause' if has_known_cause(run) else 'Last output'}: {one_line(run.cause, 300)}"


def _difference_lines(found: ProcedureDiagnosis, good: Run, bad: Run) -> Iterator[str]:
    if found.commits:
        yield "Commits in between that touched its files:"
    for commit in found.commits:
        files = one_line(", ".join(commit.files))
        yield f"  {commit.hash} {one_line(commit.subject, 80)} ({files})"
    if found.between and not found.commits:
        yield "No commit in between touched the files that it names."
    elif found.between is None and good.commit != bad.commit and good.commit and bad.commit:
        yield "This clone lacks one of those commits; fetch it to see what came in between."
    for change in found.files:
        yield f"File {_change_verb(change)}: {one_line(change.name)}"
    for noun, changes in (("Version", found.programs), ("Parameter", found.params)):
        for change in changes:
            yield one_line(f"{noun} changed: {change.name} {change.before} -> {change.after}", 300)
    if good.version != bad.version:
        yield "Its steps were changed between the two runs."
    elif not (found.commits or found.files or found.programs or found.params or found.between):
        yield "Nothing that is recorded differs between the two runs."


def _change_verb(change: RunDifference) -> str:
    return "added" if not change.before else "changed" if change.after else "removed"


def _why_json(memory: Memory, procedure: Procedure, found: ProcedureDiagnosis) -> Json:
    cards = [
        {
            "id": s.card.id,
            "title": s.card.title,
            "fix": "" if repeats_failed_step(found, s.fix) else s.fix,
        }
        for s in load_pitfalls(memory, found.cards)
    ]
    changes = {key: getattr(found, key) for key in ("commits", "files", "programs", "params")}
    return {
        "name": procedure.name,
        "health": health_of(memory.project, procedure).summary(),
        "last_good": found.good.record() if found.good else None,
        "first_bad": found.bad.record() if found.bad else None,
        **{key: [item._asdict() for item in items] for key, items in changes.items()},
        "commits_between": found.between,
        "cards": cards,
    }
