"""Notice a short request that a person makes in session after session."""

from functools import cache

from terra_mem.asking import asks
from terra_mem.asking.cues import plain_words, topic_words, word_list
from terra_mem.context import Context
from terra_mem.findings import Finding
from terra_mem.memory import queries
from terra_mem.text.redaction import redact
from terra_mem.text.words import one_line

SESSIONS_TO_ASK = 3
MAX_CHARS = 120
MAX_WORDS = 8  # without the filler
MIN_SHARED = 2 / 3  # of the words of two requests together
MAX_COMPARED = 500  # of the latest requests
_PREFIX = "request:"


def ask_about_request(context: Context, *, only_count: bool = False) -> list[Finding]:
    text = context.event.text
    if not (context.live and (words := _request_words(text))):
        return []
    subject = _subject(context, words)
    sessions = asks.count_sessions(context, subject)
    if only_count or sessions < SESSIONS_TO_ASK:
        return []
    question = (
        f'The user has asked for much the same in {sessions} sessions: "{one_line(text)}". If it is'
        " a standing step that they should not have to ask for, call mem_save(answers=ID) with one"
        " instruction that says when to do what, and `rules` if it can be checked. If not, do"
        " nothing."
    )
    return asks.put(context, "request", subject, question, {})


def _request_words(text: str) -> set[str]:
    """What a short request asks for; nothing for chatter, a question or a slash command."""
    if len(text) > MAX_CHARS or text.startswith(("/", "!", "$")) or redact(text) != text:
        return set()
    words = topic_words(text)
    opening = next((word for word in plain_words(text) if word not in ("ok", "so", "and")), "")
    if opening in word_list("questions"):
        return set()
    telling = [word for word in words - _chatter() if not word.isdecimal()]
    return words if telling and 2 <= len(words) <= MAX_WORDS else set()


@cache
def _chatter() -> frozenset[str]:
    return frozenset(topic_words(" ".join(word_list("chatter"))))


def _subject(context: Context, words: set[str]) -> str:
    """That of the most alike earlier request, or a new one."""

    def shared(subject: str) -> float:
        other = set(subject.removeprefix(_PREFIX).split())
        return len(words & other) / len(words | other)

    earlier = queries.latest_subjects(context.memory.index, _PREFIX, limit=MAX_COMPARED)
    alike = [subject for subject in earlier if shared(subject) >= MIN_SHARED]
    return max(alike, key=shared, default=_PREFIX + " ".join(sorted(words)))
