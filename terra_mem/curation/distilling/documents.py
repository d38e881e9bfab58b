"""Read a ticket or post-mortem as people write them: a title, some labelled lines, and sections."""

import re
from collections import defaultdict
from typing import NamedTuple

from terra_mem.text.words import one_line, strip_controls

# The first that fits wins, so "root cause analysis" is a cause and "fix verification" a check.
_ROLES = {
    "ignored": r"time ?line|chronolog|reproduc|attach|appendix|reference|went well|got lucky|tried"
    r"|attempt|dead end|didn.t work|did not work|ruled out|investigat|proposed|possible|expected",
    "check": r"verif|validat|how to (?:check|test)|confirmation",
    "rollback": r"roll ?back|back ?out|undo",
    "cause": r"cause|why it|diagnosis|went wrong|^rca$|^trigger",
    "fix": r"^(?:the |permanent |final )?fix|resolution|solution|remediation"
    r"|how (?:we|it was) (?:fix|resolv)",
    "stopgap": r"work ?around|mitigation|recovery",
    "lessons": r"lesson|learn|take ?away|prevent|action|follow.?up|next step"
    r"|polic|^rules?$|recommend",
    "decision": r"decision|decided|outcome|conclusion|agreed",
    "comments": r"comment|discussion|^notes?$|conversation|thread|activity",
    "fault": r"summary|symptom|problem|description|happened|^issue$|^errors?$|actual|overview"
    r"|^incident$|observed|^context$|background|^details$",
    "impact": r"impact|detection",
}  # fmt: skip
_FACTS = {
    "title": r"title|subject",
    "ticket": r"(?:ticket|issue|incident|case)?[ _]?(?:id|key|number)|ticket",
    "labels": r"labels?|tags?|components?|keywords|category",
    "status": r"status|state",
    "severity": r"severity|priority",
    "other": r"date|created|updated|reporter|assignee|authors?|owner|from|to|type"
    r"|reported by|duration",
}  # fmt: skip
_TICKET = r"(?<![\w/.=-])[A-Z][A-Z\d]{1,9}-\d{1,8}(?:-\d{1,6})?(?![\w-]|\.\d)"
_NOT_TICKETS = (
    r"(?:UTF|SHA|ISO|RFC|AES|RSA|GPT|TLS|HTTP|PEP|MD|SEV|[PS]\d|ES|X|AMD|ARM|BSD|GPL|CC|COVID)-"
)
_BRACKETED = r"(?<![\w`])\[([A-Za-z][\w -]{0,30})\](?!\()"
_LABELS_IN_TITLE = r"(?i)[(\[]?\b(?:labels?|tags): ([^)\]]{0,300})[)\]]?$"
_PASTED = r"(?m)^\$ .*(?:\n(?!#{1,6} ).+)*"
_HEADING = r"(?:#{1,6}|h[1-6]\.)\s+(.*)"
_LABELLED = (
    r"(?:[-*] |\| ?)?[*_]{0,2}([A-Za-z][\w '’()/-]{0,40}?)[*_]{0,2} ?(?::[*_]{0,2}|\|)(?:\s+(.*))?"
)
_DOCUMENT_KIND = (
    r"(?i)^(?:post[- ]?mortem|incident(?: report| review)?|ticket|jira|bug|rca|issue|re)\b"
    r"\s*(?=[:—–-]|$)"
)


class Document(NamedTuple):
    title: str
    ticket: str
    tags: list[str]
    facts: dict[str, str]  # status and severity
    sections: dict[str, str]  # by role; what is under no known heading is "text"


def find_ticket_ids(text: str) -> list[str]:
    found = re.findall(_TICKET, text)
    return list(dict.fromkeys(name for name in found if not re.match(_NOT_TICKETS, name)))


def read_document(text: str) -> Document:
    reader = _DocumentReader()
    lines = _with_fences(strip_controls(text).strip()).split("\n")
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        reader.read(line.rstrip(), underlined=bool(re.fullmatch(r"[=-]{3,}\s*", following)))
    facts = reader.facts
    sections = {role: "\n".join(said).strip("\n") for role, said in reader.sections.items()}
    title, named = facts.get("title", ""), facts.get("ticket", "")
    if inline := re.search(_LABELS_IN_TITLE, title):
        title, facts["labels"] = title[: inline.start()], f"{facts.get('labels', '')},{inline[1]}"
    own = find_ticket_ids(f"{named} {title}") or re.findall(
        r"#\d+|^\d+$", f"{named} {title}".strip()
    )
    tickets = [*own[:1], *find_ticket_ids(text)]
    bracketed = [label for label in re.findall(_BRACKETED, title) if label not in tickets]
    labels = (
        label.strip(" []'\"`#")
        for label in re.split(r"[,;]|\s(?=#)", ",".join([facts.get("labels", ""), *bracketed]))
    )
    tags = [*tickets[:5], *("-".join(label.lower().split())[:40] for label in labels if label)]
    return Document(
        _plain_title(title, tickets), "".join(own[:1]), list(dict.fromkeys(tags)), facts, sections
    )


