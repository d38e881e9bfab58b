"""The thesaurus files: one markdown file a concept."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from terra_mem.errors import BadFile, Refused
from terra_mem.store.files import read_text, redacted, write_text
from terra_mem.store.project import Project
from terra_mem.store.stamps import stamps_in
from terra_mem.text.markdown import conflict_line, first_heading, prose_lines
from terra_mem.text.spelling import closest_name
from terra_mem.text.term_lists import is_tool, program_of, split_terms
from terra_mem.text.thesaurus import Concept, normalise_term

_BULLET = r"(?:[-*+•]|\d+[.)])\s+"
_DIRECTIVE = (
    rf"(?i)[\s>]*(?:{_BULLET}|#+ )?[*_`]*(synonyms?|related)[*_`]*\s*(:+)(?:[*_`]+(?!\S))?(.*)"
)


def read_concepts(folder: str, origin: str) -> tuple[list[Concept], list[BadFile]]:
    concepts, problems = [], []
    for name in sorted(stamps_in(folder, ".md")[0]):
        try:
            if name.lower() != "readme.md":
                concepts.append(
                    read_concept(os.path.join(folder, name), origin)._replace(file=name)
                )
        except BadFile as problem:
            problems.append(problem)
    return concepts, problems


def read_concept(path: str, origin: str) -> Concept:
    text = _without_comments(read_text(path))
    if conflict := conflict_line(text):
        raise BadFile(path, conflict, "unresolved merge conflict markers")
    terms: dict[str, list[str]] = {"s": [], "r": []}
    lines = list(prose_lines(text))
    for position, (number, line) in enumerate(lines):
        if directive := re.match(_DIRECTIVE, line):
            word = directive[1].lower()
            if len(directive[2]) > 1:
                below = (later for _, later in islice(lines, position + 1, None))
                terms[word[0]] += _terms(_with_following_lines(line, directive[3], below))
            elif word != "related":  # "Related:" is also plain prose
                raise BadFile(path, number, "write `synonyms::` with two colons")
    name = first_heading(text).strip("`* ") or os.path.splitext(os.path.basename(path))[0]
    synonyms = [term for term in dict.fromkeys(terms["s"]) if term != normalise_term(name)]
    return Concept(name, synonyms, list(dict.fromkeys(terms["r"])), origin, os.path.basename(path))


def unread_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines of a concept's file that seem to give synonyms and are not read, with the cause."""
    for number, line in prose_lines(_without_comments(text)):
        label = re.match(r"[\s#>*_+-]*(\w+)[*_]*\s*(?:::|=|$)", line)
        near = label and closest_name(label[1].lower(), ["synonyms", "aliases"], cutoff=75)
        if not re.match(_DIRECTIVE, line) and (
            near or "synonyms::" in line.replace("`synonyms", "")
        ):
            yield number, "this is not read; start a line with `synonyms::`, then the commands"


def _without_comments(text: str) -> str:
    return re.sub(r"(?s)<!--.*?(?:-->|\Z)", lambda found: "\n" * found[0].count("\n"), text)


def _with_following_lines(first: str, value: str, below: Iterable[str]) -> str:
    """A directive's value, with the bullets or wrapped lines that go on with it."""
    value, in_list, after_gap = value.strip(), False, False
    for line in below:
        item = line.strip()
        if not item:
            after_gap = True
            continue
        if "::" in item or item.startswith(("#", "---")):
            break
        is_bullet = bool(re.match(_BULLET, item))
        is_deeper = _indent(line) > _indent(first)
        is_open = not value or value.endswith((*",;，、", " and", " or"))
        are_tools = all(map(is_tool, split_terms(item)))
        if is_bullet:
            # A bullet beside a bulleted directive is the next point, and no item of its list.
            is_item = (is_open or in_list) and not re.match(_BULLET, first.lstrip())
            goes_on = is_item or is_deeper or (are_tools and not after_gap)
        elif after_gap:
            goes_on = is_open and are_tools
        else:
            goes_on = is_open or is_deeper or are_tools
        if not goes_on or (in_list and after_gap and not are_tools and not is_deeper):
            break
        # A line that was wrapped may break inside a command, or inside a bullet's remark.
        wraps = not is_bullet and (in_list or not is_tool(program_of(item).strip("`,;.")))
        wraps = (wraps and is_deeper) or value.endswith((" and", " or"))
        value += (" " if wraps else "\n") + item
        in_list, after_gap = in_list or is_bullet, False
    return value


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def add_concept(project: Project, name: str, synonyms: list[str], related: list[str]) -> Concept:
    """Create a concept, or add terms to the end of its file."""
    name = " ".join(redacted(name).split())
    stem = re.sub(r"[^\w+#.]+", "-", name.lower()).strip("-.")[:60]
    if not stem:
        raise Refused(f"{name!r} cannot name a concept; use at least one letter or digit")
    folder = project.folder("team", "kg")
    existing = {normalise_term(c.name): c for c in read_concepts(folder, "team")[0]}
    known = existing.get(normalise_term(name))
    path = os.path.join(folder, known.file if known else f"{stem}.md")
    if not known and os.path.lexists(path):
        raise Refused(f"{project.relative(path)} already holds {read_concept(path, 'team').name!r}")
    old = read_text(path) if known else f"# {name}\n"
    lines = []
    for directive, given in (("synonyms", synonyms), ("related", related)):
        have = getattr(known, directive, [])
        terms = dict.fromkeys(_terms("\n".join(redacted(given))))  # before they lose their case
        if new := [term for term in terms if term not in have]:
            lines.append(f"{directive}:: {', '.join(new)}\n")
    if lines:
        write_text(path, old.rstrip("\n") + "\n\n" + "".join(lines))
    elif not known:
        write_text(path, old)
    return read_concept(path, "team")


def _terms(text: str) -> list[str]:
    return [normalise_term(term) for term in split_terms(text)]
