"""The acts in a command line or a file tool's call, each as it stands after those before it."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import partial

from terra_mem.commands import git_arguments
from terra_mem.commands.command import Command
from terra_mem.commands.file_effects import FileEffect, file_effects
from terra_mem.commands.invocation import Invocation, is_unknown
from terra_mem.rules.acts import TRIAL_FLAGS, Act, Later, Step
from terra_mem.rules.work_tree import WorkTree
from terra_mem.store.file_change import FileChange
from terra_mem.store.project import is_within
from terra_mem.store.rule_format import MOMENTS


def acts_of_command(
    command: Command,
    root: str,
    *,
    changed: Sequence[str] = (),
    history: Sequence[Step] | None = None,
    live: bool = False,
) -> list[Act]:
    """Unless it is `live`, the command is long past, so neither git nor the disk is asked."""
    return list(CommandLine(command, WorkTree(root), live=live).acts(MOMENTS, changed, history))


def act_of_change(change: FileChange, tree: WorkTree, *, with_text: bool = True) -> Act | None:
    """None for a file outside the project. Finding the added lines of a large file takes time."""
    names = project_names(change.path, tree.holding(change.path), follow=not change.removed)
    if not names:
        return None
    if change.removed:
        return Act("delete", names)
    act = Act("edit", names, new=change.is_new)
    if not with_text:
        return act
    numbers, lines = change.added
    return act._replace(text="\n".join(lines), line_numbers=numbers, whole_text=change.after)


def project_names(path: str, tree: WorkTree, *, follow: bool = True) -> list[str]:
    """As it is spelled, and where its links lead."""
    spelled = os.path.normpath(path) + "/" * path.endswith("/")
    folder, name = os.path.split(path)
    real = os.path.realpath(path) if follow else os.path.join(os.path.realpath(folder), name)
    return list(dict.fromkeys(filter(None, map(tree.name, (spelled, real)))))


def is_only_a_trial(call: Invocation) -> bool:
    return call.has_flag(*TRIAL_FLAGS)


class CommandLine:
    """Follows one line from its start: what it has written, staged and checked out so far."""

    def __init__(self, command: Command, tree: WorkTree, *, live: bool) -> None:
        self._tree, self._live = tree, live
        self.calls = [self._with_absolute_folder(call) for call in command.calls]
        self._separators = _separators(self.calls)
        self._texts: dict[str, str | None] = {}  # by path, for the files written so far
        self._written: list[tuple[int, str]] = []  # the call's number, and a name in the project
        self._additions: list[Invocation] = []
        self._branch: str | None = None
        self._has_committed = self._was_unstaged = False

    def acts(
        self, moments: Collection[str], changed: Sequence[str], history: Sequence[Step] | None
    ) -> Iterator[Act]:
        """`changed` and `history` are the session's, before this line."""
        for number, call in enumerate(self.calls):
            if call.remote:
                continue
            so_far = Later(partial(self._changed_before, number, changed))
            steps = None if history is None else Later(partial(self._steps, number, history))
            branches = self._current_branch(self._tree)
            for act in self._acts_of(number, call, moments, so_far):
                if act.moment in moments:
                    yield act._replace(
                        branches=act.branches if act.moment in ("commit", "push") else branches,
                        changed=so_far,
                        history=steps,
                    )

    def effects(self, call: Invocation) -> list[FileEffect]:
        """What a call writes and removes, with git's own `mv` and `rm`."""
        if call.remote or is_only_a_trial(call):
            return []
        if call.program == "git":
            inner = git_arguments.git_subcommand(call)
            if inner.program in ("mv", "rm") and not inner.has_flag("--cached", "-n"):
                call = inner
        return list(file_effects(call, on_disk=self._live))

    def _acts_of(
        self, number: int, call: Invocation, moments: Collection[str], changed: Sequence[str]
    ) -> Iterator[Act]:
        folders = Later(partial(self._names, call.cwd + "/", follow=False))
        yield Act("run", folders if call.cwd else (), _typed(call), call=call)
        if set(moments) == {"run"}:
            return
        if call.program == "git" and not is_only_a_trial(call):
            inner = git_arguments.git_subcommand(call)
            tree = self._tree.at(os.path.realpath(inner.cwd)) if inner.cwd else self._tree
            if tree and (act := self._git_act(number, inner, tree, changed)):
                yield act._replace(call=call)
        removed = []
        for effect in self.effects(call):
            names = self._names(effect.path, follow=not effect.removed)
            self._written += [(number, name) for name in names if not name.endswith("/")]
            if effect.removed:
                removed += names
            elif act := self._edit_act(effect, names, wanted="edit" in moments):
                yield act._replace(call=call)
        if removed:
            yield Act("delete", removed, call=call)

    def _names(self, path: str, *, follow: bool) -> list[str]:
        tree = self._tree.holding(path) if self._live else self._tree
        return project_names(path, tree, follow=follow)

    def _edit_act(self, effect: FileEffect, names: list[str], *, wanted: bool) -> Act | None:
        path, rewrite = effect.path, effect.rewrite
        if effect.copy_of and wanted and names and (text := self._text_of(effect.copy_of)):
            rewrite = partial(_replaced, text)
        after = rewrite(self._text_of(path) or "") if rewrite else None
        self._texts[path] = after
        if not (wanted and names):
            return None
        if not self._live:
            return Act("edit", names, after, new=None)
        change = FileChange(path, partial(_replaced, after or ""))
        return act_of_change(change, self._tree, with_text=after is not None)

    def _text_of(self, path: str) -> str | None:
        if path in self._texts or not self._live:
            return self._texts.get(path)
        return FileChange(path).before if os.path.isfile(path) else None

    def _git_act(
        self, number: int, call: Invocation, tree: WorkTree, changed: Sequence[str]
    ) -> Act | None:
        current = self._current_branch(tree)
        if call.program in ("add", "stage", "rm", "mv") and not call.has_flag("-n"):
            self._additions.append(call)
        elif call.program == "reset" and call.positionals() in ([], ["HEAD"]):
            self._additions, self._was_unstaged = [], True
        elif _unstages(call):
            self._additions.append(call)
        elif call.program == "commit":
            call = git_arguments.with_options_apart(call)
            staged = not (self._has_committed or self._was_unstaged)
            files = Later(partial(self._taken, number, call, tree, self._additions, staged))
            self._additions, self._has_committed = [], True
            message = git_arguments.commit_message(call, self._text_of)
            return Act("commit", files if self._live else changed, message, branches=current)
        elif call.program == "push" and not call.has_flag("-n"):
            if self._live and call.has_flag("--all", "--branches", "--mirror"):
                return Act("push", changed, call.text, branches=Later(lambda: tree.branches))
            targets = Later(lambda: git_arguments.pushed_branches(call, "".join(current)))
            return Act("push", changed, call.text, branches=targets)
        elif name := git_arguments.created_branch(call):
            self._branch = name if call.program in ("checkout", "switch") else self._branch
            return Act("branch", text=None if is_unknown(name) else name)
        elif call.program in ("checkout", "switch") and "--" not in call.args:
            names = call.positionals()
            if len(names) == 1 and not os.path.lexists(call.path(names[0]) or ""):
                self._branch = names[0]
        return None

    def _current_branch(self, tree: WorkTree) -> Sequence[str]:
        if self._branch is not None or not self._live:
            return [self._branch] if self._branch else []
        return Later(lambda: [tree.branch] if tree.branch else [])

    def _taken(
        self,
        number: int,
        commit: Invocation,
        tree: WorkTree,
        additions: list[Invocation],
        with_staged: bool,
    ) -> list[str]:
        """The files that a commit would take."""
        written = {name: "??" for at, name in self._written if at < number}
        for name in written:
            if os.path.lexists(os.path.join(tree.root, name)):
                written[name] = " M"
        status = written | tree.status
        taken = {name for name, state in status.items() if state[0] not in " ?" and with_staged}
        tracked = {name for name, state in status.items() if state != "??"}
        for addition in additions:
            is_update = addition.has_flag("-u", "--update")
            specs = addition.positionals()
            if _unstages(addition):
                taken -= _selected(specs, addition, taken, tree)
                continue
            if specs or is_update or addition.has_flag("-A", "--all"):
                taken |= _selected(specs, addition, tracked if is_update else status, tree)
            # The status lacks ignored files, and those that a script in this line will make.
            for path in filter(None, (addition.path(s) for s in specs if s[:1] != ":")):
                is_forced = addition.has_flag("-f", "--force")
                if addition.program == "add" and (is_forced or not os.path.lexists(path)):
                    taken.update(project_names(path + "/" * os.path.isdir(path), tree))
        if specs := git_arguments.commit_pathspecs(commit):
            named_files = _selected(specs, commit, tracked | taken, tree)
            return sorted(
                named_files | taken if commit.has_flag("-i", "--include") else named_files
            )
        return sorted(taken | tracked if commit.has_flag("-a", "--all") else taken)

    def _changed_before(self, number: int, changed: Sequence[str]) -> list[str]:
        return [*changed, *(name for at, name in self._written if at < number)]

    def _steps(self, number: int, history: Sequence[Step]) -> list[Step]:
        """A call runs only if those that `&&` joins to it have passed."""
        start = number
        while start and self._separators[start - 1] in ("&&", "|", "$()"):
            start -= 1
        steps = list(history)
        for at, call in enumerate(self.calls[:number]):
            passed = at >= start and self._separators[at] == "&&"
            written = [name for by, name in self._written if by == at]
            steps.append(Step(written, [call] * passed))
        return steps

    def _with_absolute_folder(self, call: Invocation) -> Invocation:
        if not call.cwd or os.path.isabs(call.cwd):
            return call
        return call._replace(cwd=os.path.normpath(os.path.join(self._tree.root, call.cwd)))


