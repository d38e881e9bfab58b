"""Find the commands, flags, paths and pieces of code that a sentence names."""

import re
from typing import NamedTuple

from terra_mem.commands.tools import find_tool
from terra_mem.text.term_lists import is_tool
from terra_mem.text.tool_words import SUBCOMMANDS, TOOLS
from terra_mem.text.words import use_pattern

# A name stands in a sentence as one private-use character, so no form can match inside it.
_FIRST_MARK = 0xE000
NAME = "[\ue000-\ue7ff]"

_FILE_ENDINGS = """md mdx mdc rst txt json jsonc toml yml yaml xml ini cfg conf lock lockb sum mod
    sql proto graphql prisma csv html css scss js jsx mjs cjs ts tsx py pyi rb go rs java kt swift c
    h cc cpp cs php ex exs dart vue svelte sh tf gradle plist pbxproj xcodeproj snap po nix db"""
_FILE = (
    rf"[\w*.@-]*\.(?:{'|'.join(_FILE_ENDINGS.split())})|\*[\w*.-]*\.[\w*]+|\.env[\w.*]*"
    r"|\.\w+(?:ignore|rc)|[A-Z][a-z]+file|LICENSE|node_modules"
)
_BARE_PATH = rf"(?:[\w.*@-]*/)*(?:{_FILE})|(?:[\w.*@-]*/)+\**|(?:\.?[\w-]+/){{2,}}[\w*-]+"
# After these a word such as `make` or `black` is a program.
_BEFORE_PROGRAM = r"(?:run|running|use|using|uses|prefer|not|never|instead of|than|over|or|and) $"
# In "git commits" and "git commands like `reset`", the tool only describes what is named.
_AFTER_ADJECTIVE = r"(?i) (?:commits\b|(?:commands|operations),? (?:\(|like|such as))"
_NO_SCRIPT = r"(?:not|instead|rather|for|to|and|or|before|after|without|unless|in|when|if)\b"
_EMPHASIS = r"(?<![/*])\*\*(?![/*])|(?<![\w/])(?:__?|\*)([\w' ]+?)(?:__?|\*)(?![\w/.])"
_PLACEHOLDER = r"(?: (?:<[^<>]+>|\[[^][]+\]|\.\.\.|…|path/to\S*))+$"


class Name(NamedTuple):
    text: str
    quoted: bool

    def command(self, *, is_run: bool = False) -> str:
        """This as a command. An unknown program counts only if the sentence says that it is run."""
        text = re.sub(r"^(?:\$ |[A-Z_]+=\S+ )+", "", re.sub(_PLACEHOLDER, "", self.text))
        if not re.fullmatch(r"[\w./][\w./-]*(?: [\w./:=@*,+-]+)*", text):
            return ""
        program, _, rest = text.partition(" ")
        # `git checkout --` and `git checkout <file>` are not all of `git checkout`.
        if text.endswith(" --") or re.match(r"git \w+ <", self.text):
            return ""
        if is_tool(program) and (program.islower() or not self.quoted):
            return f"{program.lower()} {rest}".strip()
        is_script = re.fullmatch(r"(?:\./|bin/).*\w|.*\.sh", program)
        is_known = rest and (find_tool(program).subcommands or re.search(r"(?:^| )--?\w", rest))
        is_plain = is_run and self.quoted and re.fullmatch(r"[a-z][a-z0-9-]+", program)
        return text if is_script or is_known or is_plain else ""

    def path(self, *, is_folder: bool = False) -> str:
        """This as a pattern of `.gitignore`, if it can be a path inside the project."""
        text = re.sub(r"<[\w-]+>|\{\w+\}", "*", re.sub(r"^\./", "/", self.text))
        if not re.fullmatch(r"[\w./*@-]*\w[\w./*@-]*", text) or re.search(r"\.\.|^@|/\d$", text):
            return ""
        if re.fullmatch(rf"\.(?:\w+\.)?(?:{'|'.join(_FILE_ENDINGS.split())})", text):
            return f"*{text}"
        if "/" in text or re.fullmatch(_FILE, text):
            return text
        return f"{text}/" if is_folder else ""

    def flag(self) -> str:
        return self.text if re.fullmatch(r"--[a-z][\w-]+", self.text) else ""

    def code_pattern(self) -> str:
        """What finds this in a line of code, and not in a longer name or a sentence."""
        text = self.text
        if not self.quoted or self.path() or self.flag():
            return ""
        if text in ("any", "as any", ": any"):
            start = r"\bas " if text == "as any" else r"(\bas |[:<|,] ?)"
            return start + r"any\s*([,;)>=\[\]|&{}]|$)"
        if tag := re.fullmatch(r"<([\w.-]+) ?/?>", text):
            return rf"<{re.escape(tag[1])}(\s|/?>|$)"
        found = re.fullmatch(r"([@.:!#]?[A-Za-z_][\w.:-]*\w!?)(\((?:\.\.\.|…)?\)?)?", text)
        if not found:
            is_statement = re.fullmatch(r"(?:export|import|from|as|except|(?://|#) ?\S+) .+", text)
            return re.escape(text).replace("\\ ", " ") if is_statement else ""
        word = ("\\b" if text[0].isalnum() else "") + re.escape(found[1]).replace("\\-", "-")
        if found[2]:
            return rf"{word}\("
        if re.fullmatch("[a-z]+", text):
            return use_pattern(text)
        return word + ("\\b" if text[-1].isalnum() else "")


