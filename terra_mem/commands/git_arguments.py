"""What the arguments of a git command say: a message, files, or branches."""

import re
from collections.abc import Callable

from terra_mem.commands.invocation import Invocation, after_options, is_unknown, producer_of
from terra_mem.commands.tools import find_tool

_COMMIT_VALUED = (
    *("-m", "--message", "-F", "--file", "-C", "--reuse-message", "-c", "--reedit-message"),
    *("-t", "--template", "--author", "--date", "--trailer", "--fixup", "--squash", "--cleanup"),
)
_PUSH_VALUED = ("-o", "--push-option", "--repo", "--receive-pack", "--exec")
_CREATING = {
    "checkout": ("-b", "-B", "--orphan"),
    "switch": ("-c", "-C", "--create", "--force-create", "--orphan"),
    "worktree": ("-b", "-B"),
}
_NAMING = ("-m", "-M", "--move", "-c", "-C", "--copy")
# With any other option, `git branch` lists, deletes or configures.
_CREATING_BRANCH = (*_NAMING, "-f", "--force", "-t", "--track", "--no-track", "-q", "--quiet")


def git_subcommand(call: Invocation) -> Invocation:
    """`git -C web commit -a` as the program `commit`, in the folder `web`."""
    rest = after_options(call.args, find_tool("git").options)
    for folder in call.before(rest).values("-C"):
        call = call._replace(cwd=call.path(folder) or "")
    return call._replace(program="".join(rest[:1]), args=rest[1:])


def with_options_apart(commit: Invocation) -> Invocation:
    """`-am"Fix"` as `-a -m Fix`, so that the message's letters are not taken for flags."""
    args: list[str] = []
    for arg in commit.args:
        joined = re.fullmatch(r"(?s)-([aeinoqsv]*)([mF])(.*)", arg)
        if joined and (not args or args[-1] not in _COMMIT_VALUED):
            args += [f"-{letter}" for letter in joined[1] + joined[2]]
            args += [joined[3]] if joined[3] else []
        else:
            args.append(arg)
    return commit._replace(args=tuple(args))


def commit_message(commit: Invocation, read_file: Callable[[str], str | None]) -> str | None:
    """With its trailers. None if the commit has no new message, or the line does not tell it."""
    paragraphs = [_with_file_read(text, read_file) for text in commit.values("-m", "--message")]
    if name := commit.value("-F", "--file"):
        path = commit.path(name)
        text = commit.stdin if name in ("-", "/dev/stdin") else read_file(path) if path else None
        paragraphs = [] if text is None else [text]
    if not paragraphs or any(_is_only_a_placeholder(text) for text in paragraphs):
        return None
    trailers = [re.sub(r"^([\w-]+) *[=:] *", r"\1: ", t) for t in commit.values("--trailer")]
    if commit.has_flag("-s", "--signoff"):
        trailers.append("Signed-off-by: Committer <committer@example.com>")
    return "\n\n".join(text.strip() for text in [*paragraphs, "\n".join(trailers)]).strip()


def _with_file_read(text: str, read_file: Callable[[str], str | None]) -> str:
    """`"$(cat FILE)"` as the file's text."""
    source = producer_of(text)
    if source and source.program == "cat" and len(source.args) == 1:
        path = source.path(source.args[0])
        return (path and _is_only_a_placeholder(text) and read_file(path)) or text
    return text


def _is_only_a_placeholder(text: str) -> bool:
    return is_unknown(text) and (text[:1] in "$`" or bool(producer_of(text) and text[:1] == "<"))


def commit_pathspecs(commit: Invocation) -> list[str]:
    return commit.positionals(_COMMIT_VALUED)


def pushed_branches(push: Invocation, current: str) -> list[str]:
    """Where a push goes, other than with `--all`."""
    refspecs = push.positionals(_PUSH_VALUED)[1:]
    if not refspecs:
        return [] if push.has_flag("--tags") else [current]
    if refspecs[0] == "tag":
        return []
    names = [
        current if is_unknown(spec) and ":" not in spec else spec.lstrip("+").rpartition(":")[2]
        for spec in refspecs
    ]
    return [
        current if name in ("HEAD", "@") else name.removeprefix("refs/heads/") for name in names
    ]


def created_branch(call: Invocation) -> str | None:
    if call.program in _CREATING:
        return call.value(*_CREATING[call.program])
    options = [arg.partition("=")[0] for arg in call.args if arg.startswith("-")]
    names = call.positionals()
    if call.program != "branch" or not names or not set(options) <= set(_CREATING_BRANCH):
        return None
    return names[-1] if call.has_flag(*_NAMING) else names[0]
