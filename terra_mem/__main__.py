import sys


def main() -> None:
    # Hooks run twice for each command of an agent, so they never import the CLI.
    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
        from terra_mem.hooks.entry import main as hook

        hook(sys.argv[2:])
    else:
        if sys.argv[1:2] == ["recall"] or sys.argv[1:3] == ["learn", "query"]:
            from terra_mem.store import look_ahead

            look_ahead.start()
        from terra_mem.cli.main import main as cli

        cli()


if __name__ == "__main__":
    main()
