"""What a command is for: looking around, preparing the ground, or the work itself."""

from terra_mem.commands.invocation import Invocation
from terra_mem.commands.layers import innermost_tool, subcommand_words


def _name_set(text: str) -> frozenset[str]:
    return frozenset(name.strip() for name in text.split(","))


_SHELL_GLUE = _name_set(
    "cd, pushd, popd, echo, printf, true, false, :, sleep, wait, set, exit, test, [, [[, read, tee"
)
_SHOWING = _name_set(
    "cat, bat, head, tail, less, more, nl, tac, grep, egrep, fgrep, rg, ag, ack, sed, awk, cut, "
    "sort, uniq, tr, jq, yq, diff, strings, xxd, od, zcat, zgrep, column, man, journalctl, dmesg, "
    "history, curl, terra-mem, git log, git show, git diff, git grep, git blame, git cat-file, "
    "git reflog, git stash show, gh api, gh search, docker logs, docker compose logs, "
    "docker-compose logs, podman logs, kubectl logs, kubectl describe, go doc"
)
_LISTING = _name_set(
    "ls, ll, tree, find, fd, pwd, which, whereis, type, command, file, stat, wc, du, df, ps, "
    "pgrep, lsof, env, printenv, whoami, id, uname, date, hostname, basename, dirname, realpath, "
    "readlink, cmp, git status, git rev-parse, git rev-list, git ls-files, git ls-tree, "
    "git ls-remote, git merge-base, git describe, git shortlog, git check-ignore, git show-ref, "
    "git for-each-ref, go env, docker ps, docker images, kubectl get, mise tasks, pip freeze"
)
_LISTING_WHEN_BARE = ("git branch", "git remote", "git tag")
_READ_ONLY_VERBS = _name_set(
    "list, ls, show, view, status, info, inspect, version, help, diff, checks, which, search"
)
_SETUP_COMMANDS = _name_set(
    "export, unset, source, ., mkdir, touch, ln, chmod, chown, ulimit, createdb, ssh-add, "
    "virtualenv, venv, ensurepip, corepack, git config, git init, git submodule, go mod tidy, "
    "go mod download, go mod vendor, go mod init, go get, npm ci, npm i, pnpm i, bun i, uv venv, "
    "uv lock, poetry lock, gh auth refresh, gh auth switch, gh repo set-default, rustup target, "
    "rustup component, rustup default, rustup toolchain, xcode-select, javac"
)
_SETUP_VERBS = _name_set(
    "install, reinstall, add, sync, upgrade, update, rebuild, build, build_ext, generate, "
    "codegen, bootstrap, setup, deps, init, migrate, db:migrate, db:setup, db:create, db:prepare, "
    "trust, allow, login, activate, use, link, restore, develop, start, up"
)
_BARE_INSTALLERS = ("yarn", "bundle")
_VERB_SECOND = _name_set(
    "setup.py, colima, orb, limactl, minikube, pg_ctl, maturin, corepack, fnm, sdk, rbenv, "
    "micromamba, mamba, pipenv, volta, doppler, port, zypper, snap, service, brew"
)
_SETUP_SCRIPTS = ("setup", "install", "bootstrap", "activate")
_SETUP_WORDS = _SETUP_VERBS | {
    *(name.split()[-1] for name in _SETUP_COMMANDS - {"."}),
    *_BARE_INSTALLERS,
    *("cp", "rm", "kill", "pkill"),
}


def may_be_setup(words: set[str]) -> bool:
    """A quick test on a line's words, so that most lines need no parsing."""
    return not words.isdisjoint(_SETUP_WORDS) or not words.isdisjoint(_SETUP_SCRIPTS)


def is_shell_glue(call: Invocation) -> bool:
    """Glue between the commands that matter, a filter at the end of a pipe included."""
    filters = call.piped_from is not None and not call.via and is_read_only(call)
    return not call.program or call.program in _SHELL_GLUE or filters


def prints_existing_text(call: Invocation) -> bool:
    """Whether it prints text from elsewhere, in which an error is only a quotation."""
    words = subcommand_words(call)
    if call.program in ("sed", "yq") and any(a.startswith(("-i", "--in")) for a in call.args):
        return False
    if call.program == "gh" and words[-1] in ("view", "diff", "checks"):
        return True
    return (
        call.program in _SHOWING or " ".join(words[:2]) in _SHOWING or " ".join(words) in _SHOWING
    )


def is_read_only(call: Invocation) -> bool:
    """Whether it changes and builds nothing."""
    if any(r.writes and not r.target.startswith("/dev/") for r in call.redirects):
        return False
    if _has_write_flag(call):
        return False
    words = subcommand_words(innermost_tool(call))
    return (
        prints_existing_text(call)
        or call.program in _LISTING
        or (call.program in _SHELL_GLUE and call.program != "tee")
        or " ".join(words[:2]) in _LISTING
        or (
            len(words) > 1
            and words[-1] in _READ_ONLY_VERBS
            and ("run" not in words[1:2] or words[0] == "gh")
        )
        or (" ".join(words) in _LISTING_WHEN_BARE and len(call.positionals()) == 1)
        or call.has_flag("--help", "--version")
    )


def is_setup(call: Invocation) -> bool:
    """Whether it installs, builds, starts or configures something for later commands."""
    inner = innermost_tool(call)
    words = subcommand_words(inner)
    if is_read_only(call) or call.has_flag("--dry-run"):
        return False
    if inner.program.partition(".")[0] in _SETUP_SCRIPTS and inner.program not in (
        "setup.py",
        "install",
    ):
        return True
    if inner.program in _BARE_INSTALLERS and not inner.positionals():
        return True
    if any(" ".join(words[:n]) in _SETUP_COMMANDS for n in (1, 2, 3)):
        return not (words == ("git", "config") and len(inner.positionals()) < 3)
    verbs = inner.positionals()[:2] if inner.program in _VERB_SECOND else words[1:]
    return inner.program != "git" and not _SETUP_VERBS.isdisjoint(verbs)


def _has_write_flag(call: Invocation) -> bool:
    """The usual lookers, when told to write."""
    if call.program == "find":
        return call.has_flag("-delete", "-exec", "-execdir")
    if call.program == "curl":
        return call.has_flag("-o", "-O", "--output", "-X", "--request", "-d", "--data", "-F", "-T")
    if call.program == "gh" and "api" in call.args[:1]:
        return call.has_flag("-X", "--method", "-f", "-F", "--field", "--raw-field", "--input")
    return False
