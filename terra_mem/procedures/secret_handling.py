"""Keep secrets out of procedures and their runs, and never run what redaction has cut."""

import re
from collections.abc import Mapping

from terra_mem.store.files import redacted
from terra_mem.store.procedure_file import parse_procedure, procedure_text
from terra_mem.store.procedures import Procedure, ProcedureCommand
from terra_mem.text.redaction import REDACTION_MARK, redact

USE_A_PARAMETER = "use a parameter such as $TOKEN in its place, and give the value when you replay"

_REDACTION_MARK = (
    r"\[(?:[A-Z]{1,20}_){0,4}REDACTED[^\]\s]{0,40}\]"  # ours, and those of imported tools
)
_SHORTEST_SECRET = 4


def without_secrets(procedure: Procedure) -> tuple[Procedure, list[str]]:
    """The procedure as it may be stored, and a note for each thing that this changes."""
    notes = [
        f"{part.label} held a secret and was saved redacted, so it will not run: {USE_A_PARAMETER}"
        for part in procedure.parts
        if redact(part.command) != part.command
    ]
    params = dict(procedure.params)
    for name, default in procedure.params.items():
        if default and is_secret(name, default):
            params[name] = None
            notes.append(f"the default of {name} is a secret and was not saved; give it at replay")
    steps = [
        step._replace(
            command=_redact_visibly(step.command),
            pre=_redact_visibly(step.pre),
            post=_redact_visibly(step.post),
        )
        for step in procedure.steps
    ]
    marked = procedure._replace(
        steps=steps,
        params=params,
        validate=_redact_visibly(procedure.validate),
        rollback=_redact_visibly(procedure.rollback),
    )
    return parse_procedure(procedure_text(marked, redacted), procedure.path), notes


def redacted_parts(procedure: Procedure) -> list[ProcedureCommand]:
    """The commands that have a hole where a secret was."""
    return [part for part in procedure.parts if re.search(_REDACTION_MARK, part.command)]


def is_secret(name: str, value: str) -> bool:
    """By its shape, or by the name that it is given."""
    return redact(value) != value or redact(f"{name}={value}") != f"{name}={value}"


def mask_secrets(text: str, values: Mapping[str, str]) -> str:
    """Redacted, and without the secret values of parameters, which need have no telling shape."""
    for name, value in values.items():
        if len(value) >= _SHORTEST_SECRET and is_secret(name, value):
            text = text.replace(value, REDACTION_MARK)
    return redact(text)


def mask_secret_values(values: Mapping[str, str]) -> dict[str, str]:
    return {
        name: REDACTION_MARK if is_secret(name, value) else value[:200]
        for name, value in values.items()
    }


def _redact_visibly(command: str) -> str:
    """A private span vanishes without trace, and what is left could do something else."""
    safe = redact(command)
    return (
        safe
        if safe == command or re.search(_REDACTION_MARK, safe)
        else f"{safe} {REDACTION_MARK}".strip()
    )
