"""How a command ended, from the text that each host hands to its model. Hooks load this too."""

import json
import re
from typing import NamedTuple

from terra_mem.store.events import BY_SANDBOX, Event


class CommandOutcome(NamedTuple):
    exit_code: int | None = None
    output: str = ""
    status: str = ""
    source: str = ""
    process: str = ""  # Codex's name for a command that is still running

    def to_event(self, call: Event, at: float) -> Event:
        return call._replace(
            at=at,
            exit_code=self.exit_code,
            output=self.output,
            status=self.status,
            source=self.source or call.source,
        )


_CLAUDE_REFUSALS = ("The user doesn't want to", "Permission for this tool use was denied")
_CLAUDE_NEVER_RAN = (
    r"<tool_use_error>|\[Request interrupted|Permission (?:to use|for this)|Claude requested perm"
    r"|The user doesn't want to|Sibling tool call|Cancelled: parallel|Interrupted by user"
    r"|(?:Error: )?(?:PreToolUse|Hook |Blocked|Bash operation blocked|Operation stopped by hook)"
    r"|This (?:Bash )?command (?:requires|contains|uses)|InputValidationError|\[terra-mem "
    r"|Tool permission request|Tool use was"
)
_CLAUDE_BACKGROUND = (
    "Command running in background",
    "Command was manually backgrounded",
    "Command was moved to the background",
)
_CLAUDE_NO_OUTPUT = ("(Bash completed with no output)", "(No content)", "(No output)")


def parse_claude_refusal(text: str) -> str | None:
    """Why the person said no, which may be nothing; None when this is no refusal."""
    if not text.startswith(_CLAUDE_REFUSALS):
        return None
    return text.partition("user said:")[2].partition("\n\nNote: The user's next")[0].strip()


def claude_never_ran(text: str) -> bool:
    return bool(re.match(_CLAUDE_NEVER_RAN, text))


def parse_claude_outcome(text: str) -> CommandOutcome:
    """What the text alone says. It never proves a success."""
    code = re.match(r"(?:Error: )?Exit code (-?\d{1,10})(?:\n|$)", text)
    output = text[code.end() :] if code else text
    if code and "[Request interrupted by user" in output[:200]:
        return CommandOutcome(output=output, status="interrupted")
    if output.startswith("Command timed out"):
        return CommandOutcome(output=output, status="timeout")
    if text.startswith(_CLAUDE_BACKGROUND):
        return CommandOutcome(status="background")
    if output.startswith("<persisted-output>"):
        output = output.partition("):\n\nPreview")[2] or output.partition("\nPreview")[2]
        output = output.partition("\n")[2].removesuffix("</persisted-output>")
    return CommandOutcome(
        int(code[1]) if code else None, "" if output in _CLAUDE_NO_OUTPUT else output
    )


_CODEX_HEADER = (
    r"^(?:Chunk ID: \w+\n)?(?:Wall time: .*\n)?"
    r"(?:(?:Process exited with code|Exit code:) (-?\d{1,10})"
    r"|Process running with session ID (\w+))"
    r"\n(?:(?:Wall time|Original token count|Total output lines): .*\n){0,3}Output:\n?"
)
_RUST_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "0": ""}


def parse_codex_outcome(text: str) -> CommandOutcome | None:
    """None when the command never started: it was rejected, or the call was malformed."""
    if text.startswith("{"):
        return _parse_codex_json(text)
    if text.startswith(("exec_command failed", "failed in sandbox", "execution error")):
        return _parse_codex_denial(text)
    if header := re.search(_CODEX_HEADER, text, re.MULTILINE):
        if header[2]:
            return CommandOutcome(
                output=text[header.end() :], status="background", process=header[2]
            )
        return codex_exit_outcome(int(header[1]), text[header.end() :])
    if "aborted by user" in text[:200] or text == "aborted":
        return CommandOutcome(status="interrupted")
    return None


def codex_exit_outcome(code: int, output: str) -> CommandOutcome:
    output = re.sub(r"\ATotal output lines: \d+\n+", "", output)
    if code == 124 and output.startswith("command timed out"):
        return CommandOutcome(output=output, status="timeout")
    return CommandOutcome(code, output)


def _parse_codex_json(text: str) -> CommandOutcome | None:
    try:
        result = json.loads(text)
        return codex_exit_outcome(int(result["metadata"]["exit_code"]), str(result["output"]))
    except (ValueError, LookupError, TypeError):
        return None


def _parse_codex_denial(text: str) -> CommandOutcome | None:
    """The sandbox stopped the command, and its own words are inside a Rust debug dump."""
    dump = text[max(text.rfind("`: ", 0, text.find("Denied")), 0) :]
    code = re.search(r"exit[_ ]code: (\d{1,10})", dump)
    if not code:
        return None
    if "CreateProcess { message" in dump:  # a dump quoted inside another
        dump = _unescape_rust(dump)
    said = re.search(
        r'(?:aggregated_output: \w+ \{ text|Denied \{ message): "((?:[^"\\]|\\.)*+)', dump
    )
    output = _unescape_rust(said[1]) if said else dump.partition("stdout: ")[2]
    return CommandOutcome(int(code[1]), output, source=BY_SANDBOX)


def _unescape_rust(text: str) -> str:
    return re.sub(r"\\(.)", lambda found: _RUST_ESCAPES.get(found[1], found[1]), text)


_GEMINI_UNFINISHED = {
    "Command moved to background": "background",
    "Command is running in background": "background",
    "Command was automatically cancelled": "timeout",
    "Command was cancelled": "interrupted",
}
_GEMINI_TRAILERS = ("Process Group PGID", "Background PIDs", "Signal", "Exit Code", "Error")


def parse_gemini_outcome(text: str, command: str) -> CommandOutcome:
    """Read from the end, as the output could hold the same words."""
    if text.endswith("</hook_context>"):
        text = text.rpartition("\n\n<hook_context>")[0]
    if text.startswith("<untrusted_context>\n"):
        text = text.partition("\n")[2].rpartition("\n</untrusted_context>")[0]
    for opening, status in _GEMINI_UNFINISHED.items():
        if text.startswith(opening):
            return CommandOutcome(status=status)
    text, trailers = text.rstrip("\n"), {}
    for label in _GEMINI_TRAILERS:
        before, _, last = text.rpartition("\n")
        if last.startswith(f"{label}: "):
            text, trailers[label] = before, last.removeprefix(f"{label}: ")
    labelled = re.search(r"^(?:Output|Stdout): ", text.removeprefix(f"Command: {command}"), re.M)
    output = labelled.string[labelled.end() :] if labelled else text
    output = output.removesuffix("\nStderr: (empty)").removeprefix("(empty)").lstrip("\n")
    if (error := trailers.get("Error", "(none)")) != "(none)":
        output = f"{output}\nError: {error}".lstrip("\n")
    if trailers.get("Signal", "(none)") not in ("(none)", "0"):
        return CommandOutcome(output=output, status="interrupted")
    code = trailers.get("Exit Code", "0" if text.startswith("Output: ") else "")
    return CommandOutcome(int(code) if code.isdecimal() and len(code) < 11 else None, output)
