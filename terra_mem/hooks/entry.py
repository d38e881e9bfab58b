"""`terra-mem hook HOST`. Whatever happens it exits 0: hosts take other statuses for a denial."""

import gc
import json
import os
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, BinaryIO, NoReturn

if TYPE_CHECKING:
    from terra_mem.hooks.responder import HookResponder

MAX_PAYLOAD_BYTES = 16_000_000
RESIDENT_GC_THRESHOLD = 10_000  # by default, a prompt alone sets off several collections


def main(argv: list[str], already_read: bytes = b"") -> NoReturn:
    try:
        if argv[:1] == ["shell"]:
            from terra_mem.hooks import shell

            shell.main(argv[1:])
            sys.stdout.flush()
        elif "--stream" in argv or not {"--scope=user", "--scope=plugin"}.intersection(argv):
            _serve(argv, already_read)
        elif _is_outside_projects(already_read := _read_payload(sys.stdin.buffer, already_read)):
            os.write(1, b"{}\n")
        else:
            _serve(argv, already_read)
    except (BrokenPipeError, KeyboardInterrupt, SystemExit):
        pass
    except BaseException as error:
        _report_crash(argv[0] if argv else "", error, already_read)
    finally:
        os._exit(0)  # everything is written, and tearing the interpreter down takes milliseconds


def _serve(argv: list[str], already_read: bytes) -> None:
    from terra_mem.hooks.responder import HookResponder

    host, stream, scope = parse_options(argv)
    responder = HookResponder()
    if stream:
        from terra_mem.reminders.prompt_meaning import load_model

        gc.set_threshold(RESIDENT_GC_THRESHOLD)
        gc.enable()
        load_model()
    source = sys.stdin.buffer
    for data in _read_payload_lines(source) if stream else [_read_payload(source, already_read)]:
        sys.stdout.buffer.write(reply_line(responder, host, data, scope))
        sys.stdout.buffer.flush()


def _is_outside_projects(data: bytes) -> bool:
    """Such a line runs in every folder, and in most it can spare itself the responder's imports."""
    from terra_mem.store.project import find_project

    try:
        if find_project(os.environ.get("CLAUDE_PROJECT_DIR") or os.getcwd()):
            return False
        folder = json.loads(data)["cwd"]
        return bool(folder) and not find_project(folder)
    except Exception:  # the responder finds out, and tells whoever should know
        return False


def reply_line(responder: "HookResponder", host: str, data: bytes, scope: str) -> bytes:
    try:
        reply = responder.answer(host, _decode_payload(data), scope)
    except (ValueError, RecursionError) as error:
        reply = _report_fault(host, error, data)
    return json.dumps(reply).encode() + b"\n"


def parse_options(argv: list[str]) -> tuple[str, bool, str]:
    """The host, `--stream` and the scope. An unknown flag is only logged, so the guard answers."""
    host = next((word for word in argv if not word.startswith("-")), "")
    scope = ""
    for word in argv:
        if word.startswith("--scope="):
            scope = word.removeprefix("--scope=")
        elif word not in (host, "--stream"):
            _report_fault(host, ValueError(f"unknown argument {word!r}"))
    return host, "--stream" in argv, scope


def _read_payload(source: BinaryIO, already_read: bytes) -> bytes:
    data = already_read + source.read(MAX_PAYLOAD_BYTES + 1)
    while len(data) > MAX_PAYLOAD_BYTES and source.read(1 << 20):
        pass  # the host must not meet a closed pipe
    return data


def _read_payload_lines(source: BinaryIO) -> Iterator[bytes]:
    while line := source.readline(MAX_PAYLOAD_BYTES + 1):
        rest = line
        while rest and not rest.endswith(b"\n"):
            rest = source.readline(1 << 20)
        yield line


def _decode_payload(data: bytes) -> object:
    if len(data) > MAX_PAYLOAD_BYTES:
        raise ValueError(f"the payload is larger than the limit of {MAX_PAYLOAD_BYTES:,} bytes")
    return json.loads(data.decode(errors="replace").removeprefix("\ufeff"))


def _report_crash(host: str, error: BaseException, already_read: bytes) -> None:
    """For a fault beyond the responder's reach, such as a module that cannot be imported."""
    reply = {}
    try:
        data = None if host == "shell" else already_read or os.read(0, 1 << 16)
        reply = _report_fault(host, error, data)
    finally:
        if host != "shell":
            os.write(1, json.dumps(reply).encode() + b"\n")  # some hosts take silence for a denial


def _report_fault(host: str, error: BaseException, data: bytes | None = None) -> dict[str, object]:
    from terra_mem.hooks.faults import answer_unhandled

    return answer_unhandled(host, error, data)
