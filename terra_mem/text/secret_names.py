"""Secrets known by the name that they are given: in assignments, flags, JSON, YAML and XML.

The same words appear in code and prose (`token = read_token()`, "password: must be longer"), so the
value has to look like a literal, and the vaguer the name, the more random the value has to look.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from terra_mem.tables import load_table
from terra_mem.text.secret_shapes import Span, is_placeholder

_WORDS = load_table("text/secret_words.toml")
_NAME_PARTS: list[str] = _WORDS["name_parts"]["words"]
_NOT_A_VALUE = frozenset(_WORDS["not_a_value"]["words"])
_PROSE = frozenset(_WORDS["prose"]["words"])

_NAME = r"(?<![\w.-])(?P<name>[\w.-]{2,100}+)"
_ASSIGNED = (
    _NAME + r"""(?P<joint>(?:\\{0,3}["']\]?|\*\*)?[ \t]{0,40}+"""
    r"(?:: ?(?:str|string|String) ?=|=>|[:?]=|:(?![:/])|=(?![=~]))[ \t]{0,40}+"
    r"""|>(?=[^<\s]{1,400}</)|["']?,?\s{1,40}+["']?value["']?: {1,4}|["'], ?(?=["'])| {1,4}+)"""
)
_QUOTED = r"""[bfr]?(\\{0,3}+)(\"\"\"|["'])((?:(?!\1\2)(?:\\.|[^\n]))*+)"""
_BARE = r"""(?:(?!&&|\|\||</|\\[nr"']|[;,&][\w -]{1,40}=)[^\s"'`])++"""
_BLOCK = r"[|>][+-]?\r?\n( +)(\S[^\n]*+(?:\n\1[^\n]*+)*+)"

_PASSWORD = r"(?:pass(?:word|wd|phrase|code)|(?:_|db|store|key|require|ssh)pass|_pwd?|^pwd)$"
_SECRET = (
    r"(?:secret|token|credentials?|_auth|secret_key_base|(?:api|access|secret|private|account"
    r"|signing|encryption|master|license|auth|app|client|subscription|shared)_?key(?:_data)?)$"
)
_VAGUE = r"secret|token|passw|api_?key|(?:key|auth|sig|signature|session(?:_?id)?|salt|^pass)$"
_ABOUT_A_SECRET = (
    r"_(?:file|path|dir|url|uri|name|id|ids|type|arn|ref|hash|sha|endpoint|env|var|header)$"
    r"|^(?:no|use|has|is|ask|show|test|max|min|num)_(?!.*_key$)(?!password$|token$)|^no_|^test_.*_.*_"
    r"|(?:public|pub|cache|primary|foreign|sort|partition|topic|idempotency|object|s3|gpg)_?key$"
    r"|(?:page|next|continuation|cancel|cancellation|eos|bos|pad|unk|id|with)_token$(?<!^id_token)"
    r"|(?:first|second|last|should|must|all|tests?|render|single|multi)_pass$|^(?:old_?pwd)$"
)
_CODE = (
    r"[&*!@]?[A-Za-z_][\w.:?-]*(?:\(|\[|<[A-Za-z]|\{)|[(\[{/~]|\.{1,2}/|-[-a-z]|[A-Z]:\\|https?://"
    r"|(?:self|this|process|os|env|config|cfg|settings|secrets|args|opts|options|req|request|var"
    r"|data|local|params|props|ctx|user|res|response|import)\.[A-Za-z_]|(?:id|src|type)=|\W+$"
)


def find_secrets_by_name(text: str, lowered: str) -> Iterator[Span]:
    read = 0
    for hint in _hint_positions(lowered):
        if hint < read:
            continue
        before = text[max(hint - 100, 0) : hint][::-1]
        start = hint - _name_length(before, 0)
        found = re.compile(_ASSIGNED).match(text, start, hint + 500) if start >= read else None
        read = hint + _name_length(text, hint)
        kind = _kind_of(found["name"]) if found else ""
        value = _value_span(text, found) if found and kind and _is_assignment(found) else None
        if found and value and _is_literal(text, found, kind, *value):
            yield *value, "password" if kind == "password" else "named secret"
            read = value[1]


def _hint_positions(lowered: str) -> list[int]:
    places = []
    for hint in _NAME_PARTS:
        at = -1
        while (at := lowered.find(hint, at + 1)) >= 0:
            places.append(at)
    return sorted(places)


def _name_length(text: str, start: int) -> int:
    name = re.compile(r"[\w.-]*").match(text, start)
    return len(name[0]) if name else 0


@lru_cache(maxsize=4096)
def _kind_of(name: str) -> str:
    """`password`, `secret`, `vague`, or nothing for a name that promises no secret."""
    lowered = name.lower()
    if not any(hint in lowered for hint in _NAME_PARTS) or name == "PWD":
        return ""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[.-]", "_", name.lstrip("-")).lower()
    words = re.sub(r"(?:_?\d+|_(?:prod|production|staging|dev|test|value|b64|old|new))$", "", words)
    if re.search(_ABOUT_A_SECRET, words):
        return ""
    if re.search(_PASSWORD, words) or name in ("--pass", "PASS"):
        return "password"
    if re.search(_SECRET, words):
        return "secret"
    return "vague" if re.search(_VAGUE, words) else ""


def _is_assignment(found: re.Match[str]) -> bool:
    name, joint = found["name"], found["joint"]
    before = found.string[max(found.start() - 12, 0) : found.start()]
    if joint.isspace():
        return name.startswith("-") or (
            "_" in name and before.endswith(("set ", "ENV ", "/:", "-x "))
        )
    if "," in joint and "value" not in joint:  # a pair of arguments, but not a list of names
        return name.startswith("--") or before.lower().endswith(('setenv("', "setdefault('"))
    if before.endswith("${") or (name == "PASS" and joint != "="):  # the latter is a test's result
        return False
    if joint.startswith("=") and joint != joint.rstrip() and joint[:2] != "=>":
        return False  # `TOKEN= make` sets nothing
    return not (before.endswith(("/", "::")) and joint.startswith(":"))


def _value_span(text: str, found: re.Match[str]) -> tuple[int, int] | None:
    at = found.end()
    if block := re.compile(_BLOCK).match(text, at, at + 20_000):
        return block.span(2)
    before = text[found.start() - 1 : found.start()]
    if (
        found["joint"].rstrip() in ("=", ":")
        and before in ("'", '"')
        and text.startswith(before, at)
    ):
        return None  # the quote closes a string, as in grep "password="
    if quoted := re.compile(_QUOTED).match(text, at, at + 20_000):
        closed = text.startswith(quoted[1] + quoted[2], quoted.end())
        return quoted.span(3) if closed or quoted[3][:1].isalnum() else None
    if not (bare := re.compile(_BARE).match(text, at, at + 200)):
        return None
    if is_placeholder(bare[0]) or bare[0].startswith("[REDACTED]"):
        return None
    end = at + len(bare[0].rstrip(",;)}]\\"))
    if bare.end() == at + 200 and not re.match(_CODE, bare[0]) and _is_random(bare[0]):
        end = (re.compile(_BARE).match(text, at) or bare).end()
    return at, _end_of_phrase(text, found, end)


def _end_of_phrase(text: str, found: re.Match[str], end: int) -> int:
    """In YAML and INI a password of several words runs to the end of its line."""
    before = text[max(found.start() - 40, 0) : found.start()].rpartition("\n")[2]
    if before.strip() or found["joint"].strip() not in (":", "=") or found["joint"] == "=":
        return end
    rest = re.compile(r"(?m)(?: [a-z]{3,20}){2,8}(?=\r?$)").match(text, end)
    if rest and _kind_of(found["name"]) == "password" and _PROSE.isdisjoint(rest[0].split()):
        return rest.end()
    return end


def _is_literal(text: str, found: re.Match[str], kind: str, start: int, end: int) -> bool:
    name, joint, value = found["name"], found["joint"], text[start:end]
    quoted = start > found.end()
    if not value.strip() or is_placeholder(value) or value.lower().rstrip(".") in _NOT_A_VALUE:
        return False
    setting = joint == "=" and (name.isupper() or name.startswith("-"))
    if re.match(_CODE, value) and not _is_random(value, 30):
        is_call = re.match(r"[A-Za-z_]", value) and value.count("(") + value.count("[") > 0
        if not (is_call and (quoted or (setting and re.search(r"\d", value)))):
            return False
    if kind == "vague" and name == "pass" and re.search(r"\d", value) and len(value) > 5:
        return joint == "=" or quoted
    if kind == "vague":
        is_hash = re.fullmatch(r"[0-9a-f-]+", value) and not (name.isupper() and "_" in name)
        return _is_random(value) and not is_hash
    if quoted and "\n" not in value and _is_sentence(value):
        return False
    if name == "PASS" and value.isdigit():
        return False  # a count of passed tests
    if setting or (name.isupper() and "_" in name and quoted):
        return kind == "password" or not (value.isdigit() and len(value) < 6)
    is_everyday_word = name.lower() in ("token", "credentials")
    if kind == "secret" and len(value) < (8 if is_everyday_word and not quoted else 4):
        return False
    if quoted or _is_random(value):
        return not (name.lower() == "token" and value.isalpha() and len(value) < 16)
    return _is_bare_literal(found, kind, value, text[end : end + 60].partition("\n")[0])


def _is_bare_literal(found: re.Match[str], kind: str, value: str, after: str) -> bool:
    """Tell an unquoted value from a variable and from the next word of a sentence."""
    name, joint = found["name"], found["joint"]
    if not re.fullmatch(r"[A-Za-z_][A-Za-z_.'-]*[:!?]?(?: [a-z]+)*", value):
        return kind == "password" or not re.fullmatch(r"[\d.,:]+\w{0,2}", value)
    first = value.split()[0].lower().rstrip(".:")
    if first in _PROSE or first in _NOT_A_VALUE:
        return False
    if joint.isspace():
        return not value.isupper()  # the placeholder in a usage line
    if after[:1] in (",", ")", ";", "}") and not (joint == "=" and after[:1] == ";"):
        return False
    if joint in ("=", ">"):
        return value.lower() != name.lower()
    if name.isupper() and "_" in name and ":" in joint and not after.strip():
        return True
    if re.match(r" +[^\s#]", after) or (_kind_of(value) and not value.islower()):
        return False
    if "=" in joint and (_kind_of(value) or "." in value or "_" in value):
        return False
    return kind == "password" or name.lower() not in ("token", "credentials", "secret")


def _is_sentence(value: str) -> bool:
    return " " in value and not _PROSE.isdisjoint(value.lower().split())


def _is_random(value: str, least: int = 16) -> bool:
    """One long word of letters mixed with digits, as generated keys are and paths are not."""
    if len(value) < least or not re.fullmatch(r"[\w+/=.~:%-]+", value):
        return False
    if re.search(r"/[a-z._-]{3,}/|://", value):
        return False
    parts = re.findall(r"[A-Za-z0-9]{12,}", value[:400])
    return any(re.search(r"\d[A-Za-z]|[a-zA-Z]\d{4}|(?:[a-z][A-Z]){3}", part) for part in parts)
