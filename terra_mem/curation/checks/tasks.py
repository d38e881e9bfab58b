"""The tasks that a project defines, and the shell text that a task runner would run for one."""

import os
import re
import shlex
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from functools import cache
from typing import Any, NamedTuple

from terra_mem.commands.arguments import after_global_options, tool_operands
from terra_mem.commands.invocation import Invocation, is_assignment
from terra_mem.commands.tools import find_tool
from terra_mem.curation.checks.project_files import NotACheck, ProjectFiles, items, table, texts
from terra_mem.curation.checks.recipes import JUSTFILES, MAKEFILES, Justfile, Makefile
from terra_mem.store.files import Json
from terra_mem.tables import load_table

KNOWN = "curation/checks/known.toml"
MISE_FILES = "mise.toml .mise.toml mise/config.toml .mise/config.toml .config/mise.toml"
PRE_COMMIT_FILE = ".pre-commit-config.yaml"
# Where in pyproject.toml each runner keeps its tasks.
PYTHON_TASKS = {
    "poe": ("poe", "tasks"),
    "pdm run": ("pdm", "scripts"),
    "hatch run": ("hatch", "envs", "default", "scripts"),
    "task": ("taskipy", "tasks"),
}

_ALL_PACKAGES = ("-r", "--recursive", "--workspaces", "-ws", "--filter", "-F", "--workspace")


class Script(NamedTuple):
    text: str
    folder: str


