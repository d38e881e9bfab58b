"""Notice words that only point at the conversation, and so mean nothing in a later session."""

import re

_POINTERS = r"it|that|this|these|those|them|there|so|such|same|way"
_EMPTY = """
    a about actually again all always an and any anymore anything approach are at avoid be call can
    change changes command commands could delete did do doing don't dont edit ever every file files
    folder for forget forward from future go going happen here how i i'd in is just keep kind let
    like make me mind mistake modify more must never next no not now of ok okay on one please pls
    project remember repeat repo run said seriously should sort stop stuff the thing things time to
    told touch try ugh use using want we what will write yes you
"""


def only_points(text: str) -> bool:
    """True of "never do that again" and "never touch that file", but not of "never force it"."""
    words = re.findall(r"[\w'./-]*\w", text.lower().replace("’", "'"))
    rest = [word for word in words if not re.fullmatch(_POINTERS, word)]
    return len(rest) < len(words) and set(rest) <= set(_EMPTY.split())
