import json
import time
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import DATA

from terra_mem.memory import bm25, relevance
from terra_mem.memory.duplicates import find_near_duplicates
from terra_mem.memory.index import CardFilter
from terra_mem.memory.search import search
from terra_mem.store.cards import timestamp


@pytest.fixture
def card(project):
    def write(name, body, type="reference_doc", **keys):
        keys = {"type": type, "title": "Note", "timestamp": "2024-01-01"} | keys
        header = "".join(f"{key}: {json.dumps(value)}\n" for key, value in keys.items())
        return project.write(f".memory/learnings/{name}.md", f"---\n{header}---\n{body}\n")

    return write


@pytest.fixture
def found(project):
    return lambda *arguments: [card["id"] for card in project.json("recall", *arguments)]


@pytest.mark.parametrize("few", [0, 100], ids=["as a large store", "as a new store"])
def test_operational_queries_find_their_card_first(project, card, monkeypatch, few):
    monkeypatch.setattr(bm25, "FEW_CARDS", few)
    cards = tomllib.loads((DATA / "ranking" / "operations.toml").read_text())
    expected = {query: name for name, keys in cards.items() for query in keys.pop("queries")}
    for name, keys in cards.items():
        card(name, **keys)
    memory = project.memory()
    first = {query: [hit.card.id for hit in search(memory, query, 1)] for query in expected}
    assert first == {query: [name] for query, name in expected.items()}


def test_a_query_is_pasted_text_and_never_syntax(card, found):
    cards = {
        "don't": "Don't do that.",
        "src/a.py:12": "It broke in src/a.py:12 today.",
        "--force": "Pass --force to it.",
        "-rf": "With -rf it goes.",
        "C++": "Written in C++ long ago.",
        "retry OR": "We retry twice.",
        'title:"quoted NEAR(': "A quoted word.",
    }
    card("decoy", "Force, force: C, C, rf, py, src and 12.")
    for number, body in enumerate(cards.values()):
        card(f"n{number}", body)
    assert [found(query)[0] for query in cards] == [f"n{number}" for number in range(len(cards))]
    assert [found(query) for query in ('"', "", "*", "^:-", "\udcff")] == [[]] * 5
    assert found("--", "--force") == found("--limit", "9", "--force") == found("--force")


def test_any_text_can_be_searched(project, card):
    card("only", "alpha")
    memory = project.memory()

    @given(st.text(st.characters()))
    def check(text):
        assert [hit.card.id for hit in search(memory, f"alpha {text}")] == ["only"]

    check()


