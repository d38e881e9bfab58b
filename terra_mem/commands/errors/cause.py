"""What a cause of failure is, and how one is described to the matcher."""

from typing import NamedTuple

# Kinds that can pass on a plain retry, so that one success does not disprove them.
TRANSIENT_KINDS = ("permission", "network")
# Kinds that lie in the words of the command, whatever environment runs it.
MISUSE_KINDS = ("flag", "subcommand", "usage", "shell")
# The subject of a failure that came before any command of the line could run.
SANDBOX = "sandbox"
NO_GLOB_MATCH = "no matches found"  # of a glob, in any shell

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


class ErrorPattern(NamedTuple):
    kind: str
    keyword: str  # in lower case; the regex is tried only on lines that hold it
    regex: str = ""  # its first group is the subject; without a group or a regex, the gate is
    name: str = ""  # the subject, where several wordings mean one thing
    hint: str = ""
    in_tests: bool = False  # believed even in a red test run, as no change of code cures it
    is_one_off: bool = False  # it says nothing of the next run, so nothing is warned of


def literal_patterns(
    kind: str, *gates: str, in_tests: bool = False, is_one_off: bool = False
) -> list[ErrorPattern]:
    """Messages that are known by their words alone."""
    return [
        ErrorPattern(kind, keyword, in_tests=in_tests, is_one_off=is_one_off) for keyword in gates
    ]


def signature_family(signature: str) -> str:
    """The same error from any program."""
    return signature.partition(" in ")[0]


def signature_kind(signature: str) -> str:
    return signature.partition("/")[0]


def signature_subject(signature: str) -> str:
    return signature_family(signature).partition("/")[2]


def is_missing_source(signature: str) -> bool:
    """A file for an interpreter. Unless it turns up elsewhere, it was just not written yet."""
    suffixes = (".py", ".js", ".mjs", ".ts", ".rb")
    return signature_kind(signature) == "script" and signature_subject(signature).endswith(suffixes)
