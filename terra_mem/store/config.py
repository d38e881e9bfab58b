"""`config.toml`, the project's and the user's."""

import json
import os
import re

from terra_mem.errors import BadFile
from terra_mem.store.files import Json, line_at, no_break_space_hint, read_text

FORMAT = 1
KEYS = {"format", "share", "guard"}
SHARE_MODES = ("review", "auto")
TEMPLATE = f"""\
format = {FORMAT}

# What agents save through MCP stays a local draft until `terra-mem review`.
# With "auto" it goes straight into .memory/learnings/.
share = "review"
"""


class NewerFormat(BadFile):
    """Nothing may be read or rewritten, since its meaning could have changed."""


def read_config(path: str) -> Json:
    """The settings, with top-level keys in lower case; none when there is no file."""
    import tomllib

    if not os.path.lexists(path):
        return {}
    text = read_text(path)
    try:
        loaded = json.loads(json.dumps(tomllib.loads(text), default=str))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        line = re.search(r"line (\d+)", str(error))
        cause = f"not valid TOML: {error}{no_break_space_hint(text)}"
        raise BadFile(path, int(line[1]) if line else 1, cause) from None
    config: Json = {key.lower(): value for key, value in loaded.items()}
    version = str(config.get("format", FORMAT)).strip().removesuffix(".0")
    if not version.isdecimal() or not int(version):
        raise BadFile(path, line_of(text, "format"), f"format must be {FORMAT}, not {version!r}")
    if int(version) > FORMAT:
        cause = f"format {version} is newer than this terra-mem reads ({FORMAT}); upgrade terra-mem"
        raise NewerFormat(path, line_of(text, "format"), cause)
    if "share" in config:
        config["share"] = str(config["share"]).strip().lower()
        if config["share"] not in SHARE_MODES:
            raise BadFile(path, line_of(text, "share"), 'share must be "review" or "auto"')
    return config


def line_of(text: str, key: str) -> int:
    found = re.search(rf"^[ \t\[]*{re.escape(key)}\b", text, re.IGNORECASE | re.MULTILINE)
    return line_at(text, found.start()) if found else 1
