"""Find checks worth having, in a project's files and its sessions. Nothing is run.

Enter at `suggestions`. `inspection` decides whether a command only judges the code.
"""
