"""Distil a ticket or post-mortem with no model, by its headings and by telltale phrases."""

import re
from collections.abc import Iterator

from terra_mem.commands.errors.diagnose import find_signatures
from terra_mem.curation.distilling.documents import Document
from terra_mem.curation.distilling.lessons import Lesson
from terra_mem.curation.distilling.pasted_terminal import find_failure_and_fix
from terra_mem.curation.distilling.transients import is_transient
from terra_mem.rules.classifier import find_corrections
from terra_mem.store.files import Json
from terra_mem.store.journal import truncate_middle
from terra_mem.text.failure_reports import find_reported_failure

SECTION_CHARS = 1200
MAX_RULES = 5

_CUES = {
    "cause": r"root cause|caused by|the cause (?:was|is)|turned out"
    r"|was due to|happened because|culprit",
    "fix": r"(?:fixed|resolved|solved) (?:it |this )?(?:by|with)|the (?:fix|solution) (?:was|is)"
    r"|(?:fixed|resolved|solved|cured) (?:it|this|the \w+)|went away (?:after|when|once)"
    r"|\brestored (?:the )?service|\b(?:errors|failures|crashes|timeouts) (?:stopped|went away)"
    r"|\b(?:then|after (?:that|which),?) (?:it|the \w+) (?:worked|passed|succeeded)"
    r"|\b(?:worked|passed|succeeded) (?:after|once)\b",
    "decision": r"\bwe (?:have )?(?:decided|agreed|chose)\b|\bit was (?:decided|agreed)\b",
}  # fmt: skip
_NOT_A_FACT = r"(?i)\b(?:if|when|but|not|too|slow\w*|wrong|instead|twice|out of|it|this)\b|\?"
_FAILURE_ROLES = {"cause", "fix", "stopgap"}
_FACT_PHRASE = (
    r"(?:[\w`./-]+ ){1,5}(?:runs|listens|lives|is (?:hosted|served|stored|reachable))"
    r" (?:\S+ ){0,3}(?:on|in|at|under|behind) "
)
_DEAD_END = (
    r"(?i)(?:did ?n.t|did not|does ?n.t|does not|failed to) (?:help|work|fix|resolve|change)"
    r"|(?:no|without) (?:effect|luck|difference|change)|red herring|dead end|ruled out|\btried\b"
)
_UNSOLVED = (
    r"(?i)\W*(?:none|n/?a|tbd|todo|unknown|pending|unresolved|open|not (?:yet|found|known|fixed)"
    r"|no (?:known |permanent )?(?:fix|solution|resolution)|still |under investigation|won.?t fix"
    r"|can(?:not|.t) reproduce|duplicate|\?|$)"
)
_STILL_OPEN = r"(?i)open|new|in progress|investigating|unresolved|to ?do|reopened|triage"
_OVERRULING = r"(?i)^(?:no|nope|stop|wrong|don.?t|do not|never|actually)\b|overrul|correction"
_RULE_PHRASE = (
    r"(?i)\b(?:always|never|must|should(?: not)?|from now on|going forward)\b|^(?:do not|don.t)\b"
)
_CHORE = r"(?i)\[[ x]\]|\b(?:owner|due|assignee|eta)\b|@\w|should have|\bby \d{4}-"
_SPEAKER = r"[*_@]{0,3}[^\W\d][\w .@()/:-]{0,50}?[*_]{0,2}:[*_]{0,2} +(?=\S)"
_SEVERITIES = {
    "critical": r"critical|blocker|highest|(?:sev|s)\W?[01]|p0",
    "high": r"high|major|(?:sev|s)\W?2|p1",
    "low": r"low|minor|trivial|(?:sev|s|p)\W?[45]",
}


def document_lessons(document: Document) -> list[Lesson]:
    parts = _sections_by_role(document)
    corrections = list(_correction_lessons(document))
    said = {lesson.title for lesson in corrections}
    others = [
        *_decision_lessons(document, parts),
        *_standard_lessons(document),
        *_fact_lessons(document),
    ]
    return [
        *_failure_lessons(document, parts),
        *corrections,
        *(o for o in others if o.title not in said),
    ]