class TaskRunners:
    def __init__(self, files: ProjectFiles) -> None:
        self.files = files
        self.makefile = cache(lambda path: Makefile(files, path))
        self.justfile = cache(lambda path: Justfile(files, path))
        self._readers: dict[str, Callable[[Invocation], list[Script] | None]] = {
            **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), self._package_script),
            **dict.fromkeys(("run-s", "run-p", "npm-run-all", "npm-run-all2"), self._run_all),
            **dict.fromkeys(("make", "gmake"), self._make),
            **dict.fromkeys(("pre-commit", "prek"), self._pre_commit),
            "turbo": self._turbo,
            "concurrently": self._concurrently,
            "just": self._just,
            "mise": self._mise,
        }

    def scripts_run_by(self, call: Invocation) -> list[Script] | None:
        """None if the call is no task of the project. NotACheck if its task cannot be read."""
        if (python := self._python_task(call)) is not None:
            return python
        reader = self._readers.get(call.program)
        return reader(call) if reader else None

    def mise_tasks(self, folder: str) -> Json:
        found = (table(self.files.toml(p), "tasks") for p in self.files.find(folder, MISE_FILES))
        return {name: task for tasks in found for name, task in tasks.items()}

    def pre_commit_hooks(self) -> Iterator[Json]:
        """Those that `pre-commit run` runs."""
        config = self.files.yaml(os.path.join(self.files.root, PRE_COMMIT_FILE))
        for repository in items(config.get("repos")):
            for hook in map(table, items(table(repository).get("hooks"))):
                stages = texts(hook.get("stages") or config.get("default_stages"))
                if texts(hook.get("id")) and (not stages or {"commit", "pre-commit"} & set(stages)):
                    yield hook

    def _package_script(self, call: Invocation) -> list[Script] | None:
        tool = find_tool(call.program)
        options = tuple(o for o in tool.options if o != "-w" or call.program == "npm")
        words = after_global_options(call.args, options)
        is_explicit = words[:1] in (("run",), ("run-script",))
        if is_explicit:
            words = after_global_options(words[1:], options)
        if not words or not (is_explicit or words[0] in tool.scripts or words[0] not in tool.own):
            return None
        own = call.before(words) if call.program != "npm" else call
        folder = _folder(call, own.value("-C", "--dir", "--cwd", "--prefix"))
        if (
            own.has_flag(*_ALL_PACKAGES)
            or "workspace" in own.args
            or (call.program == "npm" and own.has_flag("-w"))
        ):
            packages = self._workspace_packages(folder)
        else:
            packages = [self.files.nearest(folder, "package.json")]
        passed = words[1:]
        if call.program == "npm":  # it keeps the flags that come before `--`
            passed = passed[passed.index("--") :] if "--" in passed else ()
        found = self._scripts_named(packages, words[0], [word for word in passed if word != "--"])
        if not found and (is_explicit or not tool.launches or words[0] in tool.scripts):
            raise NotACheck
        return found or None  # `pnpm eslint` runs the tool of that name

    def _scripts_named(self, packages: list[str], name: str, passed: list[str]) -> list[Script]:
        found = []
        for path in packages:
            scripts, folder = table(self.files.json(path), "scripts"), os.path.dirname(path)
            # pnpm takes a regex between slashes. Its usual form is a prefix.
            prefix = re.fullmatch(r"/\^([\w:-]+)(?:\.\*)?/", name)
            for each in [n for n in scripts if n.startswith(prefix[1])] if prefix else [name]:
                for body in texts(scripts.get(each)):
                    around = texts(scripts.get(f"pre{each}")) + texts(scripts.get(f"post{each}"))
                    found += [Script(text, folder) for text in (_with(body, passed), *around)]
        return found

    def _workspace_packages(self, folder: str) -> list[str]:
        """All of them, since a filter can only leave some out."""
        listed = self.files.json(os.path.join(folder, "package.json")).get("workspaces")
        patterns = texts(table(listed).get("packages") or listed)
        patterns += texts(
            self.files.yaml(os.path.join(folder, "pnpm-workspace.yaml")).get("packages")
        )
        deeper = (p.replace("**", stars) for p in patterns for stars in ("*", "*/*"))
        found = self.files.find(folder, " ".join(f"{pattern}/package.json" for pattern in deeper))
        return [
            path
            for path in found
            if "/node_modules/" not in path and os.path.dirname(path) != folder
        ]

    def _turbo(self, call: Invocation) -> list[Script]:
        config = self.files.json(os.path.join(call.cwd, "turbo.json"))
        tasks = table(config, "tasks") or table(config, "pipeline")
        names = [word for word in tool_operands(call) if word != "run"]
        found = []
        for name in names:  # the list grows by what each depends on
            keys = [key for key in tasks if key.rpartition("#")[2] == name]
            needs = [need for key in keys for need in texts(table(tasks, key).get("dependsOn"))]
            names += {need.lstrip("^").rpartition("#")[2] for need in needs} - set(names)
            root = [os.path.join(call.cwd, "package.json")] if f"//#{name}" in keys else []
            passed = call.args[call.args.index("--") + 1 :] if "--" in call.args else ()
            found += self._scripts_named(root + self._workspace_packages(call.cwd), name, [*passed])
        if "watch" in names:
            raise NotACheck
        return found

    def _run_all(self, call: Invocation) -> list[Script]:
        scripts = table(self.files.json(self.files.nearest(call.cwd, "package.json")), "scripts")
        found = []
        for word in call.positionals(("--max-parallel",)):
            pattern, _, rest = word.partition(" ")
            if not (names := [name for name in scripts if fnmatchcase(name, pattern)]):
                raise NotACheck
            found += [Script(f"npm run {shlex.quote(name)} {rest}", call.cwd) for name in names]
        return found

    def _concurrently(self, call: Invocation) -> list[Script]:
        commands = call.positionals(("-n", "--names", "-c", "--prefix-colors", "-p", "-m"))
        return [Script(re.sub(r"^(?:p?npm|yarn|bun):", "run-s ", c), call.cwd) for c in commands]

    def _make(self, call: Invocation) -> list[Script]:
        folder = _folder(call, call.value("-C", "--directory"))
        path = self.files.first(folder, call.value("-f", "--file", "--makefile") or MAKEFILES)
        operands = [word for word in tool_operands(call) if not word.isdigit()]
        given = dict(word.split("=", 1) for word in operands if is_assignment(word))
        if not path or not (targets := [word for word in operands if not is_assignment(word)]):
            raise NotACheck
        makefile = self.makefile(path)
        return [Script(text, folder) for name in targets for text in makefile.scripts(name, given)]

    def _just(self, call: Invocation) -> list[Script]:
        path = self.files.nearest(call.cwd, JUSTFILES)
        if not path or not call.args or call.args[0].startswith("-"):
            raise NotACheck
        justfile, (name, *rest) = self.justfile(path), call.args
        if name in justfile.recipes and justfile.recipes[name].parameters:
            lines = justfile.scripts(name, rest)
        else:
            lines = [line for each in call.args for line in justfile.scripts(each, [])]
        return [Script(line, os.path.dirname(path)) for line in lines]

    def _mise(self, call: Invocation) -> list[Script]:
        words = [word for word in call.args if word not in ("run", "r", "--")]
        folder = call.cwd if self.mise_tasks(call.cwd) else self.files.root
        tasks = self.mise_tasks(folder)
        names = [name for name in tasks if words and fnmatchcase(name, words[0])]
        if not names or ":::" in words:
            raise NotACheck
        found = []
        for name in names:
            task = table(tasks[name]) or {"run": tasks[name]}
            place = "".join(texts(task.get("dir"))).replace(" ", "").replace("{{config_root}}", ".")
            needs = [*items(task.get("depends")), *items(task.get("depends_post"))]
            lines = [*items(task.get("run")), *items(task.get("file"))]
            if not all(isinstance(each, str) for each in (*needs, *lines)) or "confirm" in task:
                raise NotACheck
            found += [Script(f"mise run {need}", folder) for need in needs]
            place = os.path.normpath(os.path.join(folder, place))
            found += [Script(_with(line, words[1:]), place) for line in lines]
        return found

    def _python_task(self, call: Invocation) -> list[Script] | None:
        runner = call.program if call.program in PYTHON_TASKS else "".join(call.wrappers[-1:])
        if runner not in PYTHON_TASKS:
            return None
        words = call.args if runner == call.program else (call.typed, *call.args)
        path = self.files.nearest(call.cwd, "pyproject.toml")
        tasks = table(self.files.toml(path), "tool", *PYTHON_TASKS[runner])
        if not words or words[0] not in tasks:
            return None
        lines = _python_task_lines(tasks, words[0], ())
        if runner == "task":
            around = (f"{when}_{words[0]}" for when in ("pre", "post"))
            lines += [
                line
                for name in around
                if name in tasks
                for line in _python_task_lines(tasks, name, ())
            ]
        return [Script(_with(line, list(words[1:])), os.path.dirname(path)) for line in lines]

    def _pre_commit(self, call: Invocation) -> list[Script]:
        operands = call.positionals(("--color",))
        hooks = [hook for hook in self.pre_commit_hooks() if operands[1:2] in ([], [hook["id"]])]
        chooses = call.has_flag("-c", "--config", "--hook-stage", "--files")
        if operands[:1] != ["run"] or chooses or not hooks:
            raise NotACheck
        return [Script(_hook_command(hook), self.files.root) for hook in hooks]


