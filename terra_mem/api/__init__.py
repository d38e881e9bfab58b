"""The public library, which `terra_mem/__init__.py` exports and `docs/library.md` describes.

`memory.py` and `results.py` are permanent: every name, argument and attribute. The other modules
do the work of each method. The command line calls those, so that it loads only the one it needs.
"""
