"""YAML front matter: read quickly as plain text values, rewritten with comments and order kept."""

import io
import re
from typing import Any

from frontmatter.default_handlers import YAMLHandler
from ruamel.yaml import YAML, events
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.constructor import RoundTripConstructor
from ruamel.yaml.cyaml import CBaseLoader
from ruamel.yaml.error import YAMLError
from ruamel.yaml.representer import RoundTripRepresenter
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, LiteralScalarString

from terra_mem.errors import BadFile
from terra_mem.store.files import Json, line_at, no_break_space_hint
from terra_mem.text.markdown import conflict_line

MAX_HEADER_CHARS = 100_000
MAX_NESTING = 20
MAX_ALIASES = 10
_KEY_SPELLINGS = {
    **dict.fromkeys(("avoids", "avoided"), "avoid"),
    **dict.fromkeys(("prefers", "preferred", "prefered"), "prefer"),
    "triggers": "trigger",
}
# Commands in backticks, or in quotes with commas between them, which YAML would refuse.
_LOOSE_COMMANDS = r"""(?im)^((?:avoid|prefer)\w*: +| *- +)((?:\[ *)?`.*|["'].*["'], *["'].*)$"""
_TIMESTAMP = "tag:yaml.org,2002:timestamp"


def split(path: str, text: str) -> tuple[str, str]:
    """The header, padded so that its lines count as the file's do, and the body."""
    if line := conflict_line(text):
        raise BadFile(path, line, "unresolved merge conflict markers")
    handler, trimmed = YAMLHandler(), text.lstrip()
    if not handler.detect(trimmed):
        raise BadFile(path, 1, "no front matter: start the file with `---`, `type: ...`, `---`")
    try:
        header, body = handler.split(trimmed)
    except ValueError:
        raise BadFile(path, 1, "the front matter has no closing `---`") from None
    if len(header) > MAX_HEADER_CHARS:
        raise BadFile(path, 1, f"front matter longer than {MAX_HEADER_CHARS:,} characters")
    header = _quote_loose_commands(header)
    return "\n" * text.count("\n", 0, len(text) - len(trimmed)) + header, body.strip("\n").rstrip()


def load(path: str, header: str) -> Json:
    """Every scalar is the text that was typed, so `no`, `1.10` and `0123` stay as they are."""
    try:
        _refuse_yaml_bombs(path, header)
        loaded = _parse_yaml(header)
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or str(error).partition("\n")[0]
        if "mapping values are not allowed" in cause:
            cause = "a value that holds `: ` needs quotes"
        cause += no_break_space_hint(header)
        raise BadFile(path, mark.line + 1 if mark else 1, f"not valid YAML: {cause}") from None
    if not isinstance(loaded, dict):
        raise BadFile(path, 2, "the front matter must be `key: value` lines")
    return {str(key): _restore_hash_text(header, str(key), value) for key, value in loaded.items()}


def usual_key(key: str) -> str:
    """A key in the spelling that we read: `avoid` for `Avoids`."""
    word = re.sub(r"[\s-]+", "_", key.strip().lower())
    return _KEY_SPELLINGS.get(word, word)


def line_of(header: str, key: str) -> int:
    keys = re.finditer(r"(?m)^ *([^\s:][^\n:]*):", header)
    found = next((typed for typed in keys if usual_key(typed[1]) == usual_key(key)), None)
    return line_at(header, found.start()) if found else 1


def render(path: str, header: str, changes: Json, body: str) -> str:
    """A file's text with keys set, or removed where the value is None."""
    yaml = YAML()
    yaml.Constructor, yaml.Representer = _Constructor, _Representer
    yaml.preserve_quotes, yaml.width = True, MAX_HEADER_CHARS
    yaml.indent(mapping=2, sequence=4, offset=2)
    try:
        fields = yaml.load(header.strip("\n") + "\n") or CommentedMap()
    except YAMLError as error:
        raise BadFile(path, 1, f"front matter cannot be rewritten: {error}") from None
    spelled = {usual_key(str(key)): key for key in fields}
    for key, value in changes.items():
        if value is None:
            fields.pop(spelled.get(key, key), None)
        else:
            fields[spelled.get(key, key)] = _with_yaml_style(value)
    out = io.StringIO()
    yaml.dump(fields, out)
    return f"---\n{out.getvalue()}---\n" + (f"\n{body}\n" if body else "")


def _quote_loose_commands(header: str) -> str:
    """Only in a header that is no YAML as it stands: a block of text may hold such lines."""

    def quote(found: re.Match[str]) -> str:
        commands = found[2].strip().removeprefix("[").removesuffix("]")
        return found[1] + "'" + commands.replace("'", "''") + "'"

    quoted = re.sub(_LOOSE_COMMANDS, quote, header)
    if quoted != header:
        try:
            load("", header)
        except BadFile:
            return quoted
    return header


def _parse_yaml(header: str) -> Any:
    try:
        return CBaseLoader(header).get_single_data()
    except YAMLError:
        # The quick C parser predates YAML 1.2, and stops at the colons of `{by: human:ann}`.
        return YAML(typ="base", pure=True).load(header)


def _restore_hash_text(header: str, key: str, value: Any) -> Any:
    """To YAML `ticket #12` ends in a comment, but people put a space after a comment's `#`."""
    if " #" not in header or not isinstance(value, str) or not value:
        return value
    _, found, rest = header.partition(f"\n{key}: {value} #")
    rest = rest.partition("\n")[0].partition(" # ")[0].rstrip()
    return f"{value} #{rest}" if found and rest[:1].strip() else value


def _refuse_yaml_bombs(path: str, header: str) -> None:
    could_nest = header.count("[") + header.count("{") + header.count("? ") > MAX_NESTING // 2
    if not (could_nest or "&" in header or "- - " in header or " " * 9 in header):
        return
    depth = aliases = 0
    for event in YAML(typ="base", pure=True).parse(header):
        depth += isinstance(event, events.CollectionStartEvent)
        depth -= isinstance(event, events.CollectionEndEvent)
        aliases += isinstance(event, events.AliasEvent)
        line = event.start_mark.line + 1
        if depth > MAX_NESTING:
            raise BadFile(path, line, f"YAML nested deeper than {MAX_NESTING} levels")
        if aliases > MAX_ALIASES:
            raise BadFile(path, line, f"more than {MAX_ALIASES} YAML aliases")


def _with_yaml_style(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_yaml_style(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_yaml_style(item) for item in value]
    if not isinstance(value, str):
        return value
    value = value.encode(errors="replace").decode()
    if value.isprintable():
        return DoubleQuotedScalarString(value) if value in ("", "~", "=", "<<") else value
    if value == value.strip() and value.replace("\n", "").isprintable():
        return LiteralScalarString(value)
    return DoubleQuotedScalarString(value)


class _RawTimestamp(str):
    """A timestamp that is written back exactly as it was read."""


class _Constructor(RoundTripConstructor):
    pass


class _Representer(RoundTripRepresenter):
    pass


_Constructor.add_constructor(_TIMESTAMP, lambda _, node: _RawTimestamp(node.value))
_Representer.add_representer(
    _RawTimestamp, lambda out, text: out.represent_scalar(_TIMESTAMP, str(text))
)
