"""Arrange tokens into commands, and commands into loops, branches, groups and functions.

tree-sitter-bash supplies the grammar, but is shown only an outline, in which each simple command
is one word and there are no line ends. Given real text, version 0.25 takes the line after a long
pipeline for arguments, rejects a pipe after a heredoc and files arguments under redirections.
A line that is only a list of commands has no outline to speak of, and does not load it.
"""

from functools import cache
from typing import TYPE_CHECKING

from terra_mem.commands.tokens import MAX_DEPTH, Token, TooComplex

if TYPE_CHECKING:
    import tree_sitter

_JOINS = {"|": "|", "|&": "|", "&&": "&&", "||": "||", ";": ";", "&": "&"}
_OPENERS = {"if", "then", "elif", "else", "while", "until", "do", "{"}
_CLOSERS = {"fi", "done", "esac", "}", ")"}
_GROUPS = {
    "subshell": "subshell",
    "for_statement": "for",
    "function_definition": "function",
    "compound_statement": "block",
    "if_statement": "block",
    "while_statement": "while",
    "case_statement": "block",
}


class SyntaxNode:
    """A "command", or a "subshell", "block", "for", "while" or "function" with a body.

    The words of a "for" are its variable, `in` and its values; those of a "function", its name.
    """

    def __init__(self, kind: str = "command") -> None:
        self.kind, self.text, self.separator = kind, "", ""
        self.is_condition = False  # the last command before `then` or `do`
        self.words: list[Token] = []
        self.redirects: list[tuple[Token, Token]] = []
        self.body: list[SyntaxNode] = []


def build_tree(tokens: list[Token]) -> tuple[list[SyntaxNode], bool]:
    """The commands, and whether they are valid. Those of an invalid line come as a flat list."""
    outline = _Outline(tokens)
    if all(isinstance(item, SyntaxNode) or item in _JOINS for item in outline.items):
        return _flatten(outline.items), outline.valid
    text = " ".join(
        f"c{number}" if isinstance(item, SyntaxNode) else item
        for number, item in enumerate(outline.items)
    )
    tree = _bash_parser().parse(text.encode()).root_node
    top = SyntaxNode("block")
    if tree.has_error or not _collect_nodes(tree, top, outline.items, 0):
        return _flatten(outline.items), False
    return top.body, outline.valid


class _Outline:
    def __init__(self, tokens: list[Token]) -> None:
        self.items: list[SyntaxNode | str] = []
        self.valid = True
        self._tokens, self._at = tokens, 0
        while self._at < len(tokens):
            self._read(tokens[self._at])

    def _read(self, token: Token) -> None:
        text = token.text
        if token.kind == "operator" or text in _OPENERS or text in _CLOSERS:
            self._at += 1
            self._punctuate(text)
        elif text == "!" or (text == "time" and self._ahead(1) in ("{", "(", "for", "while")):
            self._at += 1
        elif text in ("for", "select"):
            self._at += 1
            self.items += ["for", self._command(stop="do"), "in x ;"]
        elif text == "case":
            self._at += 1
            self.items += ["case", self._command(stop="in"), "in"]
            self._at += 1
            self._skip_pattern()
        elif text == "function" or (self._ahead(1), self._ahead(2)) == ("(", ")"):
            self._at += text == "function"
            self.items += [self._command(stop="{"), "()"]
            self._at += 2 * (self._ahead(0) == "(")
        elif self._last() in _CLOSERS:
            self.items += [">", self._command()]
        else:
            self.items.append(self._command())

    def _punctuate(self, text: str) -> None:
        after_command = isinstance(self._last(), SyntaxNode) or self._last() in _CLOSERS
        if text in ("\n", ";"):
            if after_command:
                self.items.append(";")
        elif text in (";;", ";&", ";;&"):
            self.items.append(";;")
            self._skip_pattern()
        else:
            self.valid &= after_command or text not in _JOINS
            if after_command and text in ("}", "fi", "done", "then", "do"):
                self.items.append(";")
            self.items.append(text)

    def _skip_pattern(self) -> None:
        while self._ahead(0) == "\n":
            self._at += 1
        if self._ahead(0) != "esac":
            while self._ahead(0) not in (")", ""):
                self._at += 1
            self._at += 1
            self.items.append("x)")

    def _command(self, stop: str = "") -> SyntaxNode:
        node, start, testing = SyntaxNode(), self._at, self._ahead(0) == "[["
        while self._at < len(self._tokens):
            token = self._tokens[self._at]
            if not testing and (token.kind == "operator" or (stop and token.text == stop)):
                break
            self._at += 1
            if testing or token.kind == "word":
                node.words.append(token)
                testing &= token.text != "]]"
            elif self._at < len(self._tokens) and self._tokens[self._at].kind == "word":
                node.redirects.append((token, self._tokens[self._at]))
                self._at += 1
            else:
                self.valid = False
        self.valid &= not testing
        node.text = "".join(t.gap + t.text for t in self._tokens[start : self._at]).lstrip()
        return node

    def _ahead(self, distance: int) -> str:
        at = self._at + distance
        return self._tokens[at].text if at < len(self._tokens) else ""

    def _last(self) -> SyntaxNode | str:
        return self.items[-1] if self.items else ""


def _flatten(items: list[SyntaxNode | str]) -> list[SyntaxNode]:
    nodes: list[SyntaxNode] = []
    for item in items:
        if isinstance(item, SyntaxNode):
            nodes.append(item)
        elif nodes and not nodes[-1].separator:
            nodes[-1].separator = _JOINS.get(item, ";")
    return nodes


def _collect_nodes(
    tree: "tree_sitter.Node", group: SyntaxNode, items: list[SyntaxNode | str], depth: int
) -> bool:
    """False for a stray keyword, which tree-sitter takes for a program: `then c1`."""
    if depth > MAX_DEPTH:
        raise TooComplex
    pending = tree.children[::-1]  # not recursive: a list of n commands nests n deep
    while pending:
        child = pending.pop()
        if child.type in _GROUPS:
            group.body.append(SyntaxNode(_GROUPS[child.type]))
            if not _collect_nodes(child, group.body[-1], items, depth + 1):
                return False
        elif child.type == "file_redirect":
            if group.body and (trailer := _node_for_leaf(child.children[-1], items)):
                group.body[-1].redirects = trailer.redirects
        elif child.type == "command":
            if not (command := _node_for_leaf(child, items)):
                return False
            group.body.append(command)
        elif child.type in ("then", "do") and group.body:
            group.body[-1].is_condition = True
        elif child.children:
            pending += child.children[::-1]
        elif child.type in _JOINS and group.body:
            group.body[-1].separator = _JOINS[child.type]
        elif header := _node_for_leaf(child, items):
            group.words = header.words
    return True


def _node_for_leaf(leaf: "tree_sitter.Node", items: list[SyntaxNode | str]) -> SyntaxNode | None:
    name = leaf.text or b""
    item = items[int(name[1:])] if name[:1] == b"c" and name[1:].isdigit() else None
    return item if isinstance(item, SyntaxNode) else None


@cache
def _bash_parser() -> "tree_sitter.Parser":
    import tree_sitter
    import tree_sitter_bash

    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))
