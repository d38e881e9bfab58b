"""Bring in the memory of other tools. Enter at `importer.import_from`.

`terraphim`, `thoth` and `okf` each read one format into the types of `records`.
"""
