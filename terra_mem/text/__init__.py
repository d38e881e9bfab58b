"""Work on plain text that knows nothing of cards or commands.

Enter at `redaction.redact` to take secrets out (their shapes are rows of `secret_shapes.toml`), at
`thesaurus` to find a project's concepts, at `similarity` to compare two wordings, and at
`human_text` for a person's own words in a prompt. `words` has the small helpers.
"""
