"""The handler that tells the cards that a prompt bears on."""

from terra_mem.context import Context
from terra_mem.findings import Finding
from terra_mem.memory.postings import store_size


def remind(context: Context) -> list[Finding]:
    if not (context.live and store_size(context.memory.index)):
        return []
    from terra_mem.reminders.prompt_cards import tell_about_prompt

    return tell_about_prompt(context)
