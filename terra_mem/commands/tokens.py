"""Cut a command line into words and operators, minding quotes, substitutions and heredocs."""

import re
from typing import NamedTuple

MAX_DEPTH = 30
MAX_STEPS = 60_000

_BLANK = re.compile(r"(?:[ \t\r]+|\\\r?\n|#[^\n]*)*")
_OPERATOR = re.compile(
    r"(?P<redirect>&>>?|\d{0,3}(?:<<<|<<-|<<|<>|<&|>&|>>|>\||[<>](?!\()))|&&|\|[|&]?|;;&?|;&|[;&()\n]"
)
_BARE = re.compile(r"[^ \t\r\n|&;()<>'\"\\$`]+")
_QUOTED = re.compile(r'[^"\\$`]+')
_NAME = re.compile(r"[A-Za-z_]\w*|[\d@*#?$!-]")
_ANSI_C = re.compile(r"\$'((?:[^'\\]+|\\.)*+)'", re.DOTALL)
_BACKTICKS = re.compile(r"`((?:[^`\\]+|\\.)*+)`", re.DOTALL)


class WordPart(NamedTuple):
    """A piece of a word: "text", "variable", "command", "process", "array" or "opaque"."""

    kind: str
    text: str
    quoted: bool = False
    inner: list["Token"] | None = None  # quoted whole, it would make every hook start the compiler


class Token(NamedTuple):
    """A "word", an "operator" or a "redirect". A heredoc's redirect has its body as parts."""

    kind: str
    text: str
    parts: list[WordPart]
    gap: str = ""  # the blank before it, to give a command's text back


class TooComplex(Exception):
    """Nested deeper, or longer, than is worth reading."""


