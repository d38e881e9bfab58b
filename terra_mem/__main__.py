import gc
import sys


def main() -> None:
    if sys.flags.no_site:  # as a personal hook line starts this file
        import site

        site.main()
    # Hooks run twice for each command of an agent, so they never import the CLI.
    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
        from terra_mem.hooks.entry import main as hook

        hook(sys.argv[2:])
    else:
        gc.set_threshold(50_000)  # most commands end before there is garbage worth collecting
        from terra_mem.cli.main import main as cli

        cli()


if __name__ == "__main__":
    main()