def _sections_by_role(document: Document) -> dict[str, str]:
    """The sections without their dead ends, and from loose prose those that have no heading."""
    parts = {role: _without_dead_ends(text) for role, text in document.sections.items()}
    loose = [s for role in ("text", "fault", "comments") for s in _sentences(parts.get(role, ""))]
    for role, cue in _CUES.items():
        if not parts.get(role):
            cued = [_without_speaker(s) for s in loose if re.search(cue, s, re.I) and s[-1] != "?"]
            doubted = (
                r"(?i)\b(?:not|never|n.t|might|may|could|maybe|perhaps|should)\b[\w ]{0,12}(?:%s)"
            )
            parts[role] = " ".join(s for s in cued if not re.search(doubted % cue, s))
    if not parts.get("fault"):
        told = " ".join(parts.get(role, "") for role in _CUES)
        faults = [
            s
            for s in _sentences(parts.get("text", ""))
            if find_reported_failure(s) and s not in told
        ]
        shown, pasted_fix = find_failure_and_fix(_fenced_code(parts.get("text", "")))
        parts["fault"] = f"{' '.join(faults[:3])}\n\n{shown}".strip() or parts.get("impact", "")
        parts["fix"] = parts["fix"] or pasted_fix
    return {role: text for role, text in parts.items() if text.strip()}


def _failure_lessons(document: Document, parts: dict[str, str]) -> Iterator[Lesson]:
    symptom = parts.get("fault", "")
    if (
        not find_reported_failure(f"{document.title}\n{symptom}")
        and not parts.keys() & _FAILURE_ROLES
    ):
        return
    fix = parts.get("fix") or parts.get("stopgap", "")
    still_open = re.fullmatch(_STILL_OPEN, document.facts.get("status", "").strip())
    solved = not re.match(_UNSOLVED, fix) and not still_open
    shown = {
        "Fault": symptom,
        "Cause": parts.get("cause"),
        "Fix" if solved else "Fix, not yet confirmed": parts.get("fix"),
        "Workaround": parts.get("stopgap"),
        "Validation": parts.get("check"),
        "Rollback": parts.get("rollback"),
    }
    body = "\n\n".join(
        f"## {heading}\n\n{_shorten_section(text)}"
        for heading, text in shown.items()
        if text and not (re.match(_UNSOLVED, text) and len(text) < 40)
    )
    told = _sentences(symptom) or [c for c in _code_in(symptom) if find_reported_failure(c)]
    title = document.title or next(iter(told or _sentences(parts.get("cause", fix))), "")
    fields = _failure_fields(document, symptom, fix if solved else "")
    kind = "error_resolution" if solved else "failure_scenario"
    yield Lesson(kind, title.rstrip("."), body, fields)


def _failure_fields(document: Document, symptom: str, fix: str) -> Json:
    """What lets a hook recognise the error, and offer its fix."""
    quoted = [text for text in _code_in(symptom) if find_signatures(text)]
    commands = [c for c in _code_in(fix) if re.match(r"[a-z./][\w./-]* [^=]", c)]
    sure = len(commands) == 1 and not is_transient(commands[0])
    stated = document.facts.get("severity", "").lower()
    severity = next((name for name, form in _SEVERITIES.items() if re.match(form, stated)), "")
    return {"error": "".join(quoted[:1]), "fix": commands[0] if sure else "", "severity": severity}


def _correction_lessons(document: Document) -> Iterator[Lesson]:
    """Somebody in the thread says no, and lays down a rule."""
    thread = "\n".join(document.sections.get(role, "") for role in ("comments", "text", "fault"))
    for remark in _paragraphs(thread)[:300]:
        words = _without_speaker(remark)
        if re.search(_OVERRULING, words) or re.search(r"(?i)overrul|correction", remark):
            rules = find_corrections(words)
            if not rules and words != remark and _is_rule(words):
                rules = find_corrections(words, assume_rule=True)
            for rule in rules:
                fields = {"subtype": rule.subtype, "avoid": list(rule.avoid), "prefer": rule.prefer}
                yield Lesson("human_correction", rule.text, "", fields)