def _folder(call: Invocation, named: str | None) -> str:
    if not (folder := call.path(named) if named else call.cwd):
        raise NotACheck
    return folder


def _with(body: str, passed: list[str]) -> str:
    return f"{body.strip()} {shlex.join(passed)}".strip()


def _python_task_lines(tasks: Json, name: str, within: tuple[str, ...]) -> list[str]:
    """A step that begins with the name of another task runs that one."""

    def lines(task: Any) -> list[str]:
        if isinstance(task, list):
            return [line for step in task for line in lines(step)]
        if isinstance(task, str):
            first, _, rest = task.strip().partition(" ")
            if first not in tasks or first in (*within, name):
                return [re.sub(r"\{args(?::([^}]*))?\}", r"\1", task)]
            return [f"{line} {rest}" for line in _python_task_lines(tasks, first, (*within, name))]
        task = table(task)
        if isinstance(task.get("cmd"), list):
            task = task | {"cmd": shlex.join(texts(task["cmd"]))}
        keys = [key for key in ("cmd", "shell", "ref", "sequence", "composite") if key in task]
        if not keys:  # a Python function, which we cannot read
            raise NotACheck
        return lines([task.get("deps", []), *(task[key] for key in keys)])

    return lines(tasks[name])


def _hook_command(hook: Json) -> str:
    known = load_table(KNOWN)["pre_commit"]
    name = str(hook["id"])
    usual = next((command for key, command in known.items() if fnmatchcase(name, key)), name)
    if hook.get("language") in ("pygrep", "fail"):
        return "grep"
    return _with("".join(texts(hook.get("entry"))) or usual, texts(hook.get("args")))
