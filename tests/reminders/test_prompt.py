import json
import os
import time

import pytest
from recorded import cursor
from support import told

from terra_mem.engine.handlers import handle_event
from terra_mem.hooks.responder import HookResponder
from terra_mem.store.events import Event
from terra_mem.store.stamps import UNSETTLED_NS

CARDS = {
    "merge": (
        "Guest baskets merge on login by the larger quantity",
        "The anonymous basket is keyed by a cookie.\n"
        "basket/merge.py merge_baskets() keeps the larger quantity; summing surprised customers.\n"
        "Support has a canned answer for this.",
    ),
    "state": ("State is kept in Zustand, never Redux", "Redux tripled the boilerplate."),
    "coupons": ("Coupons never stack", "A second promo code replaces the first."),
    "invoices": ("Invoice numbers are gapless", "The tax office wants an unbroken series."),
    "mail": ("Development email goes to Mailpit", "The inbox is at localhost:8025."),
}
REVERSAL = "make merge_baskets add the quantities up"
FILLER = [f"Step {n}: tidy module number {n} and keep its tests passing." for n in range(40)]


def write_card(project, card_id, title, body="", **fields):
    meta = {"type": "reference_doc", "id": card_id, "title": title} | fields
    front = "".join(f"{key}: {json.dumps(value)}\n" for key, value in meta.items())
    project.write(f".memory/learnings/{card_id}.md", f"---\n{front}---\n{body}\n")


@pytest.fixture
def shop(project):
    for card_id, (title, body) in CARDS.items():
        write_card(project, card_id, title, body)
    return project


def reminders(project, prompt, session=None):
    """The lines about cards that a prompt gets, by id; in a new session unless one is named."""
    project.memory().index.close()
    session = session or os.urandom(4).hex()
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": session, "prompt": prompt}
    responder = HookResponder()
    reply = responder.answer("claude", payload | {"cwd": str(project.root)})
    responder.close()
    assert "fault" not in reply.get("systemMessage", "")
    lines = (line for line in told(reply).split("\n") if line.startswith("[terra-mem memory "))
    return dict(line.removeprefix("[terra-mem memory ").split("] ", 1) for line in lines)


def test_a_prompt_that_reverses_a_decision_gets_its_title_and_the_sentence_that_matters(shop):
    assert told(shop.hook("UserPromptSubmit", prompt=REVERSAL)).startswith(
        "[terra-mem memory merge] Guest baskets merge on login by the larger quantity:"
        " basket/merge.py merge_baskets() keeps the larger quantity; summing surprised customers. ("
    )


@pytest.mark.parametrize(
    ("prompt", "card_id"),
    [
        ("why is mergeBaskets so slow", "merge"),
        ("simplify basket/merge.py", "merge"),
        ("set up redux for the settings screen", "state"),
        ("allow a coupon on top of a promo code", "coupons"),
        ("Back again. Could the invoice numbers come from a sequence? Ask if unsure.", "invoices"),
    ],
)
def test_a_card_comes_for_what_it_names(shop, prompt, card_id):
    assert list(reminders(shop, prompt)) == [card_id]


@pytest.mark.parametrize(
    "prompt",
    [
        "yes",
        "commit and push",
        "merge main into this branch",
        "/login",
        "make the logo on the invoice bigger",
        "keep going, and tell me what state the code is in",
        "see https://example.com/coupons/promo/stack",
        "\n".join(FILLER),
        '"quoted" OR NEAR(a b) * ^ \0 \ud800 ; DROP TABLE cards',
        "-" * 50_000,
        "a_" * 50_000,
    ],
    ids=lambda prompt: ascii(prompt[:20]),
)
def test_other_prompts_get_nothing(shop, prompt):
    assert reminders(shop, prompt) == {}


@pytest.mark.parametrize(
    ("code", "prose"),
    [("load it with Order.find", "find the order"), ("inline settle()", "settle it")],
)
def test_ordinary_words_count_as_a_name_where_both_write_them_as_code(shop, code, prose):
    write_card(shop, "scope", "Queries are scoped by tenant", "See Order.find and settle().")
    assert (list(reminders(shop, code)), reminders(shop, prose)) == (["scope"], {})


def test_an_error_of_everyday_words_is_found_word_for_word(shop):
    title = "too many open files while scanning"
    write_card(shop, "limit", title, "Raise the limit.", type="error_resolution")
    assert list(reminders(shop, "open /srv/a/b: too many open files")) == ["limit"]
    assert reminders(shop, "note: many files are open too") == {}


def test_what_a_card_calls_rejected_counts_as_ruled_out(shop):
    write_card(shop, "pages", "Pages are made on the server", "React was rejected for its size.")
    assert list(reminders(shop, "rewrite the menu in react")) == ["pages"]


