"""The part of a signature that an error message gives by itself: `KIND/SUBJECT`."""

import re

from terra_mem.commands.errors.error_text import normalise_error
from terra_mem.commands.errors.messages import ErrorMessage

NAMING_KINDS = ("program", "module", "script", "flag", "subcommand")  # their subject is a name


def message_subject(message: ErrorMessage) -> str:
    pattern, subject = message.pattern, message.subject
    if pattern.name or (pattern.kind == "shell" and subject == pattern.keyword):
        return pattern.name or subject
    if pattern.kind == "flag" and subject[0] != "-" and "field" not in pattern.keyword:
        return f"-{subject}" if len(subject) == 1 else f"--{subject}"
    if pattern.kind in NAMING_KINDS and subject.startswith(("/", "~", "../")):
        folder, name = subject.split("/")[-2:]
        return f"{folder}/{name}" if re.fullmatch(r"\.*[a-z_]*", folder) else name
    return subject


def message_family(message: ErrorMessage, subject: str) -> str:
    kind = message.pattern.kind
    is_name = kind in NAMING_KINDS or re.fullmatch(r"[A-Z][A-Z\d_]+|-[\w-]+", subject)
    words = mask_numbers(subject).split() if is_name else normalise_error(subject).split()[:12]
    return f"{kind}/{'-'.join(words)[:120]}"


def mask_numbers(name: str) -> str:
    """`job-1.sh` and `job-2.sh` are one script, but `s3` and `python3.12` keep their numbers."""
    numbered = re.search(r"\.(?:py|[cm]?[jt]s|rb|sh)(?: |$)", name)
    return re.sub(r"\d+", "N", name) if numbered else name
