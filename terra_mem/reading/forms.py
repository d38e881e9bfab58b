"""Go through a passage clause by clause, and read each that has one of the plain forms.

What is read here stops an agent with nobody asked, and a wrong stop is worse than a miss. So a
sentence with a condition that a rule cannot express gives nothing.
"""

import re
from collections.abc import Iterator, Sequence

from terra_mem.reading import wording as w
from terra_mem.reading.bans import code_rules, file_rules, read_ban
from terra_mem.reading.git_bans import read_git_ban
from terra_mem.reading.names import NAME, Name, named_in
from terra_mem.reading.package_managers import rival_rules
from terra_mem.reading.plain_rule import PlainRule, RuleFields
from terra_mem.reading.required_steps import names_moment, read_required_step
from terra_mem.reading.sentences import (
    SENTENCE_END,
    prepare,
    under_label,
    under_leads,
    without_remarks,
)
from terra_mem.text.term_lists import program_of
from terra_mem.text.tool_words import TOOLS

_CLAUSE_END = (
    r": | [-–]{1,2}(?: |$)| ?— ?| → |, (?=not to be )"
    rf"|(?:,|,? (?:and|but|so)) (?=(?:you must not|do not|don'?t|never|avoid) (?!{NAME}))"
    rf"|(?<!{NAME}), (?=avoid {NAME})"
)
# Other ways to say "never".
_BANS_REWORDED = (
    (
        r"only (.+?) (?:when|if|after) (.+)|(.+?) only (?:when|if|after|on) (.+)",
        r"\1\3 unless \2\4",
    ),
    (rf"(.*{NAME}.*|.*push.*) (?:is|are) {w.BANNED}(.*)", r"\1\2"),
    (
        rf"((?:\w+ ){{0,3}}{w.NAMES}(?: \w+)?|)"
        rf"(?: (?:is|are) [\w-]+ and)? ?(?:{w.NOT_TO_EDIT})(.*)",
        r"edit \1\2",
    ),
    (r"(?:ask|check with|confirm with)(?: \w+){0,3} before (.+)", r"\1"),
    (r"under no circumstances?(?: should| may| must)?(?: you)? (.+)", r"\1"),
    (r"(?:keep (?:your )?)?hands off (.+)", r"touch \1"),
    (rf"leave ({w.NAMES}) (?:alone|untouched)(.*)", r"touch \1\2"),
)
# "Use Python, not bash" is about what to write, and "Use bun, not node" about what to run.
_LANGUAGES = ("python", "python2", "python3", "node", "go", "perl", "bash", "sh", "zsh", "fish")
_RUNTIMES = ("bun", "deno", "uv")
# Words too, but not ones that a rule about code would ban.
_RARE_WORDS = ("poetry", "prettier", "hatch", "rye", "helm", "composer", "rake")


def read_plain_rule(text: str, leads: Sequence[str] = ()) -> PlainRule:
    """What a passage bans or requires. `leads` are the headings and lead-ins above it, in order."""
    (*above, passage), names = prepare(*leads, text)
    if not (names or re.search("commit|push|amend|main|master|author", passage)):
        return PlainRule()
    if any(_limits(lead) and not names_moment(lead, names) for lead in above):
        return PlainRule()
    passage = under_leads(under_label(passage), above)
    parts = list(_read_sentences(passage, names, above))
    prefer = next((part.prefer for part in parts if part.prefer), "")
    avoid = [
        command
        for part in parts
        for command in part.avoid
        if part.is_surely_run or _is_meant_as_command(command, prefer)
    ]
    rules = [rule for part in parts for rule in part.rules]
    if not avoid and not rules:
        rules += _other_managers(passage, prefer)
    unique = tuple(rule for n, rule in enumerate(rules) if rule not in rules[:n])
    return PlainRule(() if prefer in avoid else tuple(dict.fromkeys(avoid)), prefer, unique)


def makes_exception(text: str) -> bool:
    """Whether a text may limit the rule that it states."""
    return bool(re.search(w.EXCEPTION, re.sub(w.WITHOUT_LEAVE, "", text.lower())))


def is_qualified(text: str) -> bool:
    """Whether a text ties a command to a place, a time or a purpose."""
    [said], _ = prepare(text)
    said = re.sub(rf" ?\b(?:{w.EVERYWHERE}|{w.WITHOUT_LEAVE})\b", "", said).lstrip(", ")
    tied = rf"^(?!only){w.CONDITION}|{NAME},? (?!only){w.CONDITION}(?! {w.WHOLE_JOB})"
    return makes_exception(said) or bool(re.search(tied, said))


def names_scope(heading: str) -> bool:
    """Whether a heading may confine the rules under it to a place or a time."""
    return bool(re.search(rf"\b{w.CONDITION}|/|\b(?:legacy|old|ci)\b", heading.lower()))


def _limits(lead: str) -> bool:
    return bool(re.search(w.LIMITING, re.sub(w.OPENING, "", f"{lead.strip(': ')} ").strip()))


