"""Cut an instruction file into passages, each with the headings and lead-ins that govern it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

_MAX_FENCE_COMMANDS = 5
# A list that offers a choice is no checklist.
_CHOICE = r"(?im)^\W*(?:or|alternatively|shortcut)\b|\ball of the above\b|\bin one go\b"


class Passage(NamedTuple):
    line: int
    text: str
    leads: tuple[str, ...]  # outermost first
    written: str  # as the file has it


def split_passages(markdown: str) -> list[Passage]:
    """Each paragraph, list item, table row and line of a short block of commands."""
    parser = MarkdownIt("commonmark").enable("table")
    lines = markdown.split("\n")
    headings: dict[str, str] = {}
    section: list[SyntaxTreeNode] = []
    passages: list[Passage] = []
    for node in [*SyntaxTreeNode(parser.parse(markdown)).children, None]:
        if node is not None and node.type != "heading":
            section.append(node)
            continue
        passages += _in_blocks(section, tuple(headings.values()), lines)
        section = []
        if node is not None:
            headings = {tag: text for tag, text in headings.items() if tag < node.tag}
            headings[node.tag] = _text(node)
    return passages


def _in_blocks(
    blocks: list[SyntaxTreeNode], leads: tuple[str, ...], lines: list[str]
) -> Iterator[Passage]:
    above = leads
    for block in blocks:
        start, end = block.map or (0, 0)
        if block.type == "paragraph":
            text = _text(block)
            yield from _in_paragraph(text, start + 1, leads)
            last = text.rpartition("\n")[2] if _is_title(text.rpartition("\n")[2]) else text
            introduces = _is_title(last) or block.level > 0 or text.rstrip("* ").endswith(":")
            above = (*leads, last) if introduces else leads
            if _is_choice(text):
                above = (*leads, "optional")
            continue
        if block.type in ("bullet_list", "ordered_list"):
            has_choice = _is_choice("\n".join(lines[start:end]))
            for item in block.children:
                yield from _in_blocks(
                    item.children, (*above, "one of") if has_choice else above, lines
                )
        elif block.type == "blockquote":
            yield from _in_blocks(block.children, above, lines)
        elif block.type == "table":
            for row in block.children[-1].children if len(block.children) > 1 else ():
                number = (row.map or (start, end))[0]
                text = " - ".join(_text(cell) for cell in row.children)
                yield Passage(number + 1, text, (*leads, "a table"), lines[number])
        elif block.type == "fence" and block.info.strip() in ("", "bash", "sh", "shell", "console"):
            yield from _in_commands(block.content, start + 2, above)
        above = leads


def _in_paragraph(text: str, line: int, leads: tuple[str, ...]) -> Iterator[Passage]:
    """Lines that open with a mark or a capital after a full line are items, bullets or not."""
    new_item = r"\n(?=[❌✅🚫⛔⚠•]|\*\*|NEVER|ALWAYS|Never|Always|Do not|Do NOT|DO NOT|Don't)"
    for part in re.split(new_item, text):
        yield Passage(line, " ".join(part.split()), leads, part)
        line += part.count("\n") + 1
        if _is_title(part):
            leads = (*leads, part)


def _in_commands(code: str, line: int, leads: tuple[str, ...]) -> Iterator[Passage]:
    numbered = [(n, text.strip()) for n, text in enumerate(code.split("\n"), line)]
    commands = [(n, text) for n, text in numbered if text and not text.startswith("#")]
    has_choice = re.search(
        r"(?i)#.*\b(?:or|if|only|optional|good|correct|instead|right)\b|✅|\\\n", code
    )
    if len(commands) <= _MAX_FENCE_COMMANDS and not has_choice and "`" not in code:
        for number, text in commands:
            yield Passage(number, f"`{text.partition(' #')[0].strip()}`", leads, text)


def _text(node: SyntaxTreeNode) -> str:
    return node.children[0].content if node.children else ""


def _is_title(text: str) -> bool:
    return bool(re.fullmatch(r"\W*\*\*[^*]{1,60}\*\*:?|[^.]{1,60}:\**", text))


def _is_choice(text: str) -> bool:
    return bool(re.search(_CHOICE, text))
