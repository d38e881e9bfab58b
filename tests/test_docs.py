"""The manual stays true: its examples run, its links lead somewhere, its reference is current."""

import re
import runpy
import subprocess

import pytest
from support import REPOSITORY

from terra_mem.engine.handlers import HANDLERS

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]


def examples(page):
    """Each command of a page's console blocks, with the lines shown after it."""
    blocks = re.findall(r"^```console\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)
    for entry in re.split(r"^\$ ", "".join(blocks), flags=re.M)[1:]:
        command, shown = re.fullmatch(r"((?:.*\\\n)*.*)\n((?s:.*))", entry).groups()
        yield command, shown.splitlines()


@pytest.mark.parametrize("page", [p for p in PAGES if any(examples(p))], ids=lambda page: page.name)
def test_the_examples_run(page, project):
    steps = list(examples(page))
    script = "exec 2>&1\n" + "".join(f"{command}\nprintf '\\0%s\\0' $?\n" for command, _ in steps)
    done = subprocess.run(
        ["bash", "-c", script],
        cwd=project.root,
        input="",
        capture_output=True,
        text=True,
        check=True,
    )
    fields = done.stdout.split("\0")
    for (command, shown), output, status in zip(steps, fields[:-1:2], fields[1::2], strict=True):
        # A refusal may be the point of an example, but then the example shows it.
        assert status == "0" or (status == "1" and shown), f"{command}\n{output}"
        for line in shown:
            pattern = ".*".join(re.escape(" ".join(part.split())) for part in line.split("..."))
            assert re.search(pattern, " ".join(output.split())), f"{command}\n{line}\n{output}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.S)
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_readme_names_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_command_reference_is_current_and_each_command_has_an_example():
    reference = runpy.run_path(REPOSITORY / "docs/generate.py")["command_reference"]()
    assert reference == (REPOSITORY / "docs/commands.md").read_text(encoding="utf-8")
    assert [
        part.split("\n")[0] for part in reference.split("### ")[1:] if "Example" not in part
    ] == []


def test_the_architecture_page_lists_every_handler():
    page = (REPOSITORY / "docs/architecture.md").read_text(encoding="utf-8")
    listed = set(re.findall(r"\| `([\w.]+:\w+)` \|", page))
    assert listed == {name for row in HANDLERS.values() for name in row}
