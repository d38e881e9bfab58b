"""Put together a regex that a TOML table writes with named pieces."""

import re
from collections.abc import Mapping

Regex = str | list[str]  # a long one is written as a list of parts


def expand_regex(regex: Regex, pieces: Mapping[str, Regex], keyword: str) -> str:
    """The regex with each `{NAME}` replaced by that piece, and `{KEYWORD}` by the keyword."""

    def expand_piece(found: re.Match[str]) -> str:
        name = found[1]
        if name == "KEYWORD":
            return re.escape(keyword)
        if name not in pieces:
            raise ValueError(f"there is no piece called {name}")
        return expand_regex(pieces[name], pieces, keyword)

    return re.sub(r"\{([A-Z][A-Z_]*)\}", expand_piece, "".join(regex))
