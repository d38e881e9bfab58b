"""Take out the paths, addresses, ids and times that will be different on the next occasion."""

import re

_END = r"[^\s'\"`,;:()<>|&]"
_TEMPORARY = r"(?<![\w./~-])(?:/private)?(?:/var/folders/[\w+]+/[\w+]+/[TC]|/var/tmp|/tmp)"
_HOME = r"(?<![\w.-])/(?:Users|home)/(?!linuxbrew/)[\w.-]+"
_REPLACED = (
    (r"(?i)\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b", "<id>"),
    (r"\b(?:req|request|trace|txn|job|sess|run)[-_](?=[a-zA-Z]*\d)[\da-zA-Z]{6,}\b", "<id>"),
    (r"(?i)\b((?:request|trace|correlation|job)[ _-]?id[:= ]+)(?=[a-z-]*\d)[\w-]{5,}", r"\1<id>"),
    (r"(?<=[a-z])-(?=[a-z]*\d)[\da-z]{8,10}-[\da-z]{5}\b", "-<id>"),  # a pod of a deployment
    (r"(?<![\w.=@-])(?:0x[\da-f]{8,}|(?:i-)?(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{12,64})\b", "<id>"),
    (r"(?i)\b(pid[:= ]+|process )\d{3,}\b", r"\1<pid>"),
    (r" in position \d+(?:-\d+)?", ""),
    (r"…/[^\s:'\"]{0,200}\d{8}[^\s:'\"]*", "<temporary path>"),
    (r"\bip(?:-\d{1,3}){4}\b", "<address>"),
    (r"\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z| ?UTC|[+-]\d\d:?\d\d)?", "<time>"),
    (r"(?i)\b(?:at|on) <time>,? ?| \((?:pid )?<p?id>\)", ""),
)  # fmt: skip
_ADDRESS = r"(?<![\w.=-])(?:\d{1,3}\.){3}\d{1,3}(?![\w-]|\.\d|/\d)"
_VERSION_BEFORE = r"(?i)(?:version|release|v|upgraded? to)\s*$"


def strip_transients(text: str) -> str:
    text = re.sub(_HOME, "~", text)
    text = re.sub(rf"{_TEMPORARY}/{_END}*[^\s'\"`,;:()<>|&.]", _temporary_path, text)
    for pattern, replacement in _REPLACED:
        text = re.sub(pattern, replacement, text)
    return re.sub(_ADDRESS, _address, text)


def is_transient(command: str) -> bool:
    """Whether a command names something that will be gone."""
    return strip_transients(command) != re.sub(_HOME, "~", command)


def _temporary_path(found: re.Match[str]) -> str:
    """A folder that a setting names, as in `CACHE=/tmp/cache`, was chosen and is not left over."""
    chosen = found.string[: found.start()].endswith("=") and not re.search(r"\d{2}|[A-Z]", found[0])
    return found[0] if chosen else "<temporary path>"


def _address(found: re.Match[str]) -> str:
    before = found.string[max(found.start() - 12, 0) : found.start()]
    steady = found[0].startswith(("127.", "0.0.0.0")) or re.search(_VERSION_BEFORE, before)
    return found[0] if steady or max(map(int, found[0].split("."))) > 255 else "<address>"
