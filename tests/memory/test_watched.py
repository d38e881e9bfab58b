import time

import pytest

from terra_mem.store.stamps import MANY_FILES


@pytest.mark.parametrize(("files", "delay"), [(1, 0), (MANY_FILES + 1, 1.05)])
def test_a_process_that_stays_sees_the_thesaurus_change(project, files, delay):
    for number in range(files):
        project.write(f".memory/kg/tool{number}.md", "related:: other\n")
    time.sleep(0.05)
    memory = project.memory()

    def concepts_of(text):
        return memory.refresh(full=False).thesaurus.entities(text)

    assert concepts_of("apple berry") == []
    project.write(".memory/kg/fruit.md", "related:: apple\n")
    time.sleep(0.05)
    assert concepts_of("apple berry") == ["fruit"]
    project.write(".memory/kg/tool0.md", "related:: berry\n")
    time.sleep(delay)
    assert concepts_of("apple berry") == ["fruit", "tool0"]


def test_a_search_sees_a_card_that_was_overwritten_in_place(project):
    for word in ("apple", "berry"):
        project.write(".memory/learnings/a.md", f"---\ntype: preference\ntitle: {word}\n---\n")
        time.sleep(0.05)
        for _ in range(2):
            assert word in project.spawn("recall", word).stdout
