"""Which tool a command really runs: `python -m django`, `php artisan`, `yarn prisma`."""

import os
import re

from terra_mem.commands.invocation import Invocation, after_options, is_unknown, with_text
from terra_mem.commands.wrappers import program_name

_ALIASES = {"hub": "git", "kubecolor": "kubectl", "helm3": "helm", "opentofu": "tofu"}
_RUN_A_FILE = ("php", "node", "ruby", "ts-node", "tsx")
_PACKAGE_MANAGERS = ("yarn", "pnpm", "bun", "cargo")
_RUN_A_TOOL = ("sail", "symfony", "spring", "shx", "gio", "ddev", "lando")
_HOLD_KUBECTL = ("microk8s", "k3s", "k0s", "minikube")
_BEFORE_THE_TOOL = ("--filter", "-F", "-C", "--dir", "--cwd", "-W", "-X", "-d", "-r")
_KUBECTL_VALUED = ("-n", "--namespace", "--context", "-l", "--selector", "-f", "--kubeconfig")
_ENTRY_SCRIPTS = ("manage.py", "artisan", "console", "ace", "rails", "rake", "spark", "yii")
_OWN_SUBCOMMANDS = ("rm", "unlink", "del", "remove", "add", "install", "test", "why", "info")


def tools_run_by(call: Invocation) -> list[Invocation]:
    """The command itself with its program's name made plain, and then any that it launches."""
    name = call.program
    if is_unknown(name):  # `$KUBECTL delete ...` most likely runs what it is named after
        name = "".join(re.findall(r"\w+", name)[:1])
    name = re.sub(r"^(python|pypy)[\d.]*$", "python", name.lower().removesuffix(".exe"))
    name = _ALIASES.get(name, name)
    call = call._replace(program=name)
    if name in ("kubectl", "oc", "k"):
        return _split_by_resource_kind(call)
    words = _launched_words(call)
    if not words or len(call.wrappers) > 20:
        return [call]
    wrappers = (*call.wrappers, name)
    inner = call._replace(program=program_name(words[0]), args=words[1:], wrappers=wrappers)
    return [call, *tools_run_by(inner)]


def has_long_option(call: Invocation, option: str, shortest: int = 4) -> bool:
    """GNU tools and git accept any unambiguous start of a long option."""
    options = call.args[: call.args.index("--")] if "--" in call.args else call.args
    names = (arg.partition("=")[0] for arg in options)
    return any(len(name) >= shortest and option.startswith(name) for name in names)


def _launched_words(call: Invocation) -> tuple[str, ...]:
    rest = after_options(call.args, _BEFORE_THE_TOOL)
    options = call.before(rest)
    if call.program == "python" or call.program in _RUN_A_FILE:
        inline = options.has_flag("-c", "-e", "-p", "--eval") or call.args[:1] == ("-r",)
        if inline or not rest:
            return ()
        module = rest[0].removesuffix(".__main__")
        if module.partition(".")[0] == "terra_mem":
            return ("terra-mem", *rest[1:])
        known = os.path.basename(module) in _ENTRY_SCRIPTS or "bin/" in module
        return rest if known or options.has_flag("-m") else ()
    if call.program in _PACKAGE_MANAGERS + _RUN_A_TOOL:
        rest = rest[2:] if rest[:1] == ("workspace",) else rest[rest[:1] == ("run",) :]
        own = call.program in _PACKAGE_MANAGERS and "".join(rest[:1]) in _OWN_SUBCOMMANDS
        return () if own else rest
    return rest if call.program in _HOLD_KUBECTL and rest[:1] == ("kubectl",) else ()


def _split_by_resource_kind(call: Invocation) -> list[Invocation]:
    """`delete pod,pvc x` and `delete pvc/x` as one `delete pvc` for each kind."""
    args = tuple(arg for arg in call.args if arg != "--")
    if "delete" not in args:
        return [call]
    at = args.index("delete") + 1
    views = [call._replace(args=args)]
    operands = call._replace(args=args[at : at + 50]).positionals(_KUBECTL_VALUED)
    for number, arg in enumerate(operands):
        if re.search("/" if number else "[,/.]", arg):
            kinds = [kind.partition("/")[0].partition(".")[0] for kind in arg.split(",")[:20]]
            views += [
                call._replace(args=(*args[:at], with_text(arg, k), *args[at:])) for k in kinds
            ]
    return views