def _with_fences(text: str) -> str:
    """A terminal session that was pasted bare runs from a `$` prompt to an empty line."""
    pieces = text.split("```")
    pieces[::2] = [re.sub(_PASTED, r"```\n\g<0>\n```", prose) for prose in pieces[::2]]
    return "```".join(pieces)


class _DocumentReader:
    def __init__(self) -> None:
        self.facts: dict[str, str] = {}
        self.sections: dict[str, list[str]] = defaultdict(list)
        self._role = self._heading = "text"
        self._fenced = False
        self._listing = ""  # a fact whose values follow as a list

    def read(self, line: str, *, underlined: bool) -> None:
        bare = line.strip()
        if bare.startswith("```") or self._fenced:
            self._fenced ^= bare.startswith("```")
            self.sections[self._role].append(line)
        elif self._listing and re.match(r"[-*] [^:]*$", bare):
            self.facts[self._listing] += f", {bare[2:]}"
        elif not bare:
            self.sections[self._role].append("")
        elif not re.fullmatch(r"[-=|: *_]+", bare):
            self._listing = ""
            self._text(line, underlined)

    def _text(self, line: str, underlined: bool) -> None:
        bare = line.strip()
        heading, labelled = re.fullmatch(_HEADING, bare), re.fullmatch(_LABELLED, bare)
        if labelled and self._labelled(labelled[1].lower(), (labelled[2] or "").rstrip(" |")):
            return
        words = (heading[1] if heading else bare).strip("*_: ")
        short = len(words.split()) <= 4 and not re.search(r"[.,!]|^[-*\d]", words)
        role = _role_of(words.lower()) if heading or underlined or short else ""
        if "title" not in self.facts and not (role and short) and not self._has_text():
            opening, *more = [words] if heading else re.split(r"[.!](?: (?=[A-Z])|$)", words)
            self.facts["title"] = opening
            self.sections["text"] += [line] if more else []  # the note opens with prose
        elif role or heading:
            below = heading and bare.startswith("###") and self._heading != "text"
            self._role = self._heading = role or (self._heading if below else "text")
        else:
            self.sections[self._role].append(line)

    def _labelled(self, label: str, value: str) -> bool:
        fact = next((name for name, form in _FACTS.items() if re.fullmatch(form, label)), "")
        if label in ("summary", "incident", "issue") and "title" not in self.facts and value:
            fact = "ticket" if re.fullmatch(_TICKET, value) else "title"
        if fact and (self._role == "text" or fact in ("labels", "status")):
            if fact == "ticket" and (rest := re.sub(rf"^(?:{_TICKET}|#?\d+)\W*", "", value)):
                self.facts.setdefault("title", rest)
            joined = f"{self.facts.get(fact, '')}, {value}" if fact == "labels" else value
            self.facts[fact] = joined.strip("'\"")
            self._listing = fact if fact == "labels" and not value else ""
            return True
        role = _role_of(label) if len(label.split()) <= 4 else ""
        inside = self._role in ("ignored", "comments") and self._heading == self._role
        if not role or (role == "fault" and label.startswith("error")) or (inside and value):
            return False
        self._role = role
        self.sections[role].append(value)
        return True

    def _has_text(self) -> bool:
        return any(line.strip() for lines in self.sections.values() for line in lines)


def _role_of(label: str) -> str:
    return next((role for role, form in _ROLES.items() if re.search(form, label)), "")


def _plain_title(title: str, tickets: list[str]) -> str:
    title = one_line(title, 400)
    for ticket in tickets:
        title = re.sub(
            rf"\s*(?:\((?:ticket|issue|see) |[\[(])?{re.escape(ticket)}\b[\])]?", "", title
        )
    title = re.sub(_BRACKETED, "", title)
    title = re.sub(r"[(\[]?\d{4}-\d\d-\d\d[)\]]?$", "", title.strip(" :—–-"))
    return re.sub(_DOCUMENT_KIND, "", title).strip(" :—–-,")
