"""Turn the words after "never" into rules about commands, flags, files and code."""

import re

from terra_mem.commands.tools import find_tool
from terra_mem.reading import wording as w
from terra_mem.reading.names import NAME, Name, named_in
from terra_mem.reading.plain_rule import DOCUMENTS, PlainRule, RuleFields, one_or_list
from terra_mem.reading.sentences import is_filler, without_remarks

_FLAG_OWNERS = {"--no-verify": ("git commit", "git push"), "--amend": ("git commit",)}
_GIT_ONLY = r"(?:reset|restore|revert|clean|stash|rebase)\b"
_TYPESCRIPT = ("*.ts", "*.tsx", "*.mts", "*.cts", "*.vue", "*.svelte")
# Any other word beside a command narrows it: "docker volumes", "the full `npm test`".
_COMMAND_WORDS = r"\b(?:any|an?|plain|bare|raw|commands?|cli|tools?|scripts?|flags?|options?)\b"
_ADJECTIVES = r"(?:(?:an?|any|plain|bare|raw|new|inline|explicit|stray) )*"
_GROUPS = r"\b(?:(?:lock)?files?|folders?|director(?:y|ies)|artifacts|output|commands|tools)\b"
_TURNING = r"(?:skip|forget|ignor|omit|read|open|print|log|expos|shar)"
_PRONOUN = r"(?:it|them|(?:this|these|those|its)(?: files?| folder| directory| contents)?)?"


def read_ban(said: str, names: dict[str, Name], earlier: str) -> PlainRule:
    """`earlier` holds the passage's clauses so far, which "it" and "there" point back to."""
    verbs = rf"(?:(?:{w.VERB})(?:,? or |,? and |, |/| |$))*"
    found = re.fullmatch(rf"({verbs})([^\ue000-\ue7ff]*)({w.NAMES}|$)(.*)", said)
    if not found:
        return PlainRule()
    acts = {act for act, verb in w.VERBS.items() if re.search(rf"\b(?:{verb})\b", found[1])}
    head, named, tail = found[2], named_in(found[3], names), without_remarks(found[4])
    if not named or "," in head.partition(" like ")[0]:
        is_pointing = re.fullmatch(_PRONOUN, without_remarks(head + found[3]))
        if is_pointing and acts and acts <= {"edit", "touch", "commit"}:
            return PlainRule(rules=file_rules(acts, _subject(earlier, names)))
        return PlainRule()
    if _is_means(head, named) and acts <= {"run"}:
        acts, head = {"use"}, ""
    kind, _, head = re.sub(rf"\b(?:any of|the|{w.BY_HAND}) ", "", head).rpartition("like ")
    inside = re.fullmatch(
        r"(?:any |all |new |generated |vendored )*(?:anything |files? |code )?"
        r"(?:in|inside|under|within|to) ",
        kind or head,
    )
    places = []
    if place := re.search(rf" (?:(?:in|inside|under|within) (?:the )?({w.NAMES})|there$)", tail):
        there = place[1] or re.sub(rf".*\bin ({NAME}).*", r"\1", earlier)[:1]
        places = [name.path() for name in named_in(there, names)] or [""]
        tail = tail.replace(place[0], "")
    tail = re.sub(r" in (?:the |new |your |any )?code$", "", tail)
    tail = re.sub(r",? (?:or|and) (?:secrets|credentials|(?:api )?keys)$", "", tail)
    is_plain = inside or _is_plain_opening(acts, kind, head)
    if not (is_plain and re.fullmatch(w.KINDS, tail) and all(places)):
        return PlainRule()
    if inside:
        paths = [path for name in named if (path := name.path(is_folder=True))]
        is_mixed = "generated" in head and any(
            p.strip("/").count("/") == 0 and not re.search("gen|dist|build|out", p) for p in paths
        )
        return PlainRule(rules=file_rules(acts, paths) if acts and not is_mixed else ())
    return _ban_names(acts, named, kind, f"{head} {tail}", places)


def _is_means(head: str, named: list[Name]) -> bool:
    """Whether "never stage with `git add -A`" bans what it names. `cat` has other uses."""
    is_whole = all(re.search(" |^--|^@", n.text) or find_tool(n.text).job for n in named)
    has_form = re.fullmatch(
        r"(?:[\w-]+ ){1,3}(?:with|via|using) |(?:bypass|skip) .*hooks like ", head
    )
    return (
        is_whole and bool(has_form) and not re.match("replace|mix|combine|confuse|interfere", head)
    )


