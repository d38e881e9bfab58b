"""The plain destructive calls in code that is handed to an interpreter on the command line.

This reads calls whose arguments are written out. It does not follow the program's logic.
"""

import re
from collections.abc import Iterator

from terra_mem.guard.rulebook import Hit
from terra_mem.guard.scene import Scene
from terra_mem.guard.sql import sql_hits
from terra_mem.guard.targets import target_loss
from terra_mem.shell.carriers import REMOTE_HOME
from terra_mem.shell.invocation import Invocation, Word
from terra_mem.shell.tokens import unescaped

_CODE_OPTIONS = {
    "python": ("-c",),
    **dict.fromkeys(("node", "nodejs", "bun", "tsx"), ("-e", "--eval", "-p", "--print")),
    "ruby": ("-e",),
    "perl": ("-e", "-E"),
    "php": ("-r",),
}
_CONSOLES = {
    "deno": ("eval",),
    "rails": ("runner", "r", "console", "c"),
    **dict.fromkeys(("manage.py", "django-admin", "django", "flask"), ("shell", "shell_plus")),
    "artisan": ("tinker",),
}
_LITERAL = (
    r"'{3}.*?(?:'{3}|\Z)|'(?:[^'\\\n]|\\.)*+'?|`[^`]*+`?"
    r'|"{3}.*?(?:"{3}|\Z)|"(?:[^"\\\n]|\\.)*+"?'
)
_ARGUMENTS = r"((?:[^()\n;]|\((?:[^()]|\([^()]{0,200}+\)){0,200}+\)){0,400}+)"
_TREES = "rmtree|remove_tree|rm_rf|rm_r|remove_dir|remove_entry(?:_secure)?|removeSync|emptyDirSync"
_REMOVAL = re.compile(
    rf"\b({_TREES}|rmSync|rmdirSync|unlinkSync|unlink|os\.remove|File\.delete|rm_f|Deno\.remove"
    rf"|(?:fs|promises|FileUtils)\.rm|(?<=\)\.)rm)\b[ (]{_ARGUMENTS}"
)
_PATH_METHOD = re.compile(r"\bPath(?:name\.new)?\((§\d+)\)\.(unlink|rmtree)\b")
_SHELL_CALL = re.compile(
    r"\b(?:system|popen|Popen|run|call|check_call|check_output|getoutput|exec|execSync|execFile"
    rf"|execFileSync|spawn|spawnSync|shell_exec|passthru)[ (]\s*(?=[\[§f]){_ARGUMENTS}"
)
_SQL_CALL = re.compile(
    r"\b(?:execute|executescript|exec|query|statement|sql)\(\s*(?:text\()?§(\d+)"
)
_WHOLE_STORE = {
    "redis.flush": r"\.flush(?:all|db)\(",
    "mongo.drop": r"\.drop_?database\(|\.drop_collection\(|\.delete_?many\(\{\}\)",
    "orm.delete-all": r"\.drop_all\(",
}
_WHOLE_MODEL = re.compile(
    r"\.objects\.(?:all|filter)\(\)\.delete\(|\b[A-Z]\w*(?:\.all|\.unscoped)?\.(?:delete|destroy)_all\b"
    r"|::truncate\(|::query\(\)->delete\(|\.query\.delete\(|Schema::drop|\bdrop_table\b"
)
_HOME = (
    r"(?:\w+\.)*(?:home(?:dir)?\b(?:\(\))?|env\.HOME)|require\(§\d+\)\.homedir\(\)|\$ENV\{HOME\}"
)
_HERE = r"(?:\w+\.)*(?:getcwd|cwd|pwd)\b(?:\(\))?"
_PATH_HELPERS = (
    r"\b(?:\w+\.)*(?:expanduser|expand_path|abspath|resolve|join|Path|str|environ|getenv|get|ENV)\b"
)
_MAX_CALLS = 100