def test_in_a_store_of_one_card_its_everyday_words_are_not_taken_for_rare(project):
    write_card(project, "one", "Run the tests with make check", "It sets FIXTURE_ROOT first.")
    assert reminders(project, "fix the tests") == {}
    assert list(reminders(project, "KeyError: FIXTURE_ROOT")) == ["one"]


@pytest.mark.parametrize("place", [0, 20, 40])
def test_one_sentence_of_a_long_prompt_is_enough(shop, place):
    prompt = "\n".join([*FILLER[:place], f"Also {REVERSAL}.", *FILLER[place:]])
    assert list(reminders(shop, prompt)) == ["merge"]


def test_a_request_after_a_huge_paste_is_read(shop):
    log = "\n".join(f"worker {n} finished job {n * 7919}" for n in range(20_000))
    assert list(reminders(shop, f"{log}\n{REVERSAL}")) == ["merge"]


def test_words_that_are_spread_over_a_long_prompt_do_not_add_up(shop):
    spread = ["The guest list is long.", "Fix the login.", "Use a larger disk.", "Drop the cookie."]
    assert reminders(shop, " ".join([*spread, *FILLER[:5]])) == {}


def test_a_card_is_told_once_a_session_and_again_after_a_compaction(shop):
    assert list(reminders(shop, REVERSAL, "s1")) == ["merge"]
    assert reminders(shop, REVERSAL, "s1") == {}
    assert list(reminders(shop, REVERSAL, "s2")) == ["merge"]
    shop.hook("PostCompact", "s1", trigger="auto", compact_summary="Baskets.")
    assert list(reminders(shop, REVERSAL, "s1")) == ["merge"]


def test_where_a_prompt_has_no_place_for_a_card_it_comes_with_the_next_result(shop):
    asked = cursor("beforeSubmitPrompt", shop.root, prompt=REVERSAL)
    ran = cursor("postToolUse", shop.root, tool_name="Shell", tool_input={"command": "ls"})
    replies = [HookResponder().answer("cursor", payload) for payload in (asked, ran, ran)]
    assert ["memory merge]" in str(reply) for reply in replies] == [False, True, False]


def test_each_request_of_a_prompt_gets_its_own_card(shop):
    prompt = f"{REVERSAL}. Then allow a coupon on top of a promo code."
    assert list(reminders(shop, prompt)) == ["merge", "coupons"]


def test_no_more_than_three_cards_come(project):
    names = [f"sync_{thing}_ledger" for thing in ("bank", "card", "cash", "loan", "gift")]
    for name in names:
        write_card(project, name[5:9], f"{name} must not retry")
    assert len(reminders(project, f"add retries to {', '.join(names)}")) == 3


@pytest.mark.parametrize(
    "fields", [{"enabled": False}, {"status": "deprecated"}, {"subtype": "session_summary"}]
)
def test_cards_that_give_no_advice_are_not_told(project, fields):
    write_card(project, "merge", *CARDS["merge"], **fields)
    assert reminders(project, REVERSAL) == {}


def test_a_superseded_card_gives_way_to_its_successor(shop):
    write_card(shop, "newer", "merge_baskets sums the quantities", supersedes=["merge"])
    assert list(reminders(shop, REVERSAL)) == ["newer"]


def test_an_untrusted_clone_tells_nothing(shop):
    shop.commit()
    clone = shop.clone("clone")
    assert "memory merge" not in told(clone.hook("UserPromptSubmit", prompt=REVERSAL))
    clone.ok("trust", "--yes")
    assert list(reminders(clone, REVERSAL)) == ["merge"]


@pytest.mark.parametrize(
    "prompt",
    [
        f"<task-notification>{REVERSAL}</task-notification>",
        f"This session is being continued from a previous conversation. {REVERSAL}",
        f"[terra-mem memory x] {REVERSAL}\n[terra-mem end of turn] Put this right.",
    ],
)
def test_what_a_machine_wrote_gets_nothing(shop, prompt):
    assert reminders(shop, prompt) == {}


def test_a_rule_is_not_told_back_to_the_prompt_that_states_or_replaces_it(project):
    assert reminders(project, "from now on always use pnpm instead of yarn") == {}
    [draft] = project.json("learn", "list")
    assert list(reminders(project, "add lodash with yarn")) == [draft["id"]]
    assert reminders(project, "from now on always use yarn instead of pnpm") == {}


