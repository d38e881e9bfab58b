"""Line a session's commands up with a procedure's steps, and find where it did otherwise."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rapidfuzz import fuzz

from terra_mem.procedures.actions import Action
from terra_mem.procedures.shapes import ANY_VALUE, ProcedureShape

MAX_GAP = 12  # commands between two steps; more, and the session has moved on to other work
MAX_ADDED = 3  # in one place
MAX_TRIES = 30
MIN_SIMILARITY = 70
MIN_SIMILARITY_IN_PLACE = 40


class ActionResult(NamedTuple):
    action: Action
    worked: bool | None
    line: int  # the same for the actions of one command line
    step: int | None = None  # the index of the step that this is


class Alignment(NamedTuple):
    """How a session got through. Keys are indexes into the shape's steps."""

    changed: dict[int, Action]
    dropped: list[int]
    before: dict[int, list[Action]]  # what else it did before a step, or after the last
    failed_first: set[int]  # the steps that had failed first


def align_last_run(
    shape: ProcedureShape, session: Sequence[ActionResult], broken: int | None
) -> Alignment | None:
    """The last time that the session got to the end. `broken` is the step that fails in replay."""
    done = _label_steps(shape, session)
    ends = [at for at, item in enumerate(done) if item.step is not None and item.worked]
    chains = [_step_positions(done, end) for end in reversed(ends[-MAX_TRIES:])]
    if not ends and (broken is not None or any(item.step is not None for item in done)):
        chains.append({})
    return next(filter(None, (_align(shape, done, chain, broken) for chain in chains)), None)


def _label_steps(shape: ProcedureShape, session: Sequence[ActionResult]) -> list[ActionResult]:
    """One item for each step, and none for looking around or editing."""
    done, at = [], 0
    spans = shape.steps_in([item.action for item in session])
    for index, start, end in [*spans, (None, len(session), len(session))]:
        done += [item for item in session[at:start] if item.action.kind not in ("look", "edit")]
        if index is not None:
            outcomes = [item.worked for item in session[start:end]]
            worked = None if None in outcomes else all(outcomes)
            done.append(session[start]._replace(worked=worked, step=index))
        at = end
    return done


def _step_positions(done: list[ActionResult], end: int) -> dict[int, int]:
    """Where each step succeeded, walking back from one of them."""
    chain: dict[int, int] = {}
    lowest, latest = 0, end
    for at in range(end, -1, -1):
        index = done[at].step
        if latest - at > MAX_GAP:
            break
        if index is not None and done[at].worked and (not chain or index < lowest):
            chain[index], lowest, latest = at, index, at
    tight: dict[int, int] = {}
    for index in sorted(chain):  # a step that was run twice counts where it first succeeded
        start = max(tight.values(), default=chain[index] - 1) + 1
        places = range(start, chain[index] + 1)
        tight[index] = next(at for at in places if done[at].step == index and done[at].worked)
    return tight


def _align(
    shape: ProcedureShape, done: list[ActionResult], exact: dict[int, int], broken: int | None
) -> Alignment | None:
    count, places = len(shape.steps), dict(exact)
    first = min(exact.values(), default=len(done))
    nearby = done[max(first - MAX_GAP, 0) : max(exact.values(), default=first) + MAX_GAP]
    failed_first = {i.step for i in nearby if i.step is not None and i.worked is False}
    suspect = failed_first | ({broken} if broken is not None else set())
    for index in range(count):
        if index not in places:
            at = _find_replacement(shape, done, places, index, index in suspect)
            places |= {} if at is None else {index: at}
    dropped = [index for index in range(count) if index not in places]
    unexplained = [index for index in dropped if index not in suspect]
    # Stopping early is not success, and neither is the odd step run for its own sake.
    if count - 1 in dropped or (unexplained and len(places) < max(2, count / 2)):
        return None
    changed = {index: done[at].action for index, at in places.items() if index not in exact}
    if not exact and not suspect.intersection(changed):
        return None
    # If it works as written now, something else fixed it.
    fixed_otherwise = not suspect.isdisjoint(exact)
    return Alignment(
        changed, dropped, dict(_extra_actions(done, places, count, fixed_otherwise)), failed_first
    )


def _find_replacement(
    shape: ProcedureShape,
    done: list[ActionResult],
    places: dict[int, int],
    index: int,
    suspect: bool,
) -> int | None:
    """The command that took a step's place: between its neighbours, and the most like it."""
    after = max((at for other, at in places.items() if other < index), default=None)
    until = min((at for other, at in places.items() if other > index), default=None)
    if after is not None:
        span = range(after + 1, min(after + MAX_GAP, len(done)) if until is None else until)
    else:
        span = range(len(done)) if until is None else range(max(until - MAX_GAP, 0), until)
    candidates = [at for at in span if _can_be_step(done[at]) and done[at].action.kind != "setting"]
    wanted = shape.steps[index].actions[0][2]
    scored = [(_similarity(wanted, done[at].action), at) for at in candidates]
    enclosed = after is not None and until is not None
    needed = MIN_SIMILARITY_IN_PLACE if enclosed or (suspect and places) else MIN_SIMILARITY
    score, at = max(scored, default=(-1.0, 0))
    return at if score >= needed else None


def _similarity(wanted: list[str], action: Action) -> float:
    """`MIN_SIMILARITY` or more for the same script, subcommand, or words in a wrapper."""
    ours, theirs = (" ".join(words).replace(ANY_VALUE, "") for words in (wanted, action.words))
    job = wanted[:1] if "." in wanted[0] or "/" in wanted[0] else wanted[:2]
    same_job = action.words[: len(job)] == job or f" {ours} " in f" {theirs} "
    return max(fuzz.ratio(ours, theirs), MIN_SIMILARITY * same_job)


def _extra_actions(
    done: list[ActionResult], places: dict[int, int], count: int, fixed_otherwise: bool
) -> Iterator[tuple[int, list[Action]]]:
    previous = None
    for index, at in sorted(places.items()):
        if previous is None:
            gap = _setup_before(done[max(at - MAX_GAP, 0) : at], done[at].line, fixed_otherwise)
        else:
            gap = done[previous + 1 : at]
        yield index, _needed_actions(gap)
        previous = at
    last = max(places.values())
    yield (
        count,
        _needed_actions([item for item in done[last + 1 :] if item.line == done[last].line]),
    )


def _setup_before(
    earlier: list[ActionResult], line: int, fixed_otherwise: bool
) -> list[ActionResult]:
    """Of what came before the first step, the part that was done for its sake."""
    failures = [at for at, i in enumerate(earlier) if i.step is not None and i.worked is False]
    if failures:
        return earlier[failures[-1] :]
    start = len(earlier)
    while start and earlier[start - 1].step is None:
        item = earlier[start - 1]
        if not (
            (fixed_otherwise and len(earlier) - start < 2)
            or item.line == line
            or item.action.is_setup
        ):
            break
        start -= 1
    return earlier[start:]


def _needed_actions(gap: list[ActionResult]) -> list[Action]:
    useful = (item.action for item in gap if _can_be_step(item) and item.action.kind != "chore")
    actions = list({action.key: action for action in useful}.values())
    if sum(action.kind == "work" for action in actions) > MAX_ADDED:
        actions = [action for action in actions if action.is_setup][-MAX_ADDED:]
    return actions


def _can_be_step(item: ActionResult) -> bool:
    return (
        item.step is None
        and item.worked is True
        and item.action.portable
        and item.action.in_project
    )
