import os
import re
import shutil
import subprocess
import time

import pytest
from support import REPOSITORY

from terra_mem.store import activity

HOSTILE = '</summary></svg><script>document.title="taken"</script><img src=x onerror=alert(1)>'


@pytest.fixture
def page(repo):
    shutil.copytree(REPOSITORY / ".memory-example", repo.root / ".memory")
    repo.ok("kg", "add", '"><b>odd', "--related", "oddity")
    repo.ok("learn", "add", HOSTILE, "--type", "failure_scenario", "--body", f"oddity {HOSTILE}")
    repo.before(f"rm -rf ~ # {HOSTILE}")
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
        "terra-mem procedure why old-deploy",
        "Rules and corrections",
        "1 playbook",
        'class="concept"',
    ):
        assert part in html
    assert not re.search(r"<[^>]*\b(src|href)=\"[^#]|@import|url\(", html)


def test_stored_text_stays_text_in_a_browser(page):
    dom = in_browser(page, "--blink-settings=preferredColorScheme=0")
    assert '<html lang="en" class="dark">' in dom
    assert "rm -rf ~ # &lt;/summary&gt;" in dom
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


def sections(checkout, *flags):
    html = checkout.ok("report", "-o", "-", *flags)
    return dict(re.findall(r"<h2>(.*?)</h2>(.*?)</section>", html, re.DOTALL))


def test_an_empty_memory_gets_the_next_step_and_no_empty_sections(project):
    found = sections(project)
    assert list(found) == ["The last 7 days", "Waiting for a person"]
    assert "terra-mem install HOST" in found["Waiting for a person"]


def test_a_rule_is_named_once_it_is_overridden_half_of_the_time(project):
    project.ok("rules", "add", "Never push to main")
    project.ok("learn", "correct", "--avoid", "npm", "--prefer", "bun")
    for number in range(2):
        for command in (f"git push origin main # {number}", f"npm install a{number}"):
            project.before(command)
            project.before(command)
    for number in range(3):
        project.before(f"npm install b{number}")
    found = sections(project)
    assert next(iter(found)) == "The last 7 days"
    assert "overridden 2 of 2 times" in found["Rules often overridden"]
    assert "npm" not in found["Rules often overridden"]
    handed_on = sections(project, "--team")
    assert "Never push to main" in handed_on["Rules often overridden"]
    assert "<b>7</b> paused" in handed_on["The last 7 days"]
    assert "origin main #" not in str(handed_on)


def test_a_rule_that_never_fired_is_judged_only_when_it_is_old_and_has_seen_sessions(project):
    for name in ("helm", "terraform"):
        project.write(
            f".memory/learnings/{name}.md",
            f"---\nid: {name}\ntype: preference\ntitle: No {name} by hand\n"
            f"generated: {{by: 'human:dev', at: '2020-01-01T00:00:00Z'}}\n"
            f"rules: [{{when: run, command: [{name}]}}]\n---\n",
        )
    project.ok("rules", "add", "Never push to main")
    project.before("helm upgrade")

    def judged():
        return re.findall("<h3>(.*?)</h3>", sections(project)["Rules that never fired"])

    assert judged() == []
    starts = [activity.Said("briefed", time.time(), f"s{n}", "claude") for n in range(10)]
    activity.append(project.memory().project, starts)
    assert judged() == ["No terraform by hand"]
    assert "Never push to main" in sections(project)["Rules that never fired"]
