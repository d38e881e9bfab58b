"""Whose code a stack trace ends in."""

import re

_PYTHON_FRAME = r'(?m)^\s*File "([^"\n]+)", line \d'
_OTHER_FRAME = (
    r"(?m)^\s+at (?:[^(\n]{1,200} \()?([^\s()]+):\d+:\d+\)?(?: \{)?$"  # JavaScript
    r"|^(\S+\.rb|-e):\d+:in [`']|panicked at (\S+\.rs):\d"
)
_INLINE = ("<string>", "<stdin>", "[eval]", "[stdin]", "-e")
_INSTALLED = r"-packages/|node_modules/|/gems/|\.cargo/|/pkg/mod/|/pip-|/\.cache/|(?:^|/)bin/"
_RUNTIME = r"/lib/(?:python|ruby)|^<frozen|^node:|^/rustc/"


def is_own_crash(text: str) -> bool:
    """Whether an inline script or the project's code raised it, and not an installed tool."""
    frames = re.findall(_PYTHON_FRAME, text)[::-1]  # innermost first, as the others print them
    frames += ["".join(groups) for groups in re.findall(_OTHER_FRAME, text)]
    if any(is_installed(frame) for frame in frames[-1:]) and frames[0] in _INLINE:
        return False  # code that a tool made up, as pip does to run setup.py
    if any(frame in _INLINE for frame in frames):
        return True
    callers = [f for f in frames if is_installed(f) or not re.search(_RUNTIME, f)]
    return bool(callers) and not is_installed(callers[0])


def is_installed(path: str) -> bool:
    return re.search(_INSTALLED, path) is not None