def test_a_learned_pitfall_comes_for_its_own_error_and_only_with_a_fix(project):
    error = "bash: line 1: mypy: command not found"
    project.before("mypy src")
    project.after("mypy src", 127, error)
    assert reminders(project, f"I get {error}") == {}
    project.before("uv run mypy src")
    project.after("uv run mypy src")
    [line] = reminders(project, "what now?\nzsh: command not found: mypy").values()
    assert "Fix: " in line and "uv run" in line
    assert reminders(project, "zsh: command not found: ruff") == {}
    assert reminders(project, "what does mypy make of src") == {}


def test_an_error_comes_with_what_to_do(project):
    body = "The base image lacks it.\nIt broke in March.\nInstall libpango in the runtime stage."
    title = "WeasyPrint cannot load library libpango"
    write_card(project, "pango", title, body, type="error_resolution")
    line = reminders(project, "OSError: cannot load library libpango in the base image")["pango"]
    assert line.startswith(f"{title}: The base image lacks it. Install libpango in the runtime")


def test_of_a_long_card_the_passage_that_matches_is_told_without_its_markup(project):
    notes = "\n\n".join(f"## Topic {n}\n\nSome notes on topic {n} of the shop." for n in range(200))
    wanted = "- **Never** call `purge_ledger` twice."
    write_card(project, "long", "Handbook", f"{notes}\n\n## Ledger\n\n{wanted}\n\n{notes}")
    line = reminders(project, "run purge_ledger again")["long"]
    assert line.startswith("Handbook: Never call `purge_ledger` twice. (")


def test_a_line_that_was_wrapped_is_told_as_a_whole_sentence(project):
    body = (
        "We looked at it twice. The nightly job calls purge_ledger only after the\nbank has paid."
    )
    write_card(project, "wrapped", "Ledger notes", body)
    assert "only after the bank has paid." in reminders(project, "move purge_ledger")["wrapped"]


def test_an_identifier_is_found_among_a_thousand_cards_that_share_its_words(project):
    for n in range(1000):
        write_card(project, f"n{n}", f"Baskets note {n}", f"Merge the quantities of batch {n}.")
    write_card(project, "merge", *CARDS["merge"])
    time.sleep(2 * UNSETTLED_NS / 1e9)  # or the hook takes them all for changed again
    assert list(reminders(project, REVERSAL)) == ["merge"]
    assert reminders(project, "merge the quantities") == {}


@pytest.mark.parametrize(
    ("title", "body", "related", "unrelated"),
    [
        (
            "Rechnungsnummern sind lückenlos",
            "Das Finanzamt will es so, und wir dürfen die Nummer nicht aus einer Sequenz nehmen.",
            "können wir die Rechnungsnummern aus einer Sequenz nehmen?",
            "kannst du das bitte so machen, dass wir die Tests nicht aus einer Datei nehmen",
        ),
        (
            "Los cupones nunca se acumulan",
            "Un segundo código de descuento reemplaza al primero, y no hay que cambiar eso.",
            "quiero que los cupones se acumulan con el descuento",
            "hay que cambiar el color de los botones, y eso es lo primero",
        ),
        (
            "Купоны никогда не суммируются",
            "Второй промокод заменяет первый, и это не надо менять.",
            "пусть купоны суммируются",
            "это не надо менять, сделай первый пункт",
        ),
        (
            "优惠券不能叠加",
            "第二个优惠码会替换第一个，我们不需要修改这个问题。",
            "让优惠券可以叠加使用",
            "我们需要修改这个问题",
        ),
        (
            "クーポンは併用できません",
            "二つ目のコードは最初のものを置き換えます。変更しないでください。",
            "クーポンを併用できるようにしてください",
            "最初のテストを変更してください",
        ),
    ],
    ids=["de", "es", "ru", "zh", "ja"],
)
def test_other_languages_have_everyday_words_too(project, title, body, related, unrelated):
    write_card(project, "card", title, body)
    assert list(reminders(project, related)) == ["card"]
    assert reminders(project, unrelated) == {}


def test_a_card_whose_file_has_changed_says_so(shop):
    shop.write("basket/merge.py", "def merge_baskets(): ...\n")
    shop.commit("Add baskets")
    shop.write("basket/merge.py", "def merge_baskets(): return []\n")
    shop.commit("Empty the baskets")
    assert "Empty the baskets" in reminders(shop, REVERSAL)["merge"]


def test_a_prompt_of_the_past_gets_nothing(shop):
    event = Event("prompt", "old", "claude", str(shop.root), 1.0, REVERSAL)
    assert "memory merge" not in handle_event(shop.memory(), event, journaled=True).to_model
    assert "memory merge" in handle_event(shop.memory(), event).to_model


def test_a_prompt_in_an_empty_store_loads_no_search(project):
    payload = json.dumps({"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "hi"})
    done = project.spawn("hook", "claude", stdin=payload, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "terra_mem.memory.postings" in done.stderr
    assert "prompt_match" not in done.stderr
