"""Commands that a project's files name, any of which may be a check."""

import os
import re
import shlex
from collections.abc import Iterator
from typing import Any, NamedTuple

from terra_mem.commands.checkers import checker_row
from terra_mem.curation.checks.inspection import is_for_another_purpose, kind_in_name
from terra_mem.curation.checks.project_files import ProjectFiles, items, table, texts
from terra_mem.curation.checks.recipes import JUSTFILES, MAKEFILES
from terra_mem.curation.checks.tasks import (
    KNOWN,
    MISE_FILES,
    PRE_COMMIT_FILE,
    PYTHON_TASKS,
    TaskRunners,
)
from terra_mem.procedures.actions import parse_actions
from terra_mem.reading.package_managers import LOCK_FILES
from terra_mem.store.git import git
from terra_mem.store.project import is_within
from terra_mem.tables import load_table

CI_FILES = ".github/workflows/*.y*ml .gitlab-ci.yml .circleci/config.yml azure-pipelines.yml"
MAX_FOLDERS = 8

_PROJECT_FILES = "package.json pyproject.toml go.mod Cargo.toml"
_NO_PART = (
    r"\..*|docs?|examples?|samples?|tests?|e2e|fixtures|vendor|node_modules|third.party|tools"
)
_NODE_LAUNCHERS = {"npm": "npx", "pnpm": "pnpm exec", "yarn": "yarn", "bun": "bunx"}
_FOR_THE_CI_PAGE = r" --[\w-]*(?:format|reporter)[= ]git(?:hub|lab)[\w-]*"
_CI_COMMAND_KEYS = ("run", "script", "command", "bash")


class Candidate(NamedTuple):
    command: str
    folder: str
    source: str  # a file, from the project's root
    name: str = ""  # of the task


def project_folders(files: ProjectFiles) -> list[str]:
    """The root, and the folders just below it that are projects of their own, such as `web`."""
    marks = files.find(files.root, " ".join(f"*/{name}" for name in _PROJECT_FILES.split()))
    names = sorted({files.name(os.path.dirname(path)) for path in marks})
    ignored = git(files.root, "check-ignore", "-z", "--stdin", stdin="\0".join(names)).stdout
    kept = [n for n in names if n not in ignored.split("\0") and not re.fullmatch(_NO_PART, n)]
    return [files.root, *(os.path.join(files.root, name) for name in kept[:MAX_FOLDERS])]


def defined_tasks(runners: TaskRunners, folder: str) -> list[Candidate]:
    """Those whose names speak of a check come first, so that they stand for their aliases."""
    files = runners.files
    found = [
        Candidate(f"{runner} {shlex.quote(name)}", folder, files.name(path), name)
        for runner, path, names in _task_lists(runners, folder)
        for name in names
        if re.fullmatch(r"[^\W_][\w:./-]*", name) and not is_for_another_purpose(name)
    ]
    return sorted(found, key=lambda task: (not kind_in_name(task.name), len(task.name)))


def pre_commit_runs(runners: TaskRunners) -> list[Candidate]:
    """All the hooks at once, and then each by itself."""
    root = runners.files.root
    start = _through_python(runners.files, root, "pre-commit run", only_if_listed=True)
    names = list(dict.fromkeys(str(hook["id"]) for hook in runners.pre_commit_hooks()))
    each = [
        Candidate(f"{start} {shlex.quote(name)} --all-files", root, PRE_COMMIT_FILE, name)
        for name in names
    ]
    whole = Candidate(f"{start} --all-files", root, PRE_COMMIT_FILE, "pre-commit")
    return [whole, *each] if each else []


def ci_commands(files: ProjectFiles) -> Iterator[Candidate]:
    for path in files.find(files.root, CI_FILES):
        for script, named in _ci_scripts(files.yaml(path), "", set()):
            folder = os.path.normpath(os.path.join(files.root, named))
            if not is_within(folder, files.root):
                continue
            # A workflow's own expressions are no shell, and have no value here.
            plain = re.sub(r"\$\{\{.*?\}\}|<<.*?>>", "$UNKNOWN", script)
            for action in parse_actions(plain, folder, files.root):
                place = os.path.normpath(os.path.join(files.root, action.cwd))
                if "$" in action.text or not (action.portable and action.in_project):
                    continue
                if os.path.isdir(place) and not is_for_another_purpose(action.text):
                    row = checker_row(action.call.program) or {}
                    command = re.sub(_FOR_THE_CI_PAGE, "", action.text)
                    if (
                        row
                        and action.call.typed == action.call.program
                        and not action.call.wrappers
                    ):
                        command = _through_python(files, place, command, only_if_listed=True)
                    yield Candidate(command, place, files.name(path))