def named_in(text: str, names: dict[str, Name]) -> list[Name]:
    return [names[mark] for mark in re.findall(NAME, text)]


def mark_names(text: str) -> tuple[str, dict[str, Name]]:
    """The text in lower case with a mark in place of each name, and the name for each mark."""
    names: dict[str, Name] = {}

    def mark(name: str, quoted: bool) -> str:
        key = chr(_FIRST_MARK + len(names))
        names[key] = Name(name.strip(), quoted)
        return key

    def mark_quotation(found: re.Match[str]) -> str:
        name = Name(found[2], quoted=False)
        return mark(name.text, False) if name.command() or name.path() else found[0]

    def mark_command(found: re.Match[str]) -> str:
        is_expected = re.search(_BEFORE_PROGRAM, found.string[: found.start()].lower())
        is_program = found[1].lower() in TOOLS or (is_expected and is_tool(found[1]))
        is_adjective = re.match(_AFTER_ADJECTIVE, found.string[found.end(1) :])
        return mark(found[0].lower(), False) if is_program and not is_adjective else found[0]

    text = re.sub(r"(`+)(.+?)\1", lambda found: mark(found[2], True), re.sub(NAME, "", text))
    text = re.sub(r"\[([^\[\]]+)\]\([^()]*\)", r"\1", text)
    text = re.sub(_EMPHASIS, lambda found: found[1] or "", text)
    text = re.sub(r"(?<!\w)([\"'])([^\"']+)\1(?!\w)", mark_quotation, text)
    text = re.sub(
        rf"(?<![\w/.:-])(?![A-Z]\w+\.js)(?:{_BARE_PATH})(?![\w/*-]|\.\w)",
        lambda found: mark(found[0], False),
        text,
    )
    programs = {word for word in re.findall(r"[\w+-]+", text) if is_tool(word)}
    if programs:
        after = "|".join(sorted(SUBCOMMANDS - {"i", "x"} | TOOLS))
        script = rf" run (?!{_NO_SCRIPT})[\w:-]+"
        words = rf"(?:{script}| (?:{after})(?![\w-])| --?\w[\w=-]*|(?<=add) \.(?!\S))*"
        either = "|".join(map(re.escape, programs))
        text = re.sub(rf"(?i)(?<![\w.-])({either})(?![\w-]|\.\w){words}", mark_command, text)
    text = re.sub(r"(?<![\w-])--[a-z][\w-]+", lambda found: mark(found[0], False), text)
    return text.lower().replace("such as ", "like "), names
