"""Programs that only run the rest of their arguments, here and now: sudo, env, npx and kin."""

import os
import re
from typing import NamedTuple

from terra_mem.commands.invocation import Invocation, after_options, with_text
from terra_mem.commands.tokens import MAX_DEPTH, TooComplex


class Wrapper(NamedTuple):
    value_options: str = ""  # its options that take a value
    operands: int = 0  # its own arguments before the command
    chdir: str = ""  # its options that name the directory to run in
    disabling_options: str = ""  # its options with which it is no wrapper


_NODE = Wrapper(
    "-p --package -w --workspace --filter -F --registry --cache", disabling_options="-c --call"
)
_UV = Wrapper(
    "--with --with-requirements --with-editable --from --python -p --project --package --extra "
    "--group --only-group --env-file --index --index-url --spec",
    chdir="--directory",
)
_CONDA = Wrapper("-n --name -p --prefix", chdir="--cwd")
_SECRETS = Wrapper("-p --project -c --config -e --env --environment --env-file -f -s --service")
_PLAIN = (
    "nohup builtin setsid unbuffer chronic busybox toybox noglob nocorrect rtk proxychains "
    "proxychains4 torsocks fakeroot pkexec winpty cross-env corepack eatmydata coproc"
)
_RUNNERS = "poetry pipenv pdm hatch rye pixi devbox"

WRAPPERS = {
    **dict.fromkeys(_PLAIN.split(), Wrapper()),
    **{f"{name} run": Wrapper("-e --environment") for name in _RUNNERS.split()},
    **{f"{name} exec": Wrapper() for name in ("bundle", "asdf", "rbenv", "pyenv", "composer")},
    **dict.fromkeys(("npx", "pnpx", "bunx", "bun x", "npm exec", "npm x"), _NODE),
    **dict.fromkeys(("pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx"), _NODE),
    **dict.fromkeys(("uv run", "uvx", "uv tool run", "pipx run"), _UV),
    **dict.fromkeys(("conda run", "mamba run", "micromamba run"), _CONDA),
    **dict.fromkeys(("doppler run", "op run", "infisical run", "railway run"), _SECRETS),
    **dict.fromkeys(("dotenv", "dotenv run", "dotenvx run", "env-cmd", "foreman run"), _SECRETS),
    **dict.fromkeys(("timeout", "gtimeout"), Wrapper("-s --signal -k --kill-after", 1)),
    "sudo": Wrapper(
        "-u --user -g --group -h --host -p --prompt -C -r -t -T -U",
        chdir="-D --chdir",
        disabling_options="-l --list -v -e",
    ),
    "doas": Wrapper("-u -C"),
    "run0": Wrapper("-u --user", chdir="-D --chdir"),
    "chroot": Wrapper(operands=1),
    "nsenter": Wrapper("-t --target"),
    "unshare": Wrapper(),
    "wsl": Wrapper("-d --distribution -u --user", chdir="--cd"),
    "su-exec": Wrapper(operands=1),
    "envchain": Wrapper(operands=1),
    "faketime": Wrapper(operands=1),
    "entr": Wrapper(),
    "screen": Wrapper("-S -c", disabling_options="-X -r -ls"),
    "gosu": Wrapper(operands=1),
    "runuser": Wrapper("-u --user -g", disabling_options="-c --command -l"),
    "env": Wrapper("-u --unset", chdir="-C --chdir", disabling_options="-S --split-string"),
    "command": Wrapper(disabling_options="-v -V"),
    "exec": Wrapper("-a"),
    "time": Wrapper("-f --format -o --output"),
    "nice": Wrapper("-n --adjustment"),
    "ionice": Wrapper("-c --class -n --classdata"),
    "chrt": Wrapper(operands=1),
    "taskset": Wrapper(operands=1),
    "stdbuf": Wrapper("-i -o -e"),
    "caffeinate": Wrapper("-t -w"),
    "strace": Wrapper("-e -o -p -s -u"),
    "ltrace": Wrapper("-e -o -p -s -u"),
    "xvfb-run": Wrapper("-s --server-args -n -e -f"),
    "systemd-run": Wrapper("-u --unit -p --property --uid -E"),
    "flock": Wrapper("-w --timeout -E", 1),
    "sshpass": Wrapper("-p -f -d -P"),
    "rtk proxy": Wrapper(),
    "direnv exec": Wrapper(operands=1),
    "aws-vault exec": Wrapper("-d --duration --region", 1),
    "chamber exec": Wrapper(operands=1),
    "mise exec": Wrapper(chdir="-C --cd"),
    "mise x": Wrapper(chdir="-C --cd"),
    "volta run": Wrapper("--node --npm --yarn"),
    "rustup run": Wrapper(operands=1),
}
_BEFORE_SUBCOMMAND = ("--filter", "-F", "-C", "--dir", "--cwd", "--prefix", "--directory", "-w")
_TWO_WORDS = {name.split()[0] for name in WRAPPERS if " " in name}


def unwrap(call: Invocation) -> Invocation:
    """Fill in the program and its arguments from `words`."""
    words, wrappers, cwd = call.words, list(call.wrappers), call.cwd
    assignments = list(call.assignments)
    while words and (found := _match_wrapper(words)):
        if len(wrappers) > MAX_DEPTH:
            raise TooComplex
        name, wrapper, args = found
        rest = after_options(args, f"{wrapper.value_options} {wrapper.chdir}".split())
        options = Invocation(name, args[: len(args) - len(rest)], cwd=cwd)
        rest = after_options(rest[wrapper.operands :]) if wrapper.operands else rest
        if name.startswith("mise") and "--" in rest:
            rest = rest[rest.index("--") + 1 :]
        count = next((n for n, word in enumerate(rest) if not is_assignment(word)), len(rest))
        if count == len(rest) or options.has_flag(*wrapper.disabling_options.split()):
            break
        if name == "flock" and "-c" in args[: len(args) - len(rest)]:
            break
        if directory := options.value(*wrapper.chdir.split()):
            cwd = options.path(directory) or ""
        assignments += parse_assignments(rest[:count])
        wrappers.append(name)
        words = rest[count:]
    typed = words[0] if words else ""
    return call._replace(
        program=program_name(typed),
        typed=typed,
        args=words[1:],
        wrappers=tuple(wrappers),
        cwd=cwd,
        assignments=tuple(assignments),
    )


def program_name(typed: str) -> str:
    """`./bin/rails` is rails, and `prisma@5` is prisma."""
    name = os.path.basename(typed.rstrip("/")) or typed
    return with_text(typed, name[0] + name[1:].partition("@")[0]) if name else ""


def is_assignment(word: str) -> bool:
    return "=" in word and re.match(r"[A-Za-z_]\w*(\[\w*\])?\+?=", word) is not None


def parse_assignments(words: list[str] | tuple[str, ...]) -> tuple[tuple[str, str], ...]:
    parted = ((word, word.partition("=")) for word in words if is_assignment(word))
    return tuple((name, with_text(word, value)) for word, (name, _, value) in parted)


def _match_wrapper(words: tuple[str, ...]) -> tuple[str, Wrapper, tuple[str, ...]] | None:
    name = program_name(words[0])
    if name in _TWO_WORDS:
        rest = after_options(words[1:], _BEFORE_SUBCOMMAND)
        for count in (1, 2):
            if rest and (full := " ".join((name, *rest[:count]))) in WRAPPERS:
                return full, WRAPPERS[full], rest[count:]
    return (name, WRAPPERS[name], words[1:]) if name in WRAPPERS else None
