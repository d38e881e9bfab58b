"""Git commands whose harm depends on what they name and on the state of the checkout."""

import os
import re
from collections.abc import Callable
from fnmatch import fnmatchcase

from terra_mem.commands.invocation import Invocation, after_options, is_unknown, producer_of
from terra_mem.commands.plain_tools import has_long_option
from terra_mem.commands.tools import find_tool
from terra_mem.guard.environment import (
    DEFAULT_BRANCHES,
    LONG_LIVED_BRANCHES,
    CommandEnvironment,
    WorkingTree,
    real_path,
)
from terra_mem.guard.loss import untracked_loss
from terra_mem.guard.rulebook import RuleHit
from terra_mem.guard.targets import worst_hit
from terra_mem.store.project import is_within

_EVERYTHING = (".", "*", ":/", ":/*", ":/.", ":(top)", "**", "./*")


class GitCommand:
    """One git command, past git's own options, with the checkout that it would act on."""

    def __init__(self, call: Invocation, command_env: CommandEnvironment) -> None:
        rest = after_options(call.args, find_tool("git").options)
        self.options = call.before(rest)
        for folder in self.options.values("-C") + self.options.values("--work-tree"):
            call = call._replace(cwd=call.path(folder) or "")
        self.name, self.command_env = "".join(rest[:1]), command_env
        self.call = call._replace(args=rest[1:])
        self.folder = real_path(call.cwd) if call.cwd and not call.remote else None
        self.checkout: WorkingTree | None = (
            command_env.checkout(self.folder) if self.folder else None
        )

    @property
    def is_in_scratch(self) -> bool:
        """A repository in a temporary folder is an experiment, though its remote is not."""
        elsewhere = self.options.values("--git-dir") or self.name == "push"
        return bool(self.folder and self.command_env.is_scratch(self.folder) and not elsewhere)

    @property
    def forced(self) -> bool:
        return self.call.has_flag("-f", "--force")

    @property
    def branch(self) -> str:
        """The current branch, or "" when it cannot be told."""
        return self.command_env.branch or (self.checkout.branch if self.checkout else "")

    def is_default(self, branch: str) -> bool:
        return branch in (self.checkout.default_branches if self.checkout else DEFAULT_BRANCHES)

    def is_merged(self, ref: str) -> bool | None:
        """Whether another branch or a tag holds its commits. None if there is no such ref."""
        asked = ("for-each-ref", "--format=%(refname)", f"--contains={ref}")
        holders = self.checkout.run_git(*asked) if self.checkout else None
        if holders is None:
            return None
        return any(name not in (ref, "refs/stash") for name in holders.split())


def git_hit(git: GitCommand) -> RuleHit | None:
    check = _SUBCOMMANDS.get(git.name)
    return check(git) if check else None


def _reset(git: GitCommand) -> RuleHit | None:
    return RuleHit("git.reset-hard") if has_long_option(git.call, "--hard") else None


def _checkout(git: GitCommand) -> RuleHit | None:
    call = git.call
    flags = call._replace(args=tuple(a for a in call.args if not re.match("-[bBcC].", a)))
    if flags.has_flag("-f", "--force") or has_long_option(call, "--discard-changes"):  # not `-bfix`
        named = call.args[call.args.index("--") + 1 :] if "--" in call.args else ()
        if not named:
            return RuleHit("git.discard-tree")
    if new := call.value("-b", "-B", "-c", "-C", "--create", "--force-create", "--orphan"):
        hit = _branch_overwrite_hit(git, new) if call.value("-B", "-C", "--force-create") else None
        git.command_env.branch = new
        return hit
    operands = call.positionals(("--conflict",))
    if len(operands) == 1 and "--" not in call.args and not _names_files(git, operands[0]):
        git.command_env.branch = operands[0]
    if git.name == "switch" or call.has_flag("-p", "--patch", "--ours", "--theirs"):
        return None
    if "--" in call.args:
        paths = list(call.args[call.args.index("--") + 1 :])
    else:
        paths = [word for word in operands if _names_files(git, word)]
    revisions = [word for word in operands if word not in paths]
    return _discard(
        git, paths, staged_too=bool(revisions), from_revision=revisions not in ([], ["HEAD"])
    )


def _names_files(git: GitCommand, word: str) -> bool:
    listed = producer_of(word)
    if listed:
        return bool({"diff", "ls-files", "status", "find"} & {listed.program, *listed.args})
    path = git.call.path(word)
    return word in _EVERYTHING or "*" in word or bool(git.folder and path and os.path.lexists(path))


def _restore(git: GitCommand) -> RuleHit | None:
    call = git.call
    staged = call.has_flag("-S") or has_long_option(call, "--staged")
    if staged and not (call.has_flag("-W") or has_long_option(call, "--worktree", 3)):
        return None
    if call.has_flag("-p", "--patch", "--ours", "--theirs"):
        return None
    from_revision = call.value("-s", "--source") not in (None, "HEAD")
    return _discard(
        git, call.positionals(("-s", "--source")), staged_too=staged, from_revision=from_revision
    )


