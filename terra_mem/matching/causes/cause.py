"""What a cause of failure is, and how one is described to the matcher."""

from typing import NamedTuple

# Kinds that can pass on a plain retry, so that one success does not disprove them.
TRANSIENT = ("permission", "network")
# Kinds that lie in the words of the command, whatever environment runs it.
MISUSE = ("flag", "subcommand", "usage", "shell")
# The subject of a failure that came before any command of the line could run.
SANDBOX = "sandbox"
NO_MATCH = "no matches found"  # of a glob, in any shell

# Pieces of the patterns' regexes.
QUOTE = "['\"`‘’“”]"
QUOTED = rf"{QUOTE}([^\s'\"`‘’“”]+){QUOTE}"


class Cause(NamedTuple):
    kind: str  # program, module, script, flag, subcommand, usage, shell, permission, network, setup
    subject: str  # the program, module or flag, or the error's key words
    program: str  # who failed, with its subcommand: `gh pr diff`
    title: str  # who failed, and the error's key words as printed
    error: str  # the error's line, as printed but for long paths
    part: str  # the part of the command line that failed
    signature: str  # `KIND/SUBJECT`, and ` in PROGRAM` where that tells causes apart
    triggers: tuple[str, ...] = ()  # commands that would meet this cause again
    hint: str = ""  # what the message means, where it does not say so itself


class Pattern(NamedTuple):
    kind: str
    gate: str  # in lower case; the regex is tried only on lines that hold it
    regex: str = ""  # its first group is the subject; without a group or a regex, the gate is
    name: str = ""  # the subject, where several wordings mean one thing
    hint: str = ""
    in_tests: bool = False  # believed even in a red test run, as no change of code cures it
    fleeting: bool = False  # it says nothing of the next run, so nothing is warned of


def phrases(
    kind: str, *gates: str, in_tests: bool = False, fleeting: bool = False
) -> list[Pattern]:
    """Messages that are known by their words alone."""
    return [Pattern(kind, gate, in_tests=in_tests, fleeting=fleeting) for gate in gates]


def family(signature: str) -> str:
    """The same error from any program."""
    return signature.partition(" in ")[0]


def kind_of(signature: str) -> str:
    return signature.partition("/")[0]


def subject_of(signature: str) -> str:
    return family(signature).partition("/")[2]


def is_missing_source(signature: str) -> bool:
    """A file for an interpreter. Unless it turns up elsewhere, it was just not written yet."""
    suffixes = (".py", ".js", ".mjs", ".ts", ".rb")
    return kind_of(signature) == "script" and subject_of(signature).endswith(suffixes)
