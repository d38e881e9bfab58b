"""Save a card that arrived as prose alone, with the keys that let hooks act on it."""

from terra_mem.commands.errors.diagnose import find_signatures
from terra_mem.commands.errors.messages import find_error_messages
from terra_mem.errors import Refused
from terra_mem.memory.card_writes import SaveResult, rewrite_card, save_card, update_card
from terra_mem.memory.memory import Memory
from terra_mem.rules.effects import find_contradiction, read_rule
from terra_mem.store.card_file import parse_as_written
from terra_mem.store.card_rule import listed_commands, rule_lines, same_program, stated_rule
from terra_mem.store.cards import PITFALL_TYPES, RULE_TYPES, Card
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


def save_edited_card(memory: Memory, card: Card, original: str, text: str) -> Card:
    """Save a person's edit. Where only a rule's words changed, its keys follow them."""
    before, after = (parse_as_written(card.path, card.scope, each) for each in (original, text))
    changes: Json = {}
    if any(before.texts(key) != after.texts(key) for key in ("avoid", "prefer")):
        if cause := find_contradiction(after):
            raise Refused(f"{cause}; change its words too")
    elif after.type in RULE_TYPES and before.meta.get("avoid") != []:
        changes = _rule_changes(before, after)
    return rewrite_card(memory, card, original, text, changes)


def _rule_changes(before: Card, after: Card) -> Json:
    old, new = (extract_hook_fields(after.type, card.title, card.body) for card in (before, after))
    if old == new or not (before.texts("avoid") or "generated" in before.meta):
        return {}  # the rule is the same, or is read from the words anyway
    if not (after.is_about_tools or stated_rule(after.title, after.body).avoid):
        return {}
    was, now = old.get("avoid", []), new.get("avoid", [])
    removed = [command for command in was if command not in now]
    # A key that is narrower than the words, or that they never named, was set on purpose.
    avoid = [c for c in listed_commands(before, "avoid") if not same_program(c, removed)]
    avoid = [c for c in avoid if c != new.get("prefer")] if before.is_about_tools else []
    avoid += [c for c in now if c not in avoid and not (c in was and same_program(c, avoid))]
    changes: Json = {"avoid": avoid or None}
    if old.get("prefer") != new.get("prefer") or not avoid:
        changes["prefer"] = new.get("prefer")
    return changes | ({} if after.is_about_tools else {"subtype": "tool_preference"})


def hook_field_changes(card: Card, kind: str, title: str, body: str) -> Json:
    """The hook fields for a card's new text, and None for those read out of its old text."""
    old = extract_hook_fields(card.type, card.title, card.body)
    gone = {key: None for key, value in old.items() if card.texts(key) in (value, [value])}
    return gone | extract_hook_fields(kind, title, body)


def extract_hook_fields(kind: str, title: str, body: str) -> Json:
    """The tool that a rule avoids and prefers, or the error that a pitfall quotes."""
    if kind in RULE_TYPES:
        for rule in map(read_rule, rule_lines(title, body)):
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
