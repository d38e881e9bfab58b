import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from terra_mem.commands.invocation import Invocation, is_glob, is_unknown, producer_of
from terra_mem.commands.parse import parse


def calls(command):
    script = parse(command, "/shop")
    assert script.complete
    return script.invocations


def lines(command):
    return [" ".join((call.program, *call.args)) for call in calls(command) if call.program]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        # What tree-sitter-bash 0.25 misreads. The subshells make sure that it is asked.
        ("(a); b | c | d -3\ne --f && g", ["a", "b", "c", "d -3", "e --f", "g"]),
        ("(python3 - <<'PY' 2>&1 | tail -3\nx\nPY\n)", ["python3 -", "tail -3"]),
        ("(a 2>/dev/null --b c)", ["a --b c"]),
        ("(a <<E && b\nx\nE\n)", ["a", "b"]),
        ("(r\\\nm x)", ["rm x"]),
        ("time { a; }", ["a"]),
        ("if a; then b; elif c\nthen d; else e; fi", ["a", "b", "c", "d", "e"]),
        ("x=$(case a in a|b) c;; *) d;; esac)", ["c", "d"]),
        ("for i in 1 2\ndo a $i; done", ["a 1", "a 2"]),
        ("f() { a $1; }; function g { f 2; }; g", ["a 2"]),
        ("f() { f; }; f", ["f"]),
        ("[[ a && b < c ]] || ((i++)) # d", ["[[ a b c ]]", "((i++))"]),
        ("a `b` <(c)", ["b", "c", "a `b` <(c)"]),
        ("a {b,c}d '{e,f}'", ["a bd cd {e,f}"]),
        ("a\r\nb\r\n", ["a", "b"]),
        ("a <<-E\n\tb\n\tE\nc", ["a", "c"]),
    ],
)
def test_the_programs_that_would_run(command, expected):
    assert lines(command) == expected


def test_wrappers_are_peeled_and_remembered():
    (call,) = calls("A=1 sudo -u dev env -C web B=2 uv run --with x ./bin/tool@2 -v >log 2>&1")
    assert (call.program, call.typed, call.args) == ("tool", "./bin/tool@2", ("-v",))
    assert (call.wrappers, call.cwd) == (("sudo", "env", "uv run"), "/shop/web")
    assert call.assignments == (("A", "1"), ("B", "2"))
    assert [(r.target, r.writes) for r in call.redirects] == [("log", True), ("1", False)]


def test_a_wrapper_that_runs_nothing_is_the_program():
    assert [call.program for call in calls("env; command -v rm; sudo -v")] == [
        "env",
        "command",
        "sudo",
    ]


def test_each_command_knows_its_text_and_what_follows():
    found = [(call.text, call.separator) for call in calls("a 'b c' | d && (e; f) || g & h\n")]
    assert found == [("a 'b c'", "|"), ("d", "&&"), ("e", ";"), ("f", "||"), ("g", "&"), ("h", "")]


def test_a_directory_change_lasts_as_long_as_its_shell():
    found = calls("cd web; (cd /x; a); b; pushd y; c; popd; sh -c 'cd z'; d; cd $W; e")
    where = [call.cwd for call in found if len(call.program) == 1]
    assert where == ["/x", "/shop/web", "/shop/web/y", "/shop/web", ""]


def test_standard_input_reaches_a_carried_command():
    last = calls("printf '%s;\\n' a b | ssh db docker exec -i pg psql")[-1]
    assert (last.program, last.stdin, last.remote) == ("psql", "a;\nb;\n", "docker exec pg")


def test_an_argument_tells_what_is_not_known_about_it():
    args = calls("a $X '$X' *.py '*.py' $(ls)")[-1].args
    assert [is_unknown(arg) for arg in args] == [True, False, False, False, True]
    assert [is_glob(arg) for arg in args] == [False, False, True, False, False]
    assert producer_of(args[-1]).program == "ls"


def test_options_are_found_in_any_spelling():
    call = Invocation("a", ("-xf", "-qc", "one", "b", "--command=two", "-cthree.", "--", "-n"))
    assert call.has_flag("-f") and not call.has_flag("-n")
    assert call.values("-c", "--command") == ["one", "two", "three."]
    assert call.positionals(("-c",)) == ["b", "-n"]


@pytest.mark.parametrize(
    "command", ["a 'b", 'a "b', "a $(b", "if a; then b", "a; )", "&& a", "then a", "a >"]
)
def test_a_syntax_error_is_admitted_and_the_commands_kept(command):
    script = parse(command)
    assert not script.complete and "a" in [call.program for call in script.invocations]


PIECES = ["a", " ", "'b c'", '"d e"', "\\ ", '"\\""', "'\\'", "$V", '"$V"', "$'\\x41'", "''", "#"]


@given(st.lists(st.sampled_from(PIECES), max_size=8))
def test_words_are_split_as_bash_splits_them(pieces):
    command = "V='x y'; printf '%s\\0' first " + "".join(pieces)
    printed = subprocess.check_output(["bash", "-c", command], text=True)
    assert list(calls(command)[-1].args[1:]) == printed.split("\0")[:-1]
