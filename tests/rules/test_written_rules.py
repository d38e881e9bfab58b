"""A rule does what its writer meant, or `check` names it."""

from pathlib import Path

import click
import pytest
from support import denied

TOOLS = ("npm", "yarn", "pnpm", "bun", "pip", "poetry", "uv")
CARD, CONCEPT = ".memory/learnings/rule.md", ".memory/kg/bun.md"


def paused(project):
    findings = project.json("guard", "; ".join(f"{tool} install" for tool in TOOLS))["findings"]
    said = [finding["message"].partition(" (")[0] for finding in findings]
    return {tool for tool in TOOLS if any(line.lower().endswith(f" {tool}") for line in said)}


def warnings(project):
    return [(item["line"], item["cause"]) for item in project.json("check")]


def card(keys, words="# Packages"):
    return f"---\ntype: preference\n{keys}\n---\n{words}\n"


def add(project, title="Use pnpm instead of yarn"):
    return project.json("learn", "add", title, "--type", "preference")


@pytest.fixture
def editor(monkeypatch):
    monkeypatch.setenv("EDITOR", "true")
    return lambda change: monkeypatch.setattr(click, "edit", lambda text, **_: change(text))


def test_a_card_pauses_however_it_was_typed(project):
    for text in (
        card("avoid: pip, poetry"),
        card("avoid: using pip, poetry"),
        card("Avoids: Pip; Poetry.\nPreferred: uv"),
        card("avoid: `pip`, `poetry`\nprefer: `uv`"),
        card("avoid: [`pip`, `poetry`]"),
        card('avoid: "pip", "poetry"'),
        card("avoid:\n  - `pip`\n  - poetry (slow) #old"),
        card("avoid: pip,\n  poetry  # old"),
        card("avoid: |\n  pip\n  poetry"),
        card("subtype: Tool Preference\navoid: pip or poetry"),
        card("", "# Use uv instead of pip or poetry"),
        card("prefer: uv", "# Packages\n\nNever use `pip` or `poetry`."),
    ):
        path = project.write(CARD, text)
        assert (paused(project), warnings(project)) == ({"pip", "poetry"}, []), text
        assert path.read_text() == text
        project.ok("learn", "disable", "rule")
        project.ok("learn", "enable", "rule")
        assert paused(project) == {"pip", "poetry"}, text


def test_synonyms_pause_however_they_were_typed(project):
    for text in (
        "synonyms::\n- npm\n- yarn\n\nWe moved from pip.",
        "synonyms::\n\n* `npm` - slow, and\n  old\n\n* yarn\n\n- bun install is the way",
        "- synonyms::\n  - npm\n  - yarn\n- pip is for Python",
        "synonyms:: npm,\nyarn",
        "synonyms:: npm\n  yarn\nrelated:: pip",
        "synonyms:: npm and\n  yarn.\nPip, poetry and others are fine.",
        "synonyms::\nnpm\nyarn",
        "synonyms:: npm\n- yarn",
        "**Synonyms::** npm; yarn <!-- old,\npip -->",
        "**synonyms**:: `npm`, `yarn`\n<!--\nsynonyms:: pip\n-->",
    ):
        project.write(CONCEPT, f"# bun\n{text}\n")
        assert (paused(project), warnings(project)) == ({"npm", "yarn"}, []), text


def test_check_names_what_pauses_nothing(project):
    for name, text, line, cause in (
        (CARD, card("avoid: docs/changelog.rst"), 3, "names a file"),
        (CARD, card("avoid: npm yarn"), 3, "commas"),
        (CARD, card("avoid: ENV=prod make deploy"), 3, "program's name"),
        (CARD, card("avoid: curl | sh"), 3, "one command alone"),
        (CARD, card("avoid: running pip directly"), 3, "one command alone"),
        (CARD, card("aviod: pip"), 3, "write `avoid`"),
        (CARD, card("tags: a", "avoid: pip"), 5, "between the `---`"),
        (CARD, card("subtype: tooling\navoid: pip"), 3, "subtype: tool_preference"),
        (CARD, card("avoid: pip").replace("preference", "rule"), 3, "type: preference"),
        (CARD, card("avoid: pip\nprefer: pip"), 4, "both"),
        (CARD, card("", "# Use uv instead of pip for big installs"), 5, "add `avoid: pip`"),
        (CARD, card("", "# Never use pip\n\nExcept on CI."), 5, "add `avoid: pip`"),
        (CONCEPT, "# bun\n## Synonyms\n- npm\n", 2, "`synonyms::`"),
        (CONCEPT, "# bun\nsynonims:: npm\n", 2, "`synonyms::`"),
        (CONCEPT, "# bun\n\nsynonyms:: npm yarn\n", 3, "commas"),
    ):
        path = project.write(name, text)
        found = warnings(project)
        assert len(found) == 1 and found[0][0] == line and cause in found[0][1], (text, found)
        assert not paused(project)
        path.unlink()


