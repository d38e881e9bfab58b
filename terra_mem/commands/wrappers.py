"""Former home of these names, which are now in `invocation`."""

from terra_mem.commands.invocation import parse_assignments, program_name

__all__ = ["parse_assignments", "program_name"]
