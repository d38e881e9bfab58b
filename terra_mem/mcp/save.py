"""`mem_save`."""

import re
import time
from collections import Counter

from terra_mem.errors import Refused
from terra_mem.learning import continuity, keep
from terra_mem.learning.clues import clue_changes, clues_in
from terra_mem.learning.continuity import SUMMARY
from terra_mem.learning.keep import Kept
from terra_mem.mcp.filters import card_type
from terra_mem.mcp.parameters import Save
from terra_mem.mcp.replies import label, origin
from terra_mem.mcp.workspace import Call
from terra_mem.recall.index import PERSONAL
from terra_mem.recall.memory import Memory
from terra_mem.store.cards import Card, timestamp
from terra_mem.store.files import MAX_FILE_BYTES, Json, redacted

LONG_CHARS = 100_000
MAX_LEARNINGS = 100
_LEARNING_TITLE_CHARS = 50


def mem_save(call: Call, given: Save) -> str:
    content = checked_content(given.content)
    if len(given.content) > LONG_CHARS:
        call.notes.append(
            f"warning: over {LONG_CHARS:,} characters; smaller cards are found better"
        )
    given.content, given.session_id = content, session_or_default(call, given.session_id)
    savers = {
        "observation": _observation,
        "prompt": _prompt,
        "session_summary": save_summary,
        "passive_learnings": _learnings,
    }
    return " | ".join([savers[given.kind](call, given), *call.notes])


def checked_content(text: str) -> str:
    if len(text) > MAX_FILE_BYTES:
        raise Refused(f"content is over the limit of {MAX_FILE_BYTES:,} bytes; nothing was saved")
    content: str = redacted(text)
    if not content.strip():
        raise Refused("content is empty, or all of it is private; nothing was saved")
    return content


def session_or_default(call: Call, session: str) -> str:
    if session:
        return session
    default = f"manual-save-{call.memory.project.name}"
    call.notes.append(f"warning: no session id was given, so this is filed under {default}")
    return default


def save_summary(call: Call, given: Save) -> str:
    memory, session = call.memory, given.session_id
    earlier = continuity.summary_of(memory, session)
    given.title = given.title or (earlier.title if earlier else f"Summary of session {session}")
    given.type, given.topic_key = "session_summary", continuity.summary_topic(session)
    kept = _keep(memory, given)
    continuity.start(memory, session)
    continuity.checkpoint(memory, session, continuity.headline(given.content))
    return _outcome(memory, kept)


def revision_of(memory: Memory, card: Card) -> int:
    """Counted through the team card that a local update stands in for."""
    topic, chain = card.text("topic_key"), keep.chain(memory, card)
    older = chain[: [link.id for link in chain].index(card.id) + 1]
    same = [link for link in older if link.text("topic_key") == topic] if topic else [card]
    return sum(1 + len(keep.earlier_texts(memory, link)) for link in same)


def _observation(call: Call, given: Save) -> str:
    if not given.title.strip():
        raise Refused("title is needed when kind is observation; nothing was saved")
    if call.memory.config.get("share") == "auto" and not call.memory.trusted:
        call.notes.append('note: share = "auto" waits until a person runs `terra-mem trust`')
    return _outcome(call.memory, _keep(call.memory, given))


def _prompt(call: Call, given: Save) -> str:
    prompt, new = continuity.save_prompt(call.memory, given.session_id, given.content)
    if len(prompt.text) < len(given.content.strip()):
        call.notes.append(
            f"warning: only its start and end were kept, {len(prompt.text):,} characters"
        )
    return f"{'created' if new else 'duplicate'} prompt:{prompt.id} (local)"


