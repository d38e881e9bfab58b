"""The programs that a command line would run, and ways to ask about their arguments."""

import os
import re
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

if TYPE_CHECKING:
    _Producer: TypeAlias = "Invocation | None"
else:  # a quoted annotation would make `NamedTuple` start the compiler, in every hook
    _Producer = object

_LONGEST_PATH = 4096


class Word(str):
    """An argument whose value the text alone does not give. Any other argument is a plain str."""

    unknown: bool  # holds a variable or a substitution, left as it was written
    glob: bool  # holds an unquoted wildcard
    source: "Invocation | None"  # whose output it is: `$(ls)`, `ls | xargs`, `find -exec`

    def __new__(
        cls,
        text: str,
        *,
        unknown: bool = False,
        glob: bool = False,
        source: "Invocation | None" = None,
    ) -> "Word":
        word = super().__new__(cls, text)
        word.unknown, word.glob, word.source = unknown, glob, source
        return word


class Redirect(NamedTuple):
    operator: str  # as written, with its descriptor: ">", "2>>", "&>", "2>&", "<", "<<"
    target: str

    @property
    def writes(self) -> bool:
        """Whether it writes to a file, rather than reading or joining two descriptors."""
        joins = self.operator.endswith("&") and (self.target.isdigit() or self.target == "-")
        return ">" in self.operator and not joins

    @property
    def overwrites(self) -> bool:
        return self.writes and ">>" not in self.operator


class Invocation(NamedTuple):
    program: str  # base name, without wrappers; "" for bare assignments and redirections
    args: tuple[str, ...] = ()  # unquoted, with known variables and `~` filled in
    typed: str = ""  # the program as written: "./scripts/build.sh"
    wrappers: tuple[str, ...] = ()  # outermost first: ("sudo", "uv run")
    words: tuple[str, ...] = ()  # the wrappers with their options, the program and its arguments
    text: str = ""  # its own source, from its first assignment to its last redirection
    cwd: str = ""  # "" when unknown; relative to the start when no directory was given
    stdin: str | None = None  # when the line spells it out: a heredoc, `echo x |`
    remote: str = ""  # "ssh host", "docker exec db"; "" on this machine
    redirects: tuple[Redirect, ...] = ()
    separator: str = ""  # to what follows: "|", "&&", "||", ";", "&", or "" at the end
    assignments: tuple[tuple[str, str], ...] = ()  # `A=1 cmd` and `env A=1 cmd`
    via: str = ""  # what runs it, unless the line itself does: "$()", "bash", "xargs", "ssh"...
    piped_from: _Producer = None
    inherited: tuple[tuple[str, str], ...] = ()  # `export A=1; cmd` and `A=1 sh -c cmd`
    repeated: bool = False  # it stands for any number of runs: in a loop, by `find -exec`

    @property
    def environment(self) -> tuple[tuple[str, str], ...]:
        """The variables that the line sets for it. Of two with one name the later holds."""
        return self.inherited + self.assignments

    def has_flag(self, *spellings: str) -> bool:
        """`has_flag("-f", "--force")` finds `-xf` and `--force=1`, and nothing after `--`."""
        for arg in self.args:
            if arg == "--":
                break
            if any(matches_flag(arg, spelling) for spelling in spellings):
                return True
        return False

    def values(self, *spellings: str) -> list[str]:
        """What these options are given, as `-c X`, `-cX`, `-qc X`, `--command X` or `=X`."""
        return list(_option_values(self.args, spellings))

    def value(self, *spellings: str) -> str | None:
        return next(_option_values(self.args, spellings), None)

    def positionals(self, value_options: Collection[str] = ()) -> list[str]:
        """The arguments that are not options. `value_options` take the next one."""
        found: list[str] = []
        rest = iter(self.args)
        for arg in rest:
            if arg == "--":
                found.extend(rest)
            elif not is_option(arg):
                found.append(arg)
            elif takes_value(arg, value_options):
                next(rest, None)
        return found

    def before(self, rest: Collection[str]) -> "Invocation":
        """With only the arguments that come before `rest`, such as a wrapper's own options."""
        return self._replace(args=self.args[: len(self.args) - len(rest)])

    def path(self, word: str) -> str | None:
        """Where an argument points, or None when the line does not tell."""
        if is_unknown(word) or not (self.cwd or word.startswith("/")):
            return None
        path = os.path.normpath(os.path.join(self.cwd, word)).replace("//", "/")
        # No system call accepts these, and Python raises at them.
        return path.replace("\0", "").encode(errors="replace").decode()[:_LONGEST_PATH]


