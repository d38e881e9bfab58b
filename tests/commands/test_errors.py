from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from terra_mem.commands.command import Command
from terra_mem.commands.errors.diagnose import find_cause, find_causes, find_signatures
from terra_mem.commands.errors.error_text import main_error_line, normalise_error, shorten_paths
from terra_mem.commands.errors.messages import all_patterns
from terra_mem.commands.errors.outcome import has_failed, has_succeeded, is_ordinary_failure
from terra_mem.commands.errors.triggers import is_verbatim_trigger, match_trigger

TRACEBACK = 'Traceback (most recent call last):\n  File "/srv/shop/app.py", line 3, in <module>\n'

# command, output, signature
LESSONS = [
    (
        ". env/bin/activate",
        "sh: 1: .: cannot open env/bin/activate: No such file",
        "program/env/bin/activate",
    ),
    (
        "source env/bin/activate",
        "zsh:source:1: no such file or directory: env/bin/activate",
        "program/env/bin/activate",
    ),
    ("go tool mock", 'go: no such tool "mock"', "program/mock"),
    ("go mod tiddy", "go mod tiddy: unknown command", "subcommand/tiddy in go mod"),
    ("poetry shell", 'The command "shell" does not exist.', "subcommand/shell in poetry"),
    ("poetry lock --keep", 'The option "--keep" does not exist', "flag/--keep in poetry lock"),
    ("bundle install --fast", 'Unknown switches "--fast"', "flag/--fast in bundle install"),
    ("yarn add --fast a", 'Unsupported option name ("--fast").', "flag/--fast in yarn add"),
    ("pnpm test -- --serial", "CACError: Unknown option `--serial`", "flag/--serial in pnpm test"),
    (
        "cargo build -F tls",
        "error: the package 'shop' does not contain this feature: tls",
        "script/tls in cargo",
    ),
    ("bash ship.sh", "bash: ship.sh: No such file or directory", "script/ship.sh in ship.sh"),
    (
        "mvn test",
        "[ERROR] /srv/Cart.java:[3,15] package org.junit does not exist",
        "module/org.junit",
    ),
    ("./gradlew build", "   > Could not find org.acme:tax:1.2.", "module/org.acme:tax"),
    ("ruby pay.rb", 'pay.rb:1:in `fetch\': key not found: "PAY_URL" (KeyError)', "setup/PAY_URL"),
    ("rake", "rake aborted!\nNo Rakefile found (looking for: rakefile)", "setup/no-rakefile-found"),
    (
        "./ship.sh",
        "bash: line 1: ./ship.sh: cannot execute: required file not found",
        "setup/cannot-execute-required-file-not-found",
    ),
    (
        "./ship.sh",
        "fish: Unknown command. './ship.sh' exists but is not an executable file.",
        "permission/permission-denied in ship.sh",
    ),
    (
        "echo $?",
        "fish: $? is not the exit status. In fish, please use $status.",
        "shell/fish-syntax",
    ),
    ("[[ -f a ]]", "dash: 1: [[: not found", "shell/bash-syntax"),
    (
        "sed -i '' s/a/b/ f",
        "sed: can't read s/a/b/: No such file or directory",
        "usage/can-t-read in sed",
    ),
    ("sed -i s/a/b/ f", 'sed: 1: "f": invalid command code f', "usage/invalid-command-code in sed"),
    ("pwd", "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted", "permission/sandbox"),
    ("ps ax", "zsh:1: operation not permitted: ps", "permission/operation-not-permitted in ps"),
    (
        "kubectl get pods",
        "The connection to the server localhost:8080 was refused",
        "network/connection-refused in kubectl",
    ),
    ("python -c 'import redis'; cat a", "No module named 'redis'" + "\ntext" * 20, "module/redis"),
    ("yq . a.yml", "bash: line 1: yq: command not found", "program/yq"),
    ("yq . a.yml", "zsh:1: command not found: yq", "program/yq"),
    ("yq . a.yml", "(eval):1: command not found: yq", "program/yq"),
    ("yq . a.yml", "/bin/sh: 1: yq: not found", "program/yq"),
    ("yq . a.yml", "fish: Unknown command: yq", "program/yq"),
    ("sudo yq . a.yml", "sudo: yq: command not found", "program/yq"),
    ("timeout 9 make", "zsh: command not found: timeout", "program/timeout"),
    ("uv run ruff check", "bash: uv: command not found", "program/uv"),
    (
        "uv run ruff check",
        "error: Failed to spawn: `ruff`\n  Caused by: No such file",
        "program/ruff",
    ),
    ("npm test", "> shop@1.0.0 test\n> vitest\n\nsh: 1: vitest: not found", "program/vitest"),
    (
        "make docs",
        "make: mkdocs: No such file or directory\nmake: *** [docs] Error 127",
        "program/mkdocs",
    ),
    ("./gen.py", "/usr/bin/env: ‘python’: No such file or directory", "program/python"),
    (".venv/bin/tox", "bash: .venv/bin/tox: No such file or directory", "program/.venv/bin/tox"),
    ("cargo build", "error: linker `cc` not found", "program/cc"),
    (
        "docker run app bash",
        'docker: exec: "bash": executable file not found in $PATH',
        "program/bash",
    ),
    ("python app.py", TRACEBACK + "ModuleNotFoundError: No module named 'redis'", "module/redis"),
    ("python3 -m tox -e py", "/usr/local/bin/python3: No module named tox", "module/tox"),
    (
        "pytest",
        "E   ModuleNotFoundError: No module named 'redis'\n== 1 error in 0.1s ==",
        "module/redis",
    ),
    ("node a.js", "Error: Cannot find module 'express'\nRequire stack:", "module/express"),
    (
        "node a.mjs",
        "Error [ERR_MODULE_NOT_FOUND]: Cannot find package 'zod' imported from /a",
        "module/zod",
    ),
    (
        "go build",
        "a.go:4:2: no required module provides package example.com/x/y; to add it:",
        "module/example.com/x/y",
    ),
    ("cargo build", "error[E0463]: can't find crate for `core`", "module/core"),
    (
        "ruby a.rb",
        "a.rb:1:in `require': cannot load such file -- sinatra (LoadError)",
        "module/sinatra",
    ),
    ("rake", "Could not find rack-3.0.8, puma-6.4.0 in locally installed gems", "module/rack"),
    (
        "java -jar a.jar",
        "Caused by: java.lang.ClassNotFoundException: org.h2.Driver",
        "module/org.h2.Driver",
    ),
    ("cc a.c", "a.c:1:10: fatal error: zlib.h: No such file or directory", "module/zlib.h"),
    ("npm run check", 'npm error Missing script: "check"', "script/check in npm"),
    ("pnpm run check", " ERR_PNPM_NO_SCRIPT  Missing script: check", "script/check in pnpm"),
    ("yarn check-all", 'error Command "check-all" not found.', "script/check-all in yarn"),
    ("make check", "make: *** No rule to make target `check'.  Stop.", "script/check in make"),
    ("just ci", "error: Justfile does not contain recipe `ci`.", "script/ci in just"),
    ("./gradlew lint", "Task 'lint' not found in root project 'shop'.", "script/lint in gradlew"),
    ("ls --color -Z", "ls: illegal option -- Z\nusage: ls [-ABC]", "flag/-Z in ls"),
    ("du -sQ .", "du: invalid option -- 'Q'", "flag/-Q in du"),
    (
        "git push --quick",
        "error: unknown option `quick'\nusage: git push",
        "flag/--quick in git push",
    ),
    ("gh run list --all-jobs", "unknown flag: --all-jobs", "flag/--all-jobs in gh run list"),
    (
        "pytest --cov=src",
        "pytest: error: unrecognized arguments: --cov=src",
        "flag/--cov in pytest",
    ),
    (
        "python -m pytest -n 4",
        "__main__.py: error: unrecognized arguments: -n",
        "flag/-n in pytest",
    ),
    (
        "cargo test --nocapture",
        "error: unexpected argument '--nocapture' found",
        "flag/--nocapture in cargo test",
    ),
    ("go vet -fast ./...", "flag provided but not defined: -fast", "flag/-fast in go vet"),
    ("find . -printf %p", "find: -printf: unknown primary or operator", "flag/-printf in find"),
    ("npx jest --silentt", "Unknown option '--silentt'", "flag/--silentt in jest"),
    (
        "uv run --fast pytest",
        "error: unexpected argument '--fast' found\n\nUsage: uv run",
        "flag/--fast in uv run",
    ),
    ("git lfs pull", "git: 'lfs' is not a git command. See 'git --help'.", "subcommand/lfs in git"),
    (
        "docker compose up",
        "docker: 'compose' is not a docker command.",
        "subcommand/compose in docker",
    ),
    ("cargo nextest run", "error: no such command: `nextest`", "subcommand/nextest in cargo"),
    (
        "sed -i s/a/b/ x.txt",
        'sed: 1: "x.txt": extra characters at the end of x command',
        "usage/extra-characters-at-the-end in sed",
    ),
    ("ls logs/*.gz", "zsh: no matches found: logs/*.gz", "shell/no-matches-found"),
    (
        "echo 'a",
        "bash: -c: line 1: unexpected EOF while looking for matching `''",
        "shell/unexpected-eof",
    ),
    ("echo (a)", "sh: 1: Syntax error: word unexpected", "shell/syntax-error"),
    ("./ship.sh", "bash: ./ship.sh: Permission denied", "permission/permission-denied in ship.sh"),
    ("npm i -g tsx", "npm error code EACCES", "permission/permission-denied in npm"),
    (
        "git fetch",
        "git@example.com: Permission denied (publickey).",
        "permission/permission-denied-publickey in git",
    ),
    (
        "curl https://example.com",
        "curl: (6) Could not resolve host: example.com",
        "network/could-not-resolve-host in curl",
    ),
    (
        "psql shop",
        "psql: error: connection to server failed: Connection refused",
        "network/connection-refused in psql",
    ),
    (
        "pip install rich",
        "error: externally-managed-environment",
        "setup/externally-managed-environment",
    ),
    (
        "git push",
        "fatal: The current branch tax has no upstream branch.",
        "setup/has-no-upstream-branch",
    ),
    (
        "docker ps",
        "Cannot connect to the Docker daemon at unix:///run/d.sock.",
        "setup/cannot-connect-to-the-docker-daemon",
    ),
    (
        "mvn verify",
        "The operation couldn’t be completed. Unable to locate a Java Runtime.",
        "setup/unable-to-locate-a-java-runtime",
    ),
    ("./migrate", "Error: DATABASE_URL is not set", "setup/DATABASE_URL"),
    ("acme deploy", "Error: you are not logged in", "setup/you-are-not-logged-in"),
    ("node --fast a.js", "node: bad option: --fast", "flag/--fast in node"),
    ("awk --csv 1 a", "awk: not an option: --csv", "flag/--csv in awk"),
    (
        "cargo test --exact",
        "  tip: to pass '--exact' as a value, use '-- --exact'",
        "flag/--exact in cargo test",
    ),
    (
        "cd api && cargo check -p api",
        "error: package ID specification `api` did not match any packages",
        "script/api in cargo",
    ),
    ("tools/ship", "bash: tools/ship: No such file or directory", "script/tools/ship in ship"),
    (
        "docker logs",
        "docker: 'docker logs' requires 1 argument",
        "usage/requires-arg in docker logs",
    ),
    ("sh ship.sh", 'ship.sh: 1: Syntax error: "(" unexpected', "setup/bash-script"),
    ("git rebase main", "fatal: invalid upstream 'main'", "setup/no-branch-main"),
    ("java -jar a.jar", "no main manifest attribute, in a.jar", "setup/no-main-manifest-attribute"),
]