def _learnings(call: Call, given: Save) -> str:
    items = _key_learnings(given.content)
    if len(items) > MAX_LEARNINGS:
        raise Refused(f"{len(items)} learnings are over the limit of {MAX_LEARNINGS} a call")
    if not items:
        call.notes.append("note: no list item stands under a `## Key Learnings` heading")
    kept = []
    for item in items:
        title = " ".join(item.split())[:_LEARNING_TITLE_CHARS]
        changes = {"title": title, "content": item, "type": "learning", "topic_key": ""}
        kept.append(_keep(call.memory, given.model_copy(update=changes)))
    counts = Counter(outcome for _, outcome in kept)
    ids = "".join(f" obs:{card.id}" for card, _ in kept)
    figures = f"{len(items)} found, {counts['created']} saved, {counts['duplicate']} duplicate"
    return f"learnings: {figures}{':' * bool(ids)}{ids}"


def _key_learnings(text: str) -> list[str]:
    items: list[str] = []
    level, fenced, open_item = 0, False, False
    for line in text.splitlines():
        fenced ^= line.lstrip().startswith("```")
        if not fenced and (heading := re.match(r" {0,3}(#{1,6})\s(.*)", line)):
            if heading[2].strip(" *_:#").lower() in ("key learnings", "key learning"):
                level = len(heading[1])
            elif len(heading[1]) <= level:
                level = 0
            open_item = False
        elif level and not fenced and (item := re.match(r"\s*(?:[-*+]|\d+[.)])\s+(\S.*)", line)):
            items.append(item[1].strip())
            open_item = True
        elif open_item and line[:1] in (" ", "\t"):
            items[-1] += f"\n{line.strip()}".rstrip()
        elif line.strip():
            open_item = False
    return items


def _keep(memory: Memory, given: Save) -> Kept:
    """Save an observation. What an update leaves out stays as it was."""
    with memory.locked():
        memory.index.refresh()
        holder = next(iter(memory.index.by_key("topic_key", redacted(given.topic_key))), None)
        fields = _fields(given, holder)
        private = fields["subtype"] == SUMMARY or _is_personal(given, holder)
        shared = memory.config.get("share") == "auto" and memory.trusted and not private
        scope = "team" if shared and not (holder and holder.scope == "global") else "local"
        fields["status"] = "draft" if scope == "local" and not private else None
        card, outcome = keep.keep(memory, scope, fields, given.content)
        if holder and outcome == "created":
            return Kept(card, "updated")
        # `keep` removes no key, and leaves the status of a card that it finds.
        changes: Json = {}
        if holder and (shared or card.scope == "local"):
            changes = {key: None for key in card.meta if fields.get(key, "") is None}
            changes.pop("status", None)
        if card.scope == "local" and card.draft == private and (holder or private):
            changes["status"] = None if private else "draft"
        return (
            Kept(keep.revise(memory, card, changes), "updated") if changes else Kept(card, outcome)
        )


def _fields(given: Save, holder: Card | None) -> Json:
    kind, subtype = card_type(given.type)
    if holder and not given.given("type"):
        kind, subtype = holder.type, holder.subtype
    fields: Json = {"type": kind, "title": given.title, "subtype": subtype or None}
    fields |= {
        "topic_key": given.topic_key,
        "sources": [{"resource": f"session:{given.session_id}"}],
    }
    text = kind, given.title, given.content
    fields |= clue_changes(holder, *text) if holder else clues_in(*text)
    if given.topic_key and not holder:  # an update moves the card's other date
        fields["created"] = timestamp(time.time())
    if subtype == SUMMARY and given.scope == PERSONAL:
        fields["tags"] = [PERSONAL]
    if holder and holder.scope != "local":  # a local card may have to stand in for it
        own = ("id", "status", "generated", "verified", "supersedes", "entities", "timestamp")
        fields = {key: value for key, value in holder.meta.items() if key not in own} | fields
    return fields


def _is_personal(given: Save, holder: Card | None) -> bool:
    if holder and not given.given("scope"):
        return holder.scope != "team" and not holder.draft
    return given.scope == PERSONAL


def _outcome(memory: Memory, kept: Kept) -> str:
    card, outcome = kept
    where = origin(card) + ", shared after `terra-mem review`" * card.draft
    revision = f"revision {revision_of(memory, card)}, " * (outcome == "updated")
    return f"{outcome} {label(card)} ({revision}{where})"
