"""Compile cards and procedures into agent skills. Enter at `synthesis.synthesize_skill`.

`catalogue` lists the skills that exist.
"""