ORDINARY = [
    ("go test", 1, "fatal: 'up' does not appear to be a git repository\n--- FAIL: TestPush"),
    ("cargo build", 101, "  |   ^^ use of unresolved module or unlinked crate `fs`"),
    ("javac Cart.java", 1, "Cart.java:3: error: package Sytem does not exist"),
    ("sed -n 1p gone", 2, "sed: can't read gone: No such file or directory"),
    ("cat ci.log", 1, "step 1\nbwrap: loopback: Failed RTM_NEWADDR: Operation not permitted"),
    ("grep -rn tax src", 1, ""),
    ("sleep 100", 130, "^C"),
    ("python app.py", 130, "ModuleNotFoundError: No module named 'x'\nKeyboardInterrupt"),
    ("pytest", 1, "FAILED tests/test_a.py::test_b - assert 1 == 2\n1 failed, 3 passed in 0.2s"),
    ("pytest", 1, "E   AssertionError: assert 'bash: yq: command not found' == ''\n1 failed"),
    ("pytest", 1, "E   PermissionError: [Errno 13] Permission denied: 'a'\n1 failed in 0.1s"),
    ("go test ./...", 1, "--- FAIL: TestCli (0.0s)\n    cli_test.go:9: unknown flag: --x\nFAIL"),
    ("npm test", 1, "Received: \"Error: Cannot find module 'x'\"\nTests: 1 failed, 2 total"),
    ("pytest", 1, "E     - No module named 'y'\nE     + fine\n1 failed in 0.1s"),
    ("ruff check", 1, "a.py:1:8: F401 `os` imported but unused\nFound 1 error."),
    ("tsc", 2, "a.ts(1,20): error TS2307: Cannot find module './b' or its type declarations."),
    ("python a.py", 1, TRACEBACK + "    raise E('permission denied')\nZeroDivisionError: by zero"),
    ("cat notes.txt", 1, "cat: notes.txt: No such file or directory"),
    ("git merge tax", 1, "CONFLICT (content): Merge conflict in a.py"),
    ("find / -name x", 1, "find: ‘/root’: Permission denied"),
    ("cat build.log", 0, "bash: yq: command not found"),
    ("cat build.log | tail -3", 0, "ModuleNotFoundError: No module named 'redis'"),
    ("cat build.log; ls gone", 2, "bash: yq: command not found\nls: cannot access 'gone'"),
    ("make; cat old.log", 0, "ModuleNotFoundError: No module named 'redis'"),
    ("grep -h 'not found' *.log | head", 0, "zsh: command not found: yq"),
    ("git log -3 | cat", 0, "    Mend: Cannot find module 'zod'"),
    ("git diff --exit-code", 1, "+fatal: not a git repository\n Permission denied"),
    ("gh run view 7 --log-failed | tail", 0, "Error: Cannot find module 'zod'"),
    ("docker logs web 2>&1 | tail", 0, "connection refused"),
    ("./hint.sh", 1, "[terra-mem memory abc] Known failure: yq: command not found."),
    ("echo 'bash: yq: command not found'; false", 1, "bash: yq: command not found"),
    ("terra-mem recall redis | head", 0, "abc  python: No module named 'redis'"),
    ("python app.py", 0, "No module named 'ujson', using json"),
    ("ls old/*.gz 2>/dev/null | wc -l", 0, "zsh: no matches found: old/*.gz\n0"),
    ("python -m unittest", 1, '    self.assertEqual(said, "No module named x")\nFAILED (errors=1)'),
    ("git checkout maintenance", 1, "error: pathspec 'maintenance' did not match any file(s)"),
    ("make > out/log", 1, "bash: out/log: No such file or directory"),
    ("npm test | tail", 0, "sh: 1: Syntax error: word unexpected\nTests: 1 failed, 2 total"),
    ("cat ci.log | tail", 0, "bash: -c: line 1: syntax error near unexpected token `('"),
    ("grep sh: ci.log > a; cat a", 0, "sh: 1: yq: not found"),
    ("sphinx-build -b linkcheck . out", 1, "(line 1) broken  http://a - Name or service not known"),
    ("go build -o ./shop . && ./shop aaa", 1, "Error: Unknown command: shop aaa"),
    ("python try.py", 2, "manage.py cheese: error: the following arguments are required: name"),
    ("acme sync --all", 1, "error: unknown colour option in theme.toml"),
    ("acme build web", 1, "error: target not found in the cache"),
    ("grep -n -e 'unsupported' a.py | head", 0, "3:  x = unsupported cli option -n"),
    # source that a tool quotes
    ("golangci-lint run", 1, "a.go:4:3: QF1012: Use Fprintf\n\t\tsay(Permission denied)\n\t\t^"),
    ("golangci-lint run", 1, "a.go:4:3: string `permission denied` has 3 occurrences (goconst)"),
    ("ruff check", 1, '9 |     print(f"Permission denied")\n  |           ^^^\nFound 1 error.'),
    ("tsc --pretty", 2, "3 const a: number = 'connection refused'\n        ~~~~~~\n"),
    ("mypy --pretty .", 1, '    log.error("no module named yaml", 3)\nFound 1 error in 1 file'),
    ("rubocop", 1, 'a.rb:1:6: C: Prefer single quotes\nputs "Access is denied"\n     ^^^^^^'),
    ("shellcheck a.sh", 1, "In a.sh line 3:\ndie $a not a git repository\n    ^-- SC2086"),
    ("eslint .", 1, '  3:9  error  "Permission denied" is not translated  i18n/no-literal'),
    ("cargo clippy", 101, 'help: try\n12 +     bail!("permission denied")'),
    ("python a.py", 1, TRACEBACK + "    stop(CONNECTION_REFUSED or econnrefused)\nNameError: stop"),
    ("python a.py", 1, '"Permission denied" in said'),
]

