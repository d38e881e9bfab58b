"""Messages about a program, module or script that is not there."""

from terra_mem.commands.errors.cause import QUOTE, QUOTED, ErrorPattern

_NAME = r"([\w@.+/~-]+)"
_SHELL = (
    r"(?:\b(?:ba|z|da|k|a)?sh|\(eval\)|\.sh)(?::| )"
    r"(?:source:|\.:)?(?: ?(?:line )?\d+:)?(?: exec:)? "
)
_SCRIPT = r"(\S+\.(?:py|[cm]?[jt]s|rb|sh|jar))"
_PATH = r"([\w.-]+/\S+)"
# rustc says the same of a missing crate and of a forgotten `use std::fs`.
_RUST_STD = "cmp|collections|env|fmt|fs|io|iter|mem|ops|path|process|ptr|str|sync|thread|time"

PROGRAMS = [
    ErrorPattern("program", keyword, regex)
    for keyword, regex in (
        ("command not found", rf"command not found: {_NAME}$"),  # zsh, bundler
        ("command not found", rf"(?:^|: ){_NAME}: command not found(?!: \S)"),
        (": not found", rf"(?:{_SHELL}|: \d+: (?:exec: )?){_NAME}: not found"),  # dash, ash
        ("unknown command", rf"^fish: Unknown command:? {QUOTE}?{_NAME}"),
        ("' not found", rf"^Command {QUOTED} not found"),  # Ubuntu
        ('" not found', rf"Command {QUOTED} not found"),  # pnpm exec
        ("is not recognized as", rf"{QUOTED} is not recognized as"),
        ("executable file not found", rf"{QUOTED}: executable file not found"),  # Go, containers
        ("failed to spawn", rf"Failed to spawn:? {QUOTED}"),  # uv
        ("couldn't exec process", rf"{QUOTED} couldn't exec process"),  # mise
        ("enoent", rf"\bspawn(?:Sync)? {_NAME} ENOENT"),
        ("cannot run program", rf"Cannot run program {QUOTED}"),
        (
            "no such file",
            r"^(?:/usr/bin/)?(?:env|xargs|nohup|g?make"
            rf"(?:\[\d+\])?): {QUOTE}?([\w.+-]+){QUOTE}?: No such file",
        ),
        ("failed to run command", rf"failed to run command {QUOTED}: No such file"),
        ("bad interpreter", rf"{_NAME}(?:\^M)?: bad interpreter|bad interpreter: {_NAME}"),
        (
            "no such file",
            rf"{_SHELL}(?:no such file or directory: (\S*bin/[\w.+-]+)$"
            r"|(\S*bin/[\w.+-]+): No such file)",
        ),
        (".: cannot open", r"\.: cannot open (\S+): No such file"),  # dash
        ("while sourcing file", rf"while sourcing file {QUOTE}(\S*bin/[\w.]+)"),  # fish
        ("exists in these", rf"The {QUOTED} command exists in these"),  # pyenv, rbenv
        ("no such tool", rf"^go: no such tool {QUOTED}"),
        ("linker `", rf"linker {QUOTED} not found"),
        ("not installed for the toolchain", rf"{QUOTED} is not installed for the toolchain"),
        ("no version is set for", rf"No version is set for (?:command|shim:) {_NAME}"),
        ("executable `", rf"^Executable {QUOTED} not found"),  # pre-commit
    )
]

