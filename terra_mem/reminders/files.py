"""The handler that tells a card when the agent comes to its file. Most end at one look-up."""

import os

from terra_mem.commands.tools import may_show_files
from terra_mem.context import Context
from terra_mem.findings import Finding
from terra_mem.store import file_keys, rule_keys
from terra_mem.store.events import AT_SHELL, BY_PERSON
from terra_mem.store.git_head import head_stamp


def remind(context: Context) -> list[Finding]:
    memory, event = context.memory, context.event
    if not context.live or event.host == AT_SHELL or event.source == BY_PERSON:
        return []
    if not memory.index.has_key(file_keys.KIND):
        return []
    if event.kind == "finished" and not _may_touch_files(context):
        return []
    stamp = head_stamp(memory.project.root)
    [kept] = memory.index.kept(file_keys.FORMER_NAMES)
    known_at, former = kept or ("", {})
    if known_at == stamp and not _may_have_cards(context, former):
        return []
    from terra_mem.reminders.file_cards import tell_about_files

    return tell_about_files(context, stamp, former if known_at == stamp else None)


def _may_touch_files(context: Context) -> bool:
    text, words = context.command.text, context.command.words
    return "edit" in rule_keys.possible_moments(text, words) or may_show_files(words)


def _may_have_cards(context: Context, former: dict[str, list[str]]) -> bool:
    """By the parts of its paths, or the words of its command, alone."""
    event, root = context.event, context.memory.project.root
    if event.kind != "finished":
        parts = set(event.text.lower().replace("\n", "/").split("/"))
    elif any(sign in event.text for sign in ("/*", " *", "/[", "\\ ")):  # hides a part of a name
        return True
    else:
        parts = {*context.command.words, *event.cwd.removeprefix(root).split("/")}
    if any(os.path.basename(path).lower() in parts for path in former):
        return True
    return context.memory.index.has_anchor(file_keys.KIND, file_keys.anchors_of(parts))