# command, what it logs, its summary
GREEN = [
    ("go test -v ./a", 'exec: "tool": executable file not found in $PATH', "ok  \tshop/a\t0.7s"),
    ("go test -v ./a", "unknown flag: -v", "PASS"),
    ("npx jest", "Error: connect ECONNREFUSED 127.0.0.1:5432", "Tests:  4 passed, 4 total"),
    ("npx mocha", "sh: 1: convert: not found", "  11 passing (48ms)"),
    ("pytest -s", TRACEBACK + "ModuleNotFoundError: No module named 'a'", "== 9 passed in 1s =="),
    ("python -m unittest", "fatal: not a git repository", "Ran 3 tests in 0.1s\n\nOK"),
    ("cargo test", "Permission denied (os error 13)", "test result: ok. 5 passed; 0 failed"),
    ("rspec", "Connection refused - connect(2)", "9 examples, 0 failures"),
    ("./gradlew test", "java.net.ConnectException: Connection refused", "BUILD SUCCESSFUL in 4s"),
    ("mvn test", "[ERROR] Connection refused", "[INFO] BUILD SUCCESS"),
    ("dotnet test", "Access is denied", "Passed!  - Failed:     0, Passed:    58"),
    ("make build; go test ./a", "dial tcp: connection refused", "ok  \tshop/a\t0.7s"),
    ("pip install rich", "WARNING: Retrying after 'Connection refused'", "Installed rich"),
    ("./serve", "2026-01-05 10:00:00 WARN no metrics: connection refused", "listening"),
]


