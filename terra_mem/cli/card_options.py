"""The options by which commands choose a type or a scope of cards."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from terra_mem.store.cards import TYPES
from terra_mem.store.project import SCOPES

F = TypeVar("F", bound=Callable[..., Any])

SCOPES_HELP = "team is committed, local stays in this clone, global is for all your projects."


class _CardType(click.Choice[str]):
    def normalize_choice(self, choice: object, ctx: click.Context | None) -> str:
        return str(choice).strip().lower().replace("-", "_").replace(" ", "_")


def type_option(**options: Any) -> Callable[[F], F]:
    text = f"One of {', '.join(TYPES)}."
    return click.option(
        "--type", "kind", type=_CardType(TYPES), metavar="TYPE", help=text, **options
    )


def scope_option(**options: Any) -> Callable[[F], F]:
    choice = click.Choice(SCOPES, case_sensitive=False)
    return click.option("--scope", type=choice, help=SCOPES_HELP, **options)
