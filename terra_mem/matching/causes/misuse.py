"""Messages about a command that was put wrongly: its flags, its subcommand, its shell syntax."""

from terra_mem.matching.causes.cause import Pattern, phrases

_Q = "['\"`‘’“”]"
_WORD = rf"{_Q}?([\w:.-]*\w)"
_FLAG = rf"{_Q}?(-*\w[\w:.-]*?|-{{2,}}[^'\"`]*?)(?:[=\s'\"`’”,]|\.?$|\. )"
_SHELL = r"^(?:\S*/)?-?(?:(?:ba|z|da|k|a|fi)?sh|\(eval\))(?::| ).{0,40}?"

FLAGS = [
    Pattern("flag", gate, regex)
    for gate, regex in (
        ("option -- ", rf"(?:illegal|invalid|unknown|unrecognized) option -- {_Q}?([\w-]+)"),
        ("unknown shorthand flag", rf"unknown shorthand flag: {_Q}(\w)"),
        (
            "unknown ",
            r"unknown (?:flag|option|switch|argument"
            rf"|command-line option|global flag)s?(?:\(s\))?:? {_FLAG}",
        ),
        (
            "unrecogni",
            rf"unrecogni[sz]ed (?:command[- ]line )?(?:flag|option|argument|switch)s?:? {_FLAG}",
        ),
        ("invalid ", rf"invalid (?:flag|option|switch):? {_FLAG}"),
        ("unsupported ", rf"unsupported (?:flag|option):? {_FLAG}"),
        ("illegal option", rf"illegal option:? {_FLAG}"),
        ("bad option", rf"bad option: {_FLAG}"),  # node
        ("no such option", rf"no such option:? {_FLAG}"),  # click, pip
        ("flag provided but not defined", rf"flag provided but not defined: {_FLAG}"),
        ("unexpected argument", rf"unexpected argument {_Q}(-[\w-]+)"),  # clap
        ("which wasn't expected", rf"Found argument {_Q}(-[\w-]+)"),
        ("unknown compiler option", rf"Unknown compiler option {_FLAG}"),
        ("unknown primary or operator", r"(-[\w-]+): unknown primary or operator"),  # BSD find
        ("unknown predicate", rf"unknown predicate {_FLAG}"),
        ("is unknown", r"option (-[\w-]+)(?:=\S*)?: is unknown"),  # curl
        ("is not expected in this context", rf"{_Q}(-[\w-]+){_Q} is not expected in this context"),
        ("unknown json field", rf"Unknown JSON field: {_WORD}"),  # gh
    )
]

SUBCOMMANDS = [
    Pattern("subcommand", gate, regex)
    for gate, regex in (
        (" is not a ", rf"{_Q}([\w:.-]+){_Q} is not a \w+ command"),  # git, docker
        ("unknown command", r"^go ([\w-]+): unknown command|unknown command: docker ([\w-]+)"),
        ("unknown ", rf"unknown (?:sub)?command:? {_WORD}"),
        ("unrecognized ", rf"unrecognized (?:sub)?command:? {_WORD}"),
        ("no such ", rf"no such (?:sub)?command:? {_WORD}"),  # cargo, click
        ("invalid choice", rf"invalid choice: {_WORD}"),  # argparse
        ("could not find command", rf"Could not find command {_WORD}"),  # Thor
        ("is not defined", rf"Command {_Q}([\w:.-]+){_Q} is not defined"),  # Symfony
    )
]

_BSD_SED = "BSD sed takes the word after -i as a suffix: write -i ''"
USAGE = [
    Pattern("usage", "accepts ", r"(accepts (?:at most |between )?\d+ (?:and \d+ )?arg)"),
    Pattern("usage", "requires at least", r"(requires at least \d+ arg)"),
    Pattern("usage", "unexpected argument", rf"(unexpected argument) {_Q}"),
    Pattern("usage", "invalid value", rf"invalid value .{{1,80}} for (?:flag )?{_Q}?(-[\w-]+)"),
    Pattern(
        "usage", "invalid argument", rf"invalid argument .{{1,80}} for {_Q}(?:-\w, )?(-[\w-]+)"
    ),
    Pattern(
        "usage",
        "sed: 1: ",
        r"(invalid command code|extra characters at the end|undefined label|command \w expects)",
        hint=_BSD_SED,
    ),
    Pattern("usage", "must come before", r"option .{1,60} (must come before non-option arguments)"),
    *phrases(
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
    ),
]

_GLOB = "zsh stops at a glob that matches no file; quote it"
SHELL = [
    Pattern("shell", gate, rf"{_SHELL}{regex or gate}", name, hint)
    for gate, regex, name, hint in (
        ("no matches found", r"no matches found: (.+)", "no matches found", _GLOB),
        (
            "no matches for wildcard",
            rf"No matches for wildcard {_Q}([^']+)",
            "no matches found",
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
        (
            "are not supported",
            r"(?:command substitutions|here documents?).{0,30} are not supported",
            "fish syntax",
            "",
        ),
    )
]
