"""Programs that delete, empty, overwrite or move files and disks."""

import os
import re
from collections.abc import Iterator

from terra_mem.commands.invocation import Invocation, Word, is_unknown, with_text
from terra_mem.commands.nested_commands import REMOTE_HOME
from terra_mem.commands.plain_tools import has_long_option
from terra_mem.commands.predicted_output import predict_output
from terra_mem.commands.windows import wsl_path
from terra_mem.guard import file_names
from terra_mem.guard.environment import CommandEnvironment
from terra_mem.guard.known_names import PROGRAMS, WRITERS
from terra_mem.guard.loss import critical_path_loss, remote_path_loss, resolve_path
from terra_mem.guard.rulebook import RuleHit, built_in_rules
from terra_mem.guard.targets import find_command_loss, target_loss, worst_hit
from terra_mem.guard.written_paths import RSYNC_VALUED, truncated_paths

_MAX_TARGETS = 400
_ARCHIVE = r"\.(tar(\.\w+)?|t[gbx]z|zip)$"


def file_hits(call: Invocation, command_env: CommandEnvironment) -> Iterator[RuleHit | None]:
    program = call.program
    if program in PROGRAMS["remove"] + PROGRAMS["remove_trees"]:
        yield _removal_hit(call, command_env)
    elif _removes_what_it_packs(call):
        packed = [word for word in call.positionals() if not re.search(_ARCHIVE, word)]
        yield _removal_hit(call._replace(program="rm", args=("-r", *packed)), command_env)
    elif program in ("find", "gfind") and "-delete" in call.args:
        yield find_command_loss(call, command_env, recursive=False)
    elif program in PROGRAMS["move"]:
        yield _move_hit(call, command_env)
    elif program == "rsync" and not call.has_flag("-n", "--list-only"):
        yield _rsync_hit(call, command_env)
    elif program == "aws" and {"s3", "sync", "--delete"} <= set(call.args):
        last = call.positionals(("--exclude", "--include", "--profile", "--region", "--acl"))[-2:]
        if last[0].startswith("s3:") and not last[1].startswith("s3:"):
            yield _rsync_hit(call._replace(args=("--delete", "bucket/", last[1])), command_env)
    elif program == "robocopy" and {"/mir", "/purge"} & (words := {*map(str.lower, call.args)}):
        if "/l" not in words and len(call.args) > 2:
            mirror = ("--delete", "source/", wsl_path(call.args[1]))
            yield _rsync_hit(call._replace(args=mirror), command_env)
    elif program in PROGRAMS["copy_blocks"]:
        outputs = [arg for arg in call.args if arg.startswith("of=") and is_unknown(arg)]
        yield from (
            RuleHit("disk.write", arg[3:])
            for arg in outputs
            if re.search("(?i)dev|disk|drive", arg)
        )
    elif program.startswith(tuple(PROGRAMS["format"])):
        yield _disk_format_hit(call)
    for target in _emptied_paths(call):
        is_new = file_names.is_disk_image(target) and not os.path.lexists(call.path(target) or "/")
        if not (is_new and program != "shred") and not target.startswith("/dev/"):
            yield _emptying_hit(target, call, command_env)


def write_hits(call: Invocation, command_env: CommandEnvironment) -> Iterator[RuleHit | None]:
    """Writing is ordinary work, except over a disk or a file that the machine depends on."""
    home = REMOTE_HOME if call.remote else command_env.home
    appended = [redirect.target for redirect in call.redirects if redirect.writes]
    for target in overwritten_paths(call) + appended:
        if file_names.is_disk_device(call.path(target) or target):
            yield RuleHit("disk.write", target)
    for target in overwritten_paths(call) if not call.remote.startswith("new container") else ():
        path = call.path(target) or ""
        if file_names.is_critical_config(path, home):
            yield RuleHit("fs.home" if path.startswith(home) else "fs.system", target)
        elif "/.git/" in path and not call.remote and not path.endswith("/config"):
            yield critical_path_loss(resolve_path(path), command_env)
    if not call.program or call.program in (":", "true") or _prints_nothing(call):
        for redirect in call.redirects:
            if redirect.overwrites and not redirect.target.startswith("/dev/"):
                yield _emptying_hit(redirect.target, call, command_env)


def _emptying_hit(target: str, call: Invocation, command_env: CommandEnvironment) -> RuleHit | None:
    hit = target_loss(target, call, command_env, recursive=False, by_pattern=True)
    if hit and hit.rule == "fs.tracked":
        return hit._replace(reason="wipes out the content of a tracked file")
    return hit


def overwritten_paths(call: Invocation) -> list[str]:
    targets = truncated_paths(call)
    if call.program in WRITERS["copy"]:
        targets += call.positionals()[1:][-1:]
    elif call.program == "ddrescue":
        targets += call.positionals()[1:2]
    return targets + _emptied_paths(call)


def _removes_what_it_packs(call: Invocation) -> bool:
    if call.program == "tar":
        return "--remove-files" in call.args
    return call.program == "zip" and call.has_flag("-m")


