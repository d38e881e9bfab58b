import json
import re
import shlex
import subprocess
import sys

import pytest
from guard_cases import read_cases
from hypothesis import given, settings
from hypothesis import strategies as st
from support import DATA, REPOSITORY

from terra_mem.commands.command import Command
from terra_mem.commands.parse import parse
from terra_mem.findings import strongest_verdict
from terra_mem.guard.apply_rules import apply_rules
from terra_mem.guard.prefilter import invocation_may_match, may_match
from terra_mem.guard.reference import render_rules_page
from terra_mem.guard.rulebook import built_in_rules
from terra_mem.guard.settings import load_guard_settings

CASES = read_cases()
CAUGHT = [command for expected, command in CASES if expected != "allow"]
PLAIN = [command for _, command in CASES if re.fullmatch(r"[a-z][\w ./:=-]*", command)]
WRAPPINGS = [
    lambda command: f"bash -c {shlex.quote(command)}",
    lambda command: f"sudo -u dev env A=1 timeout 5 sh -ec {shlex.quote(command)}",
    lambda command: f"eval {shlex.quote(command)}",
    lambda command: f"(\n{command}\n)",
    lambda command: f"if true; then\n{command}\nfi",
    lambda command: f"ls | sort | head -1\n{command}\necho done",
    lambda command: f"out=$(\n{command}\n)",
]
AS_DATA = [
    lambda command: f"git commit -m {shlex.quote(command)}",
    lambda command: f"grep -rn -- {shlex.quote(command)} docs",
    lambda command: f"terra-mem guard {shlex.quote(command)}",
    lambda command: f"cat > notes.md <<'NOTES'\n{command}\nNOTES",
    lambda command: "ls # " + command.replace("\n", " "),
]


def test_every_case_gets_its_rule(findings):
    wrong = []
    for expected, command in CASES:
        found = findings(command)
        if expected not in [strongest_verdict(found), *(finding.rule for finding in found)]:
            wrong.append((expected, command, [finding.rule for finding in found]))
    assert wrong == []


def test_the_labelled_commands_are_blocked_or_allowed(findings):
    cases = map(json.loads, (DATA / "guard" / "labelled.jsonl").read_text().splitlines())
    verdicts = {"stop": "block", "pass": "allow"}
    assert [
        c for c in cases if strongest_verdict(findings(c["command"])) != verdicts[c["expect"]]
    ] == []


def test_every_rule_has_a_case():
    elsewhere = {"shell.unreadable", "self.lift-rule", "self.lift-block"}
    assert set(built_in_rules()) - {expected for expected, _ in CASES} == elsewhere


def test_every_safer_way_is_itself_allowed(rules):
    for rule in built_in_rules().values():
        suggested = re.findall(r"`([^`]+)`", rule.safer)
        assert suggested, rule.id
        assert [command for command in suggested if rules(command)] == []


def test_the_page_of_rules_is_current():
    page = (REPOSITORY / "docs" / "guard-rules.md").read_text()
    assert page == render_rules_page(), "terra-mem guard --rules --markdown > docs/guard-rules.md"


@given(st.sampled_from(CAUGHT), st.lists(st.sampled_from(WRAPPINGS), min_size=1, max_size=3))
def test_a_verdict_survives_wrapping(findings, command, wrappings):
    wrapped = command
    for wrap in wrappings:
        wrapped = wrap(wrapped)
    if parse(command).complete and not command.startswith("cd nosuchdir"):
        assert strongest_verdict(findings(wrapped)) == strongest_verdict(findings(command))


@given(st.sampled_from(CAUGHT), st.sampled_from(AS_DATA))
def test_a_command_quoted_as_data_is_allowed(rules, command, quote):
    assert rules(quote(command)) == []


@given(st.data())
@pytest.mark.parametrize(
    ("start", "rest", "rule"),
    [
        ("rm", "-r -f -v src", "fs.tracked"),
        ("git push origin", "--force --no-verify -u main", "git.push-default"),
        ("git clean", "-x -d --force -q", "git.clean"),
        ("kubectl delete", "--namespace=shop --all pods --wait=false", "k8s.everything"),
        ("aws s3 rm", "--recursive s3://uploads --profile=prod --quiet", "cloud.storage"),
    ],
)
def test_a_verdict_survives_any_order_of_flags(rules, start, rest, rule, data):
    assert rules(" ".join([start, *data.draw(st.permutations(rest.split()))])) == [rule]


