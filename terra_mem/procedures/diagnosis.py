"""Why a procedure broke: what differs between its last good run and the first bad one."""

import os
import re
from collections.abc import Mapping
from typing import NamedTuple

from terra_mem.commands.command import Command
from terra_mem.commands.errors.diagnose import find_signatures
from terra_mem.commands.purpose import is_shell_glue
from terra_mem.memory.memory import Memory
from terra_mem.memory.search import search
from terra_mem.store.cards import Card
from terra_mem.store.git import git
from terra_mem.store.procedures import Procedure
from terra_mem.store.project import Project
from terra_mem.store.runs import COUNTED_OUTCOMES, Run, read_runs

MAX_COMMITS = 20
MAX_CARDS = 3

_WITH_A_FIX = ("error_resolution", "failure_scenario", "success_playbook", "human_correction")
_IN_ANY_ERROR = """
    and are bash can cannot code command could directory error errors exit failed failure fatal file
    for found from line missing not such the this was with
"""


class RunDifference(NamedTuple):
    name: str
    before: str  # empty when it was not there
    after: str


class Commit(NamedTuple):
    hash: str
    subject: str
    files: list[str]


class ProcedureDiagnosis(NamedTuple):
    good: Run | None  # the last success before `bad`
    bad: Run | None  # the first of the latest run of failures
    latest: Run | None
    files: list[RunDifference]
    programs: list[RunDifference]
    params: list[RunDifference]
    commits: list[Commit]  # between the two, newest first, that touched what the steps name
    between: int | None  # all the commits between the two; None when git cannot tell
    cards: list[Card]


def diagnose_procedure(memory: Memory, procedure: Procedure) -> ProcedureDiagnosis:
    runs = read_runs(memory.project, procedure)
    good, bad, latest = _turning_point([run for run in runs if run.outcome in COUNTED_OUTCOMES])
    if not bad and runs and runs[-1].outcome == "precondition_failed":
        good, bad, latest = latest, runs[-1], runs[-1]
    found = ProcedureDiagnosis(good, bad, latest, [], [], [], [], None, [])
    if not bad:
        return found
    found = found._replace(cards=_related_cards(memory, bad))
    if not good or "import" in (good.source, bad.source):
        return found
    # With other steps, a file on one side only was merely named on that side only.
    same = good.version == bad.version
    files = _differences(good.files, bad.files, one_sided=same)
    if good.local and bad.local:
        files += _differences(good.ignored, bad.ignored, one_sided=same)
    commits, between = _commits_between(memory.project, good, bad)
    return found._replace(
        files=files,
        programs=_differences(good.programs, bad.programs),
        params=_differences(good.params, bad.params),
        commits=commits,
        between=between,
    )


def repeats_failed_step(found: ProcedureDiagnosis, fix: str) -> bool:
    """Whether a fix starts by doing just what a failed step did, and so is no advice."""
    calls = [call for call in Command(fix).calls if not call.via]
    first = next((n for n, call in enumerate(calls) if not is_shell_glue(call)), len(calls))
    start = {(call.assignments, call.words) for call in calls[: first + 1]}
    return bool(start) and any(
        start <= {(call.assignments, call.words) for call in Command(run.command).calls}
        for run in (found.bad, found.latest)
        if run and not run.succeeded
    )


def _turning_point(runs: list[Run]) -> tuple[Run | None, Run | None, Run | None]:
    good = bad = previous = None
    for run in runs:
        if not run.succeeded and (previous is None or previous.succeeded):
            good, bad = previous, run
        previous = run
    return good, bad, previous


def _differences(
    before: Mapping[str, str], after: Mapping[str, str], *, one_sided: bool = False
) -> list[RunDifference]:
    names = before.keys() | after.keys() if one_sided else before.keys() & after.keys()
    changes = (
        RunDifference(name, before.get(name, ""), after.get(name, "")) for name in sorted(names)
    )
    return [change for change in changes if change.before != change.after]


def _commits_between(project: Project, good: Run, bad: Run) -> tuple[list[Commit], int | None]:
    # Published runs are other people's text, and must not become options of git.
    if not all(re.fullmatch(r"[0-9a-f]{7,64}", run.commit) for run in (good, bad)):
        return [], None
    span = f"{good.commit}..{bad.commit}"
    count = git(project.root, "rev-list", "--count", span, "--")
    if count.returncode:
        return [], None
    names = {*good.files, *bad.files, *_files_in(project, f"{bad.cause}\n{bad.output}")}
    paths = sorted(n for n in names if n and not n.startswith(("/", "..")) and n.isprintable())
    options = ["--format=%x00%h %s", "--name-only", "--no-renames", "--relative", "--no-merges"]
    command = ["--literal-pathspecs", "-c", "core.quotePath=false", "log", "--no-show-signature"]
    log = git(project.root, *command, *options, f"-{MAX_COMMITS}", span, "--", *paths)
    commits = []
    for entry in log.stdout.split("\0")[1:] if paths else ():
        heading, *files = filter(None, entry.split("\n"))
        short, _, subject = heading.partition(" ")
        commits.append(Commit(short, subject, files))
    return commits, int(count.stdout)


def _files_in(project: Project, output: str) -> list[str]:
    """What the error itself names, which a script may have read without any step naming it."""
    words = (word.strip(".") for word in re.findall(r"[\w./-]{3,200}", output))
    relative = {os.path.normpath(project.relative(word).lstrip("/")) for word in words}
    return [name for name in relative if re.search(r"\w\.[a-zA-Z]\w{0,8}$", name)][:50]


def _related_cards(memory: Memory, bad: Run) -> list[Card]:
    signatures = filter(None, [bad.signature, *find_signatures(bad.output or bad.cause)])
    cards = memory.index.by_key("signature", *signatures)
    telling = _words(bad.cause)
    for card in (hit.card for hit in search(memory, f"{bad.cause} {bad.command}")):
        text = " ".join([card.title, card.body, *card.texts("error")])
        shared = telling & _words(text)
        same_error = len(shared) >= max(0.6 * len(telling), min(len(telling), 2), 1)
        same_command = bad.command in card.texts("command") and (shared or not telling)
        # A playbook of this very step would only say to run it.
        same_steps = card.type == "success_playbook" and bad.command in card.body
        if card.type in _WITH_A_FIX and (same_error or same_command) and not same_steps:
            cards.append(card)
    return list({card.id: card for card in cards}.values())[:MAX_CARDS]


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]{3,}", text.lower())) - set(_IN_ANY_ERROR.split())
