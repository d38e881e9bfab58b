import json
import sys

import pytest
from support import denied, told

NOTES = "# Notes\n\n**Never:**\n\n1. Run `make deploy`\n2. Edit `gen/`\n\nKeep functions small.\n"


def edit(project, path, content="new\n"):
    fields = {"file_path": str(project.root / path), "content": content}
    return project.hook("PreToolUse", "s1", tool_name="Write", tool_input=fields)


def outcomes(project, *args):
    return [(r["file"], r["line"], r["outcome"]) for r in project.json("rules", "import", *args)]


def test_rules_are_listed_by_line_and_hold_at_once(project):
    project.write("AGENTS.md", NOTES)
    project.commit()
    listing = project.ok("rules", "import")
    assert "AGENTS.md:5" in listing and "Never: Run `make deploy`" in listing
    assert "Pauses an edit in `gen/`." in listing
    assert denied(project.before("make deploy")) and denied(edit(project, "gen/a.py"))
    assert not denied(project.before("make test"))
    assert project.git("status", "--porcelain") == ""
    assert "make deploy" not in told(project.hook("SessionStart", "s2", source="startup"))


def test_nothing_to_import_is_no_failure(project):
    assert project.json("rules", "import") == []


def test_importing_again_or_a_copy_adds_nothing(project):
    project.write("CLAUDE.md", NOTES)
    project.ok("rules", "import")
    project.write("CLAUDE.md", "\n" + NOTES)
    project.write("AGENTS.md", NOTES)
    assert outcomes(project) == [("CLAUDE.md", 6, "unchanged"), ("CLAUDE.md", 7, "unchanged")]
    assert len(project.json("learn", "list")) == 2


def test_what_a_person_dropped_disabled_or_shared_stays_so(project):
    project.write("AGENTS.md", NOTES + "\nNever push to main.\n")
    dropped, disabled, shared = (rule["id"] for rule in project.json("rules", "import"))
    project.ok("learn", "disable", disabled)
    project.ok("review", "--reject", dropped, "--accept", shared)
    project.ok("rules", "import")
    assert [(c["id"], c["scope"]) for c in project.json("learn", "list")] == [(shared, "team")]
    project.write("AGENTS.md", NOTES)
    assert ("AGENTS.md", 10, "lapsed") in outcomes(project)


@pytest.mark.parametrize(
    "changed",
    [
        NOTES.replace("1. Run `make deploy`\n", ""),
        NOTES.replace("`make deploy`", "`make deploy` on a Friday"),
        NOTES.replace("Never", "Always"),
        f"<!--\n{NOTES}-->\n",
    ],
)
def test_a_rule_ends_with_its_words(project, changed):
    project.write("AGENTS.md", NOTES)
    project.ok("rules", "import")
    project.write("AGENTS.md", changed)
    assert not denied(project.before("make deploy"))
    assert "AGENTS.md no longer says this" in "".join(project.run("rules", "list").stdout)
    assert ("AGENTS.md", 5, "removed") in outcomes(project)


def test_a_rule_outlives_a_change_of_layout(project):
    project.write("AGENTS.md", NOTES)
    project.ok("rules", "import")
    text = "\ufeff" + NOTES.replace("1. Run ", "1. Lie\n2. Run\n   ").replace("\n", "\r\n")
    project.write("AGENTS.md", text)
    assert denied(project.before("make deploy"))


def test_a_nested_file_governs_its_folder(project):
    project.write("web/AGENTS.md", "- Use pnpm instead of npm\n- Never edit `src/api.ts`\n")
    project.write("web/node_modules/a/AGENTS.md", "Never run `ls`\n")
    assert len(outcomes(project)) == 2
    assert denied(project.before("cd web && npm test")) and denied(edit(project, "web/src/api.ts"))
    assert not denied(project.before("npm test")) and not denied(edit(project, "src/api.ts"))


