"""Read a finished command's output: did it fail, and why?

Enter at `diagnose.find_cause` for the cause and at `outcome.has_failed` for the verdict. The known
messages are data, in `patterns/`; the README there says how to add one.
"""
