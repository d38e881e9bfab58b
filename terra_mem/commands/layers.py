"""What a command does, apart from how it is launched."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from terra_mem.commands.invocation import Invocation, after_options, matches_flag

_INTERPRETERS = "python node bun deno tsx ts-node ruby perl php bash sh zsh"
# Wrappers that change neither which programs are found nor what they may do.
_TRANSPARENT = "env time timeout gtimeout nice nohup command exec stdbuf caffeinate unbuffer"
_GLOBAL_OPTIONS = "-C -c -R --repo --cwd --prefix --filter -F --dir --directory -f --file -n -p"
_ONE_LEVEL = (
    "git go cargo make gmake just task rake rails gradle gradlew mvn mvnw pip pip3 pipx brew apt "
    "apt-get dnf yum apk gem bundle composer dotnet swift mix terraform tofu helm kubectl "
    "systemctl service golangci-lint ruff biome prisma playwright next vite astro alembic "
    "manage.py django-admin flask pre-commit rustup conda nvm pyenv asdf direnv flutter dart nx"
)
_TWO_LEVELS = "gh glab aws gcloud az wrangler supabase fly vercel"
_RUNNERS = "npm pnpm yarn bun deno mise turbo uv poetry pdm hatch docker podman docker-compose"
# To these `-version` is one option, and not seven.
_WHOLE_WORD_OPTIONS = ("go", "java", "javac", "find", "mvn", "mvnw", "ffmpeg", "terraform")
DASHES = "---"  # stands for any text that starts so, and is taken for an option: `grep '--- FAIL'`
_GROUPS = "run run-script task compose pip tool buildx image container volume mod stash worktree"


def interpreter_name(program: str) -> str:
    """`python` for python3.12, and nothing for a program that is no interpreter."""
    name = "python" if re.fullmatch(r"python[\d.]*|py", program) else program
    return name if name in _INTERPRETERS.split() else ""


def innermost_tool(call: Invocation) -> Invocation:
    """The module or script that an interpreter runs, as if it were the program."""
    if not interpreter_name(call.program):
        return call
    if interpreter_name(call.program) == "python" and "-m" in call.args[:4]:
        rest = call.args[call.args.index("-m") + 1 :]
        return call._replace(program=rest[0], args=rest[1:]) if rest else call
    rest = after_options(call.args, ("-c", "-e", "-W", "-X", "-r", "--eval"))
    if rest and re.search(r"\.(?:py|[cm]?[jt]s|rb|pl|php|sh)$", rest[0]):
        return call._replace(program=os.path.basename(rest[0]), args=rest[1:])
    return call


def flag_owner(call: Invocation, flag: str) -> Invocation:
    """Whom a flag was given to: in `node --trace app.js` that is not the job."""
    inner = innermost_tool(call)
    return call if flag_spelling(call.before(inner.args), flag) else inner


def subcommand_words(call: Invocation) -> tuple[str, ...]:
    """The program and its subcommand: `git push`, `npm run build`, `gh pr diff`."""
    return _subcommand_words(call.program, call.args)


@lru_cache(maxsize=16)  # each role that a command could play asks again
def _subcommand_words(program: str, rest: tuple[str, ...]) -> tuple[str, ...]:
    words: list[str] = []
    if program in _TWO_LEVELS.split():
        depth = 2
    else:
        depth = int(program in _ONE_LEVEL.split() or program in _RUNNERS.split())
    while depth and (rest := after_options(rest, _GLOBAL_OPTIONS.split())):
        if not re.fullmatch(r"[A-Za-z][\w:-]{0,40}", rest[0]):
            break
        words.append(rest[0])
        grouping = len(words) == 1 and depth == 1 and rest[0] in _GROUPS.split()
        grouping = grouping and (program in _RUNNERS.split() or rest[0] != "run")
        grouping = grouping and (program, rest[0]) not in (("docker", "run"), ("podman", "run"))
        depth, rest = depth - (not grouping), rest[1:]
    return (program, *words)


def flag_spelling(call: Invocation, flag: str) -> tuple[str, ...]:
    """How a command holds a flag, or a field of `--json a,b`: with `--` if it only passes it on."""
    args, passed_on = call.args, False
    if call.program == "git":  # its own options are not those of its subcommand
        args = after_options(args, ("-C", "-c")) or args
    for before, arg in pairwise(("", *args)):
        if flag.startswith(DASHES):
            if arg.startswith(DASHES) and before != "-e" and not passed_on:
                return (DASHES,)
        elif _contains_flag(call.program, arg, flag):
            return ("--", flag) if passed_on else (flag,)
        passed_on = passed_on or arg == "--"
    return ()


def _contains_flag(program: str, arg: str, flag: str) -> bool:
    if program in _WHOLE_WORD_OPTIONS and len(flag) == 2:
        return arg.partition("=")[0] == flag
    with_offset = arg[:3] in (f"{flag}-", f"{flag}+") and flag != "--"  # `date -v-1d`
    return matches_flag(arg, flag) or flag in arg.split(",") or with_offset


def layers(call: Invocation) -> Iterator[Invocation]:
    """Everyone who could have spoken: the job, its interpreter, then each wrapper."""
    if (inner := innermost_tool(call)) is not call:
        yield inner
    yield call
    launch, start = launch_words(call)[:-1], 0
    for depth, wrapper in enumerate(call.wrappers):
        name = wrapper.split()[0]
        names = [os.path.basename(word) for word in launch[start:]]
        if name in names:
            start += names.index(name) + 1
            outer = call.wrappers[:depth]
            yield call._replace(
                program=name, typed=launch[start - 1], args=launch[start:], wrappers=outer
            )


def launch_words(call: Invocation) -> tuple[str, ...]:
    """The words up to the program, that one included."""
    return call.words[: len(call.words) - len(call.args)]


def env_wrappers(call: Invocation) -> tuple[str, ...]:
    """The wrappers that give a program another environment."""
    return tuple(name for name in call.wrappers if name not in _TRANSPARENT.split())


def source_text(call: Invocation) -> str:
    """A command as it was written, without the redirections at its end."""
    text, target = call.text.strip(), r"""(?:"[^"]*"|'[^']*'|[^\s"']+)"""
    for _ in call.redirects[:8]:
        last = re.search(rf"\s(?:\d|&)?(?:>>?&?|<<-?|<) ?{target}$", text[-300:])
        text = text[: len(text) - len(last[0])].rstrip() if last else text
    return text
