"""Secrets known by the name that they are given: in assignments, flags, pairs, tables and prose.

The same words appear in code and prose (`token = read_token()`, "password: must be longer"), so the
value has to look like a literal, and the vaguer the name, the more random the value has to look.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from terra_mem.tables import load_table
from terra_mem.text.keyword_index import KeywordIndex
from terra_mem.text.secret_shapes import Span, is_placeholder

_WORDS = load_table("text/secret_words.toml")
_FOREIGN: list[str] = _WORDS["password"]["words"]
_UNSPACED = tuple(_WORDS["password_in_running_text"]["words"])
_NAME_PARTS: list[str] = [*_WORDS["name_parts"]["words"], *_FOREIGN, *_UNSPACED]
_NAME_INDEX = KeywordIndex((part, part) for part in _NAME_PARTS)
_NOT_A_VALUE = frozenset(_WORDS["not_a_value"]["words"])
_PROSE = frozenset(_WORDS["prose"]["words"])

_ODD_CHARS = frozenset("0123456789!@#$%^&*")
_IS, _FOR = ("|".join(_WORDS[key]["words"]) for key in ("is", "for"))

# What may stand between a name and its value.
_ASSIGNED = (
    r"""(?:\\{0,3}["']\]?|\*\*)?[ \t]{0,40}+"""
    r"(?:: ?(?:str|string|String) ?=|=>|[:?]=|:(?![:/])|=(?![=~])|[：＝])[ \t\u3000]{0,40}+"
    r"""|>(?=[^<\s]{1,400}</)|["'], ?(?=["'])|["']? {1,4}+"""
)
_PAIRED = (  # a field called value, after a few others that start no new record
    r"""(?:\\?["']|</\w{1,20}>)?(?:: ?\{)?[,;]?\s{0,40}+"""
    r"""(?:["']?(?!(?i:name|key)\b)\w{1,30}+["']? {0,20}+[:=] ?"""
    r"""(?:"[^"\n]{0,200}+"|'[^'\n]{0,200}+'|[\w.-]{1,80}+),?\s{0,40}+){0,4}?(?<!\w)"""
    r"""(?:(?:\\?["']|<)?(?:Parameter|Output)?(?i:value)\\?["']?(?: {0,20}+[:=] {0,4}+|>)"""
    r"|--(?:value|body)[ =])"
)
_MENTIONED = (
    rf"""[`"'*]{{0,2}}(?:(?: (?:{_FOR})(?: [^\s:]{{1,60}}+){{1,4}}?| \([^()\n]{{1,40}}\))?"""
    rf"(?: ?(?:{_IS})(?: now)?:?|:)|(?:</key>\s{{0,40}}+<string)?>(?=[^<\s]{{6,200}}+</)"
    r"|(?P<cell> {0,80}+[|│┃║\t]| {2}|,(?=\w))|(?P<bare> (?:(?:set |changed |reset )?to\b)?|, ?))"
    r"""[ \t]{0,80}+(?<![a-zA-Z])[`"'“‘„«「*]{0,2}+(?P<value>(?:(?![<|`"'])[!-~À-ӿ]){6,}+)"""
)
_VALUE_FIRST = (
    r"""(?i)\bvalue["']?[:=] ?["']?([^\s"',]{1,200}+)["']?,?\s{0,40}+"""
    r"""["']?(?:name|key)["']?[:=] ?["']?\Z"""
)
# What stands before a name that is given its value without a sign.
_SET_BY_COMMAND = (
    r"(?:\b(?:config|setx?|[sS]et[eE]nv|ENV|env add)(?: --?[a-zA-Z-]{1,12}){0,3} |/:|-x )[\"']?\Z"
)
_SET_BY_CALL = r"(?i)(?:\bdefine|(?:set|put)_?(?:env\w{0,20}|default|property|item))\( ?[\"']\Z"

_QUOTED = r"""[bfr]?(\\{0,3}+)(\"\"\"|["'])((?:(?!\1\2)(?:\\.|[^\n]))*+)"""
_BARE = r"""(?:(?!&&|\|\||</|\\[nr"']|[;,&][\w -]{1,40}=)[^\s"'`，。、；])++"""
_BLOCK = r"[|>][+-]?\r?\n( +)(\S[^\n]*+(?:\n\1[^\n]*+)*+)"

_PASSWORD = r"(?:pass(?:word|wd|phrase|code)|(?:_|db|store|key|require|ssh)pass|_pwd?|^pwd)$"
_SECRET = (
    r"(?:secret|token|credentials?|_auth|secret_key_base|sec(?:ret|ure)_string|pypi_token_\w+|(?:api|access|secret|private|account"
    r"|signing|encryption|master|license|auth|app|client|subscription|shared)_?key(?:_data)?)$"
)
_VAGUE = (
    r"secret|token|passw|api_?key|(?:key|auth|sig|signature|session"
    r"|sess(?:ion)?id|connect_sid|salt|^pass|^pw)$"
)
_ABOUT_A_SECRET = (
    r"_(?:file|path|dir|url|uri|name|id|ids|type|arn|ref|hash|sha|endpoint|env|var|header)$"
    r"|^(?:no|use|has|is|ask|show|test|max|min|num)_(?!.*_key$)(?!password$|token$)|^no_|^test_.*_.*_"
    r"|(?:public|pub|cache|primary|foreign|sort|partition|topic|idempotency|object|s3|gpg)_?key$"
    r"|(?:page|next|continuation|cancel|cancellation|eos|bos|pad|unk|id|with)_token$(?<!^id_token)"
    r"|(?:first|second|last|should|must|all|tests?|render|single|multi)_pass$|^(?:old_?pwd)$"
    r"|^user_signingkey$"
)
_CODE = (
    r"[&*!@]?[A-Za-z_][\w.:?-]*(?:\(|\[|<[A-Za-z]|\{)|[(\[{/~]|\.{1,2}/|-[-a-z]|[A-Z]:\\|https?://"
    r"|(?:self|this|process|os|env|config|cfg|settings|secrets|args|opts|options|req|request|var"
    r"|data|local|params|props|ctx|user|res|response|import)\.[A-Za-z_]|(?:id|src|type)=|\W+$"
)

_NO_PASSWORD = (  # versions, dates, sizes, algorithms, files, places and calls
    r"(?i)v?\d+[.:/-]\d|\d+-?[a-z]+$|(?:\d+[dhms])+$"
    r"|[a-z_]*(?:base|sha|argon|utf|aes|md|pbkdf|u?int|char"
    r"|oauth|pkcs|rfc|rsa|ed|[hre]s|x)-?\d+(?:id|mb4)?(?![a-z\d!@#])|\S*\.[a-z]{1,5}(?:$|[:/])"
    r"|[a-z_.-]+(?:/|::|=)|1password|[#@]\w+$|(?:[a-z]+[_-])+[a-z]*\d{1,2}$"
)


class _Named(NamedTuple):
    """A name in a text, and the joint that leads from it to a value."""

    text: str
    start: int
    name: str
    joint: str = ""

    @property
    def end(self) -> int:
        return self.start + len(self.name) + len(self.joint)

    def before(self, length: int) -> str:
        return self.text[max(self.start - length, 0) : self.start]


def find_secrets_by_name(text: str, lowered: str) -> Iterator[Span]:
    read = 0
    for hint in _hint_positions(lowered):
        if hint < read:
            continue
        found = _name_at(text, hint)
        is_new, read = found.start >= read, found.end
        kind = _kind_of(found.name) if is_new and len(found.name) <= 100 else ""
        if not kind or _names_a_session(found):
            continue
        yield from ((*cell, "named secret") for cell in _column_below(found, kind))
        value = _paired(found, kind) or _assigned(found, kind) or _mentioned(found, kind)
        if value:
            yield *value, "password" if kind == "password" else "named secret"
            read = max(read, value[1])


def _name_at(text: str, hint: int) -> _Named:
    if text.startswith(_UNSPACED, hint):
        return _Named(text, hint, next(word for word in _UNSPACED if text.startswith(word, hint)))
    start = hint - _name_length(text[max(hint - 101, 0) : hint][::-1], 0)
    return _Named(text, start, text[start : hint + _name_length(text, hint)])


def _names_a_session(found: _Named) -> bool:
    """A session's id is no secret. Its cookie is, and that is written `session=VALUE`."""
    name = found.name
    if not name.lower().endswith("session") or "cookie" in found.before(40).lower():
        return False
    if re.compile(r"\W{1,4}\w{8}(?:-\w{4}){3}-\w{12}\b").match(found.text, found.end):
        return True
    return name[0] == "-" or not (name.isupper() or found.text.startswith("=", found.end))


def _paired(found: _Named, kind: str) -> tuple[int, int] | None:
    """The value in a record such as `{"Name": "DB_PASSWORD", "Value": "..."}`."""
    text, before = found.text, found.before(250)
    after = text[found.end : found.end + 400].lower()
    is_field = before.rstrip().endswith(tuple("\"'>=:/")) or after.startswith((" --", " value:"))
    has_value = "value" in after or "--body" in after
    if is_field and has_value and (joint := re.compile(_PAIRED).match(text, found.end)):
        return _literal(found._replace(joint=joint[0]), kind)
    if "value" in before.lower() and (first := re.search(_VALUE_FIRST, before)):
        start, end = (found.start - len(before) + at for at in first.span(1))
        return (start, end) if kind != "vague" and _could_be_password(first[1]) else None
    return None


def _assigned(found: _Named, kind: str) -> tuple[int, int] | None:
    if not (joint := re.compile(_ASSIGNED).match(found.text, found.end)):
        return None
    found = found._replace(joint=joint[0].replace("：", ":").replace("＝", "="))
    return _literal(found, kind) if _is_assignment(found) else None


def _literal(found: _Named, kind: str) -> tuple[int, int] | None:
    value = _value_span(found.text, found)
    return value if value and _is_literal(found.text, found, kind, *value) else None


def _mentioned(found: _Named, kind: str) -> tuple[int, int] | None:
    """The value in a sentence or a table, where only its looks tell it from the next word."""
    name, before = found.name.lower(), found.before(20).lower()
    is_key = name == "key" and before.endswith(("api ", "access ", "secret ", "license "))
    if (kind == "vague" and not is_key) or name.startswith("-") or name == "pass":
        return None
    if _ODD_CHARS.isdisjoint(found.text[found.end : found.end + 300]):
        return None  # which saves compiling the regex
    if not (told := re.compile(_MENTIONED).match(found.text, found.end, found.end + 1000)):
        return None
    value = told["value"].rstrip(".,;:)]}*\\")
    if told["cell"] and before.rpartition("\n")[2].rstrip(" ")[-1:] not in "|│┃║\t":
        return None
    if told["bare"] and "," in told["bare"] and not before.endswith(("env('", 'env("')):
        return None
    if found.text.startswith(":", found.end) and not is_key:
        return None  # an assignment, which has been judged
    # A parser has tokens too, and a cluster has secrets with names.
    is_weak = told["bare"] and kind != "password" and not is_key
    if _could_be_password(value) and (not is_weak or _is_random(value, 12)):
        return told.start("value"), told.start("value") + len(value)
    return None


def _column_below(found: _Named, kind: str) -> Iterator[tuple[int, int]]:
    """The cells under a name that heads a column of a table with bars and a rule."""
    text = found.text
    right, _, below = text[found.end : found.end + 300].partition("\n")
    if kind == "vague" or "--" not in below[:6]:
        return
    left = found.before(300).rpartition("\n")[2]
    column, bars = left.count("|"), (left + right).count("|")
    if not 0 < bars < 20 or left.rpartition("|")[2].strip() or right.partition("|")[0].strip():
        return
    at = text.find("\n", found.end + len(right) + 1) + 1
    while at and (row := re.compile(r"[^\n]+").match(text, at, at + 2000)):
        cells = row[0].split("|")
        if len(cells) != bars + 1 or "--" in row[0][:6]:
            return
        if _could_be_password(value := cells[column].strip(" `\r")):
            start = text.index(value, at + len("|".join(cells[:column])))
            yield start, start + len(value)
        at = row.end() + 1


def _could_be_password(value: str) -> bool:
    """Letters mixed with digits or signs, and none of the other things that look so."""
    if not (re.fullmatch(r"[!-~À-ӿ]{6,}", value) and re.search(r"[a-zA-Z]", value)):
        return False
    if not re.search(r"\d|\w[!@#$%^&*]\w", value) or is_placeholder(value):
        return False
    return not (re.match(_CODE, value) or re.match(_NO_PASSWORD, value))


def _hint_positions(lowered: str) -> list[int]:
    places = []
    for hint in _NAME_INDEX.candidates_for(lowered):
        at = -1
        while (at := lowered.find(hint, at + 1)) >= 0:
            places.append(at)
    return sorted(places)


def _name_length(text: str, start: int) -> int:
    """A name ends where a script without spaces begins."""
    name = re.compile(r"[\w.-]*" if text.isascii() else r"(?a)[\wÀ-ӿḀ-ỿ.-]*").match(text, start)
    return len(name[0]) if name else 0


@lru_cache(maxsize=4096)
def _kind_of(name: str) -> str:
    """`password`, `secret`, `vague`, or nothing for a name that promises no secret."""
    if name == "PWD":
        return ""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[.-]", "_", name.lstrip("-")).lower()
    words = re.sub(r"(?:_?\d+|_(?:prod|production|staging|dev|test|value|b64|old|new))$", "", words)
    if re.search(_ABOUT_A_SECRET, words):
        return ""
    if re.search(_PASSWORD, words) or name in ("--pass", "PASS", *_UNSPACED):
        return "password"
    if any(f"_{words}".endswith(word if len(word) > 7 else f"_{word}") for word in _FOREIGN):
        return "password"
    if re.search(_SECRET, words):
        return "secret"
    return "vague" if re.search(_VAGUE, words) else ""


def _is_assignment(found: _Named) -> bool:
    name, joint, before = found.name, found.joint, found.before(60)
    if joint.strip("\"'").isspace():
        if name.startswith("-"):
            is_switch = name == "--secret" and before.endswith("config set ")
            return joint.isspace() and not is_switch
        is_prose = name.isalpha() and name.islower() and not before.endswith("config set ")
        return not is_prose and re.search(_SET_BY_COMMAND, before) is not None
    if "," in joint:  # a pair of arguments, but not a list of names
        return name.startswith("--") or re.search(_SET_BY_CALL, before) is not None
    if before.endswith("${") or (name == "PASS" and joint != "="):  # the latter is a test's result
        return False
    if joint.startswith("=") and joint != joint.rstrip() and joint[:2] != "=>":
        return False  # `TOKEN= make` sets nothing
    return not (before.endswith(("/", "::")) and joint.startswith(":"))


def _value_span(text: str, found: _Named) -> tuple[int, int] | None:
    at = found.end
    if block := re.compile(_BLOCK).match(text, at, at + 20_000):
        return block.span(2)
    before = found.before(1)
    if found.joint.rstrip() in ("=", ":") and before in ("'", '"') and text.startswith(before, at):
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


def _end_of_phrase(text: str, found: _Named, end: int) -> int:
    """In YAML and INI a password of several words runs to the end of its line."""
    before = found.before(40).rpartition("\n")[2]
    if before.strip() or found.joint.strip() not in (":", "=") or found.joint == "=":
        return end
    rest = re.compile(r"(?m)(?: [a-z]{3,20}){2,8}(?=\r?$)").match(text, end)
    if rest and _kind_of(found.name) == "password" and _PROSE.isdisjoint(rest[0].split()):
        return rest.end()
    return end


def _is_literal(text: str, found: _Named, kind: str, start: int, end: int) -> bool:
    name, joint, value = found.name, found.joint, text[start:end]
    quoted = start > found.end
    if not value.strip() or is_placeholder(value) or value.lower().rstrip(".):") in _NOT_A_VALUE:
        return False
    is_foreign = value[0] > "ỿ" or not (name.isascii() or value.isascii())
    if is_foreign and not _could_be_password(value):
        return False  # prose, in a language whose words are not in the table
    if joint.isspace() and re.match(r"\d?[<>]", value):
        return False
    setting = joint == "=" and (name.isupper() or name.startswith("-"))
    if re.match(_CODE, value) and not _is_random(value, 30):
        is_call = re.match(r"[A-Za-z_]", value) and value.count("(") + value.count("[") > 0
        if not (is_call and (quoted or (setting and re.search(r"\d", value)))):
            return False
    if kind == "vague" and name == "pass" and re.search(r"\d", value) and len(value) > 5:
        return joint == "=" or quoted
    if name.lower() == "pw":
        return _could_be_password(value)
    if kind == "vague":
        is_telling = (name.isupper() and "_" in name) or name.endswith(("ID", "sid", "sessionid"))
        is_hash = re.fullmatch(r"[0-9a-f-]+", value) and not is_telling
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


def _is_bare_literal(found: _Named, kind: str, value: str, after: str) -> bool:
    """Tell an unquoted value from a variable and from the next word of a sentence."""
    name, joint = found.name, found.joint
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
