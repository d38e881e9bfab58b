"""`mem_save`."""

from collections import Counter

from terra_mem.asking.asks import Ask, find_ask, record_answer
from terra_mem.errors import Refused
from terra_mem.failures.answers import MAX_REMEDY_CHARS, save_remedy
from terra_mem.mcp.instructions import announce, permitted_rules, reworded_draft
from terra_mem.mcp.observations import save_observation
from terra_mem.mcp.parameters import SaveParams
from terra_mem.mcp.replies import card_label, scope_label
from terra_mem.mcp.workspace import McpCall
from terra_mem.memory import card_writes, continuity
from terra_mem.memory.card_writes import SaveResult
from terra_mem.memory.memory import Memory
from terra_mem.memory.proposals import KEY, is_instruction
from terra_mem.store.cards import Card
from terra_mem.store.files import MAX_FILE_BYTES, redacted
from terra_mem.text.key_learnings import parse_key_learnings

LONG_CHARS = 100_000
MAX_LEARNINGS = 100
_LEARNING_TITLE_CHARS = 50


def mem_save(call: McpCall, given: SaveParams) -> str:
    content = validate_content(given.content)
    if len(given.content) > LONG_CHARS:
        call.notes.append(
            f"warning: over {LONG_CHARS:,} characters; smaller cards are found better"
        )
    given.content = content
    if given.kind != "observation":
        given.answers, given.rules, given.paths, given.supersedes = "", [], [], []
    if given.rules:  # to set it would make it count as given
        given.rules = permitted_rules(call, given.rules)
    if given.answers:
        return " | ".join([_save_answer(call, given), *call.notes])
    given.session_id = session_or_default(call, given.session_id)
    savers = {
        "observation": _save_note,
        "prompt": _save_prompt,
        "session_summary": save_summary,
        "passive_learnings": _save_learnings,
    }
    return " | ".join([savers[given.kind](call, given), *call.notes])


def validate_content(text: str) -> str:
    if len(text) > MAX_FILE_BYTES:
        raise Refused(f"content is over the limit of {MAX_FILE_BYTES:,} bytes; nothing was saved")
    content: str = redacted(text)
    if not content.strip():
        raise Refused("content is empty, or all of it is private; nothing was saved")
    return content


def session_or_default(call: McpCall, session: str) -> str:
    if session:
        return session
    default = f"manual-save-{call.memory.project.name}"
    call.notes.append(f"warning: no session id was given, so this is filed under {default}")
    return default


def save_summary(call: McpCall, given: SaveParams) -> str:
    memory, session = call.memory, given.session_id
    earlier = continuity.summary_of(memory, session)
    given.title = given.title or (earlier.title if earlier else f"Summary of session {session}")
    given.type, given.topic_key = "session_summary", continuity.summary_topic(session)
    kept = save_observation(memory, given)
    continuity.start_session(memory, session)
    continuity.save_checkpoint(memory, session, continuity.summary_headline(given.content))
    return _format_result(memory, kept)


def _save_note(call: McpCall, given: SaveParams) -> str:
    if not given.title.strip():
        raise Refused("title is needed when kind is observation; nothing was saved")
    if call.memory.config.get("share") == "auto" and not call.memory.trusted:
        call.notes.append('note: share = "auto" waits until a person runs `terra-mem trust`')
    if given.rules and not given.given("type") and not given.topic_key:
        given.type = "preference"
    return _report(call.memory, save_observation(call.memory, given))


def _save_answer(call: McpCall, given: SaveParams) -> str:
    memory, ask = call.memory, find_ask(call.memory.project, given.answers)
    if ask.sort != "error":
        return _save_instruction(memory, ask, given)
    if len(given.content) > MAX_REMEDY_CHARS:
        call.notes.append(f"note: only its first {MAX_REMEDY_CHARS} characters will be told")
    if unused := [name for name in ("rules", "paths", "supersedes") if getattr(given, name)]:
        call.notes.append(f"note: not used for a remedy, so save them apart: {', '.join(unused)}")
    kept = save_remedy(memory, ask, given.content)
    record_answer(memory, ask, kept.card.id)
    return _report(memory, kept)


def _save_instruction(memory: Memory, ask: Ask, given: SaveParams) -> str:
    """The answer about a prompt. It takes the place of the classifier's draft of that prompt."""
    given.title, given.session_id = given.title or given.content, ask.session
    if not given.given("type"):
        given.type = "human_correction" if ask.sort == "rule" else "preference"
    with memory.locked():
        draft = reworded_draft(memory, ask, f"{given.title} {given.content}")
        kept = save_observation(memory, given, draft)
        if draft and kept.card.state == "active":
            card_writes.delete_card(memory, draft)
    record_answer(memory, ask, kept.card.id)
    return _report(memory, kept, draft)


def _save_prompt(call: McpCall, given: SaveParams) -> str:
    prompt, new = continuity.save_prompt(call.memory, given.session_id, given.content)
    if len(prompt.text) < len(given.content.strip()):
        call.notes.append(
            f"warning: only its start and end were kept, {len(prompt.text):,} characters"
        )
    return f"{'created' if new else 'duplicate'} prompt:{prompt.id} (local)"


def _save_learnings(call: McpCall, given: SaveParams) -> str:
    items = parse_key_learnings(given.content)
    if len(items) > MAX_LEARNINGS:
        raise Refused(f"{len(items)} learnings are over the limit of {MAX_LEARNINGS} a call")
    if not items:
        call.notes.append("note: no list item stands under a `## Key Learnings` heading")
    kept = []
    for item in items:
        title = " ".join(item.split())[:_LEARNING_TITLE_CHARS]
        changes = {"title": title, "content": item, "type": "learning", "topic_key": ""}
        kept.append(save_observation(call.memory, given.model_copy(update=changes)))
    counts = Counter(outcome for _, outcome in kept)
    ids = "".join(f" obs:{card.id}" for card, _ in kept)
    figures = f"{len(items)} found, {counts['created']} saved, {counts['duplicate']} duplicate"
    return f"learnings: {figures}:{ids}" if ids else f"learnings: {figures}"


def _report(memory: Memory, kept: SaveResult, reworded: Card | None = None) -> str:
    """The reply. The user is told too, if the card will steer later sessions."""
    card, reply = kept.card, _format_result(memory, kept)
    steers = is_instruction(card) or any(card.texts(k) for k in ("remedy", "supersedes", KEY))
    if steers and kept.outcome != "duplicate" and card.scope == "local":
        return f"{reply} | {announce(memory, card, reworded)}"
    return reply


def _format_result(memory: Memory, kept: SaveResult) -> str:
    card, outcome = kept
    where = scope_label(card)
    if card.texts(KEY):
        where = "a proposal, which waits in `terra-mem review`"
    elif card.draft:
        where += ", shared after `terra-mem review`"
    if outcome == "updated":
        where = f"revision {card_writes.revision_number(memory, card)}, {where}"
    return f"{outcome} {card_label(card)} ({where})"
