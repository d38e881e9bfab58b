"""Find the person's own words in a prompt, among what hosts, hooks and other agents put there."""

import re

from terra_mem.text.own_words import without_briefing

# A host writes these around its own text. Other tags may be the user's: HTML, or their own markup.
_INJECTED_TAGS = (
    r"system[-_](?:reminder|instructions?|message|notification)|(?:hook|session|environment)_context"
    r"|(?:task|agent|subagent)[-_]notification|teammate-message|user[-_]instructions"
    r"|command-(?:name|message|args|contents)|local-command-[a-z]{1,20}|ide_[a-z_]{1,20}"
    r"|bash-(?:input|stdout|stderr)|user-prompt-submit-hook|user_shell_command|turn_aborted"
    r"|skill|timestamp|attached_files|additional_data|user_info|tool_use_error|persisted-output"
    r"|manually_attached_skills|hook_prompt"
)
_WHOLLY_INJECTED = (
    "<task-notification>",
    "<command-name>",
    "<command-message>",
    "Implement the following plan",
    "PLEASE IMPLEMENT THIS PLAN",
    "This session is being continued",
    "Another language model started to solve this problem",
    "<state_snapshot>",
    "<analysis>",
    "Your task is to create a detailed summary",
    "Base directory for this skill:",
    "Caveat: The messages below",
    "Operation stopped by hook",
    "Stop hook feedback:",
    "System: Please con",
    "# AGENTS.md",
    '{"task_id":',
    "Briefly inform the user about the task result",
    "Perform any necessary follow-up actions in response to",
    "Analyze this codebase to generate or update `.github/copilot-instructions.md`",
    '@agent Continue: "',
)
# What Cursor's Build button sends, below the title that the model gave its plan.
_BUILD_PLAN = "Implement the plan as specified, it is attached for your reference."
_INJECTED_LINES = ("[terra-mem ", "[Request interrupted by user", "Note: The user's next message")
_SENT_BACK = "[terra-mem end of turn]"  # opens the last line of our reason for going on
_REQUEST_HEADING = "## My request for Codex:"  # the editor's context comes before it
# Claude Code marks a paste, and repeats its id in the closing tag.
_PASTE = r"(?s)<pasted_content\b[^<>]{0,100}>.*?(?:</pasted_content\b[^<>]{0,100}>|\Z)"


def extract_human_text(text: str) -> str:
    """What the person typed or pasted; empty when the whole prompt is a machine's."""
    text = text.replace("\r\n", "\n").lstrip("\ufeff").strip()
    if text.startswith(_WHOLLY_INJECTED):
        return ""
    if "<" in text:
        text = _without_injected_spans(text).strip()
        if "<user_query>" in text:
            text = text.partition("<user_query>")[2].partition("</user_query>")[0]
    text = text.rpartition(_REQUEST_HEADING)[2]
    opening = text.lstrip()
    if opening.startswith(_WHOLLY_INJECTED) or _is_build_plan_prompt(opening) or _is_ours(opening):
        return ""
    return "\n".join(map(_before_injected, without_briefing(text).split("\n"))).strip()


def without_pastes(text: str) -> str:
    return re.sub(_PASTE, "\n", text).strip() if "<pasted_content" in text else text


def _is_ours(text: str) -> bool:
    """Whether it is our reason for sending the agent back, which some hosts make a prompt of."""
    last_line = text.rstrip().rpartition("\n")[2]
    return text.startswith("[terra-mem ") and last_line.startswith(_SENT_BACK)


def _is_build_plan_prompt(text: str) -> bool:
    below_title = text[:500].partition("\n")[2].lstrip()
    return text.startswith(_BUILD_PLAN) or below_title.startswith(_BUILD_PLAN)


def _before_injected(line: str) -> str:
    for opening in _INJECTED_LINES:
        line = line.partition(opening)[0]
    return line


def _without_injected_spans(text: str) -> str:
    opening = re.compile(rf"<({_INJECTED_TAGS})(?:\s[^<>]{{0,500}})?>")
    kept, position, unclosed = [], 0, set()
    at = 0
    while tag := opening.search(text, at):
        end = -1 if tag[1] in unclosed else text.find(f"</{tag[1]}>", tag.end())
        if end >= 0:
            kept.append(text[position : tag.start()])
            position = at = end + len(tag[1]) + 3
        elif text[tag.start() - 1 : tag.start()] in ("", "\n"):  # a span that was cut short
            return "".join([*kept, text[position : tag.start()]])
        else:  # the person mentions a tag
            unclosed.add(tag[1])
            at = tag.end()
    return "".join([*kept, text[position:]])
