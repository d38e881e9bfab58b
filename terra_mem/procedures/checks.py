"""The procedures' part of `check`. It runs nothing and needs no trust."""

import os
from collections.abc import Iterator

from terra_mem.errors import BadFile
from terra_mem.memory.memory import Memory
from terra_mem.procedures.guard_checks import check_part, default_values
from terra_mem.procedures.health import health_of
from terra_mem.procedures.library import load_all
from terra_mem.procedures.secret_handling import USE_A_PARAMETER, is_secret, redacted_parts
from terra_mem.store.files import refuse_escaping_links
from terra_mem.store.procedure_file import known_keys
from terra_mem.store.procedures import Procedure, Step
from terra_mem.store.project import Project
from terra_mem.store.runs import read_published
from terra_mem.text.spelling import closest_name


def check_procedures(memory: Memory) -> tuple[list[BadFile], list[BadFile]]:
    """The problems, which fail the check, and the warnings."""
    procedures, problems = load_all(memory.project)
    problems += _bad_run_files(memory.project)
    warnings: list[BadFile] = []
    for procedure in procedures:
        warnings += _misspelt_keys(procedure)
        problems += _secret_defaults(procedure)
        health = health_of(memory.project, procedure)
        if health.auto_disabled and not health.switched_off:
            cause = f"{health}; see `terra-mem procedure why {procedure.name}`"
            warnings.append(BadFile(procedure.path, procedure.line, cause))
        if health.enabled:
            for fatal, line, cause in _step_problems(memory, procedure):
                (problems if fatal else warnings).append(BadFile(procedure.path, line, cause))
    return problems, warnings


def _step_problems(memory: Memory, procedure: Procedure) -> Iterator[tuple[bool, int, str]]:
    if not procedure.steps:
        yield False, procedure.line, "it has no steps"
    for part in redacted_parts(procedure):
        yield False, part.step.line, f"a secret was cut out of {part.label}; {USE_A_PARAMETER}"
    for part in procedure.parts:
        checked = check_part(memory, procedure, part, default_values(procedure))
        for finding in checked.findings:
            said = f"{part.label} [{finding.rule}]: {finding.reason}"
            if finding.verdict == "pause" and not part.step.acknowledged:
                yield False, part.step.line, f"the guard pauses {said}"
            elif finding in checked.blocks and not part.step.acknowledged:
                way_out = 'If it is meant, add "acknowledged": "the reason" to this line.'
                yield True, part.step.line, f"the guard blocks {said} {way_out}"
            elif finding.catastrophic:
                yield False, part.step.line, f"acknowledged, but catastrophic: {said}"


def _secret_defaults(procedure: Procedure) -> Iterator[BadFile]:
    for name, default in default_values(procedure).items():
        if is_secret(name, default):
            cause = f"the default of {name} is a secret; make it null and give it at replay"
            yield BadFile(procedure.path, procedure.line, cause)


def _misspelt_keys(procedure: Procedure) -> Iterator[BadFile]:
    """Unknown keys are kept, but one like "privleged" was meant to do something."""
    items: list[Procedure | Step] = [procedure, *procedure.steps]
    for item in items:
        for key in item.extra:
            word = key.strip().lower()
            if near := closest_name(word, known_keys(), cutoff=80):
                place = "a step's line" if item is procedure else "the header"
                hint = f"it belongs in {place}" if near == word else f'did you mean "{near}"?'
                yield BadFile(procedure.path, item.line, f'"{key}" has no effect; {hint}')


def _bad_run_files(project: Project) -> list[BadFile]:
    folder = project.folder("team", "runs")
    try:
        refuse_escaping_links(folder)
    except BadFile as problem:
        return [problem]
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    return [bad for name in names for bad in read_published(os.path.join(folder, name))[1]]
