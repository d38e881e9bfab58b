"""The words of markdown, by its parser. What only looks like markup, as `*.py` does, is kept."""

import re
from collections.abc import Iterator
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from terra_mem.text.markdown import MAX_INLINE_CHARS

# In a card, `\.`, `&amp;` and `<T>` are likelier to be code than markup.
_MARKDOWN = (
    MarkdownIt("commonmark", {"html": False})
    .enable(["table", "strikethrough"])
    .disable(["escape", "entity"])
)
_SPECIAL_NAME = r"[a-z][a-z\d_]*|[A-Z][A-Z\d_]*"  # between double underscores


def inline_words(text: str, references: dict[str, Any] | None = None) -> str:
    """Without emphasis, backticks and link syntax."""
    text = re.sub(r"(?s)<!--.*?-->", "", text[:MAX_INLINE_CHARS])
    [inline] = SyntaxTreeNode(_MARKDOWN.parseInline(text, references or {})).children
    return _words(inline)


def blocks(body: str, first_line: int) -> Iterator[tuple[str, str]]:
    """Each heading, paragraph, cell and line of code, and what parts it from the next."""
    tokens: list[Token] = []
    references: dict[str, Any] = {}
    _MARKDOWN.block.parse(body, _MARKDOWN, references, tokens)
    for at, token in enumerate(tokens):
        begins, ends = token.map or (0, 0)
        if ends <= first_line:
            continue
        skipped = max(first_line - begins - (token.type == "fence"), 0)
        lines = token.content.split("\n")[skipped:]
        if token.type in ("fence", "code_block"):
            yield from ((line, "; ") for line in lines)
        elif token.type == "inline":
            said = inline_words(re.sub(r"^\[[ xX]\] ", "", "\n".join(lines)), references)
            in_row = tokens[at + 2 : at + 3] and tokens[at + 2].type in ("th_open", "td_open")
            yield said, ": " if tokens[at - 1].type == "heading_open" else ", " if in_row else "; "


def _words(parent: SyntaxTreeNode) -> str:
    text = ""
    for node in parent.children:
        inside = _words(node)
        if node.type in ("softbreak", "hardbreak"):
            text += " "
        elif node.type == "link" and node.markup != "autolink":
            address = _MARKDOWN.normalizeLinkText(str(node.attrs["href"]))
            is_call = re.search(r"[A-Za-z\d_]$", text)  # handlers[0](event)
            text += f"[{inside}]({address})" if is_call else f"{inside} ({address})"
        elif node.type in ("em", "strong") and _is_code(text, node, inside):
            text += f"{node.markup}{inside}{node.markup}"
        else:
            text += inside or node.content
    return text


def _is_code(before: str, emphasis: SyntaxTreeNode, inside: str) -> bool:
    """Whether the signs belong to a name, a glob or a product: `__init__`, `**/*.py`, `a*b*c`."""
    following = emphasis.next_sibling
    after = following.content if following and following.type == "text" else ""
    if re.search(r"(?:[A-Za-z\d_/*]|\w\()$", before) or re.match(
        r"[A-Za-z\d_/*]|\.[a-z]|\(\)", after
    ):
        return True
    if emphasis.markup == "__":
        return bool(re.fullmatch(_SPECIAL_NAME, inside))
    if emphasis.markup == "*":
        return inside.endswith("(") or (inside[:1] in "./),_'\"" and inside[-1:] in "./_'\"-")
    return inside[:1] == inside[-1:] == "/"
