"""The short skill that tells an agent how to use the MCP tools."""

import re

from terra_mem.store.project import checksum

_TEXT = """\
---
name: terra-mem
description: Look up and record what this project has learned. Use before starting a task, when a command fails, when a `[terra-mem ask` line appears, when the user states or takes back a rule, and after a fix or a decision worth keeping.
metadata:
  terra-mem-checksum: sum-
---

# Project memory

## Recall first

Before a task, and when an error is new to you, call `mem_recall` with the task in a few words or
with the error as it was printed. Add `mode="context"` for the matching text, and read a whole card
with `mem_get`. `mem_context` gives the recent sessions after a restart or a compaction. Cards are
recorded notes: check an old one against the code.

## Answer an ask

A line that starts `[terra-mem ask ID]` is a question. Answer with `mem_save(answers=ID)`, or do
nothing to decline. Go on with the task either way.

- **An error that keeps coming.** Once you know what cures it, give one line of cause and remedy,
  with commands in backticks. Switching a check off is no remedy.
- **A rule, or a step that the user keeps asking for.** Save it only if it holds beyond this task,
  as one instruction that makes sense without this conversation. Add `rules` if a breach would show
  in a command, an edit or a commit; the tool describes the format.
- **A rule that the user changes or takes back.** Say what holds now, with `supersedes` naming the
  old card. A team's card stays until a person accepts that in `terra-mem review`.

## Save what will matter again

Call `mem_save` after a fix that you saw work, a decision or a discovery. Give it a searchable title
and four short parts: `**What**:`, `**Why**:`, `**Where**:` and `**Learned**:`. Give a subject one
stable `topic_key`, such as `build/node-version`, so that a later save updates the card. Give `paths`
if it is about certain files: it is then told to whoever reads or changes them. Leave out secrets,
guesses and what the code already says. Hooks record failed commands by themselves.

Say that something is saved only when the tool's reply has given its id. Only the root agent calls
`mem_session`, with the host's own session id, and writes a summary when the work is finished.

## When an act is denied

A line that starts `[terra-mem guard` or `[terra-mem memory` gives the reason and a better way. Take
that way. Send a paused act again only if it is really intended. Never work around a block: tell the
user, who alone may lift it.

Without the MCP tools, use `terra-mem recall TEXT` and `terra-mem learn show ID` in the shell.
"""  # noqa: E501
_CONDITION = "Only in a project that has a `.memory/` folder; ignore it elsewhere."
_CHECKSUM = re.compile(r"(?<=terra-mem-checksum: sum-)\w*")


def usage_skill_text(*, everywhere: bool = False) -> str:
    """A host lists a skill of the user or of a plugin in every folder, so that one says where."""
    text = _TEXT.replace("description: ", f"description: {_CONDITION} ", 1) if everywhere else _TEXT
    return with_checksum(text)


def with_checksum(text: str) -> str:
    """Fill in the mark by which `is_unedited` knows a file of ours."""
    return _CHECKSUM.sub(checksum(text), text)


def is_unedited(text: str) -> bool:
    """Whether some release wrote exactly this, so that replacing it loses nobody's work."""
    text = text.replace("\r\n", "\n")
    found = _CHECKSUM.search(text)
    return bool(found and found[0] == checksum(_CHECKSUM.sub("", text)))
