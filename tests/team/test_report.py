import os
import re
import shutil
import subprocess

import pytest
from support import REPOSITORY

HOSTILE = '</summary></svg><script>document.title="taken"</script><img src=x onerror=alert(1)>'


@pytest.fixture
def page(repo):
    shutil.copytree(REPOSITORY / ".memory-example", repo.root / ".memory")
    repo.ok("kg", "add", '"><b>odd', "--related", "oddity")
    repo.ok("learn", "add", HOSTILE, "--type", "failure_scenario", "--body", f"oddity {HOSTILE}")
    repo.ok("report", "-o", "memory.html")
    return repo.root / "memory.html"


def in_browser(page, *flags, query=""):
    """The document after its script ran."""
    chromium = shutil.which("chromium") or pytest.skip("needs chromium")
    quiet = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
    quiet += [
        "--disable-component-update",
        "--disable-sync",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ]
    quiet += ["--no-sandbox"] if os.geteuid() == 0 else []
    argv = [chromium, "--headless", *quiet, f"--user-data-dir={page.parent}/profile", *flags]
    argv += ["--dump-dom", page.as_uri() + query]
    return subprocess.run(argv, capture_output=True, text=True, timeout=120, check=True).stdout


def test_the_page_has_every_part_and_loads_nothing(page):
    html = page.read_text()
    for part in (
        "Healthy (0.85, 17/20)",
        "[AUTO-DISABLED]",
        "<polyline",
        "1 playbook",
        'class="concept"',
    ):
        assert part in html
    assert not re.search(r"<[^>]*\b(src|href)=\"[^#]|@import|url\(", html)


def test_stored_text_stays_text_in_a_browser(page):
    dom = in_browser(page, "--blink-settings=preferredColorScheme=0")
    assert '<html lang="en" class="dark">' in dom
    assert "<title>shop: terra-mem</title>" in dom
    assert (dom.count("<script>"), dom.count("<img")) == (1, 0)


def test_the_search_box_filters_the_page(page):
    dom = in_browser(page, "--blink-settings=preferredColorScheme=1", query="?q=legacy+DEPLOY")
    shown = re.findall(r'<article class="item"><h3>(.*?)</h3>', dom)
    assert (shown, 'class="dark"' in dom) == (["old-deploy"], False)


def test_by_default_nothing_tracked_changes_and_private_cards_can_be_left_out(project):
    project.ok("learn", "add", "My own note", "--type", "preference", "--scope", "local")
    project.commit()
    assert project.json("report")["path"].endswith("report.html")
    assert project.git("status", "--porcelain") == ""
    assert "My own note" in project.ok("report", "-o", "-")
    assert "My own note" not in project.ok("report", "-o", "-", "--team")
