"""Runs that a person did without us, and reports with `procedure success` or `failure`."""

import os

from terra_mem.procedures import library
from terra_mem.procedures.fingerprint import fingerprint
from terra_mem.procedures.guard_checks import default_values
from terra_mem.store.files import redacted
from terra_mem.store.procedures import Procedure
from terra_mem.store.project import Project
from terra_mem.store.runs import log_run, new_run
from terra_mem.text.words import one_line


def record_reported_run(project: Project, procedure: Procedure, outcome: str, cause: str) -> None:
    """Log the run with the present state of the files and programs that it depends on."""
    approved = library.is_approved(project, procedure)  # or it could choose what is started
    details = fingerprint(
        project, procedure, os.environ | default_values(procedure), versions=approved
    )
    run = new_run(procedure, outcome, "manual", cause=one_line(redacted(cause), 300), **details)
    log_run(project, procedure.name, run)
