"""Learn from commands whose output was not seen, as at a prompt: only their status is known."""

import os
import re
import shutil

from terra_mem.learning import at_shell
from terra_mem.learning.advice import after_line
from terra_mem.learning.events import Event
from terra_mem.learning.mistakes import known, steps
from terra_mem.learning.mistakes.doings import step_count
from terra_mem.learning.mistakes.fixes import fix_text, is_changed_form, same_command
from terra_mem.learning.mistakes.standing import Standing, standings
from terra_mem.matching.causes.jobs import head, job, source
from terra_mem.matching.causes.roles import is_plumbing, only_looks
from terra_mem.matching.redaction import redact
from terra_mem.matching.words import one_line
from terra_mem.recall.memory import Memory
from terra_mem.shell.invocation import Invocation
from terra_mem.shell.parse import parse
from terra_mem.store.cards import timestamp
from terra_mem.store.evidence import content_subject
from terra_mem.store.files import Json
from terra_mem.store.marks import Marks
from terra_mem.store.project import checksum

MAX_LINES = 2
MAX_COMMAND_CHARS = 400
PATIENCE_SECONDS = 1800
_CHECKING = r"test|spec|jest|lint|check|mypy|tsc|tox"
_SETTING_UP = r"(?<![a-z])(?:install|setup|bootstrap|init|migrate|seed|prepare|fix)(?![a-z])"
_EDITORS = ("vi", "vim", "nvim", "nano", "emacs", "hx", "micro", "code", "subl", "sed", "patch")


def finished(memory: Memory, event: Event) -> list[str]:
    """Learn from a command, and give what is known of its failure."""
    marks = at_shell.forgetful(memory, event)
    if not event.exit_code:
        at_shell.advice_after(memory, event)
        follow(memory, event)
        return []
    event = event._replace(output=_shell_message(event))
    lines = at_shell.advice_after(memory, event)
    if event.output:
        return lines
    calls = _commands(event.text, event.cwd)
    plain = redact(event.text) == event.text and len(event.text) <= MAX_COMMAND_CHARS
    if plain and event.exit_code != 127 and not all(map(only_looks, calls)):
        watch = {"line": event.text, "cwd": event.cwd, "at": event.at, "code": event.exit_code}
        marks.put("unseen", checksum(event.text), watch | {"step": step_count(marks)})
    # The cause may be another this time, so it is told but not counted.
    return [after_line(standing) for standing in _suspects(memory, event.text)[:MAX_LINES]]


def follow(memory: Memory, event: Event) -> None:
    """See whether a success, of which the learner has heard, ends a failure that nobody saw."""
    marks, calls = memory.marks(event.session), _commands(event.text, event.cwd)
    for key, watch in marks.all("unseen").items():
        edited = any(call.program in _EDITORS for call in calls)
        if edited or event.at - watch["at"] > PATIENCE_SECONDS:
            marks.put("unseen", key, None)
        elif (cure := _cure(marks, watch, calls)) is not None:
            marks.put("unseen", key, None)
            _keep_fix(memory, event, watch, cure)
        elif not all(map(only_looks, calls)):
            since = [*watch.get("since", ()), [event.text[:MAX_COMMAND_CHARS], event.cwd]]
            marks.put("unseen", key, watch | {"since": since[-2:]})


def is_waiting(memory: Memory, event: Event) -> bool:
    """Whether a later success could still be a fix."""
    marks = memory.marks(event.session)
    recent = (event.at - watch["at"] < PATIENCE_SECONDS for watch in marks.all("unseen").values())
    return bool(marks.all("open")) or any(recent)


def _cure(marks: Marks, watch: Json, calls: list[Invocation]) -> list[Invocation] | None:
    """The commands that made the difference; None while the failure is still open."""
    failed = _commands(watch["line"], watch["cwd"])
    if all(any(same_command(old, call) for call in calls) for old in failed):
        taken = steps.curing("", "", steps.steps_since(marks, watch["step"]))
        taken = taken or _sole_step(watch)
        return [step for step in taken if all(step.words != old.words for old in failed)]
    # With no error to compare it to, a change is believed only when it follows at once.
    if len(failed) != 1 or len(calls) != 1 or watch.get("since"):
        return None
    old, new = failed[0], calls[0]
    # A check that passes with more flags has mostly checked less.
    narrowed = job(old).args != job(new).args and re.search(_CHECKING, " ".join(head(job(old))))
    return calls if not narrowed and is_changed_form("", old, new) else None


