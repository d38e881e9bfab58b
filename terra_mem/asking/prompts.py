"""The handler for a prompt, which puts at most one question."""

from terra_mem.asking.requests import ask_about_request
from terra_mem.context import Context
from terra_mem.findings import Finding


def ask(context: Context) -> list[Finding]:
    return ask_about_request(context)