def _is_plain_opening(acts: set[str], kind: str, head: str) -> bool:
    """The words before the names. An unknown verb, as in "never skip", may turn the ban round."""
    if not (is_filler(kind, 4) and is_filler(head, 3)):
        return False
    if kind and not acts & {"run", "use"} and not re.search(_GROUPS, kind):
        return False
    return bool(acts) or bool(re.fullmatch(_ADJECTIVES, head) and not re.match(_TURNING, kind))


def _ban_names(
    acts: set[str], named: list[Name], kind: str, nouns: str, places: list[str]
) -> PlainRule:
    is_run = "run" in acts or bool(re.search(r"\b(?:commands?|tools?|cli)\b", kind + nouns))
    is_folder = bool(re.search(r"\b(?:folder|director|dir\b)", kind + nouns))
    commands, flags, files, code = [], [], [], []
    for name in named:
        command = name.command(is_run=is_run)
        if "git" in kind.split() and re.match(_GIT_ONLY, name.text):
            command = f"git {name.text}"
        if command and acts <= {"run", "use"}:
            commands += [] if re.sub(_COMMAND_WORDS, "", nouns).strip() else [command]
        elif name.flag() and acts <= {"run", "use", "create"}:
            flags.append(name.flag())
        elif path := name.path(is_folder=is_folder):
            files.append(path)
        elif acts <= {"use", "create"} and not command:
            code.append(name)
    rules = code_rules(code, places)
    if not places:
        rules += file_rules(acts, files) + tuple(filter(None, map(_flag_rule, flags)))
    elif commands:
        return PlainRule(rules=(*rules, {"when": "run", "command": commands, "paths": places}))
    is_typed = is_run or all(name.quoted and " " in name.text for name in named)
    return PlainRule(tuple(commands), rules=rules, is_surely_run=is_typed)


def _flag_rule(flag: str) -> RuleFields:
    if flag in _FLAG_OWNERS:
        return {"when": "run", "command": [f"{owner} {flag}" for owner in _FLAG_OWNERS[flag]]}
    # A short one, such as `--force` or `--all`, means another thing to each tool.
    return {"when": "run", "matches": rf"\s{flag}(\s|=|$)"} if flag.count("-") > 2 else {}


def file_rules(acts: set[str], paths: list[str]) -> tuple[RuleFields, ...]:
    """With no verb, as in "no `yarn.lock`", it is the making of a file that is banned."""
    acts = acts | {"edit", "delete"} if "touch" in acts else acts
    rules: list[RuleFields] = []
    if when := [act for act in ("edit", "delete", "commit") if act in acts]:
        rules.append({"when": one_or_list(when), "paths": paths})
    if "edit" not in acts and ("create" in acts or not acts):
        rules.append({"when": "edit", "paths": paths, "new": True})
    return tuple(rules) if paths else ()


def code_rules(named: list[Name], paths: list[str]) -> tuple[RuleFields, ...]:
    patterns = [pattern for name in named if (pattern := name.code_pattern())]
    rule: RuleFields = {"when": "edit", "matches": one_or_list(patterns)}
    if not paths and all(name.text.endswith("any") for name in named):
        paths = list(_TYPESCRIPT)
    rule |= {"paths": paths} if paths else {"except_paths": list(DOCUMENTS)}
    # Directives such as `@ts-ignore` are comments themselves.
    if not any(re.match(r"@ts-|//|#|eslint-|noqa|TODO|FIXME", name.text) for name in named):
        rule["skip_comments"] = True
    return (rule,) if patterns else ()


def _subject(earlier: str, names: dict[str, Name]) -> list[str]:
    """The files that a passage opens with, as in "`dist/` is generated. Do not edit it"."""
    opening = r"(?:the |each |all |every |everything |generated |files? |code |in |under )*"
    subject = re.match(rf"(?:[\w -]{{1,25}}\. )?{opening}({w.NAMES})", earlier)
    is_handmade = re.search(r"\b(?:is the source|input|generates|edit)\b", earlier)
    if not subject or is_handmade or earlier.count(".") > 3:
        return []
    return [path for name in named_in(subject[1], names) if (path := name.path())]
