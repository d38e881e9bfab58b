"""Triggers: short commands that stand for every command that would meet a cause again."""

import re
import shlex
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache

from terra_mem.commands.arguments import (
    DASHES,
    flag_spelling,
    old_subcommand_words,
    subcommand_words,
)
from terra_mem.commands.errors.cause import (
    MISUSE_KINDS,
    signature_family,
    signature_kind,
    signature_subject,
)
from terra_mem.commands.errors.messages import ErrorMessage
from terra_mem.commands.errors.pattern_table import all_patterns
from terra_mem.commands.errors.signatures import message_family, message_subject
from terra_mem.commands.invocation import Invocation, is_glob, is_option, is_unknown, source_text
from terra_mem.commands.layers import (
    env_wrappers,
    innermost_tool,
    interpreter_name,
    layers,
    wrapper_layers,
)
from terra_mem.commands.parse import parse
from terra_mem.commands.purpose import is_read_only, is_shell_glue
from terra_mem.commands.tools import find_tool
from terra_mem.text.words import command_words

IMPORT = "import"  # `python import yaml`: Python, with code on the command line that names yaml
ANY_PROGRAM = "*"
_TAKING_A_GLOB = ("-name", "-iname", "-path", "--include", "--exclude", "--glob")
_CODE_OPTIONS = ("-c", "-e", "-m", "--eval")


def triggers_for(
    kind: str, subject: str, call: Invocation, calls: Sequence[Invocation], named: Sequence[str]
) -> tuple[str, ...]:
    """The triggers of a cause. `named` holds the operands that the error singles out."""
    if call.remote and kind == "program" and call.typed == subject:
        place = call.remote.split()[-1]
        ways = (c for c in calls if not c.remote and place in c.args)
        return tuple(_shell_join(*subcommand_words(way), place, subject) for way in ways)[:1]
    if not _can_be_foreseen(call):
        return ()
    if kind in MISUSE_KINDS and (misused := _misuse_triggers(kind, subject, call)) is not None:
        return misused
    # `sh ship.sh`, where ship.sh spoke
    call = next((c for c in calls if innermost_tool(c) == call), call)
    launch = _launch(kind, call)
    if kind == "program" and call.typed == subject:
        return (launch,)
    if kind == "program" and call.program in ("source", "."):
        return (_shell_join(*call.words),)
    whole = f"{launch} {_shell_join(*_identifying_args(kind, subject, call, named))}".strip()
    # Code fed to an interpreter is different each time, so `python -` foretells nothing.
    again = () if interpreter_name(call.program) and call.args in ((), ("-",)) else (whole,)
    if kind == "program" and re.fullmatch(r"[\w.+-]+", subject):
        return (*again, *_with_or_without_run(call, subject), subject)
    if kind == "script":
        return (*again, *_with_or_without_run(call, subject))
    if kind != "module" or subject.endswith(".__main__") or subject.startswith((".", "/")):
        return again
    if interpreter_name(call.program):
        inline = references_module(call, calls, subject) and "-m" not in call.args
        return (*(() if inline else again), f"{launch} {IMPORT} {_shell_join(subject)}")
    if call.program == "pytest" or call.program.endswith(".py"):
        return (whole, " ".join([*env_wrappers(call), "python", IMPORT, _shell_join(subject)]))
    return again


def reach_triggers(reach: str, call: Invocation) -> tuple[str, ...]:
    """For a cause that every use of the "program", or of its "subcommand", meets."""
    if not _can_be_foreseen(call):
        return ()
    rest = _identifying_args("", "", call, ()) if reach == "subcommand" else []
    return (f"{_launch('setup', call)} {_shell_join(*rest)}".strip(),)


def flag_triggers(kind: str, flags: Sequence[str], call: Invocation) -> tuple[str, ...]:
    """One for each of the flags that bring a cause on."""
    if not _can_be_foreseen(call):
        return ()
    head = _shell_join(*subcommand_words(call))
    if kind not in MISUSE_KINDS:
        [head] = reach_triggers("subcommand", call)
    return tuple(f"{head} {_shell_join(*flag_spelling(call, flag))}" for flag in flags)


