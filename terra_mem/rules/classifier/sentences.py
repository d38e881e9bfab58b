"""Cut a prompt into the sentences that the person is saying, as opposed to showing."""

import re
from typing import NamedTuple

from terra_mem.rules.classifier.vocabulary import any_of
from terra_mem.rules.tool_words import TOOLS, WORDLIKE_TOOLS

MAX_PROMPT_CHARS = 20_000
MAX_SENTENCE_CHARS = 400
_MAX_SENTENCES = 16
_LONG_PROMPT_WORDS = 130

_NOT_PROSE = (
    r"\s*(?:[>$#|+@{}<⏺●⎿│❯✗✓]|//|/\*|--(?![a-z])|(?:- )?\[[ x]\] |\[[\w:. -]+\] "
    r"|\d{4}-\d\d|\d+:\d\d|at \S+ \(|E {2})"
    r"|\s*(?:\S+ )?(?:(?:ERR(?:OR)?|WARN(?:ING)?|INFO|FAIL(?:ED)?|DEBUG)\b|(?:TODO|FIXME)[:(])"
    r"|\s*(?i:\w*(?:error|warning|exception)(?:\[\w+\])?|hint|help|fatal|nit"
    r"|suggestion):|\s*\S+\.\w+:\d+|\s*\d+:\d+ | {4}|\t|.*[{};]\s*$|.*\S {3,}\S"
)
_ITEM = r"\s*(?:[-*•]|\d{1,2}[.)])\s+"
# What follows one of these is somebody else's text, or text to be written.
_INTRODUCES_TEXT = (
    r"(?i)(?<!\bi )(?<!\bwe )(?<!\bi've )(?<!\bi just )(?<!\bi already )"
    r"\b(?:says?|said|wrote|writes|reads?|commented|suggest(?:s|ed)|claims?|prints?|told me|replied"
    r"|complains|comments?|feedback|review|translate|rephrase|reword|proofread|summari[sz]e|output"
    r"|error|warning|message|text|copy|prompt|ticket|issue|spec|requirements?|criteria|findings?"
    r"|following|this|these|got|from \w+)\b(?: [\w#']+){0,3} ?:(?:\s|$)"
)
_ABOUT_A_RULE = (
    r"(?i)remember|rules?\b|in mind|note|future|now on|forward|again|\bfor\b|^\W*commit|decided"
    r"|somewhere|\.md\b|memory|prefer|beyond|lesson"
)
SENTENCE_END = r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\betc\.)(?<! \.)\s+"
_FILLER = any_of(
    """please pretty_please ok okay no(?=_(?:dont|never|always|use|we)\\b) yes yeah yep also and but
    so oh hey hmm ugh well you_know_what just actually then btw again seriously honestly look$
    dude man sorry"""
)
_SPELLINGS = (
    (r"\b(we|you|they)'re\b", r"\1 are"),
    (r"\b(i|we|you)'ve\b|\b(i|we|you)ve\b", r"\1\2 have"),
    (r"\b(i|we|you)'d\b|\b(i)d(?= (?:like|rather|prefer))", r"\1\2 would"),
    (r"\b(i|we|you|it)'ll\b", r"\1 will"),
    (r"\b(do|does|did|is|are|should|must) not\b", r"\1nt"),
    (r"['*\"]|(?<!\w)_|_(?!\w)", ""),
    (r"\bcannot\b", "cant"),
    (r"\b(?:pls|plz)\b", "please"),
    (r"\bu\b", "you"),
    (r"\b(?:ur)\b", "your"),
    (r"\balw(?:asy|yas|ys)\b|\ballways\b", "always"),
)


class Sentence(NamedTuple):
    text: str  # as typed
    clauses: tuple[str, ...]  # in one spelling, without filler, code or quotations


class ParsedPrompt(NamedTuple):
    sentences: list[Sentence]
    words: int
    is_document: bool  # so long or so structured that it was probably pasted or generated


def parse_prompt(text: str) -> ParsedPrompt:
    text = text.translate(str.maketrans("‘’“”", "''\"\"")).strip()
    if len(text) > MAX_PROMPT_CHARS or re.match(r"[/!]\w|#+ .*\n|---\n|(?i:you are an? )", text):
        return ParsedPrompt([], 0, True)
    text = re.sub(r"(?s)(```|~~~|\"\"\").*?(?:\1|\Z)", "\n", text)
    lines = [line for line in text.split("\n") if line.strip()]
    words = len(text.split())
    marked = sum(bool(re.match(r"#+ |\*\*|\|", line) or re.match(_ITEM, line)) for line in lines)
    is_document = words > _LONG_PROMPT_WORDS or len(lines) > 8 or marked > 4
    if is_document:  # a person's own remark comes before or after what they paste
        ends = dict.fromkeys((lines[0], lines[-1]))
        lines = [line for line in ends if not re.match(_ITEM, line)]
    said = _own_sentences(
        [line for line in lines if not re.match(_NOT_PROSE, line[:MAX_SENTENCE_CHARS])]
    )
    said = [sentence for sentence in said if 0 < len(sentence) <= MAX_SENTENCE_CHARS]
    sentences = [Sentence(sentence, split_clauses(sentence)) for sentence in said[:_MAX_SENTENCES]]
    return ParsedPrompt(
        [sentence for sentence in sentences if sentence.clauses], words, is_document
    )


def _own_sentences(lines: list[str]) -> list[str]:
    said: list[str] = []
    for line in lines:
        line = re.sub(f"^{_ITEM}", "", line.strip())
        # A full stop inside a quotation or code does not end the sentence around it.
        line = re.sub(r'"[^"]{1,400}"|`[^`]{1,400}`', lambda m: m[0].replace(" ", "\0"), line)
        for part in re.split(SENTENCE_END, line):
            lead = re.search(_INTRODUCES_TEXT, part[:MAX_SENTENCE_CHARS])
            if lead and not re.search(_ABOUT_A_RULE, part[: lead.end()]):
                return [*said, part[: lead.end()].replace("\0", " ").strip()]
            said.append(part.replace("\0", " ").strip())
    return said


def split_clauses(sentence: str) -> tuple[str, ...]:
    text = re.sub(r"`([^`]*)`", _code_placeholder, sentence.lower())
    text = re.sub(r"\"(?:[^\" ]+ ){2}[^\"]*\"|(?<!\w)'(?:[^' ]+ ){2}.*?'(?!\w)", "quotation", text)
    text = re.sub(r"\"(?:always|never)\b[^\"]*\"", "quotation", text)
    for spelling, plain in _SPELLINGS:
        text = re.sub(spelling, plain, text)
    breaks = (
        r"[,;:]\s+|\s[-–]+\s|\s*[—()]\s*|\.{2,}\s*|\s(?=(?:but|so|because|since|cause) )"
        r"|\s(?=and (?:please|from now|going forward|in "
        r"(?:the )?future|remember|dont ever|next time))"
    )
    parts = (" ".join(part.split()).strip(".!?: ") for part in re.split(breaks, text))
    return tuple(filter(None, (re.sub(rf"^(?:{_FILLER}(?: |$))+", "", part) for part in parts)))


def _code_placeholder(span: re.Match[str]) -> str:
    """Code is one word: its program if it is a command."""
    first = "".join(span[1].split()[:1])
    if first in TOOLS:
        return first
    is_command = first in WORDLIKE_TOOLS or re.match(r"\./|[a-z][\w-]* [a-z-]", span[1])
    return "somecommand" if is_command else "somecode"