def _sole_step(watch: Json) -> list[Invocation]:
    """The one thing that was done meanwhile, if it is of the sort that sets something up."""
    since = watch.get("since", ())
    if len(since) != 1 or len(since[0][0]) >= MAX_COMMAND_CHARS:
        return []
    calls = _commands(*since[0])
    named = any(re.search(_SETTING_UP, " ".join(call.words[:3])) for call in calls)
    made = any(call.program != "rm" for call in steps.steps_among(calls))
    return calls if named or made else []


def _keep_fix(memory: Memory, event: Event, watch: Json, cure: list[Invocation]) -> None:
    line, failed = watch["line"], _commands(watch["line"], watch["cwd"])[-1]
    fix = fix_text(cure, failed, memory.project.root)
    suspects = _suspects(memory, line, inactive=True)
    if not fix or any(s.fix and not s.fix_broken for s in suspects):
        return  # the learner has credited a known fix, if that was the one used
    from terra_mem.learning import keep
    from terra_mem.learning.mistakes import drafts
    from terra_mem.recall.ingest import content_key

    if same := [s for s in suspects if s.card.text("command") in (line, source(failed))]:
        drafts.link_fix(memory, same[0], fix, event)
        card = same[0].card
    else:
        title = f"`{one_line(line, 120)}` failed at a prompt"
        body = (
            f"It ended with status {watch['code']}. Its output was not seen.\n\n## Fix\n\n    {fix}"
        )
        if memory.index.was_rejected(content_subject(content_key("error_resolution", title, body))):
            return
        fields = {"type": "error_resolution", "title": title, "command": line, "fix": fix}
        generated = {"by": keep.MACHINE, "at": timestamp(event.at)}
        fields_as_draft: Json = fields | {"status": "draft", "generated": generated}
        card = keep.keep(memory, "local", fields_as_draft, body).card
    memory.witness(card.id, "seen", watch["at"], event.session, event.host)
    memory.witness(card.id, "worked", event.at, event.session, event.host, fix)


def _suspects(memory: Memory, line: str, *, inactive: bool = False) -> list[Standing]:
    """The pitfalls that this command is known to meet, the likeliest first."""
    calls, words = parse(line).invocations, known.words_of(line)
    found = [s for s in known.mentioned(memory, words) if known.firing(s.card, calls)]
    # Some causes foretell nothing and have no trigger, yet this very command met them.
    cards = memory.index.pitfalls_of(line, limit=MAX_LINES, inactive=inactive)
    exact = standings(memory, [card for card in cards if all(s.card != card for s in found)])
    return sorted(exact + found, key=lambda s: (s.fix_broken, not s.fix, -s.seen.last_at))


def _shell_message(event: Event) -> str:
    """For 126 and 127 the shell itself spoke, and the disk still shows what it said."""
    said = []
    for call in _commands(event.text, event.cwd):
        name = call.words[0]
        path = os.path.join(call.cwd or event.cwd, name)
        if event.exit_code == 126:
            if "/" in name and os.path.isfile(path) and not os.access(path, os.X_OK):
                said.append(f"bash: {name}: Permission denied")
        elif event.exit_code == 127 and "/" not in name and not shutil.which(name):
            said.append("" if _is_slip(name) else f"bash: {name}: command not found")
    return said[0] if len(said) == 1 else ""  # of several, some are aliases or functions


def _is_slip(name: str) -> bool:
    """`gti` and `giit` are nothing to remember."""
    swapped = (name[:n] + name[n + 1] + name[n] + name[n + 2 :] for n in range(len(name) - 1))
    doubled = (name[:n] + name[n + 1 :] for n in range(len(name) - 1) if name[n] == name[n + 1])
    return len(name) > 40 or any(shutil.which(meant) for meant in (*swapped, *doubled))


def _commands(line: str, cwd: str) -> list[Invocation]:
    return [call for call in parse(line, cwd).invocations if not call.via and not is_plumbing(call)]
