"""The scripts of `shell-init`, in the real shells on a pseudo-terminal."""

import contextlib
import os
import re
import shutil
import subprocess

import pytest
from support import PROGRAM
from terminal import Terminal

from terra_mem.hosts.installed import read_last_seen
from terra_mem.store import journal
from terra_mem.store.files import read_rotated

# Each prompt shows its number, so that a redrawn one is not taken for the next, and the status.
PROMPTS = {
    "bash": "prompts=0 PS1='<$((++prompts)):$?> '",
    "zsh": "setopt prompt_subst; prompts=1; preexec() { ((++prompts)) }; PS1='<$prompts:%?> '",
    "fish": """set -g fish_greeting ''; set -g fish_autosuggestion_enabled 0; set -g prompts 1
        function count_prompts --on-event fish_postexec; set -g prompts (math $prompts + 1); end
        function fish_prompt; echo "<$prompts:$status> "; end""",
}
every_shell = pytest.mark.parametrize("name", PROMPTS)


class Shell(Terminal):
    number = 0

    def prompt(self):
        while True:
            shown = self.until(r"<\d+:\d+> ")
            self.shown += shown
            number, status = map(int, re.findall(r"<(\d+):(\d+)> ", shown)[-1])
            if number > self.number:
                self.number, self.status = number, status
                return self.shown

    def run(self, line):
        self.shown = ""
        self.type(line + "\r")
        return self.prompt()


@pytest.fixture
def starts(home, monkeypatch):
    """The calls of terra-mem that a shell has made so far."""
    log, shim = home / "starts", home / "shim" / "terra-mem"
    shim.parent.mkdir()
    shim.write_text(f'#!/bin/sh\necho "$*" >> "{log}"\nexec "{PROGRAM}" "$@"\n')
    shim.chmod(0o755)
    log.touch()
    monkeypatch.setenv("PATH", f"{shim.parent}{os.pathsep}{os.environ['PATH']}")
    return lambda: log.read_text().splitlines()


@pytest.fixture
def start(project, home, starts):
    def started(name, *options, before="", after="", cwd=None):
        if not shutil.which(name):
            pytest.skip(f"{name} is not installed")
        script = home / f"terra mem.{name}"
        script.write_text(project.ok("shell-init", name, *options))
        rc = home / {"bash": ".bashrc", "zsh": ".zshrc", "fish": ".config/fish/config.fish"}[name]
        rc.parent.mkdir(parents=True, exist_ok=True)
        rc.write_text("\n".join([PROMPTS[name], before, f"source '{script}'", after, ""]))
        (home / ".local/share/fish/generated_completions").mkdir(parents=True, exist_ok=True)
        argv = {"bash": ["bash", "--rcfile", rc], "zsh": ["zsh", "-d"], "fish": ["fish"]}[name]
        shell = shells.enter_context(Shell(argv, cwd or project.root))
        shell.shown = ""
        shell.prompt()
        return shell

    with contextlib.ExitStack() as shells:
        yield started


@pytest.fixture
def needs_setup(project):
    """`./check` fails until `./pip install` has run."""
    project.write("check", "#!/bin/sh\ntest -e ready || { echo 'not ready' >&2; exit 3; }\n").chmod(
        0o755
    )
    project.write("pip", "#!/bin/sh\ntouch ready\n").chmod(0o755)


def recorded(project):
    files = journal.session_files(project.memory().project)
    return [(r["text"], r["exit_code"]) for file in files for r in read_rotated(file)]


def modern_bash():
    test = "((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 501))"
    return subprocess.run(["bash", "-c", test], check=False).returncode == 0


@every_shell
def test_no_process_is_started_at_shell_start_or_after_a_success(start, starts, name):
    shell = start(name)
    for line in ("true", "cd src", "echo one | cat"):
        shell.run(line)
    assert starts() == []
    shell.run("sh -c 'exit 4'")
    shell.run("echo unrelated")
    assert starts() == ["hook shell finished"]


def test_bash_does_not_even_fork_after_a_success(start):
    if not modern_bash():
        pytest.skip("before 5.1 the history must be read at each prompt")
    shell = start("bash")
    shell.run("set -T; trap '((BASH_SUBSHELL)) && : > ~/forked' DEBUG")
    shell.run("true")
    assert "forked" not in shell.run("echo ~/fork*")
    shell.run("false")
    assert "forked" in shell.run("echo ~/fork*")


@every_shell
def test_a_failure_is_recorded_and_keeps_its_status(start, project, name):
    shell = start(name)
    shell.run("false")
    assert shell.status == 1
    shell.run("sh -c 'exit 7'")
    assert "was 7" in shell.run("echo was $status" if name == "fish" else "echo was $?")
    assert recorded(project) == [("false", 1), ("sh -c 'exit 7'", 7)]
    assert read_last_seen(project.memory().project, "shell")