def _unstages(call: Invocation) -> bool:
    """`git reset FILE` or `git restore --staged FILE`, where the line tells which files."""
    files = call.positionals()
    is_undoing = call.program == "reset" or (
        call.program == "restore" and call.has_flag("-S", "--staged")
    )
    return is_undoing and bool(files) and not any(map(is_unknown, files))


def _replaced(new: str, _old: str) -> str:
    return new


def _typed(call: Invocation) -> str:
    has_heredoc = any("<<" in r.operator and "<<<" not in r.operator for r in call.redirects)
    return f"{call.text}\n{call.stdin}" if has_heredoc and call.stdin else call.text


def _separators(calls: list[Invocation]) -> list[str]:
    """What joins each call to the next, seen through `bash -c`, `set -e` and `pipefail`."""
    found: list[str] = []
    outer: dict[str, str] = {}
    joining: set[str] = set()
    for call, following in zip(calls, [*calls[1:], None], strict=False):
        separator = "$()" if call.via == "$()" else call.separator or outer.get(call.via, "")
        if call.program == "set":
            joining |= {";"} if call.has_flag("-e") else set()
            joining |= {"|"} if "pipefail" in call.args else set()
        if following and following.via == call.program != call.via:
            outer[call.program], separator = separator, "&&"
        found.append("&&" if separator in joining else separator)
    return found


def _selected(
    specs: list[str], call: Invocation, names: Collection[str], tree: WorkTree
) -> set[str]:
    """The names that git's pathspecs pick. With none but exclusions, they pick all."""

    def picker(spec: str) -> Callable[[str], bool]:
        path = tree.root + "/" + spec[2:] if spec.startswith(":/") else call.path(spec)
        if path is None:  # such as `$(git diff --name-only)`
            return lambda _: True
        path = os.path.realpath(os.path.dirname(path)) + "/" + os.path.basename(path)
        return lambda file: is_within(file, path.rstrip("/")) or fnmatchcase(file, path)

    marks = (":!", ":^", ":(exclude)")
    left_out = [picker(s.removeprefix(m)) for s in specs for m in marks if s.startswith(m)]
    wanted = [picker(spec) for spec in specs if not spec.startswith(marks)]
    return {
        name
        for name in names
        for file in [f"{tree.root}/{name}"]
        if (not wanted or any(picks(file) for picks in wanted))
        and not any(picks(file) for picks in left_out)
    }
