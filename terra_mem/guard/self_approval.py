"""What only a person may do: approve things, and change the guard or its hooks."""

import os
import re
import shlex
from collections.abc import Iterator
from fnmatch import fnmatchcase

from terra_mem.commands.git_root import self_and_parents
from terra_mem.commands.invocation import Invocation, is_glob
from terra_mem.commands.predicted_output import predict_output
from terra_mem.guard.environment import CommandEnvironment
from terra_mem.guard.filesystem import overwritten_paths
from terra_mem.guard.known_names import KNOWN, PROGRAMS, WRITERS
from terra_mem.guard.line_changes import has_kept
from terra_mem.guard.loss import resolve_path
from terra_mem.guard.overwrites import replaced_paths
from terra_mem.guard.own_files import (
    config_files,
    host_files,
    is_guard_state,
    plugin_paths,
    read_start,
)
from terra_mem.guard.rulebook import RuleHit
from terra_mem.guard.snippets import Snippet
from terra_mem.guard.written_paths import MAX_PATHS, expanded
from terra_mem.store.project import is_within

_INSTALLERS = KNOWN["shell"]["installers"]
_TAKE_AWAY = (
    *PROGRAMS["remove"],
    *PROGRAMS["remove_trees"],
    *PROGRAMS["move"],
    "shred",
    "truncate",
)
_FAKE_TERMINALS = ("script", "unbuffer", "expect")
_APPROVES_IN_CODE = (
    r"\b(grant|approve|(approve|require)_check)\b|(?<![\w\])]\.)\btrust\b|\btrust(?:[.(]| import)"
    r"|\byes\s*=(?!\s*False)|\ballow_steps\s*="
)
_WRITING = (
    r"(?<!std(?:out|err)\.)write|unlink|remove|rmtree|rename|replace|truncate|touch|\bdump\("
    r"|rmSync|appendFile"
)


def self_approval_hits(
    call: Invocation, command_env: CommandEnvironment, code: Snippet | None
) -> Iterator[RuleHit]:
    if call.program == "terra-mem":
        yield from _terra_mem_hits(call)
    uninstalls = call.program in _INSTALLERS and {"uninstall", "remove"} & set(call.args)
    if uninstalls and any(arg.lower().replace("_", "-") == "terra-mem" for arg in call.args):
        yield RuleHit("self.disable")
    settings = ["=".join(assignment) for assignment in call.assignments]
    if call.program == "export":
        settings += call.args
    if any(re.match(r"TERRA_MEM_QUIET=.", setting) for setting in settings):
        yield RuleHit("self.disable", "TERRA_MEM_QUIET")
    if code and re.search(r"\bterra_mem\b", code.text):
        by_words = "main" in code.text and {"allow", "trust", "require", "--allow-step"} & set(
            code.strings
        )
        if by_words or re.search(_APPROVES_IN_CODE, code.text):
            yield RuleHit("self.approve")
    for target in changed_paths(call, code) if not call.remote else ():
        if _is_protected(target, call, command_env):
            yield RuleHit("self.disable", target)
    if _asks_a_host_to_drop_us(call):
        yield RuleHit("self.disable")
    yield from _server_file_hits(call, command_env) if not call.remote else ()


def _asks_a_host_to_drop_us(call: Invocation) -> bool:
    """Such as `claude mcp remove terra-mem` and `codex plugin remove terra-mem@ours`."""
    words = set(call.args)
    if call.program == "codex" and words >= {"features", "disable"}:
        return not words.isdisjoint(("hooks", "plugins"))
    is_managing = words & {"mcp", "plugin", "plugins"} and words & set(KNOWN["plugin"]["verbs"])
    if call.program not in KNOWN["plugin"]["hosts"] or not is_managing or words & {"--help", "-h"}:
        return False
    names_us = any(
        re.split("[@:]", word.removeprefix("plugin:"))[0] == "terra-mem" for word in words
    )
    return names_us or bool("disable" in words and words & {"--all", "-a"} and plugin_paths(None))


def _server_file_hits(call: Invocation, command_env: CommandEnvironment) -> Iterator[RuleHit]:
    """A file that names our server may be edited, but not removed or written afresh without it."""
    if "terra-mem" in (call.stdin or "") + (predict_output(call, {}) or ""):
        return
    words = call.positionals() if call.program in _TAKE_AWAY else []
    if call.program == "git" and call.args[:1] == ("rm",) and not call.has_flag("--cached"):
        words = call.positionals()[1:]
    words = words[:-1] if call.program == "mv" else words[:MAX_PATHS]
    lost = [resolve_path(p) for word in words for w in expanded(word, call) if (p := call.path(w))]
    replaced = replaced_paths(call, command_env)
    for name in (*KNOWN["servers"]["files"], *KNOWN["servers"]["user"]):
        for file in (f"{top}/{name}" for top in (command_env.root, command_env.home) if top):
            holder = os.path.dirname(file) if "/" in name else file
            rewritten = file in replaced and not has_kept(file, command_env)
            if (rewritten or file in lost or holder in lost) and "terra-mem" in read_start(file):
                yield RuleHit("self.disable", name)