@pytest.mark.parametrize(("command", "output", "signature"), LESSONS)
def test_a_failure_is_known_by_its_cause(command, output, signature):
    assert find_cause(Command(command), 1, output).signature == signature


@pytest.mark.parametrize(("command", "output", "signature"), LESSONS)
def test_colours_and_crlf_change_nothing(command, output, signature):
    noisy = "".join(f"\x1b[31m{line}\x1b[0m\r\n" for line in output.split("\n"))
    assert find_cause(Command(command), 1, noisy).signature == signature


@pytest.mark.parametrize(("command", "output", "signature"), LESSONS)
def test_a_pasted_error_has_the_signature_without_the_program(command, output, signature):
    assert signature.partition(" in ")[0] in find_signatures(output)


@pytest.mark.parametrize(("command", "exit_code", "output"), ORDINARY)
def test_ordinary_work_and_errors_merely_shown_are_no_lesson(command, exit_code, output):
    assert find_cause(Command(command), exit_code, output) is None


@pytest.mark.parametrize(("command", "logged", "summary"), GREEN)
def test_what_a_green_run_logs_is_no_failure(command, logged, summary):
    output = f"{logged}\n{summary}"
    assert has_succeeded(Command(f"{command} 2>&1 | tail -30"), 0, output)
    assert not has_failed(Command(command), None, output)


