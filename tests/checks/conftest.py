import pytest

LINT = """\
echo run >> "$HOME/runs"
if grep -rn BAD src; then echo "Found errors in 0.$$s"; exit 1; fi
"""


@pytest.fixture
def shop(project):
    """With a procedure `lint` that fails on the word BAD, and counts its runs in the home."""
    project.write("lint.sh", LINT)
    project.write("tidy.sh", "sed -i.old s/BAD/good/ src/*.py && rm src/*.old\n")
    project.ok("procedure", "record", "lint", "--step", "sh lint.sh")
    project.commit()
    return project


@pytest.fixture
def runs(home):
    log = home / "runs"
    return lambda: len(log.read_text().split()) if log.exists() else 0
