"""The thesaurus files: one markdown file a concept."""

import os
import re

from terra_mem.errors import BadFile, Refused
from terra_mem.store.files import read_text, redacted, write_text
from terra_mem.store.project import Project
from terra_mem.store.stamps import stamps_in
from terra_mem.text.markdown import conflict_line, first_heading, prose_lines
from terra_mem.text.thesaurus import Concept, normalise_term

_DIRECTIVE = r"\s*(?:[-*+]\s+)?(synonyms?|related)\s*(:+)(.*)"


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
    text = read_text(path)
    if conflict := conflict_line(text):
        raise BadFile(path, conflict, "unresolved merge conflict markers")
    terms: dict[str, list[str]] = {"s": [], "r": []}
    for number, line in prose_lines(text):
        if directive := re.match(_DIRECTIVE, line, re.IGNORECASE):
            word = directive[1].lower()
            if len(directive[2]) > 1:
                terms[word[0]] += _terms(directive[3])
            elif word != "related":  # "Related:" is also plain prose
                raise BadFile(path, number, "write `synonyms::` with two colons")
    name = first_heading(text).strip("`* ") or os.path.splitext(os.path.basename(path))[0]
    synonyms = [term for term in dict.fromkeys(terms["s"]) if term != normalise_term(name)]
    return Concept(name, synonyms, list(dict.fromkeys(terms["r"])), origin, os.path.basename(path))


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
        terms = dict.fromkeys(_terms(",".join(redacted(given))))  # before they lose their case
        if new := [term for term in terms if term not in have]:
            lines.append(f"{directive}:: {', '.join(new)}\n")
    if lines:
        write_text(path, old.rstrip("\n") + "\n\n" + "".join(lines))
    elif not known:
        write_text(path, old)
    return read_concept(path, "team")


def _terms(text: str) -> list[str]:
    terms = (normalise_term(term).strip("`\"'“”‘’[] ") for term in re.split("[,;，、]", text))
    return [term for term in terms if term]