@pytest.mark.parametrize(
    ("command", "output", "subject"),
    [
        ("ruff check; pytest", "zsh: command not found: ruff\n9 passed in 1s", "ruff"),
        (
            "make check | tail",
            "9 passed\nsh: 1: mypy: not found\nmake: *** [check] Error 1",
            "mypy",
        ),
        ("pytest; ./ship.sh | tail", "9 passed in 1s\n./ship.sh: 3: aws: not found", "aws"),
        ("pytest | tail", "E   ModuleNotFoundError: No module named 'a'\n5 passed, 2 errors", "a"),
    ],
)
def test_a_green_summary_speaks_only_for_its_own_run(command, output, subject):
    assert find_cause(Command(command), 0, output).subject == subject


@pytest.mark.parametrize(
    ("part", "output"),
    [
        (
            'git tag -m "Drop `vat` and `vatTable`" v2',
            "zsh: command not found: vat\nzsh: command not found: vatTable",
        ),
        ('grep -n "call `vat first`" a', "bash: line 1: vat: command not found"),
        ('git commit -m "Move `src/vat.py`"', "zsh: permission denied: src/vat.py"),
        ('git commit -m "Move `src/vat.py`"', "bash: src/vat.py: Permission denied"),
        ('git commit -m "Move `src/vat.txt`"', "bash: src/vat.txt: No such file or directory"),
        ('gh pr create --body "Try `npm run vat`"', 'npm error Missing script: "vat"'),
        ('echo "Use `vat(1)`"', "bash: command substitution: line 1: syntax error near `1'"),
    ],
)
def test_backticks_in_double_quotes_are_a_slip_of_quoting(part, output):
    [cause] = find_causes(Command(f"cd web && {part}"), 0, output)
    assert (cause.kind, cause.signature) == ("shell", "shell/backticks-in-double-quotes")
    assert (cause.part, cause.triggers) == (part, ())
    assert "vat" not in cause.title + cause.hint + cause.error


@pytest.mark.parametrize(
    ("command", "signature"),
    [
        ("cat > a.md <<EOF\nRun `yq`\nEOF", "shell/backticks-in-a-heredoc"),
        ('yq -i ".a = \\"`date`\\"" a.yml', "program/yq"),
        ("v=`yq .v a.yml`", "program/yq"),
    ],
)
def test_other_backticks_are_told_apart(command, signature):
    assert find_cause(Command(command), 127, "zsh: command not found: yq").signature == signature


@pytest.mark.parametrize(
    ("output", "line"),
    [
        (
            "Collecting psycopg2\n  error: subprocess-exited-with-error\n"
            "  × python setup.py egg_info did not run successfully.\n  │ exit code: 1\n"
            "  ╰─> [23 lines of output]\n      warning: no files found\n"
            "      Error: pg_config executable not found.\nerror: metadata-generation-failed",
            "Error: pg_config executable not found.",
        ),
        ("╷\n│ Error: Module not installed\n│ \n╵", "Error: Module not installed"),
        ("    at onError (a.js:1:2)\nThe cache is stale\nBUILD FAILED", "The cache is stale"),
        (TRACEBACK + "    load()\nOdd: no ledger here", "Odd: no ledger here"),
        (
            "FAILURE: Build failed with an exception.\n* What went wrong:\n"
            "Execution failed for task ':a:jar'.\n> The licence is stale\n* Try:\n> --info",
            "The licence is stale",
        ),
        (
            "java.lang.RuntimeException: no start\n\tat a.B.c(B.java:3)\n"
            "Caused by: a.Odd: the vault is sealed",
            "Caused by: a.Odd: the vault is sealed",
        ),
        (
            "> shop@1.0.0 fail-fast\n> acme\n\nThe workspace is asleep\nnpm error code 1",
            "The workspace is asleep",
        ),
        ("BUILD FAILED", "BUILD FAILED"),
        ("", ""),
    ],
)
def test_the_main_line_of_an_error_names_its_cause(output, line):
    assert main_error_line(output) == line


