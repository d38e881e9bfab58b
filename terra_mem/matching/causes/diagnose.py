"""From a finished command to the cause of its failure."""

import re

from terra_mem.matching.causes.cause import NO_MATCH, Cause
from terra_mem.matching.causes.masking import may_mask
from terra_mem.matching.causes.sightings import Sighting, bounded, sightings
from terra_mem.matching.causes.wording import key_words, levelled, telling_line, with_short_paths
from terra_mem.matching.words import one_line
from terra_mem.shell.invocation import Invocation

MAX_CAUSES = 4
MAX_SIGHTINGS = 24
MAX_TRIGGER_CHARS = 200
INTERRUPTED = (130, 143, -2, -15)
_NAMING = ("program", "module", "script", "flag", "subcommand")  # their subject is a name


def cause_of(command: str, exit_code: int | None, output: str) -> Cause | None:
    """None for a success, and for ordinary work such as red tests, which is never a lesson."""
    return next(iter(causes_of(command, exit_code, output)), None)


def causes_of(command: str, exit_code: int | None, output: str) -> list[Cause]:
    """Every cause that the output shows, the most telling first."""
    if not output or exit_code in INTERRUPTED or (exit_code == 0 and not may_mask(command)):
        return []
    text = bounded(output)
    if not (found := sightings(text)):
        return []
    from terra_mem.matching.causes.blame import Blame

    blame = Blame(command, exit_code, text)
    causes: dict[str, Cause] = {}
    for seen in found[:MAX_SIGHTINGS]:
        if len(causes) < MAX_CAUSES and (call := blame.culprit(seen)) is not None:
            cause = _cause(seen, call, blame.calls, command, text)
            causes.setdefault(cause.signature, cause)
    return list(causes.values())


def signatures_in(text: str) -> list[str]:
    """The signatures of a pasted error. With no command to blame, they name no program."""
    found = sightings(text)[:MAX_SIGHTINGS]
    return list(dict.fromkeys(_family(seen, _subject(seen)) for seen in found))


def unexplained(command: str, error: str) -> Cause:
    """A cause of kind `error`, for a failure that a person reports and no pattern knows."""
    from terra_mem.matching.causes.jobs import head, job, source
    from terra_mem.matching.causes.roles import is_plumbing
    from terra_mem.shell.parse import parse

    calls = [call for call in parse(command).invocations if not call.via]
    call = ([c for c in calls if not is_plumbing(c)] or calls or [Invocation("")])[-1]
    program, part = one_line(" ".join(head(job(call))), 60), source(call) or command.strip()
    line = one_line(with_short_paths(telling_line(error)), 300)
    words = levelled(line).split()[:12] or line.split()[:12]
    exact = len(part) <= MAX_TRIGGER_CHARS and "\n" not in part and "REDACTED" not in part
    trigger = part if exact else " ".join(head(call))
    return Cause(
        "error",
        " ".join(words),
        program,
        f"{one_line(part, 60)}: {one_line(line, 120)}",
        line,
        part,
        f"error/{'-'.join(words)[:120]} in {program or 'shell'}",
        (trigger,) if trigger else (),
    )


def _cause(
    seen: Sighting, call: Invocation, calls: tuple[Invocation, ...], command: str, output: str
) -> Cause:
    from terra_mem.matching.causes.blame import flag_in, named_operands, script_named
    from terra_mem.matching.causes.jobs import head, holder, job, runners, source
    from terra_mem.matching.causes.triggers import shell_triggers, triggers_for

    kind, subject = seen.pattern.kind, _subject(seen)
    if kind == "flag":
        subject = flag_in(call, seen.subject) or subject
    elif kind == "script":
        subject = script_named(call, seen.subject) or subject
    worker = holder(call, subject) if kind == "flag" else job(call)
    words = head(call if kind in ("module", "program") else worker)
    if kind in ("subcommand", "script") and subject in words[1:]:
        words = words[: words.index(subject, 1)]
    program = " ".join(words)
    scope = {"flag": program, "usage": program, "subcommand": program}.get(kind, "")
    if kind in ("script", "permission", "network"):
        scope = words[0]
    scope = f"{scope} {_variety(seen)}".strip()
    if kind == "setup" and "-m" not in call.args:  # seldom about the script that met it
        program = " ".join(head(call))
    named = named_operands(job(call).args, seen.line, output)
    about = subject if kind in _NAMING else seen.subject
    if kind == "shell":
        triggers = shell_triggers(about if seen.pattern.name == NO_MATCH else "", call, command)
    else:
        triggers = () if seen.pattern.fleeting else triggers_for(kind, about, call, calls, named)
    # `bundle exec` and `poetry run` complain of their own set-up before the program starts.
    speaker = " ".join([*runners(call), program]) if kind in ("setup", "module") else program
    return Cause(
        kind,
        subject,
        program,
        _title(seen, "" if kind == "shell" or call.typed == seen.subject else speaker),
        one_line(with_short_paths(seen.line), 300),
        source(call) or command.strip(),
        _family(seen, subject) + (f" in {one_line(_unnumbered(scope), 60)}" if scope else ""),
        tuple(t for t in triggers if len(t) <= MAX_TRIGGER_CHARS and "\n" not in t),
        seen.pattern.hint,
    )


def _variety(seen: Sighting) -> str:
    """One message can stand for troubles with different cures."""
    if seen.pattern.kind == "permission" and re.search(r"\b(?:listen|bind|socket)\b", seen.line):
        return "socket"
    if seen.pattern.name == NO_MATCH and seen.subject.startswith("-"):
        return "option"
    return "url" if seen.pattern.name == NO_MATCH and re.search(r"\?\w+=", seen.subject) else ""


def _subject(seen: Sighting) -> str:
    pattern, subject = seen.pattern, seen.subject
    if pattern.name or (pattern.kind == "shell" and subject == pattern.gate):
        return pattern.name or subject
    if pattern.kind == "flag" and subject[0] != "-" and "field" not in pattern.gate:
        return f"-{subject}" if len(subject) == 1 else f"--{subject}"
    if pattern.kind in _NAMING and subject.startswith(("/", "~", "../")):
        folder, name = subject.split("/")[-2:]
        return f"{folder}/{name}" if re.fullmatch(r"\.*[a-z_]*", folder) else name
    return subject


def _family(seen: Sighting, subject: str) -> str:
    kind = seen.pattern.kind
    is_name = kind in _NAMING or re.fullmatch(r"[A-Z][A-Z\d_]+|-[\w-]+", subject)
    words = _unnumbered(subject).split() if is_name else levelled(subject).split()[:12]
    return f"{kind}/{'-'.join(words)[:120]}"


def _unnumbered(name: str) -> str:
    """`job-1.sh` and `job-2.sh` are one script, but `s3` and `python3.12` keep their numbers."""
    numbered = re.search(r"\.(?:py|[cm]?[jt]s|rb|sh)(?: |$)", name)
    return re.sub(r"\d+", "N", name) if numbered else name


def _title(seen: Sighting, program: str) -> str:
    said = key_words(seen.line, seen.line[slice(*seen.span)])
    named = re.search(rf"(?<![\w-]){re.escape(program)}(?![\w-])", said)
    return said if named or not program else f"{one_line(program, 40)}: {said}"
