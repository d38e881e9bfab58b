"""Read "run X before committing, pushing or finishing" and "after changing P, run X"."""

import re
from collections.abc import Sequence

from terra_mem.commands.tools import find_tool
from terra_mem.reading import wording as w
from terra_mem.reading.names import NAME, Name, named_in
from terra_mem.reading.plain_rule import DOCUMENTS, RuleFields, one_or_list

_LANGUAGE_FILES = {
    "go": ["*.go"],
    "python": ["*.py"],
    "rust": ["*.rs"],
    "ruby": ["*.rb"],
    "swift": ["*.swift"],
    "typescript": ["*.ts", "*.tsx"],
    "proto": ["*.proto"],
}
_ANY_CODE = (
    r"\b(?:any|all|each|every|your|the|a|an|in|under|inside|or|and|like|code|source|files?|anything"
    r"|something|making|folder|directory)\b|[,.:/]"
)
_ORDER = (
    r"(?:re-?)?(?:run|use|execute|call|format|test|lint|check|verify|validate|ensure|make sure"
    r"|confirm|generate|build|type-?check)\b"
)
# Other ways to say "before" and "after".
_REWORDED = (
    (
        rf"^{w.NOT} (\w+(?: or \w+)?)(?: \w+)? (?:without (?:first )?running|until) ({w.NAMES})"
        r"(?: first| pass(?:es)?| succeeds?)?$",
        r"before \1, run \2",
    ),
    (
        r"^(?:finish|end) (?:each|every|a|the|your) \w+ (?:by running|with) ",
        "before finishing, run ",
    ),
    (
        r"^(?:any |a |every )?((?:changes?|edits?) to .+?) (?:requires?|needs?)(?: running)? ",
        r"after \1, run ",
    ),
    (r",? or (?:when|once) you .*\bdone\b.*", ""),
)
_NARROWING = (
    r" (?!(?:run|and|always|to (?:ensure|check|catch|verify|make|avoid|keep)|checklist|checks"
    r"|requirements|steps|so|or the|because|you)\b)\w"
)
_PURPOSE = rf"({NAME})[, ]+(?:so|because|since|which|or the|or it|to|[-–—] (?!only|if))\b.*"
# These are the act itself, or only look.
_NO_STEP = r"(?:git (?:add|commit|status|log|checkout|switch|diff$)|cd|echo|export|gh pr)\b"


def read_required_step(
    sentence: str, names: dict[str, Name], leads: Sequence[str] = ()
) -> list[RuleFields]:
    """The rules for a step that a sentence requires. Its moment may be in the lead above it."""
    sentence = re.sub(w.OPENING, "", sentence)
    for form, plain in _REWORDED:
        sentence = re.sub(form, plain, sentence)
    moments, rest = _take_moments(sentence, names)
    is_listed = not moments and rest == sentence
    for lead in reversed(leads[-2:]) if is_listed else ():
        moments, remark = _take_moments(re.sub(r".*\. ", "", lead), names)
        if re.search(w.OPTIONAL + r"|\b(?:hooks?|runs|automatic\w*|one of|either)\b", remark):
            return []
        if moments or not re.match(_ORDER, re.sub(w.OPENING, "", lead)):
            break
    steps = _steps(rest, names, is_listed) if moments else []
    return [moment | {"unless_ran": steps} for moment in moments if steps]


def names_moment(lead: str, names: dict[str, Name]) -> bool:
    return bool(_take_moments(lead, names)[0])