MODULES = [
    ErrorPattern("module", keyword, regex, in_tests=True)
    for keyword, regex in (
        ("no module named", rf"No module named {QUOTE}?(\w(?:[\w.]*\w)?)"),
        (
            "distribution was not found",
            rf"The {QUOTE}([\w.-]+).{{0,40}} distribution was not found",
        ),
        ("no package metadata", r"No package metadata was found for ([\w.-]+)"),
        ("cannot find module", rf"(?<!TS2307: )Cannot find module {QUOTED}"),
        ("cannot find module", rf"TS2307: Cannot find module {QUOTE}([@\w][^\s']*){QUOTE}"),
        ("cannot find package", rf"Cannot find package {QUOTED}"),
        ("cannot find type definition", rf"Cannot find type definition file for {QUOTED}"),
        (
            "resolve",
            r"(?:Can't resolve|Could not resolve:?|Failed to resolve "
            rf"(?:import|entry for package)) {QUOTE}([@\w][^\s'\"]*){QUOTE}",
        ),
        ("no required module provides", r"no required module provides package ([^\s;:]+)"),
        ("cannot find module providing", r"cannot find module providing package ([^\s;:]+)"),
        ("is not in ", r"package (\S+) is not in (?:GOROOT|std)"),
        ("can't find crate", rf"can't find crate for {QUOTED}"),
        (
            "crate",
            r"use of (?:undeclared crate or module|unresolved module or unlinked crate) "
            rf"(?!`(?:{_RUST_STD})`){QUOTED}",
        ),
        ("no matching package named", rf"no matching package named {QUOTED}"),
        ("cannot load such file", r"cannot load such file -- (\S+)"),
        (
            "could not find",
            rf"Could not find gem {QUOTE}([\w.-]+)|Could not find ([a-z][\w.-]*?)-\d.{{0,200}} in "
            r"(?:locally installed gems|any of the sources)",
        ),
        ("can't find gem", r"can't find gem ([\w.-]+)"),
        ("classnotfoundexception", r"ClassNotFoundException: ([\w.$]+)"),
        ("noclassdeffounderror", r"NoClassDefFoundError: ([\w/.$]+)$"),
        ("could not find or load main class", r"Could not find or load main class (\S+)"),
        ("does not exist", r"\bpackage ((?-i:[a-z])\w*\.[\w.]+) does not exist"),
        ("was not found in any", rf"Plugin \[id: {QUOTED}.{{0,80}} was not found in any"),  # Gradle
        ("could not find", r"^(?:> )?Could not find ([\w.-]+:[\w.-]+):\S+$"),
        ("could not find artifact", r"Could not find artifact ([\w.-]+:[\w.-]+)"),
        ("in @inc", r"Can't locate (\S+) in @INC"),
        ("no package called", rf"there is no package called {QUOTED}"),
        ("no such module", rf"error: no such module {QUOTED}"),
        ("shared object", r"([\w.+-]+\.so)[\d.]*: cannot open shared object file"),
        ("library not loaded", r"Library not loaded: (\S+)"),
        (
            "fatal error: ",
            rf"fatal error: {QUOTE}?([\w/.+-]+\.h(?:pp)?)(?:: No such file|{QUOTE} file not found)",
        ),
        ("cannot find -l", r"cannot find (-l[\w.+-]+)"),
        ("pkg-config search path", r"Package (\S+) was not found in the pkg-config search path"),
    )
]

SCRIPTS = [
    ErrorPattern("script", keyword, regex)
    for keyword, regex in (
        ("missing script", rf"Missing script: {QUOTE}?([\w:.@/-]+)"),  # npm, pnpm
        ("script not found", rf"Script not found {QUOTED}"),  # bun
        ("find a script named", rf"Couldn't find a script named {QUOTED}"),  # yarn
        ('" not found', rf"^error Command {QUOTED} not found"),
        ("none of the selected packages", rf"None of the selected packages has a {QUOTED} script"),
        ("no rule to make target", rf"No rule to make target {QUOTED}\."),
        ("no task ", r"\bno task (\S+) found"),  # mise
        ("could not find task", rf"Could not find task {QUOTED}"),  # turbo
        ("task ", rf"Task {QUOTED} (?:not found in|does not exist)"),  # Gradle, Task
        ("does not contain recipe", rf"does not contain recipes? {QUOTED}"),  # just
        ("how to build task", rf"Don't know how to build task {QUOTED}"),  # rake
        ("unknown lifecycle phase", rf"Unknown lifecycle phase {QUOTED}"),
        ("no plugin found for prefix", rf"No plugin found for prefix {QUOTED}"),
        (" target named", rf"no (?:bin|example|test|bench) target named {QUOTED}"),  # cargo
        ("did not match any packages", rf"specification {QUOTED} did not match any packages"),
        ("selected project in the", r"Could not find the selected project in the reactor: (\S+)"),
        ("project ", rf"\bproject {QUOTED} not found in"),  # Gradle
        ("does not contain this feature", r"does not contain this feature: (\S+)"),  # cargo
        ("is not defined in the", rf"(?:Group|Extra) {QUOTED} is not defined in the"),  # uv
        ("can't open file", rf"^\S*python[\d.]*: can't open file '{_SCRIPT}': \[Errno 2\]"),
        ("(loaderror)", rf"^ruby: No such file or directory -- {_SCRIPT}"),
        ("unable to access jarfile", rf"Unable to access jarfile {_SCRIPT}"),
        ("no such file", rf"^(?:\S*/)?(?:ba)?sh: {_SCRIPT}: No such file"),
        ("no such service", r"no such service: (\S+)"),
        (
            "no such file",
            rf"{_SHELL}(?!.*bin/)(?:no such file or directory: {_PATH}$|{_PATH}: No such file)",
        ),
    )
]