def _removal_hit(call: Invocation, command_env: CommandEnvironment) -> RuleHit | None:
    recursive = call.has_flag("-r", "-R") or has_long_option(call, "--recursive", 3)
    recursive |= call.program in PROGRAMS["remove_trees"]
    targets = list(dict.fromkeys(call.positionals()))
    if call.program in PROGRAMS["remove_trees"]:  # these expand a quoted pattern themselves
        targets = [Word(t, glob=True) if "*" in t and not is_unknown(t) else t for t in targets]
    hits = [
        target_loss(word, call, command_env, recursive=recursive) for word in targets[:_MAX_TARGETS]
    ]
    if len(targets) > _MAX_TARGETS:
        places = filter(None, map(call.path, targets))
        hits += [RuleHit("fs.unresolved", f"{len(targets):,} paths")]
        hits += [critical_path_loss(path, command_env) for path in places]
    return worst_hit(hits)


def _emptied_paths(call: Invocation) -> list[str]:
    if call.program == "shred":
        return call.positionals(("-n", "--iterations", "-s", "--size"))[:_MAX_TARGETS]
    if call.program == "truncate" and not (call.value("-s", "--size") or "").startswith(("+", ">")):
        return call.positionals(("-s", "--size", "-r", "--reference"))[:_MAX_TARGETS]
    if call.program in PROGRAMS["copy_blocks"]:
        outputs = [with_text(arg, arg[3:]) for arg in call.args if arg.startswith("of=")]
        noise = any(re.fullmatch("if=/dev/(zero|u?random|null)", arg) for arg in call.args)
        return [target for target in outputs if noise or target.startswith(("/dev/", "/etc/"))]
    if call.program in ("cp", "install") and call.positionals()[-2:-1] == ["/dev/null"]:
        return call.positionals()[-1:]
    return []


def _prints_nothing(call: Invocation) -> bool:
    if call.program == "cat":
        return bool({"/dev/null", "/dev/zero", "/dev/urandom"} & set(call.args))
    output = predict_output(call, {}) if call.program in ("echo", "printf") else None
    return output is not None and not output.strip()


def _move_hit(call: Invocation, command_env: CommandEnvironment) -> RuleHit | None:
    sources = call.positionals(("-t", "--target-directory"))[:_MAX_TARGETS]
    if call.program == "mv" and not call.values("-t", "--target-directory"):
        *sources, destination = sources or [""]
        if destination == "/dev/null":
            return worst_hit(
                target_loss(s, call, command_env, recursive=True, by_pattern=True) for s in sources
            )
    if call.program != "mv":  # the bin is emptied sooner or later
        hit = worst_hit(
            target_loss(source, call, command_env, recursive=True) for source in sources
        )
        return hit if hit and built_in_rules()[hit.rule].verdict == "block" else None
    paths = [path for source in sources if (path := call.path(source))]
    if call.remote:
        hits = [remote_path_loss(path, call.remote, wholesale=True) for path in paths]
        return worst_hit(hit for hit in hits if hit and built_in_rules()[hit.rule].catastrophic)
    whole = [
        path.removesuffix("*") if path in ("/*", f"{command_env.home}/*") else path
        for path in paths
    ]
    return worst_hit(
        critical_path_loss(resolve_path(os.path.normpath(path)), command_env) for path in whole
    )


def _rsync_hit(call: Invocation, command_env: CommandEnvironment) -> RuleHit | None:
    *sources, destination = call.positionals(RSYNC_VALUED.split()) or [""]
    if call.has_flag("--remove-source-files"):
        local = [source for source in sources if ":" not in source]
        if hit := worst_hit(
            target_loss(source, call, command_env, recursive=True) for source in local
        ):
            return hit
    if not sources or not any(re.match("--del(ete|$)", arg) for arg in call.args):
        return None
    if len(sources) == 1 and not sources[0].endswith(("/", ".", "*")):
        # Without a final slash the folder is copied into the destination, and only it is pruned.
        name = os.path.basename(sources[0].rpartition(":")[2])
        destination = with_text(destination, f"{destination.rstrip('/')}/{name}")
    if ":" in destination.partition("/")[0]:
        path = os.path.normpath(
            os.path.join(REMOTE_HOME, destination.partition(":")[2].removeprefix("~/"))
        )
        hit = remote_path_loss(path, "ssh", wholesale=True)
    else:
        folder = destination if is_unknown(destination) else destination.rstrip("/") + "/"
        hit = target_loss(folder, call, command_env, recursive=True)
    if hit and hit.rule in ("fs.system", "fs.remote", "fs.tracked", "fs.project"):
        return RuleHit("rsync.delete", hit.detail)
    return hit


def _disk_format_hit(call: Invocation) -> RuleHit | None:
    if call.program == "wipefs":
        erases = call.has_flag("-a", "--all", "-o", "--offset")
        if not erases or call.has_flag("-n", "--no-act"):
            return None
    if call.program.startswith(("mkfs.ext", "mke2fs")) and call.has_flag("-n"):
        return None
    devices = [arg for arg in call.args if arg.startswith("/dev/") or is_unknown(arg)]
    return RuleHit("disk.write", devices[0]) if devices else None