def _take_moments(sentence: str, names: dict[str, Name]) -> tuple[list[RuleFields], str]:
    """When a step is due, as the other keys of its rules, and the rest of the sentence."""
    moment = "|".join(w.MOMENTS.values())
    before = re.search(
        rf"\b{w.BEFORE}((?:{moment})(?:(?:,? or |,? and |/|, )(?:{moment}))*)\b"
        r"(?: (?:any |your |the |a |an )?(?:changes?|code|work|task|anything|turn|session))?",
        sentence,
    ) or re.search(rf"\b(?:{w.WHEN_DONE})()", sentence)
    when = []
    if before:
        said = before[1] or "finish"
        when = [name for name, words in w.MOMENTS.items() if re.search(rf"\b(?:{words})\b", said)]
        if re.match(_NARROWING, sentence[before.end() :]):
            return [], ""  # "before pushing a tag"
        sentence = sentence.replace(before[0], ",")
    files: RuleFields | None = {}
    if after := re.search(rf"\b{w.AFTER_CHANGING}", sentence):
        files = _files(" ".join(filter(None, after.groups())), names)
        sentence = sentence.replace(after[0], ",")
        when = when or (["commit", "finish"] if files and "paths" in files else ["finish"])
    if files is None:
        return [], ""
    moments: list[RuleFields] = []
    if "pull request" in when:
        when.remove("pull request")
        moments += [] if "paths" in files else [{"when": "run", "command": ["gh pr create"]}]
    if when:
        moments.append({"when": one_or_list(when), **files})
    return moments, sentence


def _files(said: str, names: dict[str, Name]) -> RuleFields | None:
    """The keys for the files whose change calls for a step, or None if they cannot be told."""
    said = re.sub(r" (?:to (?:ensure|check|verify|keep|make|\w+ate)|so|and before)\b.*", "", said)
    words = re.sub(f"{_ANY_CODE}|{NAME}", " ", said).split()
    paths = []
    for name in named_in(said, names):
        paths += _LANGUAGE_FILES.get(name.text) or [name.path()]
    if not paths and len(words) == 1 and words[0] in _LANGUAGE_FILES:
        return {"paths": _LANGUAGE_FILES[words[0]]}
    if paths:
        return {"paths": paths} if all(paths) and len(words) <= 1 else None
    return None if words else {"except_paths": [*DOCUMENTS, "docs/"]}


def _steps(said: str, names: dict[str, Name], is_listed: bool) -> list[str | list[str]]:
    said = re.sub(_PURPOSE, r"\1", said)
    label = r"^[\w -]{1,25}: (?=.*\w)" if not re.match(_ORDER, said) else "^$"
    if re.search(w.OPTIONAL, said) or re.search(w.LIMITING, said.partition(":")[0].strip(", ")):
        return []
    said = re.sub(w.OPENING, "", re.sub(label, "", said).lstrip(",:-–— "))
    is_order = re.match(_ORDER, said) or re.match(
        rf"{w.NAMES}(?: (?:must|should|has to) |\W*$)", said
    )
    if not (is_order or is_listed) or re.search(rf"{NAME}.* (?:for|in|from|on|over) ", said):
        return []
    steps: list[str | list[str]] = []
    listed = re.search(rf"{NAME}(?:(?:,? (?:and|or|then|and then)|,)(?: run)? {NAME})*", said)
    for mark in re.findall(NAME, listed[0]) if listed else ():
        for part in names[mark].text.split(" && "):
            is_run = bool(re.match(r"(?:re-?)?(?:run|execute)\b", said)) or " " in part
            command = Name(part, names[mark].quoted).command(is_run=is_run)
            is_topic = not names[mark].quoted and not is_run
            if command and not is_topic and not re.match(_NO_STEP, command):
                steps.append(_without_arguments(command))
    if listed and " or " in listed[0] and len(steps) > 1:
        return [[step for step in steps if isinstance(step, str)]]
    return steps


def _without_arguments(command: str) -> str:
    """`ruff check` for `ruff check --fix .`: the same step is often run on other files."""
    program, *words = command.split()
    kept = [program]
    for word in words:
        if re.match(r"[.]|-(?!m$)|.*/", word) and kept[-1] not in ("run", "exec", "bash", "sh"):
            break
        kept.append(word)
    tool = find_tool(program)
    is_cut_short = len(kept) == 1 and (tool.subcommands or tool.code or tool.wraps)
    return command if is_cut_short or program == "git" else " ".join(kept)