class Lexer:
    def __init__(self, source: str, outer: "Lexer | None" = None) -> None:
        self.source, self.at = source, 0
        self.root: Lexer = outer.root if outer else self
        self.complete, self.steps, self.depth = True, 0, 0
        self._heredocs: list[tuple[Token, Token]] = []

    def tokens(self, *, nested: bool = False) -> list[Token]:
        """Up to the end or, when nested, the parenthesis that closes the substitution."""
        self._descend()
        found: list[Token] = []
        parentheses = cases = 0
        while token := self._token():
            if token.text in ("case", "esac") and (not found or found[-1].kind == "operator"):
                cases += 1 if token.text == "case" else -1  # its patterns close what never opened
            elif token.text == "(":
                parentheses += 1
            elif token.text == ")" and parentheses:
                parentheses -= 1
            elif token.text == ")" and nested and cases <= 0:
                break
            elif token.text == "\n":
                self._read_heredocs()
            elif found and found[-1].kind == "redirect" and is_heredoc(found[-1].text):
                self._heredocs.append((found[-1], token))
            found.append(token)
        else:
            self.root.complete &= not nested
        self.root.depth -= 1
        return found

    def _token(self) -> Token | None:
        gap = " " if self._take(_BLANK) else ""
        start = self.at
        if start >= len(self.source):
            return None
        self._count()
        if self.source.startswith("((", start) and (arithmetic := self._arithmetic(start)):
            return Token("word", arithmetic.text, [arithmetic], gap)
        if operator := _OPERATOR.match(self.source, start):
            self.at = operator.end()
            return Token(operator.lastgroup or "operator", operator[0], [], gap)
        parts: list[WordPart] = []
        while self._extend_word(parts):
            self._count()
        return Token("word", self.source[start : self.at], parts, gap)

    def _extend_word(self, parts: list[WordPart]) -> bool:
        if bare := self._take(_BARE):
            parts.append(WordPart("text", bare))
        start, ahead = self.at, self.source[self.at : self.at + 2]
        if ahead[:1] == "'":
            parts.append(WordPart("text", self._single_quoted(), True))
        elif ahead[:1] == '"' or ahead == '$"':
            self.at = self.source.index('"', start) + 1
            parts += self._interpolated('"')
        elif ahead[:1] == "\\":
            self.at += 2 + self.source.startswith("\\\r\n", start)
            if ahead[1:] not in "\r\n":
                parts.append(WordPart("text", ahead[1:], True))
        elif ahead == "$'" and (escaped := self._take(_ANSI_C)):
            parts.append(WordPart("text", unescape(escaped[2:-1]), True))
        elif ahead[:1] in ("$", "`"):
            parts.append(self._expansion(quoted=False))
        elif ahead in ("<(", ">("):
            parts.append(self._nested("process", 2))
        elif ahead[:1] == "(" and bare.endswith("="):
            parts.append(self._nested("array", 1))
        elif ahead[:1] == "(" and bare.endswith(("!", "@", "+", "*", "?")):
            parts.append(WordPart("text", self._nested("text", 1).text))  # an extended glob
        else:
            return False
        return True

    def _single_quoted(self) -> str:
        start, end = self.at + 1, self.source.find("'", self.at + 1)
        if end < 0:
            self.root.complete, end = False, len(self.source)
        self.at = end + 1
        return self.source[start:end]

    def _interpolated(self, closer: str) -> list[WordPart]:
        """The inside of double quotes or, without a closer, of a heredoc."""
        parts: list[WordPart] = []
        text = []
        while True:
            text.append(self._take(_QUOTED))
            ahead = self.source[self.at : self.at + 2]
            if not ahead or ahead[0] == closer:
                self.root.complete &= ahead[:1] == closer
                self.at += 1
                return [*parts, WordPart("text", "".join(text), True)]
            if ahead[0] in "$`":
                self._count()
                parts += [WordPart("text", "".join(text), True), self._expansion(quoted=True)]
                text = []
            elif ahead[0] == "\\" and ahead[1:] in "$`\\\n" + closer:
                text.append(ahead[1:].strip("\n"))
                self.at += 2
            else:
                text.append(ahead[0])
                self.at += 1

    def _expansion(self, *, quoted: bool) -> WordPart:
        start = self.at
        if backticks := self._take(_BACKTICKS):
            inner = Lexer(re.sub(r"\\([`$\\])", r"\1", backticks[1:-1]), self).tokens()
            return WordPart("command", backticks, quoted, inner)
        if self.source.startswith("$((", start) and (arithmetic := self._arithmetic(start + 1)):
            return arithmetic
        if self.source.startswith("$(", start):
            return self._nested("command", 2)._replace(quoted=quoted)
        if self.source.startswith("${", start):
            return self._enclosed("variable", start + 1, "{}")._replace(quoted=quoted)
        self.at += 1
        if self.source[start] == "$" and self._take(_NAME):
            return WordPart("variable", self.source[start : self.at], quoted)
        self.root.complete &= self.source[start] == "$"
        return WordPart("text", self.source[start], True)

    def _nested(self, kind: str, opener: int) -> WordPart:
        start, waiting, self._heredocs = self.at, self._heredocs, []
        self.at += opener
        inner = self.tokens(nested=True)
        self._heredocs = waiting + self._heredocs
        return WordPart(kind, self.source[start : self.at], False, inner)

    def _arithmetic(self, opening: int) -> WordPart | None:
        """None for `((a); b)`, which is two subshells."""
        start = self.at
        if self._enclosed("opaque", opening + 1, "()") and self.source.startswith(")", self.at):
            self.at = start
            return self._enclosed("opaque", opening, "()")
        self.at = start
        return None

    def _enclosed(self, kind: str, opening: int, pair: str) -> WordPart:
        """Up to the matching bracket. Substitutions inside still run, so they are kept."""
        start, self.at, level = self.at, opening, 0
        stops, inner = re.compile(rf"\\.|\$\(|`|[{pair}]"), []
        while found := stops.search(self.source, self.at):
            self._count()
            self.at = found.end()
            if found[0] in ("$(", "`"):
                self._descend()
                self.at = found.start()
                inner.append(Token("word", "", [self._expansion(quoted=True)]))
                self.root.depth -= 1
            level += (found[0] == pair[0]) - (found[0] == pair[1])
            if not level:
                break
        else:
            self.root.complete, self.at = False, len(self.source)
        return WordPart(kind, self.source[start : self.at], False, inner)

    def _read_heredocs(self) -> None:
        waiting, self._heredocs = self._heredocs, []
        for redirect, marker in waiting:
            indent = r"\t*" if redirect.text.endswith("-") else ""
            name = re.escape("".join(part.text for part in marker.parts))
            closing = rf"^{indent}{name}(?:\r?$\n?|(?=\)))"
            end = re.compile(closing, re.MULTILINE).search(self.source, self.at)
            body = self.source[self.at : end.start() if end else None]
            self.at = end.end() if end else len(self.source)
            if any(part.quoted for part in marker.parts):
                redirect.parts.append(WordPart("text", body, True))
            else:
                complete = self.root.complete  # a stray backtick in the body spoils nothing else
                redirect.parts.extend(Lexer(body, self)._interpolated(""))
                self.root.complete = complete

    def _take(self, pattern: re.Pattern[str]) -> str:
        found = pattern.match(self.source, self.at)
        if not found:
            return ""
        self.at = found.end()
        return found[0]

    def _count(self) -> None:
        self.root.steps += 1
        if self.root.steps > MAX_STEPS:
            raise TooComplex

    def _descend(self) -> None:
        self.root.depth += 1
        if self.root.depth > MAX_DEPTH:
            raise TooComplex


def is_heredoc(operator: str) -> bool:
    return operator.lstrip("0123456789") in ("<<", "<<-")


def unescape(text: str) -> str:
    """Backslash escapes, as `$'...'` and printf read them."""

    def character(found: re.Match[str]) -> str:
        code = found[1]
        if code[0] in "01234567":
            return chr(int(code, 8))
        return chr(int(code[1:], 16)) if code[1:] else {"n": "\n", "t": "\t"}.get(code, code)

    return re.sub(r"\\(x[\da-fA-F]{1,2}|u[\da-fA-F]{4}|[0-7]{1,3}|[nt\\'\"])", character, text)
