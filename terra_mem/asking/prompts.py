"""The handler for a prompt, which puts at most one question."""

from terra_mem.asking.requests import ask_about_request
from terra_mem.asking.rule_asks import ask_about_rule
from terra_mem.context import Context
from terra_mem.findings import Finding


def ask(context: Context) -> list[Finding]:
    about_rule = ask_about_rule(context)
    return about_rule + ask_about_request(context, only_count=bool(about_rule))