def shell_triggers(glob: str, call: Invocation, line: str) -> tuple[str, ...]:
    """For a line that the shell refused. `glob` is the word that matched no file, if one did."""
    if glob and not is_stray_glob(glob, call):
        return ()
    if call.program and (shape := _glob_shape(glob, call)):
        return (f"{_shell_join(*subcommand_words(call))} {shape}",)
    # `app/[id]/page.tsx` fails for any program. The folder is the word to look it up by.
    if call.program and (folder := re.match(r"[./]*([\w-]+)/\S*\[", glob)):
        return (f"{ANY_PROGRAM} *{folder[1]}/*[[]*",)
    # With one word to go by, every such command would have to be parsed.
    return (source_text(call) or line.strip(),) if len(command_words(line)) > 1 else ()


def is_stray_glob(word: str, call: Invocation) -> bool:
    """Whether it was never meant for the shell, and so fails every time: `app/[id]/page.tsx`."""
    return "*" not in word or bool(_glob_shape(word, call))


def is_verbatim_trigger(trigger: str, signature: str) -> bool:
    """Whether it stands only for its own text, since other quoting is all that the fix is."""
    return signature_kind(signature) == "shell" and not trigger.endswith("*")


def match_trigger(trigger: str, kind: str, calls: Sequence[Invocation]) -> Invocation | None:
    """The command among `calls` that a trigger stands for."""
    parts = parse(trigger).invocations
    found = None
    for wanted in [p for p in parts if not is_shell_glue(p) and not p.via] or parts[-1:]:
        found = next((call for call in calls if _matches_trigger(wanted, kind, call, calls)), None)
        if found is None:
            break
    return found


def is_guessed_trigger(trigger: str, signature: str) -> bool:
    """Whether it only names a command that once failed, and not the thing that was wrong."""
    kind, subject = (
        signature_kind(signature),
        signature_subject(signature).removesuffix(".__main__"),
    )
    calls = parse(trigger).invocations
    if kind == "shell" or not calls or signature_family(signature) in _certain_families():
        return False
    if kind == "usage":  # with an option as its subject, the trigger holds the refused value
        return not (is_option(subject) and calls[-1].value(subject))
    if kind == "flag" and any(map(is_option, calls[-1].args[-1:])):
        return False
    inner = innermost_tool(calls[-1])
    if "-".join(subcommand_words(inner)) == subject:
        return False  # `cargo clippy` runs cargo-clippy
    if kind == "permission" and "/" in calls[-1].typed and not calls[-1].args:
        return False  # a script that may not be run
    if kind == "permission" and calls[-1].words == ("sudo",):
        return False
    if kind in ("setup", "permission"):
        return len(inner.args) < len(subcommand_words(inner))
    return not any(
        w in (subject, DASHES) or w.endswith((f"/{subject}", f"={subject}"))
        for w in calls[-1].words
    )


@cache
def _certain_families() -> set[str]:
    rows = (
        ErrorMessage(p, p.keyword, "", (0, 0))
        for p in all_patterns()
        if p.affects or (p.flags and p.name)
    )
    return {message_family(message, message_subject(message)) for message in rows}


def _can_be_foreseen(call: Invocation) -> bool:
    return bool(call.program) and not is_unknown(call.program) and not call.remote


def _launch(kind: str, call: Invocation) -> str:
    return " ".join(
        [*_relevant_assignments(kind, call), *env_wrappers(call), _shell_join(call.typed)]
    )