class ParsedScript(NamedTuple):
    invocations: tuple[Invocation, ...] = ()  # in running order
    complete: bool = True  # False after a syntax error or a limit: the reading is a best effort
    truncated: bool = False  # by a limit, so that commands which would run are missing


def is_unknown(word: str) -> bool:
    return isinstance(word, Word) and word.unknown


def is_glob(word: str) -> bool:
    return isinstance(word, Word) and word.glob


def producer_of(word: str) -> Invocation | None:
    return word.source if isinstance(word, Word) else None


def with_text(word: str, text: str) -> str:
    """Other text that is as unknown, or as much of a pattern, as this word."""
    if not isinstance(word, Word):
        return text
    return Word(text, unknown=word.unknown, glob=word.glob, source=word.source)


def program_name(typed: str) -> str:
    """`./bin/rails` is rails, and `prisma@5` is prisma."""
    name = os.path.basename(typed.rstrip("/")) or typed
    return with_text(typed, name[0] + name[1:].partition("@")[0]) if name else ""


def is_assignment(word: str) -> bool:
    return "=" in word and re.match(r"[A-Za-z_]\w*(\[\w*\])?\+?=", word) is not None


def parse_assignments(words: list[str] | tuple[str, ...]) -> tuple[tuple[str, str], ...]:
    parted = ((word, word.partition("=")) for word in words if is_assignment(word))
    return tuple((name, with_text(word, value)) for word, (name, _, value) in parted)


def source_text(call: Invocation) -> str:
    """A command as it was written, without the redirections at its end."""
    text, target = call.text.strip(), r"""(?:"[^"]*"|'[^']*'|[^\s"']+)"""
    for _ in call.redirects[:8]:
        last = re.search(rf"\s(?:\d|&)?(?:>>?&?|<<-?|<) ?{target}$", text[-300:])
        text = text[: len(text) - len(last[0])].rstrip() if last else text
    return text


def is_option(arg: str) -> bool:
    return arg.startswith("-") and arg != "-"


def matches_flag(arg: str, flag: str) -> bool:
    if arg == flag or arg.startswith(flag + "="):
        return True
    return len(flag) == 2 and _is_flag_cluster(arg) and flag[1] in arg


def takes_value(arg: str, value_options: Collection[str]) -> bool:
    """Whether an option is followed by its value. In `-qc X` only the last letter can be."""
    if arg in value_options:
        return True
    takers = (
        [f"-{letter}" in value_options for letter in arg[1:]] if _is_flag_cluster(arg) else [False]
    )
    return takers[-1] and not any(takers[:-1])


def after_options(args: tuple[str, ...], value_options: Collection[str] = ()) -> tuple[str, ...]:
    """The arguments from the first that is not an option."""
    at = 0
    while at < len(args) and is_option(args[at]):
        if args[at] == "--":
            return args[at + 1 :]
        at += 1 + takes_value(args[at], value_options)
    return args[at:]


def _is_flag_cluster(arg: str) -> bool:
    return arg.startswith("-") and arg[1:].isalnum()


def _option_values(args: tuple[str, ...], spellings: tuple[str, ...]) -> Iterator[str]:
    rest = iter(args)
    for arg in rest:
        if arg == "--":
            return
        if takes_value(arg, spellings):
            if (following := next(rest, None)) is not None:
                yield following
        elif "=" in arg and arg.partition("=")[0] in spellings:
            yield with_text(arg, arg.partition("=")[2])
        elif arg[:2] in spellings:
            yield with_text(arg, arg[2:])
