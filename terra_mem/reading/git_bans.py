"""Turn the words after "never" into rules about commits and pushes."""

import re

from terra_mem.reading.names import NAME, Name
from terra_mem.reading.plain_rule import RuleFields

_FORCE = r"\s(--force|-f\b|\+\w)"
_MODELS = "claude|anthropic|copilot|codex|chatgpt|openai|cursor|gemini"
_AS_VERB = {"git push": "push", "git commit": "commit", "git push --force": "force push"}
_ACT = (
    r"force[- ]?push(?:es|ing)?|push(?:es|ing)?|amend(?:ing)?|work(?:ing)?"
    r"|(?:(?:make|making|create|creating) (?:an? |any )?(?:git )?|auto-?)?commit(?:s|ting)?"
)
_BRANCH = rf"(?:main|master|trunk|develop|dev|production|staging|{NAME})"
_OR = r"(?:,? or |,? and |, | ?/ ?)"
_FORM = (
    rf"(?:run |use |do )?(?:an? |git )?(?P<acts>(?:{_ACT})(?:{_OR}(?:{_ACT}|merge|stage))*)?"
    r"(?: (?:any |your |the )?(?:changes|code|anything|work|commits))?"
    r"(?: to (?:the |a )?(?:remote|origin|github|repo|repository))?"
    rf"(?: ?(?P<how>to|on|onto|into) (?:the )?(?P<branches>{_BRANCH}(?:{_OR}{_BRANCH})*)"
    r"(?: branch(?:es)?| itself)?)?"
)


def read_git_ban(said: str, names: dict[str, Name], passage: str) -> tuple[RuleFields, ...]:
    def spelt(text: str) -> str:
        return re.sub(NAME, lambda mark: names[mark[0]].text.lower(), text)

    if re.search(r"co-?author", spelt(said)):
        if re.search(r"\b(?:without|omit|forget|remove|strip|skip|drop|if|when|pr)\b", said):
            return ()
        who = f".*({_MODELS})" if re.search(rf"\b(?:ai|{_MODELS})\b", spelt(passage)) else ""
        return ({"when": "commit", "matches": f"(?i)co-authored-by:{who}"},)
    said = re.sub(rf" to ({NAME})$", lambda m: "" if spelt(m[1]) == "git" else m[0], said)
    # In "never `git push` to main" the command is a verb.
    said = re.sub(rf"{NAME}(?= (?:to|on) )", lambda m: _AS_VERB.get(spelt(m[0]), m[0]), said)
    found = re.fullmatch(_FORM, said)
    if not found or not (found["acts"] or (found["how"] == "on" and "branch" in passage)):
        return ()
    listed = re.findall(_BRANCH, found["branches"] or "")
    branches = [names[b].text.removeprefix("origin/") if b in names else b for b in listed]
    if not all(re.fullmatch(r"(?!origin$|upstream$)[\w/-]*[\w*]", name) for name in branches):
        return ()
    where = {"branches": branches} if branches else {}
    rules: list[RuleFields] = []
    for act in re.findall(_ACT, found["acts"] or "work"):
        if act.startswith("force"):
            rules.append({"when": "push", **where, "matches": _FORCE})
        elif act.startswith("amend"):
            rules.append({"when": "run", "command": ["git commit --amend"], **where})
        elif branches or not act.startswith("work"):
            rules.append({"when": "push" if act.startswith("push") else "commit", **where})
    return tuple(rules)
