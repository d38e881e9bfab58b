import pytest

from terra_mem.engine.handlers import HANDLERS, handle_event, load_handler
from terra_mem.engine.policy import RETRY_NOTE, decide
from terra_mem.findings import Finding, advice, notice
from terra_mem.guard.allow_once import grant_allow_once
from terra_mem.store import journal
from terra_mem.store.events import Event, Reply
from terra_mem.store.session_state import SessionState

PROPOSED = Event("proposed", "s1", "claude", "/", 1.0, "make deploy")
BLOCK = Finding("shop.deploy", "block", "CI only")
PAUSE = Finding("project.preference", "pause", "uses just, not make", memory="k3vq8wzt")
WARN = Finding("shop.slow", "warn", "is slow")


@pytest.fixture
def session(memory):
    """Each call is a new process's view of the session."""
    return lambda: SessionState(memory.project, "s1").catch_up()


def tip(state):
    return advice("a tip", once=(state.hinted, "tip", True))


@pytest.mark.parametrize("name", sorted({name for row in HANDLERS.values() for name in row}))
def test_each_handler_in_the_table_exists(name):
    assert load_handler(name).__name__ == name.partition(":")[2]


def test_an_unknown_kind_of_event_is_ignored(memory):
    assert handle_event(memory, PROPOSED._replace(kind="dreamt")) == Reply()
    assert journal.read(memory.project, "s1") == []


def test_a_block_comes_alone_and_every_time(session):
    for _ in range(2):
        state = session()
        reply = decide([WARN, BLOCK, PAUSE, tip(state)], PROPOSED, state)
        assert reply == Reply("block", "[terra-mem guard shop.deploy] CI only")


def test_a_grant_lets_a_block_through_once(memory, session):
    grant_allow_once(memory.project, BLOCK.rule)
    assert decide([BLOCK], PROPOSED, session()) == Reply()
    assert decide([BLOCK], PROPOSED, session()).verdict == "block"


def test_what_a_pause_displaced_is_said_once_when_the_command_goes_ahead(session):
    replies = [decide([PAUSE, WARN, tip(s := session())], PROPOSED, s) for _ in range(3)]
    assert replies == [
        Reply("pause", f"[terra-mem memory k3vq8wzt] uses just, not make\n{RETRY_NOTE}"),
        Reply("warn", "[terra-mem guard shop.slow] is slow\na tip"),
        Reply(),
    ]


def test_a_pause_is_for_one_command(session):
    decide([PAUSE], PROPOSED, session())
    assert decide([PAUSE], PROPOSED._replace(text="make test"), session()).verdict == "pause"


def test_a_pause_that_cannot_be_noted_only_warns(project, session):
    project.write(".git/terra-mem/marks", "a file where the folder should be")
    warning = Reply("warn", "[terra-mem memory k3vq8wzt] uses just, not make")
    assert decide([PAUSE], PROPOSED, session()) == warning
    assert decide([PAUSE], PROPOSED, None) == warning


def test_a_notice_goes_to_the_user_alone(session):
    prompt = PROPOSED._replace(kind="prompt")
    reply = decide([advice("for the model"), notice("for the user")], prompt, session())
    assert reply == Reply("allow", "for the model", "for the user")