def _matches_trigger(
    wanted: Invocation, kind: str, call: Invocation, calls: Sequence[Invocation]
) -> bool:
    if wanted.program == ANY_PROGRAM:
        return not call.remote and _has_args(wanted, call, kind)
    if kind == "flag" and _is_same_tool(wanted, call):
        flag = wanted.args[-1]
        return flag_spelling(call, flag) == flag_spelling(wanted, flag)
    for layer, given in _readings(call):
        if not _is_same_program(wanted, layer, kind) or not _is_same_launch(wanted, layer, kind):
            continue
        if kind == "module" and wanted.args[:1] == (IMPORT,):
            return references_module(layer, calls, wanted.args[-1])
        words = subcommand_words(wanted)
        if given[1 : len(words)] == words[1:] and _has_args(wanted, layer, kind):
            return True
    return False


def _readings(call: Invocation) -> Iterator[tuple[Invocation, tuple[str, ...]]]:
    """Each layer with its subcommand, and then as a trigger stored by 0.2.0 may name it."""
    chain = layers(call)
    for layer in (*reversed(chain[len(call.wrappers) :]), *wrapper_layers(call)):
        yield layer, subcommand_words(layer)
    for layer in chain:
        if (old := old_subcommand_words(layer))[:2] != subcommand_words(layer)[:2] or layer is call:
            yield layer, old


def _is_same_tool(wanted: Invocation, call: Invocation) -> bool:
    """`pnpm vitest`, `pnpm run vitest` and `npx vitest` take the same flags."""

    def tool(one: Invocation) -> str:
        words = subcommand_words(one)
        return words[-1] if len(words) > 1 and _omits_run(one.program, words[-1]) else one.program

    # Two package managers' own subcommands share only their names.
    related = wanted.program == call.program or tool(call) in (wanted.program, call.program)
    launched = (tool(wanted), tool(call)) != (wanted.program, call.program)
    return launched and related and tool(wanted) == tool(call) and bool(wanted.args)


def _is_same_program(wanted: Invocation, call: Invocation, kind: str) -> bool:
    if wanted.args and {wanted.program, call.program} == {"source", "."}:
        return True
    if kind != "program" and {wanted.program, call.program} == {"python", "python3"}:
        return True
    return wanted.program == call.program


def _is_same_launch(wanted: Invocation, call: Invocation, kind: str) -> bool:
    if kind in MISUSE_KINDS:  # a trigger names a wrapper only if that is what refused
        return not call.remote and set(env_wrappers(wanted)) <= set(call.wrappers)
    if kind in ("", "error"):  # a person's trigger, or an error that no pattern explains
        return set(env_wrappers(wanted)) <= set(env_wrappers(call))

    def launch(one: Invocation) -> tuple[object, ...]:
        folder = one.typed.rpartition("/")[0] if kind in ("program", "module", "script") else ""
        names = {setting.partition("=")[0] for setting in _relevant_assignments(kind, one)}
        return one.remote, env_wrappers(one), folder.removeprefix("./"), names

    return launch(wanted) == launch(call)


def _has_args(wanted: Invocation, call: Invocation, kind: str) -> bool:
    if kind == "usage" and ("" in wanted.args) != ("" in call.args):  # `sed -i ''`
        return False
    rest = iter(call.args)
    for word in wanted.args:
        if is_glob(word):
            unquoted = [arg for arg in call.args if is_glob(arg) or kind != "shell"]
            present = any(arg == word or fnmatchcase(arg, word) for arg in unquoted)
        elif is_option(word):
            present = word == "--" or flag_spelling(call, word) == flag_spelling(wanted, word)
        else:
            present = any(_is_same_operand(word, arg) for arg in rest)
        if not present:
            return False
    return True


def _is_same_operand(word: str, arg: str) -> bool:
    word, arg = word.removeprefix("./").rstrip("/"), arg.removeprefix("./")
    return arg == word or arg.startswith(word + "/") or word in arg.split(",")


