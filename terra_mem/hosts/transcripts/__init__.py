"""Find and read the transcripts of past sessions. Hooks never load this package.

Enter at `discovery.find_transcripts` and `importer.import_transcripts`. A reader is a module with
`FORMATS` and `find` (see `formats.Reader`); a host names its own in `Host.transcripts`.
"""
