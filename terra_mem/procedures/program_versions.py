"""The version of a program, asked for only where asking is known to do nothing else."""

import hashlib
import os
import re
import shutil
from collections.abc import Mapping

from terra_mem.commands.runner import run_process
from terra_mem.commands.tools import find_tool

VERSION_TIMEOUT = 5

# A script's own test for the flag. One that merely runs `node --version` would do its whole job.
_HANDLES_VERSION_FLAG = (
    rb"""(?m)(?:^|\bin |;;|\w\|)[ \t]{0,40}["']?--version["']?[ \t]?[)|]"""
    rb"""|\$\{?1[^\s=]{0,6} ==? ["']?--version"""
    rb"""|--version["'] in sys\.argv|argv\[1:?\] == \[?["']--version"""
    rb"""|add_argument\([^)\n]{0,12}--version|version_option\("""
)
_OFFLINE = {
    "CHECKPOINT_DISABLE": "1",
    "COREPACK_ENABLE_AUTO_PIN": "0",
    "COREPACK_ENABLE_NETWORK": "0",
    "RUSTUP_AUTO_INSTALL": "0",
}


def program_version(program: str, cwd: str, env: Mapping[str, str]) -> str:
    """Its version, or else a hash of its start; empty for what every system has."""
    question = find_tool(program).version
    if question == ():
        return ""
    path = shutil.which(program, path=env.get("PATH"))
    if not path:
        return "not found"
    try:
        with open(path, "rb") as file:
            start = file.read(200_000)
    except OSError:
        start = b""
    if not question and start.startswith(b"#!") and re.search(_HANDLES_VERSION_FLAG, start):
        question = ("--version",)
    if question:
        argv = [os.path.abspath(path), *question]
        said = run_process(argv, cwd, env={**env, **_OFFLINE}, timeout=VERSION_TIMEOUT)
        if said.ok and (
            found := re.search(r"\d{1,9}(?:\.\d+)+[\w.+-]{0,30}|\d+$", said.tail[:500])
        ):
            return found[0].rstrip(".")
    return "build " + hashlib.sha256(start).hexdigest()[:8]
