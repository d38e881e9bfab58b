import pytest

from terra_mem.text.thesaurus import Concept, Thesaurus

CLEAN = "# Bun\n\nOur runtime.\n\nsynonyms:: npm, yarn\nrelated:: bunx\n"


def concept(project, name):
    return next(c for c in project.json("kg", "list") if c["name"].lower() == name)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("synonyms:: npm, yarn", "Synonyms::NPM,  Yarn,"),
        CLEAN.replace("synonyms:: npm, yarn", "- synonyms:: `npm`\n- synonyms:: [[yarn]], bun"),
        CLEAN + "```\nsynonyms:: example\n```\n",
    ],
)
def test_a_concept_reads_the_same_however_it_was_typed(project, text):
    project.write(".memory/kg/runtime.md", text)
    found = concept(project, "bun")
    assert (found["name"], found["synonyms"], found["related"][0]) == (
        "Bun",
        ["npm", "yarn"],
        "bunx",
    )


def test_a_single_colon_is_named_rather_than_ignored(project):
    project.write(".memory/kg/bun.md", "# bun\nsynonyms: npm\n")
    assert "kg/bun.md:2: write `synonyms::`" in project.run("kg", "list").stderr


def test_adding_terms_keeps_the_file(project):
    path = project.write(".memory/kg/runtime.md", CLEAN)
    project.ok("kg", "add", "bun", "--synonym", "npm", "--synonym", "pnpm")
    assert path.read_text() == CLEAN + "\nsynonyms:: pnpm\n"


def test_a_name_cannot_leave_the_folder(project):
    project.ok("kg", "add", "../../escape")
    assert [p.name for p in (project.root / ".memory/kg").iterdir()] == ["escape.md"]
    assert project.run("kg", "add", "/").returncode == 1


def test_the_project_has_the_last_word_on_a_term(project):
    project.ok("kg", "add", "bun", "--synonym", "npm")
    assert project.json("kg", "match", "cd web && NPM i") == [
        {"term": "npm", "concept": "bun", "kind": "synonym"}
    ]


def test_the_starter_imposes_no_taste(project):
    starter = project.json("kg", "list")
    assert len(starter) >= 38
    assert not any(c["synonyms"] for c in starter)


def test_matches_are_whole_words_leftmost_and_longest():
    terms = {"a": ["pip"], "b": ["pip install"], "c": ["install all"], "d": ["c++", "迁移"]}
    thesaurus = Thesaurus(Concept(name * 3, [], related, "team") for name, related in terms.items())

    def found(text):
        return [match.term for match in thesaurus.matches(text)]

    assert found("pip  install all") == ["pip install"]
    assert found("pip installer, pipx, my_pip") == ["pip"]
    assert found("C++で数据库迁移失败pip") == ["c++", "迁移", "pip"]


def test_a_name_keeps_its_own_hash(project):
    assert project.json("kg", "add", "C#", "--related", "dotnet")["name"] == "C#"
    assert project.json("kg", "add", "C#", "--related", "nuget")["related"] == ["dotnet", "nuget"]


def test_a_secret_given_as_a_term_is_not_stored_in_lower_case(project):
    key = "AKIA" + "QZ7XK3MP5TW2BN4R"
    project.ok("kg", "add", "storage", "--related", key)
    assert key.lower() not in (project.root / ".memory/kg/storage.md").read_text().lower()
