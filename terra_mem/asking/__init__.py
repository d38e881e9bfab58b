"""Puts a question to the agent, which words what terra-mem can only notice and count.

`asks` holds the caps and the record of every sort of ask. `prompts.ask` is the handler for a
prompt; errors are asked about from `failures.remedies`. Answers come back through `mem_save`.
"""
