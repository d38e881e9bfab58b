"""Code that is handed to an interpreter on the command line: its strings and its calls."""

import re

from terra_mem.commands.invocation import Invocation, Word
from terra_mem.commands.tokens import unescape
from terra_mem.guard.known_names import KNOWN

CONSOLES: dict[str, list[str]] = KNOWN["code"]["consoles"]
_CODE_OPTIONS: dict[str, list[str]] = KNOWN["code"]["options"]
_LITERAL = (
    r"'{3}.*?(?:'{3}|\Z)|'(?:[^'\\\n]|\\.)*+'?|`[^`]*+`?|(?:\bqx|%x)[({][^)}]*+.?"
    r'|"{3}.*?(?:"{3}|\Z)|"(?:[^"\\\n]|\\.)*+"?'
)
_HOME = r"(?:\w+\.)*(?:home(?:dir)?\b(?:\(\))?|env\.HOME)|\$ENV\{HOME\}"
_HERE = r"(?:\w+\.)*(?:getcwd|cwd|pwd)\b(?:\(\))?"
_LISTS = r"(?:\w+\.)*(?:[ri]?glob|listdir|iterdir|readdirSync)\b"
_KEEPS_A_PATH = (
    r"(?:\w+\.)*(?:expanduser|expand_path|abspath|resolve|join|Path|Pathname|new|str|environ"
    r"|getenv|get|ENV|r|f)\b"
)
_MAX_SEARCHED = 50_000


class Snippet:
    """`text` is the source without its comments, and with each string replaced by `§N`."""

    def __init__(self, source: str, language: str) -> None:
        self.strings: list[str] = []
        self.backticked: list[str] = []
        self._runs_backticks = language in ("ruby", "perl", "php", "rails", "julia")
        comment = "//" if language in KNOWN["code"]["javascript"] else r"(?<!\$)#"
        masked = re.compile(rf"{_LITERAL}|{comment}[^\n]*", re.DOTALL)
        source = re.sub(r"%w[\[(]([^\])]{0,400})[\])]", lambda words: str(words[1].split()), source)
        self.text = masked.sub(self._mask, source.replace("§", ""))

    def strings_in(self, fragment: str) -> list[str]:
        return [self.strings[int(number)] for number in re.findall(r"§(\d+)", fragment)]

    def paths(self, expression: str, home: str) -> list[str]:
        """What an expression names, if it is made only of strings and well-known places."""
        expression = expression.strip().removeprefix("path=")
        if re.fullmatch(r"[$\w]+", expression):
            expression = self.value_of(expression)
        if re.fullmatch(r"[\[(](?:\s*§\d+\s*,?)+\s*[\])]", expression):
            return [_expand_home(text, home) for text in self.strings_in(expression)]
        path = self._path(expression, home)
        return [path] if path else []

    def value_of(self, name: str) -> str:
        """What a variable is given, if only once, or what a loop without a condition gives it."""
        name, text = re.escape(name), self.text[:_MAX_SEARCHED]
        given = re.findall(rf"(?<![\w.]){name} ?= ?([^;\n]{{1,200}})", text)
        looped = re.findall(rf"\b{name} (?:in|of) (\[[^\]]{{1,200}}\]|[^:;\]\n]{{1,200}})", text)
        sure = len(given + looped) == 1 and not (looped and re.search(r"\bif\b", text))
        return (given + looped)[0].strip() if sure else "unknown"

    def _path(self, expression: str, home: str) -> str | None:
        pieces = []
        for token in re.findall(
            rf"§\d+|{_HOME}|{_HERE}|{_LISTS}|{_KEEPS_A_PATH}|[\w$]+", expression
        ):
            if token.startswith("§"):
                pieces.append(_expand_home(self.strings_in(token)[0], home))
            elif re.fullmatch(_HOME, token):
                pieces.append(home)
            elif re.fullmatch(_HERE, token):
                pieces.append(".")
            elif token.endswith("rglob"):
                pieces.append("**")
            elif not re.fullmatch(f"{_LISTS}|{_KEEPS_A_PATH}", token):
                return None
        if not re.search(_LISTS, expression):
            return "/".join(pieces)
        if "glob" not in expression:
            pieces.append("*")
        return Word("/".join(pieces), glob=True)

    def _mask(self, found: re.Match[str]) -> str:
        literal = found[0]
        if literal[0] in "#/":
            return ""
        quotes = 3 if literal[:3] in ("'''", '"""') else 1
        opener = 3 if literal[0] in "q%" else quotes
        self.strings.append(unescape(literal[opener:-quotes]))
        tagged = found.string[found.start() - 1 : found.start()] == "$"  # Bun's and zx's $`...`
        if literal[0] in "`q%" and (self._runs_backticks or tagged):
            self.backticked.append(self.strings[-1])
        return f"§{len(self.strings) - 1}"


def extract_snippet(call: Invocation) -> Snippet | None:
    if call.program in _CODE_OPTIONS:
        sources = call.values(*_CODE_OPTIONS[call.program])
        if not sources and call.positionals()[:1] in ([], ["-"]):
            sources = [call.stdin or ""]
    elif call.program in KNOWN["code"]["awk"]:
        sources = call.positionals(("-F", "-v", "-f"))[:1]
    elif set(CONSOLES.get(call.program, ())) & set(call.args[:3]):
        options = call.values("--execute", "--command")
        sources = [*call.positionals()[1:], *options, call.stdin or ""]
    else:
        return None
    return Snippet("\n".join(sources), call.program)


def _expand_home(text: str, home: str) -> str:
    return re.sub(r"^(?:HOME$|(?:~|\$ENV\{HOME\})(?=/|$))", lambda _: home, text)