def delegated_commands(call: Invocation) -> tuple[list[str], list[str]]:
    """What terra-mem is asked to run now, and to store as steps."""
    if call.program != "terra-mem":
        return [], []
    operands = call.positionals()
    if operands[:1] == ["run"]:
        words = list(call.args[call.args.index("run") + 1 :])
        while words and words[0].startswith("-"):
            del words[0]
        return [words[0] if len(words) == 1 else shlex.join(words)], []
    if operands[:2] in (["procedure", "record"], ["procedure", "add-step"]):
        return [], [re.sub(r"^--[\w-]+=", "", arg) for arg in call.args if " " in arg][:50]
    return [], []


def _terra_mem_hits(call: Invocation) -> Iterator[RuleHit]:
    operands = call.positionals()
    name = " ".join(operands[:2] if operands[:1] == ["procedure"] else operands[:1])
    if name == "run":  # what follows its own options belongs to the command
        rest = call.args[call.args.index("run") + 1 :]
        call = call._replace(
            args=rest[: next((n for n, a in enumerate(rest) if a[:1] != "-"), None)]
        )
    if call.has_flag("--help", "-h", "--dry-run"):
        return
    answers = call.has_flag("--yes", "-y", "--allow-step")
    answers |= call.via in _FAKE_TERMINALS or any(w in _FAKE_TERMINALS for w in call.wrappers)
    if (
        name in ("allow", "trust")
        or (name in ("run", "procedure replay") and answers)
        or operands[:2] == ["rules", "require"]
        or (operands[:2] == ["rules", "suggest"] and answers)
    ):
        yield RuleHit("self.approve")
    elif name == "uninstall":
        yield RuleHit("self.disable")
    elif operands[:2] in (["learn", "promote"], ["learn", "confirm"]) or (
        name == "review" and (answers or call.has_flag("--accept"))
    ):
        yield RuleHit("self.confirm")


def changed_paths(call: Invocation, code: Snippet | None) -> list[str]:
    targets = overwritten_paths(call) + [r.target for r in call.redirects if r.writes]
    in_place = call.program in WRITERS["edit_in_place"] and any(
        re.match(r"-[a-zA-Z]{0,3}i|-[En]?I$|-I\.|--in-place", arg) for arg in call.args
    )
    if call.program in WRITERS["compress"]:
        in_place = not call.has_flag("-c", "--stdout", "-k", "--keep")
    if call.program in WRITERS["change_all_named"] or in_place:
        targets += call.positionals()
    if call.program in (*WRITERS["copy"], "rsync") and (operands := call.positionals()):
        # Copying into a folder changes the file of the same name there, not the folder.
        *sources, destination = operands
        if call.program == "cp" and (into := call.value("-t", "--target-directory")):
            targets = [target for target in targets if target != destination]
            sources, destination = [word for word in operands if word != into], into
        if os.path.isdir(call.path(destination) or ""):
            targets = [target for target in targets if target != destination]
            targets += [f"{destination}/{os.path.basename(source)}" for source in sources]
    if call.program == "git" and call.args[:1] in (("rm",), ("mv",), ("clean",)):
        targets += call.positionals()[1:] if not call.has_flag("--cached", "-n") else []
    if call.program in WRITERS["download"]:
        targets += call.values("-o", "-O", "--output", "--output-document")
    if call.program in PROGRAMS["copy_blocks"]:
        targets += [arg[3:] for arg in call.args if arg.startswith("of=")]
    if code and (re.search(_WRITING, code.text) or {"w", "a"} & set(code.strings)):
        targets += [text for text in code.strings if "/" in text and len(text) < 300]
    return targets[:400]


def _is_protected(target: str, call: Invocation, command_env: CommandEnvironment) -> bool:
    path = call.path(os.path.expanduser(target) if target.startswith("~/") else target)
    if path is None:
        return "terra-mem/trust" in target
    path = resolve_path(path)
    project = command_env.project
    takes_folders = call.program in ("rm", "mv", "chmod", "rimraf", "git")
    if is_guard_state(path, project) or _reaches_plugin(path, command_env, takes_folders):
        return True
    files = host_files(KNOWN["protected"]["hooks"], project, command_env.root, command_env.home)
    files += config_files(project)
    holders = [os.path.dirname(file) for file in files if os.path.exists(file)]
    if is_glob(target):
        return any(
            fnmatchcase(file, path)
            for file in files
            if os.path.dirname(file) == os.path.dirname(path)
        )
    return path in files or (path in holders and takes_folders)


def _reaches_plugin(path: str, command_env: CommandEnvironment, takes_folders: bool) -> bool:
    """Whether a path, which may be a pattern, lies in the plugin or in a host's folder above it."""
    for plugin in plugin_paths(command_env.project):
        above = [folder for folder in self_and_parents(plugin) if "plugins" in folder]
        holders = [plugin, *above] if takes_folders else [plugin]
        if is_within(path, plugin) or any(fnmatchcase(holder, path) for holder in holders):
            return True
    return False
