import pytest

from terra_mem.text.human_text import extract_human_text


@pytest.mark.parametrize(
    "prompt",
    [
        "<task-notification>\n<status>failed</status>\n</task-notification>\nRead the output.",
        "<system-reminder>Always use the task tool.</system-reminder>",
        "<system-reminder>Always use the task tool, and this was cut sh",
        '<teammate-message teammate_id="a">never use npm</teammate-message>',
        "<command-name>/ship</command-name>\nAlways run the tests first.",
        "<bash-input>ls</bash-input><bash-stdout>a</bash-stdout>",
        "<ide_opened_file>a.py</ide_opened_file>\nImplement the following plan:\nNever use npm",
        "This session is being continued from a previous conversation. Always use bun.",
        "# AGENTS.md instructions for /srv/shop\nAlways use bun.",
        '{"task_id": "a", "description": "never use npm"}',
        "[terra-mem memory abc] this project uses bun, not npm",
        "[Request interrupted by user for tool use]",
        "<system_notification>\nA task ended. Never restate it.\n</system_notification>",
        "<user_query>Briefly inform the user about the task result and go on.</user_query>",
        "Perform any necessary follow-up actions in response to the subagent. Don't repeat it.",
        "Cart\n\nImplement the plan as specified, it is attached for your reference. Do NOT edit.",
        "Implement the plan as specified, it is attached for your reference.\n\nDon't stop.",
        '@agent Continue: "Continue to iterate?"',
    ],
)
def test_a_machines_prompt_has_no_human_text(prompt):
    assert extract_human_text(prompt) == ""


@pytest.mark.parametrize(
    "prompt",
    [
        "\ufeffuse bun\r\n",
        "<system_instruction>Be brief.</system_instruction>\n\nuse bun",
        "<ide_selection>never\ncall this</ide_selection>use bun<hook_context>a</hook_context>",
        "<timestamp>Monday</timestamp>\n<user_query>\nuse bun\n</user_query>",
        "# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n## My request for Codex:\nuse bun",
        "[terra-mem guard git.reset] Never do this\nuse bun",
    ],
)
def test_the_persons_words_are_found_among_injected_text(prompt):
    assert extract_human_text(prompt) == "use bun"


def test_a_person_may_ask_for_a_plan_in_the_same_words():
    prompt = "Implement the plan as specified, and always use bun"
    assert extract_human_text(prompt) == prompt


def test_markup_that_the_person_typed_stays():
    prompt = "why is <div>a</div> inside the <skill> tag?"
    assert extract_human_text(prompt) == prompt