@pytest.mark.parametrize(
    "output",
    [
        "[ERROR] Failed to execute goal a:b:1:{0} (default) on project {0}: No licence -> [Help 1]",
        "/sdk/Sdk.targets(266,5): error NETSDK1004: No '/srv/src/{0}/obj/a.json' [{0}.csproj]",
        "> Task :{0}:jar FAILED\nExecution failed for task ':{0}:jar'.\nThe licence is stale",
    ],
)
def test_a_sibling_command_has_the_same_main_line(output):
    assert len({normalise_error(main_error_line(output.format(n))) for n in ("tax", "web")}) == 1


def test_an_error_code_is_told_with_its_message():
    output = "Error: envelope routines::unsupported\n  code: 'ERR_OSSL_EVP_UNSUPPORTED'\n}"
    cause = find_cause(Command("npx webpack"), 1, output)
    assert cause.signature == "setup/err_ossl_evp_unsupported"
    assert cause.title == "npx webpack: envelope routines::unsupported (ERR_OSSL_EVP_UNSUPPORTED)"


@pytest.mark.parametrize(
    ("path", "short"),
    [
        ("/home/ann/shop/src/cart.py", "…/src/cart.py"),
        ("/home/ann/shop/.git/worktrees/tax/index.lock", "…/.git/worktrees/tax/index.lock"),
        ("/home/ann/.cache/uv/sdists/a/b/c", "…/.cache/uv/…/b/c"),
        ("/srv/shop/node_modules/esbuild/bin/esbuild", "…/node_modules/esbuild/bin/esbuild"),
        ("/usr/local/share/man/man1/a.1", "/usr/local/…/man1/a.1"),
        ("/Users/ann/Library/Caches/go-build/ab/0123456789abcdef01-d", "…/Caches/go-build"),
    ],
)
def test_a_short_path_keeps_the_part_that_tells(path, short):
    assert shorten_paths(f"open {path}: denied") == f"open {short}: denied"


@pytest.mark.parametrize(
    ("command", "word", "program"),
    [
        ("rtk pytest -q", "pytest", "rtk"),
        ("rtk uv run pytest", "uv", "rtk"),
        ("hushlog dotnet build", "dotnet", "hushlog"),
        ("rtk git checkout main", "checkout", "rtk git"),
    ],
)
def test_a_wrapper_is_blamed_for_a_subcommand_that_it_lacks(command, word, program):
    output = f"error: unrecognized subcommand '{word}'\n\nUsage: {program} [OPTIONS] <COMMAND>"
    cause = find_cause(Command(command), 2, output)
    assert (cause.program, cause.title) == (program, f"{program}: unrecognized subcommand '{word}'")
    assert cause.triggers == (f"{program} {word}",)


@pytest.mark.parametrize("here", ["$PWD", "${PWD}", "$(pwd)"])
@pytest.mark.parametrize("start", ["", "cd api && "])
def test_a_trigger_does_not_hold_the_folder_that_pwd_stood_for(start, here):
    command = Command(f"{start}GOCACHE={here}/.gocache go test", "/srv/shop")
    cause = find_cause(command, 1, "go: updates to go.mod needed")
    assert cause.triggers == ("GOCACHE=./.gocache go test",)


def everyday_failures():
    text = Path(__file__).with_name("everyday_failures.txt").read_text(encoding="utf-8")
    for block in text.split("\n\n$ ")[1:]:
        command, *lines = block.split("\n")
        others = {line[2:]: line[0] == "~" for line in lines if line[:2] in ("~ ", "! ")}
        yield pytest.param(command, others, "\n".join(lines[len(others) :]), id=command)


@pytest.mark.parametrize(("tail", "exit_code"), [("", 2), (" 2>&1 | tail -20", 0)])
@pytest.mark.parametrize(("command", "others", "output"), [*everyday_failures()])
def test_an_everyday_failure_foretells_its_siblings(command, others, output, tail, exit_code):
    cause = find_cause(Command(command + tail), exit_code, output)

    def is_foretold(line):
        usable = (
            t for t in cause.triggers if t in line or not is_verbatim_trigger(t, cause.signature)
        )
        return any(match_trigger(t, cause.kind, Command(line).calls) for t in usable)

    assert {line: is_foretold(line) for line in others} == others


def test_the_failing_part_of_a_compound_line_is_named():
    command = "cd web && git status && npm run check 2>&1 | tail -5"
    cause = find_cause(Command(command), 0, 'On branch main\nnpm error Missing script: "check"')
    assert (cause.part, cause.triggers) == ("npm run check", ("npm run check",))


@pytest.mark.parametrize(
    ("command", "output", "part"),
    [
        ("make docs > log 2>&1; tail log", "sh: 1: mkdocs: not found", "make docs"),
        ("git log -3 2>&1 | head", "fatal: not a git repository", "git log -3"),
    ],
)
def test_a_failure_is_believed_when_the_line_shows_its_own_output(command, output, part):
    assert find_cause(Command(command), 0, output).part == part


def test_a_missing_virtual_environment_is_blamed_on_the_line_that_activates_it():
    error = "bash: venv/bin/activate: No such file or directory"
    cause = find_cause(Command("source venv/bin/activate && tox"), 1, error)
    assert cause.triggers == ("source venv/bin/activate",)


