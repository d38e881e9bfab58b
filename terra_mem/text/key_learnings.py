"""The list that an agent writes under a `Key Learnings` heading."""

import re


def parse_key_learnings(text: str) -> list[str]:
    """Return its items, each with its indented lines. Fenced code holds none."""
    items: list[str] = []
    level, fenced, open_item = 0, False, False
    for line in text.splitlines():
        fenced ^= line.lstrip().startswith("```")
        if not fenced and (heading := re.match(r" {0,3}(#{1,6})\s(.*)", line)):
            if heading[2].strip(" *_:#").lower() in ("key learnings", "key learning"):
                level = len(heading[1])
            elif len(heading[1]) <= level:
                level = 0
            open_item = False
        elif level and not fenced and (item := re.match(r"\s*(?:[-*+]|\d+[.)])\s+(\S.*)", line)):
            items.append(item[1].strip())
            open_item = True
        elif open_item and line[:1] in (" ", "\t"):
            items[-1] += f"\n{line.strip()}".rstrip()
        elif line.strip():
            open_item = False
    return items
