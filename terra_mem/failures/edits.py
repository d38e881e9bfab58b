"""The handler for an edit. It runs after every one, so it imports next to nothing."""

from terra_mem.context import Context
from terra_mem.findings import Finding


def note_edit(context: Context) -> list[Finding]:
    """Stop looking for fixes: after an edit, no command can be shown to have been the fix."""
    session = context.session
    for card_id, _ in session.open_failures.items():
        session.open_failures.remove(card_id)
    for card_id, _ in session.failed_at_step.items():
        session.edited_after.add(card_id)
    for key, _ in session.unexplained_failures.items():
        session.unexplained_failures.remove(key)
    return []
