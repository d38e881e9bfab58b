import re

import pytest

from terra_mem.commands.arguments import subcommand_words
from terra_mem.commands.layers import innermost_tool, layers
from terra_mem.commands.nested_commands import READERS
from terra_mem.commands.parse import parse
from terra_mem.commands.purpose import purpose
from terra_mem.commands.tools import TABLE, activity_purposes, find_tool, may_be_setup
from terra_mem.tables import PACKAGE, load_table
from terra_mem.text.words import lookup_words

ROWS = load_table(TABLE)["tools"]
NAMES = [name for names in ROWS for name in names.split(", ")]
PURPOSES = {
    "look": [
        "kubectl --context prod get pods",
        "k -n shop logs api",
        "docker --context prod compose -f a.yml logs",
        "aws --profile prod --region eu s3 ls",
        "helm --kube-context prod list",
        "git --git-dir a/.git -C b branch -a",
        "gh -R a/b run view 1",
        "sed -n 1p a",
        "pytest --version",
    ],
    "set up": [
        "npm -w web install",
        "npm --loglevel warn ci",
        "pnpm -w add a",
        "yarn workspace web add a",
        "yarn --cwd web",
        "yarn prisma generate",
        "py -3.12 -m pip --proxy p install a",
        "cargo +nightly --color always build",
        "make -j 4 build",
        "php artisan migrate",
        "service postgresql start",
        "git config user.name a",
        "bash scripts/setup.sh",
    ],
    "test": ["uv --project api run pytest", "npm -w web run test:unit", "pnpm eslint ."],
    "edit": ["sed -i.bak s/a/b/ a", "perl -pi -e s/a/b/ a", "vim a"],
    "work": [
        "kubectl --context get delete pod a",
        "npm run list",
        "pnpm type",
        "npm install --dry-run",
        "git config user.name",
        "curl -X POST a",
        "cat a > b",
        "./test1",
    ],
}


def call_of(command):
    return parse(command).invocations[0]


@pytest.mark.parametrize(
    ("command", "programs"),
    [
        ("sudo -u a uv run --with b python -m pip install x", "sudo uv python pip"),
        ("python -W ignore -Ximporttime -um pip install x", "python pip"),
        ("pypy3 -mpip install x", "pypy3 pip"),
        ("python -m poetry run pip install x", "python poetry pip"),
        ("python a.py -m pip", "python a.py"),
        ("python -c code a.py", "python"),
        ("bash -e a.sh", "bash a.sh"),
        ("pnpm --filter web run prisma generate", "pnpm prisma"),
        ("yarn cross-env A=1 prisma generate", "yarn cross-env prisma"),
        ("pnpm ls", "pnpm"),
        ("minikube kubectl -- get pods", "minikube kubectl"),
        ("command -v npm", "command"),
    ],
)
def test_layers(command, programs):
    assert [layer.program for layer in layers(call_of(command))] == programs.split()


@pytest.mark.parametrize(
    ("command", "expected"), [(c, name) for name, commands in PURPOSES.items() for c in commands]
)
def test_purpose(command, expected):
    assert purpose(call_of(command)) == expected
    if expected == "set up":
        assert may_be_setup(lookup_words(command))


def test_a_package_script_keeps_the_name_of_its_manager():
    assert subcommand_words(innermost_tool(call_of("pnpm lint"))) == ("pnpm", "lint")


def test_no_tool_has_an_option_whose_value_is_taken_for_its_subcommand():
    for name in (name for name in NAMES if find_tool(name).subcommands):
        for option in find_tool(name).options:
            words = subcommand_words(call_of(f"{name} {option} prod status"))
            assert words == (name, "status"), option


def test_a_tool_has_one_row():
    assert sorted(NAMES) == sorted(set(NAMES))


def test_rows_use_only_the_keys_and_values_that_exist():
    with open(f"{PACKAGE}/{TABLE}", encoding="utf-8") as file:
        explained = set(re.findall(r"(?m)^#   (\w+)  ", file.read()))
    activities = activity_purposes().keys()
    assert load_table(TABLE)["verbs"].keys() <= activities
    for names, row in ROWS.items():
        assert row.keys() <= explained, names
        assert {row.get("does", "work"), *row.get("when", ())} <= activities, names
        assert row.get("nests", "") in (*READERS, "shell"), names
        assert row.get("wraps") in (None, "as is", "changed"), names
        assert row.get("same_as") in (None, *NAMES), names
