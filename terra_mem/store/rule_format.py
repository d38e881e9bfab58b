"""The `rules` of a card: what one is, how it is read, and how it is said. See docs/rules.md."""

from collections.abc import Callable
from typing import Any, NamedTuple

from terra_mem.errors import Refused
from terra_mem.store.cards import Card
from terra_mem.text.words import one_line, use_pattern

MOMENTS = ("run", "edit", "delete", "commit", "push", "branch", "finish")
RULE_VERDICTS = ("warn", "pause", "block")
MAX_RULES = 100
MAX_ITEMS = 200
MAX_ITEM_CHARS = 2000
DEFAULT_BUDGET = 60  # seconds for a check
MAX_BUDGET = 300

_EXAMPLE = "{when: edit, paths: [web/client/]}"
_WITH_TEXT = ("run", "edit", "commit", "push", "branch")
_WITH_FILES = ("run", "edit", "delete", "commit", "push", "finish")
# The moments at which a key means something. Other keys suit every moment.
KEY_MOMENTS = {
    "command": ("run",),
    "paths": _WITH_FILES,
    "except_paths": _WITH_FILES,
    "new": ("edit",),
    "matches": _WITH_TEXT,
    "unless_matches": _WITH_TEXT,
    "skip_comments": ("edit",),
    "procedure": ("commit", "push", "finish"),
    "budget": ("commit", "push", "finish"),
}


class Rule(NamedTuple):
    """A condition under which an act goes against a card. The fields are the format's keys."""

    when: tuple[str, ...]
    command: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    except_paths: tuple[str, ...] = ()
    new: bool | None = None
    branches: tuple[str, ...] = ()
    matches: tuple[str, ...] = ()
    unless_matches: tuple[str, ...] = ()
    skip_comments: bool = False
    unless_ran: tuple[tuple[str, ...], ...] = ()  # one command of each group must have run
    unless_changed: tuple[str, ...] = ()
    procedure: str = ""
    verdict: str = "pause"
    budget: int = 0  # seconds for `procedure`; 0 is the default
    # No key: the `prefer` beside an `avoid`, or a synonym's concept. Such a command is let through.
    preferred: tuple[str, ...] = ()
    # No keys: the `match` and `unless` of `[[guard.rules]]`, as `command_patterns` reads them.
    patterns: tuple[str, ...] = ()
    unless_terms: tuple[str, ...] = ()

    def as_json(self) -> dict[str, Any]:
        """As a card would hold it."""
        given = {
            key: list(value) if isinstance(value, tuple) else value
            for key, value in self._asdict().items()
            if key in _READERS and value != self._field_defaults.get(key)
        }
        if self.unless_ran:
            given["unless_ran"] = [list(any_) if any_[1:] else any_[0] for any_ in self.unless_ran]
        for key in ("when", "matches", "unless_matches"):
            if len(given.get(key, ())) == 1:
                given[key] = given[key][0]
        return given


def rules_of(card: Card) -> list[Rule]:
    """Every rule that a card holds. Those of a draft can at most pause."""
    rules = avoid_rules(card) + written_rules(card)
    if card.draft:
        return [r._replace(verdict="pause") if r.verdict == "block" else r for r in rules]
    return rules


def avoid_rules(card: Card) -> list[Rule]:
    preferred = tuple(card.texts("prefer"))
    return [Rule(("run",), (command,), preferred=preferred) for command in card.paused_commands]


def written_rules(card: Card) -> list[Rule]:
    """The valid rules under a card's `rules` key. Their patterns are not compiled here."""
    rules = []
    for entry in rule_entries(card.meta.get("rules"))[:MAX_RULES]:
        try:
            rules.append(read_rule(entry))
        except Refused:  # `rule_validation` names it
            continue
    return rules


def rule_entries(value: Any) -> list[Any]:
    """The items of a `rules` key. One rule may stand without a list."""
    if value in (None, "", "~", "null"):
        return []
    return list(value) if isinstance(value, list | tuple) else [value]


def read_rule(entry: Any) -> Rule:
    """A rule from its YAML or JSON. `Refused` says what is wrong with its shape."""
    if not isinstance(entry, dict):
        raise Refused(f"a rule is a set of keys, such as {_EXAMPLE}")
    fields: dict[str, Any] = {}
    for typed, value in entry.items():
        key = str(typed).strip().lower().replace("-", "_").replace(" ", "_")
        if key not in _READERS:
            raise Refused(f"`{one_line(key, 40)}` is no key; the keys are {', '.join(_READERS)}")
        if key in fields:
            raise Refused(f"`{key}` is there twice; write one list")
        # Leaving an empty key out would make the rule stop far more than was meant.
        if value in (None, "", [], ()) and key.startswith(("except_", "unless_")):
            continue
        try:
            fields[key] = _READERS[key](value)
        except Refused as error:
            raise Refused(f"`{key}` {error}") from None
    if "when" not in fields:
        raise Refused(f"it has no `when`; add one of {', '.join(MOMENTS)}, as in {_EXAMPLE}")
    for key, moments in KEY_MOMENTS.items():
        if fields.get(key) and set(moments).isdisjoint(fields["when"]):
            raise Refused(
                f"`{key}` means nothing at {' or '.join(fields['when'])}; remove it, or use"
                f" `when: {' | '.join(moments)}`"
            )
    return Rule(**fields)


def _text(value: Any) -> str:
    if isinstance(value, int) and not isinstance(value, bool):
        return str(value)
    if value is not None and not isinstance(value, str):
        raise Refused("must be text or a list of texts; put each in single quotes")
    if not value or not value.strip():
        raise Refused("is empty; give it a value, or remove it")
    if len(value) > MAX_ITEM_CHARS:
        raise Refused(f"has an item of more than {MAX_ITEM_CHARS:,} characters")
    return value


