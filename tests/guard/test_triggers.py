import json
import os
import shutil
import subprocess
import sys

import pytest
from support import REPOSITORY

from terra_mem.guard import git_commands
from terra_mem.guard.prefilter import may_match

MADE_UP_RULE = """
[[rules]]
id = "made-up.squash"
reason = "squashes every widget"
safer = "look with `zorblectl widgets list`"
match = ["zorblectl widget* squash -e|--everything"]
examples = ["zorblectl widgets squash -e"]
"""


def test_a_new_rule_is_one_row(project, tmp_path):
    package = tmp_path / "copy" / "terra_mem"
    shutil.copytree(REPOSITORY / "terra_mem", package)

    def guard(command):
        done = subprocess.run(
            [sys.executable, "-m", "terra_mem", "guard", "--json", command],
            cwd=project.root,
            env={**os.environ, "PYTHONPATH": str(package.parent)},
            capture_output=True,
            text=True,
            check=False,
        )
        return [finding["rule"] for finding in json.loads(done.stdout)["findings"]]

    assert guard("zorblectl widgets squash -ve") == []
    with open(package / "guard" / "rules" / "5-cloud.toml", "a") as rules:
        rules.write(MADE_UP_RULE)
    assert guard("zorblectl widgets squash -ve") == ["made-up.squash"]
    assert guard("zorblectl widgets squash") == []


@pytest.mark.parametrize(
    "command",
    [
        "curl -sXDELETE localhost:9200/orders",
        "diskutil eraseDisk APFS x disk2",
        "npm run db_reset:all",
        "docker compose down -tv",
        "hub reset --hard",
        "kubecolor delete ns shop",
        "python3.12 -m django flush",
    ],
)
def test_a_trigger_allows_for_joined_values_wildcards_and_aliases(command):
    assert may_match(command)


@pytest.mark.parametrize(
    "command", ["kubectl get pods", "terraform plan", "docker volume ls", "npm run db:migrate"]
)
def test_a_program_alone_is_no_trigger(command):
    assert not may_match(command)


def test_every_git_check_is_reached():
    assert [name for name in git_commands._SUBCOMMANDS if not may_match(f"git {name}")] == ["stash"]
    assert may_match("git stash drop")
