"""Save a card that arrived as prose alone, with the keys that let hooks act on it."""

from terra_mem.commands.errors.diagnose import find_signatures
from terra_mem.commands.errors.messages import find_error_messages
from terra_mem.memory.card_writes import SaveResult, save_card, update_card
from terra_mem.memory.memory import Memory
from terra_mem.rules.classifier import find_corrections
from terra_mem.store.cards import PITFALL_TYPES, Card
from terra_mem.store.files import MAX_FILE_BYTES, Json, redacted


def save_prose_card(
    memory: Memory, scope: str, fields: Json, body: str | None, *, by: str
) -> SaveResult:
    """Save what a person typed, with the rule or the error in it made known to the hooks."""
    with memory.locked():
        topic = memory.index.by_key("topic_key", redacted(fields.get("topic_key") or ""))
        said = (topic[0].body if topic else "") if body is None else body[:MAX_FILE_BYTES]
        text = fields["type"], redacted(fields["title"]), redacted(said)
        found = hook_field_changes(topic[0], *text) if topic else extract_hook_fields(*text)
        card, outcome = save_card(memory, scope, fields | found, body, by=by)
        gone = {key: None for key, value in found.items() if value is None and key in card.meta}
        return SaveResult(update_card(memory, card, gone) if gone else card, outcome)


def hook_field_changes(card: Card, kind: str, title: str, body: str) -> Json:
    """The hook fields for a card's new text, and None for those read out of its old text."""
    old = extract_hook_fields(card.type, card.title, card.body)
    gone = {key: None for key, value in old.items() if card.meta.get(key) == value}
    return gone | extract_hook_fields(kind, title, body)


def extract_hook_fields(kind: str, title: str, body: str) -> Json:
    """The tool that a rule avoids and prefers, or the error that a pitfall quotes."""
    if kind in ("human_correction", "preference"):
        for text in (title, body.strip().partition("\n")[0]):
            [rule] = find_corrections(text, assume_rule=True)
            if rule.subtype == "tool_preference" and rule.avoid:
                fields: Json = {"avoid": list(rule.avoid)}
                if rule.prefer:
                    fields["prefer"] = rule.prefer
                return fields
    elif kind in PITFALL_TYPES:
        for seen in find_error_messages(f"{body}\n{title}")[:1]:
            start, end = seen.span  # the rest of the line may be prose
            message = (seen.line[start:end] + seen.line[end:].partition(" ")[0]).rstrip(",.;")
            enough = find_signatures(message) == find_signatures(seen.line)
            return {"error": (message if enough else seen.line).strip()[:300]}
    return {}
