"""Cards that version 0.2.0 drafted, when it read these commands otherwise."""

import shutil

import pytest
from support import REPOSITORY, told

from terra_mem.commands.command import Command
from terra_mem.commands.errors.diagnose import find_cause
from terra_mem.failures.same_cause import cards_for_signature, was_rejected

FAILURES = {
    "npm -w web install --frozen": "error: unknown option '--frozen'",
    "kubectl --context prod get pods --wide": "error: unknown flag: --wide",
    "pypy3 -m pip install --fast x": "no such option: --fast",
    "uv --project api run pytest --quick": "pytest: error: unrecognized arguments: --quick",
    "helm --kube-context prod instal shop": 'Error: unknown command "instal" for "helm"',
}


@pytest.fixture
def cards(project):
    """The old cards by their command, as drafts of the project."""
    drafts = project.root / ".git/terra-mem/learnings"
    shutil.copytree(REPOSITORY / "tests/data/cards-0.2.0", drafts, dirs_exist_ok=True)
    return {card.text("command"): card for card in project.memory().index.cards()}


@pytest.mark.parametrize("command", FAILURES)
def test_an_old_card_is_found_and_warned_of(project, cards, command):
    card, cause = cards[command], find_cause(Command(command), 1, FAILURES[command])
    assert cause.signature != card.text("signature")
    assert cards_for_signature(project.memory(), cause.signature) == [card]
    assert card.id in told(project.before(command))


@pytest.mark.parametrize("command", FAILURES)
def test_an_old_card_is_not_duplicated(project, cards, command):
    assert cards[command].id in told(project.after(command, 1, FAILURES[command]))
    project.ok("learn", "capture", command, "--error", FAILURES[command])
    assert {card.id for card in project.memory().index.cards()} == {c.id for c in cards.values()}


def test_an_old_card_does_not_stand_for_another_subcommand(project, cards):
    assert cards_for_signature(project.memory(), "flag/--wide in kubectl logs") == []


def test_an_old_draft_that_was_dropped_stays_dropped(project):
    memory, command = project.memory(), "npm -w web install --frozen"
    cause = find_cause(Command(command), 1, FAILURES[command])
    assert not was_rejected(memory, cause)
    memory.record_evidence("flag/--frozen in npm web", "rejected")
    assert was_rejected(project.memory(), cause)
