"""Makes rules of a project's instruction and lock files. Enter at `importing.import_rules`."""
