"""What a few simple programs would print, worked out without running them."""

import os
import re

from terra_mem.shell.expansion import joined
from terra_mem.shell.invocation import Invocation, after_options, is_unknown, rewritten
from terra_mem.shell.tokens import unescaped

TEMPORARY_NAME = "tmp.XXXXXXXXXX"


def output_of(call: Invocation, files: dict[str, str]) -> str | None:
    """None when it cannot be told. `files` holds those that the line has written so far."""
    program = call.program
    if program == "echo":
        flags = next((n for n, a in enumerate(call.args) if not re.fullmatch("-[neE]+", a)), 0)
        text = joined(call.args[flags:], " ")
        return rewritten(
            text, (unescaped(text) if "e" in "".join(call.args[:flags]) else text) + "\n"
        )
    if program == "printf" and (args := after_options(call.args)):
        return rewritten(joined(args), _formatted(unescaped(args[0]), list(args[1:])))
    if program == "tee":
        return call.stdin
    if program == "cat":
        names = call.positionals() or ["-"]
        texts = [call.stdin if name == "-" else files.get(call.path(name) or "") for name in names]
        return None if None in texts else joined([text or "" for text in texts])
    if program == "base64" and call.stdin and call.has_flag("-d", "-D", "--decode"):
        return _decoded(call.stdin)
    return _path_printed(call)


def _path_printed(call: Invocation) -> str | None:
    operands = call.positionals(("-p", "--suffix"))
    if call.program == "pwd":
        return call.cwd or None
    if call.program == "mktemp":
        in_temporary = not operands or call.has_flag("-t")
        folder = call.value("-p", "--tmpdir") or ("/tmp" if in_temporary else "")
        return joined([folder, TEMPORARY_NAME], "/") if folder else operands[0]
    if call.program == "git" and call.args == ("rev-parse", "--show-toplevel"):
        return _checkout_around(call.cwd) if not call.remote else None
    if len(operands) != 1 or is_unknown(operands[0]):
        return None
    if call.program == "which" or (call.program == "command" and call.has_flag("-v")):
        return operands[0]
    if call.program == "realpath" or (call.program == "readlink" and call.has_flag("-f")):
        return call.path(operands[0])
    if call.program == "dirname":
        return os.path.dirname(operands[0].rstrip("/")) or "."
    return os.path.basename(operands[0].rstrip("/")) if call.program == "basename" else None


def _checkout_around(folder: str) -> str | None:
    while os.path.isabs(folder) and folder != "/":
        if os.path.exists(os.path.join(folder, ".git")):
            return folder
        folder = os.path.dirname(folder)
    return None


def _formatted(template: str, values: list[str]) -> str:
    pieces = re.split(r"%[-\d.]{0,9}[sbdq]", template)
    slots, printed = len(pieces) - 1, []
    if not slots or len(template) * len(values) > 1_000_000:
        return " ".join([template, *values]) if slots else template
    for start in range(0, max(len(values), 1), slots):
        filling = values[start : start + slots] + [""] * (slots + 1)
        printed += [piece + (filling[n] if n < slots else "") for n, piece in enumerate(pieces)]
    return "".join(printed)


def _decoded(text: str) -> str | None:
    import binascii

    try:
        return binascii.a2b_base64(text).decode()
    except ValueError:
        return None