def _items(value: Any) -> list[Any]:
    items = list(value) if isinstance(value, list | tuple) else [value]
    if len(items) > MAX_ITEMS:
        raise Refused(f"has more than {MAX_ITEMS} items")
    return items or [None]


def _patterns(value: Any) -> tuple[str, ...]:
    """A space counts in a pattern, but not the line break that ends a YAML block."""
    return tuple(_text(item).removesuffix("\n") for item in _items(value))


def _texts(value: Any) -> tuple[str, ...]:
    return tuple(_text(item).strip() for item in _items(value))


def _one_of(value: Any, choices: tuple[str, ...]) -> str:
    word = str(value).strip().lower()
    if word not in choices:
        raise Refused(f"is {one_line(str(value), 40)!r}; use one of {', '.join(choices)}")
    return word


def _moments(value: Any) -> tuple[str, ...]:
    words = (word for item in _texts(value) for word in item.split(","))
    return tuple(dict.fromkeys(_one_of(word, MOMENTS) for word in words))


def _flag(value: Any) -> bool:
    return _one_of(value, ("true", "false", "yes", "no")) in ("true", "yes")


def _seconds(value: Any) -> int:
    text = str(value).strip().lower().removesuffix("s").strip().removesuffix(".0")
    if not (text.isascii() and text.isdecimal() and len(text) < 9 and 0 < int(text) <= MAX_BUDGET):
        raise Refused(f"must be a number of seconds from 1 to {MAX_BUDGET}")
    return int(text)


_READERS: dict[str, Callable[[Any], Any]] = {
    "when": _moments,
    **dict.fromkeys(("command", "paths", "except_paths"), _texts),
    "new": _flag,
    "branches": _texts,
    **dict.fromkeys(("matches", "unless_matches"), _patterns),
    "skip_comments": _flag,
    "unless_ran": lambda value: tuple(map(_texts, _items(value))),
    "unless_changed": _texts,
    "procedure": lambda value: _text(value).strip(),
    "verdict": lambda value: _one_of(value, RULE_VERDICTS),
    "budget": _seconds,
}

_ACTS = {
    "run": "a command",
    "edit": "an edit",
    "delete": "a deletion",
    "commit": "a commit",
    "push": "a push",
    "branch": "a new branch",
    "finish": "the end of a turn",
}
_TEXTS = {"edit": "an added line", "commit": "the message", "branch": "its name"}
_EFFECTS = {"warn": "Warns of", "pause": "Pauses", "block": "Blocks"}


def describe_rule(rule: Rule) -> str:
    """One sentence that says what is stopped: "Pauses an edit of `web/client/`." """
    acts = [_ACTS[moment] for moment in rule.when]
    if rule.command or rule.patterns:
        acts[rule.when.index("run")] = quoted(rule.command + rule.patterns)
    if rule.new is not None and "edit" in rule.when:
        acts[rule.when.index("edit")] = "a new file" if rule.new else "a change to an existing file"
    words = [_EFFECTS[rule.verdict], " or ".join(acts)]
    is_direct = set(rule.when) <= {"run", "edit", "delete"}
    if rule.paths:
        words.append(f"{'in' if is_direct else 'with changes to'} {quoted(rule.paths)}")
    if rule.except_paths:
        but = "but not in" if rule.paths else "outside" if is_direct else "with changes outside"
        words.append(f"{but} {quoted(rule.except_paths)}")
    if rule.branches:
        words.append(f"{'to' if rule.when == ('push',) else 'on'} branch {quoted(rule.branches)}")
    texts = (_TEXTS.get(moment, "the command") for moment in rule.when if moment in _WITH_TEXT)
    text = " or ".join(dict.fromkeys(texts))
    if rule.matches:
        names = tuple(filter(None, map(_name_used, rule.matches)))
        are_names = len(names) == len(rule.matches)
        test = f"uses {quoted(names)}" if are_names else f"matches {quoted(rule.matches)}"
        words.append(f"where {text} {test}")
        words += ["outside comments"] * rule.skip_comments
    if rule.procedure:
        words.append(f"if the procedure {quoted((rule.procedure,))} fails")
    excuses = []
    if rule.unless_matches:
        subject = "it also" if rule.matches else text
        excuses.append(f"{subject} matches {quoted(rule.unless_matches)}")
    if rule.unless_terms:
        excuses.append(f"it has {quoted(rule.unless_terms)}")
    if rule.unless_ran:
        commands = ", and ".join(map(quoted, rule.unless_ran))
        verb = "have" if rule.unless_ran[1:] else "has"
        excuses.append(f"{commands} {verb} passed since the last change")
    if rule.unless_changed:
        excuses.append(f"{quoted(rule.unless_changed)} changed too")
    return " ".join(words) + (f", unless {', or '.join(excuses)}" if excuses else "") + "."


def _name_used(pattern: str) -> str:
    """The name, if `use_pattern` wrote this, which nobody should have to read."""
    name = pattern.removeprefix(r"\b").partition("(")[0]
    return name if name.isalpha() and pattern == use_pattern(name) else ""


def quoted(items: tuple[str, ...], most: int = 6) -> str:
    # A space that ends a pattern is part of it.
    shown = [f"`{one_line(item, 100)}{' ' * item.endswith(' ')}`" for item in items[:most]]
    return " or ".join(shown + [f"{len(items) - most} more"] * (len(items) > most))
