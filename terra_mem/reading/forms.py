"""Read a ban, or one tool instead of another, and hand other sentences to `required_steps`.

What is read here stops an agent with nobody asked, and a wrong stop is worse than a miss. So a
sentence with a condition that a rule cannot express gives nothing.
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from terra_mem.commands.tools import are_alternatives, find_tool
from terra_mem.reading import wording as w
from terra_mem.reading.names import NAME, Name, mark_names
from terra_mem.reading.package_managers import rival_commands
from terra_mem.reading.required_steps import DOCUMENTS, read_required_step
from terra_mem.text.term_lists import program_of
from terra_mem.text.tool_words import TOOLS

RuleFields = dict[str, Any]

_MAX_CHARS = 1000
_SENTENCE_END = r"(?<!\be\.g)(?<!\bi\.e)(?<!\betc)[.!;]+(?: |$)"
_CLAUSE_END = (
    r": | [-–]{1,2} | ?— ?| → "
    rf"|(?:,|,? (?:and|but|so)) (?=(?:do not|don'?t|never|avoid) (?!{NAME}))"
)
_FORCE = r"\s(--force|-f\b|\+\w)"
_MODELS = "claude|anthropic|copilot|codex|chatgpt|openai|cursor|gemini"
_FLAG_OWNERS = {"--no-verify": ("git commit", "git push"), "--amend": ("git commit",)}
# "Use Python, not bash" is about what to write, and "Use bun, not node" about what to run.
_LANGUAGES = ("python", "python2", "python3", "node", "go", "perl", "bash", "sh", "zsh", "fish")
_RUNTIMES = ("bun", "deno", "uv")
# Words too, but not ones that a rule about code would ban.
_RARE_WORDS = ("poetry", "prettier", "hatch", "rye", "helm", "composer", "rake")


class PlainRule(NamedTuple):
    avoid: tuple[str, ...] = ()  # commands that are banned everywhere
    prefer: str = ""
    rules: tuple[RuleFields, ...] = ()  # all else, as a card's `rules` has it

    @property
    def stops_something(self) -> bool:
        return bool(self.avoid or self.rules)


def read_plain_rule(text: str, leads: Sequence[str] = ()) -> PlainRule:
    """What a passage bans or requires. `leads` are the headings and lead-ins above it, in order."""
    parts = [_tidy(part) for part in (*leads, text)]
    marked, names = mark_names("\n".join(parts))
    *above, passage = [_tidy_marked(part) for part in marked.split("\n")]
    reader = _Reader(names)
    reader.read(passage, above)
    avoid = [c for c in dict.fromkeys(reader.avoid) if _is_meant_as_command(c, reader)]
    rules = [rule for n, rule in enumerate(reader.rules) if rule not in reader.rules[:n]]
    return PlainRule(() if reader.prefer in avoid else tuple(avoid), reader.prefer, tuple(rules))


def makes_exception(text: str) -> bool:
    """Whether a text may limit the rule that it states."""
    return bool(re.search(w.EXCEPTION, re.sub(f"{w.WITHOUT_LEAVE}", "", text.lower())))


def is_qualified(text: str) -> bool:
    """Whether a text ties its rule to a place, a time or a purpose."""
    said = re.sub(rf"\b(?:{w.EVERYWHERE}|{w.WITHOUT_LEAVE})\b", "", mark_names(_tidy(text))[0])
    after_name = rf"{NAME},? \(?(?!only){w.CONDITION}(?! {_WHOLE_JOB})"
    return makes_exception(said) or bool(re.search(rf"^{w.CONDITION}|{after_name}", said))


_WHOLE_JOB = (
    r"(?:(?:all|any|anything|every|everything|involving|python|js|node|managing|installing|running"
    r"|packages?|dependency|dependencies|deps|management|manager|operations|commands|scripts"
    r"|installs|linting|formatting|tests|searching|search|the|our|and|or),?(?: |$|(?=\W)))+"
    r"(?![\w ])"
)


def _tidy(text: str) -> str:
    line = " ".join(text[:_MAX_CHARS].translate(str.maketrans("’“”", "'\"\"")).split())
    line = re.sub(r"^(?:(?:[-*+>]|#+|\d+[.)]|\[[ xX]\]) )+", "", line)
    return re.sub(r"^(\**)[❌🚫⛔✗✘]\ufe0f? ?(?!\W*(?i:never|do|don|no|avoid)\b)", r"\1never ", line)


def _tidy_marked(text: str) -> str:
    """Without ornaments, and with each bracket either made part of its sentence or dropped."""

    def unbracket(found: re.Match[str]) -> str:
        before, inside = found[1], re.sub(r"^(?:e\.g\.|i\.e\.|like|such as),? ", "", found[2])
        if re.match(rf"(?:not|never|instead of) (?:\w+ )?{NAME}", inside):
            return f"{before}, {inside}"
        if re.match(rf"{w.NOT} ", inside):
            return f"{before} - {inside} - "
        if re.match(w.CONDITION, inside) or re.search(r"\b(?:only|if|optional|except)\b", inside):
            return f"{before} {inside}"
        if re.match(rf"{NAME}(?:$|,| or | and |/)", inside) and not re.match(NAME, before):
            return f"{before} like {', '.join(re.findall(NAME, inside))}"
        return before

    text = re.sub(r"[^\x20-\x7e\ue000-\ue7ff\w–—→]|\*", "", text)
    return " ".join(re.sub(r"(\S) \(([^()]*)\)", unbracket, text).split())


def _is_meant_as_command(avoided: str, reader: "_Reader") -> bool:
    if avoided in reader.surely_run:
        return True
    if avoided in _LANGUAGES:
        return program_of(reader.prefer) in _RUNTIMES or reader.prefer.startswith(avoided)
    return bool(reader.prefer) or " " in avoided or avoided in TOOLS or avoided in _RARE_WORDS


class _Reader:
    """Gathers what the clauses of one passage say."""

    def __init__(self, names: dict[str, Name]) -> None:
        self.names = names
        self.avoid: list[str] = []
        self.prefer = ""
        self.rules: list[RuleFields] = []
        self.surely_run: set[str] = set()
        self.passage = self.earlier = ""

    def read(self, passage: str, leads: list[str]) -> None:
        if any(_limits(lead) and not read_required_step(f"{lead}: run \ue7ff", _ANY_STEP)
               for lead in leads):  # fmt: skip
            return
        self.passage = passage = _under_ban(passage, leads[-1] if leads else "")
        passage = re.sub(rf"^({w.NOT}(?: (?:{w.VERB}))?): ", r"\1 ", passage)
        sentences = [s for s in re.split(_SENTENCE_END, passage) if s]
        for n, sentence in enumerate(sentences):
            if sentence.endswith("?"):
                continue
            steps = read_required_step(sentence, self.names, () if n else leads)
            self.rules += steps
            if not steps and not self._read_clauses(sentence, sentences[n + 1 : n + 2]):
                return

    def _read_clauses(self, sentence: str, following: list[str]) -> bool:
        """False if the sentence opens with a condition, which may reach over the next ones."""
        clauses = [re.sub(w.OPENING, "", c) for c in re.split(_CLAUSE_END, sentence) if c]
        for n, clause in enumerate(clauses):
            rest = clauses[n + 1 :] + following
            if asked := re.fullmatch(r"only (.+?) (?:when|if|after) (.+)", clause):
                clause = f"never {asked[1]} unless {asked[2]}"
            elif asked := re.fullmatch(r"(.+?) only (?:when|if|after|on) (.+)", clause):
                clause = f"never {asked[1]} unless {asked[2]}"
            is_label = n == 0 and sentence.startswith(f"{clause}:") and len(clause.split()) < 5
            if re.match(w.CONDITION, clause) or (is_label and _limits(clause)):
                return False
            is_fragment = rest and re.fullmatch(rf"{w.CONDITION}(?: \S+){{1,4}}", rest[0])
            if not (is_fragment or any(map(makes_exception, [clause, *rest]))):
                self._read_clause(clause)
            self.earlier += f" {clause}."
        return True

    def _read_clause(self, clause: str) -> None:
        if banned := re.fullmatch(rf"(.*{NAME}.*|.*push.*) (?:is|are) {w.BANNED}(.*)", clause):
            clause = f"never {banned[1]}{banned[2]}"
        elif banned := re.fullmatch(rf"((?:\w+ ){{0,3}}{w.NAMES}.*?|) ?(?:{w.NOT_TO_EDIT})(.*)",
                                    clause):  # fmt: skip
            clause = f"never edit {banned[1]}{banned[2]}".strip()
        elif banned := re.fullmatch(r"(?:ask|check with|confirm with)(?: \w+){0,3} before (.+)",
                                    clause):  # fmt: skip
            clause = f"never {banned[1]}"
        elif banned := re.fullmatch(rf"leave ({w.NAMES}) (?:alone|untouched)(.*)", clause):
            clause = f"never touch {banned[1]}{banned[2]}"
        if ban := re.fullmatch(rf"{w.NOT},? (.+)", clause):
            said, *offered = re.split(rf",? (?:(?:and|we|always|instead) )*(?={w.USE} {NAME})",
                                      f"{ban[1]}", maxsplit=1)  # fmt: skip
            if not said or re.fullmatch(rf"(?:{w.BY_HAND}|(?:{w.VERB}) or) ?", said):
                said, offered = ban[1], []
            self._read_ban(re.sub(rf"^(?:(?:{w.BY_HAND}|direct|manual|just) )+", "", said), offered)
        else:
            self._read_choice(clause)

    def _read_ban(self, said: str, offered: list[str]) -> None:
        if offered and not self._read_preferred(offered[0]):
            return
        if offered:  # the place that a replacement keeps a tool out of is the reason for it
            said = re.sub(r" (?:into|in|on|with) (?:the )?(?:system|global)\b.*", "", said)
        if self._read_git_ban(_without_remarks(said)):
            return
        verbs = rf"(?:(?:{w.VERB})(?:,? or |,? and |, |/| |$))*"
        found = re.fullmatch(rf"({verbs})([^\ue000-\ue7ff]*)({w.NAMES}|$)(.*)", said)
        if not found:
            return
        acts = [act for act, verb in w.VERBS.items() if re.search(rf"\b(?:{verb})\b", found[1])]
        head, named, tail = found[2], self._named(found[3]), _without_remarks(found[4])
        if not named or "," in head.partition(" like ")[0]:
            self._ban_subject(acts, _without_remarks(head + found[3]))
            return
        if not acts and re.fullmatch(r"(?:[\w-]+ ){1,3}(?:with|via|using) ", head):
            # "Never stage with `git add -A`", though `cat` may have other uses.
            is_whole = all(" " in n.text or find_tool(n.text).job for n in named)
            acts, head = (["run"], "") if is_whole else ([], head)
        is_inside = bool(re.search(r"\b(?:in|inside|under|within|to) (?:the )?$", head))
        head = re.sub(r"\b(?:like|such as|any of) (?:the )?|\bthe ", "", head)
        if is_inside:
            whole = r"(?:any |all |new |generated |vendored )*(?:anything|files?|code|content)?"
            if not re.fullmatch(rf"{whole} ?\w+ ", head):
                return
        elif not _is_filler(head, 3 if acts else 0) and head not in ("plain ", "bare ", "raw "):
            return
        place = re.search(rf" (?:in|inside|under|within) (?:the )?({w.NAMES})", tail)
        paths = [name.path() for name in self._named(place[1])] if place else []
        tail = re.sub(r" in (?:the |new |your |any )?code$", "", tail.replace(place[0], "")
                      if place else tail)  # fmt: skip
        if _is_filler(tail, 2) and all(paths):
            self._ban(acts, named, f"{head} {tail}", paths, is_inside)

    def _ban(
        self, acts: list[str], named: list[Name], nouns: str, paths: list[str], is_inside: bool
    ) -> None:
        is_folder = is_inside or bool(re.search(r"\b(?:folder|director|dir\b)", nouns))
        is_run = "run" in acts or bool(re.search(r"\b(?:commands?|tools?|cli)\b", nouns))
        is_use = not is_inside and set(acts) <= {"run", "use"}
        other_nouns = re.sub(r"\b(?:any|commands?|cli|tools?|flags?|options?|an?)\b", "", nouns)
        files, code = [], []
        for name in named:
            command = name.command(is_run=is_run) or self._git_subcommand(name)
            if command and is_use:
                if name.quoted or is_run or not other_nouns.strip():  # not "docker volumes"
                    self._ban_command(command, paths, is_run or name.quoted and " " in command)
            elif name.flag() and set(acts) <= {"run", "use", "create"}:
                self._ban_flag(name.flag())
            elif path := name.path(is_folder=is_folder):
                files.append(path)
            elif set(acts) <= {"use", "create"} and not (command or is_inside):
                code.append(name)
        if not paths and not ({"generated", "src/"} <= {*nouns.split(), *files}):
            self._ban_files(acts, files, is_inside and "new" not in nouns)
        self._ban_code(code, paths)

    def _git_subcommand(self, name: Name) -> str:
        """`reset`, in a passage on git commands."""
        is_git = any(other.text == "git" for other in self.names.values())
        known = ("reset", "restore", "revert", "clean", "stash", "rebase")
        return f"git {name.text}" if is_git and program_of(name.text) in known else ""

    def _ban_command(self, command: str, paths: list[str], is_run: bool) -> None:
        if paths:
            self.rules.append({"when": "run", "command": [command], "paths": paths})
        elif command == "git stash":
            looks = r"stash (list|show)"
            self.rules.append({"when": "run", "command": [command], "unless_matches": looks})
        else:
            self.avoid.append(command)
            self.surely_run.update([command] if is_run else [])

    def _ban_flag(self, flag: str) -> None:
        if flag in _FLAG_OWNERS:
            commands = [f"{owner} {flag}" for owner in _FLAG_OWNERS[flag]]
            self.rules.append({"when": "run", "command": commands})
        elif flag.count("-") > 2:  # `--force` or `--all` means another thing to each tool
            self.rules.append({"when": "run", "matches": rf"\s{flag}(\s|=|$)"})

    def _ban_files(self, acts: list[str], paths: list[str], is_inside: bool = False) -> None:
        if not paths:
            return
        when = [act for act in ("edit", "delete", "commit") if act in acts]
        if "touch" in acts:
            when = list(dict.fromkeys(["edit", "delete", *when]))
        if when:
            self.rules.append({"when": when if len(when) > 1 else when[0], "paths": paths})
        if "edit" not in when and ("create" in acts or not (acts or is_inside)):
            self.rules.append({"when": "edit", "paths": paths, "new": True})

    def _ban_code(self, named: list[Name], paths: list[str]) -> None:
        if patterns := [pattern for name in named if (pattern := name.code_pattern())]:
            rule: RuleFields = {"when": "edit", "matches": "|".join(patterns)}
            if not paths and all(name.text.endswith("any") for name in named):
                paths = ["*.ts", "*.tsx", "*.mts", "*.cts", "*.vue", "*.svelte"]
            rule |= {"paths": paths} if paths else {"except_paths": [*DOCUMENTS, "*.json"]}
            # `@ts-ignore` and `# noqa` are comments themselves.
            is_comment = any(re.match(r"@ts-|//|#|eslint-|noqa|TODO|FIXME", n.text) for n in named)
            self.rules.append(rule if is_comment else rule | {"skip_comments": True})

    def _ban_subject(self, acts: list[str], rest: str) -> None:
        """As in "`dist/` is generated. Do not edit it"."""
        pronoun = r"(?:it|them|(?:this|these|those|its)(?: files?| folder| directory| contents)?)?"
        if not (acts and set(acts) <= {"edit", "touch", "commit"} and re.fullmatch(pronoun, rest)):
            return
        opening = r"(?:the |each |all |every |everything |generated |files? |code |in |under )*"
        subject = re.match(rf" (?:[\w -]{{1,25}}\. )?{opening}({w.NAMES})", self.earlier)
        is_handmade = re.search(r"\b(?:source|input|generates|edit)\b", self.earlier)
        if subject and not is_handmade and self.earlier.count(".") <= 3:
            self._ban_files(acts, [p for name in self._named(subject[1]) if (p := name.path())])

    def _read_git_ban(self, said: str) -> bool:
        if re.search(r"co-?authored-by|co-?author\b", self._spelt(said)):
            if re.search(r"\b(?:without|omit|forget|remove|strip|skip|drop|if|when)\b", said):
                return True
            is_about_models = re.search(rf"\b(?:ai|{_MODELS})\b", self._spelt(self.passage))
            who = f".*({_MODELS})" if is_about_models else ""
            self.rules.append({"when": "commit", "matches": f"(?i)co-authored-by:{who}"})
            return True
        said = re.sub(NAME, self._git_act, said)
        acts = rf"(?:{w.GIT_ACT})(?:(?:,? or |,? and |, |/)(?:{w.GIT_ACT}|merge|stage))*"
        branches = rf"{w.BRANCH}(?:(?:,? or |,? and |, | ?/ ?){w.BRANCH})*"
        found = re.fullmatch(
            rf"(?:run |use |do )?(?:an? )?({acts})(?: (?:any |your |the )?(?:changes|code|anything"
            rf"|work|commits))?(?: to (?:the |a )?(?:remote|origin|github))?"
            rf"(?: (?:to|on|onto|into) (?:the )?({branches})(?: branch(?:es)?| itself)?)?",
            said,
        )
        if not found:
            return False
        listed = re.findall(w.BRANCH, found[2] or "")
        names = [self.names[b].text.removeprefix("origin/") if b in self.names else b for b in listed]
        where = {"branches": names} if names else {}
        for act in re.findall(w.GIT_ACT, found[1]):
            if act.startswith("force"):
                self.rules.append({"when": "push", **where, "matches": _FORCE})
            elif act.startswith("amend"):
                self.rules.append({"when": "run", "command": ["git commit --amend"], **where})
            elif names or act.startswith("push") or "commit" in act:
                self.rules.append({"when": "push" if act.startswith("push") else "commit", **where})
        return True

    def _git_act(self, mark: re.Match[str]) -> str:
        """In "never `git push` to main", the command is a verb."""
        acts = {"git push": "push", "git commit": "commit", "git push --force": "force push"}
        has_branch = re.match(r" (?:to|on) ", mark.string[mark.end() :])
        return acts.get(self.names[mark[0]].text, mark[0]) if has_branch else mark[0]

    def _read_choice(self, clause: str) -> None:
        clause = re.sub(rf"^instead of (.+?),? ({w.USE} .+)", r"\2 instead of \1", clause)
        over = "|over" if re.match(rf"(?:prefer |use )?{NAME} over ", clause) else ""
        swap = re.fullmatch(
            rf"(.+?),? (?:{w.INSTEAD_OF}{over}) (?:use |run |using |with |via |in )?"
            rf"(?:plain |bare |raw |the )?({w.NAMES})(.*)",
            clause,
        )
        if not swap:
            if self._read_preferred(clause):
                self._ban_other_managers(clause)
            return
        wanted, unwanted, tail = swap[1], self._named(swap[2]), _without_remarks(swap[3])
        if tail and not re.fullmatch(rf" for {_WHOLE_JOB}| commands?", tail):
            return
        if self._read_preferred(wanted):
            is_rival = not wanted.startswith("prefer") or all(
                are_alternatives(program_of(n.text), program_of(self.prefer)) for n in unwanted
            )
            for name in unwanted:
                is_run = " " in name.text and program_of(name.text) == program_of(self.prefer)
                if (command := name.command(is_run=is_run)) and (is_rival or not tail):
                    self.avoid.append(command)
        elif re.fullmatch(rf"(?:use|call|import|\w+ (?:through|via|with)) (?:the )?{w.NAMES}"
                          r"(?: \w+)?", wanted):  # fmt: skip
            # A plain word, such as `test` or `find`, has too many other uses.
            self._ban_code([n for n in unwanted if re.search(r"[A-Z_.(@]", n.text)], [])
        elif re.search(rf"\b(?:go|goes|belongs?|lives?) (?:in|under) {NAME}$", wanted):
            self._ban_files(["create"], [p for name in unwanted if (p := name.path())])

    def _read_preferred(self, clause: str) -> bool:
        found = re.fullmatch(
            rf"(?:only )?(?:{w.USE} )?(?:only )?({NAME})(?: only| exclusively| instead)*"
            rf"(?: (?:for|as) {_WHOLE_JOB})?",
            _without_remarks(clause),
        )
        command = self.names[found[1]].command() if found else ""
        self.prefer = self.prefer or command
        return bool(command)

    def _ban_other_managers(self, clause: str) -> None:
        said = f"{self.earlier} {clause}"
        if re.search(r"\b(?:package|dependenc|only|exclusively)", said) or re.search(
            rf"\balways use {NAME}", self.passage
        ):
            is_firm = not clause.startswith("prefer") and not re.search(w.NOT + r"\b", self.passage)
            self.rules += rival_commands(self.prefer) if is_firm else []

    def _named(self, text: str) -> list[Name]:
        return [self.names[mark] for mark in re.findall(NAME, text)]

    def _spelt(self, text: str) -> str:
        return re.sub(NAME, lambda mark: self.names[mark[0]].text.lower(), text)


_ANY_STEP = {"\ue7ff": Name("make check", quoted=True)}


def names_scope(heading: str) -> bool:
    """Whether a heading may confine the rules under it to a place or a time."""
    return bool(re.search(rf"\b{w.CONDITION}|/|\b(?:legacy|old|ci)\b", heading.lower()))


def _limits(lead: str) -> bool:
    return bool(re.search(w.LIMITING, re.sub(w.OPENING, "", lead).strip(": ")))


def _under_ban(item: str, lead: str) -> str:
    """An item under "Never:" or "Forbidden commands", as a sentence of its own."""
    lead = re.split(rf"{_SENTENCE_END}| [-–—] ", lead.strip(":. "))[-1]
    if re.match(rf"{w.NOT}\b", item) or re.search(r"\b(?:do'?s|always|do (?:and|&|/)|vs)\b", lead):
        return item
    verb = re.search(rf"\b{w.NOT} (?:(?:{w.BY_HAND}) )?((?!do\b)(?:{w.VERB}))\b(.*)", lead)
    rest = re.sub(r"\b(?:any of|of)\b", "", _without_remarks(verb[2])) if verb else ""
    if verb and _is_filler(rest, 4):
        return f"never {verb[1]} {item}" if re.match(NAME, item) else item
    ends_in_ban = rf"(?:.* )?(?:{w.NOT}|don'ts|not to do)(?: do)?(?: these| this| the following)?"
    if re.fullmatch(rf"{ends_in_ban}|ask first|ask before", _without_remarks(lead)):
        is_order = re.match(rf"(?:use|prefer|run|keep) {NAME}", item) and "avoid" in lead
        return item if is_order else f"never {item}"
    if re.search(rf"\b(?:{w.BANNED}|anti-?patterns?|off[- ]limits|protected files)\b", lead):
        is_file = re.search(r"\b(?:files|paths|folders|directories|limits)\b", lead)
        if re.match(NAME, item):
            return f"never {'edit' if is_file else 'run' if 'command' in lead else 'use'} {item}"
        return f"never {item}" if re.match(r"[\w-]+ing\b|force", item) else item
    return item


def _without_remarks(text: str) -> str:
    """Without reasons, and without the words that only make a rule firmer."""
    firm = rf",? ?\b(?:{w.WITHOUT_LEAVE}|{w.EVERYWHERE}|{w.BY_HAND}|please|etc\.?)(?![\w-])"
    return re.sub(w.REASON, "", re.sub(firm, "", text)).rstrip(" .,:")


def _is_filler(words: str, most: int) -> bool:
    """Whether these are a few words that only say what kind of thing is named."""
    words = re.sub(r",? (?:or|and) (?:any )?(?:other|similar)\b.*", "", words)
    return len(words.split()) <= most and not re.search(rf"{w.LINK}|{NAME}", words)


