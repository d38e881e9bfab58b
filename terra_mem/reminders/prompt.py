"""The handler that tells the cards that a prompt bears on. Most prompts get none."""

from collections.abc import Callable
from functools import partial

from terra_mem.context import Context
from terra_mem.findings import Finding
from terra_mem.memory.memory import Memory
from terra_mem.memory.postings import store_size

# Set by `prompt_meaning`, in a process that has loaded the model.
closeness_by_file: Callable[[Memory, list[str]], dict[int, float] | None] | None = None


def remind(context: Context) -> list[Finding]:
    if not (context.live and store_size(context.memory.index)):
        return []
    from terra_mem.reminders import prompt_match, prompt_weights

    prompt = prompt_weights.weigh_prompt(context.event.text)
    by_meaning = partial(closeness_by_file, context.memory) if closeness_by_file else None
    matches = prompt_match.match_cards(context.memory.index, prompt, by_meaning)
    if not any(match.score > 0 or match.card.text("signature") for match in matches):
        return []
    from terra_mem.reminders.prompt_cards import tell_about_prompt

    return tell_about_prompt(context, prompt, matches)