def usual_checks(files: ProjectFiles, folder: str) -> Iterator[Candidate]:
    """The usual way to run each tool that the project has set up."""
    packages = {"python": _python_packages(files, folder), "node": _node_packages(files, folder)}
    manifests = {"python": "pyproject.toml", "node": "package.json"}
    for row in load_table(KNOWN)["usual"]:
        launcher, command = row.get("launcher", ""), row["command"]
        path = files.first(folder, row.get("files", ""))
        if not path and row.get("packages") in packages.get(launcher, ()):
            path = os.path.join(folder, manifests[launcher])
        if not path or ("needs" in row and not files.first(folder, row["needs"])):
            continue
        if not re.search(row.get("setting", ""), files.text(path)):
            continue
        if launcher == "node":
            command = _checking_twin(files, folder, command)
            command = f"{_NODE_LAUNCHERS[_node_manager(files, folder)]} {command}"
        elif launcher:
            command = _through_python(files, folder, command)
        yield Candidate(command, folder, files.name(path))


def _checking_twin(files: ProjectFiles, folder: str, usual: str) -> str:
    """A script that rewrites files knows which ones: `prettier --write src` gives `--check src`."""
    program, _, rest = usual.partition(" ")
    scripts = table(files.json(os.path.join(folder, "package.json")), "scripts")
    for body in texts(list(scripts.values())) if rest.startswith("--check") else ():
        if re.fullmatch(rf"{program} [^&|;]*", body):
            twin, count = re.subn(r"(?<= )(?:--write|-w)\b", "--check", body)
            if count:
                return twin
    return usual


def _task_lists(runners: TaskRunners, folder: str) -> Iterator[tuple[str, str, list[str]]]:
    files = runners.files
    if path := files.first(folder, "package.json"):
        scripts = table(files.json(path), "scripts")
        around = {
            f"{when}{name}" for when in ("pre", "post") for name in (*scripts, "pack", "version")
        }
        yield f"{_node_manager(files, folder)} run", path, [n for n in scripts if n not in around]
    if path := files.first(folder, MAKEFILES):
        yield "make", path, list(runners.makefile(path).recipes)
    if path := files.first(folder, JUSTFILES):
        yield "just", path, list(runners.justfile(path).recipes)
    if path := files.first(folder, MISE_FILES):
        yield "mise run", path, list(runners.mise_tasks(folder))
    if path := files.first(folder, "pyproject.toml"):
        for runner, keys in PYTHON_TASKS.items():
            start = runner if " " in runner else _through_python(files, folder, runner)
            yield start, path, list(table(files.toml(path), "tool", *keys))


def _ci_scripts(node: Any, folder: str, seen: set[int]) -> Iterator[tuple[str, str]]:
    """Each script of a workflow, with its folder. `seen` keeps aliases from multiplying them."""
    if not isinstance(node, dict | list) or id(node) in seen:
        return
    seen.add(id(node))
    step = table(node)
    for holder in (table(step, "defaults", "run"), step):
        folder = "".join(texts(holder.get("working-directory"))) or folder
    for key in _CI_COMMAND_KEYS:
        if script := "\n".join(texts(step.get(key))):
            yield script, folder
    inner = [child for key, child in step.items() if key not in ("with", "env")]
    for child in inner if step else items(node):
        yield from _ci_scripts(child, folder, seen)


def _node_manager(files: ProjectFiles, folder: str) -> str:
    for place in (folder, files.root):
        named = str(files.json(os.path.join(place, "package.json")).get("packageManager"))
        locks = [m for name, m in LOCK_FILES.items() if files.first(place, name)]
        locks += ["pnpm"] if files.first(place, "pnpm-workspace.yaml") else []
        for manager in (named.partition("@")[0], *locks):
            if manager in _NODE_LAUNCHERS:
                return manager
    return "npm"


def _node_packages(files: ProjectFiles, folder: str) -> set[str]:
    manifest = files.json(os.path.join(folder, "package.json"))
    return {*table(manifest, "dependencies"), *table(manifest, "devDependencies")}


def _python_packages(files: ProjectFiles, folder: str) -> set[str]:
    project = files.toml(os.path.join(folder, "pyproject.toml"))
    return {*table(project, "tool"), *_python_dependencies(project)}


def _python_dependencies(project: dict[str, Any]) -> set[str]:
    poetry = table(project, "tool", "poetry")
    groups = [
        table(project, "project").get("dependencies"),
        table(project, "tool", "uv").get("dev-dependencies"),
        *table(project, "project", "optional-dependencies").values(),
        *table(project, "dependency-groups").values(),
        *table(project, "tool", "pdm", "dev-dependencies").values(),
        list(table(poetry, "dev-dependencies")),
        *(list(table(group, "dependencies")) for group in table(poetry, "group").values()),
    ]
    return {re.split(r"[^\w.-]", text.lower())[0] for group in groups for text in texts(group)}


def _through_python(
    files: ProjectFiles, folder: str, command: str, *, only_if_listed: bool = False
) -> str:
    """A hook has no environment activated, so the command has to find the project's own."""
    project = files.toml(os.path.join(folder, "pyproject.toml"))
    if only_if_listed and command.split()[0] not in _python_dependencies(project):
        return command
    locks = [m for name, m in LOCK_FILES.items() if files.nearest(folder, name)]
    managers = [
        m for m in (*locks, *table(project, "tool")) if m in ("uv", "poetry", "pdm", "pipenv")
    ]
    if managers:
        return f"{managers[0]} run {command}"
    in_venv = os.path.exists(os.path.join(folder, ".venv", "bin", command.split()[0]))
    return f".venv/bin/{command}" if in_venv else command