def _read_sentences(passage: str, names: dict[str, Name], leads: list[str]) -> Iterator[PlainRule]:
    sentences = [s for s in re.split(SENTENCE_END, passage) if s]
    earlier = ""
    for number, sentence in enumerate(sentences):
        following = sentences[number + 1 : number + 2]
        if sentence.endswith("?"):
            continue
        if steps := read_required_step(sentence, names, () if number else leads):
            is_excused = following and re.match(r"(?:except|unless|but|skip|only)\b", following[0])
            yield PlainRule(rules=() if is_excused else tuple(steps))
            continue
        clauses = [re.sub(w.OPENING, "", c) for c in re.split(_CLAUSE_END, sentence) if c]
        for n, clause in enumerate(map(_as_never, clauses)):
            is_label = sentence.startswith(f"{clause}:") and len(clause.split()) < 5
            if (re.match(w.CONDITION, clause) and not re.match("only use", clause)) or (
                is_label and _limits(clause)
            ):
                return  # the condition may reach over all that follows
            rest = clauses[n + 1 :] + following
            is_cut_off = rest and re.fullmatch(rf"{w.CONDITION}(?: \S+){{1,4}}", rest[0])
            if not (is_cut_off or any(map(makes_exception, [clause, *rest]))):
                yield _read_clause(clause, names, earlier, passage)
            earlier += f"{clause}. "


def _as_never(clause: str) -> str:
    for form, banned in _BANS_REWORDED:
        if found := re.fullmatch(form, clause):
            said = f"never {found.expand(banned)}".strip()
            if " unless " not in said or re.search(w.WITHOUT_LEAVE, said):
                return said
    return clause


def _read_clause(clause: str, names: dict[str, Name], earlier: str, passage: str) -> PlainRule:
    ban = re.fullmatch(rf"{w.NOT},? (?:(?:{w.BY_HAND}|direct|manual) )*(.+)", clause)
    if not ban:
        return _read_choice(clause, names)
    said, prefer = ban[1], ""
    offer = re.search(rf"(?<!\bor),? (?:(?:and|we|always|instead) )*({w.USE} ({NAME}).*)", said)
    if offer and names[offer[2]].command():
        if not (prefer := _preferred(offer[1], names)):
            return PlainRule()
        # With a replacement named, "into the system Python" is the reason and no condition.
        said = re.sub(r" (?:into|in) (?:the )?(?:system|global)\b.*", "", said[: offer.start()])
    if rules := read_git_ban(without_remarks(said), names, passage):
        return PlainRule(rules=rules)
    return read_ban(said, names, earlier)._replace(prefer=prefer)


def _read_choice(clause: str, names: dict[str, Name]) -> PlainRule:
    """One thing instead of another, or only the thing to use."""
    clause = re.sub(rf"^instead of (.+?),? ({w.USE} .+)", r"\2 instead of \1", clause)
    over = "|over" if re.match(rf"(?:prefer |use )?{NAME} over ", clause) else ""
    swap = re.fullmatch(
        rf"(.+?),? (?:{w.INSTEAD_OF}{over}) (?:use |run |using |with |via |in )?"
        rf"(?:plain |bare |raw |the |a global )?({w.NAMES})(.*)",
        clause,
    )
    if not swap:
        return PlainRule(prefer=_preferred(clause, names))
    wanted, unwanted = without_remarks(swap[1]), named_in(swap[2], names)
    if not re.fullmatch(rf"(?: (?:for|to) {w.WHOLE_JOB}| commands?)?", without_remarks(swap[3])):
        return PlainRule()
    if prefer := _preferred(wanted, names):
        commands = (name.command(is_run=" " in name.text) for name in unwanted)
        return PlainRule(tuple(filter(None, commands)), prefer)
    if re.fullmatch(rf"(?:use|call|\w+ (?:through|via|with)) (?:the )?{w.NAMES}(?: \w+)?", wanted):
        # A plain word, such as `test` or `find`, has too many other uses.
        distinct = [name for name in unwanted if re.search(r"[A-Z_.(@!]", name.text)]
        return PlainRule(rules=code_rules(distinct, []))
    if re.search(rf"\b(?:go|goes|belongs?|lives?) (?:in|under) {NAME}$", wanted):
        return PlainRule(rules=file_rules(set(), [n.path() for n in unwanted if n.path()]))
    return PlainRule()


def _preferred(clause: str, names: dict[str, Name]) -> str:
    found = re.fullmatch(
        rf"(?:(?:manage |install )?{w.WHOLE_JOB_WORDS}(?:is |are |managed |run |go |goes )*"
        rf"(?:with |through |via )?|(?:only )?{w.USE} (?:only )?)?"
        rf"({NAME})(?: only| exclusively| instead)*(?: (?:for|as|to) {w.WHOLE_JOB})?",
        without_remarks(clause),
    )
    return names[found[1]].command() if found else ""


def _other_managers(passage: str, prefer: str) -> list[RuleFields]:
    """To say "use pnpm for packages" is to ban the other managers."""
    is_firm = re.search(r"\b(?:package|dependenc|only|exclusively|always use)", passage)
    is_loose = re.search(r"\bprefer|\bor\b.{0,9}" + NAME, passage) or makes_exception(passage)
    return rival_rules(prefer, is_stated=True) if is_firm and not is_loose else []


def _is_meant_as_command(avoided: str, preferred: str) -> bool:
    if avoided in _LANGUAGES:
        return program_of(preferred) in _RUNTIMES or preferred.startswith(avoided)
    return bool(preferred) or " " in avoided or avoided in TOOLS or avoided in _RARE_WORDS