def _rm(git: GitCommand) -> RuleHit | None:
    if not git.forced or git.call.has_flag("--cached", "-n"):
        return None
    return _discard(git, git.call.positionals(), staged_too=True, from_revision=True)


def _discard(
    git: GitCommand, specs: list[str], *, staged_too: bool, from_revision: bool
) -> RuleHit | None:
    """What is lost by overwriting these paths. A whole folder is a hit unless `from_revision`."""
    paths = [git.call.path(spec) for spec in specs[:400]]
    folders = [real_path(path) for path in paths if path and os.path.isdir(path)]
    if (
        folders
        and git.checkout
        and not from_revision
        and git.checkout.tracked_folders & set(folders)
    ):
        return RuleHit("git.discard-tree")
    return worst_hit(_discard_one(git, spec, staged_too) for spec in specs[:400])


def _discard_one(git: GitCommand, spec: str, staged_too: bool) -> RuleHit | None:
    if _is_whole_tree(git, spec) or (producer_of(spec) and _names_files(git, spec)):
        return RuleHit("git.discard-tree")
    path, checkout = git.call.path(spec), git.checkout
    if path is None or checkout is None:
        return RuleHit("git.discard-file", spec) if is_unknown(spec) or not git.folder else None
    path = real_path(path)
    changed = checkout.changed if staged_too else checkout.unstaged
    lost = [name for name in changed if is_within(name, path) or fnmatchcase(name, path)]
    if not lost:
        return RuleHit("git.discard-file", spec) if checkout.failed else None
    shown = os.path.relpath(lost[0], checkout.top)
    return RuleHit("git.discard-file" if lost == [path] else "git.discard-tree", shown)


def _is_whole_tree(git: GitCommand, spec: str) -> bool:
    path = git.call.path(spec)
    above = bool(path and git.folder and is_within(git.folder, real_path(path)))
    return above or spec in _EVERYTHING or spec.startswith((":!", ":^", ":(ex"))


def _clean(git: GitCommand) -> RuleHit | None:
    call, checkout = git.call, git.checkout
    unforced = any("requireforce" in value.lower() for value in git.options.values("-c"))
    forced = git.forced or unforced or has_long_option(call, "--force", 3)
    if not forced or call.has_flag("-n", "-i", "--interactive"):
        return None
    specs = call.positionals(("-e", "--exclude")) or ["."]
    paths = [call.path(spec) for spec in specs]
    if call.has_flag("-X") and checkout:
        scopes = [real_path(path or checkout.top) for path in paths[:50]]
        ignored = [p for p in checkout.ignored if any(is_within(p, scope) for scope in scopes)]
        return worst_hit(untracked_loss(path, git.command_env, checkout) for path in ignored[:400])
    if checkout is None or None in paths or any(_is_whole_tree(git, spec) for spec in specs):
        return RuleHit("git.clean")
    named = [real_path(path) for path in paths if path]
    if not checkout.tracked_folders.isdisjoint(named):
        return RuleHit("git.clean")
    named += [name for name in checkout.untracked if any(fnmatchcase(name, p) for p in named)]
    return worst_hit(untracked_loss(path, git.command_env, checkout) for path in named[:400])


def _push(git: GitCommand) -> RuleHit | None:
    call = git.call
    if call.has_flag("-n"):
        return None
    leased = has_long_option(call, "--force-with-lease", 9)
    many = call.has_flag("--all", "--branches")
    if (
        has_long_option(call, "--mirror")
        or call.has_flag("--prune")
        or (many and (git.forced or leased))
    ):
        return RuleHit("git.push-mirror")
    refspecs = call.positionals(("-o", "--push-option", "--repo", "--receive-pack"))[1:]
    if not refspecs and call.has_flag("--tags"):
        return RuleHit("git.push-force", "tags") if git.forced else None
    if not refspecs and leased and git.checkout and not git.command_env.branch:
        # With push.default = upstream, a branch can go to one of another name.
        pushed_to = git.checkout.run_git("rev-parse", "--abbrev-ref", "@{push}") or ""
        refspecs = pushed_to.partition("/")[2].split()
    return worst_hit(_push_one(git, refspec, leased) for refspec in refspecs[:50] or ["HEAD"])