@pytest.mark.parametrize("noise", ["word ", "a", "aB", "a.", "-a", " \n", "数"])
def test_a_megabyte_is_searched_by_its_ends(project, card, noise):
    card("only", "The quokka escaped.\n\n" + noise * 20_000)
    text = noise * (1_000_000 // len(noise)) + " quokka"
    assert [card["id"] for card in project.json("recall", "-", stdin=text)] == ["only"]


def test_a_long_question_needs_only_some_of_its_words(card, found):
    card("wanted", "Staging migrations hold a lock.")
    for number in range(8):
        card(f"n{number}", f"Something else about a lock, number {number}.")
    assert found("why would yesterday's staging migration never release locks")[0] == "wanted"


def test_in_a_new_store_shared_words_still_outweigh_one_stray_word(card, found):
    card("first", "The database pool has a timeout.")
    card("second", "The database pool hit its timeout again last night.")
    card("stray", "Raise invoices on the first of the month.")
    assert found("raise database pool timeout") == ["first", "second", "stray"]


def test_a_query_of_stop_words_is_searched_as_typed(card, found):
    card("hamlet", "To be or not to be.")
    card("other", "Not that it has to be, or will be.")
    card("third", "Unrelated.")
    assert found("to be or not to be") == ["hamlet", "other"]
    assert found("what is to be unrelated") == ["third"]


def test_scripts_without_spaces_are_found_by_character_pairs(card, found):
    card("chinese", "数据库迁移失败了")
    card("japanese", "本番のRedisサーバーを再起動した")
    card("korean", "데이터베이스를 복구했다")
    queries = ["迁移", "库", "了", "redis", "ｒｅｄｉｓ", "サーバー", "복구", "移迁"]
    expected = [["chinese"]] * 3 + [["japanese"]] * 3 + [["korean"], []]
    assert [found(query) for query in queries] == expected


def test_names_in_code_match_whole_and_by_their_parts(card, found):
    card("camel", "Call getUserById on the HTTPServer.")
    card("snake", "Set max_retry_count in café.toml.")
    queries = ["user id", "getuserbyid", "get_user_by_id", "http server", "maxRetryCount", "cafe"]
    assert [found(query) for query in queries] == [["camel"]] * 4 + [["snake"]] * 2


def test_irregular_words_match_their_other_forms(card, found):
    card("past", "The upgrade broke it, and we won't retry.")
    card("present", "Builds run nightly.")
    assert [found(query) for query in ("break", "Broken", "built", "win")] == [
        ["past"],
        ["past"],
        ["present"],
        [],
    ]


def test_the_thesaurus_widens_a_search_but_the_typed_word_leads(project, card, found):
    project.ok("kg", "add", "ledger", "--related", "general journal")
    card("typed", "The ledger closes monthly, after a long and careful review by two people.")
    card("related", "General journal.")
    card("stray", "A journal, in general.")
    assert found("ledger") == ["typed", "related"]


@pytest.mark.parametrize("joint", ["\n\n", "\n"])
def test_words_close_together_beat_the_same_words_far_apart(card, project, joint):
    filler = [f"Line {number} is about nothing." for number in range(12)]
    card("apart", joint.join(["A kiln.", *filler, "A glaze."]))
    card("close", joint.join([*filler[:6], "A kiln.", "A glaze.", *filler[6:], "More."]))
    card("other", joint.join(filler))
    first, second = search(project.memory(), "kiln glaze")
    assert (first.card.id, second.card.id) == ("close", "apart")
    assert "A kiln.\nA glaze." in first.text


def test_importance_orders_equally_relevant_cards(project, card):
    memory = project.memory()
    for name in ("plain", "repeated", "broken", "confirmed", "alone"):
        card(name, "Cache trouble.")
    card("low", "Cache trouble.", severity="low")
    card("critical", "Cache trouble.", severity="critical")
    card("approved", "Cache trouble.", verified=[{"by": "human:dev"}])
    card("recent", "Cache trouble.", timestamp=timestamp(time.time()))
    for subject, kind, agents in [
        ("repeated", "repeated", "a"),
        ("confirmed", "worked", "aab"),
        ("alone", "worked", "aaa"),
        ("broken", "worked", "a"),
        ("broken", "fix_failed", "a"),
    ]:
        for agent in agents:
            memory.record_evidence(subject, kind, at=1, agent=agent)
    ranked = {card["id"]: card["trust"] for card in project.json("recall", "cache")}
    assert " ".join(ranked) == "critical approved confirmed recent repeated alone plain low broken"
    assert [ranked[name] for name in ("approved", "confirmed", "alone")] == [
        "approved",
        "confirmed",
        "unverified",
    ]


def test_importance_does_not_beat_a_clearly_better_match(card, found):
    card("exact", "The cache warms at dawn.")
    card("loud", "The cache is large.", severity="critical", timestamp=timestamp(time.time()))
    card("other", "Unrelated.")
    assert found("cache warms at dawn") == ["exact", "loud"]


def test_a_matching_correction_comes_first_but_not_on_a_stray_word(card, found):
    card(
        "rule",
        "Run the linter before each commit, and use the staging database.",
        "human_correction",
    )
    card("guide", "Linter, linter, commit, commit.", title="Linter commit", severity="critical")
    card("pool", "The database pool has a timeout; use it to run jobs.")
    assert found("linter commit")[0] == found("linter")[0] == "rule"
    assert found("database pool timeout")[0] == found("use pool")[0] == "pool"


def test_a_pasted_error_finds_its_card_by_signature(project, card, found):
    error = "ModuleNotFoundError: No module named 'yaml'"
    captured = project.json("learn", "capture", "python app.py", "--error", error)["id"]
    pasted = f'Traceback (most recent call last):\n  File "billing/report.py", line 3\n{error}'
    card("wordy", pasted.replace("yaml", "toml"), title="Traceback in billing report")
    assert found(pasted)[:2] == [captured, "wordy"]


def test_only_active_cards_are_found_and_edits_leave_no_trace(project, card, found):
    card("old", "A walrus.")
    card("off", "A walrus.", enabled=False)
    path = card("new", "A walrus, in C++.\n\nb\n\nc\n\nd", "human_correction", supersedes="old")
    assert found("walrus") == ["new"]
    card("new", "A narwhal.", supersedes="old")
    assert (found("walrus"), found("C++"), found("narwhal")) == ([], [], ["new"])
    path.unlink()
    assert (found("walrus"), found("narwal")) == (["old"], [])


def test_filters_and_limits_reach_past_the_best_candidates(project, card, found, monkeypatch):
    monkeypatch.setattr(relevance, "SCORED_CARDS", 10)
    for number in range(100):
        card(f"n{number}", "cache cache miss")
    card("rare", "eviction")
    card("faint", "cache " + "and so on " * 50, "preference")
    assert found("cache miss eviction", "--type", "preference") == ["faint"]
    assert len(found("cache eviction")) == 10
    assert len(found("cache miss eviction", "--limit", "500")) == 102
    assert project.json("learn", "query", "cache", "--scope", "local") == []


def test_plain_output_is_a_line_and_the_fix_or_passage(project, card):
    card("one", "Text.", "error_resolution", title="Port \x1b[31mtaken", fix="make stop")
    assert (
        project.ok("recall", "port")
        == "one  Port taken  (error_resolution, team)\n    fix: make stop\n"
    )
    nothing = project.run("recall", "zebra")
    assert (nothing.returncode, nothing.stdout, nothing.stderr) == (0, "", "No card matches.\n")


def test_near_duplicates_are_rewordings_not_cards_on_the_same_subject(project, card):
    text = "The staging database is restored from the production snapshot every night"
    card("same", text + ".", title="Staging resets")
    card("subject", "The production database has a snapshot, and staging has none.")
    memory = project.memory()
    reworded = text.replace("The staging", "Staging")
    assert [c.id for c, _ in find_near_duplicates(memory, "Staging resets", reworded)] == ["same"]
    assert find_near_duplicates(memory, "Staging resets", reworded, CardFilter(scope="local")) == []


def test_case_is_folded_in_full(card, found):
    card("street", "Die Straße ist gesperrt")
    card("size", "MASSE beachten")
    assert found("STRASSE") == found("straße") == ["street"]
    assert found("Maße") == ["size"]