@pytest.mark.parametrize(
    ("file", "header"),
    [
        (".cursor/rules/ui.mdc", "description:\nglobs: *.vue,ui/**/*.{ts,tsx}\nalwaysApply: false"),
        (".github/instructions/ui.instructions.md", 'applyTo: "ui/**"'),
        (".claude/rules/ui.md", "paths:\n  - 'ui/**/*.tsx'"),
    ],
)
def test_globs_confine_a_file(project, file, header):
    project.write(file, f"---\n{header}\n---\nNo `console.log`\n")
    assert outcomes(project) == [(file, header.count("\n") + 4, "created")]
    assert denied(edit(project, "ui/a/b.tsx", "console.log(1)\n"))
    assert not denied(edit(project, "cli/b.tsx", "console.log(1)\n"))


def test_a_cursor_rule_on_request_is_read_only_when_named(project):
    project.write(".cursor/rules/a.mdc", "---\nglobs:\nalwaysApply: false\n---\nNever run `tox`\n")
    assert outcomes(project) == []
    assert len(outcomes(project, ".cursor/rules/a.mdc")) == 1


def test_a_lock_file_shows_the_manager_of_its_folder(project):
    for file in ("pnpm-lock.yaml", "old/yarn.lock", "both/uv.lock", "both/poetry.lock"):
        project.write(file, "")
    assert [file for file, *_ in outcomes(project)] == ["old/yarn.lock", "pnpm-lock.yaml"]
    assert denied(project.before("npm i left-pad")) and denied(project.before("cd old && pnpm i"))
    for command in ("pnpm add a", "npm install -g a", "npm view a", "cd old && yarn add a"):
        assert not denied(project.before(command)), command
    (project.root / "pnpm-lock.yaml").unlink()
    assert not denied(project.before("yarn add a"))


def test_a_file_that_cannot_be_read_is_named_and_the_others_are_imported(project):
    project.write("AGENTS.md", NOTES.encode("utf-16"))
    project.write("CLAUDE.md", NOTES)
    done = project.run("rules", "import")
    assert done.returncode == 0 and "AGENTS.md:1: not UTF-8" in done.stderr
    assert "CLAUDE.md:5" in done.stdout
    assert project.run("rules", "import", "AGENTS.md").returncode == 1


def test_init_offers_the_import(repo):
    repo.write("AGENTS.md", NOTES)
    assert "Found AGENTS.md. `terra-mem rules import`" in repo.run("init").stderr
    assert repo.json("learn", "list") == []


def test_an_agent_writes_the_rest_and_can_at_most_pause(project, home):
    rule = {"when": "edit", "matches": "^.{200}", "verdict": "block"}
    answer = [
        {"line": 8, "title": "Keep lines short", "rules": [rule]},
        {"line": 3, "rules": [{"when": "finish", "procedure": "deploy"}]},
        {"line": 3, "rules": [{"when": "edit", "matches": "(?<=a)b"}]},
        {"line": 99, "rules": [{"when": "run"}]},
    ]
    asked = home / "asked.txt"
    code = f"import sys; open({str(asked)!r}, 'w').write(sys.stdin.read()); print(sys.argv[1])"
    config = home / ".local/share/terra-mem/config.toml"
    config.parent.mkdir(parents=True, exist_ok=True)
    command = [sys.executable, "-c", code, json.dumps(answer)]
    config.write_text(f"[agents.scripted]\ncommand = {json.dumps(command)}\n")
    project.write("web/AGENTS.md", NOTES)
    done = project.run("rules", "import", "--agent", "scripted", "--json")
    assert done.returncode == 1 and done.stderr.count("skipped web/AGENTS.md") == 3
    assert "Keep functions small" in asked.read_text() and "make deploy" not in asked.read_text()
    written = json.loads(done.stdout)[-1]
    assert written["rules"] == [{"when": "edit", "paths": ["/web/"], "matches": "^.{200}"}]
    project.ok("rules", "import")
    assert denied(edit(project, "web/a.js", "x" * 200))
    project.run("rules", "import", "--agent", "scripted")
    assert len(project.json("learn", "list")) == 3
