"""Choose the cards about the files that an agent has just read or changed, and word them."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from terra_mem.ageing.history import is_memory
from terra_mem.ageing.renames import find_former_names
from terra_mem.ageing.time_limits import history_of
from terra_mem.context import Context
from terra_mem.errors import Refused
from terra_mem.findings import Finding
from terra_mem.memory import queries
from terra_mem.reminders.shell_files import files_of_command
from terra_mem.reminders.telling import tell, was_told
from terra_mem.store.card_paths import named_files, usable_patterns
from terra_mem.store.cards import Card
from terra_mem.text.path_names import is_named, meant_by, without_root
from terra_mem.text.path_patterns import fits
from terra_mem.text.words import one_line

MAX_FILES = 30  # of one event
MAX_CARDS_OF_A_FILE = 30  # the closest; no session is told more about one file
MAX_BODY_CHARS = 400
MAX_WALKED_FOLDERS = 2000
_OTHERS_CODE = {"node_modules", "site-packages", ".git"}


def tell_about_files(
    context: Context, stamp: str, former: dict[str, list[str]] | None
) -> list[Finding]:
    """`former` has the earlier names of files, unless HEAD has moved since they were found."""
    if former is None:
        former = find_former_names(context.memory, stamp)
    return tell(context, _reminders(context, stamp, former))


def _reminders(
    context: Context, stamp: str, former: dict[str, list[str]]
) -> Iterator[tuple[Card, str]]:
    index = context.memory.index
    found = [
        (closeness, card_id, name, path)
        for path in islice(_files_of(context), MAX_FILES)
        for name in (path, *former.get(path, ()))
        for card_id, closeness in queries.cards_near_file(index, name, MAX_CARDS_OF_A_FILE)
    ]
    # A rule that has fired was said in its own words.
    done = {key.partition(" ")[0] for key, _ in context.session.fired.items()}
    for _, card_id, name, path in sorted(found, key=lambda row: -row[0]):
        if card_id in done or was_told(context, card_id) or not (card := index.get(card_id)):
            continue
        if _is_about(context, stamp, card, name):
            done.add(card_id)
            yield card, _words(card, path)


def _files_of(context: Context) -> Iterator[str]:
    """Named from the project's root."""
    paths: Iterable[str] = context.event.text.split("\n")
    if context.event.kind == "finished":
        paths = files_of_command(context.command, context.memory.project.root)
    for path in dict.fromkeys(paths):
        if not (os.path.isabs(path) or is_memory(path)) and path.isprintable():
            yield path


def _is_about(context: Context, stamp: str, card: Card, path: str) -> bool:
    if "paths" in card.meta:
        return fits(usable_patterns(card), path)
    names = (without_root(name, context.memory.project.root) for name in named_files(card))
    for name in (name for name in names if is_named(name, path)):
        if f"{path}/".startswith(f"{name.rstrip('/')}/"):
            return True
        if _OTHERS_CODE.isdisjoint(path.split("/")):
            rivals = (p for p in _project_files(context, stamp, name) if is_named(name, p))
            if path in meant_by(name, {path, *rivals}):
                return True
    return False


def _project_files(context: Context, stamp: str, name: str) -> Iterable[str]:
    """At least those that a name could stand for."""
    if stamp:
        try:
            with history_of(context.memory, stamp) as history:
                return list(history.files.containing(name.strip("/")))
        except Refused:
            pass
    return _walk(context.memory.project.root)


def _walk(root: str) -> Iterator[str]:
    for folder, subfolders, names in islice(os.walk(root), MAX_WALKED_FOLDERS):
        subfolders[:] = [name for name in subfolders if name[0] != "." and name not in _OTHERS_CODE]
        yield from (without_root(f"{folder}/{name}", root) for name in names)


def _words(card: Card, path: str) -> str:
    """The title, and the body. Of a long body, from the sentence that names the file."""
    body = re.sub(r"(?m)^#{1,6} .*$|^```.*$", "", card.body[:20_000]).strip()
    body = body.removeprefix(card.title).lstrip(". \n")
    if (
        len(body) > MAX_BODY_CHARS
        and (named := body.find(os.path.basename(path))) > MAX_BODY_CHARS / 2
    ):
        body = body[max(body.rfind(". ", 0, named), body.rfind("\n", 0, named)) + 1 :]
    said = [one_line(card.title, 200), one_line(body, MAX_BODY_CHARS)]
    if (fix := card.text("fix")) and fix not in body:
        said.append(f"Fix: `{one_line(fix, 150)}`")
    sentences = " ".join(s if s[-1] in ".!?…" else f"{s}." for s in said if s)
    return f"About {one_line(path, 100)}: {sentences}"
