"""The small language in which rules match commands: `docker|podman volume rm|prune !--filter`.

The first term is the program, after any `NAME=value` or `sudo` that it must run with. Options
may stand anywhere. Other terms are the command's first words, in order.
`|` separates spellings, `*` is a wildcard, `**` skips any words, `!` negates.
"""

from fnmatch import fnmatchcase

from terra_mem.commands.invocation import Invocation, is_option, parse_assignments, producer_of

AS_ROOT = ("sudo", "doas")
_MAX_WORDS = 60  # a subcommand is never further along than this
_FILTERS = ("-f", "--filter", "-l", "--selector", "--field-selector")
_RESHAPE = ("awk", "cut", "sort", "uniq", "tr", "tail")


def matches_pattern(pattern: str, call: Invocation) -> bool:
    program, *terms = pattern.split()
    if terms and ("=" in program or program in AS_ROOT):
        holds = matches_term(program, call) if "=" in program else set(AS_ROOT) & set(call.wrappers)
        if holds and matches_pattern(" ".join(terms), call):
            return True
    if not _matches_word(call.program, program):
        return False
    words = [term for term in terms if not term.startswith(("-", "!", "<"))]
    others = [term for term in terms if term not in words]
    return all(matches_term(term, call) for term in others) and _begins_with(call.args, words)


def matches_term(term: str, call: Invocation) -> bool:
    """Whether one term is true of a command, wherever in it."""
    if term.startswith("!"):
        return not matches_term(term[1:], call)
    if term in ("<output>", "<everything>"):
        sources = [
            source for arg in call.args if arg[:1] in "$`{%" and (source := producer_of(arg))
        ]
        return any(term == "<output>" or _lists_everything(source) for source in sources)
    names, has_value, wanted = term.partition("=")
    if term.startswith("-"):
        values = call.values(*names.split("|"))
        if has_value:
            return any(_matches_word(value, wanted) for value in values)
        switched_off = any(f"{name}=false" in call.args for name in names.split("|"))
        return call.has_flag(*names.split("|")) and not switched_off
    if has_value:
        settings = dict(call.environment + parse_assignments(call.args))
        return any(
            _matches_word(name, names) and _matches_word(value, wanted)
            for name, value in settings.items()
        )
    return any(_matches_word(word, term) for word in call.args)


def is_dry_run_or_help(call: Invocation) -> bool:
    """A dry run, or a request for help."""
    if call.args[-1:] == ("-h",) or call.has_flag("--help", "-help"):
        return True
    if call.args[:1] == ("help",) or (call.program == "aws" and call.args[-1:] == ("help",)):
        return call.program not in ("rm", "find")
    spellings = ("--dry-run", "--dryrun", "--dryRun", "--what-if")
    refused = {f"{name}={value}" for name in spellings for value in ("none", "false")}
    return call.has_flag(*spellings) and refused.isdisjoint(call.args)


def _lists_everything(source: Invocation) -> bool:
    while source.program in _RESHAPE and source.piped_from and "/" not in "".join(source.args):
        source = source.piped_from
    if source.has_flag(*_FILTERS) or "compose" in (source.program[-7:], *source.args):
        return False
    operands = source.positionals(("--format",))
    if operands[:1] == ["images"]:
        return len(operands) == 1  # another would name a repository
    return not {"ps", "ls", "list", "get"}.isdisjoint(operands)


def _matches_word(word: str, term: str) -> bool:
    word = word[:2000].lower()
    return any(
        fnmatchcase(word, choice) if "*" in choice or "?" in choice else word == choice
        for choice in term.lower().split("|")
    )


def _begins_with(args: tuple[str, ...], terms: list[str]) -> bool:
    """No table says which options take values, so a word after an option may be passed over."""
    reached, after_option = {0}, False
    for arg in args[:_MAX_WORDS]:
        if is_option(arg):
            after_option = "=" not in arg and not arg.startswith(("--no-", "--raw", "--debug"))
            continue
        reached |= {at + 1 for at in reached if terms[at : at + 1] == ["**"]}
        staying = {at for at in reached if after_option or terms[at : at + 1] in (["**"], [])}
        moving = {at for at in reached if at < len(terms) and terms[at] != "**"}
        reached = staying | {at + 1 for at in moving if _matches_word(arg, terms[at])}
        after_option = False
    return len(terms) in reached
