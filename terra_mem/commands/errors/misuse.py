"""Messages about a command that was put wrongly: its flags, its subcommand, its shell syntax."""

from terra_mem.commands.errors.cause import NO_GLOB_MATCH, QUOTE, ErrorPattern, literal_patterns

_WORD = rf"{QUOTE}?([\w:.-]*\w)"
_FLAG = rf"{QUOTE}?(-*\w[\w:.-]*?|-{{2,}}[^'\"`]*?)(?:[=\s'\"`’”,]|\.?$|\. )"
_SHELL = r"^(?:\S*/)?-?(?:(?:ba|z|da|k|a|fi)?sh|\(eval\))(?::| ).{0,40}?"

FLAGS = [
    ErrorPattern("flag", keyword, regex)
    for keyword, regex in (
        ("option -- ", rf"(?:illegal|invalid|unknown|unrecognized) option -- {QUOTE}?([\w-]+|\S)"),
        ("unknown shorthand flag", rf"unknown shorthand flag: {QUOTE}(\w)"),
        (
            "unknown ",
            r"unknown (?:flag|option|switch|argument"
            rf"|command-line option|global flag)(?:e?s)?(?:\(s\))?:? {_FLAG}",
        ),
        (
            "unrecogni",
            rf"unrecogni[sz]ed (?:command[- ]line )?(?:flag|option|argument|switch)s?:? {_FLAG}",
        ),
        ("invalid ", rf"invalid (?:flag|option|switch):? {_FLAG}"),
        ("unsupported ", rf"unsupported (?:flag|option)(?: name \(|:? ){_FLAG}"),
        (": invalid option", r": (-[\w-]+): invalid option"),  # bash's built-ins
        ("unrecognized file type", r"unrecognized file type: (\w+)"),  # ripgrep
        ("illegal option", rf"illegal option:? {_FLAG}"),
        ("bad option", rf"bad option: {_FLAG}"),  # node
        ("not an option", rf"awk: not an option: {_FLAG}"),
        ("no such option", rf"no such option:? {_FLAG}"),  # click, pip
        ("flag provided but not defined", rf"flag provided but not defined: {_FLAG}"),
        ("unexpected argument", rf"unexpected argument {QUOTE}(-[\w-]+)"),  # clap
        ("tip: to pass", rf"tip: to pass {QUOTE}(-[\w-]+)"),  # all that `| tail` leaves of that
        ("which wasn't expected", rf"Found argument {QUOTE}(-[\w-]+)"),
        ("unknown compiler option", rf"Unknown compiler option {_FLAG}"),
        ("unknown primary or operator", r"(-[\w-]+): unknown primary or operator"),  # BSD find
        ("unknown predicate", rf"unknown predicate {_FLAG}"),
        ("is unknown", r"option (-[\w-]+)(?:=\S*)?: is unknown"),  # curl
        (
            "is not expected in this context",
            rf"{QUOTE}(-[\w-]+){QUOTE} is not expected in this context",
        ),
        ("does not exist", rf"^The (?:option )?{QUOTE}(-[\w-]+){QUOTE} (?:option )?does not exist"),
        ("only accepted on the nightly", rf"{QUOTE}(-[\w-]+){QUOTE} flag is only accepted on"),
        ("was replaced by", rf"Option {QUOTE}([\w-]+){QUOTE} was replaced by"),  # Jest
        ("unknown json field", rf"Unknown JSON field: {_WORD}"),  # gh
    )
]

SUBCOMMANDS = [
    ErrorPattern("subcommand", keyword, regex)
    for keyword, regex in (
        (" is not a ", rf"{QUOTE}([\w:.-]+){QUOTE} is not a \w+ command"),  # git, docker
        (
            "unknown command",
            r"^go (?:mod |work )?([\w-]+): unknown command|unknown command: docker ([\w-]+)",
        ),
        ("unknown ", rf"unknown (?:sub)?command:? {_WORD}"),
        ("unrecognized ", rf"unrecognized (?:sub)?command:? {_WORD}"),
        ("no such ", rf"no such (?:sub)?command:? {_WORD}"),  # cargo, click
        ("invalid choice", rf"invalid choice: {_WORD}"),  # argparse
        ("could not find command", rf"Could not find command {_WORD}"),  # Thor
        # Symfony, Poetry
        ("command ", rf"Command {QUOTE}([\w:.-]+){QUOTE} (?:is not defined|does not exist)"),
        ("no such command", r"no such command: `(\+[\w.-]+)"),  # cargo without rustup
        ("find a package to install", r"^help: find a package to install `([\w-]+)`"),  # its end
        ("subcommand wasn't specified", rf"due to unexpected token {_WORD}"),  # git stash
    )
]

