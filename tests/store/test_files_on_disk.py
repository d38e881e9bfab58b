"""What whole commands and hooks leave on disk, and what they leave alone."""

import json

from support import told


def test_reading_changes_no_byte_and_a_bad_file_hides_no_other(project):
    cards = {
        "colon": '---\ntype: preference\ntitle: "Walrus: issue #12"\n---\n',
        "unknown": "---\ntype: preference\nmood:   [odd]  # mine\n---\n# Walrus keys\n",
        "marked": "\ufeff---\r\ntype: preference\r\n---\r\n# Walrus mark\r\n",
        "conflict": "---\ntype: preference\n---\n<<<<<<< HEAD\nWalrus\n=======\nb\n>>>>>>> other\n",
    }
    paths = [project.write(f".memory/learnings/{name}.md", text) for name, text in cards.items()]
    titles = {card["title"] for card in project.json("recall", "walrus")}
    assert titles == {"Walrus: issue #12", "Walrus keys", "Walrus mark"}
    project.ok("learn", "show", "unknown")
    project.hook("SessionStart", source="startup")
    checked = project.run("check")
    assert (checked.returncode, "conflict.md:4" in checked.stdout) == (1, True)
    assert [path.read_bytes().decode() for path in paths] == list(cards.values())


def test_a_title_deleted_in_one_clone_can_be_made_again(project):
    add = ("learn", "add", "Use the walrus", "--type", "preference")
    first = project.json(*add)
    project.commit()
    clone = project.clone("theirs")
    assert [card["id"] for card in clone.json("recall", "walrus")] == [first["id"]]
    project.ok("learn", "delete", first["id"], "--yes")
    project.commit()
    second = project.json(*add)
    project.commit()
    clone.git("pull", "-q")
    assert second["id"] != first["id"]
    for checkout in (project, clone):
        assert [card["id"] for card in checkout.json("recall", "walrus")] == [second["id"]]


def test_secrets_seen_by_hooks_reach_no_file_name_index_or_log(project, home):
    secret, commit = "Zq7" + "xK4vB9mT2w" * 3, "3f786850e387550fdab836ed7e6dc881de23001b"
    key = "\n".join(["-----BEGIN " + "PRIVATE KEY-----", secret * 2, "-----END PRIVATE KEY-----"])
    forms = [
        f"export DB_PASSWORD={secret}",
        f"git clone https://dev:{secret}@example.com/a.git",
        f"curl -H 'Authorization: Bearer {secret}' example.com",
        f"echo '{key}'",
    ]
    for form in forms:
        command = f"{form} && frobnicate {commit}"
        project.hook("UserPromptSubmit", prompt=f"From now on use bun instead of npm. {form}")
        project.before(command)
        project.after(command, 127, f"{form}\nbash: frobnicate: command not found")
    project.spawn("hook", "claude", forms[0], stdin=json.dumps({"cwd": str(project.root)}))
    assert "frobnicate" in told(project.before("frobnicate", session="next"))

    local = project.root / ".git/terra-mem"
    assert "DB_PASSWORD" in (local / "log.jsonl").read_text()
    assert commit in (local / "sessions/s1.jsonl").read_text()
    for path in home.rglob("*"):
        stored = path.name.encode() + (path.read_bytes() if path.is_file() else b"")
        assert secret[:12].lower().encode() not in stored.lower(), path