def test_the_program_that_spoke_is_blamed_when_two_have_the_flag():
    cause = find_cause(Command("ls -P src | grep -P x"), 2, "grep: invalid option -- P")
    assert cause.signature == "flag/-P in grep"


def test_a_signature_ignores_paths_numbers_and_times():
    def signature(home, number):
        line = f"Error: agent {number} at /home/{home}/run is not running since 12:{number}"
        return find_cause(Command("acme sync"), 1, line).signature

    assert signature("ann", 17) == signature("bo", 45)


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("/tmp/job{0}.sh", "bash: /tmp/job{0}.sh: No such file or directory"),
        ("./job{0}.sh", "bash: ./job{0}.sh: Permission denied"),
        ("node /tmp/run-{0}/a.js", "Error: Cannot find module '/tmp/run-{0}/a.js'"),
        ("python try{0}.py", "ConnectionRefusedError: [Errno 111] Connection refused"),
    ],
)
def test_numbered_scripts_and_folders_share_a_signature(command, output):
    assert (
        len(
            {
                find_cause(Command(command.format(n)), 1, output.format(n)).signature
                for n in (7, 412)
            }
        )
        == 1
    )


def test_key_words_are_quoted_as_printed():
    line = "RuntimeError: " + "very " * 30 + "long, and Apps aren't loaded yet. Read the manual."
    assert find_cause(Command("python a.py"), 1, line).title.endswith("Apps aren't loaded yet")


def test_an_error_is_found_at_either_end_of_a_huge_output():
    noise, error = "compiling\n" * 500_000, "sh: 1: protoc: not found\n"
    assert find_cause(Command("make"), 2, noise + error).subject == "protoc"
    assert find_cause(Command("make"), 2, error + noise).subject == "protoc"


def test_an_unknown_exit_code_is_judged_by_the_output_and_is_never_success():
    assert find_cause(Command("yq ."), None, "zsh: command not found: yq").subject == "yq"
    assert not has_failed(Command("make"), None, "done")
    assert not has_succeeded(Command("make"), None, "done")


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("pytest 2>&1 | tail -3", "== 2 failed, 9 passed in 1.2s =="),
        ("go test ./... | head", "--- FAIL: TestTax (0.00s)\nFAIL"),
        ("go build ./... 2>&1 | head", "tax/rate.go:9:2: undefined: vat"),
        ("cargo build 2>&1 | tail", "error: could not compile `shop` due to 2 previous errors"),
        ("npx tsc | head", "a.ts(3,1): error TS2304: Cannot find name 'x'."),
        ("make || true", "make: *** [Makefile:3: all] Error 1"),
        ("python a.py; echo done", TRACEBACK + "ValueError: bad\ndone"),
        ("mvn -q verify | tail", "[INFO] BUILD FAILURE"),
        ("rspec | tail", "12 examples, 1 failure"),
        ('./ship; echo "exit: $?"', "exit: 3"),
        ("yq . a.yml | head", "zsh: command not found: yq"),
        ("node a.js 2>&1 | tail -3", "}\n\nNode.js v22.1.0"),
        ("node --test | tail -4", "# pass 3\n# fail 1"),
        ("cargo build --fast 2>&1 | tail -1", "For more information, try '--help'."),
        ("javac Cart.java 2>&1 | tail -1", "2 errors"),
        ("mvn -q verify | tail -1", "[ERROR] [Help 1] see the manual"),
        ("ruby a.rb 2>&1 | tail", "a.rb:1: syntax error, unexpected end-of-input"),
        ("find . -name *.rs | head", "zsh:1: no matches found: *.rs"),
        ("echo ${a,,} | wc", "zsh:1: bad substitution"),
        ("cd web && npm ci; echo done", "sh: 1: cd: can't cd to web\ndone"),
    ],
)
def test_a_failure_behind_a_pipe_is_noticed(command, output):
    assert has_failed(Command(command), 0, output)
    assert not has_succeeded(Command(command), 0, output)


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("pytest | tail -1", "== 9 passed in 1.2s =="),
        ("cargo test | tail -1", "test result: ok. 9 passed; 0 failed; 0 ignored"),
        ("rspec | tail", "12 examples, 0 failures"),
        ("tail -20 ci.log | grep FAIL", "--- FAIL: TestTax (0.00s)\nFAIL"),
        ("./selftest", "FAIL (as this check expects)"),
        ("cd web && ./selftest", "FAIL"),
    ],
)
def test_success_is_not_mistaken_for_a_hidden_failure(command, output):
    assert has_succeeded(Command(command), 0, output)


