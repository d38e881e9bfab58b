from agent_session import Session, only_card


def capture(project, command, error, *more, stdin=""):
    return project.json("learn", "capture", command, "--error", error, *more, stdin=stdin)


def test_a_captured_failure_is_a_team_card_and_twice_is_one(project):
    first = capture(project, "make docs", "make: mkdocs: No such file or directory")
    again = capture(project, "make docs", "make: mkdocs: No such file or directory")
    assert (first["scope"], first["type"]) == ("team", "failure_scenario")
    assert (again["id"], again["outcome"], again["repetition"]) == (first["id"], "duplicate", 2)


def test_a_fix_given_later_resolves_the_same_card(project):
    first = capture(project, "acme push", "quota exceeded on shard 12 at 10:31")
    fixed = capture(project, "acme push", "quota exceeded on shard 7 at 11:02", "--fix", "acme gc")
    assert (fixed["id"], fixed["type"], fixed["fix"]) == (
        first["id"],
        "error_resolution",
        "acme gc",
    )
    assert capture(project, "acme push", "the widget is upside down")["id"] != first["id"]


def test_an_unrecognised_error_advises_before_its_command_and_after_itself(project):
    log = "starting\r\nFAULT 17: the widget is upside down in /srv/a/b\r\nbye\r\n"
    capture(project, "cd ops && acme push --all | tail", "-", "--fix", "acme flip", stdin=log)
    assert Session(project, "s1").before("acme status") == ""
    assert "`acme flip`" in Session(project, "s1").before("acme push --all")
    assert Session(project, "s2").run("acme pull", 1, "some other trouble") == ""
    said = Session(project, "s2").run("acme pull", 1, "FAULT 9: the widget is upside down in /x/y")
    assert "`acme flip`" in said


def test_a_vague_error_counts_only_after_its_own_command(project):
    capture(project, "make site", "build failed")
    assert Session(project, "s1").run("cargo build", 1, "build failed") == ""
    assert "Known failure" in Session(project, "s1").run("make site", 1, "build failed")


def test_a_cause_that_is_not_in_the_command_still_warns_of_that_command(project):
    capture(project, "ls logs/*.gz", "zsh: no matches found: logs/*.gz")
    assert "no matches found" in Session(project, "s1").before("ls logs/*.gz")


def test_capturing_a_draft_shares_it(project):
    Session(project, "s1").run("yq .", 127, "bash: yq: command not found")
    draft = only_card(project)
    card = capture(project, "yq .", "yq: command not found", "--fix", "brew install yq")
    assert (card["id"], card["scope"], card["draft"]) == (draft.id, "team", False)
    assert only_card(project).text("fix") == "brew install yq"


def test_a_secret_is_redacted_before_the_error_is_cut(project):
    token = "ghp_" + "Zy9x" * 9
    error = "word " * 262 + token + " more" * 2000
    card = capture(project, f"acme push --token {token}", error, "--fix", f"acme login {token}")
    assert "zy9x" not in (card["path"] + only_card(project).body + str(card)).lower()
    assert Session(project, "s1").before("acme push --token other")


def test_an_empty_error_is_refused(project):
    done = project.run("learn", "capture", "make", "--error", " ")
    assert done.returncode == 1 and "the error is empty" in done.stderr
    assert project.json("learn", "list") == []
