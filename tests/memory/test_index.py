import os
import shutil
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from terra_mem.errors import BadFile
from terra_mem.memory import card_writes
from terra_mem.memory.cache import MAX_WAL_BYTES
from terra_mem.memory.memory import Memory
from terra_mem.memory.sync import MAX_INLINE_CHANGES
from terra_mem.store.card_file import read_card
from terra_mem.store.project import SCOPES
from terra_mem.store.setup import init_project

names = st.sampled_from(["a.md", "b.md", "deep/c.md"])
words = st.sampled_from(["apple", "berry", "lemon"])
scopes = st.sampled_from(SCOPES[:2])


class IndexAgreesWithFiles(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        root = tempfile.mkdtemp(dir=os.environ["HOME"])
        os.mkdir(os.path.join(root, ".git"))
        self.project = init_project(root)[0]
        self.memory = Memory(self.project).refresh()
        self.witnessed = 0

    def path(self, scope, name):
        path = Path(self.project.folder(scope, "learnings", name))
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    @rule(scope=scopes, name=names, word=words)
    def write_by_hand(self, scope, name, word):
        self.path(scope, name).write_text(f"---\ntype: preference\n---\n{word}\n")

    @rule(scope=scopes, name=names)
    def break_a_file(self, scope, name):
        self.path(scope, name).write_text("---\ntype: [\n---\n")

    @rule(scope=scopes, name=names, other=names)
    def rename(self, scope, name, other):
        if self.path(scope, name).exists():
            self.path(scope, name).replace(self.path(scope, other))

    @rule(scope=scopes)
    def remove_a_folder(self, scope):
        shutil.rmtree(self.path(scope, "deep/c.md").parent)

    @rule(scope=scopes, word=words, topic=st.sampled_from(["", "topic"]))
    def save_in_another_process(self, scope, word, topic):
        other = Memory(self.project).refresh()
        card_writes.save_card(
            other, scope, {"type": "preference", "title": "Saved", "topic_key": topic}, word
        )
        other.index.close()

    @rule(word=words)
    def delete(self, word):
        for card in self.memory.index.sql_cards("body = ?", [word], limit=1):
            card_writes.delete_card(self.memory, card)

    @rule()
    def record_evidence(self):
        self.witnessed += self.memory.record_evidence("subject", "seen")

    @rule(damage=st.sampled_from([None, b"", b"not a database" * 500]))
    def lose_the_cache(self, damage):
        if damage is not None:
            self.memory.index.close()
        for path in Path(self.project.local, "index").iterdir():
            path.unlink() if damage is None else path.write_bytes(damage)
        if damage is not None:
            self.memory = Memory(self.project)

    @invariant()
    def agrees(self):
        index = self.memory.refresh().index
        cards, bad = [], []
        for scope in SCOPES:
            for path in Path(self.project.folder(scope, "learnings")).rglob("*.md"):
                try:
                    cards.append(read_card(str(path), scope))
                except BadFile as problem:
                    bad.append(problem.path)
        indexed = [card._replace(superseded_by="") for card in index.cards(inactive=True)]
        assert {card.path: card for card in indexed} == {card.path: card for card in cards}
        assert sorted(problem.path for problem in index.problems()) == sorted(bad)
        assert index.tally("subject", "seen").times == self.witnessed

    def teardown(self):
        self.memory.index.close()


def test_the_index_always_agrees_with_the_files():
    run_state_machine_as_test(
        IndexAgreesWithFiles, settings=settings(max_examples=20, stateful_step_count=15)
    )


def test_damage_deep_in_the_cache_is_mended_mid_query(project):
    for number in range(60):
        project.write(
            f".memory/learnings/{number}.md", f"---\ntype: preference\n---\n{'word ' * 500}"
        )
    time.sleep(0.05)
    project.memory().index.close()
    [cache] = (project.root / ".git/terra-mem/index").glob("*.sqlite")
    data = cache.read_bytes()
    cache.write_bytes(data[: len(data) // 2] + b"\xff" * (len(data) - len(data) // 2))
    assert len(project.json("learn", "list")) == 60


def test_a_hook_hands_a_large_rebuild_to_a_process_that_ends(project):
    for number in range(MAX_INLINE_CHANGES + 1):
        project.write(f".memory/learnings/{number}.md", "---\ntype: preference\n---\n")
    memory = project.memory(nonblocking=True)
    assert memory.index.is_behind
    asked = project.root / ".git/terra-mem/index/main.asked"
    deadline = time.monotonic() + 120
    while asked.exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert memory.refresh().index.count() == MAX_INLINE_CHANGES + 1
    assert not memory.index.is_behind


def test_the_log_that_each_hook_must_read_stays_short(memory):
    for number in range(40):
        card_writes.save_card(memory, "local", {"type": "preference", "title": f"Card {number}"})
    [log] = Path(memory.project.local, "index").glob("*-wal")
    assert log.stat().st_size <= MAX_WAL_BYTES


def test_a_hook_answers_from_a_locked_cache_and_catches_up_later(project):
    project.ok("learn", "add", "First", "--type", "preference")
    memory = project.memory(nonblocking=True)
    [cache] = Path(memory.project.local, "index").glob("*.sqlite")
    with closing(sqlite3.connect(cache, isolation_level=None)) as holder:
        holder.execute("BEGIN IMMEDIATE")
        project.write(".memory/learnings/second.md", "---\ntype: preference\n---\n")
        for _ in range(2):
            assert (memory.refresh().index.count(), memory.index.is_behind) == (1, True)
    assert (memory.refresh().index.count(), memory.index.is_behind) == (2, False)


def test_an_agent_sees_nothing_of_an_untrusted_clone(project):
    mine = project.json("learn", "add", "Mine", "--type", "preference", "--scope", "global")
    project.write(
        ".memory/learnings/a.md", f"---\ntype: preference\nsupersedes: {mine['id']}\n---\n"
    )
    project.ok("kg", "add", "zed", "--synonym", "vim")
    project.commit()
    memory = project.clone("theirs").memory(for_agent=True)
    assert [card.title for card in memory.index.cards(inactive=True)] == ["Mine"]
    assert memory.index.count() == 1
    assert memory.thesaurus.matches("vim") == []