class Code:
    """Source with its comments dropped and each string replaced by `§N`."""

    def __init__(self, source: str, language: str) -> None:
        self.strings: list[str] = []
        self.shell_strings: list[str] = []
        self._language = language
        comment = "//" if language in ("node", "nodejs", "bun", "tsx", "deno") else r"(?<!\$)#"
        self.text = re.sub(
            rf"{_LITERAL}|{comment}[^\n]*", self._mask, source.replace("§", ""), flags=re.DOTALL
        )

    def _mask(self, found: re.Match[str]) -> str:
        literal = found[0]
        if literal[0] in "#/":
            return ""
        quotes = 3 if literal[:3] in ("'''", '"""') else 1
        self.strings.append(unescaped(literal[quotes:-quotes]))
        if literal[0] == "`" and self._language in ("ruby", "perl", "php", "rails"):
            self.shell_strings.append(self.strings[-1])
        return f"§{len(self.strings) - 1}"

    def strings_in(self, fragment: str) -> list[str]:
        return [self.strings[int(number)] for number in re.findall(r"§(\d+)", fragment)]


def code_of(call: Invocation) -> Code | None:
    if call.program in _CODE_OPTIONS:
        sources = call.values(*_CODE_OPTIONS[call.program])
        if not sources and call.positionals()[:1] in ([], ["-"]):
            sources = [call.stdin or ""]
    elif set(_CONSOLES.get(call.program, ())) & set(call.args[:3]):
        sources = [
            *call.positionals()[1:],
            *call.values("--execute", "--command"),
            call.stdin or "",
        ]
    else:
        return None
    return Code("\n".join(sources), call.program)


def code_hits(code: Code, call: Invocation, scene: Scene) -> Iterator[Hit | None]:
    moves = re.search(r"\bchdir\b", code.text)  # then a relative path could be anywhere
    home = REMOTE_HOME if call.remote else scene.home
    removals = _REMOVAL.findall(code.text) + [m[::-1] for m in _PATH_METHOD.findall(code.text)]
    for function, arguments in removals[:_MAX_CALLS]:
        path = _path(arguments, code, home)
        if path and not (moves and not path.startswith("/")):
            recursive = bool(re.match(_TREES, function)) or "recursive" in arguments
            yield target_loss(path, call, scene, recursive=recursive)
    if not any(":memory:" in text or text.startswith("/tmp/") for text in code.strings):
        for number in _SQL_CALL.findall(code.text)[:_MAX_CALLS]:
            yield from sql_hits(code.strings[int(number)])
        for rule, pattern in _WHOLE_STORE.items():
            if found := re.search(pattern, code.text, re.IGNORECASE):
                yield Hit(rule, found[0].strip(".("))
    if call.program in _CONSOLES and (found := _WHOLE_MODEL.search(code.text)):
        yield Hit("orm.delete-all", found[0].strip(".("))


def commands_in(code: Code) -> list[str]:
    """The shell commands that the code starts."""
    import shlex

    commands = list(code.shell_strings)
    for arguments in _SHELL_CALL.findall(code.text)[:_MAX_CALLS]:
        if re.search(r"\bcwd\b", arguments):
            continue
        listed = re.match(r"[^\]]*\[[^\]]*\]|§\d+(?:\s*,\s*§\d+)+", arguments)
        words = code.strings_in(listed[0] if listed else arguments)
        commands += [shlex.join(words)] if listed else words[:1]
    return commands[:_MAX_CALLS]


def _path(arguments: str, code: Code, home: str) -> str | None:
    """The first argument, if it is made only of strings, the home and the current directory."""
    first = re.match(r"(?:[^,()]|\((?:[^()]|\([^()]*+\))*+\))*+", arguments.strip())
    expression = re.split(r" (?:or|if|unless) ", first[0] if first else "")[0].strip()
    if re.fullmatch(r"[$\w]+", expression):
        assigned = re.findall(
            rf"(?<![\w.]){re.escape(expression)} ?= ?([^;\n]{{1,200}})", code.text
        )
        expression = assigned[0] if len(assigned) == 1 else expression
    globbed = "glob" in expression
    pieces = []
    for token in re.finditer(
        rf"§\d+|{_HOME}|{_HERE}|{_PATH_HELPERS}|(?:Dir\.)?glob|[\w$]+", expression
    ):
        if token[0].startswith("§"):
            text = code.strings_in(token[0])[0]
            pieces.append(
                home
                if text == "HOME"
                else re.sub(r"^(~|\$ENV\{HOME\})(?=/|$)", lambda _: home, text)
            )
        elif re.fullmatch(_HOME, token[0]):
            pieces.append(home)
        elif re.fullmatch(_HERE, token[0]):
            pieces.append(".")
        elif not re.fullmatch(rf"{_PATH_HELPERS}|(?:Dir\.)?glob|r", token[0]):
            return None
    path = "/".join(pieces)
    return Word(path, glob=True) if globbed else path
