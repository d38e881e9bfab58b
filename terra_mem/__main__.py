"""The program. A personal hook line runs this file by its path, with `python -I -S`."""

import gc
import sys


def main() -> None:
    # Hooks run twice for each command of an agent, so they never import the CLI.
    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
        gc.disable()  # imports make no garbage, and one payload is over before any matters
        from terra_mem.relay import relay

        already_read = relay(sys.argv[2:])
        if sys.flags.no_site:
            import site

            site.main()
        from terra_mem.hooks.entry import main as hook

        hook(sys.argv[2:], already_read)
    else:
        gc.set_threshold(50_000)  # most commands end before there is garbage worth collecting
        from terra_mem.cli.main import main as cli

        cli()


if __name__ == "__main__":
    if sys.flags.no_site:
        sys.path.append(__file__.removesuffix("/terra_mem/__main__.py"))
    main()
