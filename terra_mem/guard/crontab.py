"""`crontab FILE` does not add jobs: it replaces them all."""

from terra_mem.commands.invocation import Invocation, is_unknown
from terra_mem.guard.environment import CommandEnvironment
from terra_mem.guard.line_changes import pipeline
from terra_mem.guard.rulebook import RuleHit
from terra_mem.guard.written_paths import truncated_paths


def crontab_hit(call: Invocation, command_env: CommandEnvironment) -> RuleHit | None:
    if call.program != "crontab" or call.has_flag("-l", "-e", "-r", "-T", "-V", "-n"):
        return None
    listings = [
        other
        for other in command_env.earlier
        if other.program == "crontab" and other.has_flag("-l") and _owner(other) == _owner(call)
    ]
    if any(not path.startswith("/dev/") for one in listings for path in truncated_paths(one)):
        return None
    if call.positionals(("-u",)) not in ([], ["-"], ["/dev/stdin"]):
        # A listing that was only shown did not reach the file.
        listings = [one for one in listings if one.separator == "|" or one.via == "$()"]
    spelled_out = call.stdin is not None and not is_unknown(call.stdin)
    if listings and not spelled_out and not any(map(_keeps_only_some, pipeline(call))):
        return None
    return RuleHit("fs.crontab-replace")


def _owner(call: Invocation) -> tuple[str, str]:
    return call.remote, call.value("-u") or ("root" if "sudo" in call.wrappers else "")


def _keeps_only_some(call: Invocation) -> bool:
    """Taking out the jobs that are named is an edit. Keeping only those loses the unnamed."""
    if call.program in ("grep", "egrep", "fgrep", "rg"):
        patterns = call.positionals()
        return not call.has_flag("-v", "--invert-match") or patterns in ([""], ["."], [".*"])
    return call.program in ("head", "tail") or (call.program == "sed" and call.has_flag("-n"))
