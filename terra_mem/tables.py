"""Read the TOML tables that ship with the package.

Importing a TOML parser and running it takes longer than a whole hook. So what a table holds is
kept as JSON in `_cache/`, under the table's checksum. A wheel comes with that folder filled.
"""

import json
import os
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

PACKAGE = os.path.dirname(__file__)


@cache
def load_table(name: str) -> dict[str, Any]:
    """The table at a path below the package, such as `commands/tools.toml`."""
    table: dict[str, Any] = cached(name, [name], lambda: _parse(name))
    return table


def table_names(folder: str) -> list[str]:
    """The tables in a folder below the package, in the order of their names."""
    names = sorted(os.listdir(os.path.join(PACKAGE, folder)))
    return [f"{folder}/{name}" for name in names if name.endswith(".toml")]


def cached(name: str, sources: Sequence[str], compute: Callable[[], Any]) -> Any:
    """What `compute` returns, as JSON gives it back. It runs again when a source file changes."""
    checksum = 0
    for source in sources:
        with open(os.path.join(PACKAGE, source), "rb") as file:
            checksum = zlib.crc32(file.read(), checksum)
    path = os.path.join(PACKAGE, "_cache", name.replace("/", ".") + ".json")
    with suppress(OSError, ValueError), open(path, "rb") as file:
        if file.readline() == b"%d\n" % checksum:
            return json.loads(file.read())
    text = json.dumps(compute())
    with suppress(OSError):  # without the cache it is only slower
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(temporary := f"{path}.{os.getpid()}", "w", encoding="ascii") as copy:
            copy.write(f"{checksum}\n{text}")
        os.replace(temporary, path)
    return json.loads(text)


def _parse(name: str) -> dict[str, Any]:
    import tomllib

    with open(os.path.join(PACKAGE, name), "rb") as file:
        return tomllib.load(file)
