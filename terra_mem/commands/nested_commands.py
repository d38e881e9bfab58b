"""Programs that carry other commands: shells, xargs, find, ssh, containers and their kin."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from terra_mem.commands.expansion import join_words
from terra_mem.commands.invocation import (
    Invocation,
    Word,
    after_options,
    is_option,
    parse_assignments,
    producer_of,
)
from terra_mem.commands.predicted_output import predict_output
from terra_mem.commands.tools import find_tool
from terra_mem.commands.windows import from_cmd, from_powershell

REMOTE_HOME = "/~"  # stands for the home directory on another machine
DEVICE = "adb shell"  # the `remote` of a command that runs on a phone


class NestedCommand(NamedTuple):
    """Either shell text, or words that are run as they are."""

    script: str | None = None
    words: tuple[str, ...] = ()
    parameters: tuple[str, ...] | None = None  # "$0", "$1"...
    remote: str = ""
    stdin: str | None = None
    cwd: str | None = None
    placeholder: Word | None = None  # `{}`, which knows where its values come from
    same_shell: bool = False
    environment: tuple[tuple[str, str], ...] = ()  # what is set for it on the other side


def find_nested_commands(call: Invocation, files: dict[str, str]) -> list[NestedCommand]:
    """`files` holds the text of those that the line has written so far."""
    reader = find_tool(call.program).nests
    if reader == "shell":
        return list(_shell(call, files))
    script = files.get(call.path(call.typed) or "") if "/" in call.typed else None
    if script is not None:
        first = script.partition("\n")[0]
        is_shell = not first.startswith("#!") or "sh" in first
        return [NestedCommand(script, parameters=(call.typed, *call.args))] if is_shell else []
    return list(READERS[reader](call))


def _after_dashes(call: Invocation) -> Iterator[NestedCommand]:
    """By convention, in `TOOL exec|run|ssh ... -- WORDS` the words are a command."""
    if "--" not in call.args:
        return
    at = call.args.index("--")
    own, words = call.args[:at], call.args[at + 1 :]
    if "ssh" in own[:3]:
        command = join_words(after_options(words, find_tool("ssh").options), " ")
        yield NestedCommand(command, remote=f"{call.program} ssh", stdin=call.stdin)
    elif {"exec", "run"} & set(own[:2]) and words and not is_option(words[0]):
        remote = f"{call.program} exec" if call.program in ("lxc", "incus", "multipass") else ""
        yield NestedCommand(words=words, remote=remote, stdin=call.stdin)


def _shell(call: Invocation, files: dict[str, str]) -> Iterator[NestedCommand]:
    rest = after_options(call.args, ("-o", "-O", "--rcfile", "--init-file"))
    options = call.before(rest)
    if options.has_flag("-n"):
        return
    if options.has_flag("-c", "--command"):
        if rest:
            yield NestedCommand(rest[0], parameters=rest[1:], stdin=call.stdin)
    elif not rest or rest[0] in ("-", "/dev/stdin") or options.has_flag("-s"):
        if call.stdin is not None:
            yield NestedCommand(call.stdin, parameters=(call.program, *rest))
    else:
        maker = producer_of(rest[0])
        script = predict_output(maker, files) if maker else files.get(call.path(rest[0]) or "")
        if script is not None:
            yield NestedCommand(script, parameters=rest, same_shell=call.program in ("source", "."))


def _eval(call: Invocation) -> Iterator[NestedCommand]:
    yield NestedCommand(join_words(call.args, " "), same_shell=True)


def _trap(call: Invocation) -> Iterator[NestedCommand]:
    if len(operands := call.positionals()) > 1 and operands[0] != "-":
        yield NestedCommand(operands[0])


def _watch(call: Invocation) -> Iterator[NestedCommand]:
    yield NestedCommand(join_words(after_options(call.args, ("-n", "--interval")), " "))


def _option_reader(*spellings: str) -> Callable[[Invocation], Iterator[NestedCommand]]:
    def read(call: Invocation) -> Iterator[NestedCommand]:
        yield from (NestedCommand(script, stdin=call.stdin) for script in call.values(*spellings))

    return read


def _su(call: Invocation) -> Iterator[NestedCommand]:
    """`su -c CMD`; without a command, `su`, `sudo -s` and `at` read one from standard input."""
    scripts = call.values("-c", "--command")
    yield from (NestedCommand(script, stdin=call.stdin) for script in scripts)
    if not scripts and call.stdin is not None and not call.has_flag("-S", "-v"):
        yield NestedCommand(call.stdin)


def _tmux(call: Invocation) -> Iterator[NestedCommand]:
    name, *rest = after_options(call.args, ("-L", "-S", "-f")) or ("",)
    if name.startswith(("new", "split", "send")):
        words = after_options(tuple(rest), ("-s", "-n", "-t", "-c", "-e", "-x", "-y"))
        yield NestedCommand(
            join_words([word for word in words if word not in ("Enter", "C-m")], " ")
        )


def _nix(call: Invocation) -> Iterator[NestedCommand]:
    starts = [n for n, arg in enumerate(call.args) if arg in ("-c", "--command")]
    yield from (NestedCommand(words=call.args[n + 1 :], stdin=call.stdin) for n in starts[:1])


def _expect(call: Invocation) -> Iterator[NestedCommand]:
    for script in (*call.values("-c"), call.stdin or ""):
        yield from map(NestedCommand, re.findall(r"\bspawn ([^;\n]+)", script))


def _parallel_ssh(call: Invocation) -> Iterator[NestedCommand]:
    words = after_options(call.args, ("-w", "-g", "-h", "-H", "-l", "-t", "-p", "-x"))
    yield NestedCommand(join_words(words, " "), remote=f"ssh {call.program}")


def _cmd(call: Invocation) -> Iterator[NestedCommand]:
    starts = [n for n, arg in enumerate(call.args) if re.fullmatch("//?[cCkK]", arg)]
    if starts:
        words = call.args[starts[0] + 1 :]
        quoted = [f'"{word}"' if " " in word and len(words) > 1 else word for word in words]
        yield NestedCommand(from_cmd(" ".join(quoted).replace(" //", " /")))


def _powershell(call: Invocation) -> Iterator[NestedCommand]:
    rest = iter(call.args)
    for arg in rest:
        if arg.lower() in ("-f", "-file"):
            return
        if arg.lower() in ("-executionpolicy", "-ep", "-windowstyle", "-workingdirectory"):
            next(rest, None)
        elif not is_option(arg):
            text = call.stdin or "" if arg == "-" else " ".join((arg, *rest))
            yield NestedCommand(from_powershell(text))


def _adb(call: Invocation) -> Iterator[NestedCommand]:
    name, *rest = after_options(call.args, find_tool("adb").options) or ("",)
    if name in ("shell", "exec-out"):
        command = join_words(after_options(tuple(rest)), " ") or call.stdin
        yield NestedCommand(command, remote=DEVICE)


def _script(call: Invocation) -> Iterator[NestedCommand]:
    """Linux has `script -c CMD FILE`, and macOS `script FILE CMD...`."""
    words = after_options(call.args, ("-c", "--command", "-t", "-T"))[1:]
    if words and not is_option(words[0]):
        yield NestedCommand(words=words, stdin=call.stdin)
    else:
        yield from _option_reader("-c", "--command")(call)


def _xargs(call: Invocation) -> Iterator[NestedCommand]:
    words = after_options(call.args, find_tool("xargs").options)
    options = call.before(words)
    items = call.stdin.replace("\0", " ").split() if call.stdin is not None else []
    if ":::" in words:
        words, items = words[: words.index(":::")], list(words[words.index(":::") + 1 :])
    mark = options.value("-I", "-J") or "{}"
    listed = producer_of(options.value("-a", "--arg-file") or "")
    item = Word(mark, unknown=True, source=listed or call.piped_from)
    if not words:
        return
    if call.program == "parallel" and len(words) == 1:
        words = tuple(words[0].split())
    if not any(mark in word for word in words):
        yield NestedCommand(words=(*words, *(items or [item])), placeholder=item)
    elif 0 < len(items) <= 20:
        for value in items:
            yield NestedCommand(words=tuple(word.replace(mark, value) for word in words))
    else:
        yield NestedCommand(words=words, placeholder=item)


def _find(call: Invocation) -> Iterator[NestedCommand]:
    starts = ("-exec", "-execdir", "-ok", "-okdir", "-x", "-X", "--exec", "--exec-batch")
    item, rest = Word("{}", unknown=True, source=call), iter(call.args)
    for arg in rest:
        if arg in (starts[:4] if call.program in ("find", "gfind") else starts[4:]):
            words = []
            while (word := next(rest, ";")) not in (";", "+"):
                words.append(word)
            if arg in starts[4:] and not any("{}" in word for word in words):
                words.append(item)
            yield NestedCommand(words=tuple(words), placeholder=item)


def _ssh(call: Invocation) -> Iterator[NestedCommand]:
    if rest := after_options(call.args, find_tool("ssh").options):
        command, remote = after_options(rest[1:], find_tool("ssh").options), f"ssh {rest[0]}"
        if command:
            yield NestedCommand(join_words(command, " "), remote=remote, stdin=call.stdin)
        elif call.stdin is not None:
            yield NestedCommand(call.stdin, remote=remote)


def _tsh(call: Invocation) -> Iterator[NestedCommand]:
    if call.args[:1] == ("ssh",):
        yield from _ssh(call._replace(args=call.args[1:]))


def _container(call: Invocation) -> Iterator[NestedCommand]:
    rest = after_options(call.args, find_tool(call.program).options)
    composed = call.program.endswith("compose") or rest[:1] == ("compose",)
    if rest[:1] in (("compose",), ("container",)):
        rest = after_options(rest[1:], find_tool(call.program).options)
    if rest[:1] not in (("exec",), ("run",)):
        return
    inside = after_options(rest[1:], find_tool("docker run").options)
    options = call._replace(args=rest[1 : len(rest) - len(inside)])
    words = (*options.values("--entrypoint"), *inside[1:])
    if not inside or not words:
        return
    # Without mounts a new container has nothing of its own to lose.
    fresh = rest[0] == "run" and not composed
    mounted = options.values("-v", "--volume", "--mount", "--volumes-from")
    kind = "new container" if fresh and not mounted else f"{call.program} {rest[0]}"
    yield NestedCommand(
        words=words,
        remote=f"{kind} {inside[0]}",
        stdin=call.stdin,
        cwd=options.value("-w", "--workdir"),
        environment=parse_assignments(options.values("-e", "--env")),
    )


def _kubectl(call: Invocation) -> Iterator[NestedCommand]:
    rest = after_options(call.args, find_tool("kubectl").options)
    if rest[:1] in (("exec",), ("run",), ("debug",), ("rsh",)):
        pod = after_options(rest[1:], find_tool("kubectl").options)
        words = rest[rest.index("--") + 1 :] if "--" in rest else pod[1:]
        remote = " ".join((call.program, rest[0], *pod[:1]))
        if words and not is_option(words[0]):
            yield NestedCommand(words=words, remote=remote, stdin=call.stdin)


def _cloud_cli(call: Invocation) -> Iterator[NestedCommand]:
    """`heroku run CMD`, `fly ssh console -C CMD`, `gcloud compute ssh --command CMD`..."""
    operands = call.positionals(("-a", "--app", "-r", "--remote", "-s", "--size", "-e"))
    if call.program == "heroku" and operands[:1] in (["run"], ["run:detached"]):
        yield NestedCommand(join_words(operands[1:], " "), remote="heroku run")
    elif {"ssh", "execute-command", "run-command"} & set(operands[:3]):
        for script in call.values("-C", "-c", "--command", "--scripts"):
            yield NestedCommand(script, remote=f"{call.program} ssh", stdin=call.stdin)
        yield from _after_dashes(call)


def _ansible(call: Invocation) -> Iterator[NestedCommand]:
    module = (call.value("-m", "--module-name") or "command").rpartition(".")[2]
    if module in ("command", "shell", "raw"):
        yield from (
            NestedCommand(script, remote="ansible") for script in call.values("-a", "--args")
        )
    elif module == "file":
        fields = dict(parse_assignments((call.value("-a", "--args") or "").split()))
        if fields.get("state") == "absent":
            yield NestedCommand(words=("rm", "-r", fields.get("path", "")), remote="ansible")


def _git(call: Invocation) -> Iterator[NestedCommand]:
    rest = after_options(call.args, find_tool("git").options)
    if rest[:1] == ("submodule",) and "foreach" in rest:
        yield NestedCommand(
            join_words(after_options(rest[rest.index("foreach") + 1 :]), " "), cwd=""
        )
    elif rest[:2] == ("bisect", "run"):
        yield NestedCommand(words=rest[2:])
    elif rest[:1] == ("rebase",):
        yield from map(NestedCommand, call._replace(args=rest).values("-x", "--exec"))


# By the `nests` key of a tool's row.
READERS: dict[str, Callable[[Invocation], Iterator[NestedCommand]]] = {
    "": _after_dashes,
    "nothing": lambda call: iter(()),
    "adb": _adb,
    "ansible": _ansible,
    "cloud": _cloud_cli,
    "cmd": _cmd,
    "command option": _option_reader("-c", "--command"),
    "container": _container,
    "env": _option_reader("-S", "--split-string"),
    "eval": _eval,
    "expect": _expect,
    "find": _find,
    "git": _git,
    "kubectl": _kubectl,
    "nix": _nix,
    "nix-shell": _option_reader("--run", "--command"),
    "npm": _option_reader("-c", "--call"),
    "parallel ssh": _parallel_ssh,
    "powershell": _powershell,
    "script": _script,
    "ssh": _ssh,
    "su": _su,
    "tmux": _tmux,
    "trap": _trap,
    "tsh": _tsh,
    "watch": _watch,
    "xargs": _xargs,
}
