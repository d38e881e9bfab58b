"""A card that distilling proposes, before it has been held against what is known."""

from collections.abc import Sequence
from typing import NamedTuple

from terra_mem.curation.distilling.transients import is_transient, strip_transients
from terra_mem.store.files import Json, redacted
from terra_mem.text.failure_reports import find_reported_failure
from terra_mem.text.words import one_line

MAX_LESSONS = 12
MAX_TAGS = 12
TITLE_CHARS = 160
QUOTING_KEYS = ("command", "error", "fix")


class Lesson(NamedTuple):
    type: str
    title: str
    body: str
    fields: Json  # further front matter
    merges: str = ""  # the id of a card that it adds to
    supersedes: str = ""  # the id of a card that it replaces


def clean_lesson(lesson: Lesson, tags: Sequence[str]) -> Lesson:
    """Redacted, without what was true of one day only, tagged, and of the type that fits it."""
    fields = {key: value for key, value in redacted(lesson.fields).items() if value}
    fields |= without_transients(fields)
    if all_tags := list(dict.fromkeys([*tags, *fields.get("tags", ())]))[:MAX_TAGS]:
        fields["tags"] = all_tags
    title, body = redacted(lesson.title), redacted(lesson.body)
    if lesson.type != "human_correction":  # a person's rule is kept word for word
        title, body = one_line(strip_transients(title), TITLE_CHARS), strip_transients(body)
    kind = lesson.type
    if kind == "environment_fact" and find_reported_failure(f"{title}\n{body}"):
        kind = "error_resolution" if "fix" in fields else "failure_scenario"
    return lesson._replace(type=kind, title=title, body=body, fields=fields)


def without_transients(fields: Json) -> Json:
    """The keys that quote a command or an error, cleaned."""
    cleaned: Json = {key: strip_transients(fields[key]) for key in QUOTING_KEYS if key in fields}
    if isinstance(triggers := fields.get("trigger"), list):
        cleaned["trigger"] = [trigger for trigger in triggers if not is_transient(trigger)]
    return cleaned
