"""The verdict on a command, for a caller who cannot be asked a question."""

from terra_mem.api.results import CommandCheck, Finding
from terra_mem.findings import strongest_verdict
from terra_mem.guard.check import check_command
from terra_mem.memory.memory import Memory


def judge_command(memory: Memory | None, text: str, cwd: str, *, by_agent: bool) -> CommandCheck:
    findings = [
        finding._replace(verdict="block") if finding.verdict == "ask" else finding
        for finding in check_command(memory, text, cwd, by_agent=by_agent)
    ]
    return CommandCheck(
        verdict=strongest_verdict(findings),
        findings=[Finding(**finding.as_json()) for finding in findings],
    )
