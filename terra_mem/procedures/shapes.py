"""What a procedure's steps look like when someone runs them by hand. Light enough for a hook."""

from collections.abc import Sequence, Set
from typing import TYPE_CHECKING, Any, NamedTuple

from terra_mem.memory.memory import Memory
from terra_mem.store.project import Project
from terra_mem.store.session_state import Progress, SessionState
from terra_mem.store.stamps import combine_stamps, stamps_in
from terra_mem.text.words import command_words

if TYPE_CHECKING:
    from terra_mem.procedures.actions import Action
    from terra_mem.store.procedures import Procedure, Step

ANY_VALUE = "\x01"  # stands where a parameter's value would


class StepShape(NamedTuple):
    number: int
    probe: list[str]  # words that a line must hold, before it is worth parsing
    actions: list[Any]  # for each: its directory, its variables and its words
    is_everyday: bool


class ProcedureShape(NamedTuple):
    name: str
    title: str
    version: str
    params: list[str]
    steps: list[StepShape]  # without those that a replay skips

    @property
    def key(self) -> str:
        return f"{self.name} {self.version}"

    def progress_in(self, session: SessionState) -> Progress:
        """How far a session has come through these steps by hand."""
        fresh = Progress(next=0, stuck=False, helped=False, passes=0)
        return session.progress.get(self.key) or fresh

    def may_be_in(self, words: Set[str]) -> bool:
        return any(all(word in words for word in step.probe) for step in self.steps)

    def steps_in(
        self, actions: "Sequence[Action]", expected: int = 0
    ) -> list[tuple[int, int, int]]:
        """For each step that was done, in order: its index, and where its actions start and end."""
        found, at, count = [], 0, len(self.steps)
        while at < len(actions):
            turns = ((expected + n) % count for n in range(count))  # two steps can be the same
            index = next((i for i in turns if self._fits(self.steps[i], actions, at)), None)
            if index is None:
                at += 1
            else:
                found.append((index, at, at + len(self.steps[index].actions)))
                expected, at = index + 1, found[-1][2]
        return found

    def _fits(self, step: StepShape, actions: "Sequence[Action]", at: int) -> bool:
        done = actions[at : at + len(step.actions)]
        return len(done) == len(step.actions) and all(
            cwd == action.cwd
            and _all_fit(words, action.words)
            and _all_fit(variables, _variables(action, self.params))
            for (cwd, variables, words), action in zip(step.actions, done, strict=True)
        )


def load_shapes(memory: Memory) -> list[ProcedureShape]:
    """Of every procedure; of none, for an agent in a clone that is not trusted."""
    if memory.index.hide_team:
        return []
    folder = memory.project.folder("team", "procedures")
    files, folders = stamps_in(folder, ".jsonl")
    if not files:
        return []

    def read() -> list[ProcedureShape]:
        from terra_mem.store.procedure_file import read_procedures

        return [shape_of(memory.project, procedure) for procedure in read_procedures(folder)[0]]

    rows = memory.index.derived("procedure shapes", (folder, combine_stamps(files, folders)), read)
    return [
        ProcedureShape(*row)._replace(steps=[StepShape(*step) for step in row[-1]]) for row in rows
    ]


def shape_of(project: Project, procedure: "Procedure") -> ProcedureShape:
    params, steps = list(procedure.params), []
    for number, step in enumerate(procedure.steps, 1):
        actions = step_actions(project, step, dict.fromkeys(params, ANY_VALUE))
        if actions and not step.privileged:
            first = actions[0]
            probe = set(command_words(first.text)) & set(command_words(" ".join(first.words)))
            forms = [[a.cwd, _variables(a, params), a.words] for a in actions]
            is_everyday = all(
                action.is_everyday or action.words == [ANY_VALUE] for action in actions
            )
            steps.append(StepShape(number, sorted(probe) or [ANY_VALUE], forms, is_everyday))
        elif not step.privileged and not step.command.startswith("cd "):
            # It is never seen to be done.
            steps.append(StepShape(number, [ANY_VALUE], [["?", [], []]], True))
    return ProcedureShape(procedure.name, procedure.title, procedure.version, params, steps)


def step_actions(project: Project, step: "Step", env: dict[str, str]) -> "list[Action]":
    """Without settings such as `source`, which a session does once and a step does each time."""
    from terra_mem.procedures.actions import parse_actions
    from terra_mem.store.procedures import step_directory

    actions = parse_actions(step.command, step_directory(project, step), project.root, env)
    return [action for action in actions if action.kind != "setting"] or actions


def _variables(action: "Action", params: Sequence[str]) -> list[str]:
    return [f"{name}={v}" for name, v in sorted(action.variables.items()) if name not in params]


def _all_fit(patterns: Sequence[str], words: Sequence[str]) -> bool:
    return len(patterns) == len(words) and all(map(_fits, patterns, words))


def _fits(pattern: str, word: str) -> bool:
    if ANY_VALUE not in pattern:
        return pattern == word
    first, *middle, last = pattern.split(ANY_VALUE)
    if not word.startswith(first) or (not first and word.startswith("-")):  # `--help` is no value
        return False
    at = len(first)
    for piece in middle:
        if (at := word.find(piece, at)) < 0:
            return False
        at += len(piece)
    return word[at:].endswith(last)
