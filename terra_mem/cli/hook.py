"""`hook`, for the help. A real call leaves `__main__` before the command line is imported."""

import click

from terra_mem.hooks.entry import main
from terra_mem.hosts import HOST_NAMES

_HOSTS = f"{', '.join(HOST_NAMES[:-1])} or {HOST_NAMES[-1]}"
_HELP = f"""Answer one hook payload of an agent host. Always exits 0.

HOST is {_HOSTS}. `terra-mem install` writes the lines that call this.

\b
Example:
  terra-mem hook claude < payload.json
"""


@click.command(help=_HELP)
@click.argument("host")
@click.option("--stream", is_flag=True, help="A payload a line, and one reply a line.")
@click.option(
    "--scope",
    type=click.Choice(["personal", "shared", "user", "plugin"]),
    help="Where this line is installed, so that only one of several acts.",
)
def hook(host: str, stream: bool, scope: str | None) -> None:
    main([host, *(["--stream"] if stream else []), *([f"--scope={scope}"] if scope else [])])
