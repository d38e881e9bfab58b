"""Turn a session or a document into a few draft cards, by rules or through an agent.

Enter at `distill.distill_session` and `distill.distill_file`.
"""
