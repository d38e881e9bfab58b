"""The real clients against a scripted model, which reads one file twice."""

import pytest
from agent_clients import client, drive


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_the_card_reaches_the_model_with_the_file(project, host):
    client(host)
    project.ok("learn", "add", "The kiosk parses this", "--type", "reference_doc", "--path", "src/")
    project.commit()
    project.write("src/app.py", "print('kiosk')\n")
    project.commit("Greet the kiosk")
    project.ok("install", host)
    path = {"file_path": str(project.root / "src/app.py")}
    read = {"claude": ("Read", path), "gemini": ("read_file", path), "codex": "cat src/app.py"}
    session = drive(host, project.root, "Go on.", read[host], read[host])
    assert session.exit_code == 0, session.output
    assert session.sent.count("About src/app.py: The kiosk parses this.") == 1
    assert "Greet the kiosk" in session.sent
