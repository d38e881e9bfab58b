"""Keep secrets out of procedures and their runs, and never run what redaction has cut."""

import re
from collections.abc import Mapping

from terra_mem.matching.redaction import MARK, redact
from terra_mem.store.files import redacted
from terra_mem.store.procedure_file import parse_procedure, procedure_text
from terra_mem.store.procedures import Part, Procedure

WAY_OUT = "use a parameter such as $TOKEN in its place, and give the value when you replay"

_MARKS = r"\[(?:[A-Z]{1,20}_){0,4}REDACTED[^\]\s]{0,40}\]"  # ours, and those of imported tools
_SHORTEST_SECRET = 4


def without_secrets(procedure: Procedure) -> tuple[Procedure, list[str]]:
    """The procedure as it may be stored, and a note for each thing that this changes."""
    notes = [
        f"{part.label} held a secret and was saved redacted, so it will not run: {WAY_OUT}"
        for part in procedure.parts
        if redact(part.command) != part.command
    ]
    params = dict(procedure.params)
    for name, default in procedure.params.items():
        if default and is_secret(name, default):
            params[name] = None
            notes.append(f"the default of {name} is a secret and was not saved; give it at replay")
    steps = [
        step._replace(command=_marked(step.command), pre=_marked(step.pre), post=_marked(step.post))
        for step in procedure.steps
    ]
    marked = procedure._replace(
        steps=steps,
        params=params,
        validate=_marked(procedure.validate),
        rollback=_marked(procedure.rollback),
    )
    return parse_procedure(procedure_text(marked, redacted), procedure.path), notes


def cut_parts(procedure: Procedure) -> list[Part]:
    """The commands that have a hole where a secret was."""
    return [part for part in procedure.parts if re.search(_MARKS, part.command)]


def is_secret(name: str, value: str) -> bool:
    """By its shape, or by the name that it is given."""
    return redact(value) != value or redact(f"{name}={value}") != f"{name}={value}"


def masked(text: str, values: Mapping[str, str]) -> str:
    """Redacted, and without the secret values of parameters, which need have no telling shape."""
    for name, value in values.items():
        if len(value) >= _SHORTEST_SECRET and is_secret(name, value):
            text = text.replace(value, MARK)
    return redact(text)


def masked_values(values: Mapping[str, str]) -> dict[str, str]:
    return {name: MARK if is_secret(name, value) else value[:200] for name, value in values.items()}


def _marked(command: str) -> str:
    """A private span vanishes without trace, and what is left could do something else."""
    safe = redact(command)
    return safe if safe == command or re.search(_MARKS, safe) else f"{safe} {MARK}".strip()