_BSD_SED = "BSD sed takes the word after -i as a suffix: write -i ''"
USAGE = [
    ErrorPattern("usage", "accepts ", r"(accepts (?:at most |between )?\d+ (?:and \d+ )?arg)"),
    ErrorPattern("usage", "requires at least", r"(requires at least \d+ arg)"),
    ErrorPattern("usage", " requires ", r"docker [\w ]+['\"] (requires (?:exactly )?\d+ arg)"),
    ErrorPattern("usage", "unexpected argument", rf"(unexpected argument) {QUOTE}"),
    ErrorPattern(
        "usage", "invalid value", rf"invalid value .{{1,80}} for (?:flag )?{QUOTE}?(-[\w-]+)"
    ),
    ErrorPattern(
        "usage", "invalid argument", rf"invalid argument .{{1,80}} for {QUOTE}(?:-\w, )?(-[\w-]+)"
    ),
    ErrorPattern(
        "usage",
        "sed: 1: ",
        r"(invalid command code|extra characters at the end|undefined label|command \w expects)",
        hint=_BSD_SED,
    ),
    ErrorPattern(
        "usage",
        "sed: can't read ",
        r"^sed: (can't read) (?:s[/|#].*)?: No such file",
        hint="GNU sed takes no separate suffix after -i: drop the ''",
    ),
    ErrorPattern(
        "usage", "must come before", r"option .{1,60} (must come before non-option arguments)"
    ),
    *literal_patterns(
        "usage",
        "the following arguments are required",
        "the following required arguments were not provided",
        "error: unrecognized arguments",
        "required flag(s)",
        "flag needs an argument",
        "option requires an argument",
        "cannot be used together",
        "are mutually exclusive",
        "invalid time interval",
        "illegal line count",
        "illegal time format",
        "argument required when using the",
        "'go install' requires a version",
        "is not a main package",
    ),
]

_GLOB = "zsh stops at a glob that matches no file; quote it"
SHELL = [
    ErrorPattern("shell", keyword, rf"{_SHELL}{regex or keyword}", name, hint)
    for keyword, regex, name, hint in (
        ("no matches found", r"no matches found: (.+)", NO_GLOB_MATCH, _GLOB),
        (
            "no matches for wildcard",
            rf"No matches for wildcard {QUOTE}([^']+)",
            NO_GLOB_MATCH,
            "",
        ),
        (
            "read-only variable",
            r"read-only variable: (\w+)",
            "read-only variable",
            "zsh reserves this name",
        ),
        ("readonly variable", r"(\w+): readonly variable", "read-only variable", ""),
        (
            "= not found",
            r" (=+) not found",
            "= not found",
            "zsh expands a word that starts with =; quote it",
        ),
        ("unexpected eof", "", "", ""),
        ("parse error", "", "", ""),
        ("syntax error", "", "", ""),
        ("unmatched ", "", "unmatched", ""),
        ("bad substitution", "", "", ""),
        ("bad pattern", "", "", ""),
        ("bad math expression", "", "", ""),
        ("event not found", "", "", ""),
        (
            "unknown file attribute",
            "",
            "",
            "zsh reads (...) after a word as a glob qualifier; quote it",
        ),
        ("ambiguous redirect", "", "", ""),
        ("argument list too long", "", "", ""),
        ("condition expected", "", "", ""),
        ("not a valid identifier", "", "", ""),
        ("unsupported use of", "", "", ""),
        ("in fish, please use", r".{0,60}In fish, please use", "fish syntax", ""),
        ("missing end to balance", "", "fish syntax", ""),
        ("but found a redirection", "", "fish syntax", ""),
        ("[[: not found", r"\[\[: not found", "bash syntax", "sh is not bash here"),
        ("no coprocess", "", "", "zsh writes bash's read -p as read 'name?prompt'"),
        (
            "are not supported",
            r"(?:command substitutions|here documents?).{0,30} are not supported",
            "fish syntax",
            "",
        ),
    )
]