@every_shell
def test_a_fix_is_learned_and_shown_at_the_next_failure(start, project, needs_setup, name):
    shell = start(name)
    for line in ("./check", "ls", "./pip install", "./check"):
        assert "terra-mem" not in shell.run(line)
    [card] = project.json("learn", "list")
    assert (card["command"], card["fix"], card["draft"]) == ("./check", "./pip install", True)
    shell.run("rm ready")
    assert re.search(
        rf"memory {card['id']}\].*Fix: `./pip install && ./check`", shell.run("./check")
    )
    assert shell.status == 3


def test_a_missing_program_is_learned_by_its_cause_but_a_slip_is_not(start, project):
    shell = start("bash")
    shell.run("gti status")
    shell.run("pearlint src")
    [card] = project.json("learn", "list")
    assert "pearlint" in card["title"]
    assert card["id"] in shell.run("pearlint --all")


@pytest.mark.parametrize(
    ("failed", "later", "fix"),
    [
        ("./check", ["touch ready", "./check"], "touch ready"),
        ("./check", ["ls", "./db migrate", "./check"], "./db migrate"),
        ("./check", ["git add .", "npm ci", "./check"], "npm ci"),
        ("git push", ["git push -u origin HEAD"], "git push -u origin HEAD"),
        ("./check", ["./check"], None),
        ("./check", ["./lint", "./check"], None),
        ("./check", ["npm ci", "vim src/app.py", "./check"], None),
        ("pytest", ["pytest -x tests/a.py"], None),
        ("pytest", ["pytest --lf"], None),
        ("grep x README.md", ["npm ci", "grep x README.md"], None),
    ],
)
def test_what_counts_as_a_fix_when_no_output_was_seen(project, failed, later, fix):
    reports = [(1, failed), *((0, line) for line in later)]
    stdin = "".join(f"{status}\0{project.root}\0{line}\0" for status, line in reports)
    assert project.spawn("hook", "shell", "finished", stdin=stdin).stdout
    assert [card["fix"] for card in project.json("learn", "list")] == [fix] * bool(fix)


def test_run_and_the_prompt_share_a_session(start, project):
    project.write("pip", "#!/bin/sh\ntouch pearlib.py\n").chmod(0o755)
    shell = start("bash")
    for line in ("tmr python -c 'import pearlib'", "./pip install pearlib"):
        shell.run(line)
    shell.run("tmr python -c 'import pearlib'")
    assert [card["fix"] for card in project.json("learn", "list")] == ["./pip install pearlib"]
    assert [code for _, code in recorded(project)] == [1, 0, 0]


@every_shell
def test_private_interrupted_and_outside_commands_are_skipped(start, starts, project, name):
    shell = start(name)
    shell.run("true")
    for line in (" false", "sh -c 'exit 130'", "cd ~", "false"):
        shell.run(line)
    assert starts() == []
    assert recorded(project) == []


@pytest.mark.parametrize("control", ["", "ignoreboth", "ignorespace:erasedups"])
def test_bash_never_blames_the_entry_before_a_hidden_command(start, project, control):
    shell = start("bash", before=f"HISTCONTROL={control} HISTTIMEFORMAT='%F '; set -u")
    for line in ("false", "", "true", " sh -c 'exit 5'", "false"):
        shell.run(line)
    assert [entry for entry in recorded(project) if entry[1]] == [("false", 1), ("false", 1)]


@pytest.mark.parametrize("place", ["before", "after"])
@pytest.mark.parametrize(
    ("name", "hook"),
    [
        ("bash", "PROMPT_COMMAND='echo saw $?'"),
        ("bash", 'PROMPT_COMMAND="echo saw \\$?;$PROMPT_COMMAND"'),
        ("bash", "PROMPT_COMMAND+=('echo saw $?')"),
        ("zsh", "theme() { echo saw $? }; precmd_functions+=(theme)"),
        ("zsh", "precmd() { echo saw $? }"),
        ("fish", "function theme --on-event fish_postexec; echo saw $status; end"),
    ],
)
def test_other_prompt_hooks_keep_working_in_either_order(start, project, name, hook, place):
    if (
        name == "bash"
        and not modern_bash()
        and ("+=" in hook or (place, hook[15]) == ("after", "'"))
    ):
        pytest.skip("needs PROMPT_COMMAND as an array")
    shell = start(name, **{place: hook})
    assert shell.run("false").count("saw 1") == 1
    assert shell.status == 1
    assert recorded(project) == [("false", 1)]


@pytest.mark.parametrize("place", ["before", "after"])
def test_a_hook_built_on_the_debug_trap_still_sees_each_command(start, project, place):
    hook = """announce() { [[ $armed ]] && echo "starting $BASH_COMMAND"; armed=; }
        trap announce DEBUG; PROMPT_COMMAND="${PROMPT_COMMAND:+$PROMPT_COMMAND;}armed=1" """
    shell = start("bash", **{place: hook})
    for line in ("true", "false"):
        assert re.findall(r"starting (.*)", shell.run(line)) == [line]
    assert recorded(project) == [("false", 1)]


@every_shell
def test_loading_twice_records_once(start, project, home, name):
    shell = start(name, after=f"source '{home}/terra mem.{name}'")
    shell.run(f"source '{home}/terra mem.{name}'")
    shell.run("false")
    assert recorded(project) == [("false", 1)]


