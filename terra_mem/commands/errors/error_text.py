"""An error's own words: shortened for a reader, and normalised so that repeats compare equal."""

import re

from terra_mem.commands.errors.messages import clip_output
from terra_mem.text.words import one_line

KEY_CHARS = 90
_SPEAKER = (
    r"^(?:(?:\S*/)?(?:(?:ba|z|da|fi)?sh|\(eval\))(?::\d+)?: (?:-c: )?(?:(?:line )?\d+: )?"
    r"|(?!KeyError)(?:[\w.]*(?:Error|Exception)|error|fatal): |(?:ERROR"
    r"|E {2}):? |[\w]+(?:\.\w+)+\.(?=[A-Z]\w+: )|npm (?:error|ERR!) )+"
)
_ABSOLUTE_PATH = r"(?<![\w.:/@~-])~?(?:/[^\s/:'\"`,()]+){4,}"
_LOOKS_WRONG = (
    r"(?i)error|fatal|fail|panic|exception|denied|refus|cannot|can't|unable|not found|invalid"
)


def shorten_paths(line: str) -> str:
    """Long absolute paths cut to their last two names, as the rest differs by machine."""

    def short(match: re.Match[str]) -> str:
        names = match[0].split("/")
        while len(names) > 3 and re.fullmatch(r"[\da-f]{2}|.*[\da-f]{16}.*", names[-1]):
            names.pop()
        return "…/" + "/".join(names[-2:])

    return re.sub(_ABSOLUTE_PATH, short, line)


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
    """The line that says most of an error which no pattern knows."""
    lines = [line.strip()[:1000] for line in clip_output(text).split("\n") if line.strip()]
    if any(line.startswith("Traceback (") for line in lines):
        lines.reverse()
    worded = [line for line in lines if len(normalise_error(line).split()) > 1] or lines or [""]
    return next((line for line in worded if re.search(_LOOKS_WRONG, line)), worded[0])


def without_our_advice(output: str) -> str:
    """An output without the advice of ours that it may echo."""
    return "\n".join(line for line in clip_output(output).split("\n") if "[terra-mem " not in line)