def _standard_lessons(document: Document) -> list[Lesson]:
    """Lessons that state how things are to be done, as opposed to tasks that somebody was given."""
    items = _paragraphs(document.sections.get("lessons", ""))
    rules = [item for item in items if _is_rule(item) and not re.search(_CHORE, item)]
    learned = f"Learned from: {document.title}" if document.title else ""
    return [_lesson_from_text("preference", rule, learned, {}) for rule in rules[:MAX_RULES]]


def _fact_lessons(document: Document) -> list[Lesson]:
    """Where something runs or lives, said in the present tense."""
    said = _sentences("\n\n".join(document.sections.get(role, "") for role in ("text", "fault")))
    steady = [
        s
        for s in said
        if re.match(_FACT_PHRASE, s) and len(s) < 150 and not re.search(_NOT_A_FACT, s)
    ]
    facts = [s for s in steady if not find_reported_failure(s) and not is_transient(s)]
    return [Lesson("environment_fact", fact.rstrip("."), "", {}) for fact in facts[:MAX_RULES]]


def _decision_lessons(document: Document, parts: dict[str, str]) -> Iterator[Lesson]:
    if not re.match(_UNSOLVED, decided := parts.get("decision", "")):
        about = f"Decided in: {document.title}" if document.title else ""
        yield _lesson_from_text(
            "reference_doc", _shorten_section(decided), about, {"subtype": "decision"}
        )


def _lesson_from_text(kind: str, text: str, context: str, fields: Json) -> Lesson:
    """The first sentence is the title."""
    first, *rest = _sentences(text) or [text]
    body = "\n\n".join(filter(None, (text if rest or len(first) > 150 else "", context)))
    return Lesson(kind, first.rstrip("."), body, fields)


def _is_rule(text: str) -> bool:
    return bool(re.search(_RULE_PHRASE, text)) and 3 < len(text.split()) < 80 and text[-1] != "?"


def _without_dead_ends(text: str) -> str:
    kept = []
    for line in text.split("\n"):
        sentences = re.split(r"(?<=[.!?]) +(?=[A-Z])", line)
        living = [sentence for sentence in sentences if not re.search(_DEAD_END, sentence)]
        kept += [" ".join(living)] if living else []
    return "\n".join(kept).strip("\n")


def _paragraphs(text: str) -> list[str]:
    """Each bullet, remark or paragraph as one line. Code is left out."""
    prose = "".join(text.split("```")[::2])
    pieces = re.split(rf"\n\s*\n|(?:^|\n)[ \t]*(?:[-*•>]|\d+[.)]) +|\n(?={_SPEAKER})", prose)
    return [" ".join(piece.split()) for piece in pieces if piece.strip()]


def _sentences(text: str) -> list[str]:
    return [s for item in _paragraphs(text) for s in re.split(r"(?<=[.!?]) +(?=[A-Z`])", item)]


def _without_speaker(remark: str) -> str:
    """Without the name and the time before it."""
    return re.sub(rf"^(?:\[?[\d:T -]{{5,20}}\]? *)?{_SPEAKER}", "", remark).strip('"“”')


def _code_in(text: str) -> list[str]:
    fenced = filter(str.strip, _fenced_code(text).split("\n"))
    inline = re.findall(r"`([^`\n]+)`", "".join(text.split("```")[::2]))
    return [code.strip().removeprefix("$ ") for code in (*fenced, *inline)]


def _fenced_code(text: str) -> str:
    return "".join(piece.partition("\n")[2] for piece in text.split("```")[1::2])


def _shorten_section(text: str) -> str:
    return truncate_middle(text.strip("\n"), SECTION_CHARS)
