"""Know a briefing when it comes back, in a prompt or a command's output.

Only its headings have our tag. Each line below one starts with an id or a label, or with a dash.
"""

import re

SECTION_TAG = "[terra-mem memory]"
_SECTION = r"\[terra-mem memory\] .*:[ \t\r]*(?:\n[ \t>]*(?:- |[^:\n]{1,80}: ).*)*"


def without_briefing(text: str) -> str:
    return re.sub(_SECTION, "", text) if SECTION_TAG in text else text


def defused(text: str) -> str:
    """Stored text that cannot pose as our tag."""
    return text.replace("[terra-mem", "(terra-mem")
