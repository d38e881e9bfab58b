"""Messages about a program, module or script that is not there."""

from terra_mem.matching.causes.cause import Pattern

_Q = "['\"`‘’“”]"
_NAME = r"([\w@.+/~-]+)"
_QUOTED = rf"{_Q}([^\s'\"`‘’“”]+){_Q}"
_SHELL = r"(?:\b(?:ba|z|da|k|a)?sh|\(eval\)|\.sh)(?::| )(?: ?(?:line )?\d+:)?(?: exec:)? "

PROGRAMS = [
    Pattern("program", gate, regex)
    for gate, regex in (
        ("command not found", rf"command not found: {_NAME}$"),  # zsh, bundler
        ("command not found", rf"(?:^|: ){_NAME}: command not found(?!: \S)"),
        (": not found", rf"(?:{_SHELL}|: \d+: (?:exec: )?){_NAME}: not found"),  # dash, ash
        ("unknown command", rf"^fish: Unknown command:? {_Q}?{_NAME}"),
        ("' not found", rf"^Command {_QUOTED} not found"),  # Ubuntu
        ('" not found', rf"Command {_QUOTED} not found"),  # pnpm exec
        ("is not recognized as", rf"{_QUOTED} is not recognized as"),
        ("executable file not found", rf"{_QUOTED}: executable file not found"),  # Go, containers
        ("failed to spawn", rf"Failed to spawn:? {_QUOTED}"),  # uv
        ("couldn't exec process", rf"{_QUOTED} couldn't exec process"),  # mise
        ("enoent", rf"\bspawn(?:Sync)? {_NAME} ENOENT"),
        ("cannot run program", rf"Cannot run program {_QUOTED}"),
        (
            "no such file",
            r"^(?:/usr/bin/)?(?:env|xargs|nohup|g?make"
            rf"(?:\[\d+\])?): {_Q}?([\w.+-]+){_Q}?: No such file",
        ),
        ("failed to run command", rf"failed to run command {_QUOTED}: No such file"),
        ("bad interpreter", rf"{_NAME}(?:\^M)?: bad interpreter|bad interpreter: {_NAME}"),
        (
            "no such file",
            rf"{_SHELL}(?:no such file or directory: (\S*bin/[\w.+-]+)$"
            r"|(\S*bin/[\w.+-]+): No such file)",
        ),
        ("linker `", rf"linker {_QUOTED} not found"),
        ("not installed for the toolchain", rf"{_QUOTED} is not installed for the toolchain"),
        ("no version is set for", rf"No version is set for (?:command|shim:) {_NAME}"),
        ("executable `", rf"^Executable {_QUOTED} not found"),  # pre-commit
    )
]

MODULES = [
    Pattern("module", gate, regex, in_tests=True)
    for gate, regex in (
        ("no module named", rf"No module named {_Q}?(\w(?:[\w.]*\w)?)"),
        ("distribution was not found", rf"The {_Q}([\w.-]+).{{0,40}} distribution was not found"),
        ("no package metadata", r"No package metadata was found for ([\w.-]+)"),
        ("cannot find module", rf"(?<!TS2307: )Cannot find module {_QUOTED}"),
        ("cannot find module", rf"TS2307: Cannot find module {_Q}([@\w][^\s']*){_Q}"),
        ("cannot find package", rf"Cannot find package {_QUOTED}"),
        ("cannot find type definition", rf"Cannot find type definition file for {_QUOTED}"),
        (
            "resolve",
            r"(?:Can't resolve|Could not resolve:?|Failed to resolve "
            rf"(?:import|entry for package)) {_Q}([@\w][^\s'\"]*){_Q}",
        ),
        ("no required module provides", r"no required module provides package ([^\s;:]+)"),
        ("cannot find module providing", r"cannot find module providing package ([^\s;:]+)"),
        ("is not in ", r"package (\S+) is not in (?:GOROOT|std)"),
        ("can't find crate", rf"can't find crate for {_QUOTED}"),
        (
            "crate",
            rf"use of (?:undeclared crate or module|unresolved module or unlinked crate) {_QUOTED}",
        ),
        ("no matching package named", rf"no matching package named {_QUOTED}"),
        ("cannot load such file", r"cannot load such file -- (\S+)"),
        (
            "could not find",
            rf"Could not find gem {_Q}([\w.-]+)|Could not find ([a-z][\w.-]*?)-\d.{{0,200}} in "
            r"(?:locally installed gems|any of the sources)",
        ),
        ("can't find gem", r"can't find gem ([\w.-]+)"),
        ("classnotfoundexception", r"ClassNotFoundException: ([\w.$]+)"),
        ("noclassdeffounderror", r"NoClassDefFoundError: ([\w/.$]+)$"),
        ("could not find or load main class", r"Could not find or load main class (\S+)"),
        ("does not exist", r"error: package ([\w.]+) does not exist"),
        ("could not find artifact", r"Could not find artifact ([\w.-]+:[\w.-]+)"),
        ("in @inc", r"Can't locate (\S+) in @INC"),
        ("no package called", rf"there is no package called {_QUOTED}"),
        ("no such module", rf"error: no such module {_QUOTED}"),
        ("shared object", r"([\w.+-]+\.so)[\d.]*: cannot open shared object file"),
        ("library not loaded", r"Library not loaded: (\S+)"),
        (
            "fatal error: ",
            rf"fatal error: {_Q}?([\w/.+-]+\.h(?:pp)?)(?:: No such file|{_Q} file not found)",
        ),
        ("cannot find -l", r"cannot find (-l[\w.+-]+)"),
        ("pkg-config search path", r"Package (\S+) was not found in the pkg-config search path"),
    )
]

SCRIPTS = [
    Pattern("script", gate, regex)
    for gate, regex in (
        ("missing script", rf"Missing script: {_Q}?([\w:.@/-]+)"),  # npm, pnpm
        ("script not found", rf"Script not found {_QUOTED}"),  # bun
        ("find a script named", rf"Couldn't find a script named {_QUOTED}"),  # yarn
        ('" not found', rf"^error Command {_QUOTED} not found"),
        ("none of the selected packages", rf"None of the selected packages has a {_QUOTED} script"),
        ("no rule to make target", rf"No rule to make target {_QUOTED}\."),
        ("no task ", r"\bno task (\S+) found"),  # mise
        ("could not find task", rf"Could not find task {_QUOTED}"),  # turbo
        ("task ", rf"Task {_QUOTED} (?:not found in|does not exist)"),  # Gradle, Task
        ("does not contain recipe", rf"does not contain recipes? {_QUOTED}"),  # just
        ("how to build task", rf"Don't know how to build task {_QUOTED}"),  # rake
        ("unknown lifecycle phase", rf"Unknown lifecycle phase {_QUOTED}"),
        ("no plugin found for prefix", rf"No plugin found for prefix {_QUOTED}"),
        (" target named", rf"no (?:bin|example|test|bench) target named {_QUOTED}"),  # cargo
        ("did not match any packages", rf"specification {_QUOTED} did not match any packages"),
        ("no such service", r"no such service: (\S+)"),
        (
            "no such file",
            rf"{_SHELL}(?!.*bin/)(?:no such file or directory: (\./\S+)$|(\./\S+): No such file)",
        ),
    )
]