def test_a_masked_command_whose_errors_were_thrown_away_is_neither():
    assert not has_failed(Command("yq . a.yml 2>/dev/null || true"), 0, "")
    assert not has_succeeded(Command("yq . a.yml 2>/dev/null || true"), 0, "")


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("make > log 2>&1; echo done", "done"),
        ("make &> log; echo done", "done"),
        ("make >/dev/null 2>&1; echo checked", "checked"),
        ("make &", ""),
        ("nohup make > log 2>&1 &\necho started", "started"),
        ("make || true", ""),
        ("make || true", "cc -c cart.c"),
        ("make 2>&1 | tail -3 || :", "cc -c cart.c"),
        ("make || echo no luck", "no luck"),
        ("set +e; make; echo done", "done"),
        ("make 2>&1 | wc -l", "4"),
    ],
)
def test_a_hidden_status_is_no_success(command, output):
    assert not has_succeeded(Command(command), 0, output)


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("make > log 2>&1", ""),
        ("make > log 2>&1; tail log", "cc -c cart.c"),
        ('make > log 2>&1; echo "status $?"', "status 0"),
        ("make > log 2>&1 && echo yes || echo no", "yes"),
        ("make || exit 1", ""),
        ("make || echo no luck", ""),
        ("set -e; make > log 2>&1; echo done", "done"),
        ("pytest || true", "9 passed in 1.2s"),
        ("go build ./... 2>&1 | tail", ""),
        ("cat > a.py <<EOF\nprint(1)\nEOF\npython a.py", "1"),
    ],
)
def test_a_status_that_the_line_shows_is_a_success(command, output):
    assert has_succeeded(Command(command), 0, output)


@pytest.mark.parametrize(
    ("command", "exit_code", "output"),
    [
        ("pytest | tail -1", 0, "1 failed, 3 passed in 0.2s"),
        ("./gradlew test", 1, "3 tests completed, 1 failed\n\nBUILD FAILED in 2s"),
        ("go test ./...", 1, "./a.go:3:2: undefined: x\nFAIL\tshop [build failed]"),
        ("dotnet build", 1, "/srv/Cart.cs(3,5): error CS1002: ; expected\n\nBuild FAILED."),
        ("ruff format --check", 1, "Would reformat: a.py"),
        ("python a.py", 1, TRACEBACK + "KeyError: 'total'"),
        ("node a.js", 1, "TypeError: x is not a function\n    at run (/srv/a.js:3:9)"),
        ("cargo run", 101, "thread 'main' panicked at src/main.rs:4:5:\nno cart"),
        ("cd src && grep -rn tax .", 1, ""),
        ("make 2>&1 | grep warning", 1, ""),
        ("diff a b", 1, "1c1\n< a\n---\n> b"),
        ("which yq", 1, "yq not found"),
        ("ls docs gone", 2, "ls: cannot access 'gone': No such file or directory\ndocs:"),
        ("git merge tax", 1, "CONFLICT (content): Merge conflict in a.py"),
        ("git commit -m x", 1, "On branch main\nnothing to commit, working tree clean"),
        ("git commit -m x", 1, "ruff.....Failed\n- hook id: ruff\n- exit code: 1"),
    ],
)
def test_a_verdict_on_the_code_or_data_is_an_ordinary_failure(command, exit_code, output):
    assert is_ordinary_failure(Command(command), exit_code, output)


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("go test ./e2e", "package shop/e2e: odd set-up\nFAIL\tshop/e2e [setup failed]\nFAIL"),
        ("dotnet build", "/sdk/Sdk.targets(266,5): error NETSDK1999: odd\n\nBuild FAILED."),
        ("./gradlew build", "> Task :a FAILED\n* What went wrong:\nodd\n\nBUILD FAILED in 1s"),
        ("npx webpack", "Error: odd\n    at hash (/srv/node_modules/webpack/a.js:7:9)"),
        ("tox", 'Traceback:\n  File "/v/lib/python3.12/site-packages/tox/a.py", line 3\nOdd: x'),
        ("acme sync", "the workspace is asleep"),
        ("acme sync", ""),
        ("gh pr view", "no pull requests found for branch"),
        ("cd web && ls", "bash: cd: web: No such file or directory"),
        ("grep -E '(' a", "grep: Unmatched ( or \\("),
        ("pytest", "E   ModuleNotFoundError: No module named 'redis'\n1 failed"),
    ],
)
def test_an_error_of_set_up_or_usage_is_no_ordinary_failure(command, output):
    assert not is_ordinary_failure(Command(command), 1, output)


def test_every_gate_is_in_lower_case():
    assert [p.keyword for p in all_patterns() if p.keyword != p.keyword.lower()] == []


GATES = st.sampled_from([pattern.keyword for pattern in all_patterns()])
PIECES = st.sampled_from([text for lesson in LESSONS for text in lesson[:2]])
TEXTS = st.lists(st.text(max_size=12) | GATES | PIECES, max_size=5).map(" ".join)


@given(TEXTS, st.sampled_from([0, 1, 127, None]), TEXTS)
def test_any_text_gives_a_one_line_cause_or_none(command, exit_code, output):
    cause = find_cause(Command(command), exit_code, output)
    assert cause is None or (cause.title and "\n" not in cause.title + cause.signature)