def references_module(call: Invocation, calls: Sequence[Invocation], module: str) -> bool:
    """In `-m`, `-c`, a heredoc, or a script that the same line writes."""
    if call.value("-m") == module:
        return True
    written = (
        other.stdin
        for other in calls
        if any(r.writes and r.target in call.args for r in other.redirects)
    )
    name = re.escape(module)
    naming = (
        rf"\b(?:import|from) (?:[\w.]+(?: as \w+)?, ?){{0,9}}{name}(?![\w-])"
        rf"|(?<!= )(?<!=)(?<!modules\[)['\"]{name}['\"/]"
    )
    codes = (*call.values(*_CODE_OPTIONS), call.stdin, *written)
    return any(code and re.search(naming, code) for code in codes)


def _relevant_assignments(kind: str, call: Invocation) -> list[str]:
    """The variables set for this command that could bear on this kind of failure."""
    bearing = {"program": "PATH", "module": r"\w*PATH", "script": ""}.get(kind, r".+")
    return [
        f"{n}={_shell_join(value)}" for n, value in call.assignments if re.fullmatch(bearing, n)
    ]


def _misuse_triggers(kind: str, subject: str, call: Invocation) -> tuple[str, ...] | None:
    """None when the wrong word is not on this command line, but in a script that it runs."""
    words = subcommand_words(call)
    if kind == "usage" and is_option(subject) and (value := call.value(subject)):
        return _value_triggers(words, subject, value)
    joined = (arg.partition("=") for arg in call.args if is_option(arg))
    if option := next((name for name, _, given in joined if given == subject), ""):
        return _value_triggers(words, option, subject)
    if kind == "usage":
        flags = [arg.partition("=")[0] for arg in call.args if is_option(arg) or not arg]
        return (_shell_join(*words, *flags[:3]),) if flags else ()
    if kind == "subcommand" and subject == call.typed:  # to the wrapper, which is put before it
        return (_shell_join(subject),)
    if wrong := flag_spelling(call, subject):
        return (_shell_join(*words[: words.index(subject) if subject in words else None], *wrong),)
    return () if is_read_only(call) else None


def _value_triggers(words: Sequence[str], option: str, value: str) -> tuple[str, ...]:
    apart = _shell_join(*words, option, value)
    return (apart, _shell_join(*words, f"{option}={value}")) if option[1] == "-" else (apart,)


def _with_or_without_run(call: Invocation, script: str) -> tuple[str, ...]:
    if not _omits_run(call.program, script) or subcommand_words(call)[-1] != script:
        return ()
    return (
        _shell_join(call.program, *(() if "run" in subcommand_words(call) else ("run",)), script),
    )


def _omits_run(program: str, script: str) -> bool:
    """`pnpm lint` is `pnpm run lint`, but `bun test` is not `bun run test`."""
    tool = find_tool(program)
    return script in tool.scripts or (tool.launches_scripts and script not in tool.own)


def _identifying_args(kind: str, subject: str, call: Invocation, named: Sequence[str]) -> list[str]:
    inner = innermost_tool(call)
    script = call.before(inner.args).args
    words = [*script[-2 if "-m" in script else -1 :], *subcommand_words(inner)[1:]]
    if kind in ("script", "setup") and subject in call.args and subject not in words:
        return [*words, subject]
    if kind == "network" and not words:
        addresses = (re.match(r"\w+://[^/?]+", arg) for arg in call.args)
        return [address[0] for address in addresses if address][:1]
    if interpreter_name(call.program) and not words:
        return list(call.args[:2])  # inline code stands only for itself
    if len(named) == 1 and named[0] not in words:
        return [*words, *named]
    return words


def _glob_shape(word: str, call: Invocation) -> str:
    """The arguments, as a pattern, of commands that slip in the same way."""
    if is_option(word) and "=" in word:
        return f"{_shell_join(word.partition('=')[0])}=*"
    if word.endswith("]") and "*" not in word and "/[" not in word:  # `.[dev]`, `test_tax[eu]`
        return "*[[]*"
    if option := next((o for o in _TAKING_A_GLOB if word in call.values(o)), ""):
        return f"{option} *"
    return "*[?]*=*" if re.search(r"\?\w+=", word) else ""


def _shell_join(*words: str) -> str:
    return shlex.join(words)
