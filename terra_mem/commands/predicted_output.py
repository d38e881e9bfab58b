"""What a few simple programs would print, worked out without running them."""

import binascii
import os
import re

from terra_mem.commands.expansion import join_words
from terra_mem.commands.invocation import Invocation, after_options, is_unknown, with_text
from terra_mem.commands.tokens import unescape

TEMPORARY_NAME = "tmp.XXXXXXXXXX"


def predict_output(call: Invocation, files: dict[str, str]) -> str | None:
    """None when it cannot be told. `files` holds those that the line has written so far."""
    program = call.program
    if program == "echo":
        flags = next((n for n, a in enumerate(call.args) if not re.fullmatch("-[neE]+", a)), 0)
        text = join_words(call.args[flags:], " ")
        return with_text(
            text, (unescape(text) if "e" in "".join(call.args[:flags]) else text) + "\n"
        )
    if program == "printf" and (args := after_options(call.args)):
        return with_text(join_words(args), _format_printf(unescape(args[0]), list(args[1:])))
    if program == "tee":
        return call.stdin
    if program == "cat":
        names = call.positionals() or ["-"]
        texts = [call.stdin if name == "-" else files.get(call.path(name) or "") for name in names]
        return None if None in texts else join_words([text or "" for text in texts])
    if program == "base64" and call.stdin and call.has_flag("-d", "-D", "--decode"):
        return _decode_base64(call.stdin)
    return _predict_path(call)


def _predict_path(call: Invocation) -> str | None:
    operands = call.positionals(("-p", "--suffix"))
    if call.program == "pwd":
        return call.cwd or None
    if call.program == "mktemp":
        in_temporary = not operands or call.has_flag("-t")
        folder = call.value("-p", "--tmpdir") or ("/tmp" if in_temporary else "")
        return join_words([folder, TEMPORARY_NAME], "/") if folder else operands[0]
    if call.program == "git" and call.args == ("rev-parse", "--show-toplevel"):
        return _find_git_root(call.cwd) if not call.remote else None
    if len(operands) != 1 or is_unknown(operands[0]):
        return None
    if call.program == "which" or (call.program == "command" and call.has_flag("-v")):
        return operands[0]
    if call.program == "realpath" or (call.program == "readlink" and call.has_flag("-f")):
        return call.path(operands[0])
    if call.program == "dirname":
        return os.path.dirname(operands[0].rstrip("/")) or "."
    return os.path.basename(operands[0].rstrip("/")) if call.program == "basename" else None


def _find_git_root(folder: str) -> str | None:
    while os.path.isabs(folder) and folder != "/":
        if os.path.exists(os.path.join(folder, ".git")):
            return folder
        folder = os.path.dirname(folder)
    return None


def _format_printf(template: str, values: list[str]) -> str:
    pieces = re.split(r"%[-\d.]{0,9}[sbdq]", template)
    slots, printed = len(pieces) - 1, []
    if not slots or len(template) * len(values) > 1_000_000:
        return " ".join([template, *values]) if slots else template
    for start in range(0, max(len(values), 1), slots):
        filling = values[start : start + slots] + [""] * (slots + 1)
        printed += [piece + (filling[n] if n < slots else "") for n, piece in enumerate(pieces)]
    return "".join(printed)


def _decode_base64(text: str) -> str | None:
    try:
        return binascii.a2b_base64(text).decode()
    except ValueError:
        return None