def _push_one(git: GitCommand, refspec: str, leased: bool) -> RuleHit | None:
    forced = git.forced or refspec.startswith("+")
    deleted = (
        git.call.has_flag("-d") or has_long_option(git.call, "--delete") or refspec.startswith(":")
    )
    if not (forced or leased or deleted):
        return None
    branch = refspec.lstrip("+").rpartition(":")[2].removeprefix("refs/heads/")
    listed = producer_of(refspec)
    if listed and deleted:
        return None if _lists_only_merged(listed) else RuleHit("git.push-mirror")
    if branch in ("HEAD", "@") or listed:
        branch = git.branch
    long_lived = branch in LONG_LIVED_BRANCHES or fnmatchcase(branch, "release/*[0-9x]")
    if git.is_default(branch) or (deleted and long_lived):
        return RuleHit("git.push-default", branch)
    if deleted:
        remote = "".join(git.call.positionals()[:1])
        unmerged = git.is_merged(f"refs/remotes/{remote}/{branch}") is False
        return RuleHit("git.branch-unmerged", branch) if unmerged else None
    if "*" in branch:
        return RuleHit("git.push-mirror")
    return RuleHit("git.push-force", branch) if forced else None


def _lists_only_merged(source: Invocation | None) -> bool:
    while source and not source.has_flag("--merged"):
        source = source.piped_from
    return source is not None


def _branch(git: GitCommand) -> RuleHit | None:
    call = git.call
    deletes = call.has_flag("-D") or (git.forced and call.has_flag("-d", "--delete"))
    if not deletes and (git.forced or call.has_flag("-M", "-C")):
        renames = call.has_flag("-M", "-C", "-m", "-c")
        return _branch_overwrite_hit(
            git, "".join(call.positionals()[-1:] if renames else call.positionals()[:1])
        )
    if not deletes or call.has_flag("-r", "--remotes"):
        return None
    return worst_hit(_branch_loss(git, name) for name in call.positionals()[:20])


def _branch_overwrite_hit(git: GitCommand, name: str) -> RuleHit | None:
    lost = name != git.branch and git.is_merged(f"refs/heads/{name}") is False
    return RuleHit("git.branch-unmerged", name) if lost else None


def _update_ref(git: GitCommand) -> RuleHit | None:
    ref = "".join(git.call.positionals(("-m",))[:1])
    if not git.call.has_flag("-d") or not (ref == "HEAD" or ref.startswith("refs/heads/")):
        return None
    return _branch_loss(git, git.branch if ref == "HEAD" else ref.removeprefix("refs/heads/"))


def _branch_loss(git: GitCommand, name: str) -> RuleHit | None:
    if listed := producer_of(name):
        return None if _lists_only_merged(listed) else RuleHit("git.branch-default")
    if git.is_default(name):
        return RuleHit("git.branch-default", name)
    return None if git.is_merged(f"refs/heads/{name}") else RuleHit("git.branch-unmerged", name)


def _stash(git: GitCommand) -> RuleHit | None:
    action = "".join(git.call.positionals(("-m", "--message"))[:1])
    if action != "drop":
        git.command_env.stashed = action in ("", "push", "save") and "--" not in git.call.args
        return None
    if (
        git.command_env.stashed
        and len(git.call.args) == 1
        and git.checkout
        and git.checkout.changed
    ):
        return RuleHit("git.discard-tree")
    if any(map(producer_of, git.call.args)):
        return RuleHit("git.stash-clear")
    return RuleHit("git.stash-drop")


def _apply(git: GitCommand) -> RuleHit | None:
    """`git diff | git apply -R` is a discard of what the diff shows."""
    source = git.call.piped_from
    if not git.call.has_flag("-R", "--reverse") or git.call.has_flag("--check", "--cached"):
        return None
    if not (source and source.program == "git"):
        return None
    git = GitCommand(source, git.command_env)
    operands = git.call.positionals()
    specs = [word for word in operands if word != "HEAD"]
    if git.name != "diff" or git.call.has_flag("--cached", "--staged"):
        return None
    if not all(_names_files(git, spec) for spec in specs):
        return None
    return _discard(git, specs or ["."], staged_too="HEAD" in operands, from_revision=False)


def _checkout_index(git: GitCommand) -> RuleHit | None:
    if not git.forced or git.call.has_flag("--prefix"):
        return None
    return _discard(git, git.call.positionals(), staged_too=False, from_revision=False)


def _worktree(git: GitCommand) -> RuleHit | None:
    operands = git.call.positionals()
    if operands[:1] != ["remove"] or not git.forced or len(operands) < 2:
        return None
    path = git.call.path(operands[1])
    if path and git.command_env.is_scratch(path):
        return None
    if path and os.path.exists(f"{path}/.git"):
        tree = WorkingTree(path)
        if not (tree.changed or tree.untracked or tree.failed):
            return None
    return RuleHit("git.worktree-force", operands[1])


_SUBCOMMANDS: dict[str, Callable[[GitCommand], RuleHit | None]] = {
    "reset": _reset,
    "checkout": _checkout,
    "switch": _checkout,
    "restore": _restore,
    "rm": _rm,
    "clean": _clean,
    "push": _push,
    "branch": _branch,
    "update-ref": _update_ref,
    "stash": _stash,
    "apply": _apply,
    "checkout-index": _checkout_index,
    "worktree": _worktree,
}
