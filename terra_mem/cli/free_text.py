"""Commands whose argument is whatever a person types, quoted or not."""

import click


def _options_of(command: click.Command, ctx: click.Context) -> dict[str, bool]:
    """Whether each of a command's options takes a value."""
    options = [p for p in command.get_params(ctx) if isinstance(p, click.Option)]
    return {name: not option.is_flag for option in options for name in option.opts}


class QueryCommand(click.Command):
    """Whatever is not exactly one of our options is text, even `--force` or `-rf`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        takes_value = _options_of(self, ctx)
        ours: list[str] = []
        text: list[str] = []
        rest = iter(args)
        for word in rest:
            if word == "--":
                text += rest
            elif word in takes_value:
                ours += [word, next(rest, "")] if takes_value[word] else [word]
            elif takes_value.get(word.partition("=")[0]) and " " not in word:
                ours.append(word)
            else:
                text.append(word)
        # `recall -- --force --json` means the flag: a query is one argument once it needs `--`.
        if "--" in args and len(text) > 1 and text[-1] == "--json":
            ours.append(text.pop())
        return super().parse_args(ctx, [*ours, "--", *text])


class SentenceCommand(click.Command):
    """Our options stand before or after unquoted words. The rest, even `df -h`, is the sentence.

    Beside a quoted sentence, an unknown option is a mistake as in any other command.
    """

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        takes_value = _options_of(self, ctx)
        del takes_value["-h"]

        def after_options(at: int) -> int:
            while at < len(args) and args[at].partition("=")[0] in takes_value:
                at += 2 if takes_value.get(args[at]) else 1
            return at

        start = after_options(0)
        first = "".join(args[start : start + 1])
        if first and first[0] != "-" and " " not in first and "--help" not in args:
            end = next(at for at in range(start, len(args) + 1) if after_options(at) == len(args))
            args = [*args[:start], *args[end:], "--", *args[start:end]]
        return super().parse_args(ctx, args)
