"""What a cause of failure is, and the parts of its signature."""

from typing import NamedTuple

# Kinds that can pass on a plain retry, so that one success does not disprove them.
TRANSIENT_KINDS = ("permission", "network")
# Kinds that lie in the words of the command, whatever environment runs it.
MISUSE_KINDS = ("flag", "subcommand", "usage", "shell")
# The subject of a failure that came before any command of the line could run.
SANDBOX = "sandbox"
NO_GLOB_MATCH = "no matches found"  # of a glob, in any shell
BACKTICKS = "shell/backticks-in-double-quotes"
BACKTICKS_IN_HEREDOC = "shell/backticks-in-a-heredoc"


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


def signature_family(signature: str) -> str:
    """The signature without its program, which the same error has from any program."""
    return signature.partition(" in ")[0]


def signature_kind(signature: str) -> str:
    return signature.partition("/")[0]


def signature_subject(signature: str) -> str:
    return signature_family(signature).partition("/")[2]


def is_missing_source(signature: str) -> bool:
    """Whether an interpreter missed its source file, which mostly was just not written yet."""
    suffixes = (".py", ".js", ".mjs", ".ts", ".rb")
    return signature_kind(signature) == "script" and signature_subject(signature).endswith(suffixes)
