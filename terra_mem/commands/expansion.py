"""Turn the parts of a word into arguments, as far as the line itself says what they hold."""

import re
from collections.abc import Callable

from terra_mem.commands.invocation import Word, is_glob, is_unknown, producer_of, with_text
from terra_mem.commands.tokens import WordPart

MAX_ALTERNATIVES = 64
MAX_VALUE = 1_100_000

Variables = dict[str, list[str]]  # several values for an array and for "@"
Substitute = Callable[[WordPart], str]


def expand(
    parts: list[WordPart], variables: Variables, substitute: Substitute, *, split: bool = True
) -> list[str]:
    """One argument or, through braces, arrays and unquoted variables, any number."""
    if len(parts) == 1 and parts[0].kind == "text":
        text = parts[0].text
        if parts[0].quoted or not re.search(r"[~{*?\[(]", text):
            return [text]
    fields: list[list[str]] = [[]]
    for number, part in enumerate(parts):
        if part.kind == "text":
            values = [
                part.text if part.quoted else _expand_unquoted(part.text, variables, not number)
            ]
        else:
            values = _expand_part(part, variables, substitute)
            if split and not part.quoted:
                values = [piece for value in values for piece in _split_fields(value)]
        fields[-1] += values[:1]
        fields += [[value] for value in values[1:]]
    words = [join_words(field) for field in fields if field]
    if not split:
        return [join_words(words, " ")]
    if any(part.kind == "text" and not part.quoted and "{" in part.text for part in parts):
        return [with_text(word, text) for word in words for text in _expand_braces(word)]
    return words


def join_words(pieces: list[str] | tuple[str, ...], between: str = "") -> str:
    text = between.join(pieces)
    special = [piece for piece in pieces if isinstance(piece, Word)]
    if len(text) > MAX_VALUE:
        return Word("$_", unknown=True)
    if not special:
        return text
    source = next(filter(None, map(producer_of, special)), None)
    unknown, glob = any(map(is_unknown, special)), any(map(is_glob, special))
    return Word(text, unknown=unknown, glob=glob, source=source)


def _expand_unquoted(text: str, variables: Variables, starts_word: bool) -> str:
    if starts_word and (tilde := re.match(r"(\w+=)?~([\w.+-]*)(?=/|$)", text)):
        prefix, user = tilde[1] or "", tilde[2]
        name = {"": "HOME", "+": "PWD", "-": "OLDPWD"}.get(user)
        if name is None:
            home = "/root" if user == "root" else f"/home/{user}"
        else:
            home = variables.get(name, [Word(f"~{user}", unknown=True)])[0]
        return join_words([prefix, home, _mark_glob(text[tilde.end() :])])
    return _mark_glob(text)


def _mark_glob(text: str) -> str:
    wild = "*" in text or "?" in text or "(" in text or ("[" in text and "]" in text)
    return Word(text, glob=True) if wild else text


def _split_fields(value: str) -> list[str]:
    if isinstance(value, Word):
        return [value]
    return [_mark_glob(piece) for piece in value.split(maxsplit=1000)]


def _expand_part(part: WordPart, variables: Variables, substitute: Substitute) -> list[str]:
    if part.kind in ("command", "process"):
        return [substitute(part)]
    for token in part.inner or ():
        expand(token.parts, variables, substitute)  # `${x:-$(cmd)}` may run cmd
    known = _expand_variable(part.text, variables) if part.kind == "variable" else None
    return [Word(part.text, unknown=True)] if known is None else known


def _expand_variable(text: str, variables: Variables) -> list[str] | None:
    body = text[2:-1] if text.startswith("${") else text[1:]
    found = re.fullmatch(r"(\w+|[@*])(\[[@*]\])?(?:(:?[-=?]|%/\*?$)(.*))?", body, re.DOTALL)
    if not found:
        return None
    name, every, operator, default = found.groups()
    values = variables.get("@" if name == "*" else name)
    if values and operator == "%/*":
        return [with_text(values[0], values[0].rpartition("/")[0] or values[0])]
    if values is not None:
        return values if every or name in "@*" else values[:1]
    # The variable may be set in the agent's shell, but its default is what the line itself offers.
    if operator and operator[-1] in "-=" and default and "`" not in default:
        plain = default.strip("\"'")
        return (
            _expand_variable(plain, variables)
            if "$" in plain
            else [_expand_unquoted(plain, variables, True)]
        )
    return None


def _expand_braces(text: str) -> list[str]:
    done: list[str] = []
    pending = [text]
    while pending and len(done) + len(pending) < MAX_ALTERNATIVES and len(text) < 1000:
        word = pending.pop()
        if found := re.search(r"(?<!\$)\{([^{},]*,[^{}]*)\}", word):
            before, after = word[: found.start()], word[found.end() :]
            pending += [before + choice + after for choice in reversed(found[1].split(","))]
        else:
            done.append(word)
    return done + pending[::-1]