@every_shell
def test_aliases_clobber_nothing(start, name):
    mine = "function tm; echo my own; end" if name == "fish" else "tm() { echo my own; }"
    shell = start(name, after=mine)
    assert "my own" in shell.run("tm")
    assert "3 4" in shell.run("tmr sh -c 'echo $((1 + 2)) 4'")


@every_shell
def test_tab_completes_ids_and_procedure_names(start, project, name):
    card = project.json("learn", "add", "Staging resets nightly", "--type", "environment_fact")
    project.ok("procedure", "record", "seed-database", "--step", "true")
    shell = start(name, after="autoload -Uz compinit; compinit -u" * (name == "zsh"))
    for typed, whole in (
        (f"terra-mem learn show {card['id'][:3]}", card["id"][3:]),
        ("tmx see", "d-database"),
        ("tm proce", "dure"),
    ):
        shell.type(typed + "\t")
        shell.until(whole)
        shell.type("\x15")


@every_shell
def test_the_guard_at_the_prompt_pauses_once_and_blocks_always(start, project, name):
    project.ok("kg", "add", "printf", "--synonym", "touch")
    project.write("src/app.py", "print('unsaved')\n")
    shell = start(name, "--guard")
    shell.run("echo fine")
    shell.type("touch made\r")
    shell.until("Press Enter again")
    assert not (project.root / "made").exists()
    shell.run("")
    assert (project.root / "made").exists()
    shell.type("git reset --hard")
    for _ in range(2):
        shell.type("\r")
        shell.until(r"\[terra-mem guard")
    shell.run("\x15true")
    assert "unsaved" in (project.root / "src/app.py").read_text()


def test_the_guard_is_off_unless_asked_for(project):
    assert "hook shell proposed" not in project.ok("shell-init", "bash")


@every_shell
def test_a_script_is_silent_in_a_shell_that_is_not_interactive(project, name):
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    script = project.ok("shell-init", name, "--guard") + "echo went on\n"
    done = subprocess.run([name, "-c", script], capture_output=True, text=True, check=False)
    assert (done.stdout, done.stderr) == ("went on\n", "")


@pytest.mark.parametrize("stdin", ["", "1\0", "x\0.\0false\0", "1\0/nowhere\0false\0"])
def test_the_hook_exits_quietly_on_bad_input(project, stdin):
    done = project.spawn("hook", "shell", "finished", stdin=stdin)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_an_untrusted_clone_gives_no_advice(project):
    project.ok("learn", "capture", "make docs", "--error", "it broke badly", "--fix", "make deps")
    project.commit()
    clone = project.clone("theirs")
    for checkout, advised in ((project, True), (clone, False)):
        done = checkout.spawn("hook", "shell", "finished", stdin=f"2\0{checkout.root}\0make docs\0")
        assert ("make deps" in done.stderr) is advised


RELOAD = "history -a; history -c; history -r"


@pytest.mark.parametrize("place", ["before", "after"])
@pytest.mark.parametrize(
    ("name", "sharing"),
    [
        ("bash", f'PROMPT_COMMAND="{RELOAD}; $PROMPT_COMMAND"'),
        ("bash", 'sync() { history -a; history -n; }; PROMPT_COMMAND="sync; $PROMPT_COMMAND"'),
        ("bash", f"trap : DEBUG; HISTCONTROL+=:erasedups; PROMPT_COMMAND+=$'\\n{RELOAD}'"),
        ("zsh", "SAVEHIST=99 HISTSIZE=99; setopt share_history hist_ignore_space"),
        ("fish", "function sync --on-event fish_postexec; history merge; end"),
    ],
)
def test_another_terminals_command_is_never_blamed(start, project, home, name, sharing, place):
    history = home / "history"
    history.write_text("ls\n")
    options = {"before": "", "after": "", place: sharing}
    if name != "fish":
        options["before"] = f"HISTFILE={history} HISTCONTROL=ignorespace\n{options['before']}"
    shell = start(name, **options)
    for line in ("false", *[""] * (name == "bash"), " sh -c 'exit 5'", "sh -c 'exit 6'"):
        with history.open("a") as file:
            file.write("echo elsewhere\n")
        shell.run(line)
    assert recorded(project) == [("false", 1), ("sh -c 'exit 6'", 6)]


def test_bash_does_not_blame_what_the_command_itself_loaded(start, project, home):
    (home / "older").write_text("echo elsewhere\n")
    start("bash").run("history -r ~/older; false")
    assert "echo elsewhere" not in dict(recorded(project))


@pytest.mark.parametrize("form", ["%F %T ", "[%s]", ""])
def test_bash_with_a_read_only_time_format(start, project, form):
    if not modern_bash():
        pytest.skip("needs printf to format a time")
    shell = start("bash", before=f"readonly HISTTIMEFORMAT='{form}'")
    assert "readonly" not in shell.run("false")
    assert recorded(project) == [("false", 1)]
