"""What Aider writes as if it had been typed, and what the model writes as if Aider had."""

import pytest
from transcript_writers import outcomes, read, said

OPENING = "\n# aider chat started at 2026-02-01 10:00:00\n\n> Aider v0.86.1~\n"
TOKENS = "> Tokens: 2k sent, 90 received.~\n"
PLAN = "Split the cart module.\n\n> Keep the old name.\n\nAlways use uv, never pip."


def typed(text):
    return "\n" + "".join(f"#### {line}~\n" for line in text.split("\n"))


def answer(text):
    return f"\n{text}\n\n"


@pytest.fixture(params=["as written", "windows", "trimmed"])
def chat(request, tmp_path):
    def write(*parts, opening=OPENING):
        text = "".join([opening, *parts]).replace("~", "  ")
        if request.param == "trimmed":
            text = "\n".join(line.rstrip() for line in text.split("\n"))
        path = tmp_path / "chat.md"
        path.write_text(text, newline="\r\n" if request.param == "windows" else "\n")
        return path

    return write


@pytest.mark.parametrize("asked", ["", "> Edit the files? (Y)es/(N)o [Yes]: y~\n"])
@pytest.mark.parametrize("thought", ["", "<thinking-content-1>\nHm.\n</thinking-content-1>\n"])
def test_the_architects_answer_is_not_a_prompt(chat, asked, thought):
    architect = [typed("Tidy up"), answer(thought + PLAN), TOKENS, asked, typed(PLAN)]
    path = chat(*architect, answer("Done."), TOKENS, typed("Thanks"))
    assert said(path) == ["Tidy up", "Thanks"]


def test_words_taken_from_an_answer_are_still_the_persons(chat):
    first = [typed("Which?"), answer("Say one of:\nuse uv\nuse pip"), TOKENS, typed("use uv")]
    path = chat(*first, answer("Now type\n/run uv sync"), TOKENS, typed("/run uv sync"))
    assert (said(path), outcomes(path)) == (["Which?", "use uv"], [("uv sync", None)])


@pytest.mark.parametrize("mode", ["ask", "code", "architect", "context"])
def test_a_forwarded_prompt_counts_once_until_it_is_typed_again(chat, mode):
    path = chat(typed(f"/{mode} Why?"), typed("Why?"), answer("Because."), TOKENS, typed("Why?"))
    assert said(path) == ["Why?", "Why?"]


def test_a_path_in_a_prompt_is_not_a_mode(chat):
    assert said(chat(typed("Move it to lib/code and test"))) == ["Move it to lib/code and test"]


@pytest.mark.parametrize(
    "text",
    [
        "# Fix any errors below, if possible.\n\n## Running: ruff check\n\nNever use a bare except",
        "# Question: how do I quit\n\n# Relevant docs:\n\nAlways use /exit.",
        "Add file to the chat? (Y)es/(N)o/(A)ll/(S)kip all [Yes]: all",
        'Find the "AI" comments below in the files.',
    ],
)
def test_aiders_own_input_is_not_a_prompt(chat, text):
    assert said(chat(typed("Go"), answer("Yes."), TOKENS, typed(text))) == ["Go"]


def test_the_models_headings_and_quotes_are_neither_typed_nor_run(chat):
    prose = "So:\n\n#### 1. Never use pip~\nText.\n\n#### **Note**~\n\n> Running make is slow"
    path = chat(typed("Go"), answer(prose), typed("Next,\nplease"))
    assert (said(path), outcomes(path)) == (["Go", "Next,\nplease"], [])


def test_the_output_of_git_is_kept_and_a_later_interruption_is_not_its_own(chat):
    leaving = ">~\n> ^C again to exit~\n"
    path = chat(
        typed("/run make"),
        "> Add 0.1k tokens of command output to the chat? (Y)es/(N)o [Yes]: n~\n" + leaving,
        typed("/git stauts"),
        "> git: 'stauts' is not a git command.\nSee 'git --help'.~\n" + leaving,
    )
    assert outcomes(path) == [("make", None), ("git stauts", None)]
    assert read(path)[0][1].output.startswith("git: 'stauts' is not a git command.\nSee")


def test_what_a_test_prints_is_not_another_command(chat):
    printed = "> Running 2 checks\n1 failed~\n> Added 2 lines of output to the chat.~\n"
    path = chat(typed("/test make check"), printed)
    assert outcomes(path) == [("make check", 1)]
    assert read(path)[0][0].output == "Running 2 checks\n1 failed"


def test_a_history_that_lost_its_opening(chat):
    first = [typed("Go"), answer("Yes."), TOKENS]
    [alone] = read(chat(*first, opening=""))[0]
    grown = read(chat(*first, OPENING, typed("More"), opening=""))[0]
    assert [event.session for event in grown] == [alone.session, "aider-20260201-100000"]
    assert alone.text == "Go"
    assert alone.session.startswith("aider-")
