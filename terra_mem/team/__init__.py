"""Memory that crosses clones: the check for CI, remotes, the report, and importers.

Enter at `check`, `remote.exchange`, `report.page` or `imports.importer`.
"""