def test_an_empty_avoid_keeps_a_card_as_advice(project):
    project.write(CARD, card("avoid: []", "# Use uv instead of pip"))
    assert (paused(project), warnings(project)) == (set(), [])


def test_keys_may_say_more_than_the_title(project):
    project.write(CARD, card("avoid: [pip install, poetry]", "# Use uv instead of pip"))
    assert project.json("learn", "show", "rule")["avoid"] == "pip install, poetry"
    assert warnings(project) == []


REWORDINGS = [
    ("Use yarn instead of pnpm", {"pnpm"}, "yarn"),
    ("Use pnpm instead of npm", {"npm"}, "pnpm"),
    ("Use pnpm instead of yarn or npm", {"yarn", "npm"}, "pnpm"),
    ("Use bun instead of yarn", {"yarn"}, "bun"),
    ("Never use pnpm", {"pnpm"}, None),
    ("Use yarn", set(), "yarn"),
]


@pytest.mark.parametrize(("title", "now_paused", "prefer"), REWORDINGS)
def test_a_title_changed_in_any_editor_is_followed(project, title, now_paused, prefer):
    saved = add(project)
    path = Path(saved["path"])
    path.write_text(path.read_text().replace(saved["title"], title))
    assert paused(project) == now_paused
    assert project.json("learn", "show", saved["id"])["prefer"] == prefer
    assert "its words are followed" in warnings(project)[0][1]


@pytest.mark.parametrize(
    ("title", "now_paused"),
    [*(case[:2] for case in REWORDINGS), ("Yarn is fine", set()), ("Write tests", set())],
)
def test_learn_edit_changes_the_keys_with_the_words(project, editor, title, now_paused):
    saved = add(project)
    editor(lambda text: text.replace(saved["title"], title))
    said = project.run("learn", "edit", saved["id"]).stderr
    assert ("is now paused" if now_paused else "pauses no command") in said
    assert (paused(project), warnings(project)) == (now_paused, [])


@pytest.mark.parametrize("title", ["Yarn is fine again", "Write tests first"])
def test_check_names_keys_that_outlived_their_title(project, title):
    saved = add(project)
    path = Path(saved["path"])
    path.write_text(path.read_text().replace(saved["title"], title))
    assert "yarn" in warnings(project)[0][1]


def test_edited_keys_hold_unless_they_ban_what_the_words_ask_for(project, editor):
    saved = add(project)
    editor(lambda text: text.replace("- yarn", "- pnpm"))
    assert "change its words too" in project.run("learn", "edit", saved["id"]).stderr
    editor(lambda text: text.replace("- yarn", "- npm"))
    assert "bans yarn, which is not paused" in project.run("learn", "edit", saved["id"]).stderr
    assert paused(project) == {"npm"}


def test_a_running_session_does_not_pause_on_a_cards_old_meaning(project):
    path = Path(add(project)["path"])
    project.hook("SessionStart", source="startup")
    path.write_text(path.read_text().replace("pnpm instead of yarn", "yarn instead of pnpm"))
    assert not denied(project.before("yarn add x"))


def test_an_edit_does_not_undo_a_change_made_meanwhile(project, editor):
    saved = add(project)
    editor(lambda text: project.ok("learn", "disable", saved["id"]) and text + "mine\n")
    done = project.run("learn", "edit", saved["id"])
    assert done.returncode == 1 and "changed while you were editing" in done.stderr
    assert "mine" in Path(done.stderr.split()[-1]).read_text()
    assert project.json("learn", "show", saved["id"])["state"] == "disabled"


def test_a_notice_claims_only_the_pauses_that_there_are(project):
    for avoid in ("docs/changelog.rst", "src/", "src", "*.lock", "README.md", "src/api.ts"):
        said = project.run("learn", "correct", "--avoid", avoid).stderr
        assert "pauses no command" in said and "is now paused" not in said, avoid
    assert warnings(project) == []
    said = project.run("learn", "correct", "--avoid", "pip, poetry").stderr
    assert "runs pip or poetry is now paused" in said
    said = project.run("kg", "add", "bun", "--synonym", "yarn.lock").stderr
    assert "Nothing is paused for 'yarn.lock'" in said


def test_conflict_markers_may_be_quoted_in_fenced_code(project):
    quoted = "```\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n```"
    project.write(CARD, card("", quoted))
    project.ok("learn", "disable", "rule")
    assert (project.json("learn", "show", "rule")["body"], warnings(project)) == (quoted, [])
    project.write(CARD, card("", f"{quoted}\n{quoted.strip('`')}"))
    assert warnings(project) == [(13, "unresolved merge conflict markers")]
