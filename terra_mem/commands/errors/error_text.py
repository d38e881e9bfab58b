"""An error's own words: shortened for a reader, and normalised so that repeats compare equal."""

import re
from itertools import takewhile

from terra_mem.commands.errors.mentions import is_warning
from terra_mem.commands.errors.messages import clip_output
from terra_mem.commands.errors.test_failures import has_sign
from terra_mem.text.words import one_line

KEY_CHARS = 90
_SPEAKER = (
    r"^(?:(?:\S*/)?(?:(?:ba|z|da|fi)?sh|\(eval\))(?::\d+)?: (?:-c: )?(?:(?:line )?\d+: )?"
    r"|(?!KeyError)(?:[\w.]*(?:Error|Exception)|error|fatal): |(?:ERROR"
    r"|E {2}):? |[\w]+(?:\.\w+)+\.(?=[A-Z]\w+: )|npm (?:error|ERR!) )+"
)
_ABSOLUTE_PATH = r"(?<![\w.:/@~-])~?(?:/[^\s/:'\"`,()]+){4,}"
_SYSTEM_PATH = r"/(?:usr|opt|etc|nix|Library|System|Applications|var/(?:lib|run|log|cache))/"
# Folders that say what sort of place it is: a cache, an environment, git's own files.
_TELLING_FOLDER = r"\.\w[\w.-]*|node_modules|(?:site|dist)-packages|venv|Caches|vendor|third_party"
_LOOKS_WRONG = (
    r"(?i)error|fatal|fail|panic|exception|denied|refus|cannot|can't|unable|not found|invalid"
    r"|could ?n[o']t|no such|unknown|unsupported|missing|not (?:be found|supported|installed)"
)
# A box's side, a task's label, and the goal, project or file that a build tool was at.
_PLACE = (
    r"^(?:[│┃║×╰├][─▶>]* *)+| +[│║]$|^\[ERROR\] Failed to execute goal .{0,200}? on project \S+: "
    r"|^\[(?!WARN|INFO|DEBUG)[a-z][\w:.-]*\] |^\S+\(\d+,\d+\): (?=error )"
    r"| \[\S+proj\]$| -> \[Help \d\]$"
)
_ROOT_CAUSE = r"Caused by: +\S.{20}|[\w.]+(?:Error|Exception): "


def shorten_paths(line: str) -> str:
    """Long absolute paths cut to the names that tell, as the rest differs by machine."""
    return re.sub(_ABSOLUTE_PATH, lambda match: _short_path(match[0]), line)


def _short_path(path: str) -> str:
    names = path.split("/")
    while len(names) > 3 and re.fullmatch(r"[\da-f]{2}|.*[\da-f]{16}.*", names[-1]):
        names.pop()
    last = len(names) - 2
    kept = {last, last + 1, *(range(3) if re.match(_SYSTEM_PATH, path) else ())}
    for at in [n for n in range(last) if re.fullmatch(_TELLING_FOLDER, names[n])][-1:]:
        kept |= {at, at + 1}
    shown = "/".join(name if at in kept else "…" for at, name in enumerate(names))
    return re.sub(r"…(?:/…)+", "…", shown)


def error_excerpt(line: str, message: str) -> str:
    """As much of an error's line as fits a title, with `message` in it as printed."""
    text, message = _without_speaker(line), _without_speaker(message)
    start = max(text.find(message), 0)
    end = start + len(message)
    stop = re.search(r"[.;] |[.:;]$| \[|$", text[end:])
    text = text[: end + (stop.start() if stop else 0)]
    # Whole clauses are dropped from the front, and only then words.
    for boundary in (": ", " "):
        cuts = [m.end() for m in re.finditer(boundary, text[:start])]
        for cut in (0, *cuts):
            if len(text) - cut <= KEY_CHARS and (boundary == ": " or cut):
                return ("" if boundary == ": " else "…") + _tidy_excerpt(text[cut:])
    return one_line(text[start:], min(max(KEY_CHARS, len(message) + 2), 2 * KEY_CHARS))


def _without_speaker(line: str) -> str:
    return " ".join(re.sub(_SPEAKER, "", shorten_paths(line)).split())


def _tidy_excerpt(words: str) -> str:
    """Without the speaker's folder, or the end of a bracket whose start was cut off."""
    words = re.sub(r"^(?:…|/[\w./-]*)/bin/(?=[\w.-]+: )", "", words)
    return words if "(" in words else words.removesuffix(")")


def normalise_error(text: str) -> str:
    """Lower-case words, without the paths, numbers, ids and times that change between runs."""
    words = (word for word in text.lower().split() if "/" not in word)
    plain = re.sub(r"\b[\da-f]*\d[\da-f]*\b", " ", " ".join(words))
    return " ".join(re.findall(r"[^\W\d]+", plain))


def main_error_line(text: str) -> str:
    """The line that names the cause of an error which no pattern knows.

    It leaves out what says only where the error was met, so that another command gives it too.
    """
    lines = [line.strip()[:1000] for line in clip_output(text).split("\n") if line.strip()]
    worded = [line for line in map(_without_place, lines) if _is_worded(line)] or lines or [""]
    telling = [line for line in worded if not is_warning(line) and not has_sign("aside", line)]
    nested = any(line.startswith(("Traceback (", "Caused by: ")) for line in lines)
    if nested and (roots := [line for line in telling if re.match(_ROOT_CAUSE, line)]):
        return roots[-1]
    if "* What went wrong:" in lines:  # Gradle, whose reasons follow, the deepest last
        told = lines[lines.index("* What went wrong:") + 1 :]
        reasons = list(takewhile(lambda line: not line.startswith(("* ", "BUILD ")), told))
        deepest = [line[2:] for line in reasons if line.startswith("> ")][-1:]
        telling = deepest or reasons[:1] or telling
    if any(line.startswith("Traceback (") for line in lines):
        telling.reverse()
    candidates = telling or worded
    return next((line for line in candidates if looks_wrong(line)), candidates[0])


def looks_wrong(line: str) -> bool:
    return re.search(_LOOKS_WRONG, line) is not None


def _without_place(line: str) -> str:
    return re.sub(_PLACE, "", line).strip()


def _is_worded(line: str) -> bool:
    return len(normalise_error(line).split()) > 1


def without_our_advice(output: str) -> str:
    """An output without the advice of ours that it may echo."""
    return "\n".join(line for line in clip_output(output).split("\n") if "[terra-mem " not in line)
