"""Small helpers on text that every layer needs."""

import re

_CONTROLS = dict.fromkeys(
    [*range(9), *range(11, 32), *range(127, 160), *range(0x202A, 0x202F), *range(0x2066, 0x206A)]
)
_MAX_LOOKUP_CHARS = 20_000
_SHORTEST_WITH_END = 100
_SEPARATORS = str.maketrans(dict.fromkeys("/\\|&;()<>{}[]'\"`=,$*?!#", " "))


def command_words(text: str) -> list[str]:
    """The words by which a command is looked up, before it is worth parsing."""
    return text.lower().translate(_SEPARATORS).split()


def lookup_words(command: str) -> set[str]:
    """A command's words, and also `-p` for `-op` and `yaml` for `yaml.loader`."""
    words = set(command_words(command[:_MAX_LOOKUP_CHARS]))
    for word in [w for w in words if w[0] == "-" or "." in w or "@" in w]:
        if word[0] == "-" and len(word) <= 8 and word[1:].isalnum():
            words.update(f"-{letter}" for letter in word[1:])
        elif word[0] == "-" and word[2:3] in ("-", "+"):  # `--- FAIL`, `-v-1d`
            words.add("---" if word[1] == "-" else word[:2])
        words.update((word.partition(".")[0], word.partition("@")[0]))
    return words


def strip_controls(text: str) -> str:
    """Text that cannot move a cursor, recolour a terminal or reverse its reading order."""
    if text.isprintable():
        return text
    if "\x1b" in text:
        text = re.sub(
            r"\x1b(?:\[[0-?]{0,40}[ -/]?[@-~]|\][^\a\x1b]{0,2000}(?:\a|\x1b\\))", "", text
        )
    return text.translate(_CONTROLS)


def one_line(text: str, limit: int = 200) -> str:
    line = " ".join(strip_controls(text[: limit * 20]).split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def excerpt(text: str, limit: int) -> str:
    """On one line, with its middle left out if it is too long: a text ends with what is next."""
    line = " ".join(strip_controls(text).split())
    if len(line) <= limit:
        return line
    if limit < _SHORTEST_WITH_END:
        return one_line(line, limit)
    head, tail = line[: limit // 2], line[-(limit // 2 - 3) :]
    return f"{head.rpartition(' ')[0] or head} … {tail.partition(' ')[2] or tail}"


def pluralise(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def code_block(text: str, language: str = "") -> str:
    """A markdown code block that no backticks in the text can end."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def markdown_sections(sections: dict[str, str]) -> str:
    """Markdown with a heading for each text that is not empty."""
    return "\n\n".join(f"## {heading}\n\n{text}" for heading, text in sections.items() if text)


def use_pattern(name: str) -> str:
    """What finds a plain lower-case name where it is called, declared or imported."""
    return rf"\b{name}(!?\(|\.\w+\()|^\s*(export |import |from )?{name} \w|from .{name}\b"