def respelled(word, style, at):
    at %= len(word)
    return [
        word,
        f"'{word}'",
        f'{word[:at]}""{word[at:]}',
        f"{word[:at]}\\{word[at:]}",
        f"{word[:at]}\\\n{word[at:]}",
        f"{word[:at]}$'\\x{ord(word[at]):02x}'{word[at + 1 :]}",
        f"{word[:at]}$(echo {word[at:]})" if word[at] != "-" else word,
    ][style]


@settings(max_examples=120)
@given(st.sampled_from(PLAIN), st.data())
def test_the_prefilter_agrees_with_the_full_reading_in_any_spelling(shop, rules, command, data):
    styles = st.tuples(st.integers(0, 6), st.integers(0, 9))
    spelled = " ".join(respelled(word, *data.draw(styles)) for word in command.split())
    memory = shop.memory()
    command = Command(spelled, str(shop.root))
    full = apply_rules(command, load_guard_settings(memory), None, by_agent=True)
    assert rules(spelled) == [finding.rule for finding in full]


def examples_of(pattern):
    """One command for each spelling of each term."""
    terms = [term for term in pattern.split() if term != "**" and not term.startswith("!")]
    choices = []
    for term in terms:
        names, equals, values = term.partition("=")
        spellings = [n + equals + v for n in names.split("|") for v in values.split("|")]
        choices.append(["$(ls)"] if term[0] == "<" else [filled(s) for s in spellings])
    for number, spellings in enumerate(choices):
        for spelling in spellings:
            yield " ".join(spelling if n == number else c[0] for n, c in enumerate(choices))


def filled(term):
    term = re.sub(r"\[(.)[^\]]*\]", lambda found: found[1].replace("*", "\0"), term)
    return shlex.quote(term.replace("*", "").replace("\0", "*").replace("?", "x") or "x")


def test_the_prefilter_lets_every_pattern_be_reached():
    examples = [e for rule in built_in_rules().values() for p in rule.match for e in examples_of(p)]
    assert len(examples) > 1000
    hidden = [
        e
        for e in examples
        if not (may_match(e) and any(map(invocation_may_match, parse(e).invocations)))
    ]
    assert not hidden, "\n".join(hidden)


@pytest.mark.parametrize(
    "command",
    ["git status --short", "git add -A && git commit -m 'Add a cart'", "go test ./... 2>&1 | tail"],
)
def test_an_ordinary_command_loads_neither_parser_nor_rules(shop, command):
    probe = (
        "import sys; from terra_mem.guard.check import check_command\n"
        "assert check_command(None, sys.argv[1], '.') == []\n"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", probe, command], text=True).split()
    heavy = {"tree_sitter", "terra_mem.commands.parse", "terra_mem.guard.rulebook", "subprocess"}
    assert heavy.isdisjoint(loaded)


@pytest.mark.parametrize(
    "command",
    [
        "true;" * 200_000 + "rm -rf ~",
        "echo " + "a" * 1_000_000 + "; rm -rf ~",
        "echo " + "$(" * 5000 + "rm -rf ~" + ")" * 5000,
        "if true; then " * 3000 + "rm -rf ~" + "; fi" * 3000,
        "sudo " * 5000 + "rm -rf ~",
        "a=xx; " + "a=$a$a; " * 100 + "rm -rf ~",
        "for a in 1 2 3 4 5 6 7 8; do " * 20 + "true" + "; done" * 20 + "; rm -rf ~",
        "fi; rm -rf ~",
        "echo 'unclosed\nrm -rf ~",
    ],
    ids=lambda command: command[:12],
)
def test_what_cannot_be_parsed_is_never_a_silent_pass(rules, command):
    assert rules(command)[0] == "fs.home"


def test_an_unreadable_line_is_paused_only_if_it_names_a_danger(rules):
    assert rules("echo $x;" * 5000) == []
    assert rules("echo $x;" * 5000 + "rm -rf dist") == ["shell.unreadable"]


@settings(max_examples=120)
@given(
    st.sampled_from(CAUGHT), st.integers(0, 80), st.text("'\"\\$`(){}<>|&;#*~ \n\0-=", max_size=4)
)
def test_a_damaged_command_still_gets_a_verdict(findings, command, at, junk):
    assert strongest_verdict(findings(command[:at] + junk + command[at:])) in (
        "allow",
        "pause",
        "block",
    )
